"""The rules that only some vendors have, each through the real client."""

import json
from contextlib import ExitStack

import pytest

from reconciler.resolve.models import Endpoint
from reconciler.runtime.agent.gate import Gate
from reconciler.runtime.llm.access import Access, access_to
from reconciler.runtime.llm.anthropic_sdk import id_to_send
from reconciler.runtime.llm.clients import Clients
from reconciler.runtime.llm.conversation import read_conversation
from reconciler.runtime.llm.dialects import first_dialect
from reconciler.runtime.llm.messages import Request, ToolDefinition, user
from reconciler.runtime.llm.pydantic_ai_client import was_cut
from tests.support.activations import fleet, run, talker
from tests.support.model import API_KEY, Failure, MessagesHandler, ScriptedModel, call, error, say
from tests.support.project import limits, tools
from tests.support.vendors import Azure, Bedrock, Chat, Gemini, Ollama, OpenAi, OpenRouter, Vertex

NOTE, DONE = call("Remember", text="The sky is blue."), say("Done.")
GEMINI = "google/gemini-3-pro-preview"
PRICE = {"input": 2, "output": 10}


@pytest.fixture
def vendor(project, monkeypatch):
    """Call it with a fake and the Fleet's entry for the model. It applies a Gee that uses that."""
    monkeypatch.setenv("GEE_SECRET_KEY", API_KEY)
    with ExitStack() as stack:

        def serve(handler, model_id, provider="openai", path="", gee=None, **alias):
            served = stack.enter_context(ScriptedModel(handler=handler))
            main = {"provider": provider, "id": model_id, "base_url": served.url + path}
            main |= {"api_key": {"secret": "key"}, "usd_per_mtok": PRICE, **alias}
            quiet = talker(model="main", **(gee or {}))
            quiet["spec"]["runtime"]["reflection"] = "off"
            project.apply(fleet(models={"main": main}), quiet)
            return served

        yield serve


def errors_of_doctor(project):
    findings = project.gee("doctor", "--online", "-o", "json").json
    about_models = (finding for finding in findings if finding["name"].startswith(("model", "API key")))
    return " ".join(finding["detail"] for finding in about_models if finding["status"] == "error")


@pytest.mark.parametrize(
    ("url", "model_id", "api"),
    [
        (None, "gpt-6-sol", "responses"),
        (None, "o3", "responses"),
        (None, "ft:gpt-4.1:acme::1", "responses"),
        ("http://127.0.0.1:11434/v1", "gpt-oss:20b", "chat"),
        ("https://openrouter.ai/api/v1", "openai/gpt-5", "openrouter"),
        ("https://eu.openrouter.ai/api/v1", "openai/gpt-5", "openrouter"),
        ("https://notopenrouter.ai/api/v1", "openai/gpt-5", "chat"),
    ],
)
def test_the_address_and_the_id_choose_the_api(url, model_id, api):
    assert first_dialect(access_to(Endpoint("openai", url), {"OPENAI_API_KEY": "k"}), model_id).api == api


def test_openai_keeps_nothing_and_gets_an_effort_that_the_model_has(project, vendor):
    served = vendor(OpenAi, "gpt-5", effort="max")
    served.script((say("Noting.") + NOTE).but(thinking="Hm"), DONE)
    assert run(project)["result"] == "Done."
    assert [(request["store"], request.effort) for request in served.requests] == [(False, "high")] * 2
    assert len(served.headers) == 2


def test_a_model_whose_api_the_server_lacks_costs_nothing_and_doctor_says_so(project, vendor):
    served = vendor(Chat, "gpt-6-sol")
    result = run(project, code=2)
    assert "could not be sent" in result["reason"] and result["cost_usd"] == 0
    assert len(served.headers) == 1
    assert "only through the Responses API" in errors_of_doctor(project)


@pytest.mark.parametrize("in_stream", [False, True])
def test_an_overflow_is_known_by_its_code_and_is_free(project, vendor, in_stream):
    served = vendor(OpenAi, "gpt-5")
    note = NOTE.but(input_tokens=1, output_tokens=1)
    overflow = Failure(400, "In new words.", code="context_length_exceeded", in_stream=in_stream)
    served.script(note, note, note, overflow, DONE.but(input_tokens=1, output_tokens=1))
    assert run(project)["cost_usd"] == pytest.approx(4 * 12 / 1e6)
    assert "Earlier steps were removed" in served.requests[-1].text


