"""Listing objectives, making them outside git, and recording their progress."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, get_args

from pydantic import ValidationError
from sqlalchemy import Connection

from reconciler.diagnostics import GeeError, NotFound, suggest
from reconciler.home.applied import AppliedFleet
from reconciler.operations.access import Scope, find_scope
from reconciler.operations.arguments import check_choice, check_unchanged
from reconciler.operations.declaration import operation
from reconciler.operations.results import PAGE_SIZE, Page, View
from reconciler.operations.triggers import Cause, cause_of
from reconciler.resources.base import NAME
from reconciler.resources.kinds import Key
from reconciler.resources.specs import ObjectiveSpec, Priority
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.state import activations, pulls, trigger_events
from reconciler.runtime.state.objectives import CLOSED, notes
from reconciler.text import one_or_many

STATUSES = ("open", "in_progress", "blocked", "done", "cancelled")


@dataclass(frozen=True)
class Note(View):
    time: datetime
    author: str
    text: str


@dataclass(frozen=True)
class Objective(View):
    id: str
    title: str
    status: str
    priority: str
    claim: str
    claimed_by: str | None
    source: Literal["command", "event", "git"]
    notes: list[Note]
    waits_for: list[str] = field(default_factory=list)
    parent: str | None = None
    """The Objective whose child it is, or the Trigger whose event."""
    repo: str | None = None
    """A child's."""
    children: dict[str, int] = field(default_factory=dict)
    """How many of its children have each status."""

    @property
    def progress(self) -> str:
        return progress_line(self.children)


def progress_line(statuses: Mapping[str, int]) -> str:
    """Such as "3 of 50 done, 10 in progress, 37 open"."""
    others = (
        f"{statuses[status]:,} {status.replace('_', ' ')}"
        for status in ("in_progress", "blocked", "open", "cancelled")
        if statuses.get(status)
    )
    return ", ".join([f"{statuses.get('done', 0):,} of {sum(statuses.values()):,} done", *others])


@dataclass(frozen=True)
class ObjectiveResult(View):
    """Where its work can be seen."""

    activation: str | None
    text: str
    pull_requests: list[str]


@dataclass(frozen=True)
class ObjectiveDetails(View):
    objective: Objective
    description: str
    assignees: list[str]
    may_change: bool
    cause: Cause | None
    children: list[Objective]
    result: ObjectiveResult


@operation("viewer")
def list_objectives(
    scope: Scope, *, status: str | None = None, gee: str | None = None, parent: str | None = None
) -> list[Objective]:
    """Most urgent first. `parent` names an Objective with `for_each`, or a Trigger."""
    host = scope.home.reader()
    fleet = host.fleet()
    if status is not None:
        check_choice("status", status, STATUSES)
    parents = None if parent is None else _parent_uids(scope, fleet, parent)
    with host.database.read() as connection:
        return [
            _view(connection, scope, objective)
            for objective in _visible(scope, objectives.everything(connection, fleet), gee)
            if status in (None, objective.status)
            and (parents is None or (objective.parent_uid or objective.trigger_uid) in parents)
        ]


def _parent_uids(scope: Scope, fleet: AppliedFleet, name: str) -> list[str]:
    """An Objective and a Trigger may share a name, which `KIND/NAME` tells apart."""
    keys = {uid: fleet.keys[uid] for uid in (*fleet.children, *fleet.trigger_names)}
    uids = [uid for uid, key in keys.items() if name.lower() in (key.name, str(key).lower())]
    if not uids and scope.is_whole:  # Others must not learn which names there are.
        remedy = suggest(name, [key.name for key in keys.values()], "`gee objective list` shows them")
        raise NotFound(f"there is no Trigger '{name}', and no such Objective with `for_each`", remedy)
    return uids


def _visible(scope: Scope, found: list[objectives.Objective], gee: str | None) -> list[objectives.Objective]:
    """With `gee`, only those that are assigned to it or to its replicas."""
    fleet = scope.home.fleet()
    if not gee:
        return [objective for objective in found if is_visible(scope, fleet, objective)]
    names = {replica.name for replica in scope.gees_named(gee)}
    return [objective for objective in found if not names.isdisjoint(objectives.assignees(fleet, objective))]


