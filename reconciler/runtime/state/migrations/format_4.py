"""From format 3 to format 4. The rules at the top of `format_2.py` hold here too."""

from typing import Any

from alembic.operations import Operations
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    Text,
    column,
    false,
    select,
    table,
    text,
)

from reconciler.resources.repos import repo_key


def upgrade(op: Operations) -> None:
    _mark_claimed_notices(op)
    _trace_memories(op)
    _mark_exposed_work(op)
    _add_recordings(op)
    _remember_first_urls(op)
    _add_outcomes(op)
    _fill_outcomes(op)
    _add_acts(op)
    _add_test_reports(op)
    _add_rollouts(op)
    _let_pauses_end(op)
    _add_need_marks(op)
    op.add_column("daily_totals", Column("side", BigInteger, nullable=False, server_default="0"))


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def _let_pauses_end(op: Operations) -> None:
    op.add_column("pauses", Column("until", Double))
    op.add_column("pauses", Column("serial", BigInteger, nullable=False, server_default="0"))


def _remember_first_urls(op: Operations) -> None:
    op.add_column("poll_marks", Column("first_url", Text, nullable=False, server_default=""))


def _mark_claimed_notices(op: Operations) -> None:
    op.add_column("outbox", _flag("is_claimed"))


def _trace_memories(op: Operations) -> None:
    op.add_column("memories", Column("activation_id", Text))
    op.add_column("memories", Column("person", Text))
    op.add_column("memories", Column("origin", Text, nullable=False, server_default=""))
    op.add_column("memories", _flag("held"))
    op.create_table("last_memory_id", Column("id", BigInteger, nullable=False))
    if op.get_bind().dialect.name == "postgresql":  # SQLite kept no record of an id that was forgotten.
        op.execute("INSERT INTO last_memory_id SELECT last_value FROM memories_id_seq WHERE is_called")


def _mark_exposed_work(op: Operations) -> None:
    """Activations and pull requests for strangers' events. The memories that those left are held."""
    op.add_column("activations", _flag("exposed"))
    op.add_column("pulls", _flag("exposed"))
    op.add_column("pulls", Column("opened_in", Text))
    connection = op.get_bind()
    inbox = table("inbox", column("objective_uid"), column("activation_id"), column("event", JSON))
    for objective, activation, event in connection.execute(select(inbox)).all():
        if _is_a_strangers(event):
            ids = {"objective": objective, "activation": activation}
            for statement in _MARK_EXPOSED:
                connection.execute(text(statement), ids)


def _add_recordings(op: Operations) -> None:
    op.create_table(
        "recordings",
        Column("activation_id", Text, primary_key=True),
        Column("part", Integer, primary_key=True, autoincrement=False),
        Column("at", Double, nullable=False, index=True),
        Column("data", LargeBinary, nullable=False),
    )


