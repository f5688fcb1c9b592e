"""Which resource, file and line set each effective value. Worked out on demand."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from reconciler.diagnostics import Location
from reconciler.resolve.effective import FLEET_POOL, POOL_FIELDS, EffectiveGee
from reconciler.resolve.guardrails import COST_LIMIT, COST_SETTING, FILTERS, filter_permission
from reconciler.resolve.models import by_id
from reconciler.resolve.scopes import aliases_for, scope_guardrails, scope_keys
from reconciler.resolve.templates import Templates
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Model
from reconciler.resources.gee import GeeSpec
from reconciler.resources.guardrails import RULE_LISTS, Permission, RepoPermission
from reconciler.resources.kinds import GUARDRAIL_KINDS, Key
from reconciler.resources.variables import Credential

Path = tuple[str, ...]

COST_PATHS = ("guardrails", "resource_limits", COST_LIMIT), ("autonomous", COST_SETTING)
LADDER_PATHS = {
    "level": ("autonomous", "level"),
    "pr_workflow": ("autonomous", "pr_workflow"),
    "sandbox": ("runtime", "sandbox"),
    "memory_visibility": ("memory_visibility",),
}
# In place of a host's name in a path: what only `all` opens, which is every port.
DIRECT = "(direct)"
_ADDED_UP = (*RULE_LISTS, "call_rules")


class SpecLocation(NamedTuple):
    resource: Key
    path: Path
    """Within its spec."""

    def location(self, fleet: FleetView) -> Location:
        return fleet.resources[self.resource].places.locate(("spec", *self.path), key=True)

    def value(self, fleet: FleetView) -> Any:
        return value_at(fleet.spec(self.resource), self.path, only_declared=True)


def item_name(item: Any) -> Any:
    return getattr(item, "name", getattr(item, "url", item))


def value_at(node: Any, path: Path, *, only_declared: bool = False) -> Any:
    """A list's item goes by its value, name or URL. None where there is nothing."""
    for step in path:
        if isinstance(node, Model):
            node = None if only_declared and step not in node.model_fields_set else getattr(node, step, None)
        elif isinstance(node, dict):
            node = node.get(step)
        elif isinstance(node, tuple) and node and isinstance(node[0], str):
            node = step if step in node else None
        elif isinstance(node, tuple):
            node = next((item for item in node if item_name(item) == step), None)
        else:
            return None
    return node


class _Permissions:
    """One group's permissions in a Gee's scopes, with the `exclude` lists indexed by item."""

    def __init__(self, declared: list[tuple[SpecLocation, Permission]]) -> None:
        self._declared = [
            (source, permission)
            for source, permission in declared
            if permission.items or not permission.open_ended
        ]
        self._excluding: dict[str, list[int]] = defaultdict(list)
        self._others = []
        for position, (_, permission) in enumerate(self._declared):
            for item in permission.denied:
                self._excluding[item].append(position)
            if not permission.open_ended:
                self._others.append(position)
        self._excluded = tuple(self._excluding)

    def denying(self, name: str | None) -> list[SpecLocation]:
        if name is None or not self._declared:
            return [source for source, _ in self._declared]
        form = self._declared[0][1]
        items = [name, *form.wildcards_over(self._excluded, name)]
        if isinstance(form, RepoPermission):  # A URL has many spellings.
            items += [item for item in self._excluded if form.among((item,), name)]
        found = {position for item in items for position in self._excluding.get(item, ())}
        found.update(position for position in self._others if not self._declared[position][1].allows(name))
        return [self._declared[position][0] for position in sorted(found)]


