"""Who may see and do what, on every route."""

import json
import re

import pytest
from fastapi.openapi.utils import get_openapi

from reconciler.actor import Actor, Claims
from reconciler.operations.access import may
from reconciler.operations.home import Home
from reconciler.server.app import create_app
from reconciler.server.login import actor_of
from tests.server.conftest import ACCESS, two_teams
from tests.support.activations import fleet, talker, trail
from tests.support.daemons import tick

NO_LOGIN = {"/healthz", "/hooks/{name}", "/login", "/login/callback"}
BODIES = {
    "/api/v1/objectives": {"title": "New", "assign": ["shown"]},
    "/api/v1/objectives/{id}": {"status": "done"},
    "/api/v1/objectives/{id}/log": {"note": "A note"},
    "/api/v1/activations/{id}/rate": {"rating": "bad", "note": "A reason"},
    "/api/v1/approvals/{id}/answer": {"text": "Yes"},
    "/api/v1/memory": {"text": "A fact", "gee": "shown"},
    "/api/v1/comms": {"text": "Hello", "to": "shown"},
}
QUERIES = {"/api/v1/can-i/{gee}": "?tool=Bash"}


def routes(app):
    """Every method and path that the application has, whether or not OpenAPI lists it."""

    def walk(router):
        for route in router.routes:
            if inner := getattr(route, "original_router", None):
                yield from walk(inner)
            else:
                yield from ((method, route.path) for method in route.methods - {"HEAD"})

    return sorted(walk(app.router))


def filled(path, waiting, name):
    """With the Gee of this name, and what belongs to it."""
    section = path.removeprefix("/api/v1").split("/")[1]
    own = {
        "approvals": waiting[name]["approval"],
        "activations": waiting[name]["id"],
        "tests": waiting[name]["report"],
        "objectives": "mine" if name == "shown" else "hidden-goal",
        "teams": "red" if name == "shown" else "hidden-team",
        "endeavors": "launch",
        "revisions": "1",
        "history": "1",
        "get": "gees",
        "who-can": "Bash",
        "static": "console.css",
    }
    path = path.replace("{memory}", str(waiting[name]["memory"]))
    return re.sub("{.*?}", own.get(section, name), path) + QUERIES.get(path, "")


@pytest.fixture
def ask(served, lived_in):
    def ask(client, method, path, name="shown"):
        body = BODIES.get(path) if method == "POST" else None
        with client.stream(method, filled(path, lived_in, name), json=body) as response:
            if "event-stream" in response.headers.get("content-type", ""):
                return response.status_code, next(response.iter_text())
            return response.status_code, response.read().decode()

    return ask


@pytest.fixture
def guarded(served):
    app = create_app(served.console)
    found = routes(app)
    described = get_openapi(title="", version="1", routes=app.routes)["paths"]
    assert {*described, *NO_LOGIN, "/", "/api/v1/openapi.json"} <= {path for _, path in found}
    return [(method, path) for method, path in found if path not in NO_LOGIN]


def test_no_route_answers_without_a_login_or_a_role(project, served, guarded, ask):
    before = trail(project)
    wrong_token = served.client(headers={"authorization": "Bearer wrong"})
    wrong_cookie = served.client(cookies={served.console.settings.cookie("session"): "made-up"})
    anyone, stranger = served.client(), served.signed_in("stranger", "another-group")
    for method, path in guarded:
        for client in (anyone, wrong_token, wrong_cookie):
            assert ask(client, method, path)[0] == 401, (method, path)
        if path != "/logout":
            code, text = ask(stranger, method, path)
            assert code == 403 and "has no role here" in text and "shown" not in text, (method, path)
    for method, path in (("GET", "/login"), ("GET", "/login/callback"), ("POST", "/hooks/{name}")):
        assert ask(anyone, method, path)[0] == 401
    assert anyone.get("/no-such-page").status_code == 401
    assert anyone.get("/healthz").json() == {"status": "ok"}
    assert trail(project) == before


def test_each_change_needs_its_own_role(project, served, guarded, ask):
    before, clients = (
        trail(project),
        {name: served.signed_in(name, name) for name in ("viewer", "auditor", "ops", "approver")},
    )
    changes = [path for method, path in guarded if method != "GET" and path != "/logout"]
    for path in changes:
        lacking = "ops" if "/approvals/" in path else "approver"
        for name in ("viewer", "auditor", lacking):
            code, text = ask(clients[name], "POST", path)
            assert code == 403 and "does not have the role" in text, (name, path)
        if "{" in path:
            holder = clients["approver" if lacking == "ops" else "ops"]
            assert ask(holder, "POST", path, "hidden")[0] in (400, 404), path
    assert len(changes) > 20 and trail(project) == before


def test_a_viewer_sees_only_the_gees_of_their_entry(served, guarded, ask):
    viewer, auditor = served.signed_in("viewer"), served.signed_in("auditor")
    told_the_auditor = 0
    for path in (path for method, path in guarded if method == "GET" and not path.startswith("/static")):
        code, text = ask(viewer, "GET", path)
        if re.search("^/new/|/edit$", path):
            assert code == 403, path
            continue
        assert code == (403 if path.endswith("/recording") else 200) and not mentions_hidden(text), path
        told_the_auditor += mentions_hidden(ask(auditor, "GET", path)[1])
        if re.search("{(name|gee|id)}", path) and "endeavors" not in path:
            assert ask(viewer, "GET", path, "hidden")[0] == 404, path
            assert ask(auditor, "GET", path, "hidden")[0] == 200, path
    assert told_the_auditor > 20

    for path in ("/teams/both", "/objectives/common", "/api/v1/objectives/common", "/api/v1/usage?by=team"):
        assert not mentions_hidden(viewer.get(path).raise_for_status().text), path
    for path in ("status", "logs", "usage", "activations", "memory", "comms"):
        assert viewer.get(f"/api/v1/{path}?gee=hidden").status_code == 404
        assert not mentions_hidden(viewer.get(f"/api/v1/{path}?gee=hiddem").text), "a suggestion names it"
    assert not mentions_hidden(viewer.get("/api/v1/explain/hiddem?at=1").text)
    assert viewer.get("/api/v1/get/fleet").status_code == 403


