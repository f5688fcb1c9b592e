"""Writing an activation's row of `outcomes`: who ran when it starts, and its place and cost when it ends."""

from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.stored import StoredFleet
from reconciler.home.versions import Revisions, declared_uid, version_digest
from reconciler.resolve.models import model_id, model_name
from reconciler.resources.repos import repo_key
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.rollouts.assigning import Assignment
from reconciler.runtime.state import acts, outcomes, pulls, trigger_events
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.outcomes import OutcomeRow
from reconciler.runtime.state.spend import spell_groups


def record_start(
    connection: Connection,
    fleet: AppliedFleet,
    gee: AppliedGee,
    activation: Activation,
    assignment: Assignment,
) -> None:
    running_fleet, running = (
        assignment.behaviour.laid_over(fleet, gee) if assignment.behaviour else (fleet, gee)
    )
    repos = gee.spec.repos
    place = _place(connection, activation.id)
    place.setdefault("repo", repo_key(repos[0].url) if len(repos) == 1 else "")
    row = OutcomeRow(
        activation_id=activation.id,
        at=activation.started_at,
        changed_at=activation.started_at,
        gee_uid=gee.uid,
        declared_uid=declared_uid(fleet.stored, gee.name),
        declared_as=gee.spec.declared_as,
        groups=spell_groups(fleet.groups(gee)),
        revision=fleet.revision,
        version=assignment.version or _version(connection, fleet, gee),
        comparison=assignment.comparison,
        piece=assignment.piece,
        model=model_id(running_fleet.settings, model_name(running.spec)),
        exposed=activation.exposed,
        **place,
    )
    outcomes.add(connection, row)


def _version(connection: Connection, fleet: AppliedFleet, gee: AppliedGee) -> int:
    """Its name is stored, since the revision that first had it is not kept for ever."""
    identity = declared_uid(fleet.stored, gee.name), version_digest(fleet.stored, gee.name)
    if known := outcomes.find_version(connection, *identity):
        return known
    first = Revisions(fleet.stored).first_with(fleet.stored, gee.name)
    outcomes.add_version(connection, *identity, first)
    return first


class PastVersions:
    """Those of activations that ran before versions were recorded."""

    def __init__(self, connection: Connection, fleet: AppliedFleet) -> None:
        self._connection, self._revisions = connection, Revisions(fleet.stored)
        # A cache of a bound method would be a cycle, and keep a replaced fleet in memory.
        self._known: dict[tuple[str, int], int | None] = {}
        self._gee_names = cache(_gee_names)

    def of(self, gee_uid: str, revision: int) -> int | None:
        if (gee_uid, revision) not in self._known:
            self._known[gee_uid, revision] = self._of(gee_uid, revision)
        return self._known[gee_uid, revision]

    def _of(self, gee_uid: str, revision: int) -> int | None:
        """None if that revision is no longer kept, or is damaged."""
        with suppress(GeeError):
            if (fleet := self._revisions.at(revision)) and (name := self._gee_names(fleet).get(gee_uid)):
                identity = declared_uid(fleet, name), version_digest(fleet, name)
                known = outcomes.find_version(self._connection, *identity)
                return known or self._revisions.first_with(fleet, name)
        return None


def _gee_names(fleet: StoredFleet) -> dict[str, str]:
    return {uid: name for name, uid in fleet.contents.gee_uids.items()}


def repo_name(repo: str) -> str:
    """`owner/name`, from a `repo_key`."""
    return "/".join(repo.removeprefix("remote ").split("/")[-2:])


def record_end(connection: Connection, ended: Activation, amount: int, now: datetime) -> None:
    place = _place(connection, ended.id)
    if row := outcomes.find(
        connection, ended.id
    ):  # A restore can end it again, after its charges were dropped.
        amount = max(amount, row.own_amount)
    outcomes.change(connection, ended.id, now, own_amount=amount, exposed=ended.exposed, **place)


def _place(connection: Connection, activation_id: str) -> dict[str, Any]:
    """The columns that its event gives, or the pull request whose review it answers."""
    if entry := trigger_events.of_activation(connection, activation_id):
        event = Event.model_validate(entry.event)
        if not event.repo:
            return {"origin": entry.trigger_uid}
        repo = repo_key(event.repo)
        return {
            "repo": repo,
            "origin": repo,
            "item": f"{event.name}#{event.number}" if event.number else None,
        }
    if pull := pulls.followed_up_by(connection, activation_id):
        repo = repo_key(pull.repo)
        opener = outcomes.counted(connection, acts.opener_of(pull))
        return {
            "repo": repo,
            "origin": repo,
            "item": f"{repo_name(repo)}#{pull.number}",
            "counts_with": opener.activation_id if opener and opener.activation_id != activation_id else None,
        }
    return {}
