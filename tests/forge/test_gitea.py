import os
import subprocess
from contextlib import closing

import pytest

from reconciler.forge.adapters import connect
from reconciler.forge.errors import ForgeError
from reconciler.forge.settings import require_forge_settings

MARKER = "<!-- review -->"


@pytest.fixture
def forge(gitea):
    with closing(connect(require_forge_settings(gitea.user("bot").env))) as client:
        yield client


def test_a_pull_request_from_draft_to_merge(gitea, forge):
    repo = gitea.repo({"a.txt": "one\n"})
    name, branch = repo.full_name, "gee/worker/fix"
    commit = repo.commit({"a.txt": "two\n"}, branch=branch, start="main")
    assert forge.repository(name).find_pull_request(branch) is None

    def open_it():
        base = forge.repository(name).default_branch()
        return forge.repository(name).open_pull_request(
            head=branch, base=base, title="Fix", body="Why", draft=True
        )

    pull = open_it()
    assert (pull.state, pull.draft, pull.head_commit, pull.base_branch) == ("open", True, commit, "main")
    assert open_it() == pull

    repo.close(pull.number)
    assert open_it().state == "closed"
    repo.api("PATCH", f"/pulls/{pull.number}", {"state": "open"})
    repo.merge(pull.number, delete_branch=True)
    assert forge.repository(name).pull_request(pull.number).state == "merged"
    assert (open_it().state, open_it().head_branch) == ("merged", branch)
    assert len(repo.pulls()) == 1


def test_comments_reviews_and_who_made_them(gitea, forge):
    repo = gitea.repo({"a.txt": "one\n"})
    reader = gitea.user("reader")
    repo.add_collaborator(reader, "read")
    repo.commit({"a.txt": "one\ntwo\n"}, branch="change", start="main")
    number = repo.open_pull("change", by=gitea.user("bot"))
    repo.comment(number, f"{MARKER} not ours", by=reader)
    for round_ in range(4):
        repo.review(number, f"round {round_}")
    repo.review(number, "no", event="REQUEST_CHANGES", lines=[("a.txt", 2, "rename this")])
    repo.review(number, "unsent", event="PENDING", lines=[("a.txt", 2, "unsent")], by=gitea.user("bot"))

    first = forge.repository(repo.full_name).upsert_comment(number, f"{MARKER} one", marker=MARKER)
    assert forge.repository(repo.full_name).upsert_comment(number, f"{MARKER} two", marker=MARKER) == first

    remarks = forge.repository(repo.full_name).remarks(number)
    assert {(each.kind, each.author, each.from_collaborator, each.body) for each in remarks} == {
        ("comment", "reader", False, f"{MARKER} not ours"),
        ("comment", "bot", True, f"{MARKER} two"),
        *(("review", "owner", True, f"round {round_}") for round_ in range(4)),
        ("review", "owner", True, "no"),
        ("line", "owner", True, "rename this"),
    }
    assert len({each.id for each in remarks}) == len(remarks)
    assert [(each.path, each.line) for each in remarks if each.kind == "line"] == [("a.txt", 2)]
    assert [each.body for each in remarks if each.verdict == "changes_requested"] == ["no"]


def test_statuses_and_a_private_clone(gitea, forge):
    repo = gitea.repo()
    commit = repo.commit({"a.txt": "one\n"})
    assert forge.repository(repo.full_name).failed_checks(commit) == []
    for number in range(5):
        repo.set_status(commit, "failure", f"job-{number}", "broke")
    repo.set_status(commit, "success", "job-0")
    for _ in range(2):
        forge.repository(repo.full_name).set_status(commit, "success", "applied", context="gee/sync")
    failed = forge.repository(repo.full_name).failed_checks(commit)
    assert sorted((each.name, each.summary) for each in failed) == [
        (f"job-{n}", "broke") for n in range(1, 5)
    ]
    assert [each["context"] for each in repo.statuses(commit)].count("gee/sync") == 1

    def list_refs(variables):
        env = os.environ | variables | {"GIT_TERMINAL_PROMPT": "0"}
        return subprocess.run(["git", "ls-remote", repo.url], env=env, capture_output=True, text=True).stdout

    assert commit not in list_refs({})
    assert commit in list_refs(require_forge_settings(gitea.user("bot").env).git_environment(repo.url))


def test_an_address_that_is_not_the_api_says_what_to_use(gitea):
    settings = require_forge_settings(gitea.user("bot").env | {"GEE_FORGE_URL": gitea.url})
    with closing(connect(settings)) as forge, pytest.raises(ForgeError, match="/api/v1 for Gitea"):
        forge.repository("owner/anything").default_branch()
