"""Telling people of an objective that has become blocked, since only a person can move it on."""

from sqlalchemy import Connection

from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.host import Host
from reconciler.runtime.notices import queue_notice
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.events import Source
from reconciler.settings import console_link_base


def report_blocked(connection: Connection, host: Host, source: Source, objective: Objective) -> None:
    """With its latest note, which has the Gee's question or what went wrong."""
    notes = reversed(stored.notes(connection, objective.uid, last=3))
    why = next((note.text for note in notes if not stored.ONLY_A_STATUS.fullmatch(note.text)), "")
    link = f"{console}/objectives/{objective.name}" if (console := console_link_base(host.environ)) else ""
    heading = (
        f"{source.gee_name} is blocked on {objective.name} until "
        f"`gee objective update {objective.name} --status open`:"
    )
    text = "\n".join(filter(None, [heading, link, why]))
    queue_notice(connection, host, source, "failure", text, link=link)


def report_blocked_event(connection: Connection, host: Host, closed: Activation) -> None:
    """An event's or a child's status is settled only as its activation closes, whatever blocked it."""
    uid = objectives.sole_objective(connection, closed.id)
    objective = objectives.by_uid(connection, host.fleet(), uid) if uid else None
    if objective and objective.status == "blocked":
        report_blocked(connection, host, closed.source, objective)
