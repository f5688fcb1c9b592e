"""Why an effective value changed: the edit behind it, however far from the Gee that was."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from reconciler.diagnostics import Location
from reconciler.resolve.authority.bounds import Binds
from reconciler.resolve.authority.orders import Difference
from reconciler.resolve.authority.sides import Side
from reconciler.resolve.authority.verdicts import Reason
from reconciler.resolve.guardrails import FILTERS
from reconciler.resolve.provenance import Path, SpecLocation
from reconciler.resolve.references import SELECTOR_FIELD
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.text import listing

_GROUPS = {"Team": "teams", "Endeavor": "endeavors"}


class _Cause(NamedTuple):
    why: str
    resource: Key
    location: Location


def _sources(side: Side, path: Path, in_fleet: bool) -> list[SpecLocation]:
    if not in_fleet:
        return side.provenance.of(path)
    return [SpecLocation(side.fleet.fleet_key, path)] if side.fleet.fleet_key else []


def _named(key: Key) -> str:
    """Without a Gee's name, so that Gees with the same edit can be listed together."""
    return "its manifest" if key.kind == "Gee" else str(key)


def _reason(difference: Difference, causes: list[_Cause]) -> Reason:
    why = "; ".join(dict.fromkeys(cause.why for cause in causes))
    _, resource, place = causes[0]
    return Reason(difference.effect, difference.what, why, str(resource), place.file, place.line)


def _itself(side: Side, why: str, path: Path = ("metadata", "name")) -> _Cause:
    key = side.provenance.key
    return _Cause(why, key, side.fleet.resources[key].places.locate(path, key=True))


def reason_for_new(difference: Difference, after: Side) -> Reason:
    sources = _sources(after, difference.path, difference.in_fleet)
    causes = [_Cause(f"set in {_named(s.resource)}", s.resource, s.location(after.fleet)) for s in sources]
    return _reason(difference, causes or [_itself(after, "by default")])


def reason_for_change(difference: Difference, before: Side, after: Side) -> Reason:
    causes = _causes(difference, before, after)
    if not causes and difference.path == ("notify",):
        causes = [
            _itself(after, f"`notify` {'now' if difference.effect == 'wider' else 'no longer'} selects it")
        ]
    # A home keeps its Gees as they were resolved then.
    return _reason(difference, causes or [_itself(after, "this version of gee resolves it differently")])


def edited_for(difference: Difference, before: Side, after: Side) -> list[Key]:
    """Every resource whose edit lies behind a difference, where a reason names only the first."""
    return [cause.resource for cause in _causes(difference, before, after)]


def _causes(difference: Difference, before: Side, after: Side) -> list[_Cause]:
    """A restriction widens by ceasing to hold, and a grant by starting to."""
    old, new = _Tracer(before, after, lost=True), _Tracer(after, before, lost=False)
    holds, lacks = (old, new) if (difference.effect == "wider") == difference.restriction else (new, old)
    if difference.binds:
        return list(_of_a_bound(difference.path, difference.binds, holds, lacks))
    return _of_an_entry(difference, holds, lacks)


def _of_a_bound(path: Path, binds: Binds, tight: "_Tracer", loose: "_Tracer") -> Iterator[_Cause]:
    """Each thing that held the value down had to move. A scope that caps the looser value is no cause."""
    newest_first = (loose, tight) if tight.lost else (tight, loose)
    for field in tight.here.provenance.binding_fields(path, binds):
        edits = [cause for rule in newest_first for cause in rule.causes(rule.here.provenance.setters(field))]
        yield from edits or tight.reordered()
    yield from tight.causes(tight.here.provenance.binding_scopes(path, binds))


def _of_an_entry(difference: Difference, holds: "_Tracer", lacks: "_Tracer") -> list[_Cause]:
    winners = holds.winners(difference)
    own = [source for source in winners if source.resource in holds.here.provenance.layers]
    in_scopes = holds.causes([source for source in winners if source not in own])
    if in_scopes and not own:
        return in_scopes
    in_layers = (
        holds.causes(own)
        or lacks.causes(lacks.winners(difference))
        or holds.causes(holds.own_layers(difference))
        or lacks.causes(lacks.own_layers(difference))
        or lacks.causes(lacks.here.provenance.fences(difference.path))
        or holds.causes(holds.here.provenance.fences(difference.path))
        or holds.reordered()
    )
    return in_layers + in_scopes


def _spelled(source: SpecLocation, fleet: FleetView) -> object:
    """Python holds that 1 equals true, and JSON does not."""
    value = source.value(fleet)
    return json.dumps(value) if source.path[0] in ("settings", "extra") else value


