"""Whether people kept each activation's work, and what it cost. Retention never drops these rows."""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Index,
    Integer,
    Select,
    Table,
    Text,
    bindparam,
    false,
    insert,
    literal_column,
    select,
    update,
)

from reconciler.runtime.state import memories, rollout_checks, spend
from reconciler.runtime.state.memories import MemoryRow
from reconciler.runtime.state.schema import Moment, Prose, among, metadata
from reconciler.runtime.state.spend import charges
from reconciler.runtime.state.statements import run, run_among
from reconciler.text import shorten

Outcome = Literal["accepted", "rejected", "pending", "ignored"]
PRECEDENCE: tuple[Outcome, ...] = ("rejected", "accepted", "pending", "ignored")
LESSON = "lesson"
"""The category of the held memory that an exposed activation's rejection leaves."""

outcomes = Table(
    "outcomes",
    metadata,
    Column("activation_id", Text, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("changed_at", Moment, nullable=False),
    Column("gee_uid", Text, nullable=False),
    Column("declared_uid", Text, nullable=False),
    Column("declared_as", Text, nullable=False),
    Column("groups", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("version", Integer),
    Column("model", Text, nullable=False),
    Column("repo", Text, nullable=False, server_default=""),
    Column("item", Text),
    Column("exposed", Boolean, nullable=False, server_default=false()),
    Column("origin", Text, nullable=False, server_default=""),
    Column("counts_with", Text, index=True),
    Column("own_amount", BigInteger, nullable=False, server_default="0"),
    Column("of_acts", Text),
    Column("rejected", Prose, nullable=False, server_default=""),
    Column("words", JSON(none_as_null=True)),
    Column("rating", Text),
    Column("rated_by", Prose),
    Column("note", Prose),
    Column("amount", BigInteger, nullable=False, server_default="0"),
    Column("outcome", Text),
    Column("lesson_digest", Text),
    Column("lesson_due", Boolean, nullable=False, server_default=false()),
    Column("comparison", Text, index=True),
    Column("piece", Text),
    Column("at_limit", Boolean, nullable=False, server_default=false()),
    # The totals by Gee are read from this alone, in order.
    Index("outcomes_by_gee", "gee_uid", "outcome", "at", "amount"),
    Index("outcomes_by_outcome", "outcome", "at"),
)

versions = Table(
    "versions",
    metadata,
    Column("declared_uid", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
)


class Words(NamedTuple):
    """What a collaborator wrote. A stranger's words never belong here: they reach a prompt."""

    author: str
    text: str


@dataclass(frozen=True)
class OutcomeRow:
    activation_id: str
    at: datetime
    changed_at: datetime
    gee_uid: str
    declared_uid: str
    """Its pool's, for a replica."""
    declared_as: str
    groups: str
    """The Gee's teams and endeavors at the time, from `spell_groups`."""
    revision: int
    version: int | None
    """None if it ran before versions were recorded."""
    model: str
    repo: str = ""
    item: str | None = None
    exposed: bool = False
    origin: str = ""
    """As on the memories of an exposed activation."""
    counts_with: str | None = None
    """If it answered a review: the activation that opened the pull request."""
    own_amount: int = 0
    of_acts: Outcome | None = None
    rejected: str = ""
    """Which of its acts people rejected, in words for the lesson."""
    words: Sequence[Sequence[str]] | None = None
    rating: Outcome | None = None
    rated_by: str | None = None
    note: str | None = None
    amount: int = 0
    """With what those that count with it spent. Theirs is 0."""
    outcome: Outcome | None = None
    """From its rating, else its acts and those of the ones that count with it. Theirs is None."""
    lesson_digest: str | None = None
    """Of the last lesson that was drawn from it, so that none is given twice."""
    lesson_due: bool = False
    comparison: str | None = None
    """The canary's comparison that it is part of, on either side."""
    piece: str | None = None
    """Under `rollout`: the first activation of its piece of work, which retries and reviews go on with."""
    at_limit: bool = False
    """Whether it stopped at a limit of its own, which a rollout counts as a rejection."""


def combined(found: Iterable[Outcome | None]) -> Outcome | None:
    """The outcome of several acts."""
    present = set(found)
    return next((outcome for outcome in PRECEDENCE if outcome in present), None)


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[OutcomeRow]:
    query = select(outcomes).where(*conditions).order_by(outcomes.c.at)
    return [OutcomeRow(**row) for row in connection.execute(query).mappings()]


def with_ids(connection: Connection, activation_ids: Collection[str]) -> dict[str, OutcomeRow]:
    found = run_among(
        connection, lambda among: select(outcomes).where(among(outcomes.c.activation_id)), activation_ids
    )
    return {row["activation_id"]: OutcomeRow(**row) for row in found.mappings()}


def find(connection: Connection, activation_id: str) -> OutcomeRow | None:
    return with_ids(connection, [activation_id]).get(activation_id)


def counted(connection: Connection, activation_id: str) -> OutcomeRow | None:
    """The row that holds this activation's outcome: its own, unless it counts with another."""
    row = find(connection, activation_id)
    return find(connection, row.counts_with) if row and row.counts_with else row


def add(connection: Connection, row: OutcomeRow) -> None:
    run(connection, lambda: insert(outcomes), vars(row))


def find_version(connection: Connection, declared_uid: str, digest: str) -> int | None:
    found: int | None = run(
        connection,
        lambda: select(versions.c.revision).filter_by(declared_uid=bindparam("uid"), digest=bindparam("of")),
        {"uid": declared_uid, "of": digest},
    ).scalar()
    return found


def add_version(connection: Connection, declared_uid: str, digest: str, revision: int) -> None:
    connection.execute(insert(versions).values(declared_uid=declared_uid, digest=digest, revision=revision))


def _write(connection: Connection, activation_id: str, **values: Any) -> None:
    run_among(
        connection,
        lambda among: update(outcomes).where(among(outcomes.c.activation_id)),
        [activation_id],
        **values,
    )


def change(connection: Connection, activation_id: str, now: datetime, **values: Any) -> None:
    """Change what is known of an activation, and with it the outcome, cost and lesson that follow."""
    _write(connection, activation_id, changed_at=now, **values)
    if not (row := counted(connection, activation_id)):
        return
    if row.activation_id != activation_id:
        _write(connection, activation_id, amount=0, outcome=None, lesson_due=False)
    group = group_of(connection, row)
    rating = next((member.rating for member in group if member.rating), None)
    outcome = rating or combined(member.of_acts for member in group)
    amount = sum(member.own_amount for member in group)
    _write(connection, row.activation_id, changed_at=now, outcome=outcome, amount=amount)
    if row.comparison:
        rollout_checks.bring_forward(connection, row.comparison, now)
    if outcome == "rejected":
        _draw_lesson(connection, group, now)
    elif row.outcome == "rejected":
        _withdraw_lesson(connection, row)


def set_outcome(
    connection: Connection,
    activation_id: str,
    outcome: Outcome | None,
    words: Iterable[tuple[str, str]] = (),
    *,
    now: datetime,
    rejected: str = "",
) -> None:
    """Record, or correct, what an activation's acts come to. A person's rating wins over it.

    `words` are the authors and texts behind a rejection. An activation with no row is passed over.
    """
    said = [[author, text] for author, text in words if text.strip()] if outcome == "rejected" else []
    row = find(connection, activation_id)
    if row and (row.of_acts, row.words or [], row.rejected) != (outcome, said, rejected):
        change(connection, activation_id, now, of_acts=outcome, words=said or None, rejected=rejected)


def follow_charge(connection: Connection, charge_id: int, now: datetime) -> None:
    """A call can be settled after its activation was ended, with what the call had reserved as its cost."""

    def query() -> Select[Any]:
        payer = select(charges.c.activation_id).where(charges.c.id == bindparam("charge")).scalar_subquery()
        is_ended = outcomes.c.own_amount > literal_column("0")
        return select(outcomes.c.activation_id).where(outcomes.c.activation_id == payer, is_ended)

    if ended := run(connection, query, {"charge": charge_id}).scalar():
        change(connection, ended, now, own_amount=spend.of_activation(connection, ended)[1])


def move_repos(connection: Connection, former: Collection[str], repo: str) -> None:
    """Each is a `repo_key`."""
    if others := set(former) - {repo}:
        connection.execute(update(outcomes).where(among(outcomes.c.repo, others)).values(repo=repo))


def group_of(connection: Connection, row: OutcomeRow) -> list[OutcomeRow]:
    """The row, and then those that count with it."""
    found = run(
        connection,
        lambda: select(outcomes).filter_by(counts_with=bindparam("id")).order_by(outcomes.c.at),
        {"id": row.activation_id},
    )
    return [row, *(OutcomeRow(**other) for other in found.mappings())]


def _lesson(group: Sequence[OutcomeRow]) -> str:
    row = group[0]
    said = [Words(*pair) for member in group for pair in member.words or ()]
    if row.rating == "rejected" and row.note:
        said.insert(0, Words(row.rated_by or "", row.note))
    about = f" on {row.item}" if row.item else ""
    quotes = (f"{words.author} said: {json.dumps(words.text, ensure_ascii=False)}" for words in said)
    which = "; ".join(member.rejected for member in group if member.rejected)
    opening = f"People rejected my work{about}, in activation {row.activation_id}"
    lesson = " ".join([f"{opening}: {which}." if which else f"{opening}.", *quotes])
    return shorten(lesson, memories.MAX_CHARACTERS).encode(errors="backslashreplace").decode()


def _draw_lesson(connection: Connection, group: Sequence[OutcomeRow], now: datetime) -> None:
    """Words about a stranger's issue may quote it, so an exposed activation's lesson waits for a person."""
    row, lesson = group[0], _lesson(group)
    digest = hashlib.sha256(lesson.encode()).hexdigest()[:16]
    if digest == row.lesson_digest:
        return
    exposed = next((member for member in group if member.exposed), None)
    _write(connection, row.activation_id, lesson_digest=digest, lesson_due=not exposed)
    if exposed:
        _forget_held_lessons(connection, row)
        memory = MemoryRow(row.gee_uid, now, LESSON, lesson, row.activation_id, None, exposed.origin, True)
        memories.add(connection, memory)


def _withdraw_lesson(connection: Connection, row: OutcomeRow) -> None:
    """One that was never given is drawn again if the rejection comes back."""
    if _forget_held_lessons(connection, row) or row.lesson_due:
        _write(connection, row.activation_id, lesson_digest=None, lesson_due=False)


def _forget_held_lessons(connection: Connection, row: OutcomeRow) -> bool:
    left = memories.left_by(connection, row.activation_id)
    if held := [memory.id for memory in left if memory.held and memory.category == LESSON]:
        memories.forget(connection, held)
    return bool(held)


def lessons_due(connection: Connection, gee_uid: str, most: int) -> list[tuple[OutcomeRow, str]]:
    """The rejections that no reflection has been given, oldest first."""
    column = outcomes.c
    due = _where(
        connection, among(column.gee_uid, [gee_uid]), column.outcome == "rejected", column.lesson_due
    )
    return [(row, _lesson(group_of(connection, row))) for row in due[:most]]


def mark_taught(connection: Connection, row: OutcomeRow, now: datetime) -> None:
    """A lesson that has changed since it was read stays due."""
    same = update(outcomes).filter_by(activation_id=row.activation_id, lesson_digest=row.lesson_digest)
    connection.execute(same.values(lesson_due=False, changed_at=now))


def with_words(connection: Connection, *, before: datetime | None = None, gee_uid: str = "") -> list[str]:
    """The activations that hold a person's words, and last changed before a time or are one Gee's."""
    column = outcomes.c
    wanted = column.changed_at < before if before else column.gee_uid == gee_uid
    has_words = column.words.is_not(None) | column.note.is_not(None)
    return list(connection.scalars(select(column.activation_id).where(wanted, has_words)))


def forget_words(connection: Connection, activation_ids: Collection[str]) -> None:
    """Their outcomes stay."""
    chosen = update(outcomes).where(among(outcomes.c.activation_id, activation_ids))
    connection.execute(chosen.values(words=None, note=None, lesson_due=False))
