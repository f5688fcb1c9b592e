"""Each piece of work's branch and pull request, and what was said about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Integer,
    Select,
    Table,
    Text,
    UniqueConstraint,
    bindparam,
    false,
    func,
    insert,
    select,
    update,
)

from reconciler.home.children import SEPARATOR, parent_of
from reconciler.runtime.state import changes
from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.schema import Moment, Prose, Serial, metadata
from reconciler.runtime.state.statements import run, run_among

REVIEW = "review"
"""The trigger of an activation that feedback brings about."""

MOST_FEEDBACK = 30
MOST_ROUNDS = 20
"""How many activations one pull request may cause. A bot that answers each reply would never stop."""

# recorded: the push, or the pull request, may not have followed. refused: the forge would not open it.
# superseded: it was closed, and its objective has been reopened since.
State = Literal["recorded", "refused", "open", "merged", "closed", "superseded"]

pulls = Table(
    "pulls",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("gee_uid", Text, nullable=False, index=True),
    Column("gee_name", Text, nullable=False),
    Column("repo", Text, nullable=False),
    Column("branch", Text, nullable=False),
    Column("objective_uid", Text, index=True),
    Column("title", Prose, nullable=False),
    Column("body", Prose, nullable=False),
    Column("base_branch", Prose, nullable=False),
    Column("tip", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("number", Integer),
    Column("url", Prose, nullable=False),
    Column("ended_at", Moment),
    Column("exposed", Boolean, nullable=False, server_default=false()),
    Column("opened_in", Text),
    UniqueConstraint("repo", "branch"),
)

pull_feedback = Table(
    "pull_feedback",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("pull_id", Serial, nullable=False),
    Column("key", Prose, nullable=False),
    Column("item", JSON, nullable=False),
    Column("activation_id", Text),
    UniqueConstraint("pull_id", "key"),
)


@dataclass(frozen=True)
class Pull:
    gee_uid: str
    gee_name: str
    repo: str
    """Its URL, as in the manifest."""
    branch: str
    objective_uid: str | None
    title: str
    body: str = ""
    base_branch: str = ""
    tip: str = ""
    """As the Gee last pushed it."""
    state: State = "recorded"
    number: int | None = None
    url: str = ""
    ended_at: datetime | None = None
    exposed: bool = False
    """Whether an exposed activation opened it. It is then a stranger's, and so is each follow-up on it."""
    opened_in: str | None = None
    """That activation's id."""
    id: int = 0
    """0 until it is stored."""


class Feedback(NamedTuple):
    id: int
    pull_id: int
    item: dict[str, Any]
    exposed: bool
    objective_uid: str | None

    @property
    def is_confined(self) -> bool:
        """Whether it must have an activation to itself, which has only that repository."""
        return self.exposed or parent_of(self.objective_uid) is not None


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Pull]:
    query = select(pulls).where(*conditions).order_by(pulls.c.id)
    return [Pull(**row) for row in connection.execute(query).mappings()]


def get(connection: Connection, pull_id: int) -> Pull:
    return _where(connection, pulls.c.id == pull_id)[0]


def of_gee(connection: Connection, gee_uid: str) -> list[Pull]:
    """Oldest first."""
    found = run_among(
        connection, lambda among: select(pulls).where(among(pulls.c.gee_uid)).order_by(pulls.c.id), [gee_uid]
    )
    return [Pull(**row) for row in found.mappings()]


def of_objective(connection: Connection, objective_uid: str) -> list[Pull]:
    """Oldest first."""
    return _where(connection, pulls.c.objective_uid == objective_uid)


def followed_up_by(connection: Connection, activation_id: str) -> Pull | None:
    """The one whose feedback the activation was given."""
    taken = select(pull_feedback.c.pull_id).where(pull_feedback.c.activation_id == activation_id)
    return next(iter(_where(connection, pulls.c.id.in_(taken))), None)


def unfinished(connection: Connection, objective_uid: str) -> bool:
    """Whether a pull request for the objective is open, or is about to be."""
    return bool(
        _where(connection, pulls.c.objective_uid == objective_uid, pulls.c.state.in_(("recorded", "open")))
    )


def unfinished_under(connection: Connection, parent_uid: str) -> list[Pull]:
    """Of a parent's children, even those that it has lost, and its own from before it had any."""
    uid = pulls.c.objective_uid
    in_family = (uid == parent_uid) | uid.startswith(parent_uid + SEPARATOR)
    return _where(connection, in_family, pulls.c.state.in_(("recorded", "open")))


def is_in_review(connection: Connection, objective_uid: str) -> bool:
    return bool(_where(connection, pulls.c.objective_uid == objective_uid, pulls.c.state == "open"))


def still_open(connection: Connection) -> list[Pull]:
    return _where(connection, pulls.c.state == "open")


def all_exposed(connection: Connection) -> list[Pull]:
    return _where(connection, pulls.c.exposed)


def on_branch(connection: Connection, branch: str) -> list[Pull]:
    return _where(connection, pulls.c.branch == branch)


def has_branch(connection: Connection, repo: str, branch: str) -> bool:
    return bool(_where(connection, pulls.c.repo == repo, pulls.c.branch == branch))