@pytest.mark.parametrize(
    ("handler", "provider", "model_id", "spent"),
    [
        (OpenAi, "openai", "gpt-5", Failure(429, "No quota.", code="insufficient_quota")),
        (OpenAi, "openai", "gpt-5", Failure(429, "No quota.", code="insufficient_quota", in_stream=True)),
        (OpenAi, "openai", "gpt-5", Failure(429, "No quota.", code="project_spend_limit_exceeded")),
        (OpenRouter, "openrouter", GEMINI, Failure(402, "No quota.")),
        (Gemini, "gemini", "gemini-3-pro-preview", Failure(429, "No quota.", code="RequestsPerDayPerModel")),
    ],
)
def test_a_spent_quota_is_final_and_free(project, vendor, clock, handler, provider, model_id, spent):
    served = vendor(handler, model_id, provider)
    served.script(then=spent)
    result = run(project, code=2)
    assert ("No quota." in result["reason"], result["cost_usd"], len(served.requests)) == (True, 0, 1)


class RefusingLate(OpenAi):
    def _end(self, reply, request, cut, prompt, output):
        if reply.text == "Done.":
            return super()._end(reply, request, cut, prompt, output)
        failed = self._response("gpt", "failed", error={"code": "insufficient_quota", "message": "No quota."})
        return self._data(self._event("failed", response=failed))


def test_a_refusal_that_follows_output_costs_its_reservation(project, vendor, clock):
    served = vendor(RefusingLate, "gpt-5")
    served.script(say("Half of it"), DONE)
    assert run(project)["cost_usd"] > served.requests[0]["max_tokens"] * 10 / 1e6


def test_reasoning_that_openai_cannot_read_is_dropped(project, vendor):
    served = vendor(OpenAi, "gpt-6-sol")
    served.script(NOTE.but(thinking="Hm"), error(400, "The encrypted content could not be verified."), DONE)
    assert run(project)["result"] == "Done."
    assert ['"thinking"' in request.text for request in served.requests] == [False, True, False]


@pytest.mark.parametrize(("deployment", "refused"), [("prod", 1), ("next", 2), ("legacy", 1)])
def test_an_azure_deployment_works_under_any_name_and_is_learnt_once(project, vendor, deployment, refused):
    served = vendor(Azure, deployment)
    served.script(NOTE.but(thinking="Hm"), DONE)
    assert run(project)["result"] == "Done."
    assert len(served.headers) == 2 + refused and '"thinking": "Hm"' in served.requests[-1].text


@pytest.mark.parametrize(("handler", "model_id"), [(OpenAi, "gpt-6-sol"), (Azure, "prod")])
def test_tools_past_the_limit_are_left_out_and_an_open_array_is_taken(
    project, vendor, monkeypatch, handler, model_id
):
    schema = {"type": "object", "properties": {"items": {"anyOf": [{"type": "array"}, {"type": "null"}]}}}
    many = [ToolDefinition(f"mcp__desk__t{number}", "A tool.", schema) for number in range(128)]
    offered = Gate.offered
    monkeypatch.setattr(Gate, "offered", lambda gate: [*many, *offered(gate)])
    served = vendor(handler, model_id, gee={"guardrails": tools("only", "Remember")})
    served.script(NOTE, DONE)
    assert run(project)["result"] == "Done."
    last = served.requests[-1]
    assert len(last.tools) == 128 and "Remember" in last.tools
    assert "you do not have these: mcp__desk__t127" in last.system
    assert "goes without 1 tool: mcp__desk__t127" in project.gee("status").out


def test_gemini_goes_on_at_openrouter_after_a_call_and_after_a_compaction(project, vendor):
    served = vendor(OpenRouter, GEMINI, "openrouter")
    served.script(NOTE, NOTE, NOTE, error(400, "The input is too long."), NOTE, DONE)
    assert run(project)["result"] == "Done."
    assert len(served.headers) == 6 and "Earlier steps were removed" in served.requests[-1].text


def test_openrouter_caches_explains_its_refusals_and_its_charge_counts(project, vendor):
    served = vendor(OpenRouter, "anthropic/claude-sonnet-5.5", "openrouter")
    served.charge = 0.25
    served.script(NOTE, error(400, "The upstream's own reason."))
    result = run(project, code=2)
    assert "The upstream's own reason." in result["reason"] and served.requests[0]["caches"]
    assert result["cost_usd"] == 0.25


def test_a_lower_charge_at_openrouter_does_not_undercut_the_price(project, vendor):
    served = vendor(OpenRouter, GEMINI, "openrouter")
    served.charge = 0.0001
    served.script(DONE.but(input_tokens=1000, output_tokens=100))
    assert run(project)["cost_usd"] == pytest.approx(0.003)


