"""One contract for every provider, each through its real SDK."""

import json
import threading
from typing import NamedTuple

import httpx2
import pytest

from tests.support.activations import fleet, run, talker, trail
from tests.support.model import API_KEY, MessagesHandler, ScriptedModel, call, error, say
from tests.support.vendors import AWS_KEY_ID, Bedrock, Chat, Foundry, Gemini, OpenAi, OpenRouter, Vertex


class Vendor(NamedTuple):
    handler: type
    model: str
    url_variable: str
    key_variable: str
    overflow: str
    more: tuple = ()
    provider: str = ""


TOO_LONG = "prompt is too long: 210000 tokens > 200000 maximum"
VENDORS = {
    "anthropic": Vendor(
        MessagesHandler, "claude-sonnet-5-5", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", TOO_LONG
    ),
    "bedrock": Vendor(
        Bedrock,
        "us.anthropic.claude-opus-5-5",
        "ANTHROPIC_BEDROCK_BASE_URL",
        "AWS_BEARER_TOKEN_BEDROCK",
        "Input is too long for requested model.",
        (("AWS_REGION", "us-east-1"),),
    ),
    "vertex": Vendor(
        Vertex,
        "claude-sonnet-5-5",
        "ANTHROPIC_VERTEX_BASE_URL",
        "GOOGLE_APPLICATION_CREDENTIALS",
        TOO_LONG,
        (("CLOUD_ML_REGION", "global"), ("ANTHROPIC_VERTEX_PROJECT_ID", "acme")),
    ),
    "foundry": Vendor(
        Foundry, "claude-sonnet-5-5", "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_API_KEY", TOO_LONG
    ),
    "openai": Vendor(
        OpenAi,
        "gpt-6-sol",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        "Input tokens exceed the configured limit of 272000 tokens.",
    ),
    "chat": Vendor(
        Chat,
        "gpt-5",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        "This model's maximum context length is 8192 tokens.",
        provider="openai",
    ),
    "openrouter": Vendor(
        OpenRouter, "anthropic/claude-sonnet-5.5", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", TOO_LONG
    ),
    "gemini": Vendor(
        Gemini,
        "gemini-3-pro-preview",
        "GOOGLE_GEMINI_BASE_URL",
        "GEMINI_API_KEY",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
    ),
}
PRICE = {"input": 2, "output": 10}
DESIGN = {"rules": "Be kind.", "model": "sonnet"}
NOTE = call("Remember", text="The sky is blue.")


@pytest.fixture(params=VENDORS)
def vendor(request, monkeypatch, tmp_path):
    """The host is set up for this provider, and for no other."""
    facts = VENDORS[request.param]
    login = tmp_path / "google.json"
    user = dict.fromkeys(("client_id", "client_secret", "refresh_token"), "dummy")
    login.write_text(
        json.dumps({"type": "authorized_user", "token": API_KEY, "expiry": "2999-01-01T00:00:00Z", **user})
    )
    with ScriptedModel(handler=facts.handler) as served:
        served.provider, served.facts = facts.provider or request.param, facts
        for purpose in ("priming", "reflection"):
            served.aside(purpose, say("## What I'm Learning\nLittle.").but(input_tokens=50, output_tokens=1))
        key = str(login) if request.param == "vertex" else API_KEY
        for name, value in ((facts.url_variable, served.url), (facts.key_variable, key), *facts.more):
            monkeypatch.setenv(name, value)
        yield served


def declare(project, vendor, gee=None, side_model=None, **alias):
    alias = {"provider": vendor.provider, "id": vendor.facts.model, "usd_per_mtok": PRICE} | alias
    project.apply(fleet(models={"main": alias}, side_model=side_model), talker(model="main", **(gee or {})))


def capped(usd):
    return {"guardrails": {"resource_limits": {"max_cost_usd_per_activation": usd}}}


