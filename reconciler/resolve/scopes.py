"""One Gee's scopes, folded into its effective values."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from reconciler.diagnostics import Diagnostic
from reconciler.resolve.effective import BLANK_GEE, FLEET_POOL, POOL_FIELDS, EffectiveGee
from reconciler.resolve.guardrails import COST_SETTING, lower_rung, meet, own_guardrails
from reconciler.resolve.models import with_model_ids
from reconciler.resolve.outline import AnyGee
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Secret
from reconciler.resources.gee import GeeSpec, Profile
from reconciler.resources.guardrails import NO_GUARDRAILS, Guardrails, Sandbox
from reconciler.resources.kinds import GUARDRAIL_KINDS, Key, Metadata
from reconciler.resources.repos import Repo
from reconciler.resources.specs import DEFAULT_FLEET, FleetSpec

_SHARED_FIELDS = {*Profile.model_fields, "gee_id", "is_prime"}


def scope_keys(gee: AnyGee) -> list[Key]:
    """Its scopes other than itself."""
    groups = ("Team", gee.teams), ("Endeavor", gee.endeavors), ("Guardrail", gee.selected_by)
    return [Key(kind, name) for kind, names in (*groups, ("Policy", gee.policies)) for name in names]


def scope_guardrails(key: Key, spec: Any) -> Guardrails:
    return spec if key.kind in GUARDRAIL_KINDS else spec.guardrails  # type: ignore[no-any-return]


def guardrails_path(key: Key) -> tuple[str, ...]:
    return ("spec",) if key.kind in GUARDRAIL_KINDS else ("spec", "guardrails")


def aliases_for(fleet: FleetView, scope: Key) -> FleetSpec:
    """A pull request can repoint the Fleet's aliases, so a policy does not go by them."""
    return DEFAULT_FLEET if scope.kind == "Policy" else fleet.settings


def sandbox_ceiling(guardrails: Guardrails) -> Sandbox | None:
    """Without a sandbox, nothing would hold a Gee to its hosts."""
    ceiling = guardrails.ceilings.sandbox
    return (
        ceiling if guardrails.permissions.hosts.mode == "all" else lower_rung("sandbox", ceiling, "networked")
    )


def _essence(entry: object) -> object:
    """Teams need not agree on a credential's hosts, since it is bound to those that they have in common."""
    return entry.secret if isinstance(entry, Secret) else entry


