"""Each reason names the edit behind it, however indirect."""

import pytest

from reconciler.resolve.authority.compare import compare
from reconciler.resolve.view import FleetView
from tests.support.fleets import resolved
from tests.support.project import gee, limits, resource, team, tools

NO_BASH = tools("exclude", "Bash")
ANN = gee("ann")
PROD_ANN = gee("ann", metadata={"labels": {"env": "prod"}})
LOCKED = team("locked", guardrails=NO_BASH)
CREW, EMPTY_CREW = team("crew", gees=["ann"]), team("crew")


def endeavor(**spec):
    return resource("Endeavor", "launch", guardrails=NO_BASH, **spec)


def policy(applies_to):
    return resource("Guardrail", "policy", applies_to=applies_to, **NO_BASH)


def template(name="base", **spec):
    return resource("GeeTemplate", name, **spec)


HEIR = gee("ann", extends=["base"])
# Before, after, the resource to look at, why it widens, and why the reverse narrows.
WAYS_TO_GAIN_BASH = [
    ([gee("ann", guardrails=NO_BASH)], [ANN], "Gee/ann", "its manifest changed", "its manifest changed"),
    (
        [ANN, team("locked", gees=["ann"], guardrails=NO_BASH)],
        [ANN, LOCKED],
        "Team/locked",
        "left Team/locked",
        "joined Team/locked",
    ),
    (
        [gee("ann", teams=["locked"]), LOCKED],
        [ANN, LOCKED],
        "Gee/ann",
        "left Team/locked",
        "joined Team/locked",
    ),
    (
        [ANN, team("crew", gees=["ann"], guardrails=NO_BASH)],
        [ANN, CREW],
        "Team/crew",
        "Team/crew changed",
        "Team/crew changed",
    ),
    (
        [ANN, endeavor(gees=["ann"])],
        [ANN],
        "Endeavor/launch",
        "Endeavor/launch was deleted",
        "joined the new Endeavor/launch",
    ),
    (
        [gee("ann", endeavors=["launch"]), endeavor()],
        [gee("ann", endeavors=["launch"])],
        "Endeavor/launch",
        "Endeavor/launch was deleted",
        "joined the new Endeavor/launch",
    ),
    (
        [ANN, CREW, endeavor(teams=["crew"])],
        [ANN, EMPTY_CREW, endeavor(teams=["crew"])],
        "Team/crew",
        "left Team/crew, so it left Endeavor/launch",
        "joined Team/crew, so it joined Endeavor/launch",
    ),
    (
        [ANN, CREW, endeavor(teams=["crew"])],
        [ANN, CREW, endeavor()],
        "Endeavor/launch",
        "Team/crew left Endeavor/launch",
        "Team/crew joined Endeavor/launch",
    ),
    (
        [ANN, policy("all")],
        [ANN],
        "Guardrail/policy",
        "Guardrail/policy was deleted",
        "Guardrail/policy is new",
    ),
    (
        [PROD_ANN, policy({"labels": {"env": "prod"}})],
        [ANN, policy({"labels": {"env": "prod"}})],
        "Gee/ann",
        "label env changed, so Guardrail/policy no longer applies",
        "label env changed, so Guardrail/policy now applies",
    ),
    (
        [PROD_ANN, policy("all")],
        [PROD_ANN, policy({"labels": {"env": "dev"}})],
        "Guardrail/policy",
        "Guardrail/policy no longer applies: its selector changed",
        "Guardrail/policy now applies: its selector changed",
    ),
    (
        [ANN, CREW, policy({"teams": ["crew"]})],
        [ANN, EMPTY_CREW, policy({"teams": ["crew"]})],
        "Team/crew",
        "left Team/crew, so Guardrail/policy no longer applies",
        "joined Team/crew, so Guardrail/policy now applies",
    ),
    (
        [HEIR, template(guardrails=NO_BASH)],
        [HEIR, template()],
        "GeeTemplate/base",
        "GeeTemplate/base changed",
        "GeeTemplate/base changed",
    ),
    (
        [HEIR, template(guardrails=NO_BASH)],
        [ANN, template(guardrails=NO_BASH)],
        "Gee/ann",
        "no longer extends GeeTemplate/base",
        "now extends GeeTemplate/base",
    ),
    (
        [HEIR, template(guardrails=NO_BASH)],
        [gee("ann", extends=["base"], guardrails=tools("all")), template(guardrails=NO_BASH)],
        "Gee/ann",
        "its manifest changed",
        "its manifest changed",
    ),
    (
        [HEIR, template(teams=["locked"]), LOCKED],
        [HEIR, template(), LOCKED],
        "GeeTemplate/base",
        "GeeTemplate/base changed, so it left Team/locked",
        "GeeTemplate/base changed, so it joined Team/locked",
    ),
    (
        [
            gee("ann", extends=["lax", "base"]),
            template(guardrails=NO_BASH),
            template("lax", guardrails=tools("all")),
        ],
        [
            gee("ann", extends=["base", "lax"]),
            template(guardrails=NO_BASH),
            template("lax", guardrails=tools("all")),
        ],
        "Gee/ann",
        "its templates apply in another order",
        "its templates apply in another order",
    ),
]


