"""Two versions of a fleet, Gee by Gee, on effective values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from types import MappingProxyType

from reconciler.resolve.authority.causes import reason_for_change, reason_for_new
from reconciler.resolve.authority.fields import differences
from reconciler.resolve.authority.orders import Difference, wider_if
from reconciler.resolve.authority.own_widening import NewGees, guardrails_left, team_of_change
from reconciler.resolve.authority.people import access_given
from reconciler.resolve.authority.sides import Side, Version
from reconciler.resolve.authority.spend import fleet_spend
from reconciler.resolve.authority.verdicts import NO_CHANGE, Authority, GeeAuthority, Reason, verdict_of
from reconciler.resolve.effective import BLANK_GEE, POOL_FIELDS, EffectiveGee
from reconciler.resolve.outline import AnyGee
from reconciler.resolve.provenance import value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import Key
from reconciler.text import listing

_NOTHING = Permission.model_construct(mode="none", items=())
_TO_MEMORY = ("autonomous", "delivery_channels", "memory")


def compare(
    before: FleetView | None,
    after: FleetView,
    *,
    moved: Mapping[Key, Key] = MappingProxyType({}),
    touched: Collection[str] | None = None,
) -> Authority:
    """`moved` maps old keys to new. `touched` promises that no other Gee's effective form differs.

    It holds new names, and old ones for Gees that are gone. The applied fleet reads its Gees lazily,
    so the others are not read from `before` unless the Fleet itself has changed.
    """
    same_settings = before is not None and before.settings == after.settings
    if same_settings and touched is not None and not touched:
        return NO_CHANGE
    new = Version(after, {now: was for was, now in moved.items()})
    if before is None:
        gees = tuple(_new(Side(new, gee)) for _, gee in sorted(after.gees.items()))
        return Authority(gees, 0.0, fleet_spend(after.gees.values()), access_given(None, after, moved, ()))
    renamed = {
        was.name: now.name for was, now in moved.items() if was.kind == "Gee" and was.name in before.gees
    }
    old_names = {name: name for name in before.gees if name not in renamed}
    old_names |= {now: was for was, now in renamed.items()}
    names = {*touched} if same_settings and touched is not None else {*old_names, *after.gees}
    # A renamed pool of replicas may shrink as it moves, and its surplus goes under the old names.
    names |= old_names.keys() - after.gees.keys()
    earlier = {name: before.gees[old_names[name]] for name in names if name in old_names}
    untouched = [gee for name, gee in after.outlines.items() if name not in names]
    pairs = [(earlier[name], after.gees[name]) for name in earlier if name in after.gees]
    old = Version(before, moved, _by_old_pool([*pairs, *zip(untouched, untouched, strict=True)]))
    judged, new_gees = [], NewGees(old, new)
    for name in names:
        was, now = earlier.get(name), after.gees.get(name)
        if was and now:
            entry = _changed(Side(old, was), Side(new, now))
            if entry.reasons or (was != now if touched is None else name in touched):
                judged.append(entry)
        elif now:
            like, team = _like(Side(new, now), old), new_gees.team_of(now)
            judged.append(replace(_new(Side(new, now)), like=like, team=team))
        elif was:
            judged.append(GeeAuthority(was.name, was.declared_as, "removed", (), was.daily_spend, None))
    entries = {entry.gee: entry for entry in judged}
    writers = (
        (Side(old, earlier[name]) if name in earlier else None, Side(new, after.gees[name]))
        for name in sorted(names & after.gees.keys())
        if name in entries and not entries[name].like
    )
    if shared := _results_in_memory(writers):
        for name, reader in after.outlines.items():
            same = earlier.get(name) if name in names else reader
            if same and same.memory_visibility == reader.memory_visibility == "omniscient":
                entries |= _as_reader(reader, entries.get(name), shared)
    return Authority(
        tuple(sorted(entries.values(), key=lambda entry: entry.gee)),
        fleet_spend([*earlier.values(), *untouched]),
        fleet_spend(after.outlines.values()),
        access_given(before, after, moved, pairs),
    )


def _by_old_pool(pairs: Iterable[tuple[AnyGee, AnyGee]]) -> dict[str, list[AnyGee]]:
    members = defaultdict(list)
    for was, now in pairs:
        for pool in was.shared_in_a_day:
            members[pool].append(now)
    return members


def _like(after: Side, old: Version) -> str | None:
    """The first replica, if it was there before. Any change to that one is listed under its own name."""
    first = f"{after.gee.declared_as}-1"
    existed = after.version.other_key(Key("Gee", first)).name in old.fleet.gees
    if after.gee.name == after.gee.declared_as or not existed:
        return None
    model = Side(after.version, after.fleet.gees[first])
    return first if _pools(model.gee) == _pools(after.gee) and not any(differences(model, after)) else None


def _pools(gee: EffectiveGee) -> dict[str, dict[str, float]]:
    return {field: getattr(gee, field) for field in POOL_FIELDS}


def _results_in_memory(gees: Iterable[tuple[Side | None, Side]]) -> dict[Reason, list[str]]:
    """The Gees that start or stop delivering to `memory`, by the edit behind that."""
    found = defaultdict(list)
    for before, after in gees:
        was, now = (bool(side and value_at(side.gee, _TO_MEMORY)) for side in (before, after))
        if was != now:
            change = Difference(wider_if(now), "", _TO_MEMORY)
            reason = reason_for_change(change, before, after) if before else reason_for_new(change, after)
            why = reason.why.replace("its manifest", str(after.provenance.key))
            found[reason._replace(why=why)].append(after.gee.name)
    return found


def _as_reader(
    gee: AnyGee, entry: GeeAuthority | None, shared: Mapping[Reason, list[str]]
) -> dict[str, GeeAuthority]:
    """An omniscient Gee reads whatever the others put in memory."""
    reasons = [
        reason._replace(what=f"reads the results of {listing(others)} in memory")
        for reason, writers in shared.items()
        if (others := [name for name in writers if name != gee.name])
    ]
    if not reasons:
        return {}
    entry = entry or GeeAuthority(gee.name, gee.declared_as, "same", (), gee.daily_spend, gee.daily_spend)
    reasons = sorted([*entry.reasons, *reasons], key=lambda reason: reason.effect != "wider")
    return {gee.name: replace(entry, verdict=verdict_of(reasons), reasons=tuple(reasons), team=None)}


def _changed(before: Side, after: Side) -> GeeAuthority:
    left = guardrails_left(before, after)
    reasons = [*left, *(reason_for_change(found, before, after) for found in differences(before, after))]
    reasons.sort(key=lambda reason: reason.effect != "wider")
    spend = before.gee.daily_spend, after.gee.daily_spend
    entry = GeeAuthority(after.gee.name, after.gee.declared_as, verdict_of(reasons), tuple(reasons), *spend)
    return replace(entry, team=team_of_change(before, after)) if after.gee.owned_by and not left else entry


def _new(after: Side) -> GeeAuthority:
    """What it has beyond a Gee with the same limits, no tools and no grants."""
    gee = after.gee
    none = {"tools": _NOTHING} | (
        {} if gee.guardrails.permissions.hosts.mode == "all" else {"hosts": _NOTHING}
    )
    permissions = gee.guardrails.permissions.model_copy(update=none)
    guardrails = gee.guardrails.model_copy(update={"permissions": permissions})
    bare = BLANK_GEE.model_copy(update={"guardrails": guardrails, **_pools(gee)})
    gains = differences(Side(Version(after.fleet, {}), bare, blank=True), after)
    reasons = tuple(reason_for_new(gain, after) for gain in gains if gain.effect == "wider")
    return GeeAuthority(gee.name, gee.declared_as, "new", reasons, None, gee.daily_spend)
