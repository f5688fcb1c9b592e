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
from reconciler.home.store import UNFINISHED, Snapshot, Store
from reconciler.home.stored import StoredFleet
from reconciler.manifest.load import Manifests
from reconciler.plan.checking import Checked, checked_fleet
from reconciler.plan.desired import desired_fleet
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent, make_plan
from reconciler.plan.records import Row
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import under_policy
from reconciler.resources.kinds import Key
from reconciler.services.home import Home
from reconciler.services.reconcile.incremental import Inputs, Reading, check_changes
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

    @property
    def unfinished(self) -> bool:
        return UNFINISHED in self.warnings

    @property
    def makes_revision(self) -> bool:
        return bool(self.plan.changes) or self.before.salvaged


Proposer = Callable[[Path], Proposal]


def read_request(
    home: Home, paths: Sequence[str] | None, overlays: Sequence[str] | None, **options: Any
) -> Request:
    return Request(Reading(home.path, paths or (), overlays or ()), **options)


def diff(home: Home, actor: Actor, request: Request) -> Proposal:
    return preview(home.path, partial(propose, request=request))


def propose(home: Path, request: Request) -> Proposal:
    if request.no_overlay and request.manifests.overlays:
        raise GeeError("--overlay and --no-overlay exclude each other", "drop one of them")
    applied = applied_fleet(home)
    policy_digest, policy = applied.snapshot.store.policy_digest(), pinned_policy(home)
    reading = request.manifests if isinstance(request.manifests, Reading) else None
    with suppress(GeeError):  # The whole plan says what is wrong.
        if reading and (
            checked := check_changes(reading, applied, policy, prune=request.prune, strict=request.strict)
        ):
            inputs = Inputs(reading, policy_digest, checked.warnings, reading.loader.changed | policy.keys())
            return _with_overlays(
                replace(propose_fleet(applied, checked, request.consent), inputs=inputs), request
            )
    given = request.whole()
    manifests, orphans = desired_fleet(given, applied, prune=request.prune)
    # What is only applied cannot be edited here, so its warnings are left out.
    files = {declared.at().file for declared in given.resources.values()} if orphans else None
    checked = checked_fleet(under_policy(manifests, policy), request.strict, warn_in=files)
    proposal = _with_overlays(propose_fleet(applied, checked, request.consent, orphans=orphans), request)
    if reading is None or orphans:
        return proposal
    return replace(proposal, inputs=Inputs(reading, policy_digest, checked.warnings))


def _with_overlays(proposal: Proposal, request: Request) -> Proposal:
    given = request.manifests.overlays
    lost = [had for had in proposal.overlays if not any(_same_folder(had, one) for one in given)]
    if request.no_overlay or not lost:
        return replace(proposal, overlays=given)
    warning = Diagnostic(
        f"this home was applied with the overlay {listing(lost)}, which is not given now",
        f"to keep its values, add {' '.join(f'--overlay {shlex.quote(one)}' for one in lost)}"
        + ("" if given else "; `gee apply --no-overlay` drops them without this warning"),
        severity="warning",
    )
    warnings = (*proposal.warnings, warning) if proposal.plan.changes else proposal.warnings
    # What these manifests leave alone may still have an overlay's values.
    return replace(proposal, warnings=warnings, overlays=(*lost, *given) if proposal.plan.orphans else given)


def _same_folder(one: str, other: str) -> bool:
    """As far as two paths can tell, which may have been typed in different folders or on different hosts."""
    steps = ([step for step in reversed(path.split("/")) if step != ".."] for path in (one, other))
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
        from reconciler.services.reconcile.adoption import judge_adopted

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