def followed(connection: Connection, closed_since: datetime) -> list[Pull]:
    lately_closed = (pulls.c.state == "closed") & (pulls.c.ended_at > closed_since)
    return _where(connection, pulls.c.state.in_(("recorded", "open")) | lately_closed)


def in_review(connection: Connection) -> set[tuple[str, str]]:
    """The uids of each Gee and objective that wait for people to review a pull request."""
    found = run(connection, lambda: select(pulls.c.gee_uid, pulls.c.objective_uid).filter_by(state="open"))
    return {(gee, objective) for gee, objective in found if objective}


def urls_in_review(connection: Connection) -> dict[str, list[str]]:
    """Those of the open pull requests, by the uid of their objective."""
    urls: dict[str, list[str]] = {}
    found = run(
        connection,
        lambda: select(pulls.c.objective_uid, pulls.c.url).filter_by(state="open").order_by(pulls.c.id),
    )
    for objective, url in found:
        urls.setdefault(objective, []).append(url)
    return urls


def add(connection: Connection, pull: Pull) -> Pull:
    row = {key: value for key, value in vars(pull).items() if key != "id"}
    return replace(pull, id=connection.execute(insert(pulls).values(row).returning(pulls.c.id)).scalar_one())


def change(connection: Connection, pull: Pull, **values: object) -> Pull:
    connection.execute(update(pulls).where(pulls.c.id == pull.id).values(**values))
    changes.note(connection)
    return get(connection, pull.id)


def feedback_keys(connection: Connection, pull: Pull) -> set[str]:
    return set(connection.scalars(select(pull_feedback.c.key).where(pull_feedback.c.pull_id == pull.id)))


def add_feedback(connection: Connection, pull: Pull, key: str, item: dict[str, Any]) -> None:
    connection.execute(insert(pull_feedback).values(pull_id=pull.id, key=key, item=item))
    changes.note(connection)


def _unanswered() -> ColumnElement[bool]:
    """Never shown, or shown to an activation that had no chance to deal with it."""
    activation, taker = activations.c, pull_feedback.c.activation_id
    unable = activation.status.in_(("failed", "interrupted")) | (
        (activation.status == "stopped") & (activation.actions == 0)
    )
    dropped = select(activation.id).where(activation.id == taker, unable).exists()
    return (pull_feedback.c.pull_id == pulls.c.id) & (pulls.c.state == "open") & (taker.is_(None) | dropped)


def awaiting(connection: Connection) -> set[str]:
    """The uids of the Gees that have feedback to answer."""
    return set(connection.scalars(select(pulls.c.gee_uid).where(_unanswered()).distinct()))


def _talked_out() -> ColumnElement[bool]:
    answered = pull_feedback.alias()
    rounds = select(func.count(answered.c.activation_id.distinct())).where(answered.c.pull_id == pulls.c.id)
    return rounds.correlate(pulls).scalar_subquery() >= bindparam(None, callable_=lambda: MOST_ROUNDS)


def is_talked_out(connection: Connection, pull: Pull) -> bool:
    return bool(_where(connection, pulls.c.id == pull.id, _talked_out()))


def waking(connection: Connection) -> set[str]:
    """The uids of the Gees that feedback should wake."""
    return set(
        run(
            connection, lambda: select(pulls.c.gee_uid).where(_unanswered(), ~_talked_out()).distinct()
        ).scalars()
    )


def next_round(connection: Connection, gee_uid: str, *, confined: bool | None = None) -> list[Feedback]:
    """What waits on one pull request, oldest first. One that can still wake the Gee has priority."""

    def query() -> Select[Any]:
        column, own = pull_feedback.c, pulls.c.gee_uid == bindparam("gee")
        return (
            select(column.id, column.pull_id, column.item, pulls.c.exposed, pulls.c.objective_uid)
            .where(_unanswered(), own)
            .order_by(_talked_out(), column.id)
        )

    waiting = [Feedback(*row) for row in run(connection, query, {"gee": gee_uid})]
    waiting = [each for each in waiting if confined in (None, each.is_confined)]
    return [each for each in waiting if each.pull_id == waiting[0].pull_id][:MOST_FEEDBACK]


def hand_to(connection: Connection, feedback: Sequence[Feedback], activation_id: str) -> None:
    taken = pull_feedback.c.id.in_([each.id for each in feedback])
    connection.execute(update(pull_feedback).where(taken).values(activation_id=activation_id))


def handed_to(connection: Connection, activation_id: str) -> list[dict[str, Any]]:
    column = pull_feedback.c
    return list(
        connection.scalars(
            select(column.item).where(column.activation_id == activation_id).order_by(column.id)
        )
    )


def newest_key_handed_to(connection: Connection, pull: Pull, activation_id: str) -> str | None:
    column = pull_feedback.c
    taken = select(column.key).where(column.pull_id == pull.id, column.activation_id == activation_id)
    key: str | None = connection.scalar(taken.order_by(column.id.desc()).limit(1))
    return key


def was_handed_to(connection: Connection, activation_id: str) -> bool:
    taken = select(pull_feedback.c.id).where(pull_feedback.c.activation_id == activation_id)
    return connection.scalar(taken.limit(1)) is not None
