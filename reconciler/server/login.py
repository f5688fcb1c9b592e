"""Signing in: with the link that the server prints, or with OpenID Connect."""

import logging
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, Request
from itsdangerous import BadData, URLSafeSerializer
from joserfc.errors import JoseError
from starlette.responses import RedirectResponse, Response

from reconciler.actor import Actor, Claims
from reconciler.operations.sign_in_check import SCOPES
from reconciler.server.answers import Refusal, plain_page
from reconciler.server.context import console_of, session_of
from reconciler.server.guard import SIGNED_OUT, remember_sign_out
from reconciler.server.sessions import LIFETIME_SECONDS, same
from reconciler.server.settings import Provider
from reconciler.text import shorten, visible

log = logging.getLogger(__name__)
router = APIRouter(include_in_schema=False)

_ATTEMPT_SECONDS = 3600
_FAILED = "signing in failed, or took too long"
# Entra has no `email_verified`. Its optional claim says that the domain's owner vouches for the address.
_VERIFIED = ("email_verified", "xms_edov")
_CHECK_THE_CLIENT = "the host must check GEE_OIDC_CLIENT_ID and GEE_OIDC_CLIENT_SECRET"
_REMEDIES = {
    "invalid_scope": f"the provider must give this client the scopes `{SCOPES}`",
    "access_denied": "ask to be assigned to this application at the provider",
    "invalid_client": _CHECK_THE_CLIENT,
    "unauthorized_client": _CHECK_THE_CLIENT,
}


def provider_client(provider: Provider) -> Any:
    return OAuth().register(
        "provider",
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"code_challenge_method": "S256", "timeout": 10},
    )


@router.get("/login")
async def login(request: Request, token: str = "", next: str = "/") -> Response:
    console = console_of(request)
    provider = console.settings.provider
    if provider is None:
        if not same(token, console.link_token):
            raise Refusal(
                401, "this link is not valid", "open the one that `gee serve` printed when it last started"
            )
        return _signed_in(request, Actor.local(), next)
    return await _to_the_provider(request, next, with_groups=True)


async def _to_the_provider(request: Request, wanted: str, with_groups: bool) -> Response:
    client, settings = request.app.state.provider, console_of(request).settings
    assert settings.provider
    request.state.wanted, state = wanted[:1000], secrets.token_hex(16)
    with _asking_the_provider():
        about = await client.load_server_metadata()
        if about["issuer"].rstrip("/") != settings.provider.issuer.rstrip("/"):
            raise ValueError(f"it calls itself {about['issuer']}, which is not GEE_OIDC_ISSUER")
        # Some providers refuse a scope that they do not know.
        with_groups = with_groups and "groups" in about.get("scopes_supported", ())
        scope = f"{SCOPES} groups" if with_groups else SCOPES
        request.scope["session"] = {"next": wanted[:1000], "asked_for_groups": with_groups}
        # The provider's own session outlives ours, and the next person at this browser must not inherit it.
        again = {"prompt": "login"} if settings.cookie(SIGNED_OUT) in request.cookies else {}
        response: Response = await client.authorize_redirect(
            request, f"{settings.url}/login/callback", scope=scope, state=state, **again
        )
    attempt = _signer(request).dumps(request.session)
    response.set_cookie(
        _attempt_cookie(request, state), attempt, _ATTEMPT_SECONDS, secure=settings.is_secure, httponly=True
    )
    return response


def _attempt_cookie(request: Request, state: str) -> str:
    """Each sign-in has a cookie of its own, or one tab's would overwrite another's."""
    return console_of(request).settings.cookie(f"login-{state}")


def _signer(request: Request) -> URLSafeSerializer:
    return URLSafeSerializer(console_of(request).signing_key)


def _load_attempt(request: Request, state: str) -> None:
    """Into `request.session`, where Authlib looks for it."""
    try:
        attempt = _signer(request).loads(request.cookies.get(_attempt_cookie(request, state), ""))
    except BadData:
        attempt = {}
    request.scope["session"], request.state.wanted = attempt, attempt.get("next", "/")


@router.get("/login/callback")
async def callback(
    request: Request, state: str = "", error: str = "", error_description: str = ""
) -> Response:
    client, provider = request.app.state.provider, console_of(request).settings.provider
    if provider is None:
        raise Refusal(401, "this server has no identity provider", "open the link that `gee serve` printed")
    _load_attempt(request, state)
    # Anyone can write a link with an error in it, so only an answer to this browser's own request is shown.
    if not await client.framework.get_state_data(request.session, state):
        raise Refusal(401, _FAILED)
    if error:
        await client.framework.clear_state_data(request.session, state)
        if error == "invalid_scope" and request.session.get("asked_for_groups"):
            # Keycloak lists every scope of the realm, and refuses one that this client was not given.
            return await _to_the_provider(request, request.state.wanted, with_groups=False)
        raise _refused(error, error_description)
    with _asking_the_provider():
        # The access token can act at the provider, so it is not kept past this request.
        token = await client.authorize_access_token(request)
        claims = await _all_claims(client, token)
    offers_groups, notes = "groups" in client.server_metadata.get("scopes_supported", ()), []
    if offers_groups and not request.session.get("asked_for_groups") and "groups" not in claims:
        notes.append("The provider refused the scope `groups`: give it to this client there")
    actor = actor_of(claims, provider.verifies_email, notes)
    response = _signed_in(request, actor, request.state.wanted)
    response.delete_cookie(_attempt_cookie(request, state), secure=console_of(request).settings.is_secure)
    return response


