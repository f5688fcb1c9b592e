"""One Gee in one of the two versions of a fleet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from reconciler.resolve.authority.bounds import Bounds
from reconciler.resolve.authority.spend import fleet_spend
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.outline import AnyGee
from reconciler.resolve.scopes import scope_keys
from reconciler.resolve.templates import Templates
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


@dataclass
class Version:
    fleet: FleetView
    renamed: Mapping[Key, Key]
    """Its keys, to what they are called in the other version."""
    successors: Mapping[str, list[AnyGee]] = field(default_factory=dict)
    """For the old version: the members of each pool, as they are in the new one."""
    _reach: dict[str, float] = field(default_factory=dict)

    def other_key(self, key: Key) -> Key:
        return self.renamed.get(key, key)

    def reach(self, pool: str) -> float:
        """The most that those who were in this pool can now spend together."""
        if pool not in self._reach:
            self._reach[pool] = fleet_spend(self.successors[pool])
        return self._reach[pool]

    @cached_property
    def templates(self) -> Templates:
        return Templates(self.fleet.resources)


@dataclass
class Side:
    version: Version
    gee: EffectiveGee
    blank: bool = False
    """Whether it only stands in for a Gee that does not exist yet."""

    @property
    def fleet(self) -> FleetView:
        return self.version.fleet

    @cached_property
    def provenance(self) -> Bounds:
        return Bounds(self.fleet, self.gee, self.version.templates)

    def counterpart(self, key: Key, other: "Side") -> Key:
        """What one of this side's resources is called on the other."""
        if key.kind == "Gee":
            return other.provenance.key
        if key.kind == "Fleet":
            return other.fleet.fleet_key or key
        return self.version.other_key(key)

    def is_under(self, key: Key) -> bool:
        """Whether the Gee belongs to, extends or is selected by this."""
        if key.kind in ("Team", "Endeavor", "Guardrail", "Policy", "GeeTemplate", "Trigger"):
            return key in self._above
        return key in self.fleet.resources

    @cached_property
    def _above(self) -> set[Key]:
        named = ("GeeTemplate", self.gee.templates), ("Trigger", self.gee.triggers)
        return {*scope_keys(self.gee), *(Key(kind, name) for kind, names in named for name in names)}
