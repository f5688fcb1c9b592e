"""Pinning a policy in a home. What it tightens binds at once, and the rest from the next apply."""

from dataclasses import dataclass, replace

from reconciler.actor import Actor
from reconciler.diagnostics import Diagnostic, GeeError, Problems
from reconciler.home.lock import locked, now
from reconciler.home.policy import Pinned, read_pinned, write_pinned
from reconciler.home.staging import RevisionOrigin
from reconciler.home.store import Store
from reconciler.manifest.load import Manifests
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Terms, converge
from reconciler.operations.reconcile.planning import applied_fleet
from reconciler.operations.reconcile.policy_binding import NothingToTighten, propose_tightening
from reconciler.operations.results import Json, View
from reconciler.plan.checking import checked_fleet
from reconciler.resolve.policy import Policy, as_written, policy_in, read_policy, same_policy, under_policy


@dataclass(frozen=True)
class PinnedPolicy(View):
    guardrails: list[Json]
    """As manifests. Empty if none is pinned."""
    pinned_by: str | None
    pinned_at: str | None
    in_force: bool
    """Whether the applied revision is under just this policy."""
    conflicts: list[Diagnostic]
    """What the applied fleet's manifests must change before they can be applied under it."""
    warnings: list[Diagnostic]
    budgets: list[Json]
    """Its Fleet, as a manifest, if it has one."""
    revision: int | None = None
    """The one that `set` made, to put it in force."""


@host_operation
def set_policy(home: Home, actor: Actor, file: str, lock_timeout: float) -> PinnedPolicy:
    """It replaces the whole of any earlier one. With `conflicts`, not all of it binds yet."""
    _pin(home, actor, read_policy(file), lock_timeout)
    running = Store(home.path).current().revision
    if running is None:
        return show_policy(home, actor)
    origin = RevisionOrigin("policy", actor.author, running.commit, running.dirty)
    try:
        applied = converge(home.path, propose_tightening, origin, Terms(lock_timeout=lock_timeout))
    except NothingToTighten:
        return show_policy(home, actor)
    except GeeError as error:
        shown = show_policy(home, actor)
        return replace(shown, conflicts=list(dict.fromkeys([*shown.conflicts, *error.diagnostics])))
    shown = show_policy(home, actor)
    if applied.revision and applied.plan.drifted:
        remedy = f"`gee history {applied.revision.number}` shows what was overwritten"
        shown.warnings.append(Diagnostic("edits by hand in the home were undone", remedy, severity="warning"))
    return replace(shown, revision=applied.revision.number if applied.revision else None)


@host_operation
def clear_policy(home: Home, actor: Actor, lock_timeout: float) -> PinnedPolicy:
    if home.path.exists():
        _pin(home, actor, {}, lock_timeout)
    return show_policy(home, actor)


def _pin(home: Home, actor: Actor, policy: Policy, lock_timeout: float) -> None:
    applied_fleet(home.path)  # So that a path that is no home is refused first.
    with locked(home.path, "policy", lock_timeout):
        write_pinned(home.path, Pinned(policy, actor.name, now()))


@host_operation
def show_policy(home: Home, actor: Actor) -> PinnedPolicy:
    applied, (policy, author, time) = applied_fleet(home.path), read_pinned(home.path)
    in_force = same_policy(policy, policy_in(applied.resources))
    checked_now = Manifests({} if in_force else dict(applied.resources))
    try:
        found = checked_fleet(under_policy(checked_now, policy)).warnings
    except Problems as problems:
        found = problems.diagnostics
    own_files = {guardrail.at().file for guardrail in policy.values()}
    documents = [as_written(entry) for entry in policy.values()]
    return PinnedPolicy(
        guardrails=[document for document in documents if document["kind"] == "Guardrail"],
        budgets=[document for document in documents if document["kind"] == "Fleet"],
        pinned_by=author,
        pinned_at=time,
        in_force=in_force,
        conflicts=[diagnostic for diagnostic in found if diagnostic.severity == "error"],
        warnings=[
            diagnostic
            for diagnostic in found
            if diagnostic.severity == "warning"
            and diagnostic.location
            and diagnostic.location.file in own_files
        ],
    )
