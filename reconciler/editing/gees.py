"""Edits to a Gee whose values can be written in more than one place."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from reconciler.diagnostics import Forbidden, Location
from reconciler.editing.draft import Draft
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.guardrails import COST_LIMIT, NUMERIC_LIMITS
from reconciler.resolve.provenance import COST_PATHS, Path, Provenance, SpecLocation
from reconciler.resources.base import MAX_NAME_LENGTH, as_name
from reconciler.resources.kinds import API_VERSION, Key

ACTIONS = "max_actions_per_activation"
# The limits that gee enforces, each with its place in a Gee's spec.
LIMIT_PATHS: dict[str, Path] = {
    ACTIONS: ("autonomous", ACTIONS),
    **{
        name: ("guardrails", "resource_limits", name)
        for name in NUMERIC_LIMITS
        if name != "max_emails_per_activation"
    },
}


def own_key(gee: EffectiveGee) -> Key:
    return Key("Gee", gee.declared_as)


def set_own_limit(draft: Draft, gee: EffectiveGee, name: str, value: object) -> None:
    """In its own manifest, so that no other Gee of its template changes."""
    spellings = COST_PATHS if name == COST_LIMIT else (LIMIT_PATHS[name],)
    written = [path for path in spellings if SpecLocation(own_key(gee), path).value(draft.fleet) is not None]
    for path in written or spellings[:1]:
        draft.set(own_key(gee), path, value)


def guardrail_keys(words: str) -> Iterator[Key]:
    """The names that a Guardrail which gee writes may take, best first."""
    stem = as_name(words)[: MAX_NAME_LENGTH - 4].rstrip("-")
    return (Key("Guardrail", stem if number == 1 else f"{stem}-{number}") for number in count(1))


def add_guardrail(draft: Draft, key: Key, spec: dict[str, Any], after: Location) -> None:
    document = {"apiVersion": API_VERSION, "kind": key.kind, "metadata": {"name": key.name}, "spec": spec}
    draft.create(document, after)


def leave(draft: Draft, gee: EffectiveGee, field: str, group: str, *, through_templates: bool = True) -> None:
    """A team or an endeavor, on whichever side the membership is declared."""
    for key, (*path, item) in Provenance(draft.fleet, gee).of((field, group)):
        if item == "owns" and not path:
            place = SpecLocation(key, (item,)).location(draft.fleet)
            raise Forbidden(
                f"{own_key(gee)} cannot leave {key}, in whose folder it is declared (`owns`, at {place})",
                "move its manifest out of that folder",
            )
        if through_templates or key.kind != "GeeTemplate":
            draft.remove_item(key, tuple(path), item)
