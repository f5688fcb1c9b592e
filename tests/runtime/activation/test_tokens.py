"""What a request leaves out, and what it shares with others."""

import json
import threading
from contextlib import contextmanager

import pytest

from reconciler.runtime.context.wake import Wake
from reconciler.runtime.state.database import Database
from tests.support.activations import fleet, objective, run, talker, worker
from tests.support.model import call, say
from tests.support.prompt_cache import PromptCache

IDLE = {"SendMessage", "SendNotification", "UpdateObjective"}


def test_a_tool_is_offered_once_it_has_something_to_act_on(project):
    def offered():
        shown = project.gee("run", "fixer", "--dry-run", "-o", "json").expect().json
        assert IDLE - set(shown["tools"]) <= shown["withheld"].keys()
        return IDLE & set(shown["tools"])

    project.apply(talker())
    assert offered() == set()
    project.apply(talker(), objective())
    assert offered() == {"UpdateObjective"}
    notify = [{"url": {"secret": "hook"}, "events": ["result"], "channel": "ops"}]
    project.apply(talker(), objective(), talker("other"), fleet(notify=notify))
    assert offered() == IDLE


def test_a_lone_gee_can_answer_a_person(project, model):
    project.apply(talker())
    model.script(then=say("Done."))
    run(project)
    project.gee("comms", "send", "fixer", "How is it going?").expect()
    run(project)
    assert [IDLE & set(request.tools) for request in model.requests] == [set(), {"SendMessage"}]


@pytest.mark.parametrize(
    ("wake", "shown"),
    [
        (Wake(), True),
        (Wake("heartbeat", slot="noon"), True),
        (Wake("message", slot="noon"), True),
        (Wake("message"), False),
        (Wake(message="Do this."), False),
        (Wake("event"), False),
        (Wake("chat"), False),
    ],
)
def test_which_activations_get_the_checklist(wake, shown):
    assert wake.is_for_checklist == shown


def test_an_approval_has_short_paths_and_brings_no_checklist(project, model, upstream, sandbox):
    project.apply(worker(level="semi-autonomous", repos=[upstream.url], heartbeat="<checklist>"))
    write = call("Write", file_path="~new/a.txt", content="a\n")
    model.script(write + call("Glob", pattern="*/a.txt"), say("Done."))
    run(project, "-m", "Write it.")
    (approval,) = project.gee("approvals", "-o", "json").expect().json
    assert approval["preview"].startswith(f"--- /dev/null\n+++ repos/{upstream.path.name}/~new/a.txt\n")
    project.gee("approve", approval["id"]).expect()
    last = model.requests[-1]
    assert [result["content"] for result in last.results] == ["Created ./~new/a.txt", "./~new/a.txt"]
    assert "<checklist>" not in last.text and "While you waited" not in last.text


def test_a_replica_reads_what_another_has_cached(project, model):
    project.apply(talker(replicas=2, instructions="Be thorough. " * 400))
    model.script(then=say("Done."))
    run(project, name="fixer-1")
    run(project, "-m", "Another task.", name="fixer-2")
    cache = PromptCache()
    first, second = (cache.bill(request, now=0) for request in model.requests)
    assert first.read == 0 and second.read > 5 * second.written > 0
    assert cache.bill(model.requests[1], now=301).read == 0


def test_usage_shows_the_shares_of_the_cache_and_of_side_calls(project, model):
    project.apply(
        fleet(models={"flat": {"usd_per_mtok": {"input": 0, "output": 10}}}, side_model="flat"),
        talker(model="flat"),
    )
    model.script(say("Done.").but(input_tokens=100, cached_tokens=400, output_tokens=300))
    model.aside("priming", say("Steady.").but(input_tokens=0, output_tokens=100))
    run(project)
    (row,) = project.gee("usage", "-o", "json").expect().json["rows"]
    assert (row["side_usd"], row["cost_usd"]) == (0.001, 0.004), json.dumps(row)
    assert [cell for cell in project.gee("usage").out.split() if cell.endswith("%")] == ["80%", "25%"]


def test_what_a_schema_leaves_out_still_holds(project, model, sandbox):
    project.apply(worker())
    calls = call("Read", file_path="a", limit=0) + call("Bash", command="echo hi", description="Greet")
    model.script(calls, say("Done."))
    run(project)
    schemas = {tool["name"]: tool["input_schema"]["properties"] for tool in model.requests[0]["tools"]}
    assert "minimum" not in schemas["Read"]["limit"] and "description" not in schemas["Bash"]
    assert schemas["Bash"]["timeout"].keys() == {"default", "description", "maximum", "type"}
    refused, greeted = (result["content"] for result in model.requests[1].results)
    assert "limit: Input should be greater than or equal to 1" in refused and greeted == "hi"


def test_the_prompt_holds_only_the_identity_that_was_gained(project, model):
    project.apply(talker())
    model.script(then=say("Done."))
    model.aside("reflection", say("## What I Know\nTotals add floats."))
    run(project)
    run(project)
    first, second = (request.system for request in model.requests)
    assert "Your identity so far" not in first and "You are fixer" in first
    assert "## What I Know\nTotals add floats." in second and "## My Track Record\n1 activation" in second
    assert "Who I Am" not in second and "My Current Priorities" not in second


def test_gees_that_share_nothing_else_share_the_sandboxs_tools(project, model, sandbox):
    project.apply(worker(instructions="Be thorough."), worker("other", may_ask=True))
    model.script(then=say("Done."))
    cache = PromptCache()
    for name in ("fixer", "other", "other"):
        run(project, name=name)
    first, other, again = (cache.bill(request, now=0) for request in model.requests)
    assert first.read == 0 and other.read > other.written > again.written > 0


def test_a_gees_next_activation_reads_its_workspace_from_the_cache(project, model, sandbox):
    project.apply(worker())
    model.script(say("Done."))
    run(project)
    marked = [block["text"] for block in model.requests[0]["system"] if "cache_control" in block]
    assert "Working directory: " in marked[-1] and "# Your name" not in marked[-1]


def test_a_schema_keeps_a_bound_that_a_call_could_reach(project, model):
    project.apply(talker())
    model.script(say("Done."))
    run(project)
    schemas = {tool["name"]: tool["input_schema"]["properties"] for tool in model.requests[0]["tools"]}
    assert schemas["UpdateLedger"]["goal"]["maxLength"] == 300
    assert "maxLength" not in schemas["Remember"]["text"]


def test_an_activation_opens_no_read_inside_another(project, model, monkeypatch):
    """A few that each held one connection and waited for a second would use up Postgres's pool."""
    project.apply(talker(may_ask=True), talker("other"), objective())
    project.gee("comms", "send", "fixer", "Hello.").expect()
    read, reading, nested = Database.read, [], []

    @contextmanager
    def watched(database):
        nested.append(threading.get_ident() in reading)
        reading.append(threading.get_ident())
        try:
            with read(database) as connection:
                yield connection
        finally:
            reading.remove(threading.get_ident())

    monkeypatch.setattr(Database, "read", watched)
    model.script(call("UpdateObjective", objective="fix-it", note="Begun."), say("Done."))
    run(project)
    assert nested and not any(nested)
