"""A Gee that goes on with another's memories and messages, under other owners."""

from collections.abc import Iterator, Mapping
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
) -> Authority:
    """`deleted` has each Gee that an apply would restore from the archive, as it last was."""
    gains = dict(_restored(after, moved, deleted))
    if before:
        gains |= _renamed(before, after, moved)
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
    return replace(authority, gees=tuple(gees), fleet_wide=(*authority.fleet_wide, *roles))


def _restored(
    after: FleetView, moved: Mapping[Key, Key], deleted: Mapping[str, EffectiveGee]
) -> Iterator[tuple[str, Reason]]:
    for name, was in deleted.items():
        now = after.gees[name]
        old, new = _owners(was, moved), _owners(now, {})
        if new - old or (old and not new):
            why = f"it has the name of a deleted Gee; choose another, or first run `gee purge {name}`"
            yield name, _reason(after, now, f"the deleted Gee/{name}", old, new, why)


def _renamed(before: FleetView, after: FleetView, moved: Mapping[Key, Key]) -> Iterator[tuple[str, Reason]]:
    """A Gee that has both another name and none of its teams is, to a reader, another Gee."""
    for old_key, new_key in moved.items():
        if old_key.kind == "Gee" and old_key.name in before.gees and new_key.name in after.gees:
            was, now = before.gees[old_key.name], after.gees[new_key.name]
            old, new = _teams(was, moved), _teams(now, {})
            if old and new and old.isdisjoint(new):
                yield now.name, _reason(after, now, str(old_key), old, new, f"it is renamed from {was.name}")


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
    return replace(entry, verdict=verdict_of(reasons), reasons=reasons, like=None)
