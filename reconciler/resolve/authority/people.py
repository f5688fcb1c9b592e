"""Who is given access to the console. It widens the fleet as a whole, so naming Gees cannot allow it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from reconciler.resolve.authority.verdicts import Reason
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.provenance import SpecLocation
from reconciler.resolve.references import KIND_OF_FIELD
from reconciler.resolve.selectors import Selectors, selects
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.resources.specs import AccessEntry, Selection, Selector
from reconciler.text import listing

_EVERYONE = "every Gee"


def access_given(
    before: FleetView | None,
    after: FleetView,
    moved: Mapping[Key, Key],
    changed: Sequence[tuple[EffectiveGee, EffectiveGee]],
) -> tuple[Reason, ...]:
    """`changed` pairs each Gee with what it has become: it may have moved under a selector that stayed."""
    if after.fleet_key is None:
        return ()
    place = SpecLocation(after.fleet_key, ("access",)).location(after)
    given: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for entry in after.settings.access:
        selecting = Selectors({"": entry.gees})
        selected = [(was, now) for was, now in changed if selecting.matching(now)]
        for person in _people(entry):
            earlier = before.settings.access if before else ()
            had = [given.gees for given in earlier if given.gives(entry.role) and person in _people(given)]
            if "all" in had:
                continue
            covered = Selectors({str(number): selector for number, selector in enumerate(had)})
            known = (_terms(selector, moved) for selector in had)
            if terms := _terms(_beyond(entry.gees, had, before), {}).difference(*known):
                given[entry.role, listing(sorted(terms)), f"set in {after.fleet_key}"].append(person)
            elif joined := sorted(now.name for was, now in selected if not covered.matching(was)):
                given[entry.role, listing(joined), "its `access` now selects them"].append(person)
    return tuple(
        Reason("wider", f"{role} of {gees}: {', '.join(people)}", why, str(after.fleet_key), *place[:2])
        for (role, gees, why), people in given.items()
    )


def _beyond(selector: Selector, had: Sequence[Selector], before: FleetView | None) -> Selector:
    """Without the terms that pick only from what the person had: more labels, or one Gee of their team."""
    if isinstance(selector, str) or before is None:
        return selector
    earlier = [selection for selection in had if not isinstance(selection, str)]
    within = any(old.labels and old.labels.items() <= selector.labels.items() for old in earlier)

    def was_covered(name: str) -> bool:
        replicas = (gee for gee in before.gees.values() if gee.declared_as == name)
        named = [before.gees[name]] if name in before.gees else list(replicas)
        return bool(named) and all(any(selects(old, gee) for old in earlier) for gee in named)

    gees = tuple(name for name in selector.gees if not (earlier and was_covered(name)))
    return selector.model_copy(update={"gees": gees, "labels": {} if within else selector.labels})


def _people(entry: AccessEntry) -> list[str]:
    return [*(f"user {name}" for name in entry.users), *(f"group {name}" for name in entry.groups)]


def _terms(selector: Selector, moved: Mapping[Key, Key]) -> set[str]:
    """A term counts even while it selects no one, since it covers the Gees that come later."""
    return {_EVERYONE} if isinstance(selector, str) else set(_spelled(selector, moved))


def _spelled(selection: Selection, moved: Mapping[Key, Key]) -> Iterator[str]:
    for field in ("gees", "teams", "endeavors"):
        keys = (Key(KIND_OF_FIELD[field], name) for name in getattr(selection, field))
        yield from (str(moved.get(key, key)) for key in keys)
    if selection.labels:
        yield f"Gees labelled {json.dumps(selection.labels, ensure_ascii=False)}"
