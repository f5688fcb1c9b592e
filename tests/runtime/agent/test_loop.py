"""Each way that a reply can end or fail, through the real SDK."""

import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.runtime.activation.execution import execute
from reconciler.runtime.activation.lifecycle import cancel
from reconciler.runtime.host import open_host
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import Message, ToolCall
from reconciler.runtime.state import activations
from tests.support.activations import (
    admitted,
    fleet,
    objective,
    output_folder,
    run,
    talker,
    trail,
    verdicts,
    worker,
)
from tests.support.forks import quick_gee
from tests.support.gitea import eventually
from tests.support.model import Failure, Reply, call, error, say

NOTE = call("UpdateObjective", objective="fix-it", note="Still at it.")
DONE = say("Done.")


@pytest.fixture(autouse=True)
def applied(project, model, clock):
    project.apply(talker(), objective())


def test_text_is_shown_as_it_arrives_and_a_signal_ends_the_record(project, model):
    model.script(say("First line.\nAnd then").but(hold=threading.Event()))
    with subprocess.Popen([quick_gee(), "run", "fixer"], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "First line.\n"
        finally:
            process.send_signal(signal.SIGTERM)
    (end,) = trail(project, "end")
    assert (process.returncode, end["status"]) == (2, "cancelled")
    assert end["total_cost_usd"] > 0


def test_a_reply_that_was_cut_is_continued_and_its_calls_never_run(project, model):
    model.script(
        NOTE.but(stop_reason="max_tokens"),
        Reply(thinking="Hm", stop_reason="max_tokens"),
        NOTE.but(stop_reason="schema_enforcement_failed"),
        say("One, ").but(stop_reason="max_tokens"),
        say("two, ").but(stop_reason="pause_turn"),
        say("three.").but(stop_reason="stop_sequence"),
    )
    assert run(project)["result"] == "One, two, three."
    assert "None of its calls was run" in model.requests[1].last_result
    assert verdicts(project) == []


@pytest.mark.parametrize(
    ("stop_reason", "said", "calls"),
    [
        ("refusal", "declined", 1),
        ("invented_later", "unknown reason: invented_later", 1),
        ("max_tokens", "6 times in a row", 6),
        ("model_context_window_exceeded", "no room to reply", 1),
    ],
)
def test_a_reply_that_cannot_be_used_fails_the_activation(project, model, stop_reason, said, calls):
    model.script(then=NOTE.but(stop_reason=stop_reason))
    report = run(project, code=2)
    assert (report["status"], report["actions"], len(model.requests)) == ("failed", 0, calls)
    assert said in report["reason"]


def test_429_and_529_are_tried_again_and_cost_nothing(project, model, clock):
    model.script(error(429, retry_after=7), error(529, retry_after=None), error(500), DONE)
    report = run(project)
    assert 7 < clock.slept < 9
    paid = [entry["cost_usd"] for entry in trail(project, "model") if entry["purpose"] == "activation"]
    assert [report["cost_usd"]] == paid


@pytest.mark.parametrize(
    ("failure", "calls"),
    [(error(429, retry_after=86400), 1), (error(529, retry_after=120), 3), (error(529), 10), (error(401), 1)],
)
def test_retries_have_a_deadline(project, model, failure, calls):
    model.script(then=failure)
    assert f"answered {failure.status}" in run(project, code=2)["reason"]
    assert len(model.requests) == calls


def test_an_api_that_is_not_there_is_a_clear_error(project, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        report = run(project, code=2)
    assert "cannot reach the model's API" in report["reason"] and report["cost_usd"] == 0


@pytest.mark.parametrize("how", ["cut", "error"])
def test_a_broken_stream_runs_nothing_and_counts_at_its_worst(project, model, how):
    model.script(NOTE.but(broken=how), DONE)
    assert run(project)["actions"] == 0
    assert model.requests[0]["messages"] == model.requests[1]["messages"]
    assert project.gee("usage", "-o", "json").json["gees"][0]["unsettled_usd"] > 0.16


def test_bad_tool_input_is_told_to_the_model(project, model, database_url):
    inputs = ['{"objective": "fix', "[1]", '{"note": 1e999}', '{"note": "\\ud800"}', '{"a":' + "[" * 5000]
    unparsed = Reply(calls=tuple(("UpdateObjective", text) for text in inputs))
    model.script(unparsed + call("UpdateObjective", note="\0", extra=1) + call("UpdateObjectve"), DONE)
    run(project)
    *broken, wrong, unknown = (result["content"] for result in model.requests[-1].results)
    assert ["not a valid JSON object" in text for text in broken] == [True] * 5
    assert "objective: Field required" in wrong and "did you mean 'UpdateObjective'?" in unknown
    assert verdicts(project) == ["invalid"] * 7


@pytest.mark.parametrize(
    "overflow",
    [
        error(400, "prompt is too long: 1000001 tokens > 1000000 maximum"),
        error(400, "request (5000 tokens) exceeds the available context size (4096 tokens)"),
        error(400, "Input is too long for requested model."),
        error(500, "This model's maximum context length is 8192 tokens."),
        Failure(400, "Prompt is too long", in_stream=True),
        Reply(stop_reason="model_context_window_exceeded"),
        NOTE.but(input_tokens=900_000),
    ],
    ids=["refused", "llama", "bedrock", "gateway", "in-stream", "filled", "nearly-full"],
)
def test_a_conversation_that_outgrows_the_context_is_outlined(project, model, overflow):
    model.script(*[NOTE.but(text="Words. " * 300, thinking="Hm")] * 8, overflow, DONE)
    assert run(project, "-m", "Remember the task.")["result"] == "Done."
    *_, before, after = model.requests
    assert after.turn < before.turn == 8
    assert "Remember the task." in after.text and "called UpdateObjective fix-it" in after.text
    assert len(trail(project, "compaction")) == 1


def problems(project):
    return project.gee("status").out


@pytest.mark.parametrize("empty", [Reply(), say(" \n"), Reply(thinking="Hm")])
def test_an_empty_last_reply_is_asked_for_once_more_and_then_warned_of(project, model, empty):
    model.script(NOTE, empty, DONE, empty, empty)
    assert run(project)["result"] == "Done." and "no answer" not in problems(project)
    assert (run(project)["result"], len(model.requests)) == ("", 5)
    assert "no answer" in trail(project, "warning")[-1]["summary"] and "no answer" in problems(project)


LOST = call("UpdateObjective", objective="absent", note="Again.")


def test_a_call_that_keeps_failing_is_pointed_out_and_then_stopped(project, model):
    model.script(then=LOST)
    report = run(project, code=2)
    assert (report["status"], report["actions"], len(model.requests)) == ("stopped", 10, 10)
    told = ["Do not repeat it" in request.last_result for request in model.requests[1:5]]
    assert told == [False, False, True, True]
    assert "failed 10 times" in report["reason"] and "failed 10 times" in problems(project)


def test_failing_calls_are_counted_in_turns_too_and_progress_starts_the_count_again(project, model):
    model.script(*[LOST] * 9, NOTE, then=LOST + call("Absent"))
    assert run(project, code=2)["actions"] == 10 + 19


BLOCK = {"type": "tool_use", "id": "toolu_x", "name": "UpdateObjective", "input": {}}


@pytest.mark.parametrize(
    "blocks",
    [
        [{**BLOCK, "id": None}],
        [{**BLOCK, "id": ""}],
        [{**BLOCK, "name": 7}],
        [BLOCK, BLOCK],
        [{"type": "text", "text": 7}],
    ],
    ids=["no-id", "empty-id", "bad-name", "same-id", "bad-text"],
)
def test_a_malformed_reply_runs_nothing_and_is_asked_for_again(project, model, blocks):
    model.script(Reply(blocks=tuple(blocks), stop_reason="tool_use"), DONE)
    report = run(project)
    assert (report["result"], report["actions"]) == ("Done.", 0) and report["cost_usd"] < 0.05


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (Failure(429, "Paused.", code="enforced_spend_limit_reached"), "enforced_spend_limit_reached"),
        (Failure(429, "Paused.", code="contract_spend_limit_reached"), "raise the spend limit"),
        (Failure(400, "You have reached your specified API usage limits."), "raise the spend limit"),
        (Failure(500, "Never.", {"x-should-retry": "false"}), "Never."),
        (Failure(401, "Revoked.", in_stream=True), "check ANTHROPIC_API_KEY"),
        (
            Reply(stop_reason="refusal", stop_details={"category": "cyber", "explanation": "It is malware."}),
            "cyber: It is malware.",
        ),
    ],
)
def test_a_final_answer_fails_at_once_and_shows_why(project, model, failure, said):
    model.script(then=failure)
    assert said in project.gee("run", "fixer").expect(2).err
    assert len(model.requests) == 1 and said in problems(project)


