"""The ways in which git can own a file, and what counts as a difference in each."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from pydantic_core import to_json

from reconciler.layout.paths import MEMBER_KEYS
from reconciler.resources.kinds import Key
from reconciler.text import prose

KeyPath = tuple[str, ...]


class _Absent(Enum):
    ABSENT = "absent"


ABSENT = _Absent.ABSENT


class Mismatch(NamedTuple):
    path: KeyPath
    live: Any
    wanted: Any


def json_bytes(value: Any) -> bytes:
    return to_json(value, indent=2) + b"\n"


def _not_json(constant: str) -> None:
    raise ValueError(constant)


def read_json(data: bytes) -> Any:
    """The value, or the bytes themselves if they are not JSON that we could write back."""
    try:
        value = json.loads(data, parse_constant=_not_json)
        to_json(value)
    except (ValueError, RecursionError):
        return data
    return value


def same(first: Any, other: Any) -> bool:
    """JSON's equality, where true is not 1."""
    if isinstance(first, dict) and isinstance(other, dict):
        return first.keys() == other.keys() and all(same(value, other[key]) for key, value in first.items())
    if isinstance(first, list) and isinstance(other, list):
        return len(first) == len(other) and all(map(same, first, other))
    return bool(first == other) and isinstance(first, bool) == isinstance(other, bool)


def dig(node: Any, path: KeyPath) -> Any:
    for step in path:
        node = node.get(step, ABSENT) if isinstance(node, dict) else ABSENT
    return node


def members_in(config: bytes) -> list[Key]:
    """Those that a team's or an endeavor's config.json lists, as far as it can be read."""
    value = read_json(config)
    listed = {kind: dig(value, (key,)) for key, kind in MEMBER_KEYS.items()}
    return [Key(kind, str(n)) for kind, names in listed.items() if isinstance(names, list) for n in names]


def leaves(node: dict[str, Any], prefix: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in node.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*prefix, key))
        else:
            yield (*prefix, key), value


def put(node: dict[str, Any], path: KeyPath, value: Any) -> None:
    """Set a key, or with ABSENT remove it, and the mappings that this leaves empty."""
    step, rest = path[0], path[1:]
    if not rest:
        node[step] = value
    elif isinstance(node.get(step), dict) or value is not ABSENT:
        if not isinstance(node.get(step), dict):
            node[step] = {}
        put(node[step], rest, value)
    if node.get(step) is ABSENT or (rest and node.get(step) == {}):
        del node[step]


@dataclass(frozen=True)
class WholeFile:
    """Exact bytes."""

    content: Any
    executable: bool = False

    def read(self, live: bytes) -> Any:
        return live

    def written(self) -> bytes:
        return bytes(self.content)

    def holds(self, live: bytes | None) -> bool:
        return live is not None and same(self.read(live), self.content)


class TextFile(WholeFile):
    """Text, whatever its line ends, byte order mark and final newline."""

    def read(self, live: bytes) -> str:
        return prose(live.decode(errors="surrogateescape"))

    def written(self) -> bytes:
        return f"{self.content}\n".encode() if self.content else b""


class JsonFile(WholeFile):
    """A JSON value, whatever its spacing and key order."""

    def read(self, live: bytes) -> Any:
        return read_json(live)

    def written(self) -> bytes:
        return json_bytes(self.content)


class JsonText(TextFile):
    """JSON that a person wrote: written as they spelt it, and compared as a value."""

    def holds(self, live: bytes | None) -> bool:
        return super().holds(live) or (live is not None and same(read_json(live), read_json(self.written())))


class HashFile(TextFile):
    def read(self, live: bytes) -> str:
        return super().read(live).strip()

    def written(self) -> bytes:
        return str(self.content).encode()


@dataclass(frozen=True)
class KeyedFile:
    """A JSON object of which git owns some keys. A tuple is a set; an ABSENT key must not be there."""

    keys: dict[str, Any]

    def after(self, previous: "KeyedFile") -> "KeyedFile":
        """These keys, and the removal of those that only the previous version had."""
        return KeyedFile(_with_removals(self.keys, previous.keys))

    def mismatches(self, live: dict[str, Any]) -> list[Mismatch]:
        found = ((path, dig(live, path), wanted) for path, wanted in leaves(self.keys))
        return [Mismatch(*each) for each in found if not satisfies(each[1], each[2])]

    def written_over(self, live: dict[str, Any]) -> bytes:
        if not live:  # Every file of a first apply, which is worth a shorter way.
            return json_bytes(_present(self.keys))
        merged = json.loads(to_json(live))
        for path, _, wanted in self.mismatches(live):
            put(merged, path, wanted)
        return json_bytes(merged)

    def foreign(self, live: dict[str, Any]) -> dict[str, Any]:
        return _foreign(live, self.keys)


class SealedFile(KeyedFile):
    """Keyed, and hashed: any difference in its bytes is drift."""


def satisfies(live: Any, wanted: Any) -> bool:
    if isinstance(wanted, tuple):
        return isinstance(live, list) and all(isinstance(item, str) for item in live) and {*live} == {*wanted}
    return isinstance(live, dict) if wanted == {} else same(live, wanted)


def _present(keys: dict[str, Any]) -> dict[str, Any]:
    """Without the ABSENT ones, and the mappings that held only those."""
    kept = {}
    for key, value in keys.items():
        if isinstance(value, dict) and value:
            if inner := _present(value):
                kept[key] = inner
        elif value is not ABSENT:
            kept[key] = value
    return kept


def _with_removals(wanted: dict[str, Any], previous: dict[str, Any]) -> dict[str, Any]:
    keys = dict(wanted)
    for key, old in previous.items():
        if isinstance(old, dict) and old and isinstance(wanted.get(key, {}), dict):
            keys[key] = _with_removals(wanted.get(key, {}), old)
            if not keys[key] and key not in wanted:
                del keys[key]
        elif key not in wanted and old is not ABSENT:
            keys[key] = ABSENT
    return keys


def _foreign(live: dict[str, Any], owned: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, value in live.items():
        if key not in owned:
            kept[key] = value
        elif (
            isinstance(value, dict)
            and isinstance(owned[key], dict)
            and (inner := _foreign(value, owned[key]))
        ):
            kept[key] = inner
    return kept


OwnedFile = WholeFile | KeyedFile
