"""Signing in: with the link that the server prints, or with OpenID Connect."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, Request
from joserfc.errors import JoseError
from starlette.responses import RedirectResponse, Response

from reconciler.actor import Actor, Claims
from reconciler.operations.access import untrusted_email_note
from reconciler.server.answers import Refusal, plain_page
from reconciler.server.context import console_of, session_of
from reconciler.server.guard import SIGNED_OUT, remember_sign_out
from reconciler.server.sessions import LIFETIME_SECONDS, same
from reconciler.server.settings import Provider
from reconciler.text import shorten, visible

log = logging.getLogger(__name__)
router = APIRouter(include_in_schema=False)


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
    client = request.app.state.provider
    with _asking_the_provider():
        about = await client.load_server_metadata()
        if about["issuer"].rstrip("/") != provider.issuer.rstrip("/"):
            raise ValueError(f"it calls itself {about['issuer']}, which is not GEE_OIDC_ISSUER")
        # Some providers refuse a scope that they do not know.
        scope = "openid email profile" + " groups" * ("groups" in about.get("scopes_supported", ()))
        request.session["next"] = next[:1000]
        # The provider's own session outlives ours, and the next person at this browser must not inherit it.
        again = {"prompt": "login"} if console.settings.cookie(SIGNED_OUT) in request.cookies else {}
        response: Response = await client.authorize_redirect(
            request, f"{console.settings.url}/login/callback", scope=scope, **again
        )
    return response


@router.get("/login/callback")
async def callback(request: Request) -> Response:
    client = request.app.state.provider
    if client is None:
        raise Refusal(401, "this server has no identity provider", "open the link that `gee serve` printed")
    with _asking_the_provider():
        # The access token can act at the provider, so it is not kept past this request.
        token = await client.authorize_access_token(request)
        claims = dict(token["userinfo"])
        if not {"email", "groups"} <= claims.keys() and "userinfo_endpoint" in client.server_metadata:
            more = dict(await client.userinfo(token=token))
            # An address, and whether it is verified, must come from the same answer.
            address = claims if "email" in claims else more
            claims = more | claims | {name: address.get(name) for name in ("email", "email_verified")}
    provider = console_of(request).settings.provider
    assert provider
    return _signed_in(request, actor_of(claims, provider.verifies_email), request.session.pop("next", "/"))


@router.post("/logout")
async def logout(request: Request) -> Response:
    session_of(request).end()
    response = plain_page(request, Refusal(200, "you are signed out", title="Signed out"))
    settings = console_of(request).settings
    response.delete_cookie(settings.cookie("session"), secure=settings.is_secure)
    remember_sign_out(response, settings)
    return response


def actor_of(claims: Mapping[str, Any], verifies_email: bool = False) -> Actor:
    """People can change their user name and address, so either stands in the trail only beside `sub`."""
    subject, listed = str(claims["sub"]), claims.get("groups")
    email = str(claims.get("email") or "") if claims.get("email_verified") in (True, "true") else ""
    trusted, untrusted = (email, "") if verifies_email else ("", email)
    groups = [listed] if isinstance(listed, str) else listed if isinstance(listed, list) else []
    called = trusted or shorten(str(claims.get("preferred_username") or "user"), 60)
    name = visible(f"{called} (sub {subject})")
    return Actor(name, claims=Claims(subject, trusted, frozenset(map(str, groups)), untrusted))


@contextmanager
def _asking_the_provider() -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        log.warning("a sign-in failed: %s", error)
        raise Refusal(401, "signing in failed, or took too long") from None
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
    cookie = console.sessions.begin(actor)
    response.set_cookie(
        settings.cookie("session"), cookie, LIFETIME_SECONDS, secure=settings.is_secure, httponly=True
    )
    response.delete_cookie(settings.cookie(SIGNED_OUT), secure=settings.is_secure)
    log.info("%s signed in", actor.name)
    if note := untrusted_email_note(actor):
        log.warning("%s: %s", actor.name, note)
    return response