def test_the_api_may_ask_for_a_retry_and_say_when(project, model, clock):
    model.script(Failure(400, "Again.", {"x-should-retry": "true", "retry-after": "2.5"}), DONE)
    assert run(project)["result"] == "Done." and 2.4 < clock.slept < 2.6


def test_a_fleet_can_say_how_small_a_models_context_is(project, model):
    project.apply(fleet(models={"sonnet": {"context_window": 10_000}}), talker(), objective())
    model.script(NOTE, NOTE, NOTE.but(input_tokens=8_500), DONE)
    run(project)
    assert len(trail(project, "compaction")) == 1
    assert {request["max_tokens"] for request in model.requests} == {2_000}


def cancel_it(host, ticket):
    cancel(host, ticket.gee.uid, "someone")


def take_it_over(host, ticket):
    with host.database.write() as connection:
        activations.change(connection, ticket.lease.activation_id, token="another host's")


@pytest.mark.parametrize("hold", [None, threading.Event()], ids=["between-calls", "in-mid-stream"])
@pytest.mark.parametrize(("meddle", "status"), [(cancel_it, "cancelled"), (take_it_over, "interrupted")])
def test_a_cancelled_or_fenced_activation_does_nothing_more(project, model, meddle, status, hold):
    with open_host(project.home) as host:
        ticket = admitted(host)
        model.script(lambda _: meddle(host, ticket) or NOTE.but(hold=hold), DONE)
        assert execute(host, ticket).status == status
    assert verdicts(project) == []


