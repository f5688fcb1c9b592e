import socket
from contextlib import closing

import pytest

from reconciler.forge.base import Waiting
from reconciler.forge.errors import ForgeError, RateLimited
from reconciler.forge.github import GitHubConnection
from reconciler.forge.settings import ForgeSettings
from reconciler.forge.tokens import TokenSource
from tests.support.github import REPO, TOKEN, FakeGitHub

COMMIT = "a" * 40
CREATIONS = {
    "create_comment": (
        lambda forge: forge.repository(REPO).upsert_comment(1, "<!-- m --> text", marker="<!-- m -->"),
        lambda github: github.comments[1],
    ),
    "create_pull": (
        lambda forge: forge.repository(REPO).open_pull_request(
            head="new", base="main", title="t", body="", draft=False
        ),
        lambda github: github.pulls[1:],
    ),
    "create_status": (
        lambda forge: forge.repository(REPO).set_status(COMMIT, "success", "fine", context="gee"),
        lambda github: github.statuses[COMMIT],
    ),
}


@pytest.mark.parametrize("operation", CREATIONS)
@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("after_acting", [True, False])
def test_a_lost_answer_never_doubles_a_post(github, forge, operation, status, after_acting):
    create, made = CREATIONS[operation]
    github.add_pull()
    github.fail(operation, status, after_acting=after_acting)
    create(forge)
    assert len(made(github)) == 1


def test_a_post_that_keeps_failing_is_given_up(github, forge):
    github.fail("create_status", 500, times=9)
    with pytest.raises(ForgeError, match="500"):
        CREATIONS["create_status"][0](forge)
    assert github.requests.count(("create_status", 500)) == 4


def test_server_errors_are_retried_with_backoff_and_then_reported(github, forge, clock):
    github.fail("repository", 503, times=7)
    with pytest.raises(ForgeError, match="503"):
        forge.repository(REPO).default_branch()
    assert clock.sleeps == [1, 2, 4]
    assert forge.repository(REPO).default_branch() == "main"


@pytest.mark.parametrize(
    ("status", "message", "headers", "sleeps"),
    [
        (403, "", {"Retry-After": 7}, [7, 7]),
        (429, "", {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1_000_030}, [31, 1]),
        (403, "You have exceeded a secondary rate limit.", {}, [60, 120]),
    ],
)
def test_rate_limits_are_waited_out(github, forge, clock, status, message, headers, sleeps):
    github.fail("repository", status, message, headers=headers, times=2)
    assert forge.repository(REPO).default_branch() == "main"
    assert clock.sleeps == sleeps


def test_the_last_request_allowed_is_followed_by_a_wait(github, forge, clock):
    used_up = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1_000_030}
    github.fail("repository", 200, body={"default_branch": "main"}, headers=used_up)
    assert (forge.repository(REPO).default_branch(), clock.sleeps) == ("main", [])
    assert (forge.repository(REPO).default_branch(), clock.sleeps) == ("main", [31])


def test_a_long_rate_limit_is_reported_and_nothing_is_sent_until_it_ends(github, forge, clock):
    github.fail("repository", 403, headers={"Retry-After": 3000})
    for _ in range(2):
        with pytest.raises(RateLimited, match="3,000 seconds"):
            forge.repository(REPO).default_branch()
    assert (len(github.requests), clock.sleeps) == (1, [])
    clock.time += 3000
    assert forge.repository(REPO).default_branch() == "main"


def test_a_refusal_is_not_retried_and_does_not_show_the_token(github, forge):
    github.fail("repository", 403, f"no access for {TOKEN}\x1b[2J")
    with pytest.raises(ForgeError) as caught:
        forge.repository(REPO).default_branch()
    assert "403: no access for ***\\x1b[2J" in str(caught.value)
    assert (caught.value.status, len(github.requests)) == (403, 1)


def test_a_silent_forge_times_out(clock):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = ForgeSettings(
            f"http://127.0.0.1:{silent.getsockname()[1]}", TokenSource("GITHUB_TOKEN", TOKEN)
        )
        with (
            closing(GitHubConnection(settings, Waiting(clock.sleep), timeout=0.02)) as connection,
            pytest.raises(ForgeError, match=r"no answer from 127\.0\.0\.1"),
        ):
            connection.get("/user")


def test_a_page_that_is_not_json_is_explained(github, forge):
    github.fail("repository", 200, body=b"<html>Sign in</html>")
    with pytest.raises(ForgeError, match="is not JSON"):
        forge.repository(REPO).default_branch()


def test_a_renamed_repository_is_followed_with_the_same_method(github, forge):
    github.fail("create_status", 301, headers={"Location": f"{github.url}/repositories/1/statuses/{COMMIT}"})
    CREATIONS["create_status"][0](forge)
    assert len(github.statuses[COMMIT]) == 1


@pytest.mark.parametrize(
    ("status", "header", "form"), [(302, "Location", "{}"), (200, "Link", '<{}>; rel="next"')]
)
def test_the_token_is_not_led_to_another_server(github, forge, status, header, form):
    with FakeGitHub() as other:
        target = form.format(f"{other.url}/repos/{REPO}/pulls")
        github.fail("list_pulls", status, body=[], headers={header: target})
        with pytest.raises(ForgeError, match="where its token may not go"):
            forge.repository(REPO).find_pull_request("branch")
        assert other.requests == []


def test_polling_is_conditional_and_still_sees_changes(github, forge):
    pull = github.add_pull()
    states = [forge.repository(REPO).pull_request(1).state for _ in range(2)]
    pull["state"] = "closed"
    assert [*states, forge.repository(REPO).pull_request(1).state] == ["open", "open", "closed"]
    assert [status for _, status in github.requests] == [200, 304, 200]
