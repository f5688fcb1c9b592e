"""Activations that are open in the database, but can no longer go on."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet
from reconciler.runtime.state import activations, approvals
from reconciler.runtime.state.activations import Activation, Holder


def lapsed(connection: Connection, holder: Holder, now: datetime) -> list[Activation]:
    """Each as it will be once a writer has closed it. A reader shows them so, and leaves them open."""
    found = []
    for dead in activations.abandoned(connection, holder):
        reason = f"its process, {dead.pid} on {dead.host}, died or stopped answering"
        found.append(dead.cut_short(reason, now))
    for approval in approvals.overdue(connection, now):
        activation = activations.get(connection, approval.activation_id)
        if activation.status == "waiting":
            reason = f"approval {approval.id} expired"
            found.append(replace(activation, status="cancelled", reason=reason, ended_at=now))
    return found


def orphaned(connection: Connection, fleet: AppliedFleet, now: datetime) -> list[Activation]:
    """Those that wait for a Gee which has been removed, as they will be once a scheduler has closed them."""
    return [
        replace(waiting, status="cancelled", reason="the Gee was removed", ended_at=now)
        for waiting in activations.with_status(connection, "waiting")
        if waiting.gee_uid not in fleet.keys
    ]


def shown_as_ended(
    connection: Connection, fleet: AppliedFleet, holder: Holder, now: datetime
) -> dict[str, Activation]:
    """The lapsed and the orphaned, by id."""
    return {row.id: row for row in (*orphaned(connection, fleet, now), *lapsed(connection, holder, now))}