def search(
    scope: Scope,
    *,
    text: str = "",
    status: str = "",
    gee: str = "",
    page: int = 1,
    size: int = PAGE_SIZE,
) -> Page[Objective]:
    """Most urgent first. With no `status`, those that are not closed; `any` has those too.

    Children are left to their parent's page, unless `text` or `status` asks for them.
    """
    host = scope.home.reader()
    if status:
        check_choice("status", status, (*STATUSES, "any"))
    fleet, words = host.fleet(), text.casefold().split()
    with host.database.read() as connection:
        source = objectives.everything if status in ("any", *CLOSED) else objectives.all_open
        found = [
            objective
            for objective in _visible(scope, source(connection, fleet), gee)
            if status in ("", "any", objective.status)
            and all(word in f"{objective.name} {objective.spec.title}".casefold() for word in words)
            and (words or status or not objective.parent_uid)
        ]
        part = Page.of(found, page, size)
        return part.with_items([_view(connection, scope, objective) for objective in part.items])


@operation("viewer")
def get(scope: Scope, name: str) -> Objective:
    return details(scope, name).objective


def details(scope: Scope, name: str) -> ObjectiveDetails:
    host = scope.home.reader()
    fleet, operating = host.fleet(), find_scope(scope.home, scope.actor, "operator")
    with host.database.read() as connection:
        found = _find(connection, scope, name)
        assignees = sorted(filter(scope.has, objectives.assignees(fleet, found)))
        may_change = operating is not None and is_within(operating, fleet, found)
        cause = cause_of(scope.home, trigger_events.of_objective(connection, found.uid))
        children = [_view(connection, scope, child) for child in _visible(scope, [*found.children], None)]
        return ObjectiveDetails(
            _view(connection, scope, found),
            found.spec.description,
            assignees,
            may_change,
            cause,
            children,
            _result(connection, scope, found),
        )


def _result(connection: Connection, scope: Scope, objective: objectives.Objective) -> ObjectiveResult:
    opened = [pull for pull in pulls.of_objective(connection, objective.uid) if scope.has_uid(pull.gee_uid)]
    event = trigger_events.of_objective(connection, objective.uid)
    activation = None
    if event and event.activation_id:
        activation = activations.find(connection, event.activation_id)
    elif objective.status == "done":
        activation = objectives.finished_in(connection, objective.uid)
    urls = [pull.url for pull in opened if pull.url]
    if activation is None or not scope.has_uid(activation.gee_uid):
        return ObjectiveResult(None, "", urls)
    return ObjectiveResult(activation.id, activation.result, urls)


@operation("operator")
def create(
    scope: Scope,
    title: str,
    *,
    description: str = "",
    priority: str = "medium",
    assign: Sequence[str] = (),
    claim: str = "all",
) -> Objective:
    assignees = _assignable(scope, one_or_many(assign))
    if not title.strip():
        raise GeeError("the title is empty", "say in a line what is to be done")
    check_choice("priority", priority, get_args(Priority))
    check_choice("claim", claim, ("all", "one"))
    given = {"title": title, "description": description, "priority": priority, "claim": claim}
    try:
        spec = ObjectiveSpec.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        message, _, remedy = first["msg"].removeprefix("Value error, ").partition("\n")
        raise GeeError(f"{first['loc'][0]}: {message}", remedy) from None
    host = scope.home.writer()
    fleet = host.fleet()
    with host.database.write() as connection:
        name = objectives.create(connection, fleet, spec, assignees)
        return _view(connection, scope.as_viewer(), objectives.find(connection, fleet, name))


@operation("operator")
def update(
    scope: Scope,
    name: str,
    *,
    status: str | None = None,
    priority: str | None = None,
    assign: Sequence[str] = (),
) -> Objective:
    """Git owns the priority and assignees of those that it declares."""
    return update_as_seen(scope, "", name, status=status, priority=priority, assign=assign)