def test_openrouter_may_use_no_host_that_would_pass_a_cap(project, vendor):
    capped = {"guardrails": limits(max_cost_usd_per_activation=0.2)}
    served = vendor(OpenRouter, GEMINI, "openrouter", gee=capped)
    served.script(DONE)
    run(project)
    (request,) = served.requests
    assert request["max_price"] == {"prompt": 4, "completion": 20}
    assert request["max_tokens"] * 20 / 1e6 < 0.2

    served.cheapest_host = {"prompt": 3, "completion": 21}
    result = run(project, code=2)
    assert "max price" in result["reason"] and "usd_per_mtok" in str(result) and result["cost_usd"] == 0


def test_openrouter_is_sent_none_of_the_hosts_headers_for_openai(project, monkeypatch):
    with ScriptedModel(DONE, handler=OpenRouter) as served:
        host = {"OPENROUTER_BASE_URL": served.url, "OPENROUTER_API_KEY": API_KEY}
        monkeypatch.setenv("OPENAI_ORG_ID", "host-canary")
        client = Clients(host).of(Endpoint("openrouter"))
        assert client.stream(GEMINI, Request([user("Hi.")]), lambda: None, print).text == "Done."
    assert "host-canary" not in str(served.headers)


@pytest.mark.parametrize(
    ("model_id", "key", "credit", "said"),
    [
        (GEMINI + ":nitro", API_KEY, 5, ""),
        (GEMINI, "revoked", None, "answered 401"),
        (GEMINI, API_KEY, 0, "spent all that its limit allows"),
        ("gemini-3-pro-preview", API_KEY, None, "must be prefixed"),
        ("google/gemini-33", API_KEY, None, "has no model google/gemini-33"),
        ("perplexity/sonar", API_KEY, None, "cannot call tools"),
    ],
)
def test_doctor_sees_what_openrouter_would_refuse(project, vendor, monkeypatch, model_id, key, credit, said):
    served = vendor(OpenRouter, model_id, "openrouter")
    served.credit = credit
    monkeypatch.setenv("GEE_SECRET_KEY", key)
    found = errors_of_doctor(project)
    assert (said in found if said else not found) and not served.headers


class ListingAnthropic(MessagesHandler):
    def do_GET(self):
        if self.path.startswith("/v1/models/") and self.path != "/v1/models/claude-opus-5-5":
            return self._fail(Failure(404, "has no model"))
        return super().do_GET()


class ListingOpenAi(OpenAi):
    def do_GET(self):
        self._json({"data": [{"id": "gpt-6-sol"}]})


@pytest.mark.parametrize(
    ("handler", "provider", "model_id"),
    [(ListingAnthropic, "anthropic", "claude-opus-5-5"), (ListingOpenAi, "openai", "gpt-6-sol")],
)
def test_doctor_looks_a_model_up_at_its_vendor(project, vendor, monkeypatch, handler, provider, model_id):
    vendor(handler, f"{model_id}x", provider)
    assert not errors_of_doctor(project)  # A gateway's list may be partial.
    monkeypatch.setattr(Access, "is_vendors_own", True)
    assert "has no model" in errors_of_doctor(project)
    vendor(handler, model_id, provider)
    assert not errors_of_doctor(project)


SMALL = {"guardrails": tools("only", "Remember")}


def test_both_of_ollamas_parallel_calls_run(project, vendor):
    served = vendor(Ollama, "qwen3", path="/v1", gee=SMALL)
    served.script(NOTE + call("Remember", text="Grass is green."), DONE)
    assert run(project)["actions"] == 2
    assert len(project.gee("memory", "list", "fixer", "-o", "json").json) == 2


def test_a_reply_to_a_prompt_that_ollama_cut_is_not_acted_on(project, vendor):
    served = vendor(Ollama, "qwen3", path="/v1", gee=SMALL)
    steps = iter([*[(say("word " * 700) + NOTE).but(output_tokens=900)] * 6, DONE])
    served.script(then=lambda request: say("What task?") if request.get("was_cut") else next(steps, DONE))
    served.route(lambda request: len(request.text) > Ollama.CONTEXT * 4, say("What task?"))
    assert run(project, "-m", "Count the sheep.")["result"] == "Done."
    assert any(request.get("was_cut") for request in served.requests)
    assert "Count the sheep." in served.requests[-1].text and not served.requests[-1].get("was_cut")


def test_instructions_that_ollama_cannot_hold_fail_the_activation(project, vendor):
    served = vendor(Ollama, "qwen3", path="/v1", gee={"instructions": "Be kind. " * 2000, **SMALL})
    served.script(then=NOTE)
    result = run(project, code=2)
    assert "4,096" in result["reason"] and result["actions"] == 0


