"""What the server refuses, and what it says when it cannot answer."""

import re
import socket
import sys
from configparser import ConfigParser

import httpx2
import pytest

from reconciler.actor import Actor
from reconciler.server import sessions
from tests.support.activations import talker, trail
from tests.support.console import TOKEN, ServeProcess, free_port, serving
from tests.support.daemons import DaemonProcess
from tests.support.postgres import shared_postgres
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.slow


@pytest.fixture
def owner(project, served):
    project.apply(talker())
    client = served.client()
    assert client.get(served.console.sign_in_link).headers["location"] == "/"
    return client


def csrf(client):
    return re.search(r'name="csrf" value="(.+?)"', client.get("/").text)[1]


def test_it_starts_with_no_set_up_and_its_link_signs_you_in(project):
    with ServeProcess(project) as server, httpx2.Client(trust_env=False, follow_redirects=True) as client:
        assert client.get(server.url).status_code == 401
        assert "nothing has been applied" in client.get(server.link).text and not project.home.exists()
        project.apply(talker())
        assert "Nothing has run yet" in client.get(server.url).raise_for_status().text
        assert client.get(f"{server.url}/api/v1/status", headers={"authorization": "Bearer"}).is_success
        assert (
            httpx2.get(f"{server.url}/api/v1/status", headers={"authorization": "Bearer"}).status_code == 401
        )
        taken = project.gee("serve", "--listen", server.url.removeprefix("http://")).expect(2)
        assert "cannot listen" in taken.err and "in use" in taken.err
        with client.stream("GET", f"{server.url}/api/v1/logs?follow=true"):
            server.stop()
        assert server.log.count("token=") == 1 and "Traceback" not in server.log


def test_the_units_command_serves_and_stops_cleanly(project):
    unit = ConfigParser()
    unit.read(REPOSITORY / "contrib/systemd/gee-serve.service")
    port = free_port()
    command = unit["Service"]["ExecStart"].replace("${LISTEN}", f"127.0.0.1:{port}").split()[1:]
    project.apply(talker())
    with DaemonProcess(project, "serve", command) as server:
        server.says("The console is at")
        httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).raise_for_status()
        server.stop()


def test_without_its_extra_it_says_what_to_install(project, monkeypatch):
    monkeypatch.delitem(sys.modules, "reconciler.server.process", raising=False)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    said = project.gee("serve").expect(2).err
    assert "again with the extra `serve`" in said and "on no package index, so in a clone" in said


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"GEE_OIDC_ISSUER": "https://id.example.com"}, "GEE_OIDC_CLIENT_SECRET, GEE_PUBLIC_URL"),
        ({"GEE_PUBLIC_URL": "gee.example.com"}, "not a web address"),
        ({"GEE_PUBLIC_URL": "https://example.com/gee"}, "has a path"),
        (
            {"GEE_OIDC_ISSUER": "http://id.example.com", "GEE_PUBLIC_URL": "https://gee.example.com"}
            | {"GEE_OIDC_CLIENT_ID": "a", "GEE_OIDC_CLIENT_SECRET": "b"},
            "not https",
        ),
    ],
)
def test_settings_that_cannot_work_are_refused(project, monkeypatch, variables, said):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert said in project.gee("serve", "--listen", "0").expect(2).err


def test_it_answers_only_to_its_own_names(project):
    project.apply(talker())
    with serving(project, GEE_PUBLIC_URL="https://Gee.example.com:443/") as served:
        client = served.with_token()
        for host in ("gee.example.com", "localhost:9000", "[::1]:7700", "127.0.0.1"):
            assert client.get("/api/v1/status", headers={"host": host}).is_success
        for host in (
            "other.example.com",
            "gee.example.com.other.example",
            "localhost@other.example",
            "x/127.0.0.1",
        ):
            assert client.get("/api/v1/status", headers={"host": host}).status_code == 400
        cookie = client.get(f"/login?token={served.console.link_token}").headers["set-cookie"]
        assert cookie.startswith("__Host-") and all(
            flag in cookie for flag in ("Secure", "HttpOnly", "SameSite=lax")
        )


