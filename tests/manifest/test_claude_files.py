"""Manifests that include Claude Code's subagent files and `.mcp.json`."""

import json

import pytest

from reconciler.resources.gee import SupportingAgent
from tests.support.findings import declared_spec, the_error, warnings
from tests.support.project import gee

AGENTS = {"dir": "../.claude/agents"}
SERVERS = {"file": "../.mcp.json"}
REVIEWER = (
    "---\nname: reviewer\ndescription: Use: now\ntools: Read, WebFetch, mcp__a__b, mcp__db\n---\nReview."
)
TOKEN = "ghp_" + "a1" * 18


def write_servers(project, **servers):
    project.write(".mcp.json", json.dumps({"mcpServers": servers}))


@pytest.mark.parametrize(
    ("written", "names"),
    [
        (AGENTS, ["reviewer", "tester"]),
        ({"file": "../.claude/agents/*.md"}, ["reviewer"]),
        ([{"name": "own"}, {"file": "../.claude/agents/more/tester.md"}], ["own", "tester"]),
        ([{"name": "own", "system_prompt": {"file": "../.claude/agents/code-review.md"}}], ["own"]),
    ],
)
def test_subagent_files_become_supporting_agents(project, written, names):
    project.write(".claude/agents/code-review.md", b"\xef\xbb\xbf" + REVIEWER.replace("\n", "\r\n").encode())
    project.write(".claude/agents/more/tester.md", "---\ndescription: Tests\n---\nTest.")
    project.write(".claude/agents/README.md", "Our agents")
    assert warnings(project, gee("ann", supporting_agents=written)) == []
    assert [agent["name"] for agent in declared_spec(project)["supporting_agents"]] == names


def test_what_gee_lacks_gets_a_note_and_a_file_without_front_matter_a_warning(project):
    project.write(".claude/agents/a.md", REVIEWER.replace("tools:", "hooks:\n  Stop: x\ntools:"))
    project.write(".claude/agents/b.md", "name: b\ntools: Read\n---\nIts first line is lost.")
    (warning,) = warnings(project, gee("ann", supporting_agents=AGENTS))
    assert "agents/b.md is left out, since it has no front matter" in warning
    tools, hooks = (note["message"] for note in project.gee("validate", "-o", "json").json["notes"])
    assert "reviewer of Gee/ann does not get WebFetch, mcp__db, which gee lacks" in tools
    assert "has hooks in its front matter, which gee ignores" in hooks


def test_disallowing_a_server_denies_all_of_its_tools():
    agent = SupportingAgent(name="a", system_prompt="---\ndisallowedTools: mcp__db\n---\nGo")
    assert not agent.may_use("mcp__db__drop") and agent.may_use("mcp__dbx__read")


@pytest.mark.parametrize(
    "header",
    [
        "allowed-tools: Read, Grep",
        "disallowedTools: [\nWrite,\nBash(rm:*)\n]",
        "description: [beta\ntools: [Read]",
    ],
)
def test_a_limit_binds_as_people_write_it(header):
    agent = SupportingAgent(name="a", system_prompt=f"---\n{header}\n---\nGo")
    assert [tool for tool in ("Read", "Write", "Bash") if agent.may_use(tool)] == ["Read"]


def test_names_and_commands_as_their_makers_publish_them_are_taken(project):
    project.write(".claude/agents/a.md", "---\nname: UI / UX Designer\n---\nDraw.")
    passed_on = ["run", "-i", "-e", "FORGE_ACCESS_TOKEN", "registry.example/forge-server"]
    servers = {
        "acme.core-server": {"command": "docker", "args": passed_on},
        "Acme Scan_2 (beta)": {"command": "npx", "args": ["@acme/secret-scan@latest", "--no-auth", "."]},
    }
    write_servers(project, **servers)
    spec = declared_spec(project, gee("ann", supporting_agents=AGENTS, mcp_servers=SERVERS))
    names = [entry["name"] for entry in (*spec["supporting_agents"], *spec["mcp_servers"])]
    assert sorted(names) == ["Acme_Scan_2_beta", "UI-UX-Designer", "acme_core-server"]

    write_servers(project, **{"a.b": {"command": "x"}, "a b": {"command": "y"}})
    assert "a_b" in the_error(project)


