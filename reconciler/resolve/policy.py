"""A policy: guardrails and caps that come from outside the manifests, and that nothing in them can lift."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from reconciler.diagnostics import Diagnostic, FieldPath, raise_errors
from reconciler.manifest.load import Declared, Manifests, load
from reconciler.resolve.effective import POOL_FIELDS
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.models import endpoint_of
from reconciler.resolve.published_prices import listed_id, published_usd
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Model, Secret
from reconciler.resources.kinds import Key, from_document
from reconciler.text import dollars

Policy = Mapping[Key, Declared]
# Resolution withholds these from a Gee that may not have them.
_GIVEN_TO_GEES = ("credentials", "mcp_servers")
_SAMPLE_TOKENS = 1000


def read_policy(path: str) -> Policy:
    manifests = load([path])
    raise_errors([*manifests.problems, *_faults(manifests)])
    return {
        Key("Policy", key.name): as_pinned(declared, key.name, declared.resource.document()["spec"])
        for key, declared in manifests.resources.items()
    }


def as_pinned(declared: Declared, name: str, spec: dict[str, Any]) -> Declared:
    changes = {"kind": "Policy", "metadata": {"name": name}, "spec": {"applies_to": "all"} | spec}
    return declared._replace(resource=from_document(declared.resource.document() | changes))


def as_written(pinned: Declared) -> dict[str, Any]:
    """The Guardrail or Fleet that `read_policy` takes."""
    document = pinned.resource.document()
    if caps := {field: value for field, value in document["spec"].items() if field in POOL_FIELDS.values()}:
        return document | {"kind": "Fleet", "spec": caps}
    return document | {"kind": "Guardrail"}


def _faults(manifests: Manifests) -> Iterator[Diagnostic]:
    for key, declared in (manifests.resources | manifests.tests).items():
        if key.kind == "Fleet":
            yield from _fleet_faults(key, declared, manifests)
        elif key.kind != "Guardrail":
            yield Diagnostic(
                f"a policy holds only Guardrails and a Fleet, and this is {key}",
                "remove it",
                declared.at(("kind",)),
            )
        elif declared.resource.spec.applies_to != "all":
            remedy = "write `applies_to: all`; a pull request could change names, teams and labels"
            yield Diagnostic(f"{key} does not apply to all Gees", remedy, declared.at(("spec", "applies_to")))


def _fleet_faults(key: Key, declared: Declared, manifests: Manifests) -> Iterator[Diagnostic]:
    given, caps = declared.resource.document().get("spec", {}), " or ".join(POOL_FIELDS.values())
    for field in sorted(given.keys() - POOL_FIELDS.values()):
        yield Diagnostic(
            f"a policy cannot set `{field}`", f"its Fleet has only {caps}", declared.at(("spec", field))
        )
    # A value that could not be read is left out, and has its own error.
    if not (given or any(problem.severity == "error" for problem in manifests.problems)):
        yield Diagnostic(f"{key} caps nothing", f"give it {caps}", declared.at())
    if Key("Guardrail", key.name) in manifests.resources:
        message = f"{key} and Guardrail/{key.name} would both be Policy/{key.name}"
        yield Diagnostic(message, "rename one", declared.at(("metadata", "name")))


def policy_in(resources: Mapping[Key, Declared]) -> Policy:
    return {key: resources[key] for key in resources if key.kind == "Policy"}


def same_policy(first: Policy, second: Policy) -> bool:
    return first.keys() == second.keys() and all(first[key].resource == second[key].resource for key in first)


def under_policy(manifests: Manifests, policy: Policy) -> Manifests:
    """In place of whichever policy they were once applied under."""
    others = {key: declared for key, declared in manifests.resources.items() if key.kind != "Policy"}
    return replace(manifests, resources={**others, **policy})


def breaches(fleet: ResolvedFleet) -> Iterator[Diagnostic]:
    """What a policy forbids beyond any one Gee."""
    for pinned in policy_in(fleet.examined):
        yield from _denied_secrets(fleet, pinned)
        yield from _low_prices(fleet, pinned)


def _denied_secrets(fleet: ResolvedFleet, pinned: Key) -> Iterator[Diagnostic]:
    permitted = fleet.spec(pinned).permissions.secrets
    for key, declared in fleet.examined.items() if permitted.mode != "all" else ():
        for path, name in _secrets(declared.resource.spec, ("spec",)):
            if path[1] not in _GIVEN_TO_GEES and not permitted.allows(name):
                message = f"{key} uses the secret {name}, which {pinned} denies"
                yield Diagnostic(
                    message, "choose another; `gee policy show` says which", declared.at(path[:2])
                )


def _secrets(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, Secret):
        yield path, value.secret
    elif isinstance(value, Model | dict | tuple):
        for step, inner in enumerate(value) if isinstance(value, tuple) else dict(value).items():
            yield from _secrets(inner, (*path, step))


def _low_prices(fleet: FleetView, pinned: Key) -> Iterator[Diagnostic]:
    """Caps count tokens at the Fleet's prices, so a low one would raise every cap."""
    for name, alias in fleet.settings.models.items():
        endpoint, model = endpoint_of(fleet.settings, name), listed_id(fleet.settings, name)
        for side, price in alias.usd_per_mtok or ():
            try:
                listed = published_usd(endpoint, model, **{f"{side}_tokens": _SAMPLE_TOKENS})
            except LookupError:
                continue
            if Decimal(str(price)) < (listed := listed * 1_000_000 / _SAMPLE_TOKENS):
                assert fleet.fleet_key
                yield Diagnostic(
                    f"the {side} price of {name} is under the published "
                    f"{dollars(float(listed), exact=True)}, which is not allowed while {pinned} is pinned",
                    "raise it, or remove usd_per_mtok",
                    fleet.resources[fleet.fleet_key].at(("spec", "models", name, "usd_per_mtok", side)),
                )
