"""Which Gees an edit reaches: those that may now resolve otherwise, or get other warnings."""

from collections.abc import Collection, Iterable, Mapping

from reconciler.manifest.load import Declared
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.lint import loosely
from reconciler.resolve.lint_permissions import lists_names
from reconciler.resolve.outline import NAME_GROUPS, AnyGee, Spared, Summary, names_in, outline_of
from reconciler.resolve.references import SELECTOR_FIELD
from reconciler.resolve.selectors import Selectors
from reconciler.resources.kinds import Key, Resource
from reconciler.resources.specs import Selection, Selector


def reached_by(edited: Collection[Resource], summaries: Mapping[str, Summary]) -> set[str]:
    """The names of their manifests. `edited` holds each resource both as it was and as it is."""
    if any(resource.kind == "Fleet" for resource in edited):
        return set(summaries)
    if not edited:
        return set()
    written = [(selector, resource) for resource in edited for selector in _selectors(resource)]
    selectors = [selector for selector, _ in written]
    owners = {
        str(number): resource.metadata.owned_by
        for number, (_, resource) in enumerate(written)
        if resource.kind in SELECTOR_FIELD
    }
    exact = Selectors({str(number): selector for number, selector in enumerate(selectors)}, owners)
    # A Gee that nearly matches gets a warning.
    loose = Selectors({str(number): _loosened(selector) for number, selector in enumerate(selectors)}, owners)
    by_label = any(getattr(selector, "labels", None) for selector in selectors)
    templates = {resource.metadata.name for resource in edited if resource.kind == "GeeTemplate"}

    def is_reached(gee: AnyGee) -> bool:
        if not templates.isdisjoint(gee.templates) or exact.matching(gee):
            return True
        return by_label and bool(loose.matching(outline_of(gee)._replace(labels=loosely(gee.labels))))

    return {name for name, summary in summaries.items() if any(map(is_reached, summary.outlines))}


def _selectors(resource: Resource) -> Iterable[Selector]:
    name, spec = (resource.metadata.name,), resource.spec
    if resource.kind == "Gee":  # Its name may be that of another's replica.
        yield Selection.model_construct(gees=name)
    elif resource.kind == "Team":
        yield Selection.model_construct(teams=name, gees=spec.gees)
    elif resource.kind == "Endeavor":
        yield Selection.model_construct(endeavors=name, gees=spec.gees, teams=spec.teams)
    elif field := SELECTOR_FIELD.get(resource.kind):
        yield getattr(spec, field)


def _loosened(selector: Selector) -> Selector:
    return selector if selector == "all" else selector.model_copy(update={"labels": loosely(selector.labels)})


def in_undeclared_endeavors(summaries: Mapping[str, Summary], keys: Collection[Key]) -> set[str]:
    """What is said of those depends on the name of every endeavor."""
    return {
        name
        for name, summary in summaries.items()
        for gee in summary.outlines
        for endeavor in gee.direct_endeavors
        if Key("Endeavor", endeavor) not in keys
    }


def reached_by_names(fleet: ResolvedFleet, summaries: Mapping[str, Summary]) -> set[str]:
    """Spared Gees whose permissions may look like typos now, or no longer, since other Gees' names differ."""
    asking = {name for name, summary in fleet.spared.items() if summary.lists_names}
    before = (gee for summary in summaries.values() for gee in summary.outlines)
    return asking if asking and _names(before) != _names(fleet.outlines.values()) else set()


def _names(gees: Iterable[AnyGee]) -> set[tuple[str, str]]:
    return {(group, name) for gee in gees for group in NAME_GROUPS for name in names_in(gee, group)}


def spared_by(resources: Mapping[Key, Declared], known: ResolvedFleet) -> Spared | None:
    """The Gees that are the same with these resources as in a whole fleet. Their summaries have no findings.

    None if either has a rename, which changes what the names in other resources mean.
    """
    if known.in_a_rename or any(declared.resource.metadata.renamed_from for declared in resources.values()):
        return None
    edited: list[Resource] = []
    for key in resources.keys() | known.resources.keys():
        versions = [side[key].resource for side in (resources, known.resources) if key in side]
        if len(versions) == 1 or not same_resource(*versions):
            edited += versions
    summaries = {
        key.name: Summary(gees, (), _size(known, gees), lists_names=False)
        for key in known.resources
        if (gees := known.gees_of(key))
    }
    reached = reached_by(edited, summaries) | in_undeclared_endeavors(summaries, resources.keys())
    reached |= {resource.metadata.name for resource in edited if resource.kind == "Gee"}
    others = {name: summary for name, summary in summaries.items() if name not in reached}
    return Spared(others, resources.__getitem__, known.gees.__getitem__)


def same_resource(first: Resource, second: Resource) -> bool:
    """As written: `==` would take 1 for true, and a value that is left out for its default."""
    if first is second:
        return True
    return first.model_dump_json(exclude_unset=True) == second.model_dump_json(exclude_unset=True)


def _size(fleet: ResolvedFleet, gees: Iterable[AnyGee]) -> int:
    return sum(len(fleet.gees_json[gee.name]) for gee in gees)


def summaries_of(fleet: ResolvedFleet) -> dict[str, Summary]:
    """For a checked fleet. A Gee with `replicas: 0` gets none, since no outline shows what reaches it."""
    summaries = dict(fleet.spared)
    for key, declared in fleet.examined.items():
        if gees := fleet.gees_of(key):
            summaries[key.name] = Summary(
                [*map(outline_of, gees)],
                [*dict.fromkeys([*fleet.findings[key], *fleet.notes[key]])],
                _size(fleet, gees),
                lists_names(key, declared.resource.spec),
            )
    return summaries
