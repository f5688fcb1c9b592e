"""Carrying out a plan: the one way in which any command changes a home."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from reconciler.actor import Actor
from reconciler.diagnostics import Forbidden, GeeError, Problems
from reconciler.git import repository_root, run_git
from reconciler.home.applied import AppliedFleet
from reconciler.home.lock import locked
from reconciler.home.policy import pinned_policy
from reconciler.home.retention import RetentionLimit, drop_old_revisions, revisions_setting
from reconciler.home.staging import RevisionOrigin, commit_plan, finish_pending
from reconciler.home.store import Revision, Snapshot, Store
from reconciler.home.stored import StoredFleet
from reconciler.locations import LOCK_TIMEOUT
from reconciler.manifest.sources import DEFAULT_PATH, STDIN
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.planning import (
    Proposal,
    Proposer,
    Request,
    preview,
    propose,
    undisturbed,
)
from reconciler.operations.reconcile.rollouts import record_rollouts
from reconciler.plan.model import Plan
from reconciler.resolve.policy import policy_in, same_policy
from reconciler.runtime.folder_moves import announced
from reconciler.runtime.state.location import has_state
from reconciler.text import listing

_POLL_SECONDS = 0.2


class WideningRefused(Forbidden):
    exit_status = 3


@dataclass(frozen=True)
class Terms:
    """How an apply is to go."""

    dry_run: bool = False
    fail_on_widening: bool = False
    allow_widening: Sequence[str] = ()
    lock_timeout: float = LOCK_TIMEOUT
    tell: Callable[[str], None] = lambda _: None
    """Hears what the apply is waiting for."""
    refused: Callable[[Proposal], None] = lambda _: None
    """Sees a proposal just before it is refused."""
    progress: Callable[[int, int], None] = lambda done, total: None
    """Hears how many resources have been staged, and of how many."""


class Checkout(NamedTuple):
    """The commit that the manifests are checked out from, if they are in git."""

    commit: str | None = None
    dirty: bool = False


@dataclass(frozen=True)
class Applied:
    proposal: Proposal
    revision: Revision | None = None
    """None if nothing was written."""
    recovered: int | None = None
    """The revision of an unfinished apply that was finished first."""
    created_home: bool = False

    @property
    def plan(self) -> Plan:
        return self.proposal.plan

    def as_json(self) -> dict[str, Any]:
        return self.plan.as_json() | {"revision": self.revision and self.revision.number}


def check_widening(plan: Plan, allowed: Sequence[str] = ()) -> None:
    if reasons := plan.authority.fleet_wide:
        raise WideningRefused(
            f"authority may widen for the whole fleet: {listing(reason.what for reason in reasons)}",
            "--allow-widening covers only Gees; once it is reviewed, apply without --fail-on-widening",
        )
    if widened := plan.authority.widened(allowed):
        remedy = "if that is meant, name each with --allow-widening GEE"
        refused = set(widened)
        if teams := sorted(
            {entry.team for entry in plan.authority.gees if entry.team and entry.gee in refused}
        ):
            remedy += (
                f", or accept a Team's own with --allow-widening {listing(f'team:{team}' for team in teams)}"
            )
        raise WideningRefused(f"authority would widen for {listing(widened)}", remedy)


def _check(proposal: Proposal, terms: Terms) -> None:
    try:
        if proposal.plan.blockers:
            raise Problems(proposal.plan.blockers)
        if terms.fail_on_widening:
            check_widening(proposal.plan, terms.allow_widening)
    except GeeError:
        terms.refused(proposal)
        raise


def _may_be_outdated(proposal: Proposal) -> bool:
    """Neither a purge nor a new policy makes a revision, so the number does not tell all."""
    store = proposal.before.store
    moved = proposal.before.number != store.current_number()
    moved = moved or not same_policy(policy_in(proposal.fleet.resources), pinned_policy(store.home))
    return moved or proposal.unfinished or any(step.restored for step in proposal.plan.steps)


def converge(home: Path, proposer: Proposer, origin: RevisionOrigin, terms: Terms | None = None) -> Applied:
    terms, store, setting = terms or Terms(), Store(home), revisions_setting(home, os.environ)
    if terms.dry_run:
        previewed = preview(home, proposer)
        _check(previewed, terms)
        return Applied(previewed)
    # First without the lock, so that bad input, or a home that needs nothing, is not written to at all.
    proposal = None if store.unfinished else undisturbed(home, proposer)
    if proposal and not proposal.unfinished:
        _check(proposal, terms)
        if not proposal.makes_revision:
            return Applied(proposal)
    created = not home.exists()
    with locked(home, origin.command, terms.lock_timeout, terms.tell):
        recovered = finish_pending(home)
        if not proposal or _may_be_outdated(proposal):
            proposal = proposer(home)
            _check(proposal, terms)
        if not proposal.makes_revision:
            return Applied(proposal, None, recovered)
        plan, resources, inputs = proposal.plan, proposal.fleet.resources, proposal.inputs
        changed = inputs.changed if inputs else None
        with _drained(plan, proposal.before, terms.tell):
            revision = commit_plan(
                plan, proposal.before, resources, origin, changed, proposal.overlays, terms.progress
            )
        if inputs:
            with suppress(GeeError, OSError):  # The next plan is only slower.
                inputs.remember(store, revision, proposal.fleet)
        try:
            most = _revisions_to_keep(setting, proposal, origin)
            # A home in which nothing has run is given a database only if a version would otherwise be lost.
            if has_state(home, os.environ) or len(store.numbers()) > most:
                outlines = proposal.fleet.outlines.values()
                record_rollouts(home, os.environ, [gee.name for gee in outlines if gee.has_rollout])
            drop_old_revisions(store, most)
        except (GeeError, OSError) as error:
            terms.tell(f"The apply is complete, but old revisions could not be dropped: {error}")
    return Applied(proposal, revision, recovered, created)


def _revisions_to_keep(setting: RetentionLimit, proposal: Proposal, origin: RevisionOrigin) -> int:
    setting.remember()
    declared, earlier = proposal.fleet.settings.retention.revisions, len(proposal.before.store.numbers()) - 1
    if origin.command == "rollback":  # Going back past a longer retention must not drop the way forward.
        return max(setting.kept(declared), earlier)
    unset = not (declared or setting.asked or setting.remembered.read())
    if unset and earlier > setting.default and not StoredFleet(proposal.before).settings.retention.revisions:
        # Only a longer limit can have left so many, under a gee that did not yet remember it.
        setting.remembered.raise_to(earlier)
    return setting.kept(declared)


@host_operation
def apply(home: Home, actor: Actor, request: Request, terms: Terms, checkout: Checkout) -> Applied:
    origin = RevisionOrigin("apply", actor.author, *checkout)
    return converge(home.path, partial(propose, request=request), origin, terms)


def checkout_of(paths: Sequence[str] | None, overlays: Sequence[str] | None = None) -> Checkout:
    given = [os.path.realpath(p) for p in (*(paths or [DEFAULT_PATH]), *(overlays or ())) if p != STDIN]
    root = repository_root(given[0]) if given else None
    if root is None:
        return Checkout()
    inside = [path for path in given if Path(path).is_relative_to(root)]
    arguments = "--no-optional-locks", "--literal-pathspecs", "status", "--porcelain=v2", "--branch", "--"
    try:
        status = run_git(root, *arguments, *inside).text.splitlines()
    except GeeError:  # The commit is only a note in the history: no apply should fail for want of it.
        return Checkout()
    commit = status[0].removeprefix("# branch.oid ")
    dirty = len(inside) < len(given) or any(not line.startswith("#") for line in status)
    return Checkout(None if commit == "(initial)" else commit, dirty)


@contextmanager
def _drained(plan: Plan, before: Snapshot, tell: Callable[[str], None]) -> Iterator[None]:
    """Under the home's lock. Within it, no Gee that the plan moves is running, or can start."""
    moved = [
        step.previous
        for step in plan.steps
        if step.key.kind == "Gee" and step.previous and (step.row is None or step.previous != step.key)
    ]
    uids = {before.rows[str(key)].uid for key in moved}
    if not uids:
        yield
        return
    home = before.store.home
    with announced(home, uids):
        if has_state(home, os.environ):
            _wait_for(before, uids, tell)
        yield


def _wait_for(before: Snapshot, uids: Collection[str], tell: Callable[[str], None]) -> None:
    from reconciler.runtime.activation.lifecycle import sweep
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import activations

    told = set[str]()
    with open_host(before.store.home, fleet=AppliedFleet(StoredFleet(before))) as host:
        while True:
            sweep(host)
            # As a writer, it comes after any start that was under way when the notice went up.
            with host.database.write() as connection:
                running = [
                    activation
                    for activation in activations.with_status(connection, "running")
                    if activation.gee_uid in uids
                ]
            if not running:
                return
            for name in sorted({activation.gee_name for activation in running} - told):
                tell(f"Waiting for the running activation of {name}; `gee cancel {name}` ends it now.")
                told.add(name)
            time.sleep(_POLL_SECONDS)
