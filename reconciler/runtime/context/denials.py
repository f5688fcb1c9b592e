"""Counting what guardrails refuse, and telling the webhooks that have asked to hear of it."""

from pydantic import Field
from sqlalchemy import Connection

from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.state import activations

MOST_NOTICES = 5


class Denials(State):
    key = "denials"
    told: list[str] = Field(default_factory=list)


def note_denial(connection: Connection, run: Run, what: str, reason: str) -> None:
    """In the transaction that records it. An activation tells of a few tools or hosts, each once."""
    activations.count_denial(connection, run.id)
    told = run.states.of(Denials).told
    notice = f"{run.gee.name} was denied {what}: {reason}"
    if what not in told and len(told) < MOST_NOTICES and run.trail.queue_notice(connection, "denied", notice):
        told.append(what)
