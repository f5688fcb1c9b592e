"""The API gives what the commands print, and the daemon carries out what it records."""

import hmac

import pytest

from tests.support.activations import run, talker, trail
from tests.support.console import serving
from tests.support.daemons import status, tick
from tests.support.model import error, say
from tests.support.project import limits, resource

SAME_AS = {
    "status": "status",
    "status?gee=shown": "status shown",
    "activations?status=waiting&since=1h": "activations --status waiting --since 1h",
    "activations/{id}": "show {id}",
    "approvals": "approvals",
    "approvals?all=true": "approvals --all",
    "usage": "usage",
    "usage?by=team&month=": "usage --by team --month",
    "logs?gee=shown&tail=5": "logs shown --tail 5",
    "objectives": "objective list",
    "comms": "comms list",
    "memory?gee=shown": "memory list shown",
    "identity/shown": "identity show shown",
    "get/teams": "get teams",
    "explain/shown?at=1": "explain shown --at 1",
    "can-i/shown?tool=Bash&call=ls": "can-i shown Bash --call ls",
    "who-can/Bash": "who-can Bash",
    "graph": "graph",
    "history": "history",
    "history/1": "history 1",
}


def test_each_route_returns_what_its_command_prints(project, database_url, lived_in, served):
    client = served.with_token()
    for path, command in SAME_AS.items():
        printed = project.gee(*command.format(**lived_in["shown"]).split(), "-o", "json").expect().json
        assert printed and client.get("/api/v1/" + path.format(**lived_in["shown"])).json() == printed, path
    assert client.get("/api/v1/usage?output=csv").text == project.gee("usage", "-o", "csv").out
    assert "/api/v1/approvals/{id}/approve" in client.get("/api/v1/openapi.json").json()["paths"]
    for path in (
        "/",
        "/spend",
        "/gees",
        "/gees/shown",
        "/teams",
        "/activations",
        "/approvals",
        "/objectives",
    ):
        client.get(path).raise_for_status()


def test_a_decision_is_only_recorded(project, model, lived_in, served):
    client, asked = served.signed_in("approver"), len(model.requests)
    path = f"/api/v1/approvals/{lived_in['shown']['approval']}"
    answer = client.post(f"{path}/deny", json={"reason": "Not now"}).json()
    assert (answer["status"], answer["decided"]["by"], len(model.requests)) == ("waiting", "approver", asked)
    again = client.post(f"{path}/approve")
    assert again.status_code == 409 and "already denied by approver" in again.json()["error"]["message"]
    assert client.post(f"{path}/deny", json={"raeson": "x"}).status_code == 400

    model.script(say("Very well."))
    tick(project)
    assert model.requests[-1].last_result == "approver denied this call: Not now"


def test_a_requested_run_starts_once_whatever_the_level(project, model, served):
    project.apply(talker(level="none"))
    client = served.with_token()
    asked = client.post("/api/v1/run/fixer", json={"message": "Count the files"})
    assert (asked.status_code, asked.json()["daemon_running"], model.requests) == (202, False, [])
    assert status(project)["state"] == "due" and "asked for a run" in status(project)["reason"]
    assert client.post("/api/v1/run/fixer").status_code == 409

    model.script(error(400), say("Twelve."))
    assert tick(project) == {"fixer": "manual"} and "Count the files" in model.requests[0].opening
    assert tick(project) == {}, "a failure asks for no second run"
    client.post("/api/v1/run/fixer").raise_for_status()
    assert tick(project) == {"fixer": "manual"}, "a person need not wait for the backoff"
    assert [one["by"] for one in trail(project, "request")] == ["the holder of GEE_SERVE_TOKEN"] * 2


def test_a_request_keeps_to_pauses_and_limits_and_can_be_withdrawn(project, model, served):
    resting = talker("resting", autonomous={"worker_mode": True})
    project.apply(talker(guardrails=limits(max_activations_per_hour=1)), resting)
    client = served.with_token()
    assert "no open objective" in client.post("/api/v1/run/resting").text
    assert "until" in client.post("/api/v1/pause/fixer?until=2h").json()[0]
    assert "is paused" in client.post("/api/v1/run/fixer").text
    client.post("/api/v1/resume/fixer").raise_for_status()

    model.script(say("Done."))
    run(project)
    client.post("/api/v1/run/fixer").raise_for_status()
    assert tick(project) == {} and status(project)["state"] == "limited"
    assert "Withdrew" in project.gee("cancel", "fixer").expect().out
    assert "asked for a run" not in status(project)["reason"]


@pytest.fixture
def hooked(project, model):
    trigger = resource("Trigger", "alerts", event="webhook", secret={"secret": "alerts"}, assign="all")
    project.apply(talker(), trigger, resource("Trigger", "by-hand", event="webhook", assign="all"))
    with serving(project, GEE_SECRET_ALERTS="hook-canary-91c2") as served:
        yield served


def test_a_hook_takes_its_own_secret_and_counts_an_event_once(project, model, hooked, caplog):
    sender = hooked.client(headers={"authorization": "Bearer hook-canary-91c2"})
    for client in (
        hooked.client(),
        hooked.with_token(),
        hooked.client(headers={"x-hub-signature-256": "sha256=00"}),
    ):
        assert client.post("/hooks/alerts", content="Disk full").status_code == 401
    refusals = {sender.post(f"/hooks/{name}", content="x").text for name in ("by-hand", "unknown")}
    assert len(refusals) == 1 and "refused a post to /hooks/alerts" in caplog.text
    assert sender.get("/api/v1/status").status_code == 401 and not trail(project)

    keyed = [
        sender.post("/hooks/alerts", content=body, headers={"idempotency-key": "k"})
        for body in ("Disk full", "Again")
    ]
    assert [one.status_code for one in keyed] == [202, 200]
    assert keyed[0].json()["objective"] == keyed[1].json()["objective"]
    assert sender.post("/hooks/alerts", content=b"\xff\xfe").status_code == 400
    model.script(say("Seen."))
    assert tick(project) == {"fixer": "event"} and "Disk full" in model.requests[0].opening

    signature = "sha256=" + hmac.digest(b"hook-canary-91c2", b"Signed", "sha256").hex()
    signer = hooked.client(headers={"x-hub-signature-256": signature})
    assert [signer.post("/hooks/alerts", content=body).status_code for body in ("Altered", "Signed")] == [
        401,
        202,
    ]
