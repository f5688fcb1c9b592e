"""The names by which resources refer to each other: checking them, and following renames."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from reconciler.diagnostics import Diagnostic, FieldPath, Location, nearest, suggest
from reconciler.manifest.load import Declared
from reconciler.manifest.nodes import YamlDocument
from reconciler.resources.flights import in_dependency_order
from reconciler.resources.kinds import Key, Resource, from_document
from reconciler.resources.specs import Selector

KIND_OF_FIELD = {
    "gees": "Gee",
    "teams": "Team",
    "endeavors": "Endeavor",
    "extends": "GeeTemplate",
    "depends_on": "Objective",
}
_FIELDS = {
    "Gee": ("teams", "endeavors", "extends"),
    "GeeTemplate": ("teams", "endeavors", "extends"),
    "Team": ("gees",),
    "Endeavor": ("gees", "teams"),
    "Objective": ("depends_on",),
}
SELECTOR_FIELD = {"Guardrail": "applies_to", "Objective": "assign", "Trigger": "assign"}
# Looking for the nearest of thousands of names is slow, so only the first few errors get one.
_MOST_SUGGESTIONS = 30


class Reference(NamedTuple):
    target: Key
    path: FieldPath


def selectors_of(resource: Resource) -> Iterator[tuple[FieldPath, Selector]]:
    if field := SELECTOR_FIELD.get(resource.kind):
        yield ("spec", field), getattr(resource.spec, field)
    for entries in ("notify", "access") if resource.kind == "Fleet" else ():
        for number, entry in enumerate(getattr(resource.spec, entries)):
            yield ("spec", entries, number, "gees"), entry.gees
    if resource.kind == "Fleet" and resource.spec.sms and resource.spec.sms.gees:
        yield ("spec", "sms", "gees"), resource.spec.sms.gees


def references(resource: Resource) -> Iterator[Reference]:
    for field in _FIELDS.get(resource.kind, ()):
        yield from _named_in(resource.spec, ("spec",), field)
    for path, selector in selectors_of(resource):
        for field in ("gees", "teams", "endeavors"):
            yield from _named_in(selector, path, field)


def _named_in(holder: object, path: FieldPath, field: str) -> Iterator[Reference]:
    for name in getattr(holder, field, ()):
        yield Reference(Key(KIND_OF_FIELD[field], name), (*path, field, name))


def replica_names(name: str, replicas: int | None) -> list[str]:
    return [name] if replicas is None else [f"{name}-{number}" for number in range(1, replicas + 1)]


def check_references(
    resources: Mapping[Key, Declared], gee_names: set[str], endeavors: set[str], unreadable: frozenset[str]
) -> Iterator[Diagnostic]:
    """`endeavors` are those that some Gee joins, declared or not."""
    known: dict[str, set[str]] = {kind: set() for kind in KIND_OF_FIELD.values()} | {"Gee": set(gee_names)}
    for key in resources:
        known.get(key.kind, set()).add(key.name)
    errors = 0
    near_endeavor = cache(lambda name: nearest(name, known["Endeavor"], 0.75))
    for key, declared in resources.items():
        for (kind, name), path in references(declared.resource):
            if name in known[kind] or name in unreadable:
                continue
            if kind == "Endeavor" and path[1] == "endeavors":
                yield _undeclared_endeavor(key, name, near_endeavor(name))._replace(
                    location=declared.at(path)
                )
            elif kind != "Endeavor" or name not in endeavors:
                errors += 1
                remedy = f"declare {kind}/{name}, or remove it here"
                if errors <= _MOST_SUGGESTIONS:
                    remedy = suggest(name, known[kind], remedy)
                yield Diagnostic(f"{key} lists an unknown {kind} '{name}'", remedy, _place(declared, path))


def _place(declared: Declared, path: FieldPath) -> Location:
    """The Fleet's lists are kept sorted, so the entry is looked for among them as they were written."""
    if declared.resource.kind != "Fleet" or path[1] == "sms" or not isinstance(declared.places, YamlDocument):
        return declared.at(path)
    _, entries, _, _, field, name = path
    for number, entry in enumerate(declared.places.root["spec"][entries]):
        if isinstance(selector := entry.get("gees"), dict) and name in (selector.get(field) or ()):
            return declared.at(("spec", entries, number, *path[3:]))
    return declared.at(path[:2])


def _undeclared_endeavor(key: Key, name: str, match: str | None) -> Diagnostic:
    if match:
        return Diagnostic(
            f"{key} lists an unknown Endeavor '{name}', and a typo would escape guardrails",
            f"did you mean '{match}'? If it is another endeavor, declare it",
        )
    message = f"Endeavor '{name}' is not declared, so it is created with no guardrails"
    return Diagnostic(message, f"declare Endeavor/{name}", severity="warning")


def check_dependencies(resources: Mapping[Key, Declared]) -> Iterator[Diagnostic]:
    needs = {
        key.name: resources[key].resource.spec.depends_on for key in resources if key.kind == "Objective"
    }
    try:
        in_dependency_order(needs)
    except ValueError as error:
        message, _, remedy = str(error).partition("\n")
        place = resources[Key("Objective", message.split()[-1])].at(("spec", "depends_on"))
        yield Diagnostic(message, remedy, place)


def renames(resources: Mapping[Key, Declared]) -> dict[Key, Key]:
    """Old key to new, replicas included."""
    moved: dict[Key, Key] = {}
    for key, declared in resources.items():
        if old := declared.resource.metadata.renamed_from:
            moved[Key(key.kind, old)] = key
            for number in range(1, min(getattr(declared.resource.spec, "replicas", 0) or 0, 10**5) + 1):
                moved[Key("Gee", f"{old}-{number}")] = Key("Gee", f"{key.name}-{number}")
    return moved


def check_renames(resources: Mapping[Key, Declared], gee_names: set[str]) -> Iterator[Diagnostic]:
    claimed: dict[Key, Key] = {}
    for key, declared in sorted(resources.items()):
        if not (name := declared.resource.metadata.renamed_from):
            continue
        old, place = Key(key.kind, name), declared.at(("metadata", "renamed_from"))
        if old in resources or (key.kind == "Gee" and name in gee_names):
            remedy = f"remove {old}, or remove renamed_from"
            yield Diagnostic(f"{key} is renamed from '{name}', which is still declared", remedy, place)
        elif claimed.setdefault(old, key) != key:
            yield Diagnostic(f"{key} and {claimed[old]} are both renamed from '{name}'", "keep one", place)


def follow_renames(declared: Declared, moved: Mapping[Key, Key]) -> tuple[Declared, list[Diagnostic]]:
    """The resource with old names replaced by new ones, and a warning for each."""
    stale = [reference for reference in references(declared.resource) if reference.target in moved]
    if not stale:
        return declared, []
    document, warnings = declared.resource.document(), []
    for target, path in stale:
        names: Any = document
        for step in path[:-1]:
            names = names[step]
        names[names.index(target.name)] = moved[target].name
        remedy = f"write '{moved[target].name}' here before you remove renamed_from"
        warnings.append(
            Diagnostic(f"{target} is now {moved[target]}", remedy, _place(declared, path), "warning")
        )
    return declared._replace(resource=from_document(document)), warnings
