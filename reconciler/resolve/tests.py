"""A fleet's Tests, with the Gee and the Trigger that each one names found and checked."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError, Location, suggest
from reconciler.manifest.load import Declared, Manifests
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.resources.tests import EVENTS, TestSpec
from reconciler.text import listing

_GEE, _GIVEN, _TRIGGER = ("spec", "gee"), ("spec", "given"), ("spec", "given", "trigger")


class ResolvedTest(NamedTuple):
    name: str
    spec: TestSpec
    gee: str
    """The one that runs. For a pool, that is its first replica."""
    trigger: str | None
    place: Location


class TestResolver:
    def __init__(self, fleet: FleetView, renames: Mapping[Key, Key], manifests: Manifests) -> None:
        self._fleet, self._renames, self._manifests = fleet, renames, manifests
        self.problems: list[Diagnostic] = []

    def resolve(self) -> Iterator[ResolvedTest]:
        for key, declared in sorted(self._manifests.tests.items()):
            spec: TestSpec = declared.resource.spec
            if {spec.gee, spec.given.trigger} & self._manifests.unreadable:
                continue
            try:
                gee = self._gee(key, declared)
                trigger = None if spec.given.message else self._trigger(key, declared, gee)
            except GeeError as error:
                self.problems += error.diagnostics
            else:
                yield ResolvedTest(key.name, spec, gee, trigger, declared.at())

    def _current_name(self, named: Key, place: Location) -> str:
        if (new := self._renames.get(named)) is None:
            return named.name
        remedy = f"write '{new.name}' here before you remove renamed_from"
        self.problems.append(Diagnostic(f"{named} is now {new}", remedy, place, "warning"))
        return new.name

    def _gee(self, key: Key, declared: Declared) -> str:
        place, gees = declared.at(_GEE), self._fleet.outlines
        name = self._current_name(Key("Gee", declared.resource.spec.gee), place)
        if name in gees:
            return name
        if Key("Gee", name) in self._fleet.resources:
            return f"{name}-1"  # With no replicas there is none, and only running the Test says so.
        remedy = suggest(name, gees, f"declare Gee/{name}, or remove the Test")
        raise GeeError(f"{key} is for an unknown Gee '{name}'", remedy, place)

    def _trigger(self, key: Key, declared: Declared, gee: str) -> str | None:
        given, triggers = declared.resource.spec.given, self._fleet.triggers
        if gee not in self._fleet.outlines:
            return None
        assigned, events = list(self._fleet.outlines[gee].triggers), EVENTS[given.form]
        fitting = [name for name in assigned if set(events) & set(triggers[name].event)]
        if given.trigger is None:
            if len(fitting) == 1:
                return fitting[0]
            has_errors = any(problem.severity == "error" for problem in self._manifests.problems)
            if has_errors and not fitting:  # Its Trigger may be the one that has an error.
                return None
            raise GeeError(
                f"{key} needs one Trigger that gives {gee} {events[0]} events",
                f"set `trigger` to one of {listing(fitting)}" if fitting else "add one, or give a `message`",
                declared.at(_GIVEN),
            )
        place = declared.at(_TRIGGER)
        name = self._current_name(Key("Trigger", given.trigger), place)
        if name not in triggers:
            remedy = suggest(name, triggers, f"declare Trigger/{name}, or give a `message`")
            raise GeeError(f"{key} names an unknown Trigger '{name}'", remedy, place)
        if name not in assigned:
            raise GeeError(f"Trigger/{name} is not assigned to {gee}", "name one that is", place)
        if name not in fitting:
            message = (
                f"{key} gives `{given.form}`, and Trigger/{name} answers {listing(triggers[name].event)}"
            )
            raise GeeError(message, f"name one that answers {events[0]}", place)
        return name
