"""Activations that are open in the database, but can no longer go on."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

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