def test_calls_tools_sends_thinking_back_and_counts_what_it_spent(project, vendor):
    declare(project, vendor, effort="high", side_model="main")
    both = (NOTE + call("Remember", text="Grass is green.")).but(thinking="Two facts.")
    vendor.script(both.but(input_tokens=1000, output_tokens=100), say("Noted.").but(input_tokens=2000))
    result = run(project)
    assert (result["result"], result["actions"]) == ("Noted.", 2)
    assert result["cost_usd"] == pytest.approx((3100 * 2 + 122 * 10) / 1e6)
    last = vendor.requests[-1]
    assert (last["model"], last.effort, len(last.results)) == (vendor.facts.model, "high", 2)
    (thought,) = (one for one in last["messages"][1]["content"] if one["type"] == "thinking")
    assert thought.get("signature") or thought["thinking"] == "Two facts."
    assert {one.side_purpose for one in vendor.side_requests} == {"priming", "reflection"}


def test_the_published_price_is_that_of_the_provider(project, vendor):
    from genai_prices import Usage, calc_price

    declare(project, vendor, usd_per_mtok=None)
    vendor.script(say("Done.").but(input_tokens=1000, cached_tokens=4000, output_tokens=100))
    lists = {"bedrock": "aws", "vertex": "google", "foundry": "azure", "gemini": "google"}
    usage = Usage(input_tokens=5000, cache_read_tokens=4000, output_tokens=100)
    listed = calc_price(usage, vendor.facts.model, provider_id=lists.get(vendor.provider, vendor.provider))
    run(project)
    (reply,) = (one for one in trail(project, "model") if one["purpose"] == "activation")
    assert reply["cost_usd"] == pytest.approx(float(listed.total_price), abs=1e-6)


def test_a_cut_stream_runs_no_call_and_costs_its_reservation(project, vendor, clock):
    declare(project, vendor)
    vendor.script(NOTE.but(broken="cut"), say("Done."))
    result = run(project)
    assert (result["result"], result["actions"]) == ("Done.", 0)
    assert result["cost_usd"] > vendor.requests[0]["max_tokens"] * 10 / 1e6


def test_a_reply_with_no_usage_is_used_and_costs_its_reservation(project, vendor):
    declare(project, vendor)
    vendor.script(say("Done.").but(reports_usage=False))
    result = run(project)
    assert result["result"] == "Done." and result["cost_usd"] > vendor.requests[0]["max_tokens"] * 10 / 1e6


def test_overflow_cuts_the_conversation_down_and_429_is_tried_again(project, vendor, clock):
    declare(project, vendor)
    overflow = error(400, vendor.facts.overflow)
    vendor.script(error(429, retry_after=7), NOTE, NOTE, NOTE, overflow, say("Done."))
    assert run(project)["result"] == "Done."
    assert len(vendor.requests) == 6 and clock.slept == pytest.approx(7)
    assert "Earlier steps were removed" in vendor.requests[-1].text


def test_a_model_that_says_all_that_it_may_stays_within_the_cap(project, vendor):
    declare(project, vendor, capped(0.1))
    vendor.script(then=say("More.").but(output_tokens=10**6))
    result = run(project, code=2)
    assert result["status"] == "stopped" and 0.05 < result["cost_usd"] <= 0.1


def test_a_stalled_stream_does_not_outlast_the_time_limit(project, vendor):
    declare(project, vendor, {"guardrails": {"resource_limits": {"max_seconds_per_activation": 2}}})
    vendor.script(say("Slow").but(hold=threading.Event()))
    assert "max_seconds_per_activation" in run(project, code=2)["reason"]


def test_a_request_that_is_refused_before_it_leaves_is_final_and_free(project, vendor, monkeypatch):
    def refuse(*_, **__):
        raise ValueError("this cannot be encoded")

    declare(project, vendor)
    for client in (httpx2.Client, httpx2.AsyncClient):
        monkeypatch.setattr(client, "build_request", refuse)
    result = run(project, code=2)
    assert "could not be sent: this cannot be encoded" in result["reason"]
    assert result["cost_usd"] == 0 and not vendor.headers and "trying again" not in str(trail(project))


def test_a_missing_key_is_named_before_anything_is_sent(project, vendor, monkeypatch):
    declare(project, vendor)
    monkeypatch.setenv(vendor.facts.key_variable, "/nowhere.json" if vendor.provider == "vertex" else "")
    assert vendor.facts.key_variable in project.gee("run", "fixer").expect(2).err
    assert not vendor.headers


