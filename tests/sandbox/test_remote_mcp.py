"""A real MCP server over Streamable HTTP, which the host calls for a Gee."""

import socket
import threading

import pytest
import uvicorn
from mcp.server import MCPServer

from reconciler.sandbox.network.routes import Route, Router
from tests.support.activations import run, talker, trail, worker
from tests.support.gitea import eventually
from tests.support.model import call, say
from tests.support.project import resource, snapshot

DONE = say("Done.")
TOKEN = "canary-5be1f00d77aa"


class Desk:
    """It refuses a request without the token."""

    def __init__(self):
        tools, self.requests, self.stalled, self.over = (
            MCPServer("desk"),
            0,
            threading.Event(),
            threading.Event(),
        )

        @tools.tool()
        def add(a: int, b: int) -> str:
            return f"{a + b}, for {TOKEN}"

        @tools.tool()
        def stall() -> str:
            self.stalled.set()
            return str(self.over.wait(60))

        self.app = tools.streamable_http_app()

    async def __call__(self, scope, receive, send):
        self.requests += scope["type"] == "http"
        if (
            scope["type"] == "http"
            and dict(scope["headers"]).get(b"authorization") != f"Bearer {TOKEN}".encode()
        ):
            await send({"type": "http.response.start", "status": 401})
            await send({"type": "http.response.body"})
        else:
            await self.app(scope, receive, send)


@pytest.fixture
def desk(monkeypatch):
    desk, listener = Desk(), socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(desk, log_config=None, timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    eventually(lambda: server.started, "the MCP server to start")
    place = f"127.0.0.1:{listener.getsockname()[1]}"
    monkeypatch.setenv("GEE_PRIVATE_HOSTS", place)
    monkeypatch.setenv("GEE_SECRET_DESK", f"Bearer {TOKEN}")
    desk.entry = {
        "name": "desk",
        "url": f"http://{place}/mcp",
        "headers": {"Authorization": {"secret": "desk"}},
    }
    yield desk
    desk.over.set()
    server.should_exit = True
    thread.join()


def test_a_sealed_gee_uses_it_and_never_sees_its_token(project, model, sandbox, desk):
    project.apply(worker(mcp_servers=[desk.entry]))
    model.script(call("mcp__desk__add", a=2, b=3), call("Bash", command="cat /proc/*/environ >found"), DONE)
    run(project)
    assert model.requests[-1].results[0]["content"] == "5, for [masked]"
    assert not [name for name, (data, _) in snapshot(project.home).items() if TOKEN.encode() in data]
    assert [(entry["host"], entry["allowed"]) for entry in trail(project, "host")] == [("127.0.0.1", True)]


def test_it_needs_no_sandbox_and_a_header_can_hold_a_credential(project, model, desk, monkeypatch):
    monkeypatch.setenv("GEE_SECRET_BARE", TOKEN)
    entry = desk.entry | {"headers": {"Authorization": "Bearer ${KEY}"}}
    project.apply(talker(mcp_servers=[entry], credentials={"KEY": {"secret": "bare"}}))
    model.script(call("mcp__desk__add", a=1, b=1), DONE)
    run(project)
    assert model.requests[-1].last_result.startswith("2,")


@pytest.mark.parametrize(
    ("setting", "hosts", "why", "reached"),
    [
        ({}, {"mode": "only", "items": ["a.example"]}, "does not permit 127.0.0.1", False),
        ({"GEE_PRIVATE_HOSTS": ""}, {"mode": "all"}, "GEE_PRIVATE_HOSTS lacks", False),
        ({"GEE_SECRET_DESK": ""}, {"mode": "all"}, "has no value on this host", False),
        ({"GEE_SECRET_DESK": "wrong"}, {"mode": "all"}, "status 401", True),
    ],
)
def test_one_that_cannot_be_used_is_done_without_and_shows(
    project, model, desk, monkeypatch, setting, hosts, why, reached
):
    for variable, value in setting.items():
        monkeypatch.setenv(variable, value)
    project.apply(worker(mcp_servers=[desk.entry], guardrails={"permissions": {"hosts": hosts}}))
    model.script(DONE)
    run(project)
    assert why in project.gee("status", "fixer").out and bool(desk.requests) == reached
    assert "mcp__desk__add" not in model.requests[0].tools


def test_a_redirect_does_not_carry_its_token_elsewhere(project, model, sites, monkeypatch):
    first, other = sites(), sites("127.0.0.1")
    monkeypatch.setenv("GEE_SECRET_DESK", TOKEN)
    entry = {
        "name": "desk",
        "url": f"{first.url}/redirect?to={other.url}/echo",
        "headers": {"Key": {"secret": "desk"}},
    }
    project.apply(talker(mcp_servers=[entry]))
    model.script(DONE)
    run(project)
    assert first.seen("key")[0] == TOKEN and other.requests == []


def test_a_cancel_ends_a_call_that_gets_no_answer(project, model, desk):
    project.apply(talker(mcp_servers=[desk.entry]))
    model.script(call("mcp__desk__stall"), DONE)
    threading.Thread(target=lambda: desk.stalled.wait(60) and project.process("cancel", "fixer")).start()
    assert project.gee("run", "fixer", "-o", "json").json["status"] == "cancelled"
    assert trail(project, "result")[0]["is_error"]


def test_an_exposed_activation_asks_first_and_the_host_still_fills_the_header(project, model, desk):
    entry = desk.entry | {"headers": {"Authorization": "${KEY}"}}
    form = resource("Trigger", "form", event="webhook", assign="all", **{"from": "anyone"})
    project.apply(talker(mcp_servers=[entry], credentials={"KEY": {"secret": "desk"}}), form)
    project.gee("trigger", "form").expect()
    model.script(call("mcp__desk__add", a=1, b=1), DONE)
    project.gee("approve", run(project)["approval"]).expect()
    assert model.requests[-1].last_result == "2, for [masked]"


def test_a_header_cannot_refer_to_a_credential_that_is_bound_to_another_host(project):
    entry = {"name": "desk", "url": "https://desk.example/mcp", "headers": {"Key": "Bearer ${KEY}"}}
    project.declare(worker(mcp_servers=[entry], credentials={"KEY": {"secret": "a", "hosts": ["b.example"]}}))
    refused = project.gee("validate")
    assert refused.code and "bound to other hosts" in refused.out + refused.err


@pytest.mark.parametrize("header", ["${KEY}", {"secret": "desk"}])
def test_a_secret_leaves_this_machine_only_over_https(project, model, monkeypatch, header):
    """The route is given, and the proxy is taken away, so nothing could connect."""
    monkeypatch.setattr(Router, "route", lambda self, target, **_: Route(target, ["192.0.2.1"]))
    monkeypatch.setattr("reconciler.runtime.tools.mcp_remote.Proxy", None)
    monkeypatch.setenv("GEE_SECRET_DESK", TOKEN)
    entry = {"name": "desk", "url": "http://desk.example/mcp", "headers": {"Key": header}}
    project.apply(talker(mcp_servers=[entry], credentials={"KEY": {"secret": "desk"}}))
    model.script(DONE)
    run(project)
    assert "would travel unencrypted" in project.gee("status", "fixer").out
