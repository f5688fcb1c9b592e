"""What `doctor --online` can learn of the identity provider without anyone signing in."""

import secrets
from collections.abc import Mapping
from typing import Any

import httpx2

from reconciler.diagnostics import GeeError
from reconciler.settings import HostSettings
from reconciler.text import listing, shorten, visible

SCOPES = "openid email profile"


def check_provider(environ: Mapping[str, str]) -> str:
    """Raises if nobody could sign in."""
    settings = HostSettings(environ)
    needed = (HostSettings.oidc_client_id, HostSettings.oidc_client_secret, HostSettings.public_url)
    if missing := [variable.name for variable in needed if not variable.read(environ)]:
        raise GeeError(f"signing in also needs {listing(missing)}", "see docs/console.md")
    about = _discovery(settings.oidc_issuer)
    if refusal := _refusal(settings, about, SCOPES):
        raise GeeError(
            f"the identity provider refuses every sign-in ({refusal})",
            f"check {HostSettings.oidc_client_id.name}, and give that client the scopes `{SCOPES}` there",
        )
    return f"{settings.oidc_issuer} answers, and refuses no scope that every sign-in needs"


def refuses_groups(environ: Mapping[str, str]) -> bool:
    """Keycloak lists every scope of the realm, and refuses one that this client was not given."""
    settings = HostSettings(environ)
    about = _discovery(settings.oidc_issuer)
    return "groups" in about.get("scopes_supported", ()) and bool(
        _refusal(settings, about, f"{SCOPES} groups")
    )


def _discovery(issuer: str) -> dict[str, Any]:
    remedy = f"check {HostSettings.oidc_issuer.name}"
    answer = _get(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    try:
        about = dict(answer.raise_for_status().json())
        own_name, _ = str(about["issuer"]), about["authorization_endpoint"]
    except (httpx2.HTTPError, ValueError, TypeError, KeyError):
        raise GeeError(f"{issuer} does not describe itself as an OpenID Connect provider", remedy) from None
    if own_name.rstrip("/") != issuer.rstrip("/"):
        raise GeeError(f"the identity provider calls itself {visible(shorten(own_name, 200))}", remedy)
    return about


def _refusal(settings: HostSettings, about: Mapping[str, Any], scope: str) -> str:
    """Begin a sign-in as a browser would. A provider that takes it goes on to its login page."""
    query = {
        "response_type": "code",
        "client_id": settings.oidc_client_id,
        "redirect_uri": f"{settings.public_url.rstrip('/')}/login/callback",
        "scope": scope,
        "state": secrets.token_urlsafe(),
        "nonce": secrets.token_urlsafe(),
        "code_challenge": secrets.token_urlsafe(32),
        "code_challenge_method": "S256",
    }
    following = _get(str(about["authorization_endpoint"]), query).next_request
    told = following.url.params if following else httpx2.QueryParams()
    if told.get("error") not in ("invalid_scope", "invalid_client", "unauthorized_client"):
        return ""
    return visible(shorten(told.get("error_description") or told["error"], 300))


def _get(url: str, query: Mapping[str, str] | None = None) -> httpx2.Response:
    try:
        return httpx2.get(httpx2.URL(url).copy_merge_params(query or {}), timeout=10)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise GeeError(
            f"cannot reach the identity provider: {error}", f"check {HostSettings.oidc_issuer.name}"
        ) from None
