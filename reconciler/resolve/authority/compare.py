"""Two versions of a fleet, Gee by Gee, on effective values."""

from collections.abc import Collection, Mapping
from types import MappingProxyType

from reconciler.resolve.authority.causes import reason_for_change, reason_for_new
from reconciler.resolve.authority.fields import differences
from reconciler.resolve.authority.sides import Side, Version
from reconciler.resolve.authority.spend import daily_spend, fleet_spend
from reconciler.resolve.authority.verdicts import NO_CHANGE, Authority, GeeAuthority, verdict_of
from reconciler.resolve.effective import BLANK_GEE
from reconciler.resolve.view import FleetView
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import Key

_NOTHING = Permission.model_construct(mode="none", items=())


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
        return Authority(gees, 0.0, fleet_spend(after.gees.values()))
    old = Version(before, moved)
    renamed = {
        was.name: now.name for was, now in moved.items() if was.kind == "Gee" and was.name in before.gees
    }
    old_names = {name: name for name in before.gees if name not in renamed}
    old_names |= {now: was for was, now in renamed.items()}
    names = {*touched} if same_settings and touched is not None else {*old_names, *after.gees}
    # A renamed pool of replicas may shrink as it moves, and its surplus goes under the old names.
    names |= old_names.keys() - after.gees.keys()
    earlier = {name: before.gees[old_names[name]] for name in names if name in old_names}
    judged = []
    for name in names:
        was, now = earlier.get(name), after.gees.get(name)
        if was and now:
            one = _changed(Side(old, was), Side(new, now))
            if one.reasons or (was != now if touched is None else name in touched):
                judged.append(one)
        elif now:
            judged.append(_new(Side(new, now)))
        elif was:
            judged.append(GeeAuthority(was.name, was.declared_as, "removed", (), daily_spend(was), None))
    untouched = [gee for name, gee in after.gees.items() if name not in names]
    return Authority(
        tuple(sorted(judged, key=lambda one: one.gee)),
        fleet_spend([*earlier.values(), *untouched]),
        fleet_spend(after.gees.values()),
    )


def _changed(before: Side, after: Side) -> GeeAuthority:
    reasons = [reason_for_change(found, before, after) for found in differences(before, after)]
    reasons.sort(key=lambda reason: reason.effect != "wider")
    spend = daily_spend(before.gee), daily_spend(after.gee)
    return GeeAuthority(after.gee.name, after.gee.declared_as, verdict_of(reasons), tuple(reasons), *spend)


def _new(after: Side) -> GeeAuthority:
    """What it has beyond a Gee with the same limits, no tools and no grants."""
    gee = after.gee
    permissions = gee.guardrails.permissions.model_copy(update={"tools": _NOTHING})
    guardrails = gee.guardrails.model_copy(update={"permissions": permissions})
    bare = BLANK_GEE.model_copy(update={"guardrails": guardrails, "pools": gee.pools})
    gains = differences(Side(Version(after.fleet, {}), bare, blank=True), after)
    reasons = tuple(reason_for_new(gain, after) for gain in gains if gain.effect == "wider")
    return GeeAuthority(gee.name, gee.declared_as, "new", reasons, None, daily_spend(gee))
