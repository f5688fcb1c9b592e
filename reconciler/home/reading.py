"""Stored manifests and units as models again. One that this gee does not wholly know is refused."""

import marshal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from reconciler.diagnostics import GeeError
from reconciler.home.store import UPGRADE, Snapshot, from_newer_gee
from reconciler.layout.units import Unit
from reconciler.plan.records import Row
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.kinds import STORED_KINDS, Key, Resource, from_document

# Many Gees have the same in these. One copy for them all saves most of a large fleet's memory.
_ALIKE = ("guardrails", "autonomous", "runtime", "agents", "skills", "mcp", "repos")


def check_revision(snapshot: Snapshot) -> None:
    """Units are read only as they are needed, and one that is never read may still bind a Gee."""
    if snapshot.revision:
        kinds = {key.partition("/")[0] for key in snapshot.shared_rows}
        if unknown := kinds - STORED_KINDS.keys():
            raise from_newer_gee(f"revision {snapshot.number} of {snapshot.store.home}", unknown)


def read_row(fields: dict[str, Any], subject: object) -> Row:
    if unknown := fields.keys() - Row._fields:
        raise from_newer_gee(subject, unknown)
    return Row(**fields)


def read_document(document: dict[str, Any], subject: object) -> Resource:
    if document["kind"] not in STORED_KINDS:
        raise from_newer_gee(subject, [str(document["kind"])])
    with _refusing(subject, document["kind"]):
        return from_document(document)


def read_unit(key: Key, data: bytes, subject: str) -> Unit:
    stored = _parts(data, subject)
    resource = stored["document"] and read_document(stored["document"], subject)
    return Unit(key, resource, stored["gee"] and _gee(stored["gee"], subject), tuple(stored["members"]))


def read_gee(data: bytes, subject: str) -> EffectiveGee:
    """A Gee's unit without its manifest, which running it does not need."""
    return _gee(_parts(data, subject)["gee"], subject)


def _parts(data: bytes, subject: str) -> dict[str, Any]:
    stored: dict[str, Any] = from_json(data)
    if unknown := stored.keys() - {"document", "gee", "members"}:
        raise from_newer_gee(subject, unknown)
    return stored


def _gee(stored: dict[str, Any], subject: str) -> EffectiveGee:
    with _refusing(subject, "effective"):
        # marshal is the quickest way to a key. From version 3 on, equal values could get different ones.
        shared = {
            field: _shared(field, marshal.dumps(stored[field], 2)) for field in _ALIKE if field in stored
        }
        gee = EffectiveGee.model_validate(stored | shared)
    # pydantic's set of the fields that were given is a quarter of what is left, and a Gee is frozen.
    object.__setattr__(gee, "__pydantic_fields_set__", _shared_names(frozenset(gee.model_fields_set)))
    return gee


@lru_cache(maxsize=64)
def _shared_names(names: frozenset[str]) -> set[str]:
    return set(names)


@lru_cache(maxsize=4096)
def _shared(field: str, stored: bytes) -> Any:
    return getattr(EffectiveGee(name="", declared_as="", **{field: marshal.loads(stored)}), field)


@contextmanager
def _refusing(subject: object, root: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as invalid:
        errors = {
            ".".join(str(step) for step in (root, *error["loc"]) if not str(step).startswith("<")): error
            for error in invalid.errors()
        }
        if unknown := [path for path, error in errors.items() if error["type"] == "extra_forbidden"]:
            raise from_newer_gee(subject, unknown) from None
        path, error = next(iter(errors.items()))
        cause = error["msg"].removeprefix("Value error, ").partition("\n")[0]
        raise GeeError(
            f"{subject} may be from a newer gee: this one does not accept its {path} ({cause})", UPGRADE
        ) from None
