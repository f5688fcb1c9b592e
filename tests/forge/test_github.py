import pytest

from reconciler.forge.errors import ForgeError
from tests.support.github import ACTIONS_BOT, REPO

MARKER = "<!-- review -->"
COMMIT = "a" * 40


def open_pull(forge, **changes):
    fields = {"head": "gee/a/fix", "base": "main", "title": "Fix", "body": "Why", "draft": True}
    return forge.repository(REPO).open_pull_request(**fields | changes)


@pytest.mark.parametrize("login", [ACTIONS_BOT, "fleet-app[bot]", "a-user"])
def test_one_comment_is_updated_and_no_other_is_touched(github, forge, login):
    github.login = login
    github.add_pull()
    for author in ("a-stranger", "another[bot]", None):
        github.add_comment(1, author, f"{MARKER} planted")
    github.add_comment(1, login, f"> {MARKER} quoted")
    for _ in range(200):
        github.add_comment(1, "a-stranger", "chatter")
    others = [dict(each) for each in github.comments[1]]

    urls = {forge.repository(REPO).upsert_comment(1, f"{MARKER} {text}", marker=MARKER) for text in "abb"}

    *untouched, ours = github.comments[1]
    assert untouched == others
    assert (ours["body"], {ours["html_url"]}) == (f"{MARKER} b", urls)
    assert github.requests.count(("update_comment", 200)) == 1


def test_opening_is_idempotent_and_keeps_to_the_limits(github, forge):
    pull = open_pull(forge, title="two\nlines" + "x" * 300, body="y" * 70_000)
    assert (pull.draft, pull.state, pull.head_branch, len(pull.title)) == (True, "open", "gee/a/fix", 255)
    assert pull.title.startswith("two lines")
    assert open_pull(forge) == pull == forge.repository(REPO).pull_request(1)
    assert not open_pull(forge, head="gee/a/other", draft=False).draft
    assert len(github.pulls) == 2


@pytest.mark.parametrize(("fields", "state"), [({"state": "closed"}, "closed"), ({"merged": True}, "merged")])
def test_a_finished_pull_request_is_not_opened_again(github, forge, fields, state):
    github.add_pull("gee/a/fix", **fields)
    assert open_pull(forge).state == state
    assert len(github.pulls) == 1


def test_the_open_pull_request_wins_and_a_fork_is_not_ours(github, forge):
    github.add_pull("gee/a/fix")
    github.add_pull("gee/a/fix", state="closed")
    github.add_pull("gee/a/fix", fork=True)
    assert forge.repository(REPO).find_pull_request("gee/a/fix").number == 1


def test_losing_a_race_to_open_returns_the_winner(github, forge):
    github.add_pull("gee/a/fix")
    github.fail("list_pulls", 200, body=[])
    assert open_pull(forge).number == 1
    assert ("create_pull", 422) in github.requests


def test_a_refused_pull_request_says_why(forge):
    with pytest.raises(ForgeError, match="422: Validation Failed; base invalid"):
        open_pull(forge, base="absent")


def test_only_those_who_can_write_are_collaborators(github, forge):
    github.add_pull()
    github.permissions = {"admin": "admin", "writer": "write", "reader": "read"}
    for login in ("admin", "reader", "ci[bot]", None):
        github.add_comment(1, login, "hello")
    github.add_review(1, "writer", "", "CHANGES_REQUESTED", [("a.py", 7, "rename")])
    github.add_review(1, "writer", "unsent", "PENDING", [("a.py", 8, "unsent")])
    github.add_review(1, "writer", "withdrawn", "DISMISSED")

    remarks = forge.repository(REPO).remarks(1)

    assert [
        (each.kind, each.author, each.from_collaborator, each.verdict, each.line) for each in remarks
    ] == [
        ("comment", "admin", True, None, None),
        ("comment", "reader", False, None, None),
        ("comment", "ci[bot]", False, None, None),
        ("comment", "", False, None, None),
        ("review", "writer", True, "changes_requested", None),
        ("line", "writer", True, None, 7),
    ]


def test_failed_checks_are_the_latest_results(github, forge):
    for state, context in [("failure", "mended"), ("success", "mended"), ("error", "deploy")]:
        forge.repository(REPO).set_status(COMMIT, state, "text", context=context)
    for number in range(120):
        github.add_check_run(COMMIT, f"job-{number}", "success")
    for name, conclusion in [("running", None), ("superseded", "cancelled"), ("tests", "failure")]:
        github.add_check_run(COMMIT, name, conclusion, "2 failed")
    failed = forge.repository(REPO).failed_checks(COMMIT)
    assert [(each.name, each.summary) for each in failed] == [("deploy", "text"), ("tests", "2 failed")]


def test_a_status_is_one_short_line_and_is_not_repeated(github, forge):
    for _ in range(2):
        forge.repository(REPO).set_status(
            COMMIT, "failure", "a\nb \U0001f600" + "x" * 200, context="gee", url="https://x.test"
        )
    (status,) = github.statuses[COMMIT]
    assert status["description"].startswith("a\\nb ?x")
    assert status["target_url"] == "https://x.test"
