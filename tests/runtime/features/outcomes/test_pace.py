"""Following acts gives way to events."""

import pytest

from benchmarks.following_acts import measure
from reconciler.runtime.features.outcomes import following
from reconciler.runtime.features.outcomes.judging import Judgement
from reconciler.runtime.host import open_host
from reconciler.runtime.state import requests
from tests.runtime.features.triggers.conftest import github  # noqa: F401
from tests.support.activations import worker
from tests.support.triggers import stored_events, trigger


@pytest.fixture
def fake(project, github):  # noqa: F811
    project.apply(worker())
    return github


def test_it_keeps_to_its_share_of_each_hour_and_goes_on_in_the_next(project, fake, monkeypatch):
    monkeypatch.setattr(following, "HOURLY_REQUESTS", 10)
    most, checked, _ = measure(project.home, fake, 40, minutes=62)
    assert 10 <= most <= 12 and checked > 10


def test_it_asks_after_the_triggers_and_not_at_all_when_the_quota_is_short(project, fake):
    project.apply(worker(), trigger(fake, "issue.opened"))
    fake.after_answering = lambda operation: setattr(fake, "remaining", 2900)
    assert measure(project.home, fake, 4, minutes=1)[1] == 0
    assert "list_issues" in dict(fake.requests)


def test_an_event_is_queued_before_any_act_is_asked_after_and_a_webhook_cuts_that_short(project, fake):
    project.apply(worker(), trigger(fake, "issue.opened"))
    fake.add_issue("maintainer")
    queued_first = []

    def judge_and_hear_of_an_event(repository, act, now):
        queued_first.append(len(stored_events(project)))
        with open_host(project.home) as host, host.database.write() as connection:
            requests.request_polls(connection, [fake.repo])
        return Judgement("pending")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(following, "judge", judge_and_hear_of_an_event)
        checked = measure(project.home, fake, 8, minutes=1)[1]
    assert (queued_first, checked) == ([1], 1)
