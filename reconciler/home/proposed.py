"""A revision that is only planned, in a form that the runtime can read. Nothing is written."""

from collections.abc import Mapping

from reconciler.home.applied import AppliedFleet
from reconciler.home.store import Lines, Snapshot, Store
from reconciler.home.stored import StoredFleet
from reconciler.manifest.load import Declared
from reconciler.plan.model import Plan
from reconciler.resources.kinds import Key


class _Store(Store):
    def __init__(self, before: Snapshot, plan: Plan) -> None:
        super().__init__(before.store.home)
        self._planned = {step.row.content: step.content for step in plan.steps if step.row}

    def read(self, object_digest: str) -> bytes:
        return self._planned.get(object_digest) or super().read(object_digest)


class _Snapshot(Snapshot):
    def __init__(self, before: Snapshot, plan: Plan, resources: Mapping[Key, Declared]) -> None:
        super().__init__(_Store(before, plan), None)
        self.number, self._resources = before.number + bool(plan.changes), resources
        left = {str(step.previous) for step in plan.steps if step.previous}
        self.rows = {key: row for key, row in before.rows.items() if key not in left}
        self.rows |= {str(step.key): step.row for step in plan.steps if step.row}

    def lines(self, key: str) -> Lines:
        return {file: dict(lines) for file, lines in self._resources[Key.parse(key)].places.lines().items()}


def as_if_applied(before: Snapshot, plan: Plan, resources: Mapping[Key, Declared]) -> AppliedFleet:
    return AppliedFleet(StoredFleet(_Snapshot(before, plan, resources)))
