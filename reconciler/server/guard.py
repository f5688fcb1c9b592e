"""What every request passes first. A route needs a login and a role unless it is listed here."""

import asyncio
from functools import partial
from urllib.parse import parse_qs

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reconciler.actor import Actor
from reconciler.diagnostics import Forbidden, GeeError
from reconciler.operations.access import scope_of
from reconciler.operations.triggers import LARGEST_PAYLOAD
from reconciler.server.answers import (
    PLAIN_STYLE_HASH,
    Refusal,
    is_for_a_program,
    plain_page,
    refusal_response,
    sign_in_link,
)
from reconciler.server.context import Console, session_of
from reconciler.server.sessions import Session, same
from reconciler.server.settings import Settings

OPEN_PATHS = ("/healthz", "/login", "/login/callback")
HOOKS = "/hooks/"
TOKEN_HOLDER = Actor("the holder of GEE_SERVE_TOKEN")
SIGNED_OUT = "signed-out"
"""The cookie that keeps a browser from being sent to the provider, which would sign it in again unasked."""
_SIGNED_OUT_SECONDS = 400 * 86_400  # Browsers keep none for longer.
_BODY_SECONDS = 30
_POLICY = (
    f"default-src 'none'; style-src 'self' '{PLAIN_STYLE_HASH}'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def remember_sign_out(response: Response, settings: Settings) -> None:
    name = settings.cookie(SIGNED_OUT)
    response.set_cookie(name, "1", _SIGNED_OUT_SECONDS, secure=settings.is_secure, httponly=True)


class Guard:
    def __init__(self, app: ASGIApp, console: Console) -> None:
        self._app, self._console = app, console

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        request.state.console = self._console
        try:
            unread = [await self._admit(request)]
        except ClientDisconnect:
            return
        except Refusal as refusal:
            response = self._refuse(request, refusal)
            response.headers["connection"] = "close"  # The rest of its body is not waited for.
            await response(scope, receive, send_with_headers)
            return

        async def replay() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        if request.method == "POST" and hasattr(request.state, "session") and _page_id(unread[0]):
            await self._once(request, unread[0], replay, send_with_headers)
        else:
            await self._app(scope, replay, send_with_headers)

    async def _once(self, request: Request, body: bytes, receive: Receive, send: Send) -> None:
        """A repeat waits for the first, and gets its answer."""
        session, scope = session_of(request), request.scope
        submission = session.submissions.of(scope["path"], body)
        async with submission.turn:
            if submission.led_to:
                session.notice = submission.notice
                await RedirectResponse(submission.led_to, 303)(scope, receive, send)
            else:
                await submission.watch(partial(self._app, scope, receive), send)
                submission.notice = getattr(request.state, "notice", "")

    async def _admit(self, request: Request) -> bytes:
        """Returns the body."""
        console, path = self._console, request.scope["path"]
        if not console.settings.answers_to(request.headers.get("host", "")):
            raise Refusal(
                400, "this server does not answer to that name", "set GEE_PUBLIC_URL to its address"
            )
        if path in OPEN_PATHS or path.startswith(HOOKS):
            return await _body(request)
        by_token = same(bearer_token(request), console.settings.token)
        cookie = request.cookies.get(console.settings.cookie("session"), "")
        session = Session(TOKEN_HOLDER) if by_token else console.sessions.find(cookie)
        if session is None:
            raise Refusal(401, "you are not signed in", self._how_to_sign_in(request))
        request.state.session = session
        if path != "/logout":
            await run_in_threadpool(self._check_role, session.actor)
        body = await _body(request)
        if request.method not in ("GET", "HEAD") and not by_token:
            self._check_same_origin(request, session, body)
        return body

    def _how_to_sign_in(self, request: Request) -> str:
        if is_for_a_program(request):
            return "send GEE_SERVE_TOKEN as a bearer token"
        return "" if self._console.settings.provider else "open the link that `gee serve` printed"

    def _check_role(self, actor: Actor) -> None:
        try:
            scope_of(self._console.home, actor)
        except Forbidden:
            assert actor.claims
            groups = ", ".join(sorted(actor.claims.groups)) or "none"
            known_as = f"Your `sub` is {actor.claims.subject}, and your groups are: {groups}"
            remedy = f"ask for an entry in the Fleet's `access`. {known_as}"
            if note := actor.claims.note:
                remedy += f". {note}"
            raise Refusal(403, f"{actor.name} has no role here", remedy) from None
        except (GeeError, OSError):  # No one's role is known, so no one is told more.
            raise Refusal(
                503, "the applied fleet cannot be read", "`gee status` on the host says why"
            ) from None

    def _check_same_origin(self, request: Request, session: Session, body: bytes) -> None:
        origin = request.headers.get("origin")
        own = (self._console.settings.url, f"http://{request.headers['host']}")
        sent = request.headers.get("x-csrf-token") or _form_token(body)
        if origin not in (None, *own) or not same(sent.partition(".")[0], session.csrf):
            raise Refusal(
                403,
                "this form did not come from the console, or is from an earlier sign-in",
                "go back, reload the page and try again",
            )

    def _refuse(self, request: Request, refusal: Refusal) -> Response:
        settings = self._console.settings
        if refusal.status != 401 or is_for_a_program(request):
            return refusal_response(request, refusal)
        # Sign out may be pressed on a page whose session has already lapsed.
        signing_out = (request.method, request.scope["path"]) == ("POST", "/logout")
        if signing_out or settings.cookie(SIGNED_OUT) in request.cookies:
            signed_out = Refusal(401, "you are signed out", refusal.remedy, "Signed out")
            response = plain_page(request, signed_out)
            if signing_out:
                remember_sign_out(response, settings)
            return response
        if settings.provider and request.method == "GET":
            return RedirectResponse(settings.url + sign_in_link(request), 303)
        return refusal_response(request, refusal)


def _form_token(body: bytes) -> str:
    """The session's token, a dot, and the id of the page."""
    return parse_qs(body.decode("latin-1")).get("csrf", [""])[0]


def _page_id(body: bytes) -> str:
    return _form_token(body).partition(".")[2]


async def _body(request: Request) -> bytes:
    too_large = Refusal(413, "the body is over 1 MiB", "send a summary, and say where the rest is")
    if int(request.headers.get("content-length", 0)) > LARGEST_PAYLOAD:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > LARGEST_PAYLOAD:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, f"the body did not arrive within {_BODY_SECONDS} s") from None
    return bytes(body)
