"""Through the real command: a checkout that is behind, `gee reset`, and a git server that says nothing."""

import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reconciler import api
from tests.support.activations import run, worker
from tests.support.model import call, say
from tests.support.project import GEE
from tests.support.pulls import commit, propose
from tests.support.workspace import git


def status(project):
    return project.gee("status").expect().out


@pytest.mark.parametrize(
    "work",
    [
        "echo mine >calc.py",
        "echo mine >calc.py; git commit -qam Mine",
        "echo mine >calc.py; git commit -qam Mine; git rebase -x false HEAD~",
    ],
)
def test_a_checkout_that_is_behind_shows_until_it_is_reset(project, model, upstream, work):
    project.apply(worker(repos=[upstream.url]))
    model.script(call("Bash", command=work), say("Done."), say("Done."))
    run(project)
    tip = upstream.commit({"new.txt": ""})
    run(project)
    assert "1 commit behind main" in status(project)
    assert "gee reset fixer" in status(project)

    (done,) = project.gee("reset", "fixer", "-o", "json").expect().json
    (kept,) = map(Path, done["set_aside"])
    assert (kept / "calc.py").read_text() == "mine\n"
    assert git(kept, "rev-parse", "--git-dir") == ".git"
    assert "behind" not in status(project)
    assert api.reset("fixer")[0].set_aside == []
    model.script(call("Bash", command="git status -s; git rev-parse HEAD"), say("Done."))
    run(project)
    assert model.requests[-1].last_result == tip


def test_a_gee_in_mid_activation_is_not_reset(project, model, upstream):
    project.apply(worker(level="supervised", repos=[upstream.url]))
    model.script(call("Bash", command="true"))
    assert run(project)["status"] == "waiting"
    assert "gee cancel fixer" in project.gee("reset", "fixer").expect(2).err


@pytest.fixture
def silent():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        yield server


def url_of(server):
    """Over HTTP, it is a child of git that holds the connection."""
    return f"http://127.0.0.1:{server.getsockname()[1]}/app.git"


def wait_for_hang_up(connection):
    with connection:
        connection.settimeout(20)
        while connection.recv(4096):
            pass


def test_a_cancel_ends_git_and_its_children(project, model, sandbox, silent):
    project.apply(worker(repos=[url_of(silent)]))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(api.run, "fixer")
        connection, _ = silent.accept()
        api.cancel("fixer")
        wait_for_hang_up(connection)
        assert running.result().status == "cancelled"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_git_does_not_outlive_sync(project, silent, ending):
    with subprocess.Popen([*GEE, "sync", url_of(silent)]) as sync:
        connection, _ = silent.accept()
        sync.send_signal(ending)
        wait_for_hang_up(connection)


def test_a_cancel_ends_a_wait_for_the_forge(project, model, upstream, silent, monkeypatch):
    url = url_of(silent).replace("/app.git", "/acme/app.git")
    git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", url)
    monkeypatch.setenv("GEE_FORGE_URL", url.removesuffix("/acme/app.git") + "/api/v1")
    monkeypatch.setenv("GEE_FORGE_TOKEN", "dummy-token")
    project.apply(worker(repos=[url], autonomous={"pr_workflow": "full"}))
    model.script(commit() + propose())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(api.run, "fixer")
        with silent.accept()[0]:
            api.cancel("fixer")
            assert running.result().status == "cancelled"
    silent.setblocking(False)
    with pytest.raises(BlockingIOError):  # It did not wait for the request to time out, and try again.
        silent.accept()