def test_a_cancel_ends_a_running_command(project, model, sandbox):
    project.apply(worker(), objective())
    model.script(call("Bash", command="touch begun; sleep 100; touch late"), DONE)
    with open_host(project.home) as host, ThreadPoolExecutor() as threads:
        ticket = admitted(host)
        outcome = threads.submit(execute, host, ticket)
        eventually((output_folder(project) / "begun").exists, "the command to begin")
        cancel_it(host, ticket)
        assert outcome.result(timeout=60).reason == "cancelled by someone"
    assert not (output_folder(project) / "late").exists()


def test_the_lease_is_renewed_during_a_long_call(project, model):
    def lease_until():
        with host.database.read() as connection:
            return activations.get(connection, ticket.lease.activation_id).lease_until

    with open_host(project.home) as host:
        host.holder = host.holder._replace(lease_seconds=0.2)
        ticket = admitted(host)
        first = lease_until()
        model.script(lambda _: eventually(lambda: lease_until() > first, "a renewal", 20) and DONE)
        assert execute(host, ticket).result == "Done."


def test_one_huge_result_is_clipped_and_then_nothing_more_can_be_cut():
    conversation = Conversation()
    conversation.ask("Read it.")
    read = ToolCall("1", "Read", {})
    conversation.messages.append(Message("assistant", [read]))
    conversation.answer(read, "x" * 100_000)
    assert [conversation.compact(), conversation.compact()] == [True, False]
    assert conversation.messages[-1].parts[0].text == "x" * 2000 + "\n[cut to fit the context]"


def test_a_read_between_two_failures_does_not_start_the_count_again(project, model, sandbox):
    project.apply(worker())
    model.script(then=call("Read", file_path="missing") + call("Glob", pattern="*"))
    assert "the same call failed" in run(project, code=2)["reason"]
