"""The audit trail as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from itertools import count

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from reconciler.diagnostics import GeeError
from reconciler.operations.audit import POLL_SECONDS, LogCursor, LogEntry
from reconciler.server.context import console_of, session_of

# A proxy closes a connection that stays silent.
_POLLS_BETWEEN_PINGS = 50


def resumed_after(request: Request) -> int | None:
    """A browser that reconnects says which entry it had last."""
    last = request.headers.get("last-event-id", "")
    return int(last) if last.isascii() and last.isdecimal() and len(last) < 19 else None


def stream(request: Request, cursor: LogCursor, as_json: Callable[[LogEntry], object]) -> Response:
    """It ends when the session does, when their access is taken away, or when the database is."""
    console, session = console_of(request), session_of(request)

    def read() -> str:
        return "".join(f"id: {entry.id}\ndata: {json.dumps(as_json(entry))}\n\n" for entry in cursor.read())

    async def events() -> AsyncIterator[str]:
        for polls in count():
            if console.stopping or session.is_over:
                return
            try:
                news = await run_in_threadpool(read)
            except GeeError as error:
                problem = json.dumps({"code": error.code, "message": error.message})
                yield f"event: problem\ndata: {problem}\n\n"
                return
            if news or polls % _POLLS_BETWEEN_PINGS == 0:
                yield news or ":\n\n"
            await asyncio.sleep(0 if news else POLL_SECONDS)

    return StreamingResponse(events(), media_type="text/event-stream", headers={"x-accel-buffering": "no"})