async def _all_claims(client: Any, token: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the ID token, and what it leaves to userinfo, as Okta's does with `email_verified`."""
    claims = dict(token["userinfo"])
    settled = "email" in claims and any(name in claims for name in _VERIFIED)
    if (settled and "groups" in claims) or "userinfo_endpoint" not in client.server_metadata:
        return claims
    try:
        more = dict(await client.userinfo(token=token))
    except httpx2.HTTPError as error:
        if not {"email", "groups"} <= claims.keys():
            raise
        log.warning("the provider's userinfo cannot be read, so no address counts: %s", error)
        return claims
    # An address, and whether it is verified, must come from the same answer.
    address = claims if settled or "email" not in more else more
    return more | claims | {name: address.get(name) for name in ("email", *_VERIFIED)}


@router.post("/logout")
async def logout(request: Request) -> Response:
    session_of(request).end()
    response = plain_page(request, Refusal(200, "you are signed out", title="Signed out"))
    settings = console_of(request).settings
    response.delete_cookie(settings.cookie("session"), secure=settings.is_secure)
    remember_sign_out(response, settings)
    return response


def actor_of(claims: Mapping[str, Any], verifies_email: bool = False, notes: Sequence[str] = ()) -> Actor:
    """People can change their user name and address, so either stands in the trail only beside `sub`."""
    subject, listed, email = str(claims["sub"]), claims.get("groups"), str(claims.get("email") or "")
    stated = next((claims[name] for name in _VERIFIED if claims.get(name) is not None), None)
    verified = stated in (True, "true", "1")
    trusted, notes = email if verified and verifies_email else "", [*notes]
    if email and not trusted:
        if verified:
            why = (
                "until the host sets GEE_OIDC_VERIFIES_EMAIL=true, "
                "which is safe only if the provider verifies addresses"
            )
        elif stated is None:
            why = "since the provider does not say that it is verified. At Entra, add the claim `xms_edov`"
        else:
            why = "since the provider has not verified it"
        notes.append(f"The address {visible(email)} does not count in `users` {why}")
    if listed is None and (claims.get("hasgroups") or "groups" in (claims.get("_claim_names") or ())):
        notes.append(
            "The provider left out the groups, since there are too many. "
            "Have it send only those that are assigned to this application"
        )
    groups = [listed] if isinstance(listed, str) else listed if isinstance(listed, list) else []
    called = trusted or shorten(str(claims.get("preferred_username") or "user"), 60)
    name = visible(f"{called} (sub {subject})")
    return Actor(name, claims=Claims(subject, trusted, frozenset(map(str, groups)), ". ".join(notes)))


def _refused(error: str, description: str) -> Refusal:
    said = visible(shorten(f"{error}: {description}" if description else error, 300))
    log.warning("a sign-in failed: %s", said)
    return Refusal(401, f"the identity provider refused the sign-in ({said})", _REMEDIES.get(error, ""))


@contextmanager
def _asking_the_provider() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        if error.error in ("invalid_client", "unauthorized_client"):
            raise _refused(error.error, "") from None
        log.warning("a sign-in failed: %s", error)
        raise Refusal(401, _FAILED) from None
    except (httpx2.HTTPError, ValueError, LookupError, RuntimeError) as error:
        log.warning("cannot use the identity provider: %s: %s", type(error).__name__, error)
        raise Refusal(
            503, "the identity provider cannot be used", "the log of `gee serve` says why"
        ) from None


def _signed_in(request: Request, actor: Actor, wanted: str) -> Response:
    console = console_of(request)
    settings = console.settings
    # Only a path of this server: a browser takes //host and /\host for another site.
    response = RedirectResponse(wanted if re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else "/", 303)
    earlier = console.sessions.find(request.cookies.get(settings.cookie("session"), ""))
    cookie = console.sessions.begin(actor, earlier)
    response.set_cookie(
        settings.cookie("session"), cookie, LIFETIME_SECONDS, secure=settings.is_secure, httponly=True
    )
    response.delete_cookie(settings.cookie(SIGNED_OUT), secure=settings.is_secure)
    log.info("%s signed in", actor.name)
    if actor.claims and actor.claims.note:
        log.warning("%s: %s", actor.name, actor.claims.note)
    return response
