"""A conversation at the terminal. Its turns share an activation until the person goes quiet."""

import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from reconciler.cli.live import Terminal, ending_on_sigterm, report
from reconciler.cli.options import Format
from reconciler.cli.output import note, show, show_json, warn
from reconciler.cli.preview import indented
from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.activation.readiness import NotAdmitted, preflight
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.sessions.session import LEDGER, Session
from reconciler.runtime.host import Host
from reconciler.runtime.state.events import Event
from reconciler.text import count

# An activation keeps the Gee from its other work, so it does not wait long for the next message.
IDLE_SECONDS = 300
_POLL_SECONDS, _PASTE_SECONDS = 0.2, 0.05


class Chat(Terminal):
    def __init__(self, session: Session, output: Format, *, ended: bool) -> None:
        super().__init__(output)
        self._session, self._ended = session, ended
        self._unread = b""

    def event(self, event: Event) -> None:
        if event.kind not in ("start", "turn"):
            super().event(event)

    def listen(self, check: Callable[[], None]) -> str | None:
        return self.next_message(time.monotonic() + IDLE_SECONDS, check)

    def next_message(
        self, deadline: float = float("inf"), check: Callable[[], None] = lambda: None
    ) -> str | None:
        while (line := self._line(deadline, check)) is not None:
            match line:
                case "/exit" | "/quit":
                    self._leave()
                case "/history":
                    show_history(self._session, Format.text)
                case "/ledger":
                    show(self._session.read(LEDGER) or "The ledger is empty.")
                case _ if line.startswith("/") and line[1:].isalpha():
                    note(f"There is no {line} here, only /history, /ledger and /exit.")
                case _ if line:
                    return line
        return None

    def _leave(self) -> None:
        self._ended, self._unread = True, b""

    def _line(self, deadline: float, check: Callable[[], None]) -> str | None:
        """Unbuffered, since only then can the wait have a deadline."""
        typed = not self._ended and sys.stdin.isatty()
        try:
            if typed:
                print(f"{self._session.gee.name}> ", end="", file=sys.stderr, flush=True)
            while not self._ended and b"\n" not in self._unread:
                check()
                if time.monotonic() > deadline:
                    note("")
                    return None
                self._take(_POLL_SECONDS)
            # At a terminal, lines that arrive together were pasted, and are one message.
            while typed and not self._ended and self._take(_PASTE_SECONDS):
                pass
        except KeyboardInterrupt:
            self._leave()
        if not self._unread:
            return None
        line, _, self._unread = (self._unread, b"", b"") if typed else self._unread.partition(b"\n")
        return line.decode(errors="replace").removeprefix("\ufeff").strip()

    def _take(self, patience: float) -> bool:
        if not select.select([sys.stdin], [], [], patience)[0]:
            return False
        arrived = os.read(sys.stdin.fileno(), 65536)
        self._ended, self._unread = not arrived, self._unread + arrived
        return True


def converse(host: Host, session: Session, only_message: str | None, output: Format) -> None:
    preflight(host, host.fleet(), session.gee)
    session.conversation()  # A damaged one is reported before anything is typed.
    chat = Chat(session, output, ended=only_message is not None)
    if only_message is None and (turns := session.history()):
        note(f"Going on with session {session.name}, after {count(len(turns), 'turn')}; /history shows them.")
    at_terminal = only_message is None and sys.stdin.isatty()
    message = only_message or chat.next_message()
    with ending_on_sigterm(), suppress(KeyboardInterrupt):
        while message:
            fleet = host.fleet()
            try:
                ticket = admit(host, fleet, fleet.gee(session.gee.name), Wake("chat", message.strip()))
            except NotAdmitted as refusal:
                if not at_terminal:
                    raise
                warn(f"that message was not sent: {refusal.message}", refusal.diagnostics[0].remedy)
                message = chat.next_message()
                continue
            outcome = execute(host, ticket, chat, session.name)
            if at_terminal and outcome.status in ("stopped", "failed"):
                warn(f"that answer was not finished: {outcome.reason}", outcome.remedy)
            else:
                report(host, ticket, outcome, output, session=session.name)
            message = None if outcome.approval else chat.next_message()


def show_history(session: Session, output: Format) -> None:
    turns = session.history()
    if output is Format.json:
        show_json([turn.model_dump() for turn in turns])
    elif not turns:
        note("Nothing has been said in this session.")
    else:
        for turn in turns:
            show(f"{turn.time} {session.gee.name if turn.speaker == 'gee' else 'you'}\n{indented(turn.text)}")