@pytest.mark.parametrize(("read", "cut"), [(2048, True), (6000, False), (50, False)])
def test_a_count_that_is_far_too_low_shows_a_cut_at_any_server(read, cut):
    assert was_cut(Request([user("sheep " * 5000)]), read, None) is cut


@pytest.mark.parametrize(
    ("model_id", "window", "said"),
    [("qwen3", 4096, ""), ("qwen3", 32768, "reads 4,096 tokens"), ("qwen4", 4096, "has no model qwen4")],
)
def test_doctor_sees_ollamas_context_and_models(project, vendor, model_id, window, said):
    vendor(Ollama, model_id, path="/v1", context_window=window)
    found = errors_of_doctor(project)
    assert said in found if said else not found


@pytest.mark.parametrize(
    ("region", "model_id", "sent"),
    [
        ("eu-west-1", "claude-opus-5-5", "eu.anthropic.claude-opus-5-5"),
        ("us-gov-west-1", "claude-opus-5-5", "us-gov.anthropic.claude-opus-5-5"),
        ("ap-northeast-1", "claude-haiku-4-5-20251001", "jp.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("sa-east-1", "global.anthropic.claude-opus-5-5", "global.anthropic.claude-opus-5-5"),
    ],
)
def test_bedrock_gets_the_profile_of_the_hosts_geography(region, model_id, sent):
    assert id_to_send(Access(Endpoint("bedrock"), None, None, region=region), model_id) == sent


def test_an_alias_runs_on_bedrock_unless_the_region_has_no_profile(project, vendor, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    served = vendor(Bedrock, "opus", "bedrock")
    served.script(DONE)
    run(project)
    assert served.requests[0]["model"] == "us.anthropic.claude-opus-5-5"
    monkeypatch.setenv("AWS_REGION", "sa-east-1")
    assert run(project, code=2)["cost_usd"] == 0 and len(served.headers) == 1
    assert "no inference profile for sa-east-1" in errors_of_doctor(project)


@pytest.mark.parametrize(
    ("region", "model_id", "price", "usd"),
    [
        ("global", "claude-sonnet-4-5@20250929", None, 0.003),
        ("europe-west1", "claude-sonnet-4-5@20250929", None, 0.0033),
        ("europe-west1", "claude-sonnet-4@20250514", None, 0.003),
        ("europe-west1", "claude-sonnet-4-5@20250929", PRICE, 0.002),
    ],
)
def test_a_regional_endpoint_of_vertex_costs_more(project, vendor, monkeypatch, region, model_id, price, usd):
    monkeypatch.setenv("CLOUD_ML_REGION", region)
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "acme")
    served = vendor(Vertex, model_id, "vertex", usd_per_mtok=price)
    served.script(DONE.but(input_tokens=1000, output_tokens=0))
    assert run(project)["cost_usd"] == pytest.approx(usd)


# As the last release saved it, when every model of the provider `openai` was reached by Chat Completions.
SAVED = """{"format": 2, "task": "Note it.", "results": [], "frame": null, "messages": [
  {"role": "user", "parts": [{"type": "text", "text": "Note it."}]},
  {"role": "assistant", "parts": [
    {"type": "opaque", "provider": "openai", "is_thinking": true, "data": {"content": "Hm", "id": "reasoning",
      "signature": null, "provider_name": "openai", "provider_details": null}},
    {"type": "opaque", "provider": "openai", "is_thinking": true,
      "data": {"next_part": {"provider_name": "openai", "provider_details": {"extra": 1}}}},
    {"type": "tool_call", "id": "call_1", "name": "Remember", "input": {"text": "Blue."}}]},
  {"role": "user", "parts": [
    {"type": "tool_output", "call_id": "call_1", "text": "Kept.", "is_error": false}]}
]}"""


@pytest.mark.parametrize(
    ("handler", "provider", "model_id"), [(OpenAi, "openai", "gpt-5"), (OpenRouter, "openrouter", GEMINI)]
)
def test_a_conversation_of_the_last_release_goes_on_in_the_new_api(handler, provider, model_id):
    conversation = read_conversation(json.loads(SAVED), "the conversation")
    with ScriptedModel(DONE, handler=handler) as served:
        client = Clients({"GEE_SECRET_KEY": API_KEY}).of(Endpoint(provider, served.url, "key"))
        reply = client.stream(model_id, Request(conversation.messages), lambda: None, print)
    assert (reply.text, served.requests[0].last_result) == ("Done.", "Kept.")
