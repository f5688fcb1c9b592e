"""Putting what a pinned policy tightens in force over the applied revision. What it loosens waits."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from reconciler.diagnostics import Problems
from reconciler.home.policy import pinned_policy
from reconciler.home.stored import StoredFleet
from reconciler.manifest.load import Declared, Manifests
from reconciler.operations.reconcile.history import propose_rollback
from reconciler.operations.reconcile.planning import Proposal
from reconciler.plan.checking import checked_fleet
from reconciler.resolve.policy import Policy, as_pinned, policy_in, same_policy, under_policy
from reconciler.resources.kinds import Key

# To deny one of these that a Gee's own manifest names is an error, and not only a tighter Gee.
_MAY_CONFLICT = ("repos", "secrets", "models")


class NothingToTighten(Exception):
    pass


def propose_tightening(home: Path) -> Proposal:
    applied, pinned = StoredFleet.current(home), pinned_policy(home)
    number, in_force = applied.snapshot.number, policy_in(applied.resources)
    if same_policy(in_force, pinned):
        raise NothingToTighten
    try:
        whole = propose_rollback(home, number, policy=pinned)
    except Problems:
        pinned = {key: part for key, entry in pinned.items() if (part := _valid_part(applied, entry))}
    else:
        if not (whole.plan.authority.fleet_wide or whole.plan.authority.widened()):
            return whole
    both = propose_rollback(home, number, policy=_together(in_force, pinned))
    if not any(entry.reasons for entry in both.plan.authority.gees):
        raise NothingToTighten
    return both


def _valid_part(applied: StoredFleet, entry: Declared) -> Declared | None:
    """As much of it as the applied manifests are valid under, so one conflict does not hold up the rest."""
    key, spec = entry.resource.key, entry.resource.document()["spec"]
    kept = {
        group: value for group, value in spec.get("permissions", {}).items() if group not in _MAY_CONFLICT
    }
    for part in (entry, as_pinned(entry, key.name, spec | {"permissions": kept})):
        with suppress(Problems):
            checked_fleet(under_policy(Manifests(dict(applied.resources)), {key: part}), warn_in=set())
            return part
    return None


def _together(in_force: Policy, pinned: Policy) -> Policy:
    """Scopes only tighten, so with both no Gee gains anything. One that is replaced gets another name."""
    both = {**in_force, **pinned}
    for key, earlier in in_force.items():
        if both[key].resource != earlier.resource:
            names = (f"{key.name[:50]}-earlier-{number}" for number in count(1))
            name = next(name for name in names if Key("Policy", name) not in both)
            both[Key("Policy", name)] = as_pinned(earlier, name, earlier.resource.document()["spec"])
    return both
