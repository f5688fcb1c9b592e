"""Past revisions: reading them, and going back to one."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reconciler.actor import Actor
from reconciler.diagnostics import Diagnostic, GeeError, NotFound
from reconciler.home.policy import pinned_policy
from reconciler.home.salvage import Salvaged, is_intact
from reconciler.home.staging import RevisionOrigin
from reconciler.home.store import Damaged, Revision, Snapshot, Store, overwritten_folder
from reconciler.home.stored import StoredFleet
from reconciler.manifest.load import Manifests
from reconciler.operations.access import Scope
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Applied, Terms, converge
from reconciler.operations.reconcile.planning import Proposal, propose_fleet
from reconciler.operations.reconcile.rollouts import with_real_canaries
from reconciler.operations.results import Json, View
from reconciler.plan.checking import Checked, checked_fleet
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent, make_plan
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import Policy, policy_in, same_policy, under_policy
from reconciler.resources.kinds import Key, Resource


@dataclass(frozen=True)
class RevisionSummary(View):
    id: int
    time: str
    author: str
    command: str
    commit: str | None
    dirty: bool
    counts: dict[str, int]


@dataclass(frozen=True)
class RevisionDetails(RevisionSummary):
    changes: list[Json] = field(repr=False)
    overwritten: list[str]
    """Where the bytes are that it replaced, and that git could not give back."""


@dataclass(frozen=True)
class Gain(View):
    """Gees whose authority a revision changed in the same way. With no Gees, it is about the whole fleet."""

    verdict: str
    gees: list[str]
    reasons: list[tuple[str, str, str]]
    """Each is `wider` or `narrower`, what, and why."""


@operation("viewer")
def history(scope: Scope, revision: int | None = None) -> list[RevisionDetails]:
    """The revisions that are kept, oldest first, or just this one."""
    numbers = [summary.id for summary in revisions(scope)] if revision is None else [revision]
    return [revision_details(scope, number) for number in numbers]


def revisions(scope: Scope) -> list[RevisionSummary]:
    """Oldest first."""
    return [RevisionSummary(*_summary(revision)) for revision in Store(scope.home.path).readable()]


def revision_details(scope: Scope, number: int) -> RevisionDetails:
    store = Store(scope.home.path)
    found = store.revision(store.at(number).number)
    changes = store.read_json(found.changes)
    if scope.is_whole:
        return RevisionDetails(*_summary(found), changes, overwritten(scope.home.path, number))
    seen = [change for change in changes if change["kind"] == "Gee" and scope.has(change["name"])]
    return RevisionDetails(*_summary(found), seen, [])


def gains(scope: Scope, number: int, *, work_out: bool = False) -> list[Gain] | None:
    """Whose authority a revision changed, widenings first. None if that is not on record.

    With `work_out`, it is then found from the revision before, which takes as long as a plan.
    """
    store = Store(scope.home.path)
    groups = Snapshot(store, store.revision(number)).authority_groups()
    if groups is None:
        if not (plan := work_out and changes_in_git(scope.home, number)):
            return None
        groups = plan.authority.in_groups()
    found = [
        Gain(
            verdict,
            list(filter(scope.has, gees)),
            [(direction, what, why) for direction, what, why in reasons],
        )
        for verdict, gees, reasons in groups
    ]
    return [gain for gain in found if gain.gees or scope.is_whole]


@host_operation
def rollback(home: Home, actor: Actor, number: int | None, terms: Terms, *, adopt: bool = False) -> Applied:
    def proposer(path: Path) -> Proposal:
        store = Store(path)
        if (current := store.current_number()) and not is_intact(store, current):
            return _propose_recovery(store, number, adopt)
        return propose_rollback(path, number, adopt=adopt)

    return converge(home.path, proposer, RevisionOrigin("rollback", actor.author), terms)


def _summary(revision: Revision) -> tuple[int, str, str, str, str | None, bool, dict[str, int]]:
    return (
        revision.number,
        revision.time,
        revision.author,
        revision.command,
        revision.commit,
        revision.dirty,
        revision.counts,
    )


def overwritten(home: Path, number: int) -> list[str]:
    """Where the bytes are that this revision replaced, and that git could not give back."""
    top = home / overwritten_folder(number)
    walked = ((Path(folder), files, folders) for folder, folders, files in os.walk(top))
    return sorted(
        str(folder / name)
        for folder, files, folders in walked
        for name in (*files, *(name for name in folders if (folder / name).is_symlink()))
    )


def changes_in_git(home: Home, number: int) -> Plan | None:
    """What the revision changed, with values, if the one before it is still kept."""
    store = Store(home.path)
    if not is_intact(store, number - 1):
        return None
    before, after = StoredFleet(store.at(number - 1)), StoredFleet(store.at(number))
    fleet = ResolvedFleet(Manifests(dict(after.resources)))
    plan = make_plan(before.baseline, fleet, None, Consent(mass_prune=True), pinned=after.rows)
    return replace(plan, versions=())  # How they went out at the time is not on record.


def _last_that_differs(current: Snapshot) -> Snapshot:
    """A revision that only repaired drift, or took up a policy, has the same fleet as the one before it."""

    def fleet(snapshot: Snapshot) -> dict[str, str]:
        return {key: row.content for key, row in snapshot.rows.items()}

    def declared(snapshot: Snapshot) -> dict[Key, Resource]:
        return {
            key: stored.resource
            for key, stored in StoredFleet(snapshot).resources.items()
            if key.kind != "Policy"
        }

    def has_policy(snapshot: Snapshot) -> bool:
        return any(key.startswith("Policy/") for key in snapshot.shared_rows)

    for number in reversed(current.store.numbers()):
        with suppress(Damaged):
            differs = number < current.number and fleet(current.store.at(number)) != fleet(current)
            if differs and (has_policy(current.store.at(number)) or has_policy(current)):
                differs = declared(current.store.at(number)) != declared(current)
            if differs and is_intact(current.store, number):
                return current.store.at(number)
    raise NotFound(
        "no earlier revision has another fleet, so there is none to go back to", "`gee delete` removes things"
    )


def propose_rollback(
    home: Path, number: int | None, *, adopt: bool = False, policy: Policy | None = None
) -> Proposal:
    """To revision `number`, or else to the last with another fleet. Resources are matched by uid.

    It is under the pinned policy, unless a repair gives the one that is in force.
    """
    applied = StoredFleet.current(home)
    target = StoredFleet(_last_that_differs(applied.snapshot) if number is None else Store(home).at(number))
    policy = pinned_policy(home) if policy is None else policy
    checked = _resolved_again(target, policy)
    if target.snapshot.number == applied.snapshot.number and same_policy(
        policy, policy_in(applied.resources)
    ):
        checked.fleet.keep_gees_of(applied)
    proposal = propose_fleet(applied, checked, Consent(adopt=adopt, mass_prune=True), pinned=target.rows)
    plan = with_real_canaries(proposal.plan, applied, proposal.fleet, by_rollback=True)
    return replace(proposal, plan=plan, overlays=target.snapshot.overlays)


def _resolved_again(target: StoredFleet, policy: Policy) -> Checked:
    return checked_fleet(under_policy(Manifests(dict(target.resources)), policy), warn_in=set())


def _propose_recovery(store: Store, number: int | None, adopt: bool) -> Proposal:
    """A rollback from a damaged revision: to `number`, or else to the newest that is intact."""
    damage = f"revision {store.current_number()} is damaged"
    intact = next(
        (revision for revision in reversed(store.readable()) if is_intact(store, revision.number)), None
    )
    if intact is None:
        raise GeeError(f"{damage}, and no earlier revision is intact", "restore the home from a backup")
    if number in store.numbers() and not is_intact(store, number):
        raise GeeError(f"revision {number} is damaged", f"the newest intact revision is {intact.number}")
    target = StoredFleet(store.at(intact.number if number is None else number))
    checked = _resolved_again(target, pinned_policy(store.home))
    applied, consent = StoredFleet(Salvaged(store, intact)), Consent(adopt=adopt, mass_prune=True)
    proposal = propose_fleet(applied, checked, consent, pinned=target.rows)
    warning = Diagnostic(f"{damage}, so the plan starts from what could be found of it", severity="warning")
    plan = replace(proposal.plan, versions=())  # Damaged, the revision has no versions to compare with.
    return replace(
        proposal, plan=plan, warnings=(*proposal.warnings, warning), overlays=target.snapshot.overlays
    )
