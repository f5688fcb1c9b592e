"""What a home's rollbacks undid, so that nothing unattended brings it back."""

from collections.abc import Sequence

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.home.store import Store
from reconciler.home.stored import StoredFleet
from reconciler.plan.holds import Hold, Resources, hold_on, still_held
from reconciler.resources.kinds import Key
from reconciler.text import listing


def hold_of(store: Store, rollback: int, also: Sequence[Resources] = ()) -> Hold | None:
    """None if that revision, or the one before it, is damaged or is not kept."""
    try:
        undone, restored = StoredFleet(store.at(rollback - 1)), StoredFleet(store.at(rollback))
        stored = [
            {(row.declared_by, row.content) for row in each.rows.values()} for each in (undone, restored)
        ]
        keys = {Key.parse(name) for name, _ in stored[0] ^ stored[1] if name}
        return hold_on(undone.resources, restored.resources, _in_git(keys), also)
    except GeeError:
        return None


def hold_between(undone: Resources, restored: Resources) -> Hold:
    return hold_on(undone, restored, _in_git({*undone, *restored}), ())


def _in_git(keys: set[Key]) -> list[Key]:
    return sorted(key for key in keys if key.kind != "Policy")


def brought_back(applied: StoredFleet, proposed: Resources) -> Diagnostic | None:
    """Why not to apply these, if they leave unchanged what a rollback since the last apply undid."""
    store = applied.snapshot.store
    for revision in reversed(store.readable()):
        if revision.command.startswith("apply") or revision.commit:
            break
        if revision.command == "rollback":
            hold = hold_of(store, revision.number)
            if hold is None:
                hold = hold_between(proposed, applied.resources)
            if held := still_held(hold, proposed, applied.resources):
                return Diagnostic(
                    f"this would bring back what revision {revision.number} rolled back in {listing(held)}",
                    "revert or mend that in the manifests; if it is meant, apply without --keep-rollback",
                )
    return None