def test_a_form_needs_its_token_and_its_origin(project, served, owner):
    others = {"csrf": served.signed_in("other").headers["x-csrf-token"]}
    for options in ({}, {"data": {"csrf": "é"}}, {"data": others}):
        for path in ("/gees/fixer/pause", "/api/v1/pause/fixer", "/logout"):
            assert owner.post(path, **options).status_code == 403
    own = {"csrf": csrf(owner)}
    for origin in ("http://127.0.0.1:1", "null", "https://other.example.com"):
        assert owner.post("/gees/fixer/pause", data=own, headers={"origin": origin}).status_code == 403
    assert not trail(project)
    assert owner.post("/gees/fixer/pause", data=own, headers={"origin": served.url}).status_code == 303


def test_a_session_ends_when_they_sign_out_or_its_time_is_up(served, owner, monkeypatch):
    copied = served.client(cookies=dict(owner.cookies))
    assert "Signed out" in owner.post("/logout", data={"csrf": csrf(owner)}).text
    assert copied.get("/").status_code == 401
    monkeypatch.setattr(sessions, "LIFETIME_SECONDS", 0)
    assert served.console.sessions.find(served.console.sessions.begin(Actor("a"))) is None


@pytest.mark.parametrize(
    "target", ["//other.example.com", "/\\other.example.com", "https://other.example.com", "/\t/x"]
)
def test_signing_in_leads_to_no_other_site(served, target):
    asked = {"token": served.console.link_token, "next": target}
    assert served.client().get("/login", params=asked).headers["location"] == "/"


def test_every_answer_has_the_policy(served, owner):
    for response in (
        owner.get("/"),
        owner.get("/nowhere"),
        served.client().get("/"),
        owner.get("/api/v1/status"),
    ):
        policy = response.headers["content-security-policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )


@pytest.mark.parametrize("path", ["/hooks/alerts", "/api/v1/comms"])
@pytest.mark.parametrize(
    "rest",
    [b"content-length: 1048577\r\n\r\n", b"transfer-encoding: chunked\r\n\r\nffffff\r\n" + b"x" * 1048577],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_it_has_all_come(served, owner, path, rest):
    with socket.create_connection(("127.0.0.1", served.console.settings.port), timeout=20) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\n".encode() + rest
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    "path",
    [
        *("/gees?p=0", "/gees?p=x", "/gees?state=x", "/gees?q==", "/gees/%00", "/activations?since=soon"),
        *(
            "/activations/%00",
            "/activations/x?after=99999999999999999999",
            "/approvals/%00",
            "/objectives/%ff",
        ),
        *("/revisions/0", "/revisions/x", "/teams/x", "/static/..%2Fapp.py", "/api/v1/logs?tail=0"),
        *(
            "/api/v1/usage?month=2026-13",
            "/api/v1/usage?by=x",
            "/api/v1/explain/fixer?at=x",
            "/api/v1/logs?gee=%00",
        ),
    ],
)
def test_a_bad_address_gets_an_error_of_its_own(owner, path):
    assert owner.get(path).status_code in (400, 404)


def test_pages_say_when_the_database_is_away_and_recover(project, monkeypatch):
    server = shared_postgres()
    monkeypatch.setenv("GEE_DATABASE_URL", server.database())
    project.apply(talker())
    with serving(project) as served:
        client = served.with_token()
        client.post("/api/v1/pause/fixer").raise_for_status()
        server.stop()
        try:
            for path in ("/", "/gees", "/approvals", "/activations", "/revisions"):
                response = client.get(path)
                assert response.status_code == 503 and "The database is not answering" in response.text
            assert client.post("/api/v1/resume/fixer").json()["error"]["code"] == "unavailable"
            assert served.client().get("/healthz").status_code == 503
        finally:
            server.start()
        assert "1 paused" in client.get("/").text