class _Tracer:
    """Finds why what holds `here` does not hold `there`. With `lost`, here is the old version."""

    def __init__(self, here: Side, there: Side, *, lost: bool) -> None:
        self.here, self.there, self.lost = here, there, lost

    def winners(self, difference: Difference) -> list[SpecLocation]:
        path = difference.old_path if self.lost and difference.old_path else difference.path
        return _sources(self.here, path, difference.in_fleet)

    def own_layers(self, difference: Difference) -> list[SpecLocation]:
        """What no winner shows: a looser value laid over a template's."""
        path = difference.path
        paths = [path, path[:1]] if path[0] in ("repos", "mcp_servers") else [path, path[:-1] or path]
        if path[:2] == ("guardrails", "permissions"):
            paths += [field for group, field, _ in FILTERS if group == path[2]]
        sources = (
            SpecLocation(layer, candidate) for layer in self.here.provenance.layers for candidate in paths
        )
        return [source for source in sources if source.value(self.here.fleet) is not None]

    def causes(self, sources: list[SpecLocation]) -> list[_Cause]:
        found = []
        for source in sources:
            twin = SpecLocation(self._twin(source.resource), source.path)
            if twin.resource not in self.there.fleet.resources or not self.there.is_under(twin.resource):
                found.append(self._scope(source.resource))
            elif _spelled(source, self.here.fleet) != _spelled(twin, self.there.fleet):
                found.append(self._at(f"{_named(self._now(source.resource))} changed", source))
        return found

    def reordered(self) -> list[_Cause]:
        edits = self.causes([SpecLocation(layer, ("extends",)) for layer in self.here.provenance.layers])
        return [cause._replace(why="its templates apply in another order") for cause in edits]

    def _twin(self, key: Key) -> Key:
        return self.here.counterpart(key, self.there)

    def _now(self, key: Key) -> Key:
        return self._twin(key) if self.lost else key

    def _parted(self, key: Key) -> bool:
        return not self.there.is_under(self._twin(key))

    def _at(self, why: str, source: SpecLocation) -> _Cause:
        fleet = (self.there if self.lost else self.here).fleet
        now = SpecLocation(self._now(source.resource), source.path)
        return _Cause(why, now.resource, now.location(fleet))

    def _scope(self, key: Key) -> _Cause:
        """Why this resource bears on the Gee here, and not there."""
        if key in self.here.fleet.resources and self._twin(key) not in self.there.fleet.resources:
            came = f"joined the new {key}" if key.kind in _GROUPS else f"{key} is new"
            why = f"{key} was deleted" if self.lost else came
            if key.kind == "Policy":
                why = f"{key} is {'no longer' if self.lost else 'now'} pinned"
            return _Cause(why, key, self.here.fleet.resources[key].at())
        if key.kind in SELECTOR_FIELD:
            return self._selection(key)
        name = self._now(key)
        if key.kind == "GeeTemplate":
            links = [SpecLocation(layer, ("extends", key.name)) for layer in self.here.provenance.layers]
            link = next(link for link in links if link.value(self.here.fleet))
            return self._link(link, f"{'no longer' if self.lost else 'now'} extends {name}")
        link = self.here.provenance.of((_GROUPS[key.kind], key.name))[0]
        why = f"{'left' if self.lost else 'joined'} {name}"
        if link.resource == key and link.path[0] == "teams":
            team = Key("Team", link.path[1])
            return self._so(team, why) if self._parted(team) else self._at(f"{self._now(team)} {why}", link)
        return self._link(link, why)

    def _link(self, link: SpecLocation, why: str) -> _Cause:
        if link.resource.kind != "GeeTemplate":
            return self._at(why, link)
        if self._parted(link.resource):
            return self._so(link.resource, why)
        return self._at(f"{self._now(link.resource)} changed, so it {why}", link)

    def _so(self, key: Key, consequence: str, subject: str = "it ") -> _Cause:
        cause = self._scope(key)
        return cause._replace(why=f"{cause.why}, so {subject}{consequence}")

    def _selection(self, key: Key) -> _Cause:
        applies = f"{self._now(key)} {'no longer' if self.lost else 'now'} applies"
        selector = getattr(self.here.fleet.spec(key), SELECTOR_FIELD[key.kind])
        for kind, field in _GROUPS.items():
            for group in (Key(kind, name) for name in getattr(selector, field, ())):
                if self.here.is_under(group) and self._parted(group):
                    return self._so(group, applies, subject="")
        wanted = getattr(selector, "labels", {})
        changed = [name for name, value in wanted.items() if self.there.gee.labels.get(name) != value]
        if changed and wanted.items() <= self.here.gee.labels.items():
            why = f"label {listing(changed)} changed, so {applies}"
            return _itself(self.there if self.lost else self.here, why, ("metadata", "labels", changed[0]))
        return self._at(f"{applies}: its selector changed", SpecLocation(key, (SELECTOR_FIELD[key.kind],)))