class Scopes:
    """Knows who lists whom, and resolves one Gee at a time."""

    def __init__(self, fleet: FleetView, problems: list[Diagnostic]) -> None:
        self.fleet, self.problems = fleet, problems
        self._listed_by: dict[tuple[str, Key], set[str]] = defaultdict(set)
        self._guardrails = fleet.selectors(
            "Guardrail",
            {key.name: fleet.spec(key).applies_to for key in fleet.shared if key.kind == "Guardrail"},
        )
        self._policies = tuple(key.name for key in fleet.shared if key.kind == "Policy")
        self._triggers = fleet.selectors(
            "Trigger", {name: spec.assign for name, spec in fleet.triggers.items()}
        )
        self._listening = {name: spec.listening() for name, spec in fleet.triggers.items()}
        self._met: dict[tuple[Key, ...], Guardrails] = {}
        self._effective: dict[tuple[str, tuple[Key, ...]], Guardrails] = {}
        for key in fleet.shared:
            if key.kind in ("Team", "Endeavor"):
                spec = fleet.spec(key)
                listed = [Key("Gee", name) for name in spec.gees]
                for member in (*listed, *(Key("Team", name) for name in getattr(spec, "teams", ()))):
                    self._listed_by[key.kind, member].add(key.name)

    def resolve(
        self, name: str, metadata: Metadata, spec: GeeSpec, templates: tuple[str, ...]
    ) -> EffectiveGee:
        """With all that its scopes offer it. `grants.py` then takes away what its permissions deny."""
        # The rest are at their defaults, which BLANK_GEE has too.
        own = {field: getattr(spec, field) for field in spec.model_fields_set & _SHARED_FIELDS}
        place = self._membership(name, metadata, spec)
        gee = BLANK_GEE.model_copy(update=own | place | {"templates": templates, "policies": self._policies})
        if selected_by := self._guardrails.matching(gee):
            gee = gee.model_copy(update={"selected_by": tuple(selected_by)})
        scopes = tuple(key for key in scope_keys(gee) if key in self.fleet.resources)
        guardrails = self._effective_guardrails(own_guardrails(spec), scopes)
        teams = [key for key in scopes if key.kind == "Team"]
        return gee.model_copy(
            update=self._capped(spec, guardrails)
            | {
                "mission": spec.autonomous.guiding_mission if spec.mission is None else spec.mission,
                "guardrails": guardrails,
                "repos": self._repos(gee, teams),
                "credentials": self._variables(gee, "credentials", teams),
                "env": self._variables(gee, "env", teams),
                **{kind: self._pools(scopes, field) for kind, field in POOL_FIELDS.items()},
                "triggers": {name: self._listening[name] for name in self._triggers.matching(gee)},
            }
        )

    def _listing(self, kind: str, members: Iterable[Key]) -> set[str]:
        return {group for member in members for group in self._listed_by.get((kind, member), ())}

    def _membership(self, name: str, metadata: Metadata, spec: GeeSpec) -> dict[str, Any]:
        selves = Key("Gee", name), Key("Gee", metadata.name)
        declared_teams = (
            team
            for team in (*spec.teams, metadata.owned_by or "")
            if Key("Team", team) in self.fleet.resources
        )
        teams = self._listing("Team", selves).union(declared_teams)
        direct = self._listing("Endeavor", selves).union(spec.endeavors)
        through_teams = self._listing("Endeavor", (Key("Team", team) for team in teams))
        return {
            "name": name,
            "declared_as": metadata.name,
            "labels": metadata.labels,
            "owned_by": metadata.owned_by,
            "teams": tuple(sorted(teams)),
            "direct_endeavors": tuple(sorted(direct)),
            "endeavors": tuple(sorted(direct | through_teams)),
        }

    def _effective_guardrails(self, own: Guardrails, scopes: tuple[Key, ...]) -> Guardrails:
        """Gees that are alike share one result. A model's JSON is much quicker to compare than the model."""
        if (alike := (own.model_dump_json(), scopes)) not in self._effective:
            self._effective[alike] = meet(with_model_ids(self.fleet.settings, own), self._meet_of(scopes))
        return self._effective[alike]

    def _meet_of(self, scopes: tuple[Key, ...]) -> Guardrails:
        """By halves. One at a time, the rules so far would be sorted again for each scope."""
        if not scopes:
            return NO_GUARDRAILS
        if len(scopes) == 1:
            (key,) = scopes
            return with_model_ids(aliases_for(self.fleet, key), scope_guardrails(key, self.fleet.spec(key)))
        if scopes not in self._met:
            half = len(scopes) // 2
            self._met[scopes] = meet(self._meet_of(scopes[:half]), self._meet_of(scopes[half:]))
        return self._met[scopes]

    def _capped(self, spec: GeeSpec, guardrails: Guardrails) -> dict[str, Any]:
        ceilings = guardrails.ceilings
        autonomous = {
            "level": lower_rung("level", spec.autonomous.level, ceilings.level),
            "pr_workflow": lower_rung("pr_workflow", spec.autonomous.pr_workflow, ceilings.pr_workflow),
            COST_SETTING: guardrails.resource_limits.max_cost_usd_per_activation,
        }
        runtime = {
            "sandbox": lower_rung("sandbox", spec.runtime.sandbox, sandbox_ceiling(guardrails)),
            "timezone": spec.runtime.timezone or self.fleet.settings.timezone,
        }
        return {
            "autonomous": spec.autonomous.model_copy(update=autonomous),
            "runtime": spec.runtime.model_copy(update=runtime),
            "memory_visibility": lower_rung(
                "memory_visibility", spec.memory_visibility, ceilings.memory_visibility
            ),
        }

    def _pools(self, scopes: tuple[Key, ...], field: str) -> dict[str, float]:
        caps = {
            str(key): getattr(self.fleet.spec(key), field, None) for key in scopes if key.kind != "Policy"
        }
        caps[FLEET_POOL] = self.fleet.fleet_cap(field)
        return {scope: cap for scope, cap in caps.items() if cap is not None}

    def _repos(self, gee: EffectiveGee, teams: list[Key]) -> tuple[Repo, ...]:
        offers = {team: {repo.url: repo for repo in self.fleet.spec(team).repos} for team in teams}
        repos = self._settle(gee, "repos", {repo.url: repo for repo in gee.repos}, offers)
        return tuple(repos[url] for url in sorted(repos))

    def _variables(self, gee: EffectiveGee, field: str, teams: list[Key]) -> dict[str, Any]:
        offers = {team: getattr(self.fleet.spec(team), field) for team in teams}
        settled = getattr(self.fleet.settings, field) | self._settle(gee, field, getattr(gee, field), offers)
        return dict(sorted(settled.items()))

    def _settle(
        self, gee: EffectiveGee, field: str, own: dict[str, Any], offers: dict[Key, dict[str, Any]]
    ) -> dict[str, Any]:
        """The Gee's own entries, and its teams' where it has none. Teams must agree on those."""
        settled = dict(own)
        offered_by: dict[str, Key] = {}
        for team, entries in offers.items():
            for name in entries.keys() - own.keys():
                first = offered_by.setdefault(name, team)
                if _essence(settled.setdefault(name, entries[name])) != _essence(entries[name]):
                    self.problems.append(
                        Diagnostic(
                            f"{first} and {team} disagree on {name} for Gee/{gee.declared_as}",
                            f"make them agree, or settle it in the Gee's own `{field}`",
                            self.fleet.resources[team].at(("spec", field, name)),
                        )
                    )
        return settled
