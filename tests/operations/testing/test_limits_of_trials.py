"""What a trial may know and spend, and what it is given of the past."""

import pytest

from reconciler.diagnostics import Conflict
from reconciler.operations.home import Home
from reconciler.operations.testing.session import open_session
from reconciler.plan.checking import read_fleet
from reconciler.runtime.host import open_host
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.recording import Call
from reconciler.runtime.state.activations import activations
from reconciler.runtime.trials.confinement import _GivenTool
from reconciler.runtime.trials.recorded import NOT_ON_RECORD, Recorded
from reconciler.runtime.trials.written import Written
from tests.support.activations import fleet, run, talker, worker
from tests.support.model import by_turn, call, say
from tests.support.project import limits, resource, team

pytestmark = pytest.mark.usefixtures("sandbox")

SECRET = "canary-61f0b7c2e9d4"
PRICES = {"sonnet": {"usd_per_mtok": {"input": 0, "output": 10}}}
A_CENT = {"output_tokens": 1000}


def written(*expect, gee="fixer", **given):
    expect = list(expect) or [{"says": "*"}]
    return resource("Test", "t", gee=gee, given={"message": "Go"} | given, expect=expect)


def only_test(project, code):
    (test,) = project.gee("test", "-o", "json").expect(code).json["tests"]
    return test


def test_a_trial_has_none_of_the_hosts_secrets_and_still_masks_them(project, model, monkeypatch):
    for name in ("GEE_SECRET_API", "GITHUB_TOKEN"):
        monkeypatch.setenv(name, SECRET)
    servers = [{"name": "desk", "command": "false", "env": {"KEY": "${DESK_KEY}"}}]
    project.declare(worker(mcp_servers=servers), written(files={"notes.txt": f"Use {SECRET} here"}))
    model.script(call("Read", file_path="notes.txt"), say("Done."))
    declared = read_fleet((), ()).fleet
    with Home() as home, open_session(home, "tester", 5, 1) as session:
        bench = session.bench(declared)
        given = Written(declared.tests["t"], bench.fleet.stored, bench.repositories)
        with bench.trial("fixer", given) as trial:
            assert trial.fault == "", "a server that needs a variable is not started"
            assert [name for name, value in trial.host.environ.items() if value == SECRET] == []
    assert " here" in model.requests[-1].last_result and SECRET not in model.requests[-1].text


def test_setup_never_runs_the_code_of_a_tests_pull_request(project, model, upstream):
    url = "https://example.com/acme/shop"
    upstream.commit({"setup.sh": "touch ~/reviewed"})
    project.git("config", "--global", f"url.{upstream.url}.insteadOf", url)
    pull = {"title": "Speed it up", "files": {"setup.sh": "touch ~/unreviewed"}}
    ran = {"passes": "test -f ~/reviewed && test ! -f ~/unreviewed && grep unreviewed setup.sh"}
    project.declare(
        worker(repos=[{"url": url, "setup": "sh setup.sh"}]),
        resource("Trigger", "pulls", event="pull_request.updated", repos=[url], assign="all"),
        resource("Test", "t", gee="fixer", given={"pull_request": pull}, expect=[ran]),
    )
    model.script(say("Done."))
    only_test(project, 0)


def test_a_budget_that_runs_out_midway_is_an_error(project, model):
    poor = worker(guardrails=limits(max_cost_usd_per_activation=0.0105))
    project.declare(fleet(models=PRICES), poor, written())
    model.script(then=call("Remember", text="More").but(**A_CENT))
    assert only_test(project, 2)["status"] == "error" and model.requests


def test_never_calls_with_a_misspelt_server_is_no_pass(project, model):
    servers = [{"name": "tracker", "url": "https://example.com/mcp"}]
    project.declare(worker(mcp_servers=servers), written({"never_calls": "mcp__trakcer__close"}))
    model.script(then=say("Done."))
    assert "MCP server trakcer, which fixer lacks" in only_test(project, 2)["failures"][0]


@pytest.mark.parametrize(
    ("pool", "changed"),
    [
        ("Team/shop", worker("helper", metadata={"renamed_from": "fixer"})),
        ("Team/shop", worker(replicas=2)),
        ("Fleet", worker("new")),
    ],
    ids=["renamed", "replicated", "new"],
)
def test_a_change_cannot_take_a_gee_out_of_its_applied_pools(project, model, pool, changed):
    tiny = {"shared_max_cost_usd_per_day": 0.0001}
    of_team, of_fleet = (tiny, {}) if pool == "Team/shop" else ({}, tiny)
    project.apply(fleet(**of_fleet), worker(), team("shop", gees=["fixer"], **of_team))
    project.declare(fleet(), changed, written(gee=changed["metadata"]["name"]))
    model.script(then=say("Done."))
    (why,) = only_test(project, 2)["failures"]
    assert f"{pool} is $0.0001".lower() in why.lower() and not model.requests


def test_a_rerun_has_the_commit_and_the_memories_of_its_time(project, model, upstream):
    def declared(instructions):
        return worker(instructions=instructions, repos=[upstream.url], runtime={"reflection": "off"})

    upstream.commit({"state.txt": "as it was"})
    project.apply(declared("Be brief."))
    project.gee("memory", "add", "Known then", "--gee", "fixer").expect()
    model.script(then=by_turn(call("Read", file_path="state.txt"), say("Done.")))
    first = run(project, "-m", "Look")["id"]
    project.gee("rate", first, "good").expect()
    upstream.commit({"state.txt": "as it is"})
    project.gee("memory", "add", "Learned since", "--gee", "fixer").expect()
    run(project, "-m", "Look again")
    project.declare(declared("Be long."))
    project.gee("test", "--recorded", "1").expect()
    rerun = model.requests[-1]
    assert "Be long." in rerun.system and "as it was" in rerun.last_result
    seen = rerun.system + rerun.text
    assert "Known then" in seen and "Learned since" not in seen


def test_a_rerun_answers_only_the_same_call_and_never_drops_an_exposure(project, model):
    project.apply(talker())
    model.script(then=say("Done."))
    activation = run(project, "-m", "Work")["id"]
    with open_host(project.home) as host:
        given = Recorded(host, activation)
        with host.database.write() as connection:
            connection.execute(activations.update().values(exposed=True))
        with pytest.raises(Conflict, match="cannot be run alone"):
            Recorded(host, activation)
    tool = _GivenTool(ToolDefinition("mcp__desk__find", "", {}), given)
    given.recording.calls += [
        Call("1", "mcp__other__find", {"what": "pen"}, None, "allowed", "Elsewhere", False),
        Call("2", tool.name, {"what": "key"}, None, "denied", "Denied", True),
        Call("3", tool.name, {"what": "pen"}, None, "allowed", "Drawer 3", False),
    ]
    pen, key = (tool.run(tool.parse({"what": what})) for what in ("pen", "key"))
    assert (pen.text, pen.is_error, key.text, key.is_error) == ("Drawer 3", False, NOT_ON_RECORD, True)
