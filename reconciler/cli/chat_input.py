"""Reading a chat's messages: typed in a line editor, or one to a line from a pipe."""

import asyncio
import os
import select
import sys
import time
from collections.abc import Callable

from prompt_toolkit import PromptSession
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

_POLL_SECONDS = 0.2


class Keyboard:
    def __init__(self, prompt: str) -> None:
        keys = KeyBindings()

        @keys.add("enter")
        @keys.add("c-j")
        def send(event: KeyPressEvent) -> None:
            # A terminal that does not bracket a paste shows it only by keys that are already waiting.
            if any(key.data for key in event.key_processor.input_queue) or _has_input(0.02):
                event.current_buffer.insert_text("\n")
            else:
                event.current_buffer.validate_and_handle()

        @keys.add("escape", "enter")
        def new_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        output = create_output(sys.stderr)
        self._session: PromptSession[str] = PromptSession(
            prompt, multiline=True, key_bindings=keys, output=output
        )
        self._draft = ""

    def read(self, deadline: float, check: Callable[[], None]) -> str | None:
        """None at the deadline, and what was typed is kept for the next call. EOFError at the end."""
        return asyncio.run(self._read(deadline, check))

    async def _read(self, deadline: float, check: Callable[[], None]) -> str | None:
        draft, self._draft = self._draft, ""
        typing = asyncio.ensure_future(self._typed(draft))
        try:
            while (
                time.monotonic() < deadline and not (await asyncio.wait([typing], timeout=_POLL_SECONDS))[0]
            ):
                check()
            if not typing.done():
                return None
            if (text := typing.result()) is None:
                raise EOFError
            return text
        finally:
            if not typing.done():
                self._draft = self._session.default_buffer.text
                typing.cancel()
                await asyncio.wait([typing])

    async def _typed(self, draft: str) -> str | None:
        try:
            return await self._session.prompt_async(default=draft)
        except (EOFError, KeyboardInterrupt):
            return None


class Pipe:
    def __init__(self) -> None:
        self._unread, self._ended = b"", False

    def read(self, deadline: float, check: Callable[[], None]) -> str | None:
        """As for `Keyboard`. Unbuffered, since only then can the wait have a deadline."""
        while not self._ended and b"\n" not in self._unread:
            check()
            if time.monotonic() > deadline:
                return None
            if _has_input(_POLL_SECONDS):
                arrived = os.read(sys.stdin.fileno(), 65536)
                self._ended, self._unread = not arrived, self._unread + arrived
        if not self._unread:
            raise EOFError
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").removeprefix("\ufeff")


def _has_input(patience: float) -> bool:
    return bool(select.select([sys.stdin], [], [], patience)[0])
