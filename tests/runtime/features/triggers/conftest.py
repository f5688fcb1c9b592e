import pytest

from tests.support.activations import worker
from tests.support.github import REPO
from tests.support.github_issues import GitHubWithIssues
from tests.support.workspace import git


@pytest.fixture
def github(monkeypatch):
    with GitHubWithIssues() as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        fake.permissions |= {"maintainer": "admin", "reader": "read"}
        fake.repo = f"{fake.url}/{REPO}.git"
        yield fake


@pytest.fixture
def answerer(github, upstream):
    git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", github.repo)
    forge = ["read", "comment", "label", "review", "create_issue"]
    return worker(
        repos=[github.repo],
        forge=forge,
        forge_labels=["bug", "a", "b", "c"],
        autonomous={"worker_mode": True},
    )
