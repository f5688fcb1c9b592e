"""From format 2 to format 3. The rules at the top of `format_2.py` hold here too."""

from collections import Counter

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Double, Integer, Text, column, select, table, text

_COUNTS = ("calls", "amount", "unsettled", "input_tokens", "cached_tokens", "output_tokens")


def upgrade(op: Operations) -> None:
    op.add_column("activations", Column("denied", Integer, nullable=False, server_default="0"))
    op.drop_index("ix_activations_status")
    op.create_index("activations_by_status", "activations", ["status", "started_at"])
    _count_denials(op)

    op.add_column("charges", Column("groups", Text))
    op.add_column("charges", Column("least", BigInteger))
    op.drop_index("ix_charges_at")
    op.drop_index("charges_by_gee")
    op.create_index("charges_by_gee", "charges", ["gee_uid", "at", "amount"])
    op.create_index("charges_by_time", "charges", ["at", "gee_uid", "amount"])
    op.create_table(
        "daily_totals",
        Column("at", Double, primary_key=True),
        Column("gee_uid", Text, primary_key=True),
        Column("model", Text, primary_key=True),
        Column("groups", Text, primary_key=True),
        Column("gee_name", Text, nullable=False),
        *(Column(name, BigInteger, nullable=False) for name in _COUNTS),
    )

    op.create_table(
        "run_requests",
        Column("gee_uid", Text, primary_key=True),
        Column("by", Text, nullable=False),
        Column("message", Text, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table("poll_requests", Column("repo", Text, primary_key=True))

    op.create_table(
        "authority_requests",
        Column("branch", Text, primary_key=True),
        Column("gee_uid", Text, nullable=False, index=True),
        Column("activation_id", Text, nullable=False),
        Column("at", Double, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("what", "topic", "why", "task", "url", "state")),
        Column("told_in", Text),
    )

    op.create_table(
        "texts",
        Column("sid", Text, primary_key=True),
        Column("at", Double, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("account", "sender", "number")),
    )
    op.create_table(
        "swarm_results",
        *(Column(name, Text, primary_key=True) for name in ("gee_uid", "digest", "cluster")),
        *(Column(name, Text, nullable=False) for name in ("result", "activation_id")),
        Column("at", Double, nullable=False),
    )


def _count_denials(op: Operations) -> None:
    connection = op.get_bind()
    events = table(
        "events", column("activation_id"), column("kind"), column("summary"), column("detail", JSON)
    )
    likely = events.c.summary.contains(": denied") | events.c.summary.contains(": refused")
    query = select(events.c.activation_id, events.c.detail).where(events.c.kind.in_(("call", "host")), likely)
    denials = Counter(
        activation
        for activation, detail in connection.execute(query)
        if detail.get("verdict") == "denied" or detail.get("allowed") is False
    )
    if denials:
        counts = [{"id": activation, "denied": number} for activation, number in denials.items()]
        connection.execute(text("UPDATE activations SET denied = :denied WHERE id = :id"), counts)