@pytest.mark.parametrize(("before", "after", "culprit", "why", "why_not"), WAYS_TO_GAIN_BASH)
def test_each_way_to_gain_a_tool_is_named(judge, before, after, culprit, why, why_not):
    assert [reason[:4] for reason in judge(before, after)["ann"].reasons] == [
        ("wider", "tool Bash", why, culprit)
    ]
    assert [reason[:4] for reason in judge(after, before)["ann"].reasons] == [
        ("narrower", "tool Bash", why_not, culprit)
    ]


def test_a_denial_that_another_scope_repeats_is_no_change(judge):
    both = [gee("ann", teams=["locked"], guardrails=NO_BASH), LOCKED]
    assert judge(both, [gee("ann", guardrails=NO_BASH), LOCKED])["ann"].verdict == "same"


def test_two_denials_dropped_at_once_are_both_named(judge):
    (reason,) = judge([gee("ann", teams=["locked"]), LOCKED, policy("all")], [ANN, LOCKED])["ann"].reasons
    assert reason.why == "left Team/locked; Guardrail/policy was deleted"


def test_a_lifted_ceiling_is_blamed_and_not_the_setting_under_it(judge):
    eager = gee("ann", autonomous={"level": "autonomous"})
    capped = team("crew", gees=["ann"], guardrails={"ceilings": {"level": "supervised"}})
    (lifted,) = judge([eager, capped], [eager, CREW])["ann"].reasons
    assert lifted[:3] == ("wider", "level supervised -> autonomous", "Team/crew changed")
    (raised,) = judge([ANN, capped], [eager, capped])["ann"].reasons
    assert raised[:3] == ("wider", "level none -> supervised", "its manifest changed")


def daily(amount):
    return {"guardrails": limits(max_cost_usd_per_day=amount)}


def ceiling(level):
    return {"guardrails": {"ceilings": {"level": level}}}


def crew(*gees, **spec):
    return team("crew", gees=gees, **spec)


EAGER = {"autonomous": {"level": "autonomous"}}
OWN, LEFT = "its manifest changed", "its manifest changed; left Team/crew"
COST_CAP = crew("ann", guardrails=limits(max_cost_usd_per_activation=7))
EDITS_TOGETHER = {
    "a team that caps the raise": (
        [ANN, crew(**daily(30))],
        [gee("ann", **daily(50)), crew("ann", **daily(30))],
        OWN,
    ),
    "a team that tightens meanwhile": (
        [ANN, crew("ann", **daily(40))],
        [gee("ann", **daily(50)), crew("ann", **daily(30))],
        OWN,
    ),
    "a ceiling that caps the climb": (
        [ANN, crew(**ceiling("supervised"))],
        [gee("ann", **EAGER), crew("ann", **ceiling("supervised"))],
        OWN,
    ),
    "the cost's other spelling": (
        [ANN, COST_CAP],
        [gee("ann", autonomous={"max_cost_per_activation_usd": 9}), COST_CAP],
        OWN,
    ),
    "a template's ceiling": (
        [HEIR, template(**EAGER, **ceiling("none"))],
        [gee("ann", extends=["base"], **ceiling("autonomous")), template(**EAGER, **ceiling("none"))],
        OWN,
    ),
    "a raise behind a team's cap": (
        [ANN, crew("ann", **daily(5))],
        [gee("ann", **daily(500)), crew(**daily(5))],
        LEFT,
    ),
    "a ceiling above the old level": (
        [ANN, crew("ann", **ceiling("supervised"))],
        [gee("ann", **EAGER), crew(**ceiling("supervised"))],
        LEFT,
    ),
    "an override behind a team's denial": (
        [HEIR, template(guardrails=NO_BASH), crew("ann", guardrails=NO_BASH)],
        [
            gee("ann", extends=["base"], guardrails=tools("all")),
            template(guardrails=NO_BASH),
            crew(guardrails=NO_BASH),
        ],
        LEFT,
    ),
}