def _add_outcomes(op: Operations) -> None:
    op.create_table(
        "outcomes",
        Column("activation_id", Text, primary_key=True),
        Column("at", Double, nullable=False),
        Column("changed_at", Double, nullable=False),
        Column("gee_uid", Text, nullable=False),
        Column("declared_uid", Text, nullable=False),
        Column("declared_as", Text, nullable=False),
        Column("groups", Text, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("version", Integer),
        Column("model", Text, nullable=False),
        Column("repo", Text, nullable=False, server_default=""),
        Column("item", Text),
        _flag("exposed"),
        Column("origin", Text, nullable=False, server_default=""),
        Column("counts_with", Text, index=True),
        Column("own_amount", BigInteger, nullable=False, server_default="0"),
        Column("of_acts", Text),
        Column("rejected", Text, nullable=False, server_default=""),
        Column("words", JSON),
        Column("rating", Text),
        Column("rated_by", Text),
        Column("note", Text),
        Column("amount", BigInteger, nullable=False, server_default="0"),
        Column("outcome", Text),
        Column("lesson_digest", Text),
        _flag("lesson_due"),
    )
    op.create_index("outcomes_by_gee", "outcomes", ["gee_uid", "outcome", "at", "amount"])
    op.create_index("outcomes_by_outcome", "outcomes", ["outcome", "at"])
    op.create_table(
        "versions",
        Column("declared_uid", Text, primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("revision", Integer, nullable=False),
    )


def _fill_outcomes(op: Operations) -> None:
    """A row for each activation on record. Its version is worked out from its revision when it is read."""
    op.execute(_OUTCOME_ROWS)
    connection = op.get_bind()
    place = text("UPDATE outcomes SET repo = :repo, origin = :origin, item = :item WHERE activation_id = :id")
    for activation, url, number in connection.execute(text(_ANSWERED_REVIEWS)).all():
        repo = repo_key(url)
        item = f"{'/'.join(repo.split('/')[-2:])}#{number}"
        connection.execute(place, {"id": activation, "repo": repo, "origin": repo, "item": item})
    inbox = table("inbox", column("activation_id"), column("trigger_uid"), column("event", JSON))
    for activation, trigger, event in connection.execute(select(inbox)).all():
        repo = repo_key(event["repo"]) if event.get("repo") else ""
        about = f"{event['name']}#{event['number']}" if event.get("number") else None
        connection.execute(place, {"id": activation, "repo": repo, "origin": repo or trigger, "item": about})


_OF_ITS_CHARGES = "FROM charges WHERE charges.activation_id = activations.id"
_OUTCOME_ROWS = f"""INSERT INTO outcomes (activation_id, at, changed_at, gee_uid, declared_uid, declared_as,
        revision, exposed, "groups", model, own_amount, amount)
    SELECT id, started_at, coalesce(ended_at, started_at), gee_uid, gee_uid, gee_name, revision, exposed,
        coalesce((SELECT max("groups") {_OF_ITS_CHARGES}), '?'),
        coalesce((SELECT model {_OF_ITS_CHARGES} AND purpose = 'activation' ORDER BY charges.id LIMIT 1), ''),
        coalesce((SELECT sum(amount) {_OF_ITS_CHARGES}), 0),
        coalesce((SELECT sum(amount) {_OF_ITS_CHARGES}), 0)
    FROM activations"""
_ANSWERED_REVIEWS = """SELECT DISTINCT activation_id, repo, number FROM pull_feedback
    JOIN pulls ON pulls.id = pull_id WHERE activation_id IS NOT NULL"""


def _add_acts(op: Operations) -> None:
    """The first poll adds the pull requests that are on record."""
    op.create_table(
        "acts",
        Column("id", Text, primary_key=True),
        Column("activation_id", Text, nullable=False, index=True),
        Column("gee_uid", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("repo", Text, nullable=False),
        Column("number", Integer, nullable=False),
        Column("is_pull", Boolean, nullable=False),
        Column("subject", Text, nullable=False),
        Column("forge_time", Double),
        Column("outcome", Text, nullable=False),
        Column("words", JSON, nullable=False),
        Column("instead", JSON, nullable=False),
        Column("decided_at", Double),
        Column("due_at", Double, index=True),
        Column("checked_at", Double, nullable=False, index=True),
        Column("requests", Integer, nullable=False),
    )
    op.create_index("acts_by_subject", "acts", ["repo", "subject"])


def _add_test_reports(op: Operations) -> None:
    op.create_table(
        "test_reports",
        Column("id", Text, primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("author", Text, nullable=False),
        Column("lease_until", Double, nullable=False),
        Column("report", JSON),
    )
    op.create_table(
        "test_runs",
        Column("id", Text, primary_key=True),
        Column("report_id", Text, nullable=False, index=True),
        Column("gee_uid", Text, nullable=False),
        Column("transcript", JSON, nullable=False),
    )


def _add_need_marks(op: Operations) -> None:
    op.create_table(
        "need_marks",
        Column("mark", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("by", Text, nullable=False),
        Column("at", Double, nullable=False, index=True),
    )


def _add_rollouts(op: Operations) -> None:
    op.add_column("outcomes", Column("comparison", Text))
    op.add_column("outcomes", Column("piece", Text))
    op.add_column("outcomes", _flag("at_limit"))
    op.create_index("ix_outcomes_comparison", "outcomes", ["comparison"])
    op.create_table(
        "rollout_checks",
        Column("gee_uid", Text, primary_key=True),
        Column("comparison", Text, nullable=False),
        Column("due_at", Double),
    )


def _is_a_strangers(event: dict[str, Any]) -> bool:
    quoted = any(quote["author"].endswith("(not a collaborator)") for quote in event["quotes"])
    return bool(quoted or event["by_stranger"] or event["strangers_code"])


_FOR_THE_EVENT = """SELECT id FROM activations WHERE id = :activation OR id IN (
    SELECT activation_id FROM pull_feedback JOIN pulls ON pulls.id = pull_id
    WHERE objective_uid = :objective)"""
# A Gee runs one activation at a time, so the time tells which made a memory.
_MADE_IT = f"""SELECT id FROM activations WHERE id IN ({_FOR_THE_EVENT}) AND gee_uid = memories.gee_uid
    AND started_at <= memories.at AND (ended_at IS NULL OR ended_at >= memories.at)"""
_MARK_EXPOSED = (
    "UPDATE pulls SET exposed = true WHERE objective_uid = :objective",
    f"UPDATE activations SET exposed = true WHERE id IN ({_FOR_THE_EVENT})",
    f"UPDATE memories SET held = true, activation_id = ({_MADE_IT} LIMIT 1) WHERE EXISTS ({_MADE_IT})",
)
