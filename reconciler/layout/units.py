"""A fleet cut into units: the pieces that are planned, stored and archived one by one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resources.kinds import Key, Resource

# The kind under which a Gee with `replicas` is stored. Its replicas are the Gees.
POOL = "GeePool"


@dataclass(frozen=True)
class Unit:
    key: Key
    resource: Resource | None = None
    """None for a replica, and for an endeavor that nobody declared."""
    gee: EffectiveGee | None = None
    members: tuple[str, ...] = ()
    """The Gees that a team, an endeavor or an objective names, with replicas spelt out."""

    @property
    def declared_by(self) -> Key | None:
        if self.gee:
            return Key("Gee", self.gee.declared_as)
        return self.resource.key if self.resource else None

    def serialized(self, fleet: ResolvedFleet) -> bytes:
        """`renamed_from` acts once, so it is not stored."""
        document = self.resource and self.resource.model_dump_json(
            exclude_unset=True, exclude={"metadata": {"renamed_from"}}
        )
        gee = self.gee and fleet.gees_json[self.gee.name]
        members = json.dumps(self.members)
        return f'{{"document":{document or "null"},"gee":{gee or "null"},"members":{members}}}\n'.encode()


def units_of(fleet: ResolvedFleet) -> Iterator[Unit]:
    """But for the Gees that are spared."""
    for key, (resource, _) in fleet.examined.items():
        if key.kind == "Objective" and resource.metadata.owned_by:
            yield Unit(key, resource, members=tuple(fleet.assignees[key.name]))
        elif key.kind == "Objective":
            named = getattr(resource.spec.assign, "gees", ())
            assignees = {name for given in named for name in fleet.replicas.get(given, [given])}
            yield Unit(key, resource, members=tuple(sorted(assignees)))
        elif key.kind != "Gee":
            yield Unit(key, resource, members=fleet.members.get(key, ()))
        elif resource.spec.replicas is None:
            yield Unit(key, resource, fleet.gees[key.name])
        else:
            yield Unit(Key(POOL, key.name), resource)
            yield from (Unit(Key("Gee", name), gee=fleet.gees[name]) for name in fleet.replicas[key.name])
    for key in sorted(fleet.members.keys() - fleet.examined.keys()):
        yield Unit(key, members=fleet.members[key])


def spared_units(fleet: ResolvedFleet) -> dict[Key, str]:
    """Each with the name of its manifest."""
    pools = {Key(POOL, name): name for name in fleet.spared if fleet.replicas[name] != [name]}
    gees = {Key("Gee", name): declared for declared in fleet.spared for name in fleet.replicas[declared]}
    return pools | gees
