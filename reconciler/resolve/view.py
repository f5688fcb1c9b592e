"""What the applied fleet and a freshly resolved one have in common."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from reconciler.diagnostics import GeeError, NotFound, suggest
from reconciler.manifest.load import Declared
from reconciler.resolve.effective import POOL_FIELDS, EffectiveGee
from reconciler.resolve.outline import AnyGee
from reconciler.resolve.selectors import Selectors
from reconciler.resources.kinds import Key
from reconciler.resources.repos import repo_key
from reconciler.resources.specs import DEFAULT_FLEET, FleetSpec, ObjectiveSpec, Selector
from reconciler.resources.triggers import TriggerSpec

_PRIORITIES = ("critical", "high", "medium", "low")


class FleetView:
    resources: Mapping[Key, Declared]
    """What was declared. A replicated Gee is one resource."""
    gees: Mapping[str, EffectiveGee]
    members: Mapping[Key, tuple[str, ...]]
    """The Gees that each team and endeavor has directly."""

    @property
    def outlines(self) -> Mapping[str, AnyGee]:
        """Every Gee, as far as fleet-wide checks need it. Going through `gees` may cost much more."""
        return self.gees

    @cached_property
    def shared(self) -> list[Key]:
        """The resources that are not Gees, in order."""
        return sorted(key for key in self.resources if key.kind != "Gee")

    @cached_property
    def fleet_key(self) -> Key | None:
        return min((key for key in self.shared if key.kind == "Fleet"), default=None)

    @cached_property
    def settings(self) -> FleetSpec:
        return self.spec(self.fleet_key) if self.fleet_key else DEFAULT_FLEET

    @cached_property
    def fleet_caps(self) -> dict[str, tuple[float, Key | None]]:
        """By field: the lowest that the Fleet or a policy sets for the fleet's pool, and which sets it."""
        specs: dict[Key | None, Any] = {key: self.spec(key) for key in self.shared if key.kind == "Policy"}
        specs[self.fleet_key] = self.settings
        caps: dict[str, tuple[float, Key | None]] = {}
        for key, spec in specs.items():
            for field in POOL_FIELDS.values():
                cap = getattr(spec, field)
                if cap is not None and (field not in caps or cap < caps[field][0]):
                    caps[field] = cap, key
        return caps

    def fleet_cap(self, field: str) -> float | None:
        return self.fleet_caps[field][0] if field in self.fleet_caps else None

    @cached_property
    def objectives(self) -> dict[str, ObjectiveSpec]:
        """By priority, closed ones too."""
        found = [(key.name, self.spec(key)) for key in self.shared if key.kind == "Objective"]
        return dict(sorted(found, key=lambda item: (_PRIORITIES.index(item[1].priority), item[0])))

    @cached_property
    def triggers(self) -> dict[str, TriggerSpec]:
        return {key.name: self.spec(key) for key in self.shared if key.kind == "Trigger"}

    @cached_property
    def assignees(self) -> dict[str, list[str]]:
        """Each objective's Gees, whether or not it is closed."""
        found: dict[str, list[str]] = {name: [] for name in self.objectives}
        for gee in self.outlines.values() if found else ():
            for name in self._assignments.matching(gee):
                found[name].append(gee.name)
        return found

    def repos_for_each(self, objective: str) -> dict[str, list[str]]:
        """The URL of each repository that it has a child for, with the assignees that have that one."""
        urls: dict[str, str] = {}
        holders: dict[str, list[str]] = {}
        for name in sorted(self.assignees[objective]):
            for key, url in {repo_key(repo.url): repo.url for repo in self.gees[name].repos}.items():
                urls.setdefault(key, url)
                holders.setdefault(key, []).append(name)
        for_each = self.objectives[objective].for_each
        if for_each and for_each.repos != "all":
            urls = {repo_key(url): urls.get(repo_key(url), url) for url in for_each.repos}
        return {url: holders.get(key, []) for key, url in urls.items()}

    @cached_property
    def _assignments(self) -> Selectors:
        return self.selectors("Objective", {name: spec.assign for name, spec in self.objectives.items()})

    def owner_of(self, key: Key) -> str | None:
        """The Team in whose folder a resource is declared."""
        return self.resources[key].resource.metadata.owned_by

    def selectors(self, kind: str, by_name: Mapping[str, Selector]) -> Selectors:
        """Those of resources of one kind, each held to the folder that it is declared in."""
        return Selectors(by_name, {name: self.owner_of(Key(kind, name)) for name in by_name})

    def selected(self, selector: Selector, owner: str | None = None) -> frozenset[str]:
        """The names of its Gees. It is remembered, since the console asks on every page."""
        if (known := repr((selector, owner))) not in self._selections:
            index, everyone = Selectors({"": selector}, {"": owner}), selector == "all" and not owner
            names = (name for name in self.gees if everyone or index.matching(self.outlines[name]))
            self._selections[known] = frozenset(names)
        return self._selections[known]

    @cached_property
    def _selections(self) -> dict[str, frozenset[str]]:
        return {}

    def spec(self, key: Key) -> Any:
        return self.resources[key].resource.spec

    def gee(self, name: str) -> EffectiveGee:
        if name in self.gees:
            return self.gees[name]
        if f"{name}-1" in self.gees and self.gees[f"{name}-1"].declared_as == name:
            raise GeeError(f"'{name}' stands for several replicas", f"name one of them, such as {name}-1")
        remedy = suggest(name.rpartition("/")[2], self.gees, "`gee get gees` lists them")
        raise NotFound(f"unknown Gee '{name}'", remedy)

    def gee_id(self, name: str) -> str | None:
        """Before a Gee is applied, it has an id only if it declares one."""
        return self.gees[name].gee_id

    def siblings(self, gee: EffectiveGee) -> list[str]:
        together = {name for team in gee.teams for name in self.members[Key("Team", team)]}
        return sorted(together - {gee.name})

    def open_objectives(self, gee: AnyGee) -> list[str]:
        """Those assigned to it that git has not closed. Progress is runtime state."""
        return [name for name in self._assignments.matching(gee) if not self.objectives[name].closed]
