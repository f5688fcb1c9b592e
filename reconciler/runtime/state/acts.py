"""What activations did that people can keep or reject. A change here updates the activation's outcome."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Index,
    Integer,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from reconciler.resources.repos import repo_key
from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.state import outcomes
from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.outcomes import Outcome, OutcomeRow, Words
from reconciler.runtime.state.pulls import Pull, pull_feedback, pulls
from reconciler.runtime.state.schema import Moment, Prose, among, metadata

Kind = Literal["pull_request", "label", "comment", "review", "issue", "denial"]
HOUR = timedelta(hours=1)
PULL_OUTCOMES: dict[str, Outcome] = {
    "open": "pending",
    "merged": "accepted",
    "closed": "rejected",
    "superseded": "rejected",
}

acts = Table(
    "acts",
    metadata,
    Column("id", Prose, primary_key=True),
    Column("activation_id", Text, nullable=False, index=True),
    Column("gee_uid", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("repo", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("is_pull", Boolean, nullable=False),
    Column("subject", Prose, nullable=False),
    Column("forge_time", Moment),
    Column("outcome", Text, nullable=False),
    Column("words", JSON, nullable=False),
    Column("instead", JSON, nullable=False),
    Column("decided_at", Moment),
    Column("due_at", Moment, index=True),
    Column("checked_at", Moment, nullable=False, index=True),
    Column("requests", Integer, nullable=False),
    Index("acts_by_subject", "repo", "subject"),
)


@dataclass(frozen=True, kw_only=True)
class Act:
    id: str
    """Made of what the forge calls it, so that a retry or a restore does not count it twice."""
    activation_id: str
    gee_uid: str
    kind: Kind
    at: datetime
    repo: str = ""
    """Its URL at the time. The forge follows a rename."""
    number: int = 0
    is_pull: bool = False
    subject: str = ""
    """A pull request's branch, a label's name in lower case, a post's URL, or the tool of a denied call."""
    forge_time: datetime | None = None
    """`at`, by the forge's clock."""
    outcome: Outcome = "pending"
    words: Sequence[Sequence[str]] = ()
    """The author and text of what a collaborator said in rejecting it."""
    instead: Sequence[str] = ()
    """For a rejected label: those that collaborators put in its place, in lower case."""
    decided_at: datetime | None = None
    due_at: datetime | None
    """When to ask the forge next. None once it is followed no more."""
    checked_at: datetime
    requests: int = 0
    """What asking has taken of the forge's quota, since the last hour in which it was left alone."""

    @property
    def description(self) -> str:
        """As the Gee is told of it in a lesson."""
        if self.kind == "denial":
            return f"my call of {self.subject}"
        if self.kind == "label":
            replaced = f" (they put {', '.join(self.instead)} in its place)" if self.instead else ""
            return f"my label {self.subject}{replaced}"
        if self.kind == "pull_request":
            return f"my pull request #{self.number}, from {self.subject}"
        return f"my {self.kind} {self.subject}"


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Act]:
    query = select(acts).where(*conditions).order_by(acts.c.at, acts.c.id)
    return [Act(**row) for row in connection.execute(query).mappings()]


def find(connection: Connection, act_id: str) -> Act | None:
    return next(iter(_where(connection, acts.c.id == act_id)), None)


def of_activation(connection: Connection, activation_id: str) -> list[Act]:
    """Its own, oldest first. Retention drops them once none can change, and never before the activation."""
    return _where(connection, acts.c.activation_id == activation_id)


def has_label(connection: Connection, number: int, label: str, since: datetime) -> bool:
    """In any repository, since one can have been renamed meanwhile."""
    column = acts.c
    recent = column.checked_at >= since, column.at >= since
    return bool(
        _where(connection, *recent, column.kind == "label", column.number == number, column.subject == label)
    )


def add(connection: Connection, act: Act, now: datetime) -> None:
    """One that an earlier try recorded stays that activation's."""
    if find(connection, act.id):
        return
    connection.execute(insert(acts).values(vars(act)))
    row = outcomes.find(connection, act.activation_id)
    if act.repo and row and not row.repo:  # Its Gee has several repos, and no event chose one.
        outcomes.change(connection, act.activation_id, now, repo=repo_key(act.repo))
    update_activation(connection, act.activation_id, now)


def change(connection: Connection, act: Act, now: datetime, **values: Any) -> None:
    if values.get("outcome", act.outcome) != act.outcome:
        values["decided_at"] = now
    connection.execute(update(acts).where(acts.c.id == act.id).values(checked_at=now, **values))
    update_activation(connection, act.activation_id, now)


def update_activation(connection: Connection, activation_id: str, now: datetime) -> None:
    if not (own := of_activation(connection, activation_id)):
        return
    words = dict.fromkeys((author, text) for act in own for author, text in act.words)
    outcome = outcomes.combined(act.outcome for act in own)
    rejected = "; ".join(dict.fromkeys(act.description for act in own if act.outcome == "rejected"))
    outcomes.set_outcome(connection, activation_id, outcome, words, now=now, rejected=rejected)


def record_denial(
    connection: Connection, source: Source, call_id: str, tool: str, words: Words, now: datetime
) -> None:
    if tool == QUESTION_TOOL:  # To leave a question unanswered is no verdict on the work.
        return
    act = Act(
        id=f"denial {source.activation_id} {call_id}",
        activation_id=source.activation_id,
        gee_uid=source.gee_uid,
        kind="denial",
        at=now,
        subject=tool,
        outcome="rejected",
        words=[words],
        decided_at=now,
        due_at=None,
        checked_at=now,
    )
    add(connection, act, now)


# Pull requests


def _is_pull(repo: str | ColumnElement[str], branch: str | ColumnElement[str]) -> ColumnElement[bool]:
    return (acts.c.repo == repo) & (acts.c.subject == branch) & (acts.c.kind == "pull_request")


