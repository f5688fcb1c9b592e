"""Planning manifests against a home. Nothing here writes."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, Diagnostic, GeeError
from reconciler.home.archive import LiveHome
from reconciler.home.policy import pinned_policy
from reconciler.home.store import UNFINISHED, Damaged, Snapshot, Store
from reconciler.home.stored import StoredFleet
from reconciler.manifest.load import Manifests
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.holds import brought_back
from reconciler.operations.reconcile.incremental import Inputs, Reading, check_changes
from reconciler.operations.reconcile.rollouts import undone_warnings, with_real_canaries
from reconciler.plan.checking import Checked, checked_fleet
from reconciler.plan.desired import desired_fleet
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent, make_plan
from reconciler.plan.records import Row
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import under_policy
from reconciler.resources.kinds import Key
from reconciler.text import listing


@dataclass(frozen=True)
class Request:
    """What the home should become."""

    manifests: Manifests | Reading
    prune: bool = False
    strict: bool = False
    consent: Consent = field(default_factory=Consent)
    no_overlay: bool = False
    """Whether it is meant that the home loses the overlays that it was applied with."""
    replace_overlays: bool = False
    """As `no_overlay`, but the home need not have any that these manifests lack."""
    keep_rollback: bool = False
    """Whether to refuse manifests that only bring back what a rollback undid."""

    def whole(self) -> Manifests:
        return self.manifests.loader.manifests() if isinstance(self.manifests, Reading) else self.manifests


@dataclass(frozen=True)
class Proposal:
    """A plan, with what is needed to carry it out."""

    plan: Plan
    before: Snapshot
    fleet: ResolvedFleet
    warnings: tuple[Diagnostic, ...] = ()
    inputs: Inputs | None = None
    """None unless the manifests are the whole fleet, and were read from files."""
    overlays: tuple[str, ...] = ()
    """Those that the home will then have been applied with."""
    drops_overlay: bool = False
    """That is recorded even if no value changes, or the next apply would be refused for it."""

    @property
    def unfinished(self) -> bool:
        return UNFINISHED in self.warnings

    @property
    def makes_revision(self) -> bool:
        return bool(self.plan.changes) or self.before.salvaged or self.drops_overlay


Proposer = Callable[[Path], Proposal]


def read_request(
    home: Home, paths: Sequence[str] | None, overlays: Sequence[str] | None, **options: Any
) -> Request:
    return Request(Reading(home.path, paths or (), overlays or ()), **options)


@host_operation
def diff(home: Home, actor: Actor, request: Request) -> Proposal:
    proposal = preview(home.path, partial(propose, request=request))
    return replace(proposal, warnings=(*proposal.warnings, *undone_warnings(home.path)))


def propose(home: Path, request: Request) -> Proposal:
    applied = applied_fleet(home)
    proposal = _with_overlays(_propose(applied, request), request, applied)
    proposal = replace(proposal, plan=with_real_canaries(proposal.plan, applied, proposal.fleet))
    if request.keep_rollback and (blocker := brought_back(applied, proposal.fleet.resources)):
        return _blocked(proposal, blocker)
    return proposal


def _blocked(proposal: Proposal, blocker: Diagnostic) -> Proposal:
    return replace(proposal, plan=replace(proposal.plan, blockers=(blocker, *proposal.plan.blockers)))


def _propose(applied: StoredFleet, request: Request) -> Proposal:
    home = applied.home
    policy_digest, policy = applied.snapshot.store.policy_digest(), pinned_policy(home)
    reading = request.manifests if isinstance(request.manifests, Reading) else None
    with suppress(GeeError):  # The whole plan says what is wrong.
        if reading and (
            checked := check_changes(reading, applied, policy, prune=request.prune, strict=request.strict)
        ):
            inputs = Inputs(reading, policy_digest, checked.warnings, reading.loader.changed | policy.keys())
            return replace(propose_fleet(applied, checked, request.consent), inputs=inputs)
    given = request.whole()
    manifests, orphans = desired_fleet(given, applied, prune=request.prune)
    # What is only applied cannot be edited here, so its warnings are left out.
    files = {declared.at().file for declared in given.resources.values()} if orphans else None
    checked = checked_fleet(under_policy(manifests, policy), request.strict, warn_in=files)
    proposal = propose_fleet(applied, checked, request.consent, orphans=orphans)
    if reading is None or orphans:
        return proposal
    return replace(proposal, inputs=Inputs(reading, policy_digest, checked.warnings))


def _with_overlays(proposal: Proposal, request: Request, applied: StoredFleet) -> Proposal:
    """Refuses to drop an overlay of the home's, unless that is meant."""
    plan, given = proposal.plan, request.manifests.overlays
    lost = [had for had in proposal.overlays if not any(_same_folder(had, overlay) for overlay in given)]
    if request.no_overlay and given and not lost:
        raise GeeError(
            "--overlay and --no-overlay exclude each other, unless the home has another overlay to drop",
            "leave out one of them",
        )
    if request.no_overlay or request.replace_overlays:
        return replace(proposal, overlays=given, drops_overlay=bool(lost))
    if not lost:
        # The first release recorded no overlays, but the places of its values show them.
        if not given and (files := _overlay_files(proposal, applied, ())):
            return _blocked(proposal, _overlay_missing(f"an overlay (see {listing(files)})", "--overlay DIR"))
        return replace(proposal, overlays=given)
    # What these manifests leave alone keeps an overlay's values.
    proposal = replace(proposal, overlays=(*lost, *given))
    if not plan.changes or (plan.orphans and not _overlay_files(proposal, applied, lost)):
        return proposal
    flags = " ".join(f"--overlay {shlex.quote(overlay)}" for overlay in lost)
    return _blocked(proposal, _overlay_missing(f"the overlay {listing(lost)}", flags))


