"""GitHub allows 5,000 requests an hour, and only a 304 is free."""

import pytest

from reconciler.forge.errors import QuotaLow
from tests.support.github import CHECKS_API, REPO


def poll(forge, numbers):
    for number in numbers:
        forge.check_pace()
        commit = forge.repository(REPO).pull_request(number).head_commit
        forge.repository(REPO).remarks(number)
        forge.repository(REPO).failed_checks(commit)


@pytest.mark.parametrize(("pulls", "forbidden"), [(200, set()), (3, CHECKS_API)])
def test_an_idle_poll_is_free(github, forge, pulls, forbidden):
    github.forbidden = forbidden
    for _ in range(pulls):
        pull = github.add_pull()
        github.add_review(pull["number"], "Copilot", "Looks fine")
        for check in range(15):
            github.add_check_run(pull["head"]["sha"], f"check {check}", "success", "x" * 10_000)
    poll(forge, range(1, pulls + 1))
    before = github.remaining
    poll(forge, range(1, pulls + 1))
    assert github.remaining == before


def test_polling_slows_as_the_quota_falls_and_leaves_some_for_writing(github, forge, clock):
    github.remaining, github.resets_at = 600, int(clock.now()) + 3600
    number, polled_at = github.add_pull()["number"], []
    for minute in range(59):
        try:
            while True:
                github.add_comment(number, None, "More")
                poll(forge, [number])
                polled_at.append(minute)
        except QuotaLow:
            clock.sleep(60)
    assert polled_at[-1] > 50 and 490 < github.remaining < 520
    forge.repository(REPO).upsert_comment(number, "<!-- m -->", marker="<!-- m -->")
