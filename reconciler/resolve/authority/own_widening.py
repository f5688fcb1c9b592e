"""Whether a Gee's widening is its Team's own: made in the Team's folder, with no help from outside it."""

from functools import cached_property

from reconciler.manifest.load import Declared
from reconciler.resolve.authority.causes import edited_for
from reconciler.resolve.authority.fields import differences
from reconciler.resolve.authority.orders import Difference
from reconciler.resolve.authority.sides import Side, Version
from reconciler.resolve.authority.verdicts import Reason
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.grants import held_to_permissions
from reconciler.resolve.lazy import Lazy
from reconciler.resolve.provenance import SpecLocation
from reconciler.resolve.scopes import Scopes
from reconciler.resolve.templates import Templates
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


def guardrails_left(before: Side, after: Side) -> list[Reason]:
    """The outside Guardrails that an owned Gee slips out of. That is never the Team's own.

    It counts even where a limit in the folder hides the gain, since the Team could drop that one next.
    """
    if not (before.gee.owned_by and after.gee.owned_by):
        return []
    reasons = []
    for old in (Key("Guardrail", name) for name in before.gee.selected_by):
        key = before.counterpart(old, after)
        if before.fleet.owner_of(old) or key not in after.fleet.resources or after.is_under(key):
            continue
        place = SpecLocation(key, ("applies_to",)).location(after.fleet)
        what = f"leaves {key}, which bound it from outside its folder"
        reasons.append(Reason("wider", what, "that no longer selects it", str(key), place.file, place.line))
    return reasons


def team_of_change(before: Side, after: Side) -> str | None:
    team = after.gee.owned_by
    if not team or before.version.other_key(Key("Team", before.gee.owned_by or "")).name != team:
        return None

    def is_inside(key: Key) -> bool:
        fleet = after.fleet if key in after.fleet.resources else before.fleet
        return key in fleet.resources and fleet.owner_of(key) == (
            team if fleet is after.fleet else before.gee.owned_by
        )

    def is_own(gain: Difference) -> bool:
        if edited := edited_for(gain, before, after):
            return all(map(is_inside, edited))
        # No edit was traced, as when a label brings it under the Fleet's `notify`.
        return before.gee.labels != after.gee.labels and before.fleet.settings == after.fleet.settings

    gains = [difference for difference in differences(before, after) if difference.effect == "wider"]
    return team if gains and all(map(is_own, gains)) else None


class NewGees:
    """A new Gee is its Team's own unless the same change, outside the folder, gives it more."""

    def __init__(self, old: Version, new: Version) -> None:
        self._old, self._new = old, new

    def team_of(self, gee: EffectiveGee) -> str | None:
        if not gee.owned_by or Key("Team", gee.owned_by) not in self._unhelped.resources:
            return None
        if not self._outside_edits:
            return gee.owned_by
        fleet, key = self._unhelped, Key("Gee", gee.declared_as)
        templates = Templates(fleet.resources)
        plain = self._scopes.resolve(
            gee.name, fleet.resources[key].resource.metadata, *templates.own_spec(key)
        )
        plain = held_to_permissions(fleet, plain, templates, [])
        gains = differences(Side(self._version(plain), plain), Side(self._new, gee))
        return None if any(gain.effect == "wider" for gain in gains) else gee.owned_by

    def _version(self, gee: EffectiveGee) -> Version:
        """The Gee stands alone in its pools, so a pool counts as wider only if it then spends more."""
        now = self._new.fleet.gees[gee.name]
        return Version(self._unhelped, {}, {pool: [now] for pool in gee.shared_in_a_day})

    @cached_property
    def _outside(self) -> dict[Key, Declared]:
        """The resources outside every folder, other than Gees, as they were."""
        old = self._old.fleet
        return {key: old.resources[key] for key in old.shared if not old.owner_of(key)}

    @cached_property
    def _outside_edits(self) -> bool:
        new = self._new.fleet
        now = {key: new.spec(key) for key in new.shared if not new.owner_of(key)}
        return now != {key: declared.resource.spec for key, declared in self._outside.items()}

    @cached_property
    def _unhelped(self) -> FleetView:
        """The folders as they are now, in the fleet as it was."""
        new, fleet = self._new.fleet, FleetView()
        inside = [key for key in new.resources if key.kind == "Gee" or new.owner_of(key)]
        fleet.resources = Lazy(
            lambda: [*self._outside, *inside], lambda key: self._outside.get(key) or new.resources[key]
        )
        return fleet

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self._unhelped, [])