def update_as_seen(
    scope: Scope,
    seen: str,
    name: str,
    *,
    status: str | None = None,
    priority: str | None = None,
    assign: Sequence[str] = (),
) -> Objective:
    """`seen` is the status that a page showed, so a newer one stays."""
    scope = scope.as_operator()
    assignees = _assignable(scope, one_or_many(assign)) if assign else []
    if status is not None:
        check_choice("status", status, STATUSES)
    if priority is not None:
        check_choice("priority", priority, get_args(Priority))
    if not (status or priority or assignees):
        raise GeeError("there is nothing to change", "give --status, --priority or --assign")
    host = scope.home.writer()
    fleet = host.fleet()
    with host.database.write() as connection:
        found = _find_to_change(connection, scope, name)
        check_unchanged(seen, found.status, f"the objective has become {found.status.replace('_', ' ')}")
        if priority or assignees:
            objectives.revise(connection, fleet, found, priority, assignees)
        if status:
            found = objectives.find(connection, fleet, name)
            move = objectives.set_parents_status if found.spec.for_each else objectives.set_status
            move(connection, found, status, scope.actor.name, host.clock.now())
        return _view(connection, scope.as_viewer(), objectives.find(connection, fleet, name))


@operation("operator")
def add_note(scope: Scope, name: str, text: str) -> Objective:
    if not text.strip():
        raise GeeError("the note is empty")
    host = scope.home.writer()
    with host.database.write() as connection:
        objective = _find_to_change(connection, scope, name)
        objectives.add_note(connection, objective, text.strip(), scope.actor.name, host.clock.now())
        return _view(connection, scope.as_viewer(), objective)


def is_visible(scope: Scope, fleet: AppliedFleet, objective: objectives.Objective) -> bool:
    return scope.names is None or not scope.names.isdisjoint(objectives.assignees(fleet, objective))


def is_within(scope: Scope, fleet: AppliedFleet, objective: objectives.Objective) -> bool:
    """A note or a new status reaches every assignee."""
    if scope.names is None:
        return True
    names = objectives.assignees(fleet, objective)
    return bool(names) and scope.names.issuperset(names)


def _find(connection: Connection, scope: Scope, name: str) -> objectives.Objective:
    fleet = scope.home.fleet()
    if scope.is_whole:
        return objectives.find(connection, fleet, name)
    with suppress(NotFound):  # Its suggestion could name one that they may not see.
        if is_visible(scope, fleet, found := objectives.find(connection, fleet, name)):
            return found
    raise NotFound(f"there is no objective '{name}'", "it may be outside your access")


def _find_to_change(connection: Connection, scope: Scope, name: str) -> objectives.Objective:
    found = _find(connection, scope.as_viewer(), name)
    if not is_within(scope, scope.home.fleet(), found):
        raise scope.refusal(f"it needs the role operator over each assignee of '{name}'")
    return found


def _assignable(scope: Scope, assignees: list[str]) -> list[str]:
    """For an operator of some Gees, a group means its members of today: a later one may not be theirs."""
    if scope.is_whole:
        return assignees
    if not assignees or "all" in assignees:
        scope.check_whole("an objective for all Gees, or for none,")
    fleet, names = scope.home.fleet(), []
    for assignee in assignees:
        kind, _, group = assignee.partition(":")
        if not group:
            names += [gee.name for gee in scope.gees_named(assignee)]
            continue
        members = sorted(fleet.gee_names(fleet.members.get(Key(kind.capitalize(), group), ())))
        if not members or not all(map(scope.has, members)):
            raise scope.refusal(f"it needs the role operator over each member of {assignee}")
        names += members
    return names


def may_read(scope: Scope, author: str) -> bool:
    """A person's name is never a valid name for a Gee, and a Gee's may since have been changed or removed."""
    return scope.has(author) or author == objectives.SCHEDULER or not NAME.fullmatch(author)


def _view(connection: Connection, scope: Scope, objective: objectives.Objective) -> Objective:
    fleet, uid = scope.home.fleet(), objective.progress.claimed_by
    claimant = find_by_uid(fleet, uid, "") if uid else None
    written = [note for note in notes(connection, objective.uid) if may_read(scope, note.author)]
    parent = fleet.keys.get(objective.parent_uid or objective.trigger_uid or "")
    return Objective(
        id=objective.name,
        title=objective.spec.title,
        status=objective.status,
        priority=objective.spec.priority,
        claim=objective.spec.claim,
        claimed_by=(claimant.name if scope.has(claimant.name) else "another Gee") if claimant else None,
        source="event" if objective.trigger_uid else "command" if objective.created else "git",
        notes=[Note(note.at, note.author, note.text) for note in written],
        waits_for=[name if scope.is_whole else "another objective" for name in objective.waits_for],
        parent=parent.name if parent else None,
        repo=objective.repo or None,
        children=dict(Counter(child.status for child in objective.children)),
    )
