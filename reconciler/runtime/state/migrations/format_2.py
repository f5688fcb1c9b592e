"""From format 1 to format 2.

Spell every table and column out here, and import none: the live definitions move on, and this must not.
`batch_alter_table` rebuilds a SQLite table without AUTOINCREMENT, so never use it on `events`.
"""

import re
from decimal import Decimal

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Double, Integer, Text, text

from reconciler.runtime.state.schema import Serial

_STOPPED_AT_CAP = re.compile(
    r"(?:(?P<own>max_cost_usd_per_day)|the daily pool of (?P<pool>.+?))"
    r" is \$(?P<usd>\d{1,3}(?:,\d{3})*(?:\.\d+)?),"
)


def upgrade(op: Operations) -> None:
    op.add_column("standings", Column("cap_label", Text))
    op.add_column("standings", Column("cap_micros", BigInteger))
    _name_the_caps(op)
    op.add_column("activations", Column("outcome", Text))
    op.add_column("charges", Column("geo", Text))

    op.create_table(
        "outbox",
        Column("id", Serial, primary_key=True),
        Column("at", Double, nullable=False),
        Column("gee_uid", Text, nullable=False),
        Column("gee_name", Text, nullable=False),
        Column("activation_id", Text, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("secret", Text, nullable=False),
        Column("payload", JSON, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("due_at", Double, nullable=False, index=True),
    )

    op.create_table(
        "problems",
        Column("gee_uid", Text, primary_key=True),
        Column("topic", Text, primary_key=True),
        Column("message", Text, nullable=False),
        Column("remedy", Text, nullable=False),
        Column("seen_at", Double, nullable=False),
        Column("activation_id", Text, nullable=False),
    )
    _add_triggers(op)


def _add_triggers(op: Operations) -> None:
    op.create_table(
        "seen_events",
        Column("trigger_uid", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "inbox",
        Column("id", Serial, primary_key=True),
        Column("objective_uid", Text, nullable=False, unique=True),
        Column("trigger_uid", Text, nullable=False, index=True),
        Column("key", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("event", JSON, nullable=False),
        Column("started_at", Double, index=True),
        Column("activation_id", Text, index=True),
        Column("failures", Integer, nullable=False),
        Column("interruptions", Integer, nullable=False),
        Column("rounds", Integer, nullable=False),
    )
    op.create_table(
        "poll_marks",
        Column("trigger_uid", Text, primary_key=True),
        Column("repo", Text, primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("revision", Integer, nullable=False),
        Column("since", Double, nullable=False),
        Column("read_to", Double, nullable=False),
    )
    op.create_table(
        "own_labels",
        Column("id", Serial, primary_key=True),
        Column("item", Text, nullable=False, index=True),
        Column("label", Text, nullable=False),
        Column("at", Double, nullable=False),
    )


def _name_the_caps(op: Operations) -> None:
    """Format 1 said only in the reason's words at which daily cap an activation had stopped."""
    connection = op.get_bind()
    stopped = text("SELECT gee_uid, reason FROM standings WHERE status = 'stopped'")
    name = text("UPDATE standings SET cap_label = :label, cap_micros = :micros WHERE gee_uid = :uid")
    for uid, reason in connection.execute(stopped).all():
        if cap := _STOPPED_AT_CAP.match(reason):
            micros = int(Decimal(cap["usd"].replace(",", "")) * 1_000_000)
            connection.execute(name, {"label": cap["own"] or cap["pool"], "micros": micros, "uid": uid})