class Provenance:
    """The sources of one Gee's values. No source means a default."""

    def __init__(self, fleet: FleetView, gee: EffectiveGee, templates: Templates | None = None) -> None:
        self.fleet, self.gee = fleet, gee
        self._templates = templates or Templates(fleet.resources)
        self.key = Key("Gee", gee.declared_as)
        # Strongest first.
        self.layers = [self.key, *(Key("GeeTemplate", name) for name in reversed(gee.templates))]
        self.scopes = [key for key in scope_keys(gee) if key in fleet.resources]
        self._permissions: dict[str, _Permissions] = {}

    @cached_property
    def own_spec(self) -> GeeSpec:
        return self._templates.own_spec(self.key)[0]

    def of(self, path: Path) -> list[SpecLocation]:
        if path in COST_PATHS:
            return self._limit(COST_PATHS[0], COST_PATHS)
        if path in LADDER_PATHS.values() and value_at(self.own_spec, path) != value_at(self.gee, path):
            return self._ceilings(path)
        if path[0] == "credentials" and path[2:] == ("hosts",):
            return self.binding(path[1])
        if path[0] == "guardrails":
            return self._guardrail(path)
        if path[0] in ("teams", "endeavors"):
            return list(self._membership(path))
        if path == ("owned_by",):
            return [SpecLocation(Key("Team", self.gee.owned_by), ("owns",))] if self.gee.owned_by else []
        if path[0] == "triggers":
            if path[1] not in self.gee.triggers:
                return []
            return [SpecLocation(Key("Trigger", path[1]), path[2:] or ("assign",))]
        if path[0] == "templates":
            return self._declared_in(self.layers, ("extends", path[1]))
        if path[0] in POOL_FIELDS:
            _, setter = self.fleet.fleet_caps.get(POOL_FIELDS[path[0]], (None, self.fleet.fleet_key))
            key = setter if path[1] == FLEET_POOL else Key.parse(path[1])
            keys = [key] if key in (*self.scopes, self.fleet.fleet_key) else []
            sources = (SpecLocation(key, (POOL_FIELDS[path[0]],)) for key in keys if key)
            return [source for source in sources if source.value(self.fleet) is not None]
        # A template's list, or its half of the schedule, may have been replaced since.
        return (value_at(self.own_spec, path) is not None and self.own(path)) or self._inherited(path)

    def _ceilings(self, path: Path) -> list[SpecLocation]:
        ceiling = ("guardrails", "ceilings", path[-1])
        if value_at(self.gee, ceiling) == value_at(self.gee, path):
            return self.of(ceiling)
        return self.limiting_hosts()

    def limiting_hosts(self) -> list[SpecLocation]:
        """The scopes whose `hosts` is not `all`."""
        return [source for source, hosts in self._permissions_of("hosts") if hosts.mode != "all"]

    def bindings(self) -> Iterator[tuple[SpecLocation, Credential]]:
        """Each place that binds a secret to hosts, even in a variable that the Gee overrides."""
        givers = [*self.layers, *(key for key in self.scopes if key.kind == "Team"), self.fleet.fleet_key]
        for key in filter(None, givers):
            spec = self.fleet.spec(key)
            for variable, credential in spec.credentials.items():
                if credential.hosts is not None:
                    yield SpecLocation(key, ("credentials", variable)), credential
            for server in getattr(spec, "mcp_servers", ()):
                source = SpecLocation(key, ("mcp_servers", server.name))
                yield from (
                    (source, credential) for credential in server.secrets if credential.hosts is not None
                )

    def binding(self, variable: str) -> list[SpecLocation]:
        """The places that bind the secret of one of its credentials."""
        secret = value_at(self.gee, ("credentials", variable, "secret"))
        return [source for source, credential in self.bindings() if credential.secret == secret]

    def denying(self, group: str, name: str | None = None) -> list[SpecLocation]:
        """The permissions and filters that deny this name or, with none, that deny anything."""
        if group not in self._permissions:
            self._permissions[group] = _Permissions(self._permissions_of(group))
        return self._permissions[group].denying(name)

    def _permissions_of(self, group: str) -> list[tuple[SpecLocation, Permission]]:
        path = ("guardrails", "permissions", group)
        found: list[tuple[SpecLocation, Permission]] = [
            (source, source.value(self.fleet)) for source in (*self.own(path), *self._in_scopes(path))
        ]
        if group == "models":
            return [
                (source, by_id(aliases_for(self.fleet, source.resource), models)) for source, models in found
            ]
        for narrowed, filter_path, mode in FILTERS:
            if narrowed == group:
                found += [
                    (s, filter_permission(self.own_spec, filter_path, mode)) for s in self.own(filter_path)
                ]
        return found

    @cached_property
    def _rules(self) -> dict[Path, list[SpecLocation]]:
        """Found in one pass, since a review may ask about every rule of every scope."""
        found: dict[Path, list[SpecLocation]] = defaultdict(list)
        for key in (*self.layers, *self.scopes):
            guardrails = scope_guardrails(key, self.fleet.spec(key))
            for field in _ADDED_UP:
                for rule in getattr(guardrails, field):
                    path = ("guardrails", field, item_name(rule))
                    found[path].append(SpecLocation(key, path[1:] if key.kind in GUARDRAIL_KINDS else path))
        return found

    def _declared_in(self, keys: list[Key | None] | list[Key], path: Path) -> list[SpecLocation]:
        sources = (
            SpecLocation(key, path[1:] if key.kind in GUARDRAIL_KINDS else path) for key in keys if key
        )
        return [source for source in sources if source.value(self.fleet) is not None]

    def own(self, *alternatives: Path) -> list[SpecLocation]:
        """The strongest of the Gee and its templates that sets any of these."""
        for layer in self.layers:
            if found := [source for path in alternatives for source in self._declared_in([layer], path)]:
                return found
        return []

    def _in_scopes(self, path: Path) -> list[SpecLocation]:
        return self._declared_in(self.scopes, path)

    def _inherited(self, path: Path) -> list[SpecLocation]:
        if path == ("mission",):
            return self.own(("autonomous", "guiding_mission"))
        if path == ("runtime", "timezone"):
            return self._declared_in([self.fleet.fleet_key], ("timezone",))
        if path[0] not in ("repos", "credentials", "env"):
            return []
        teams = [key for key in self.scopes if key.kind == "Team"]
        return self._declared_in(teams, path) or self._declared_in([self.fleet.fleet_key], path)

    def _guardrail(self, path: Path) -> list[SpecLocation]:
        if path[1] in _ADDED_UP:
            return self._rules.get(path, [])
        if path[1:] == ("permissions", "hosts", DIRECT):
            return self.limiting_hosts()
        if path[1] == "permissions":
            return self.denying(*path[2:])
        return self._limit(path, (path,))

    def _limit(self, path: Path, own_paths: tuple[Path, ...]) -> list[SpecLocation]:
        """Limits and ceilings: whichever scopes set the value that won."""
        winner = value_at(self.gee, path)
        candidates = self.own(*own_paths) + self._in_scopes(path)
        return [source for source in candidates if source.value(self.fleet) == winner]

    def _membership(self, path: Path) -> Iterator[SpecLocation]:
        yield from self._declared_in(self.layers, path)
        group = Key("Team" if path[0] == "teams" else "Endeavor", path[1])
        if group == Key("Team", self.gee.owned_by or ""):
            yield SpecLocation(group, ("owns",))
        if group in self.fleet.resources:
            for name in dict.fromkeys((self.gee.name, self.gee.declared_as)):
                yield from self._declared_in([group], ("gees", name))
            for team in self.gee.teams if group.kind == "Endeavor" else ():
                yield from self._declared_in([group], ("teams", team))
