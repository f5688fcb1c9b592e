"""gee from Python. Names outside this module may change between versions.

    from reconciler import api

    manifests = api.load("manifests/")
    plan = api.plan(manifests, prune=True)
    if not plan.authority.widened():
        api.apply(manifests, prune=True)

Whatever the user can put right is raised as a `GeeError`, whose `diagnostics` say where and what to do.
"""

import json
import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.home.staging import Origin
from reconciler.home.stored import StoredFleet
from reconciler.locations import LOCK_TIMEOUT, find_home
from reconciler.manifest import load as reading
from reconciler.manifest.load import Manifests
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.report.access import access_json, answer_json
from reconciler.report.explanation import explanation_json
from reconciler.report.listing import entries, entry_json
from reconciler.resolve.access import Access, check_tool
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import kind_named
from reconciler.resources.labels import label_filter
from reconciler.resources.schema import manifest_schema as schema
from reconciler.services.reconcile.apply import Applied, Terms, WideningRefused, author, converge
from reconciler.services.reconcile.loading import checked_fleet
from reconciler.services.reconcile.planning import Request, preview, propose

__all__ = [
    "Applied",
    "Diagnostic",
    "FleetView",
    "GeeError",
    "Manifests",
    "Plan",
    "WideningRefused",
    "applied",
    "apply",
    "can_i",
    "explain",
    "get",
    "load",
    "plan",
    "resolve",
    "schema",
    "validate",
    "who_can",
]

PathLike = str | os.PathLike[str]


def load(*paths: PathLike, overlays: Iterable[PathLike] = ()) -> Manifests:
    """Read files and folders, by default manifests/. Their errors are raised by whatever uses them."""
    return reading.load([os.fspath(path) for path in paths], [os.fspath(path) for path in overlays])


def validate(manifests: Manifests, *, strict: bool = False) -> tuple[Diagnostic, ...]:
    """The warnings. Errors are raised, all at once."""
    return checked_fleet(manifests, strict).warnings


def resolve(manifests: Manifests, *, strict: bool = False) -> FleetView:
    """The fleet that the manifests make: `.gees[name]` has each Gee's effective values."""
    return checked_fleet(manifests, strict).fleet


def applied(home: PathLike | None = None) -> FleetView:
    return StoredFleet.current(find_home(home))


def plan(
    manifests: Manifests, home: PathLike | None = None, *, prune: bool = False, strict: bool = False
) -> Plan:
    """What `apply` would do. `.as_json()` is what `gee diff -o json` prints."""
    return preview(find_home(home), partial(propose, request=Request(manifests, prune, strict))).plan


def apply(
    manifests: Manifests,
    home: PathLike | None = None,
    *,
    prune: bool = False,
    strict: bool = False,
    adopt: bool = False,
    allow_mass_prune: bool = False,
    repair_drift: bool = True,
    fail_on_widening: bool = False,
    allow_widening: Sequence[str] = (),
    lock_timeout: float = LOCK_TIMEOUT,
    commit: str | None = None,
) -> Applied:
    """The result has the `.plan` and the `.revision`, which is None if nothing had to be written."""
    request = Request(manifests, prune, strict, Consent(adopt, allow_mass_prune, repair_drift))
    terms = Terms(fail_on_widening=fail_on_widening, allow_widening=allow_widening, lock_timeout=lock_timeout)
    return converge(
        find_home(home), partial(propose, request=request), Origin("apply", author(), commit), terms
    )


def _as_json(value: Any) -> Any:
    """Lists for tuples, as a script that reads the command's output would have them."""
    return json.loads(json.dumps(value))


def get(
    fleet: FleetView, kind: str, name: str | None = None, labels: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """As `gee get -o json`. This and the next three take `resolve(...)` or `applied(...)`."""
    wanted, found = label_filter(labels), entries(fleet, kind_named(kind), name)
    return [_as_json(entry_json(fleet, entry)) for entry in found if wanted(entry.resource.metadata.labels)]


def explain(fleet: FleetView, gee: str) -> dict[str, Any]:
    return dict(_as_json(explanation_json(fleet, fleet.gee(gee))))


def can_i(fleet: FleetView, gee: str, tool: str) -> dict[str, Any]:
    check_tool(fleet, tool)
    return dict(_as_json(answer_json(fleet, Access(fleet.gee(gee), tool))))


def who_can(fleet: FleetView, tool: str) -> list[dict[str, Any]]:
    check_tool(fleet, tool)
    return [_as_json(access_json(Access(gee, tool))) for gee in fleet.gees.values() if not gee.refusal(tool)]
