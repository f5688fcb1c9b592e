"""Which applied or archived unit each desired one continues."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from reconciler.layout.units import POOL, Unit
from reconciler.plan.model import Archived, Baseline
from reconciler.plan.records import Row
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


class Matches(NamedTuple):
    applied: dict[Key, Key]
    """New key to old."""
    archived: dict[Key, Archived]
    removed: list[Key]


def match(
    units: Mapping[Key, Unit],
    rows: Mapping[Key, Row],
    renames: Mapping[Key, Key],
    archives: Callable[[], Sequence[Archived]],
    pinned: Mapping[Key, Row] | None = None,
    spared: Set[Key] = frozenset(),
) -> Matches:
    """By name or, in a rollback, by the uids of `pinned`. The `spared` stay as they are."""
    in_question = rows.keys() - spared
    if pinned is None:
        applied = _by_name(units, {key: rows[key] for key in in_question}, renames)
    else:
        holders = {row.uid: key for key, row in rows.items()}
        # A policy is no part of what is rolled back to.
        applied = {key: key for key in units if key.kind == "Policy" and key in rows}
        pinned = {key: row for key, row in pinned.items() if key.kind != "Policy"}
        applied |= {
            key: holders[pinned[key].uid] for key in units if key in pinned and pinned[key].uid in holders
        }
    unmatched = units.keys() - applied.keys()
    # A rollback that adopts gives a uid to another folder, and two units may never share one.
    in_use = {row.uid for row in rows.values()} if unmatched else ()
    newest: dict[Key | str, Archived] = {
        archive.key if pinned is None else archive.row.uid: archive
        for archive in (archives() if unmatched else ())
        if archive.row.uid not in in_use
    }
    wanted = {
        key: key if pinned is None else pinned[key].uid
        for key in unmatched
        if pinned is None or key in pinned
    }
    archived = {key: newest[handle] for key, handle in wanted.items() if handle in newest}
    return Matches(applied, archived, sorted(in_question.difference(applied.values())))


def reverted_renames(before: Baseline, after: FleetView) -> dict[Key, Key]:
    """Old key to new, where a manifest has gone back to its last name, as `git revert` leaves it."""
    found = {}
    for key, row in before.rows.items():
        if row.formerly and (manifest := Key.parse(row.declared_by)) not in after.resources:
            former = Key(manifest.kind, row.formerly)
            if former in after.resources and former not in before.fleet.resources:
                replica = key.name.removeprefix(manifest.name)
                found[Key(manifest.kind, key.name)] = Key(manifest.kind, former.name + replica)
    return found


def _by_name(
    units: Mapping[Key, Unit], rows: Mapping[Key, Row], renames: Mapping[Key, Key]
) -> dict[Key, Key]:
    applied = {key: key for key in units if key in rows}
    free = rows.keys() - applied.keys()
    old_names = {new: old for old, new in renames.items()}
    for key, unit in units.items() if free else ():
        if key in applied:
            continue
        if old := next((old for old in _forerunners(unit, old_names, rows) if old in free), None):
            applied[key] = old
            free.remove(old)
    return applied


def _forerunners(unit: Unit, old_names: Mapping[Key, Key], rows: Mapping[Key, Row]) -> Iterator[Key]:
    if unit.key.kind == POOL:
        if old := old_names.get(Key("Gee", unit.key.name)):
            yield Key(POOL, old.name)
        return
    if unit.key in old_names:
        yield old_names[unit.key]
    if unit.gee is None:
        return
    # A Gee that gains `replicas` goes on as the first of them, and the first goes on when they are dropped.
    declared = Key("Gee", unit.gee.declared_as)
    for name in (declared.name, old_names.get(declared, declared).name):
        if unit.key.name == f"{declared.name}-1":
            yield Key("Gee", name)
        elif unit.key == declared and Key(POOL, name) in rows:
            yield Key("Gee", f"{name}-1")
