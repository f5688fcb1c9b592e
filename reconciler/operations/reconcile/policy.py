"""Pinning a policy in a home. It binds from the next apply."""

from dataclasses import dataclass

from reconciler.actor import Actor
from reconciler.diagnostics import Diagnostic, Problems
from reconciler.home.lock import locked, now
from reconciler.home.policy import Pinned, read_pinned, write_pinned
from reconciler.manifest.load import Manifests
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.planning import applied_fleet
from reconciler.operations.results import Json, View
from reconciler.plan.checking import checked_fleet
from reconciler.resolve.policy import Policy, policy_in, read_policy, same_policy, under_policy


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


@host_operation
def set_policy(home: Home, actor: Actor, file: str, lock_timeout: float) -> PinnedPolicy:
    """It replaces the whole of any earlier one."""
    return _pin(home, actor, read_policy(file), lock_timeout)


@host_operation
def clear_policy(home: Home, actor: Actor, lock_timeout: float) -> PinnedPolicy:
    return _pin(home, actor, {}, lock_timeout) if home.path.exists() else show_policy(home, actor)


def _pin(home: Home, actor: Actor, policy: Policy, lock_timeout: float) -> PinnedPolicy:
    applied_fleet(home.path)  # So that a path that is no home is refused first.
    with locked(home.path, "policy", lock_timeout):
        write_pinned(home.path, Pinned(policy, actor.name, now()))
    return show_policy(home, actor)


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
    return PinnedPolicy(
        guardrails=[guardrail.resource.document() | {"kind": "Guardrail"} for guardrail in policy.values()],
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
