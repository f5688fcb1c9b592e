"""A Gee that goes on with another's memories and messages, under other owners."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reconciler.resolve.authority.people import access_given
from reconciler.resolve.authority.verdicts import Authority, GeeAuthority, Reason, verdict_of
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.text import listing


def with_handovers(
    authority: Authority,
    before: FleetView | None,
    after: FleetView,
    moved: Mapping[Key, Key],
    deleted: Mapping[str, EffectiveGee],
    *,
    archived: bool,
) -> Authority:
    """`deleted` has each Gee that an apply would restore from the archive, as it last was.

    Unless they are known to be `archived`, that depends on the home. Each Gee then stays `new`, and the
    handover is listed for the fleet.
    """
    gains, possible = dict(_restored(after, moved, deleted)), []
    if not archived:
        gains, possible = {}, list(gains.values())
    if before:
        gains |= _replaced(before, after, moved, [entry.gee for entry in authority.gees])
    if not (gains or deleted):
        return authority
    restored = [(was, after.gees[name]) for name, was in deleted.items()]
    listed = access_given(before, after, moved, ())
    roles = [
        reason._replace(why="the history of a deleted Gee changes hands, and `access` now selects it")
        for reason in access_given(before, after, moved, restored)
        if reason not in listed
    ]
    gees = (_with_gain(entry, gains[entry.gee]) if entry.gee in gains else entry for entry in authority.gees)
    return replace(authority, gees=tuple(gees), fleet_wide=(*authority.fleet_wide, *possible, *roles))


def _restored(
    after: FleetView, moved: Mapping[Key, Key], deleted: Mapping[str, EffectiveGee]
) -> Iterator[tuple[str, Reason]]:
    for name, was in deleted.items():
        now = after.gees[name]
        old, new = _owners(was, moved), _owners(now, {})
        if was.owned_by and was.owned_by == now.owned_by and _teams(was, moved) == _teams(now, {}):
            continue  # Its labels are the Team's own affair, and `access` is judged apart.
        if new - old or (old and not new):
            why = f"it is restored from the archive; to start afresh, first run `gee purge {was.name}`"
            yield name, _reason(after, now, f"the deleted Gee/{was.name}", old, new, why)


def _replaced(
    before: FleetView, after: FleetView, moved: Mapping[Key, Key], changed: Sequence[str]
) -> Iterator[tuple[str, Reason]]:
    """A Gee with none of its teams, and another name or manifest file, is to a reader another Gee."""
    old_names = {new.name: old.name for old, new in moved.items() if old.kind == "Gee"}
    for name in changed:
        was, now = before.gees.get(old_names.get(name, name)), after.gees.get(name)
        if not (was and now):
            continue
        old, new = _teams(was, moved), _teams(now, {})
        if not (old and new and old.isdisjoint(new)):
            continue
        if was.declared_as != now.declared_as:
            yield name, _reason(after, now, f"Gee/{was.name}", old, new, f"it is renamed from {was.name}")
        elif (file := _file(before, was)) != _file(after, now):
            yield name, _reason(after, now, f"Gee/{was.name}", old, new, f"it replaces the Gee in {file}")


def _file(fleet: FleetView, gee: EffectiveGee) -> str:
    return fleet.resources[Key("Gee", gee.declared_as)].at().file


def _teams(gee: EffectiveGee, moved: Mapping[Key, Key]) -> set[str]:
    return {str(moved.get(key, key)) for key in (Key("Team", name) for name in gee.teams)}


def _owners(gee: EffectiveGee, moved: Mapping[Key, Key]) -> set[str]:
    """All that a role or a `notify` entry can select it by, apart from its name."""
    endeavors = (Key("Endeavor", name) for name in gee.endeavors)
    labels = (f"label {name}={value}" for name, value in gee.labels.items())
    return {*_teams(gee, moved), *(str(moved.get(key, key)) for key in endeavors), *labels}


def _reason(
    after: FleetView, gee: EffectiveGee, whose: str, old: set[str], new: set[str], why: str
) -> Reason:
    key = Key("Gee", gee.declared_as)
    place = after.resources[key].at(("metadata", "name"))
    step = " -> ".join(listing(sorted(owners)) or "no team" for owners in (old, new))
    what = f"the history of {whose} (its memories and messages) changes hands: {step}"
    return Reason("wider", what, why, str(key), place.file, place.line)


def _with_gain(entry: GeeAuthority, gain: Reason) -> GeeAuthority:
    reasons = (gain, *entry.reasons)
    return replace(entry, verdict=verdict_of(reasons), reasons=reasons, like=None, team=None)