def test_included_files_are_applied_and_reviewed_as_if_written_out(project):
    project.write(".claude/agents/a.md", REVIEWER)
    docs = {
        "command": "docs-server",
        "args": ["--port", 80, "${ROOT:-.}"],
        "env": {"LEVEL": "${LEVEL:-info}", "API_KEY": "${KEY:-}"},
    }
    remote = {"type": "http", "url": "https://mcp.example.com", "headers": {"Authorization": "Bearer ${KEY}"}}
    write_servers(project, docs=docs, remote=remote, off={"command": "x", "disabled": True})
    spec = {"supporting_agents": AGENTS, "mcp_servers": SERVERS, "credentials": {"KEY": {"secret": "key"}}}
    project.apply(gee("ann", **spec))
    first, second = project.read_json("modes/ann/mode.json")["mcp_servers"]
    assert (first["args"], first["env"]) == (["--port", "80", "."], {"LEVEL": "info", "API_KEY": "${KEY}"})
    assert second["headers"] == remote["headers"]
    project.commit()
    project.gee("diff", "--base", "main").expect(0)

    write_servers(project, docs=docs | {"command": "other-server"}, remote=remote)
    project.write(".claude/agents/b.md", "---\nname: second\n---\nHelp.")
    for flags in ((), ("--base", "main")):
        plan = project.gee("diff", *flags).expect(1).out
        assert "MCP server docs: command docs-server -> other-server" in plan and "second" in plan
    project.apply()

    live = project.home / "modes/ann/agents/second.json"
    live.write_text(json.dumps(json.loads(live.read_text()) | {"description": "Edited"}))
    captured = project.gee("capture")
    assert "takes second from an included file" in captured.out + captured.err


@pytest.mark.parametrize(
    ("server", "message"),
    [
        (
            {"command": "x", "env": {"ANY": TOKEN}},
            "ANY of the server 'a' in ../.mcp.json seems to be a secret",
        ),
        ({"command": "x", "env": {"DB_PASSWORD": "hunter"}}, "DB_PASSWORD of the server"),
        ({"command": "x", "args": ["--api-key", "hunter"]}, "a secret in its command or URL"),
        ({"command": "x", "args": ["-e", "TOKEN=hunter"]}, "a secret in its command or URL"),
        ({"command": "x", "args": ["${ROOT}"]}, "has ${ROOT} in its command or URL"),
        ({"command": "x", "args": "-y"}, "`args` of the server 'a' in ../.mcp.json must be a list"),
        ({"command": "x", "env": {"A": None}}, "is not text"),
        ({}, "either a `command` or a `url`"),
        ("x", "lists no MCP servers"),
    ],
)
def test_a_faulty_server_is_an_error_that_quotes_no_value(project, server, message):
    write_servers(project, a=server)
    error = the_error(project, gee("ann", mcp_servers=SERVERS))
    assert message in error and error.startswith("manifests/fleet.yaml:")
    assert TOKEN not in error and "hunter" not in error


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"mcpServers": {},\n}', "line 2 column 1"), ('{"mcpServers": {"a": {}, "a": {}}}', "'a' twice")],
)
def test_a_file_that_is_not_plain_json_is_an_error(project, text, message):
    project.write(".mcp.json", text)
    assert message in the_error(project, gee("ann", mcp_servers=SERVERS))


def test_a_server_that_would_not_run_as_written_gets_a_warning(project):
    write_servers(project, a={"type": "sse", "url": "https://a.example"}, b={"command": "b", "cwd": "/srv"})
    ignored, left_out = warnings(project, gee("ann", mcp_servers=[SERVERS, {"name": "c", "command": "c"}]))
    assert "ignores cwd of the server 'b'" in ignored and "'a' in ../.mcp.json is left out" in left_out
    assert [server["name"] for server in declared_spec(project)["mcp_servers"]] == ["b", "c"]


def test_only_mcp_servers_may_include_that_file_and_no_other_hidden_one(project):
    write_servers(project)
    project.write(".claude/settings.local.json", "{}")
    (project.root / "notes.md").symlink_to(".mcp.json")
    for spec in (
        {"mission": SERVERS},
        {"files": {"a": {"file": "../notes.md"}}},
        {"mcp_servers": {"file": "../.claude/settings.local.json"}},
    ):
        assert "is a hidden file" in the_error(project, gee("ann", **spec))
