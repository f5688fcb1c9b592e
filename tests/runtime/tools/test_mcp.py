"""Stdio MCP servers, in the sandbox."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.support.activations import output_folder, run, trail, verdicts, worker
from tests.support.model import call, say
from tests.support.project import limits, snapshot, team, tools

DONE = say("Done.")
TOKEN = "desk-canary-51f0"
ENV = {"TOKEN": {"secret": "desk"}, "URL": "db://${DB}/$HOME"}
DESK = {"name": "desk", "command": sys.executable, "args": ["desk_server.py"], "env": ENV}
SPEC = {"mcp_servers": [DESK], "credentials": {"DB": {"secret": "db"}}}


def shell(name, script, **more):
    return {"name": name, "command": "sh", "args": ["-c", script], **more}


@pytest.fixture
def desk(project, sandbox, monkeypatch):
    """Call it with the Gee's spec."""
    monkeypatch.setenv("GEE_SECRET_DESK", TOKEN)
    monkeypatch.setenv("GEE_SECRET_DB", "hunter22")
    monkeypatch.setenv("GEE_SANDBOX_READ", sys.prefix)

    def apply(**spec):
        project.apply(worker(**SPEC, **spec))
        shutil.copy(Path(__file__).with_name("desk_server.py"), output_folder(project))

    return apply


def test_a_real_server_is_called_in_the_sandbox_with_its_secrets_masked(project, model, desk):
    desk(guardrails=tools("exclude", "mcp__desk__erase"))
    model.script(
        call("mcp__desk__add", a=2, b=3),
        call("mcp__desk__look", path=str(project.home / "modes/fixer/mode.json")),
        call("mcp__desk__add", a="two"),
        call("mcp__desk__erase"),
        call("mcp__desk__crash"),
        call("mcp__desk__add", a=2, b=3),
        DONE,
    )
    run(project)
    last = model.requests[-1]
    offered = {tool["name"]: tool for tool in last["tools"] if tool["name"].startswith("mcp__")}
    assert list(offered) == ["mcp__desk__add", "mcp__desk__look", "mcp__desk__crash"]
    assert offered["mcp__desk__add"]["input_schema"]["required"] == ["a", "b"]
    total, seen = (result["content"] for result in last.results[:2])
    assert (total, seen) == ("5", f"False [masked] {TOKEN[::-1]} {'db://hunter22/$HOME'[::-1]}")
    assert [result["is_error"] for result in last.results] == [False, False, True, True, True, True]
    assert verdicts(project)[3] == "denied" and "not usable" in trail(project, "warning")[0]["summary"]
    assert not [name for name, (data, _) in snapshot(project.home).items() if TOKEN.encode() in data]


@pytest.mark.parametrize("allowed", [{"mode": "all"}, {"mode": "only", "items": ["mcp__d*"]}])
def test_a_wildcard_binds_at_the_gate_as_can_i_and_the_dry_run_say(project, model, desk, allowed):
    fence = team("fenced", guardrails=tools("exclude", "mcp__desk__er*"))
    project.declare(fence, path="manifests/team.yaml")
    desk(teams=["fenced"], guardrails={"permissions": {"tools": allowed}})
    assert "denied by Team/fenced" in project.gee("can-i", "fixer", "mcp__desk__erase").expect(1).out
    project.gee("can-i", "fixer", "mcp__desk__add").expect(0)
    dry = project.gee("run", "fixer", "--dry-run", "-o", "json").json
    assert "mcp__desk__*" in dry["tools"] and "mcp__desk__er*" in dry["withheld"]
    model.script(call("mcp__desk__erase"), call("mcp__desk__add", a=2, b=3), DONE)
    run(project)
    assert verdicts(project)[0] == "denied" and model.requests[-1].last_result == "5"
    assert "mcp__desk__erase" not in model.requests[0].tools