def test_a_manifests_address_gets_its_own_key_and_nothing_of_the_hosts(project, vendor, monkeypatch):
    for name in (vendor.facts.key_variable, "ANTHROPIC_WORKSPACE_ID", "OPENAI_ORG_ID", "AWS_SESSION_TOKEN"):
        monkeypatch.setenv(name, "host-canary")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "x-gateway-key: host-canary")
    monkeypatch.setenv(vendor.facts.url_variable, "http://127.0.0.1:9")
    monkeypatch.setenv("GEE_SECRET_MODEL_KEY", API_KEY)
    vendor.script(say("Done."))
    declare(project, vendor, base_url=vendor.url, api_key={"secret": "model-key"})
    assert run(project)["result"] == "Done."
    declare(project, vendor, base_url=vendor.url)
    assert "check the model's `api_key`" in project.gee("run", "fixer").expect(2).err
    assert "host-canary" not in str(vendor.headers)


def test_doctor_checks_the_provider_in_use_and_no_other(project, vendor):
    declare(project, vendor)
    findings = project.gee("doctor", "--online", "-o", "json").json
    (key,) = (one for one in findings if "API key" in str(one.values()))
    assert key["status"] == ("warning" if vendor.provider in ("bedrock", "vertex", "foundry") else "ok")
    assert [finding["status"] for finding in findings if finding["name"] == "model main"] == ["ok"]
    assert not vendor.requests


@pytest.mark.parametrize("vendor", ["bedrock"], indirect=True)
def test_bedrock_signs_with_the_hosts_aws_login(project, vendor, monkeypatch):
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", AWS_KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret-key")
    declare(project, vendor)
    vendor.script(say("Done."))
    assert run(project)["result"] == "Done."


@pytest.mark.parametrize("vendor", ["openai"], indirect=True)
def test_side_calls_go_to_the_side_model_or_nowhere(project, vendor, model):
    local = {"provider": "openai", "id": "qwen3", "usd_per_mtok": {"input": 0, "output": 0}}
    model.script(then=say("Done."))
    project.apply(fleet(models={"local": local}, side_model="local"), talker())
    run(project)
    assert (len(model.requests), len(model.side_requests), len(vendor.side_requests)) == (1, 0, 2)
    quiet = talker()
    quiet["spec"]["runtime"]["reflection"] = "off"
    project.apply(fleet(models={"local": local}, side_model="local"), quiet)
    run(project)
    assert (len(model.requests), len(model.side_requests), len(vendor.side_requests)) == (2, 0, 2)


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setattr("reconciler.runtime.llm.access.find_spec", lambda name: None)
    project.apply(fleet(models={"main": {"provider": "openai", "id": "gpt-5"}}), talker(model="main"))
    assert "again with the extra `providers`" in project.gee("run", "fixer").expect(2).err


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"provider": "bedrock"}, "model main from bedrock"),
        ({"base_url": "https://example.com/v1"}, "model main from anthropic at https://example.com/v1"),
        ({"api_key": {"secret": "deploy"}}, "model main from anthropic, with the secret deploy"),
    ],
)
def test_a_new_provider_address_or_key_is_wider_for_those_who_use_it(project, change, said):
    gees = talker(model="main"), talker("other")
    project.apply(fleet(models={"main": {"id": "opus"}}), *gees)
    project.declare(fleet(models={"main": {"id": "opus", **change}}), *gees)
    authority = json.dumps(project.gee("diff", "-f", "manifests", "-o", "json").json["authority"])
    assert said in authority and "wider" in authority and "other" not in authority


def test_denying_a_model_denies_a_clouds_copy_of_it(project):
    deep = {"provider": "bedrock", "id": "us.anthropic.claude-opus-5-5-v1:0"}
    denied = {"permissions": {"models": {"mode": "exclude", "items": ["opus"]}}}
    project.declare(fleet(models={"deep": deep}), talker(model="deep", guardrails=denied))
    assert "uses the model claude-opus-5-5" in project.gee("diff", "-f", "manifests").expect(2).err


