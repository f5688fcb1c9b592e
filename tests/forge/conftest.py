from contextlib import closing

import pytest

from reconciler.forge.base import Waiting
from reconciler.forge.github import GitHub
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
    with closing(GitHub(require_forge_settings(github.env), Waiting(clock.sleep), clock.now)) as client:
        yield client


@pytest.fixture
def gitea():
    return shared_gitea()
