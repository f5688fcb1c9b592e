"""Which messages each Gee has been shown, and in which activation."""

from collections.abc import Collection

from sqlalchemy import Column, ColumnElement, Connection, Table, Text, delete, insert, or_, select

from reconciler.runtime.state.activations import OPEN, activations
from reconciler.runtime.state.schema import metadata

MODEL_DECLINED = "the model declined to go on"
"""How the reason of such an activation begins."""

receipts = Table(
    "message_receipts",
    metadata,
    Column("gee_uid", Text, primary_key=True),
    Column("message_id", Text, primary_key=True),
    Column("activation_id", Text, nullable=False),
)


def shown(connection: Connection, gee_uid: str) -> dict[str, bool]:
    """Each message that was shown, and whether it counts as read.

    It does not if the activation broke down, or was ended before it did anything.
    """
    status = activations.c.status
    acted = status.in_(("stopped", "cancelled")) & (activations.c.actions > 0)
    query = (
        select(receipts.c.message_id, or_(status.in_((*OPEN, "done")), acted))
        .join_from(receipts, activations, activations.c.id == receipts.c.activation_id)
        .where(receipts.c.gee_uid == gee_uid)
    )
    return {message_id: bool(read) for message_id, read in connection.execute(query)}


def refused(connection: Connection, gee_uid: str) -> set[str]:
    """The messages last shown to an activation that the model declined to go on with."""
    declined = activations.c.reason.startswith(MODEL_DECLINED)
    return _shown_where(connection, gee_uid, (activations.c.status == "failed") & declined)


def unaffordable(connection: Connection, gee_uid: str) -> set[str]:
    """The messages last shown to an activation that its own cap stopped before it could act."""
    stopped = (activations.c.status == "stopped") & (activations.c.actions == 0)
    return _shown_where(connection, gee_uid, stopped & activations.c.reason.like("%cost%per_activation%"))


def _shown_where(connection: Connection, gee_uid: str, ending: ColumnElement[bool]) -> set[str]:
    query = (
        select(receipts.c.message_id)
        .join_from(receipts, activations, activations.c.id == receipts.c.activation_id)
        .where(receipts.c.gee_uid == gee_uid, ending)
    )
    return set(connection.scalars(query))


def remove(connection: Connection, gee_uid: str, message_ids: Collection[str]) -> None:
    connection.execute(
        delete(receipts).where(receipts.c.gee_uid == gee_uid, receipts.c.message_id.in_(message_ids))
    )


def add(connection: Connection, gee_uid: str, message_ids: Collection[str], activation_id: str) -> None:
    remove(connection, gee_uid, message_ids)
    rows = [
        {"gee_uid": gee_uid, "message_id": message_id, "activation_id": activation_id}
        for message_id in message_ids
    ]
    connection.execute(insert(receipts), rows)
