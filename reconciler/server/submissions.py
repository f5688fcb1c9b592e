"""A form that is sent twice acts once: after a double click, a reload, or a retry on a slow network."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.types import Message, Send

_REMEMBERED = 200


@dataclass
class Submission:
    """One form of one page, with what was typed in it."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    led_to: str = ""
    """Empty until it has succeeded, so that one which was refused can be sent again."""
    notice: str = ""

    async def watch(self, answer: Callable[[Send], Awaitable[None]], send: Send) -> None:
        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 303:
                self.led_to = Headers(raw=message["headers"])["location"]
            await send(message)

        await answer(noting)


class Submissions:
    """Those of one session. Use it only on the event loop."""

    def __init__(self) -> None:
        self._latest: dict[bytes, Submission] = {}

    def of(self, path: str, body: bytes) -> Submission:
        """The body holds the id of the page that the form was on."""
        key = hashlib.sha256(path.encode(errors="replace") + b"\0" + body).digest()
        if key not in self._latest and len(self._latest) >= _REMEMBERED:
            del self._latest[next(iter(self._latest))]
        return self._latest.setdefault(key, Submission())
