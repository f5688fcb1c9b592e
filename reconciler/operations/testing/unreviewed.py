"""Manifests that nobody has reviewed, cut down to what is safe to run with a host's keys and recordings."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from reconciler.manifest.load import Declared, Manifests
from reconciler.manifest.nodes import StoredPlaces
from reconciler.resolve.authority.fields import RESOLVED_GEE, replaced
from reconciler.resolve.effective import POOL_FIELDS, EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet, successor
from reconciler.resolve.models import declared, may_call, named_models
from reconciler.resolve.tests import ResolvedTest
from reconciler.resolve.view import FleetView
from reconciler.resources.guardrails import RULE_LISTS
from reconciler.resources.kinds import Key, from_document
from reconciler.resources.repos import Repo

# These decide only on calls that are pretended, or that stay in the sealed sandbox.
CALL_FIELDS = (
    "forge",
    "forge_labels",
    "may_ask",
    "may_request",
    "may_edit_ci",
    "autonomous.level",
    "autonomous.pr_workflow",
    *(f"guardrails.{name}" for name in (*RULE_LISTS, "call_rules", "resource_limits.forge_writes")),
    *(f"guardrails.permissions.{name}" for name in ("tools", "skills", "agents")),
)
# All else stays as it was reviewed, so a new field is safe until someone adds it here.
_TAKEN = (
    *sorted({path.partition(".*")[0] for path, how in RESOLVED_GEE.items() if how.versioned}),
    *CALL_FIELDS,
    # These tie it to the other manifests. The ledger holds it to the pools that are applied.
    *[
        "name",
        "declared_as",
        "labels",
        "gee_id",
        "is_prime",
        "owned_by",
        "templates",
        "selected_by",
        "triggers",
    ],
    *("triggers", "teams", "endeavors", "direct_endeavors", *POOL_FIELDS),
)


class Confined(NamedTuple):
    fleet: ResolvedFleet
    refused_gees: dict[str, str]
    """Why each cannot be tested yet, by the name of its manifest."""
    refused_tests: dict[str, str]


def confine(proposed: ResolvedFleet, trusted: FleetView, reviewed_refs: set[str | None]) -> Confined:
    """The change keeps its prompts, tools and choice among the trusted models.

    It cannot say where a model, a repository, an image or a server is, what `setup` runs and reaches,
    which secret is used, what a token costs, or what may be spent.
    """
    fleet = ResolvedFleet(Manifests(_with_trusted_settings(proposed, trusted)))
    pairs = [(gee, new) for gee in trusted.gees.values() if (new := successor(proposed, gee))]
    own, earlier = {new.name: gee for gee, new in pairs}, {new.declared_as: gee for gee, new in pairs}
    gees = {}
    for name, wanted in proposed.gees.items():
        gee = own.get(name) or earlier.get(wanted.declared_as) or _new_gee(wanted, trusted)
        for path in _TAKEN:
            gee = replaced(gee, path, attrgetter(path)(wanted))
        gees[name] = gee
    view = FleetView()
    view.gees = gees
    fleet.keep_gees_of(view)
    fleet.tests = proposed.tests

    refused = {gee.declared_as: why for gee in gees.values() for why in _model_faults(gee, proposed, trusted)}
    for gee, new in pairs:
        if (other := own[new.name].name) != gee.name:  # One's recordings would run under the other's limits.
            both = " and ".join(sorted((gee.name, other)))
            refused[new.declared_as] = f"the change makes one Gee of {both}; remove one of them first"
    refused_tests = {}
    for test in proposed.tests.values():
        if tested := gees.get(test.gee):
            is_new = tested.declared_as not in earlier
            if why := refused.get(tested.declared_as) or _test_fault(test, tested, is_new, reviewed_refs):
                refused_tests[test.name] = why
    return Confined(fleet, refused, refused_tests)


def _with_trusted_settings(proposed: ResolvedFleet, trusted: FleetView) -> dict[Key, Declared]:
    resources = {key: each for key, each in proposed.examined.items() if key.kind != "Fleet"}
    if key := proposed.fleet_key or trusted.fleet_key:
        own = proposed.resources[key] if proposed.fleet_key else trusted.resources[key]
        settings = trusted.settings.model_copy(update={"guidance": proposed.settings.guidance})
        resources[key] = own._replace(resource=own.resource.model_copy(update={"spec": settings}))
    return resources


def _new_gee(wanted: EffectiveGee, trusted: FleetView) -> EffectiveGee:
    """It has the defaults, under the Guardrails that bind every Gee. Its repos are never fetched."""
    kinds = ("Fleet", "Guardrail", "Policy")
    resources = {key: trusted.resources[key] for key in trusted.shared if key.kind in kinds}
    blank = from_document({"apiVersion": "gee/v1", "kind": "Gee", "metadata": {"name": "new"}, "spec": {}})
    resources[blank.key] = Declared(blank, StoredPlaces({"": {"/metadata/name": 1}}))
    gee = ResolvedFleet(Manifests(resources)).gees["new"]
    return gee.model_copy(update={"repos": tuple(Repo(url=repo.url) for repo in wanted.repos)})


def _model_faults(gee: EffectiveGee, proposed: FleetView, trusted: FleetView) -> Iterator[str]:
    """To test another model than the one that the change means would say nothing about it."""
    for name in named_models(gee):
        if declared(proposed.settings, name) != declared(trusted.settings, name):
            yield f"the change defines the model {name} anew; merge that on its own first"
        elif not may_call(trusted.settings, gee, name):
            yield f"the reviewed guardrails do not allow it the model {name}; merge that change first"


def _test_fault(test: ResolvedTest, gee: EffectiveGee, is_new: bool, reviewed_refs: set[str | None]) -> str:
    given = test.spec.given
    if is_new and gee.repos and given.files is None:
        return "a new Gee's repos are not fetched before it is reviewed; give the Test `files`"
    if given.ref and given.ref not in reviewed_refs and any(repo.setup for repo in gee.repos):
        return (
            "`setup` has a network, so it does not run at a `ref` that is not reviewed; merge the Test first"
        )
    return ""
