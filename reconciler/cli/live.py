"""An activation at the terminal: what it says and does as it goes, its questions, and how it ended."""

import signal
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reconciler.cli.options import Format
from reconciler.cli.output import note, show, show_json, warn
from reconciler.cli.preview import indented
from reconciler.diagnostics import GeeError
from reconciler.runtime.activation.admission import Ticket
from reconciler.runtime.activation.execution import Outcome, execute
from reconciler.runtime.context.watcher import Decision, Watcher
from reconciler.runtime.host import Host, operator
from reconciler.runtime.state import activations, spend
from reconciler.runtime.state.approvals import Question
from reconciler.runtime.state.events import Event
from reconciler.runtime.state.spend import MICRO

_ANSWERS = "Allow it? [y]es, [n]o, [a]ll the rest of this activation, decide [l]ater:"


class Terminal(Watcher):
    """The model's words are the result, unless that is to be JSON. The rest goes to standard error."""

    def __init__(self, output: Format = Format.text) -> None:
        self._say = show if output is Format.text else note

    def line(self, text: str) -> None:
        self._say(text)

    def event(self, event: Event) -> None:
        summary = " ".join(event.summary.splitlines())
        if event.kind == "warning":
            warn(summary)
        elif event.kind != "model" and (event.kind != "result" or event.detail["is_error"]):
            note(f"[{event.gee_name}] {event.kind}: {summary}")

    def ask(self, question: Question) -> Decision | None:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return None
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question is no answer to it.
        note(f"{question.tool} needs your approval:\n{indented(question.preview)}")
        while True:
            note(_ANSWERS)
            typed = sys.stdin.readline()
            answer = typed.strip().lower()
            if not typed or answer in ("l", "later"):
                return None
            if answer in ("y", "yes", "n", "no", "a", "all"):
                return Decision(answer[0] != "n", operator(), everything=answer[0] == "a")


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


def carry_out(host: Host, ticket: Ticket, output: Format, **more: object) -> None:
    """Run it here. It is an error unless it finishes or stops to wait for approval."""
    with ending_on_sigterm():
        outcome = execute(host, ticket, Terminal(output))
    report(host, ticket, outcome, output, **more)


def report(host: Host, ticket: Ticket, outcome: Outcome, output: Format, **more: object) -> None:
    if output is Format.json:
        show_json({**outcome_json(host, ticket, outcome), **more})
    if approval := outcome.approval:
        note(f"{ticket.gee.name} waits for approval of this {approval.tool} call:")
        note(f"{indented(approval.preview)}\nRun {outcome.remedy}.")
    elif outcome.status != "done":
        raise GeeError(f"{ticket.gee.name} did not finish: {outcome.reason}", outcome.remedy)


def outcome_json(host: Host, ticket: Ticket, outcome: Outcome) -> dict[str, Any]:
    with host.database.read() as connection:
        calls, amount = spend.of_activation(connection, outcome.activation_id)
        actions = activations.get(connection, outcome.activation_id).actions
    return {
        "id": outcome.activation_id,
        "gee": ticket.gee.name,
        "revision": ticket.fleet.revision,
        "trigger": ticket.wake.trigger,
        "status": outcome.status,
        "reason": outcome.reason,
        "result": outcome.result,
        "approval": outcome.approval and outcome.approval.id,
        "actions": actions,
        "model_calls": calls,
        "cost_usd": amount / MICRO,
    }
