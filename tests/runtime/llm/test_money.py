"""Caps, pools and prices. What was spent is read from the server's bill, not from our own ledger."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.diagnostics import GeeError
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.context.models import ModelAccess
from reconciler.runtime.context.side_calls import SideCall
from reconciler.runtime.host import open_host
from tests.support.activations import admitted, fleet, objective, run, talker, trail
from tests.support.model import Failure, Reply, call, say
from tests.support.project import GEE, limits, resource, team

MODELS = {"sonnet": {"id": "house-model", "usd_per_mtok": {"input": 3, "output": 15}}}
LOOP = call("UpdateObjective", objective="fix-it", note="Again.").but(output_tokens=6000)
HALF = {"shared_max_cost_usd_per_day": 0.5, "gees": ["fixer"]}
CAPS = {
    "max_cost_usd_per_activation": [
        team("dev", gees=["fixer"], guardrails=limits(max_cost_usd_per_activation=0.5))
    ],
    "max_cost_usd_per_day": [team("dev", gees=["fixer"], guardrails=limits(max_cost_usd_per_day=0.5))],
    "Team/dev": [team("dev", **HALF)],
    "Endeavor/launch": [resource("Endeavor", "launch", **HALF)],
    "Fleet": [],
}


def billed(model):
    return sum(3 * one["input_tokens"] + 15 * one["output_tokens"] for one in model.billed) / 1e6


def usage(project, *arguments):
    return project.gee("usage", "-o", "json", *arguments).expect().json


@pytest.mark.parametrize("cap", CAPS)
def test_a_model_that_loops_runs_and_stops_within_the_cap(project, model, clock, cap):
    settings = fleet(models=MODELS, shared_max_cost_usd_per_day=0.5 if cap == "Fleet" else 200)
    project.apply(settings, talker(), objective(), *CAPS[cap])
    model.script(then=LOOP)
    report = run(project, code=2)
    assert report["status"] == "stopped" and f"{cap} is $0.50" in report["reason"]
    assert 0.45 < billed(model) <= 0.5
    assert report["cost_usd"] == usage(project)["total_usd"] == billed(model)
    assert model.requests[-1]["max_tokens"] < 6000

    assert bool(run(project, code=2)["model_calls"]) == (cap == "max_cost_usd_per_activation")
    clock.advance(days=1)
    assert run(project, code=2)["model_calls"]


@pytest.mark.parametrize(("cap", "calls"), [(0, 0), (0.1, 1)])
def test_the_gees_own_cost_setting_binds_and_zero_means_zero(project, model, cap, calls):
    project.apply(fleet(models=MODELS), talker(autonomous={"max_cost_per_activation_usd": cap}), objective())
    model.script(then=LOOP)
    run(project, code=2)
    assert len(model.requests) == calls and billed(model) <= cap


def test_five_gees_at_once_stay_within_their_pool(project, model, database_url):
    pool = team("dev", gees=["fixer"], shared_max_cost_usd_per_day=1)
    project.apply(fleet(models=MODELS), talker(replicas=5), pool, objective())
    model.script(then=LOOP)
    with open_host(project.home) as host, ThreadPoolExecutor(5) as threads:
        tickets = [admitted(host, name) for name in host.fleet().gees]
        outcomes = list(threads.map(lambda ticket: execute(host, ticket), tickets))
    assert ["pool of Team/dev is $1" in outcome.reason for outcome in outcomes] == [True] * 5
    assert 0.9 < billed(model) <= 1
    assert {"name": "Team/dev", "today_usd": billed(model), "cap_usd": 1} in usage(project)["pools"]


def test_a_kill_in_mid_call_leaves_its_worst_case_spent(project, model):
    project.apply(fleet(models=MODELS), talker(guardrails=limits(max_cost_usd_per_day=0.5)), objective())
    model.script(LOOP.but(hold=threading.Event()), then=LOOP)
    with subprocess.Popen([*GEE, "run", "fixer"], stderr=subprocess.DEVNULL) as process:
        try:
            model.wait_for_requests(1)
            assert f"already running, in process {process.pid}" in project.gee("run", "fixer").expect(2).err
        finally:
            process.kill()
    assert run(project, code=2)["model_calls"] >= 2
    (spent,) = usage(project)["gees"]
    assert spent["unsettled_usd"] > 16_000 * 15 / 1e6
    assert billed(model) < spent["cost_usd"] <= 0.5
    assert [entry["status"] for entry in trail(project, "end")] == ["interrupted", "stopped"]


def test_a_rename_does_not_refill_the_day(project, model, clock):
    spec = {"guardrails": limits(max_cost_usd_per_day=0.1)}
    project.apply(fleet(models=MODELS), talker(**spec), objective())
    model.script(then=LOOP)
    run(project, code=2)
    project.apply(
        fleet(models=MODELS), talker("mender", metadata={"renamed_from": "fixer"}, **spec), objective()
    )
    assert run(project, name="mender", code=2)["model_calls"] == 0
    assert [gee["name"] for gee in usage(project)["gees"]] == ["mender"]


@pytest.mark.parametrize(
    ("spec", "sent", "cost"),
    [
        ({}, "claude-sonnet-5-5", 0.0221),
        ({"model": "opus", "model_clamp": "claude-haiku-4-5"}, "claude-haiku-4-5", 0.0111),
        ({"model": "local"}, "llama", 0.0121),
    ],
)
def test_aliases_clamps_and_prices(project, model, spec, sent, cost):
    local = {"local": {"id": "llama", "usd_per_mtok": {"input": 1, "output": 10}}}
    project.apply(fleet(models=local), talker(**spec))
    model.script(say("Done.").but(input_tokens=10_000, cached_tokens=1000, output_tokens=200))
    assert run(project)["cost_usd"] == cost
    assert model.requests[0]["model"] == sent


def test_an_unpriced_model_or_a_missing_key_is_a_clear_error(project, model, monkeypatch):
    project.apply(talker(), talker("other", model="gpt4o"))
    unpriced = project.gee("run", "other").expect(2).err
    assert "'gpt4o' has no known price" in unpriced and "usd_per_mtok" in unpriced
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY is not set" in project.gee("run", "fixer").expect(2).err
    assert not model.requests and not trail(project)


def test_usage_covers_the_fleets_day_or_the_span_asked_for(project, model, clock):
    project.apply(fleet(models=MODELS, timezone="Asia/Tokyo"), talker())
    model.script(then=say("Done.").but(input_tokens=1000, output_tokens=1000))
    run(project)
    clock.advance(hours=4)  # past midnight in Tokyo
    run(project)
    assert (usage(project)["total_usd"], usage(project, "fixer", "--since", "1d")["total_usd"]) == (
        0.018,
        0.036,
    )
    shown = project.gee("usage").expect().out
    assert shown.startswith("$0.018 since 2026-03-16T15:00:00Z") and "$200" in shown


def test_the_cap_holds_even_if_each_byte_of_input_is_a_token(project, model):
    def densest(request):
        return LOOP.but(text="x" * 5_000, output_tokens=20, input_tokens=len(request.text.encode()))

    project.apply(fleet(models=MODELS), talker(guardrails=limits(max_cost_usd_per_day=0.5)), objective())
    model.script(then=densest)
    run(project, code=2)
    assert 0.3 < billed(model) <= 0.5


@pytest.mark.parametrize(
    ("failure", "each"),
    [
        (Reply(broken="error", input_tokens=1000), 0.003),
        (Reply(broken="error", input_tokens=1000, blocks=({"type": "text", "text": ""},)), 0.003),
        (Failure(529, "Overloaded", in_stream=True), 0),
        (Failure(500, "Internal", in_stream=True), 0),
    ],
)
def test_an_error_event_before_any_content_costs_only_the_input_reported(
    project, model, clock, failure, each
):
    project.apply(fleet(models=MODELS), talker(), team("dev", **HALF))
    model.script(*[failure] * 6, say("Done.").but(input_tokens=0, output_tokens=1000))
    assert run(project)["cost_usd"] == pytest.approx(6 * each + 0.015)
    assert len(trail(project, "retry")) == 6 and usage(project)["gees"][0]["unsettled_usd"] == 0


def test_a_side_call_that_times_out_in_mid_stream_leaves_its_worst_case_spent(project, model):
    def stall(_):
        side_call.seconds = 0
        return say("Half").but(hold=threading.Event())

    project.apply(fleet(models=MODELS), talker())
    model.aside("reflection", stall)
    with open_host(project.home) as host:
        models = ModelAccess.outside_activation(host, host.fleet(), host.fleet().gee("fixer"))
        side_call = SideCall(models, "reflection")
        with pytest.raises(GeeError, match="no answer came"):
            side_call.ask("Reflect.", "A day.", 1000, own_model=True)
    assert usage(project)["gees"][0]["unsettled_usd"] > model.side_requests[0]["max_tokens"] * 15 / 1e6


POOLED = {"shared_max_cost_usd_per_day": 0.1}


@pytest.mark.parametrize(
    "later",
    [
        [team("dev", gees=["fixer", "other"], **POOLED)],
        [team("new", gees=["fixer", "other"], **POOLED), team("dev", gees=["fixer"])],
        [team("dev", gees=["fixer", "other"]), resource("Endeavor", "launch", teams=["dev"], **POOLED)],
    ],
    ids=["new-pool", "new-team", "endeavor"],
)
def test_a_pool_counts_what_its_members_spent_today_before_it_existed(project, model, clock, later):
    gees = [fleet(models=MODELS), talker(), talker("other")]
    project.apply(*gees, team("dev", gees=["fixer"]))
    model.script(then=say("Done.").but(input_tokens=0, output_tokens=10_000))
    run(project)
    project.apply(*gees, *later)
    assert run(project, name="other", code=2)["model_calls"] == 0
    assert [pool["today_usd"] for pool in usage(project)["pools"]] == [0.15, 0.15]
    clock.advance(days=1)
    model.script(say("Done."))
    run(project, name="other")


def price(input, output, **alias):
    return {"usd_per_mtok": {"input": input, "output": output}, **alias}


@pytest.mark.parametrize(
    ("models", "name", "cost"),
    [
        ({"sonnet": price(30, 150)}, "claude-sonnet-5-5", 0.18),
        ({"claude-sonnet-5-5": price(30, 150)}, "sonnet", 0.18),
        ({"sonnet": price(30, 150), "quick": {"id": "sonnet"}}, "quick", 0.18),
        ({"sonnet": price(30, 150), "quick": price(1, 1, id="sonnet")}, "quick", 0.18),
        ({"claude-haiku-4-5": price(30, 150)}, "claude-haiku-4-5-20251001", 0.18),
        ({"sonnet": price(1, 1)}, "claude-sonnet-5-5", 0.012),
        ({"sonnet": price(1, 1)}, "sonnet", 0.002),
    ],
)
def test_a_model_costs_its_highest_price_under_any_name(project, model, models, name, cost):
    project.apply(fleet(models=models), talker(model=name))
    model.script(say("Done.").but(input_tokens=1000, output_tokens=1000))
    assert run(project)["cost_usd"] == cost


def test_inference_in_the_us_is_settled_and_then_reserved_at_its_rate(project, model, database_url):
    project.apply(fleet(models=MODELS), talker(guardrails=limits(max_cost_usd_per_day=0.2)), objective())
    model.script(say("Done.").but(input_tokens=1000, output_tokens=1000, geo="us"))
    assert run(project)["cost_usd"] == 0.0198
    model.script(
        then=lambda asked: LOOP.but(input_tokens=len(asked.text.encode()), output_tokens=16_000, geo="us")
    )
    run(project, code=2)
    assert 0.18 < billed(model) * 1.1 <= usage(project)["total_usd"] + 1e-9 <= 0.2


def test_a_stream_that_keeps_breaking_is_given_up_after_three_losses(project, model, clock):
    project.apply(talker())
    model.script(then=Reply(broken="cut"))
    assert run(project, code=2)["status"] == "failed" and len(model.requests) == 3


def test_a_cap_too_small_for_any_call_shows_with_its_remedy(project, model):
    project.apply(talker(guardrails=limits(max_cost_usd_per_activation=0.001)))
    run(project, code=2)
    assert all("raise that limit" in project.gee(*asked).out for asked in (["status", "fixer"], ["doctor"]))
