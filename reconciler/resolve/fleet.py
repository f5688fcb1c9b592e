"""Resolution of a whole fleet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain
from operator import itemgetter

from reconciler.diagnostics import Diagnostic, in_reading_order
from reconciler.manifest.limits import Allowance
from reconciler.manifest.load import Declared, Manifests
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.grants import held_to_permissions
from reconciler.resolve.later_fields import unused
from reconciler.resolve.lazy import Lazy
from reconciler.resolve.notes import gee_notes, overbooked_pools
from reconciler.resolve.outline import AnyGee, Spared
from reconciler.resolve.provenance import Provenance
from reconciler.resolve.references import (
    check_dependencies,
    check_references,
    check_renames,
    follow_renames,
    renames,
    replica_names,
)
from reconciler.resolve.scopes import Scopes
from reconciler.resolve.templates import Templates
from reconciler.resolve.tests import TestResolver
from reconciler.resolve.view import FleetView
from reconciler.resources.base import MAX_NAME_LENGTH
from reconciler.resources.kinds import Key

_REPLICAS = ("spec", "replicas")


class ResolvedFleet(FleetView):
    """It resolves as far as it can, so that `problems` holds them all. With an error, use nothing else.

    With `spared`, the manifests lack those Gees, and their summaries stand in for them.
    """

    members: dict[Key, tuple[str, ...]]

    def __init__(self, manifests: Manifests, spared: Spared | None = None) -> None:
        self.problems = list(manifests.problems)
        self.spared = spared.summaries if spared else {}
        self.examined = dict(sorted(manifests.resources.items()))
        """The resources that are not spared."""
        self.resources = self._with_spared(spared) if spared else self.examined
        self._allowance = Allowance()
        self.replicas = self._name_replicas()
        names = {name for group in self.replicas.values() for name in group}
        self.problems += check_renames(self.examined, names | self.spared.keys())
        self.renames = {
            old: new
            for old, new in renames(self.examined).items()
            if old not in self.resources and not (old.kind == "Gee" and old.name in names)
        }
        self.in_a_rename = {
            key for key, declared in self.examined.items() if declared.resource.metadata.renamed_from
        }
        """The resources that are renamed, or that name something by its old name."""
        if self.renames:
            self._follow_renames()
            if spared:  # It remembers those that were read with the old names.
                self.resources = self._with_spared(spared)
        self.gees_json: dict[str, str] = {}
        self.findings: dict[Key, list[Diagnostic]] = defaultdict(list)
        """The warnings and notes of examined Gees. `checked_fleet` adds those of lint."""
        self.gees = self.examined_gees = dict(sorted(self._resolve_gees(), key=itemgetter(0)))
        self._outlines: Mapping[str, AnyGee] = self.gees
        if spared:
            self._add_spared_gees(spared)
        self.members = self._members()
        endeavors = {key.name for key in self.members if key.kind == "Endeavor"}
        self.problems += check_references(
            self.examined, names | self.spared.keys(), endeavors, manifests.unreadable
        )
        self.problems += check_dependencies(self.examined)
        self.problems += self._singletons()
        self.declared_tests = manifests.tests
        resolver = TestResolver(self, self.renames, manifests)
        self.tests = {test.name: test for test in resolver.resolve()}
        self.problems += resolver.problems

    @property
    def outlines(self) -> Mapping[str, AnyGee]:
        return self._outlines

    def gees_of(self, key: Key) -> list[EffectiveGee]:
        """Those that an examined resource makes."""
        return [self.examined_gees[name] for name in self.replicas[key.name]] if key.kind == "Gee" else []

    @cached_property
    def notes(self) -> dict[Key, list[Diagnostic]]:
        """On each examined resource, beside those in `findings`."""
        templates = Templates(self.resources)
        return {
            key: [note for gee in self.gees_of(key) for note in gee_notes(Provenance(self, gee, templates))]
            for key in self.examined
        }

    def all_notes(self) -> tuple[Diagnostic, ...]:
        """`validate` shows them, and so does every plan that changes something."""
        kept = (summary.findings for summary in self.spared.values())
        found = chain(*self.findings.values(), *self.notes.values(), *kept, overbooked_pools(self))
        return in_reading_order(diagnostic for diagnostic in found if diagnostic.severity == "note")

    def keep_gees_of(self, applied: FleetView) -> None:
        """For a repair, which must change no Gee, even one that this version of gee resolves differently."""
        self.examined_gees = dict(applied.gees)
        self.gees = self._outlines = self.examined_gees
        self.gees_json = {name: gee.model_dump_json(exclude=unused(gee)) for name, gee in self.gees.items()}

    def _with_spared(self, spared: Spared) -> Mapping[Key, Declared]:
        keys = sorted([*self.examined, *(Key("Gee", name) for name in self.spared)])
        return Lazy(lambda: keys, lambda key: self.examined.get(key) or spared.declared(key))

    def _add_spared_gees(self, spared: Spared) -> None:
        outlines = {outline.name: outline for summary in self.spared.values() for outline in summary.outlines}
        self._outlines = dict(sorted((outlines | self.examined_gees).items(), key=itemgetter(0)))
        self.gees = Lazy(self._outlines.keys, lambda name: self.examined_gees.get(name) or spared.gee(name))

    def _name_replicas(self) -> dict[str, list[str]]:
        """Each declared Gee's name, and the names of the Gees that it makes."""
        groups = {
            name: [outline.name for outline in summary.outlines] for name, summary in self.spared.items()
        }
        size = sum(summary.size for summary in self.spared.values())
        self._allowance.spend(size=size, resources=sum(map(len, groups.values())))
        for declared in self.examined.values():
            replicas = getattr(declared.resource.spec, "replicas", None)
            if not self._allowance.spend(resources=replicas or 1):
                raise self._allowance.refusal(declared.at(_REPLICAS))
        for key, declared in self.examined.items():
            if key.kind == "Gee":
                groups[key.name] = replica_names(key.name, declared.resource.spec.replicas)
                if declared.resource.spec.replicas:
                    self.problems += self._check_replicas(key, groups[key.name])
        return groups

    def _check_replicas(self, key: Key, names: list[str]) -> Iterator[Diagnostic]:
        declared = self.resources[key]
        if len(names[-1]) > MAX_NAME_LENGTH:
            message = f"the replica name '{names[-1]}' is longer than {MAX_NAME_LENGTH}"
            yield Diagnostic(message, "shorten the Gee's name", declared.at(_REPLICAS))
        for name in names:
            if clash := self.resources.get(Key("Gee", name)):
                message = f"duplicate resource Gee/{name}: a replica of {key}, and declared at {clash.at()}"
                yield Diagnostic(message, "rename one of them", declared.at(_REPLICAS))

    def _follow_renames(self) -> None:
        for key, declared in self.examined.items():
            if team := self.renames.get(Key("Team", declared.resource.metadata.owned_by or "")):
                self.examined[key] = declared._replace(resource=declared.resource.in_folder_of(team.name))
            self.examined[key], warnings = follow_renames(self.examined[key], self.renames)
            self.problems += warnings
            self.in_a_rename.update([key] if warnings else [])

    def _resolve_gees(self) -> Iterator[tuple[str, EffectiveGee]]:
        templates, scopes = Templates(self.resources), Scopes(self, self.problems)
        for key, declared in self.examined.items():
            if key.kind == "GeeTemplate":
                templates.check(key)
            elif key.kind == "Gee":
                spec, lineage = templates.own_spec(key)
                for name in self.replicas[key.name]:
                    gee = scopes.resolve(name, declared.resource.metadata, spec, lineage)
                    gee = held_to_permissions(self, gee, templates, self.findings[key])
                    self.gees_json[name] = gee.model_dump_json(exclude=unused(gee) or None)
                    if not self._allowance.spend(size=len(self.gees_json[name])):
                        raise self._allowance.refusal(declared.at())
                    yield name, gee
        found = chain(*self.findings.values())
        self.problems += [
            *templates.problems,
            *(diagnostic for diagnostic in found if diagnostic.severity != "note"),
        ]

    def _members(self) -> dict[Key, tuple[str, ...]]:
        members: dict[Key, list[str]] = {key: [] for key in self.shared if key.kind in ("Team", "Endeavor")}
        for gee in self.outlines.values():
            for kind, names in (("Team", gee.teams), ("Endeavor", gee.direct_endeavors)):
                for name in names:
                    members.setdefault(Key(kind, name), []).append(gee.name)
        return {key: tuple(names) for key, names in members.items()}

    def _singletons(self) -> Iterator[Diagnostic]:
        for key, declared in self.examined.items():
            if key.kind == "Fleet" and key != self.fleet_key:
                message = f"{key} is a second Fleet, beside {self.fleet_key}"
                yield Diagnostic(message, "keep one; a home has one Fleet", declared.at())
        holders: dict[tuple[str, object], AnyGee] = {}
        for gee in self.outlines.values():
            for field, what in (("is_prime", "are both prime"), ("gee_id", "have the same gee_id")):
                value = getattr(gee, field)
                if value and (first := holders.setdefault((field, value), gee)) is not gee:
                    place = self.resources[Key("Gee", gee.declared_as)].at(("spec", field))
                    both = f"Gees '{first.name}' and '{gee.declared_as}'"
                    if first.declared_as == gee.declared_as:
                        both = f"two replicas of '{gee.declared_as}'"
                    yield Diagnostic(f"{both} {what}", f"keep {field} on one Gee", place)


def successor(fleet: FleetView, gee: EffectiveGee) -> EffectiveGee | None:
    """What a Gee of another version is in this one. The first replica stands for a Gee that has none."""
    renames = fleet.renames if isinstance(fleet, ResolvedFleet) else {}
    name, declared = (
        renames.get(Key("Gee", name), Key("Gee", name)).name for name in (gee.name, gee.declared_as)
    )
    if name in fleet.gees or gee.name not in (gee.declared_as, f"{gee.declared_as}-1"):
        return fleet.gees.get(name)
    firsts = (fleet.gees.get(name) for name in (declared, f"{declared}-1"))
    return next((replica for replica in firsts if replica and replica.declared_as == declared), None)
