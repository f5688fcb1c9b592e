"""A conversation at the terminal. Its turns share an activation until the person goes quiet."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from reconciler.actor import Actor
from reconciler.cli.chat_input import Keyboard, Pipe
from reconciler.cli.options import Format
from reconciler.cli.output import note, show, show_markdown, warn
from reconciler.cli.terminal import Terminal, ending_on_sigterm, report_run
from reconciler.diagnostics import Conflict, NotFound
from reconciler.operations import sessions
from reconciler.operations.audit import LogEntry
from reconciler.operations.home import Home
from reconciler.operations.sessions import Turn
from reconciler.report.activity import turn_text
from reconciler.text import count

# An activation keeps the Gee from its other work, so it does not wait long for the next message.
IDLE_SECONDS = 300


class Chat(Terminal):
    def __init__(
        self, home: Home, actor: Actor, gee: str, session: str, output: Format, *, ended: bool
    ) -> None:
        super().__init__(output)
        self._home, self._actor, self._gee, self._session = home, actor, gee, session
        self._input = None if ended else Keyboard(f"{gee}> ") if sys.stdin.isatty() else Pipe()
        self._answer: list[str] | None = [] if output is Format.text and sys.stdout.isatty() else None

    def line(self, text: str) -> None:
        """At a terminal, Markdown is shown a paragraph at a time, and a code block whole."""
        if self._answer is None:
            super().line(text)
            return
        self._answer.append(text)
        fences = sum(line.lstrip().startswith(("```", "~~~")) for line in self._answer)
        if not text.strip() and fences % 2 == 0:
            self.flush()

    def flush(self) -> None:
        if self._answer:
            show_markdown("\n".join(self._answer))
            self._answer.clear()

    def event(self, entry: LogEntry) -> None:
        self.flush()
        if entry.kind not in ("start", "turn"):
            super().event(entry)

    def listen(self, check: Callable[[], None]) -> str | None:
        return self.next_message(time.monotonic() + IDLE_SECONDS, check)

    def next_message(
        self, deadline: float = float("inf"), check: Callable[[], None] = lambda: None
    ) -> str | None:
        self.flush()
        while (line := self._line(deadline, check)) is not None:
            match line:
                case "/exit" | "/quit":
                    self._input = None
                case "/history":
                    show_history(self._history(), self._gee)
                case "/ledger":
                    show(self._ledger() or "The ledger is empty.")
                case _ if line.startswith("/") and line[1:].isalpha():
                    note(f"There is no {line} here, only /history, /ledger and /exit.")
                case _ if line:
                    return line
        return None

    def _history(self) -> list[Turn]:
        with suppress(NotFound):  # A new session exists only once something is said in it.
            return sessions.history(self._home, self._actor, self._gee, self._session)
        return []

    def _ledger(self) -> str:
        with suppress(NotFound):
            return sessions.ledger(self._home, self._actor, self._gee, self._session).text
        return ""

    def _line(self, deadline: float, check: Callable[[], None]) -> str | None:
        try:
            line = self._input.read(deadline, check) if self._input else None
        except (EOFError, KeyboardInterrupt):
            self._input = line = None
        return line and line.strip()


def converse(
    home: Home,
    actor: Actor,
    gee: str,
    session: str,
    only_message: str | None,
    output: Format,
    here: Path | None,
) -> None:
    chat = Chat(home, actor, gee, session, output, ended=only_message is not None)
    if only_message is None and (turns := sessions.prepare_chat(home, actor, gee, session, here)):
        note(f"Going on with session {session}, after {count(len(turns), 'turn')}; /history shows them.")
    at_terminal = only_message is None and sys.stdin.isatty()
    message = chat.next_message() if only_message is None else only_message
    with ending_on_sigterm(), suppress(KeyboardInterrupt):
        while message is not None:
            try:
                result = sessions.chat(home, actor, gee, message, session, chat, here)
            except Conflict as refusal:
                if not at_terminal:
                    raise
                warn(f"that message was not sent: {refusal.message}", refusal.diagnostics[0].remedy)
                message = chat.next_message()
                continue
            if at_terminal and result.status in ("stopped", "failed"):
                warn(f"that answer was not finished: {result.reason}", result.remedy)
            else:
                report_run(result, output)
            message = None if result.approval else chat.next_message()


def show_history(turns: list[Turn], gee: str) -> None:
    for turn in turns:
        show(turn_text(turn, gee))
    if not turns:
        note("Nothing has been said in this session.")
