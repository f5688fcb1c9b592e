"""`make demo`, as a newcomer runs it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from scripts.demo.__main__ import Tour
from tests.support.console import ServeProcess
from tests.support.project import REPOSITORY

pytestmark = pytest.mark.slow


def git_status():
    return subprocess.run(["git", "status", "--porcelain"], cwd=REPOSITORY, capture_output=True).stdout


@pytest.fixture
def bare_path(tmp_path):
    """A PATH with no sandbox program."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for program in ("git", "make", "rm"):
        (folder / program).symlink_to(shutil.which(program))
    return str(folder)


def test_the_tour_uses_nothing_of_the_users_and_leaves_a_home_to_open(project, model, bare_path, tmp_path):
    """`model` stands for the user's own key and proxy, and must hear nothing."""
    project.home.mkdir(exist_ok=True)
    (project.home / "left-by-an-earlier-tour").touch()
    theirs, before = tmp_path / "their-home", git_status()
    settings = {"PATH": bare_path, "GEE_HOME": str(theirs), "GEE_SANDBOX": "none", "ALL_PROXY": model.url}
    installed = ["-o", ".venv/.product", f"BIN={Path(sys.executable).parent}"]
    done = subprocess.run(
        ["make", "-s", "demo", f"DEMO_HOME={project.home}", *installed],
        cwd=REPOSITORY,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    lines = done.stdout.splitlines()
    assert len(lines) <= 60 and "The model is scripted" in lines[1]
    assert "1 Gee gains authority" in done.stdout and "FAIL  a-crash-is-a-bug" in done.stdout
    assert lines[-1].endswith(f"gee serve --home {project.home}")
    assert not model.headers and not theirs.exists() and not (Path.home() / ".gee-code").exists()
    assert git_status() == before and not (project.home / "left-by-an-earlier-tour").exists()

    (report,) = project.gee("test", "--reports", "1", "-o", "json").json
    with ServeProcess(project) as server, httpx2.Client(trust_env=False, follow_redirects=True) as browser:
        assert "charged twice" in browser.get(server.link, timeout=60).text
        assert "That is a bug." in browser.get(f"{server.url}/outcomes", timeout=60).text
        assert "a-crash-is-a-bug" in browser.get(f"{server.url}/tests/{report['id']}", timeout=60).text


def test_the_tour_needs_only_the_standard_library_beside_gee():
    subprocess.run([sys.executable, "-S", "-c", "import scripts.demo.__main__"], cwd=REPOSITORY, check=True)


def test_the_tour_stops_at_a_step_that_does_not_do_what_it_says(model, tmp_path):
    tour = Tour(tmp_path, tmp_path / "home", model)
    with pytest.raises(SystemExit, match="`gee diff` exited 1, not 0"):
        tour.run("diff")
    with pytest.raises(SystemExit, match="did not print '9 Gees'"):
        tour.run("diff", status=1, saying=["9 Gees"])


def test_the_tour_does_not_read_the_users_own_settings(model, tmp_path, monkeypatch):
    """If it did, it could write to their database."""
    monkeypatch.setenv("GEE_DATABASE_URL", "not a database")
    tour = Tour(tmp_path, tmp_path / "home", model)
    tour.run("apply")
    tour.run("status", saying=["triager"])
