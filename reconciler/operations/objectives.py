"""Listing objectives, making them outside git, and recording their progress."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from pydantic import ValidationError
from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError, NotFound
from reconciler.home.applied import AppliedFleet
from reconciler.operations.access import Scope, find_scope, scope_of
from reconciler.operations.arguments import check_choice
from reconciler.operations.causes import cause_of
from reconciler.operations.home import Home
from reconciler.operations.views import PAGE_SIZE, Note, Objective, ObjectiveDetails, Page
from reconciler.resources.base import NAME
from reconciler.resources.kinds import Key
from reconciler.resources.specs import ObjectiveSpec, Priority
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.state import trigger_events
from reconciler.runtime.state.objectives import CLOSED, notes
from reconciler.text import one_or_many

STATUSES = ("open", "in_progress", "blocked", "done", "cancelled")


def list_objectives(home: Home, actor: Actor) -> list[Objective]:
    """Most urgent first."""
    scope, host = scope_of(home, actor), home.reader()
    fleet = host.fleet()
    with host.database.read() as connection:
        found = objectives.everything(connection, fleet)
        return [_view(connection, scope, one) for one in found if _is_visible(scope, fleet, one)]


def search(
    home: Home,
    actor: Actor,
    *,
    text: str = "",
    status: str = "",
    gee: str = "",
    page: int = 1,
    size: int = PAGE_SIZE,
) -> Page[Objective]:
    """Most urgent first. With no `status`, those that are not closed; `any` has those too."""
    scope, host = scope_of(home, actor), home.reader()
    if status:
        check_choice("status", status, (*STATUSES, "any"))
    fleet, words = host.fleet(), text.casefold().split()
    if gee:
        scope = replace(scope, names=frozenset([scope.gee(gee).name]))
    with host.database.read() as connection:
        source = objectives.everything if status in ("any", *CLOSED) else objectives.all_open
        found = [
            one
            for one in source(connection, fleet)
            if status in ("", "any", one.status)
            and all(word in f"{one.name} {one.spec.title}".casefold() for word in words)
            and _is_visible(scope, fleet, one)
        ]
        part, viewer = Page.of(found, page, size), scope_of(home, actor)
        return part.with_items([_view(connection, viewer, one) for one in part.items])


def get(home: Home, actor: Actor, name: str) -> Objective:
    return details(home, actor, name).objective


def details(home: Home, actor: Actor, name: str) -> ObjectiveDetails:
    scope, host = scope_of(home, actor), home.reader()
    fleet, operating = host.fleet(), find_scope(home, actor, "operator")
    with host.database.read() as connection:
        found = _find(connection, scope, name)
        assignees = sorted(filter(scope.has, objectives.assignees(fleet, found)))
        may_change = operating is not None and _is_within(operating, fleet, found)
        cause = cause_of(home, trigger_events.of_objective(connection, found.uid))
        return ObjectiveDetails(
            _view(connection, scope, found), found.spec.description, assignees, may_change, cause
        )


def create(
    home: Home,
    actor: Actor,
    title: str,
    *,
    description: str = "",
    priority: str = "medium",
    assign: Sequence[str] = (),
    claim: str = "all",
) -> Objective:
    assignees = _assignable(scope_of(home, actor, "operator"), one_or_many(assign))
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
    host = home.writer()
    fleet = host.fleet()
    with host.database.write() as connection:
        name = objectives.create(connection, fleet, spec, assignees)
        return _view(connection, scope_of(home, actor), objectives.find(connection, fleet, name))


def update(
    home: Home,
    actor: Actor,
    name: str,
    *,
    status: str | None = None,
    priority: str | None = None,
    assign: Sequence[str] = (),
) -> Objective:
    """Git owns the priority and assignees of those that it declares."""
    scope = scope_of(home, actor, "operator")
    assignees = _assignable(scope, one_or_many(assign)) if assign else []
    if status is not None:
        check_choice("status", status, STATUSES)
    if priority is not None:
        check_choice("priority", priority, get_args(Priority))
    if not (status or priority or assignees):
        raise GeeError("there is nothing to change", "give --status, --priority or --assign")
    host = home.writer()
    fleet = host.fleet()
    with host.database.write() as connection:
        found = _find_to_change(connection, scope, name)
        if priority or assignees:
            objectives.revise(connection, fleet, found, priority, assignees)
        if status:
            found = objectives.find(connection, fleet, name)
            objectives.set_status(connection, found, status, actor.name, host.clock.now())
        return _view(connection, scope_of(home, actor), objectives.find(connection, fleet, name))


def add_note(home: Home, actor: Actor, name: str, text: str) -> Objective:
    scope = scope_of(home, actor, "operator")
    if not text.strip():
        raise GeeError("the note is empty")
    host = home.writer()
    with host.database.write() as connection:
        objective = _find_to_change(connection, scope, name)
        objectives.add_note(connection, objective, text.strip(), actor.name, host.clock.now())
        return _view(connection, scope_of(home, actor), objective)


def _is_visible(scope: Scope, fleet: AppliedFleet, objective: objectives.Objective) -> bool:
    return scope.names is None or not scope.names.isdisjoint(objectives.assignees(fleet, objective))


def _is_within(scope: Scope, fleet: AppliedFleet, objective: objectives.Objective) -> bool:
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
        if _is_visible(scope, fleet, found := objectives.find(connection, fleet, name)):
            return found
    raise NotFound(f"there is no objective '{name}'", "it may be outside your access")


def _find_to_change(connection: Connection, scope: Scope, name: str) -> objectives.Objective:
    found = _find(connection, scope_of(scope.home, scope.actor), name)
    if not _is_within(scope, scope.home.fleet(), found):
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


def _may_read(scope: Scope, author: str) -> bool:
    """A person's name is never a valid name for a Gee, and a Gee's may since have been changed or removed."""
    return scope.has(author) or author == objectives.SCHEDULER or not NAME.fullmatch(author)


def _view(connection: Connection, scope: Scope, objective: objectives.Objective) -> Objective:
    fleet, uid = scope.home.fleet(), objective.progress.claimed_by
    claimant = find_by_uid(fleet, uid, "") if uid else None
    written = [one for one in notes(connection, objective.uid) if _may_read(scope, one.author)]
    return Objective(
        id=objective.name,
        title=objective.spec.title,
        status=objective.status,
        priority=objective.spec.priority,
        claim=objective.spec.claim,
        claimed_by=(claimant.name if scope.has(claimant.name) else "another Gee") if claimant else None,
        source="event" if objective.trigger_uid else "command" if objective.created else "git",
        notes=[Note(one.at, one.author, one.text) for one in written],
        waits_for=[name if scope.is_whole else "another objective" for name in objective.waits_for],
    )
