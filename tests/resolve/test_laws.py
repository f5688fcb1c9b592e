from hypothesis import given, settings
from hypothesis import strategies as st

from reconciler.operations.questions import Explanation
from reconciler.resolve.settings import settings_of
from tests.resolve import reference
from tests.support.fleets import RUNGS, fleets, guardrails, names_of, resolved
from tests.support.project import resource


def summaries(documents):
    fleet = resolved(documents)
    return {name: reference.summary(Explanation(fleet, gee).as_json()) for name, gee in fleet.gees.items()}


@settings(max_examples=200)
@given(fleets())
def test_resolution_agrees_with_the_naive_reference(documents):
    assert summaries(documents) == reference.resolve(documents)


@given(fleets(), guardrails, st.sampled_from(["Team", "Endeavor", "Guardrail"]))
def test_adding_a_scope_never_loosens(documents, added, kind):
    everyone = {"gees": names_of(documents, "Gee")}
    spec = {"applies_to": everyone, **added} if kind == "Guardrail" else {"guardrails": added, **everyone}
    tightened = summaries([*documents, resource(kind, "added", **spec)])
    for name, before in summaries(documents).items():
        after = tightened[name]
        assert after["rules"] >= before["rules"] and after["allowed"] <= before["allowed"]
        for limit, value in before["limits"].items():
            assert value is None or after["limits"][limit] <= value
        for setting, value in before["settings"].items():
            assert RUNGS[setting].index(after["settings"][setting]) <= RUNGS[setting].index(value)


def shuffled(node, random):
    """Every list and mapping in another order, but for `extends`, whose order has a meaning."""
    if isinstance(node, list):
        return [shuffled(item, random) for item in random.sample(node, len(node))]
    if isinstance(node, dict):
        keys = random.sample(list(node), len(node))
        return {key: node[key] if key == "extends" else shuffled(node[key], random) for key in keys}
    return node


@given(fleets(), st.randoms(use_true_random=True))
def test_order_never_matters(documents, random):
    one, other = resolved(documents), resolved(shuffled(documents, random))
    assert (one.gees_json, one.members) == (other.gees_json, other.members)


@given(fleets())
def test_whatever_is_not_a_default_has_a_source_that_declares_it(documents):
    fleet, blank = resolved(documents), resolved([resource("Gee", "blank")])
    defaults = {setting.path: setting.value for setting in settings_of(blank, blank.gees["blank"])}
    for gee in fleet.gees.values():
        for path, value, sources, _ in settings_of(fleet, gee):
            assert sources or defaults[path] == value
            declared = [source.value(fleet) for source in sources]
            assert None not in declared
            if isinstance(value, int | float) or path[0] in ("autonomous", "runtime", "credentials"):
                assert all(each == value for each in declared), path
