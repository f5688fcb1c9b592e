"""MCP servers as people really install them: each works, or gee says why not."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.activations import run, worker
from tests.support.findings import warnings
from tests.support.model import call, say

SOURCE = Path(__file__).with_name("early_server.py").read_text()
PYTHON = Path(sys.executable).resolve()


def server(command, *args, name="early"):
    return {"name": name, "command": command, "args": list(args)}


def program(path, text=SOURCE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{PYTHON}\n{text}")
    path.chmod(0o755)
    return path


def doctor(project):
    return [line for line in project.gee("doctor").out.splitlines() if "MCP server" in line]


def assert_it_works(project, model, declared):
    project.apply(worker(mcp_servers=[declared]))
    model.script(call("mcp__early__ping"), say("Done."))
    assert "problems" not in run(project) and model.requests[-1].last_result == "pong"
    project.gee("doctor").expect(0)


def test_a_server_that_dies_at_discovery_is_started_again_in_legacy_mode(project, model, sandbox):
    assert_it_works(project, model, server("python3", "-c", SOURCE))


def test_a_tool_whose_schema_the_api_would_refuse_is_withheld(project, model, sandbox):
    servers = [
        server("python3", "-c", SOURCE, "ping", "query", "wordy"),
        server("python3", "-c", SOURCE, "dated", name="other"),
    ]
    project.apply(worker(mcp_servers=servers))
    model.script(say("Done."))
    first, second = (problem["message"] for problem in run(project)["problems"])
    assert "$filter" in first and "mcp__early__wordy" in first and "mcp__other__dated" in second
    assert [name for name in model.requests[0].tools if "mcp__" in name] == ["mcp__early__ping"]


def test_a_server_in_node_modules_on_path_works(project, model, sandbox, tmp_path, monkeypatch):
    modules = tmp_path / "tools/node_modules"
    program(modules / "early/cli")
    (modules / ".bin").mkdir()
    (modules / ".bin/early").symlink_to("../early/cli")
    monkeypatch.setenv("PATH", f"{modules}/.bin:{os.environ['PATH']}")
    assert_it_works(project, model, server("early"))


def test_a_server_from_pip_install_user_works_once_it_is_on_path(project, model, sandbox, monkeypatch):
    site = subprocess.run([PYTHON, "-m", "site", "--user-site"], capture_output=True, text=True).stdout
    program(Path(site.strip()) / "early_mcp.py")
    folder = program(Path.home() / ".local/bin/early", "import early_mcp").parent
    project.apply(worker(mcp_servers=[server("early")]))
    assert f"add {folder} to PATH" in project.gee("doctor").expect(2).out
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    assert_it_works(project, model, server("early"))


@pytest.mark.parametrize("as_argument", [False, True])
def test_a_server_that_the_sandbox_hides_is_named(
    project, model, sandbox, tmp_path, monkeypatch, as_argument
):
    path = program(tmp_path / "opt/early")
    declared = server("python3", str(path)) if as_argument else server(str(path))
    project.apply(worker(mcp_servers=[declared]))
    remedy = f"add {path.parent} to GEE_SANDBOX_READ"
    assert remedy in project.gee("doctor").out
    model.script(say("Done."))
    assert remedy in run(project)["problems"][0]["remedy"]
    monkeypatch.setenv("GEE_SANDBOX_READ", str(path.parent))
    assert_it_works(project, model, declared)


@pytest.mark.parametrize(
    "command", ["npx -y desk", "/usr/bin/uvx desk", "pipx run desk", "pnpm dlx desk", "uv tool run desk"]
)
def test_a_server_that_downloads_itself_needs_a_network(project, command):
    spec = {"level": "none", "mcp_servers": [server(*command.split())]}
    (warning,) = warnings(project, worker(**spec))
    assert "sealed" in warning and "networked" in warning
    assert not warnings(project, worker(**spec, runtime={"sandbox": "networked"}))
    assert not warnings(project, worker(**spec, mcp={"enabled": []}))
    assert not warnings(project, worker(**spec, repos=[{"url": "https://x.test/a", "setup": "npm ci"}]))


def test_a_sealed_download_is_told_not_to_wait_and_doctor_says_why(
    project, model, sandbox, tmp_path, monkeypatch
):
    npx = program(tmp_path / "bin/npx", "import os; exit('offline=' + os.environ['npm_config_offline'])")
    monkeypatch.setenv("PATH", f"{npx.parent}:{os.environ['PATH']}")
    project.apply(worker(mcp_servers=[server("npx", "-y", "desk")]))
    assert "no network" in doctor(project)[0]
    model.script(say("Done."))
    (problem,) = run(project)["problems"]
    assert "offline=true" in problem["message"] and "networked" in problem["remedy"]