def test_a_call_counts_as_a_write_and_runs_once_it_is_approved(project, model, desk):
    desk(level="semi-autonomous", guardrails=tools("only", "mcp__desk__add"))
    model.script(call("mcp__desk__add", a=2, b=3), DONE)
    assert project.gee("run", "fixer", "--dry-run", "-o", "json").json["tools"] == ["mcp__desk__add"]
    project.gee("approve", run(project)["approval"]).expect()
    assert (model.requests[-1].last_result, model.requests[-1].tools) == ("5", ["mcp__desk__add"])


@pytest.mark.parametrize(
    "denial",
    [
        {"mcp": {"enabled": ["another"]}},
        {"guardrails": {"permissions": {"mcp_servers": {"mode": "none"}}}},
        {"guardrails": tools("only", "Read")},
        {"guardrails": tools("exclude", "mcp__*")},
        {"guardrails": {"permissions": {"mcp_servers": {"mode": "exclude", "items": ["de*"]}}}},
    ],
)
def test_a_denied_server_is_never_started(project, model, sandbox, denial):
    project.apply(worker(mcp_servers=[shell("desk", "touch started")], **denial))
    model.script(call("mcp__desk__add", a=2, b=3), DONE)
    run(project)
    assert verdicts(project) == ["denied"] and "mcp__" not in str(model.requests[0].tools)
    assert not (output_folder(project) / "started").exists() and not trail(project, "warning")


def test_a_server_that_cannot_start_is_done_without_and_the_reason_is_given(project, model, sandbox):
    servers = {
        "no-such-program": {"name": "a", "command": "no-such-program"},
        "<no licence>": shell("b", "echo '<no licence>' >&2"),
        "not among the Gee's `credentials`": shell("c", "true", env={"KEY": "${ANTHROPIC_API_KEY}"}),
        "GEE_SECRET_ABSENT": shell("d", "true", env={"KEY": {"secret": "absent"}}),
    }
    project.apply(worker(mcp_servers=list(servers.values())))
    model.script(DONE)
    run(project)
    for why, warning in zip(servers, trail(project, "warning"), strict=True):
        assert why in warning["summary"] and why in model.requests[0].system


def test_a_server_of_the_oldest_protocol_works_and_what_the_api_cannot_take_is_left_out(
    project, model, sandbox
):
    answers = {
        "initialize": {
            "protocolVersion": "2024-11-05",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "old", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "draw", "inputSchema": {"type": "object", "anyOf": [{}]}}]},
        "tools/call": {"content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}]},
    }
    source = f"""
import json, sys
for asked in map(json.loads, sys.stdin):
    result = {answers}.get(asked["method"])
    body = dict(result=result) if result else dict(error=dict(code=-32601, message="unknown"))
    if "id" in asked:
        print(json.dumps(dict(jsonrpc="2.0", id=asked["id"], **body)))
"""
    project.apply(worker(mcp_servers=[{"name": "old", "command": "python3", "args": ["-c", source]}]))
    model.script(call("mcp__old__draw"), DONE)
    run(project)
    assert model.requests[-1]["tools"][-1]["input_schema"] == {"type": "object"}
    assert model.requests[-1].last_result == "[image content, which cannot be shown]"


def test_without_the_extra_the_warning_says_how_to_get_it(project, model, sandbox, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    project.apply(worker(mcp_servers=[shell("desk", "true")]))
    model.script(DONE)
    assert "the extra `mcp`" in project.gee("run", "fixer").expect().err


def test_a_silent_server_does_not_outlast_the_activations_time(project, model, sandbox):
    project.apply(
        worker(mcp_servers=[shell("mute", "sleep 600")], guardrails=limits(max_seconds_per_activation=1))
    )
    assert "max_seconds_per_activation" in run(project, code=2)["reason"]


def test_the_shell_cannot_read_a_servers_secret(project, model, desk):
    desk()
    names = "cat /proc/*/environ | tr '\\0' '\\n' | cut -d= -f1 | sort -u"
    model.script(call("mcp__desk__add", a=2, b=3), call("Bash", command=names), DONE)
    run(project)
    total, variables = (result["content"].split() for result in model.requests[-1].results)
    assert total == ["5"] and "DB" in variables and "TOKEN" not in variables