def opener_of(pull: Pull) -> str:
    """The activation's id. Of a pull request from before format 4, only the description has it."""
    named = re.findall(r"(?m)^- Cost: .* in activation `([^`]+)`$", pull.body)
    return pull.opened_in or (named[-1] if named else f"{pull.gee_uid} {pull.branch} {pull.number}")


def record_pull(connection: Connection, pull: Pull, now: datetime) -> None:
    """Call it whenever the state of one that the forge has opened changes."""
    outcome = PULL_OUTCOMES.get(pull.state, "pending")
    due_at = None if pull.state == "merged" else now
    if known := _where(connection, _is_pull(pull.repo, pull.branch)):
        # Only the forge can tell who closed it, and a lesson that has been given cannot be taken back.
        outcome = "pending" if outcome == "rejected" else outcome
        change(connection, known[0], now, outcome=outcome, words=[], due_at=due_at)
        return
    opener = opener_of(pull)
    if not pull.opened_in:
        _link_old_activations(connection, pull, opener, now)
    act = Act(
        id=f"pull_request {repo_key(pull.repo)} {pull.number} {pull.branch}",
        activation_id=opener,
        gee_uid=pull.gee_uid,
        kind="pull_request",
        at=pull.ended_at or now,
        repo=pull.repo,
        number=pull.number or 0,
        is_pull=True,
        subject=pull.branch,
        outcome=outcome,
        decided_at=pull.ended_at,
        due_at=due_at,
        checked_at=now,
    )
    add(connection, act, now)


def _link_old_activations(connection: Connection, pull: Pull, opener: str, now: datetime) -> None:
    """Retention may have dropped the opener before outcomes were kept. Its cost is then unknown."""
    if not outcomes.find(connection, opener):
        row = OutcomeRow(
            activation_id=opener,
            at=pull.ended_at or now,
            changed_at=now,
            gee_uid=pull.gee_uid,
            declared_uid=pull.gee_uid,
            declared_as=pull.gee_name,
            groups="?",
            revision=0,
            version=None,
            model="",
            exposed=pull.exposed,
            origin=repo_key(pull.repo),
        )
        outcomes.add(connection, row)
    outcomes.change(connection, opener, now, repo=repo_key(pull.repo))
    leader = outcomes.counted(connection, opener)
    assert leader
    answerers = select(pull_feedback.c.activation_id).where(pull_feedback.c.pull_id == pull.id)
    for answerer in set(connection.scalars(answerers)) - {None, leader.activation_id}:
        outcomes.change(connection, answerer, now, counts_with=leader.activation_id)


def move_pull(connection: Connection, pull: Pull, url: str) -> None:
    connection.execute(update(acts).where(_is_pull(pull.repo, pull.branch)).values(repo=url))
    follow_repo(connection, [pull.repo], url)


def unrecorded_pulls(connection: Connection) -> list[Pull]:
    """Those from before the upgrade, or from a backup that is."""
    recorded = select(acts.c.id).where(_is_pull(pulls.c.repo, pulls.c.branch)).exists()
    query = select(pulls).where(pulls.c.number.is_not(None), ~recorded).order_by(pulls.c.id)
    return [Pull(**row) for row in connection.execute(query).mappings()]


# Following


def follow_repo(connection: Connection, former_urls: Collection[str], url: str) -> None:
    """A repository has a new URL. A pull request's act moves with its record, in `move_pull`."""
    moved = update(acts).where(among(acts.c.repo, former_urls), acts.c.kind != "pull_request")
    connection.execute(moved.values(repo=url))
    outcomes.move_repos(connection, set(map(repo_key, former_urls)), repo_key(url))


def due(connection: Connection, now: datetime, most: int) -> list[Act]:
    """Those that have waited longest."""
    query = select(acts).where(acts.c.due_at <= now).order_by(acts.c.due_at, acts.c.id).limit(most)
    return [Act(**row) for row in connection.execute(query).mappings()]


def requests_in_last_hour(connection: Connection, now: datetime) -> int:
    """Never fewer than were made."""
    return connection.scalar(select(func.sum(acts.c.requests)).where(acts.c.checked_at > now - HOUR)) or 0


def drop_finished(connection: Connection, cutoff: datetime, most: int) -> int:
    """An activation's acts go together, once none can change. Those beside a pull request stay."""
    other = acts.alias()
    lasting = other.c.due_at.is_not(None) | (other.c.kind == "pull_request") | (other.c.checked_at >= cutoff)
    is_needed = select(other.c.id).where(other.c.activation_id == acts.c.activation_id, lasting).exists()
    is_kept = select(activations.c.id).where(activations.c.id == acts.c.activation_id).exists()
    old = select(acts.c.activation_id).where(acts.c.checked_at < cutoff, ~is_needed, ~is_kept).limit(most)
    ids = connection.scalars(old).all()
    connection.execute(delete(acts).where(acts.c.activation_id.in_(ids)))
    return len(ids)


def forget_words(connection: Connection, cutoff: datetime) -> None:
    """Of those that are followed no more, and that `drop_finished` leaves."""
    finished = acts.c.outcome == "rejected", acts.c.due_at.is_(None), acts.c.checked_at < cutoff
    has_words = acts.c.words.cast(Text) != "[]"
    connection.execute(update(acts).where(*finished, has_words).values(words=[]))


def forget_gee(connection: Connection, gee_uid: str) -> None:
    """For a Gee that is erased. Its outcomes stay as they are, without anyone's words."""
    connection.execute(update(acts).filter_by(gee_uid=gee_uid).values(words=[], due_at=None))
    outcomes.forget_words(connection, outcomes.with_words(connection, gee_uid=gee_uid))
