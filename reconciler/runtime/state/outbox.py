"""Notices that wait to be sent."""

from sqlalchemy import JSON, Column, Double, Integer, Table, Text

from reconciler.runtime.state.schema import Moment, Prose, Serial, metadata

outbox = Table(
    "outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("gee_uid", Text, nullable=False),
    Column("gee_name", Prose, nullable=False),
    Column("activation_id", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("secret", Text, nullable=False),
    Column("payload", JSON, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("due_at", Double, nullable=False, index=True),
)
