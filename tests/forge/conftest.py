from contextlib import closing

import pytest

from reconciler.forge.client import Forge
from reconciler.forge.connection import Connection
from reconciler.forge.settings import require_forge_settings
from tests.support.gitea import shared_gitea
from tests.support.github import FakeGitHub


class Clock:
    def __init__(self):
        self.time = 1_000_000.0
        self.sleeps = []

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.time += seconds


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
def forge(github, clock):
    connection = Connection(require_forge_settings(github.env), sleep=clock.sleep, now=clock.now)
    with closing(Forge(connection)) as client:
        yield client


@pytest.fixture
def gitea():
    return shared_gitea()
