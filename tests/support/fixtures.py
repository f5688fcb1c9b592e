"""Fixtures for tests that run Gees."""

import pytest

from reconciler.runtime.clock import Clock
from reconciler.runtime.state.database import open_database
from tests.support.activations import MovableClock, Webhook
from tests.support.edits import FollowedRepo
from tests.support.model import ScriptedModel
from tests.support.postgres import shared_postgres
from tests.support.programs import require
from tests.support.workspace import Upstream


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as scripted:
        for name, value in scripted.env.items():
            monkeypatch.setenv(name, value)
        yield scripted


@pytest.fixture
def clock(monkeypatch):
    """The time of every command that runs in this process."""
    movable = MovableClock()
    monkeypatch.setattr(Clock, "now", movable.now)
    monkeypatch.setattr(Clock, "sleep", movable.sleep)
    return movable


@pytest.fixture
def webhook(monkeypatch):
    """Its address is the secret `hook`."""
    with Webhook() as server:
        monkeypatch.setenv("GEE_SECRET_HOOK", server.url)
        yield server


@pytest.fixture
def sandbox():
    require("bwrap")


@pytest.fixture
def upstream(tmp_path, sandbox):
    """A repository with a test that fails."""
    files = {
        "calc.py": "def add(a, b):\n    return a - b\n",
        "test_calc.py": "from calc import add\n\nprint('1 passed') if add(2, 3) == 5 else exit('1 failed')\n",
        ".gee/gee.md": "Commit subjects are imperative.\n",
    }
    return Upstream(tmp_path / "upstream" / "calc", files)


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, monkeypatch):
    """Runs the test on each database. None stands for SQLite."""
    if request.param == "sqlite":
        return None
    url = shared_postgres().database()
    monkeypatch.setenv("GEE_DATABASE_URL", url)
    return url


@pytest.fixture
def database(tmp_path, database_url):
    opened = open_database(tmp_path, database_url)
    yield opened
    opened.close()


@pytest.fixture
def postgres(monkeypatch):
    server = shared_postgres()
    monkeypatch.setenv("GEE_DATABASE_URL", server.database())
    return server


@pytest.fixture
def followed(project, monkeypatch):
    return FollowedRepo(project, monkeypatch)
