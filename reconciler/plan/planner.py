"""One plan from three states: desired, last written, and live."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from reconciler.layout.units import POOL, Unit, spared_units, units_of
from reconciler.plan import guards
from reconciler.plan.behaviour import version_changes
from reconciler.plan.fields import Describer, changed_fields
from reconciler.plan.matching import Matches, match, reverted_renames
from reconciler.plan.model import Action, Archived, Baseline, Change, Live, Plan, Step
from reconciler.plan.records import Row, digest
from reconciler.plan.steps import StepMaker, StepResult
from reconciler.plan.takeovers import Takeovers, restorable, stays_in_its_folder
from reconciler.resolve.authority.compare import compare
from reconciler.resolve.authority.handovers import with_handovers
from reconciler.resolve.authority.notes import change_notes
from reconciler.resolve.authority.steering import steering_notes
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resources.kinds import STORED_KINDS, Key
from reconciler.text import listing

_KIND_ORDER = {kind: position for position, kind in enumerate(STORED_KINDS)}

FindDeleted = Callable[[Collection[str]], dict[str, EffectiveGee]]
"""From the names of new Gees to the deleted ones that had them."""


@dataclass(frozen=True)
class Consent:
    """What the person applying has allowed."""

    adopt: bool = False
    mass_prune: bool = False
    repair_drift: bool = True


def make_plan(
    before: Baseline,
    after: ResolvedFleet,
    live: Live | None,
    consent: Consent,
    *,
    orphans: tuple[Key, ...] = (),
    pinned: Mapping[Key, Row] | None = None,
    only_changed: bool = False,
    find_deleted: FindDeleted = lambda names: {},
) -> Plan:
    """With no `live` it compares the two fleets alone, and cannot be applied. `pinned` is for a rollback.

    With `only_changed`, drift is left alone in whatever is the same in both fleets.
    With no `live`, `find_deleted` stands in for its archive.
    """
    units = {unit.key: unit for unit in units_of(after) if unit.key not in before.spared}
    renames = reverted_renames(before, after) | after.renames

    def archives() -> Sequence[Archived]:
        if live is None:
            return ()
        return restorable(live, before, after) if pinned is None else live.archives()

    matches = match(units, before.rows, renames, archives, pinned, spared_units(after).keys() | before.spared)
    planner = _Planner(before, after, live, matches, pinned or {})
    for unit in units.values():
        planner.add(unit, only_changed)
    for key in matches.removed:
        planner.remove(key)
    changes = planner.listed_changes()
    if not changes:
        return Plan(orphans=orphans)
    blockers = [*guards.protected(before, matches.removed, set(after.replicas))]
    blockers += () if consent.mass_prune else guards.mass_prune(before, after, matches.removed)
    # A Team may take over a file that its own Gee wrote. No review sees that file, and a copy is kept.
    foreign = [c for c in changes if not (c.unmanaged and stays_in_its_folder(c, before, after))]
    blockers += () if consent.adopt else guards.unadopted(foreign)
    blockers += () if consent.repair_drift else guards.drifted(changes)
    moved = {_as_declared(old): _as_declared(new) for new, old in matches.applied.items() if old != new}
    applied = before.fleet if before.rows else None
    authority = compare(applied, after, moved=moved, touched=planner.touched)
    if live:
        # By the name that it gets, since a rollback may restore it under an earlier one.
        restored = {key: live.archived_unit(archive) for key, archive in matches.archived.items()}
        deleted = {key.name: unit.gee for key, unit in restored.items() if unit.gee}
    else:
        deleted = find_deleted(
            [key.name for key in units.keys() - matches.applied.keys() if key.kind == "Gee"]
        )
        restored = {Key("Gee", name): Unit(Key("Gee", gee.name), gee=gee) for name, gee in deleted.items()}
    authority = with_handovers(authority, applied, after, moved, deleted, archived=live is not None)
    if before.rows:
        widenings, takeovers = Takeovers(before, after, moved).judge(changes, matches.applied, restored)
        authority = replace(authority, fleet_wide=(*authority.fleet_wide, *widenings))
        blockers += takeovers if pinned is None else ()  # A rollback goes back to what was once allowed.
    notes = change_notes(before.fleet, after, moved, planner.touched) if before.rows else ()
    if before.rows:
        edited = {change.key for change in changes if _is_edited(change)}
        notes += steering_notes(before.fleet, after, moved, planner.touched, edited)
    return Plan(
        changes,
        authority,
        orphans,
        tuple(blockers),
        tuple(planner.steps),
        (*notes, *after.all_notes()),
        tuple(version_changes(before.fleet, after, matches.applied, changes, planner.touched)),
    )


def _is_edited(change: Change) -> bool:
    """Whether git changes it, and not only what it inherits or what is in the home."""
    in_git = (field for field in change.fields if not field.file and field.path[0] != "effective")
    return change.action != "delete" and (change.action != "update" or any(in_git))


def _as_declared(key: Key) -> Key:
    return Key("Gee", key.name) if key.kind == POOL else key


def _unjudged(group: Row | None) -> tuple[str, ...]:
    if not (group and group.outsiders):
        return ()
    return (f"this also reaches {listing(group.outsiders)}, whose authority is not compared until adopted",)


class _Planner:
    def __init__(
        self,
        before: Baseline,
        after: ResolvedFleet,
        live: Live | None,
        matches: Matches,
        pinned: Mapping[Key, Row],
    ) -> None:
        self._before, self._after, self._matches = before, after, matches
        self._old, self._new = Describer(before.fleet), Describer(after)
        self._maker = StepMaker(before, after, live, matches, pinned) if live else None
        self._changes: list[Change] = []
        self._pools_shown: set[str] = set()
        self.steps: list[Step] = []
        self.touched: set[str] = set()

    def add(self, unit: Unit, only_changed: bool) -> None:
        key, previous = unit.key, self._matches.applied.get(unit.key)
        content = unit.serialized(self._after)
        same_in_git = previous == key and self._before.rows[key].content == digest(content)
        if same_in_git and (only_changed or self._maker is None or self._maker.is_untouched(key)):
            return
        outcome = self._maker.make(unit, content) if self._maker else StepResult()
        if outcome.step and (outcome.step.writes or not same_in_git):
            self.steps.append(outcome.step)
        if previous is None:
            action: Action = "adopt" if outcome.adopted else "restore" if outcome.restored else "create"
            fields = self._new.first_fields(unit)
        else:
            action = "update" if previous == key else "rename"
            old = unit if same_in_git else self._before.unit(previous)
            fields = [] if same_in_git else changed_fields(self._old, old, self._new, unit)
        if unit.gee and not same_in_git:
            self.touched.add(key.name)
        notes = (*outcome.notes, *_unjudged(outcome.step.row if outcome.step else None))
        change = Change(key, action, (*fields, *outcome.findings), None, notes, outcome.unmanaged)
        if action == "rename" and previous:
            change = replace(change, renamed_from=previous.name)
        if action != "update" or change.fields:
            self._changes.append(change)
            if unit.gee and (action != "update" or any(field.path[0] != "effective" for field in fields)):
                self._pools_shown.add(unit.gee.declared_as)

    def remove(self, key: Key) -> None:
        self.steps.append(Step(key, None, previous=key))
        self._changes.append(Change(key, "delete", notes=_unjudged(self._before.rows[key])))
        if key.kind == "Gee":
            self.touched.add(key.name)
            self._pools_shown.add(Key.parse(self._before.rows[key].declared_by).name)

    def listed_changes(self) -> tuple[Change, ...]:
        """A pool is listed, as the Gee that it is declared as, only when its replicas do not speak for it."""
        renamed = {change.renamed_from for change in self._changes if change.key.kind == "Gee"}
        listed = [
            replace(change, key=_as_declared(change.key)) if change.key.kind == POOL else change
            for change in self._changes
            if change.key.kind != POOL or not self._spoken_for(change, renamed)
        ]
        return tuple(sorted(listed, key=lambda change: (_KIND_ORDER[change.key.kind], change.key.name)))

    def _spoken_for(self, pool: Change, renamed: set[str | None]) -> bool:
        if pool.action == "update":
            only_count = all(field.path == ("spec", "replicas") for field in pool.fields)
            return only_count or pool.key.name in self._pools_shown
        return pool.key.name in self._pools_shown or f"{pool.key.name}-1" in renamed