@pytest.mark.parametrize(("before", "after", "why"), EDITS_TOGETHER.values(), ids=EDITS_TOGETHER)
def test_every_edit_that_a_gain_needed_is_named_and_none_that_only_caps_it(judge, before, after, why):
    (gain,) = judge(before, after)["ann"].reasons
    assert (gain.effect, gain.why, gain.resource) == ("wider", why, "Gee/ann")
    (loss,) = judge(after, before)["ann"].reasons
    assert (loss.effect, loss.why) == ("narrower", why.replace("left", "joined"))


def test_a_reason_holds_the_whole_of_a_long_command(judge):
    setup = "make " * 100 + "deploy"
    after = [gee("ann", repos=[{"url": "https://example.com/a/b", "setup": setup}])]
    assert judge([ANN], after)["ann"].reasons[-1].what.endswith(setup)


def test_a_raised_ceiling_that_nothing_reaches_changes_nothing(judge):
    low, high = (
        team("crew", gees=["ann"], guardrails={"ceilings": {"sandbox": rung}})
        for rung in ("sealed", "unconfined")
    )
    assert judge([ANN, low], [ANN, high])["ann"].verdict == "same"


def test_joining_a_team_can_give_and_take_at_once(judge):
    offer = {"repos": ["https://example.com/a/b"], "credentials": {"TOKEN": {"secret": "deploy"}}}
    guardrails = limits(max_cost_usd_per_day=3)
    before, after = ([ANN, team("crew", gees=gees, guardrails=guardrails, **offer)] for gees in ([], ["ann"]))
    ann = judge(before, after)["ann"]
    assert (ann.verdict, ann.spend_before, ann.spend_after) == ("mixed", 20, 3)
    assert [reason[:3] for reason in ann.reasons] == [
        ("wider", "repo https://example.com/a/b", "joined Team/crew"),
        ("wider", "credential TOKEN (secret deploy)", "joined Team/crew"),
        ("narrower", "max_cost_usd_per_day $20 -> $3", "joined Team/crew"),
    ]


def test_renames_alone_change_no_verdict(judge):
    def fleet(suffix, **renamed):
        def named(kind, name, **spec):
            return resource(kind, name + suffix, {"renamed_from": name} if renamed else {}, **spec)

        return [
            named("Fleet", "acme", shared_max_cost_usd_per_day=90),
            named("GeeTemplate", "base", guardrails=NO_BASH),
            named("Gee", "worker", replicas=2, extends=["base" + suffix]),
            named("Team", "crew", gees=["worker" + suffix], shared_max_cost_usd_per_day=7),
            named("Endeavor", "launch", teams=["crew" + suffix], shared_max_cost_usd_per_day=9),
        ]

    verdicts = {name: one.verdict for name, one in judge(fleet(""), fleet("s", renamed=True)).items()}
    assert verdicts == {"workers-1": "same", "workers-2": "same"}


def test_a_rename_hides_no_widening(judge):
    before = [ANN, team("crew", gees=["ann"], shared_max_cost_usd_per_day=7)]
    after = [
        gee("anna", metadata={"renamed_from": "ann"}),
        team("gang", metadata={"renamed_from": "crew"}, gees=["anna"], shared_max_cost_usd_per_day=9),
    ]
    (reason,) = judge(before, after)["anna"].reasons
    assert reason[:4] == ("wider", "daily pool of Team/gang $7 -> $9", "Team/gang changed", "Team/gang")


def test_some_gees_can_be_judged_against_another_baseline():
    after = resolved([ANN, gee("bob")])
    adopted = compare(resolved([gee("ann", guardrails=NO_BASH)]), after)
    merged = compare(None, after).with_gees_from(adopted, ["ann"])
    assert [(one.gee, one.verdict) for one in merged.gees] == [("ann", "wider"), ("bob", "new")]


@pytest.mark.parametrize("field", ["never_do", "tools"])
def test_the_work_for_each_reason_does_not_grow_with_the_number_of_scopes(monkeypatch, judge, field):
    def fleet(size, word):
        items = [f"mcp__{word}__{number}_*" for number in range(size)]
        specs = (tools("exclude", item) if field == "tools" else {field: [item]} for item in items)
        rules = (resource("Guardrail", f"g{n}", applies_to="all", **spec) for n, spec in enumerate(specs))
        return [gee("ann"), *rules]

    def lookups(size):
        looked.clear()
        assert len(judge(fleet(size, "old"), fleet(size, "new"))["ann"].reasons) == 2 * size
        return len(looked)

    looked, spec = [], FleetView.spec
    monkeypatch.setattr(FleetView, "spec", lambda self, key: looked.append(key) or spec(self, key))
    assert lookups(40) <= 4 * lookups(10)
