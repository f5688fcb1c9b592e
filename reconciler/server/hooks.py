"""The routes that need no login: the hooks, which check their own secrets, and the health check."""

import logging
from dataclasses import dataclass
from typing import Literal
from xml.sax.saxutils import escape

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from reconciler.diagnostics import Forbidden, GeeError, NotFound
from reconciler.operations.hooks import Delivery, PollRequested, deliver, receive_text
from reconciler.operations.results import View
from reconciler.operations.status import check_database
from reconciler.operations.triggers import Fired
from reconciler.server.answers import Refusal, json_response
from reconciler.server.context import console_of
from reconciler.server.guard import bearer_token
from reconciler.server.parameters import check_query
from reconciler.server.schemas import ERRORS, Responses, json_type
from reconciler.text import shorten, visible

log = logging.getLogger(__name__)
router = APIRouter(tags=["No login"])


@dataclass(frozen=True)
class HealthCheck(View):
    status: Literal["ok", "unavailable"]


_HEALTH: Responses = {status: {"model": json_type(HealthCheck)} for status in (200, 503)}
_TAKEN: Responses = {
    200: {"model": json_type(Fired), "content": {"text/xml": {"schema": {"type": "string"}}}},
    202: {"model": json_type(Fired | PollRequested)},
}


@router.get("/healthz", responses=_HEALTH | ERRORS)
def healthz(request: Request) -> Response:
    """200 while the server and its database answer, else 503."""
    try:
        check_database(console_of(request).home)
    except NotFound:  # Nothing has been applied yet.
        pass
    except (GeeError, OSError):
        return json_response(HealthCheck("unavailable"), 503)
    return json_response(HealthCheck("ok"))


@router.post("/hooks/{name}", responses=_TAKEN | ERRORS)
async def hook(request: Request, name: str) -> Response:
    """An event for a Trigger. Send its `secret` as a bearer token, or sign the body with it (HMAC-SHA256).

    A post with the same `Idempotency-Key` counts once. It answers 202, or 200 for a repeat.
    `/hooks/sms` takes Twilio's signed posts.
    """
    headers = request.headers
    if name == "sms" and "x-twilio-signature" in headers:  # Without it, this is for a Trigger of that name.
        return await _text(request)
    await check_query(request)
    delivery = Delivery(
        await request.body(), bearer_token(request), dict(headers), headers.get("idempotency-key")
    )
    try:
        taken = await run_in_threadpool(deliver, console_of(request).home, name, delivery)
    except Forbidden as error:
        # The sender is not told which Triggers there are.
        log.warning("refused a post to /hooks/%s: %s", shorten(name, 70), shorten(error.message, 300))
        raise Refusal(401, "no Trigger of this name takes this token or signature") from None
    return json_response(taken, 200 if isinstance(taken, Fired) and taken.duplicate else 202)


async def _text(request: Request) -> Response:
    console, query = console_of(request), request.url.query
    url = f"{console.settings.url}/hooks/sms{query and '?'}{query}"
    body, signature = await request.body(), request.headers["x-twilio-signature"]
    try:
        answer = await run_in_threadpool(receive_text, console.home, url, body, signature)
    except Forbidden as error:
        log.warning("refused a text: %s", shorten(error.message, 300))
        raise Refusal(401, "this text is not taken") from None
    message = answer and f"<Message>{escape(visible(answer))}</Message>"
    return Response(f"<Response>{message}</Response>", media_type="text/xml")