def _overlay_missing(overlay: str, flags: str) -> Diagnostic:
    return Diagnostic(
        f"this home was applied with {overlay}, which is not given now",
        f"to keep its values, add {flags}; to drop them, add --no-overlay",
    )


def _overlay_files(proposal: Proposal, applied: StoredFleet, overlays: Sequence[str]) -> list[str]:
    """Those that had a part in the applied resources that this plan replaces."""
    folders = {Path(overlay).name for overlay in overlays}
    rows = (applied.rows[step.previous] for step in proposal.plan.steps if step.previous)
    replaced = {Key.parse(row.declared_by) for row in rows if row.declared_by} - {*proposal.plan.orphans}
    found: set[str] = set()
    for key in replaced:
        with suppress(Damaged):  # An apply mends the record of places.
            files = applied.snapshot.lines(str(key))
            if len(files) > 1 or any(folders.intersection(Path(file).parts) for file in files):
                found |= files.keys()
    return sorted(found)


def _same_folder(first: str, other: str) -> bool:
    """As far as two paths can tell, which may have been typed in different folders or on different hosts."""
    steps = ([step for step in reversed(path.split("/")) if step != ".."] for path in (first, other))
    return all(ours == theirs for ours, theirs in zip(*steps, strict=False))


def applied_fleet(home: Path) -> StoredFleet:
    """Empty, if nothing has been applied."""
    if home.exists() and not home.is_dir():
        raise GeeError(f"the home {home} is not a folder", "check --home and $GEE_HOME")
    return StoredFleet(Store(home).current())


def propose_fleet(
    applied: StoredFleet,
    checked: Checked,
    consent: Consent,
    *,
    orphans: tuple[Key, ...] = (),
    pinned: Mapping[Key, Row] | None = None,
    only_changed: bool = False,
) -> Proposal:
    # Halfway through an apply the files belong to no revision, and would show as drift.
    live = None if applied.snapshot.store.unfinished else LiveHome(applied.home)
    plan = make_plan(
        applied.baseline,
        checked.fleet,
        live,
        consent,
        orphans=orphans,
        pinned=pinned,
        only_changed=only_changed,
    )
    if plan.counts["adopt"]:
        from reconciler.operations.reconcile.unmanaged import judge_adopted

        plan = judge_adopted(plan, applied, checked.fleet)
    warnings = (*checked.warnings, *(() if live else [UNFINISHED]))
    return Proposal(plan, applied.snapshot, checked.fleet, warnings, overlays=applied.snapshot.overlays)


def undisturbed(home: Path, proposer: Proposer) -> Proposal | None:
    """The proposal, or None if another apply changed the home while it was being made."""
    store = Store(home)

    def state() -> tuple[bool, int]:
        return store.unfinished, store.current_number()

    start = state()
    try:
        proposal = proposer(home)
    except (GeeError, OSError):
        if state() == start:
            raise
        return None
    return proposal if state() == start else None


def preview(home: Path, proposer: Proposer) -> Proposal:
    """A proposal made without the lock, so that a reader needs no right to write."""
    for _ in range(5):
        if proposal := undisturbed(home, proposer):
            return proposal
    raise Conflict("other applies keep changing the home", "try again when they have finished")