def mentions_hidden(text):
    return bool(re.search(r'(?<!type=")(?<!"alert" )hidden', text))


def test_a_stream_has_only_their_gees_and_ends_with_their_access(project, served, lived_in):
    with served.signed_in("viewer").stream("GET", "/api/v1/logs?follow=true&tail=1") as response:
        lines = (line for line in response.iter_lines() if line.startswith("data: "))
        next(lines)
        for name in ("hidden", "shown"):
            project.gee("pause", name).expect()
        entry = json.loads(next(lines).removeprefix("data: "))
        assert (entry["gee"], entry["kind"]) == ("shown", "pause")

        project.apply(*two_teams(ACCESS[1:]))
        project.gee("resume", "shown").expect()
        assert [json.loads(line.removeprefix("data: "))["code"] for line in lines] == ["forbidden"]


def test_an_operators_words_reach_only_their_own_gees(project, served, lived_in):
    operator = served.signed_in("someone", "ops")

    def status(path, **body):
        return operator.post(f"/api/v1/{path}", json=body).status_code

    assert (
        status("comms", text="Hi", to="shown")
        == status("comms", text="Hi", to="red", type="broadcast")
        == 200
    )
    assert status("comms", text="Hi", to="hidden") == 404
    for beyond in ({}, {"type": "bulletin"}, {"type": "broadcast"}, {"type": "broadcast", "to": "both"}):
        assert status("comms", text="Hi", **beyond) == 403
    for assignees in ([], ["all"], ["team:both"], ["endeavor:launch"], ["shown", "team:hidden-team"]):
        assert status("objectives", title="Work", assign=assignees) == 403
    assert status("objectives/common/log", note="Hi") == status("objectives/common", status="done") == 403
    assert status("pause?all=true") == 403

    assert status("objectives", title="Sweep", assign=["team:red"]) == 200
    assert status("objectives/sweep", assign=["hidden"]) == 404
    # One who joins the team later may not be theirs.
    project.apply(*two_teams(), talker("later", teams=["red"]))
    assert "Sweep" not in project.gee("run", "later", "--dry-run").expect().out
    assert "Sweep" in project.gee("run", "shown", "--dry-run").expect().out
    sent = project.gee("comms", "list", "shown", "-o", "json").json
    assert [one["from"] for one in sent if one["text"] == "Hi"] == ["someone", "someone"]


def test_a_removed_gees_notes_stay_out_of_sight(project, served, lived_in):
    kept = [one for one in two_teams() if "hidden" not in json.dumps(one)]
    project.apply(*kept, flags=["--prune", "--allow-mass-prune"])
    notes = served.signed_in("viewer").get("/api/v1/objectives/common").text
    assert "A note of shown" in notes and not mentions_hidden(notes)


def test_an_operator_of_some_cannot_lift_a_pause_of_all(project, served):
    project.apply(*two_teams())
    project.gee("pause", "--all").expect()
    assert served.signed_in("someone", "ops").post("/api/v1/resume/shown").status_code == 403


def test_a_request_to_run_lapses(project, served, model, clock):
    project.apply(talker(level="none"))
    served.with_token().post("/api/v1/run/fixer").raise_for_status()
    clock.advance(hours=25)
    assert not tick(project) and "did not start within a day" in trail(project)[-1]["summary"]


@pytest.mark.parametrize(
    ("claims", "let_in", "named"),
    [
        ({"sub": "42"}, True, "user (sub 42)"),
        ({"sub": "1", "email": "Kim@Example.com", "email_verified": True}, True, "Kim@Example.com (sub 1)"),
        ({"sub": "1", "email": "kim@example.com", "email_verified": False}, False, "user (sub 1)"),
        ({"sub": "1", "email": "kim@example.com", "email_verified": "false"}, False, "user (sub 1)"),
        (
            {"sub": "1", "email": "\u212aim@example.com", "email_verified": True},
            False,
            "\u212aim@example.com (sub 1)",
        ),
        ({"sub": "1", "preferred_username": "kim@example.com"}, False, "kim@example.com (sub 1)"),
        ({"sub": "1", "groups": ["acme:ops"]}, True, "user (sub 1)"),
        ({"sub": "1", "groups": "acme:ops"}, True, "user (sub 1)"),
        ({"sub": "acme:ops", "groups": ["acme", "42"]}, False, "user (sub acme:ops)"),
    ],
)
def test_whom_an_entry_means(project, claims, let_in, named):
    project.apply(
        talker(),
        fleet(access=[{"role": "approver", "users": [42, "kim@example.com"], "groups": ["acme:ops"]}]),
    )
    actor = actor_of(claims, verifies_email=True)
    assert (may(Home(), actor, "approver"), may(Home(), actor, "viewer"), actor.name) == (
        let_in,
        let_in,
        named,
    )
    assert not may(Home(), actor, "operator")


def test_an_entry_that_selects_no_gee_shows_none(project):
    project.apply(talker(), fleet(access=[{"role": "viewer", "users": ["a"], "gees": {}}]))
    assert not may(Home(), Actor("a", claims=Claims("a")), "viewer", "fixer")
