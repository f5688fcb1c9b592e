"""An activation at the terminal: what it says and does as it goes, its questions, and how it ended."""

from __future__ import annotations

import signal
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reconciler.actor import Actor
from reconciler.cli.options import Format
from reconciler.cli.output import note, show, show_json, warn
from reconciler.operations.home import Home
from reconciler.operations.observer import Answer, Observer, ProposedCall
from reconciler.report.lines import indented
from reconciler.report.wording import plain_summary

if TYPE_CHECKING:
    from reconciler.operations.audit import LogEntry
    from reconciler.operations.decisions import Decided
    from reconciler.operations.runs import RunResult

_ANSWERS = "Allow it? [y]es, [n]o, [a]ll the rest of this activation, decide [l]ater:"


class Terminal(Observer):
    """The model's words are the result, unless that is to be JSON. The rest goes to standard error."""

    def __init__(self, output: Format = Format.text) -> None:
        self._say = show if output is Format.text else note

    def line(self, text: str) -> None:
        self._say(text)

    def event(self, entry: LogEntry) -> None:
        summary = " ".join(plain_summary(entry.kind, entry.summary).splitlines())
        if entry.kind == "warning":
            warn(summary)
        elif entry.kind != "model" and (entry.kind != "result" or entry.detail["is_error"]):
            note(f"[{entry.gee}] {entry.kind}: {summary}")

    def waiting(self, reason: str) -> None:
        note(f"Waiting for the daemon: {reason}. Ctrl-C leaves it to the daemon.")

    def ask(self, call: ProposedCall) -> Answer | None:
        if not _ready_to_ask():
            return None
        note(f"{call.tool} needs your approval:\n{indented(call.preview)}")
        while True:
            note(_ANSWERS)
            typed = sys.stdin.readline()
            answer = typed.strip().lower()
            if not typed or answer in ("l", "later"):
                return None
            if answer in ("y", "yes", "n", "no", "a", "all"):
                return "deny" if answer[0] == "n" else "approve_all" if answer[0] == "a" else "approve"

    def answer(self, question: ProposedCall) -> str | None:
        if not _ready_to_ask():
            return None
        note(f"The Gee asks:\n{indented(question.preview)}\nYour answer, or an empty line to answer later:")
        return sys.stdin.readline().strip() or None


def _ready_to_ask() -> bool:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question is no answer to it.
    return True


@contextmanager
def ending_on_sigterm() -> Iterator[None]:
    """So that `kill` ends an activation as Ctrl-C does, with its record complete."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def report_run(result: RunResult, output: Format) -> None:
    """It is an error unless it finished, or stopped to wait for approval."""
    if output is Format.json:
        show_json(result.as_json())
    _say_how_it_ended(result)


def _say_how_it_ended(result: RunResult) -> None:
    if approval := result.approval:
        awaited = "an answer" if approval.is_question else f"approval of this {approval.tool} call"
        note(f"{result.gee} waits for {awaited}:")
        note(f"{indented(approval.preview)}\nRun {result.remedy}.")
    result.check()


def follow_decision(home: Home, actor: Actor, decided: Decided, output: Format, *, resume: bool) -> None:
    """Report a decision and, with `resume`, its activation as it goes on, here or in the daemon."""
    from reconciler.operations.decisions import resume_activation

    gee = decided.approval.gee
    verb = "Answered" if decided.approval.answer else decided.approval.status.capitalize()
    note(f"{verb} for {gee}: {decided.call}")
    if resume:
        try:
            with ending_on_sigterm():
                decided = resume_activation(home, actor, decided, Terminal(output))
        except KeyboardInterrupt:  # An activation that runs in this process catches it, and is cancelled.
            note(
                f"The decision stands. `gee logs {gee} --follow` shows the rest; `gee cancel {gee}` ends it."
            )
            raise
    if decided.not_resumed:
        warn(f"the decision is recorded, but the activation was not resumed: {decided.not_resumed}")
    if not decided.run and decided.activation_status == "waiting":
        note(f"The daemon, or `gee run {gee}`, takes it from here.")
    if output is Format.json:
        show_json(decided.as_json())
    if decided.run:
        _say_how_it_ended(decided.run)