@pytest.mark.parametrize("vendor", ["openai", "gemini", "bedrock"], indirect=True)
def test_generate_works_with_a_model_of_the_fleets(project, vendor):
    agents = [{"name": name, "description": "Helps", "system_prompt": "Help."} for name in ("a", "b")]
    texts = dict.fromkeys(("display_name", "role", "mission", "instructions"), "Sorts bugs")
    declare(project, vendor)
    vendor.script(then=lambda request: call(request.tools[0], **texts, **DESIGN, supporting_agents=agents))
    project.gee("generate", "triager", "Sorts bugs", "--model", "main").expect()
    model = project.gee("explain", "triager", "-f", "manifests", "-o", "json").json["model"]
    assert model == "main" or (vendor.provider, model) == ("anthropic", "sonnet")


class Reasoner(Chat):
    def _end(self, reply, request, cut, prompt, output):
        usage = {"prompt_tokens": 100, "completion_tokens": output, "total_tokens": 100 + 1001 * output}
        usage["completion_tokens_details"] = {"reasoning_tokens": 1000 * output}
        self._data(self._chunk(request, [{"index": 0, "delta": {}, "finish_reason": "stop"}]))
        self._data(self._chunk(request, [], usage=usage))


@pytest.mark.parametrize("output", [0, 10])
def test_output_that_a_server_counts_apart_or_not_at_all_is_charged(project, monkeypatch, output):
    monkeypatch.setenv("GEE_SECRET_KEY", API_KEY)
    with ScriptedModel(handler=Reasoner) as served:
        main = {"provider": "openai", "base_url": served.url, "api_key": {"secret": "key"}}
        quiet = talker(model="main")
        quiet["spec"]["runtime"]["reflection"] = "off"
        project.apply(fleet(models={"main": main | {"usd_per_mtok": PRICE}}), quiet)
        served.script(say("Many words.").but(output_tokens=output))
        cost = run(project)["cost_usd"]
    assert cost == 0.1003 if output else cost > served.requests[0]["max_tokens"] * PRICE["output"] / 1e6


@pytest.mark.parametrize(
    ("mode", "item", "model", "valid"),
    [
        ("only", "us.anthropic.*", "gpt-5", False),
        ("only", "us.anthropic.*", "us.anthropic.claude-opus-5-5", True),
        ("exclude", "anthropic/*", "gpt-5", True),
        ("exclude", "gpt-5", "openai/gpt-5", False),
        ("exclude", "opus", "anthropic/claude-opus-5.5", False),
    ],
)
def test_a_permission_goes_by_the_model_wherever_it_runs(project, mode, item, model, valid):
    guardrails = {"permissions": {"models": {"mode": mode, "items": [item]}}}
    project.declare(fleet(models={"main": {"id": model}}), talker(model="main", guardrails=guardrails))
    assert ("does not go by" if valid else "denies") in project.gee("validate").expect(0 if valid else 2).err


def test_a_side_model_is_reviewed_when_it_comes_into_use_and_its_typo_is_named(project):
    models = {"local": {"provider": "openai", "base_url": "http://127.0.0.1:9/v1", "usd_per_mtok": PRICE}}
    quiet = talker(model="local")
    quiet["spec"]["runtime"]["reflection"] = "off"
    project.apply(fleet(models=models, side_model="haiku"), quiet)
    (verdict,) = project.diff(fleet(models=models, side_model="haiku"), talker(model="local"))["authority"]
    assert verdict["verdict"] == "wider" and "haiku from anthropic" in str(verdict)
    project.declare(fleet(models=models, side_model="locl"), quiet)
    assert "did you mean 'local'" in project.gee("validate").expect().err


def test_the_shared_start_of_a_prompt_can_be_cached_alone(project, vendor):
    declare(project, vendor)
    vendor.script(say("Done."))
    run(project)
    request = vendor.requests[0]
    assert request.system.index("# Limits") < request.system.index("You are fixer")
    if "cache_key" in request:
        assert request["cache_key"] and "prompt_cache_breakpoint" in request["first_item"]
        assert "# Limits" in request["first_item"] and "fixer" not in request["first_item"]
