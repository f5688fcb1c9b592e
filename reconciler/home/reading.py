"""Stored manifests and units as models again. One that this gee does not wholly know is refused."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from reconciler.diagnostics import GeeError
from reconciler.home.store import UPGRADE, Snapshot, from_newer_gee
from reconciler.layout.units import POOL, Unit
from reconciler.plan.records import Row
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.later_fields import is_known
from reconciler.resources.kinds import KINDS, Key, Resource, from_document


def check_revision(snapshot: Snapshot) -> None:
    """Units are read only as they are needed, and one that is never read may still bind a Gee."""
    if snapshot.revision:
        kinds = {key.partition("/")[0] for key in snapshot.rows} - {POOL}
        if unknown := [path for path in {*snapshot.revision.uses, *kinds} if not is_known(path)]:
            raise from_newer_gee(f"revision {snapshot.number} of {snapshot.store.home}", unknown)


def read_row(fields: dict[str, Any], subject: object) -> Row:
    if unknown := fields.keys() - Row._fields:
        raise from_newer_gee(subject, unknown)
    return Row(**fields)


def read_document(document: dict[str, Any], subject: object) -> Resource:
    if document["kind"] not in KINDS:
        raise from_newer_gee(subject, [str(document["kind"])])
    with _refusing(subject, document["kind"]):
        return from_document(document)


def read_unit(key: Key, data: bytes, subject: str) -> Unit:
    stored = json.loads(data)
    if unknown := stored.keys() - {"document", "gee", "members"}:
        raise from_newer_gee(subject, unknown)
    resource = stored["document"] and read_document(stored["document"], subject)
    with _refusing(subject, "effective"):
        gee = stored["gee"] and EffectiveGee.model_validate(stored["gee"])
    return Unit(key, resource, gee, tuple(stored["members"]))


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
