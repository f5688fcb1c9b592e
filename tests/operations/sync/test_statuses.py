import pytest

from tests.support.github import REPO, FakeGitHub


@pytest.fixture
def github(project, monkeypatch):
    """The fake serves no git, so git is told to fetch its URL from the project."""
    with FakeGitHub() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        project.git("config", "--global", f"url.{project.root}.insteadOf", f"{fake.url}/{REPO}")
        yield fake


def test_a_forge_that_refuses_the_status_stops_nothing(origin, project, github):
    commit = origin.push("One")
    arguments = "sync", f"{github.url}/{REPO}", "--once", "--status-context", "gee/staging"
    github.read_only = True
    assert "the commit's status was not set" in project.gee(*arguments).expect(0).err
    assert origin.running() == "One"

    github.read_only = False
    project.gee(*arguments).expect(0)
    assert [(each["context"], each["state"]) for each in github.statuses[commit]] == [
        ("gee/staging", "success")
    ]


def test_a_repository_elsewhere_gets_no_status(origin, github):
    origin.push("One")
    origin.sync()
    assert github.requests == []
