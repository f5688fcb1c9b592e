"""What a rollback undid, value by value, and whether later manifests have changed any of it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reconciler.manifest.load import Declared
from reconciler.plan.records import digest
from reconciler.resources.kinds import Key

Resources = Mapping[Key, Declared]
Hold = dict[str, dict[str, list[str | None]]]
"""By KIND/NAME and then by address: digests of the values that count as unchanged, with None for absence."""

_IN_ORDER = {"extends", "args", "settings", "extra", "clusters"}


def hold_on(undone: Resources, restored: Resources, keys: Iterable[Key], also: Sequence[Resources]) -> Hold:
    """What differs among these resources. `also` are other versions that were there before the rollback."""
    hold: Hold = {}
    for key in keys:
        before, after, *others = (_values(fleet, key) for fleet in (undone, restored, *also))
        for address in sorted(before.keys() | after.keys()):
            if before.get(address) != after.get(address):
                versions = dict.fromkeys(values.get(address) for values in (before, *others))
                hold.setdefault(str(key), {})[address] = list(versions)
    return hold


def still_held(hold: Hold, proposed: Resources, running: Resources) -> Hold:
    """Empty if `proposed` has changed something that was undone, or would bring none of it back."""
    new_names = {
        Key(key.kind, name): key
        for key, declared in proposed.items()
        if (name := declared.resource.metadata.renamed_from) and str(key) not in hold
    }
    remaining: Hold = {}
    for name, addresses in hold.items():
        old_key = Key.parse(name)
        key = old_key if old_key in proposed else new_names.get(old_key, old_key)
        wanted, current = _values(proposed, key), _values(running, old_key if old_key in running else key)
        for address, unchanged in addresses.items():
            if wanted.get(address) not in unchanged:
                return {}
            if wanted.get(address) != current.get(address):
                remaining.setdefault(name, {})[address] = [wanted.get(address)]
    return remaining


def _values(fleet: Resources, key: Key) -> dict[str, str]:
    if key not in fleet:
        return {}
    document = fleet[key].resource.document()
    for field in ("name", "renamed_from"):
        document["metadata"].pop(field, None)
    return {json.dumps(path): _digest(value) for path, value in _leaves(document, ())}


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each item of a set stands alone, so that adding one tool does not count as changing another."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _leaves(inner, (*path, field))
    elif isinstance(value, list) and _IN_ORDER.isdisjoint(path):
        yield path, "a set"
        for item in value:
            label = item.get("name") or item.get("url") if isinstance(item, dict) else None
            yield from _leaves(item, (*path, label if isinstance(label, str) else _digest(item)))
    elif value is not None:
        yield path, value


def _digest(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())[:16]
