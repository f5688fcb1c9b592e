import pytest

from tests.support.gitea import shared_gitea
from tests.support.pulls import Desk


@pytest.fixture
def desk(project, model, sandbox, clock, monkeypatch):
    gitea = shared_gitea()
    for name, value in gitea.user("bot").env.items():
        monkeypatch.setenv(name, value)
    return Desk(project, model, gitea.repo({"app.py": "41\n", "deploy.yml": "staging\n"}))
