"""Listing objectives, making them outside git, and recording their progress."""

from collections.abc import Sequence
from typing import get_args

from pydantic import ValidationError
from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet
from reconciler.resources.specs import ObjectiveSpec, Priority
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.state.objectives import notes
from reconciler.services.arguments import check_choice
from reconciler.services.home import Home
from reconciler.services.views import Note, Objective
from reconciler.text import one_or_many

STATUSES = ("open", "in_progress", "blocked", "done", "cancelled")


def list_objectives(home: Home, actor: Actor) -> list[Objective]:
    """Most urgent first."""
    host = home.reader()
    fleet = host.fleet()
    with host.database.read() as connection:
        return [_view(connection, fleet, one) for one in objectives.everything(connection, fleet)]


def get(home: Home, actor: Actor, name: str) -> Objective:
    host = home.reader()
    fleet = host.fleet()
    with host.database.read() as connection:
        return _view(connection, fleet, objectives.find(connection, fleet, name))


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
        name = objectives.create(connection, fleet, spec, one_or_many(assign))
        return _view(connection, fleet, objectives.find(connection, fleet, name))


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
    assignees = one_or_many(assign)
    if status is not None:
        check_choice("status", status, STATUSES)
    if priority is not None:
        check_choice("priority", priority, get_args(Priority))
    if not (status or priority or assignees):
        raise GeeError("there is nothing to change", "give --status, --priority or --assign")
    host = home.writer()
    fleet = host.fleet()
    with host.database.write() as connection:
        if priority or assignees:
            objectives.revise(
                connection, fleet, objectives.find(connection, fleet, name), priority, assignees
            )
        if status:
            found = objectives.find(connection, fleet, name)
            objectives.set_status(connection, found, status, actor.name, host.clock.now())
        return _view(connection, fleet, objectives.find(connection, fleet, name))


def add_note(home: Home, actor: Actor, name: str, text: str) -> Objective:
    if not text.strip():
        raise GeeError("the note is empty")
    host = home.writer()
    fleet = host.fleet()
    with host.database.write() as connection:
        objective = objectives.find(connection, fleet, name)
        objectives.add_note(connection, objective, text.strip(), actor.name, host.clock.now())
        return _view(connection, fleet, objective)


def _view(connection: Connection, fleet: AppliedFleet, objective: objectives.Objective) -> Objective:
    uid = objective.progress.claimed_by
    claimant = find_by_uid(fleet, uid, "") if uid else None
    return Objective(
        id=objective.name,
        title=objective.spec.title,
        status=objective.status,
        priority=objective.spec.priority,
        claim=objective.spec.claim,
        claimed_by=claimant.name if claimant else None,
        source="event" if objective.trigger_uid else "command" if objective.created else "git",
        notes=[Note(one.at, one.author, one.text) for one in notes(connection, objective.uid)],
    )
