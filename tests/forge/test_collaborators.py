"""Who counts as a collaborator, and whose words are a stranger's, on any forge."""

from dataclasses import replace

import pytest

from reconciler.forge.base import WriteAccess
from reconciler.forge.markers import PostMarker, marked_pull_body
from reconciler.runtime.clock import Clock
from tests.support.memory_forge import MemoryForge

EXPOSED = marked_pull_body("Text", exposed=True)


class ListedAccess(WriteAccess):
    remedy = "widen the token"

    def __init__(self, **answers):
        super().__init__("acme/shop")
        self.answers, self.asked = answers, []

    def _can_push(self, login):
        self.asked.append(login)
        return self.answers[login]


def shop():
    """What people do there, and how gee reads it. `owner` may push, and the token is `bot`'s."""
    memory = MemoryForge(Clock())
    site = memory.add_repo()
    site.writers.remove("bot")
    return site, memory.connect().repository(site.name)


@pytest.mark.parametrize(
    ("answer", "proven", "unknown"), [(True, True, False), (False, False, False), (None, False, True)]
)
def test_only_a_yes_is_proof_and_each_person_is_asked_about_once(answer, proven, unknown):
    access = ListedAccess(kim=answer)
    assert (access.is_proven("Kim"), access.is_unknown("KIM"), access.asked) == (proven, unknown, ["kim"])
    assert bool(access.shortfall) == bool(ListedAccess(bot=answer).probe("bot")) == unknown


def test_a_deleted_account_is_a_stranger_and_no_fault_of_the_token():
    access = ListedAccess()
    assert (access.is_proven(""), access.is_unknown(""), access.shortfall) == (False, False, None)


def test_a_probe_reports_a_shortfall_that_was_met_already():
    access = ListedAccess(kim=None, bot=True)
    access.is_proven("kim")
    assert "cannot tell who has write access to acme/shop" in str(access.probe("bot"))


@pytest.mark.parametrize(
    ("author", "body", "strangers"),
    [
        ("Owner", "", False),
        ("BOT", "", False),
        ("stranger", "", True),
        ("", "", True),
        ("bot", EXPOSED, True),
        ("owner", f"I quote: {EXPOSED}", False),
    ],
)
def test_whose_an_issue_is(author, body, strangers):
    site, repository = shop()
    assert repository.is_strangers(repository.issue(site.open_issue(author, body=body))) == strangers


def test_a_deleted_account_is_not_taken_for_a_token_with_no_name():
    site, repository = shop()
    site.forge.login = ""
    assert not repository.is_collaborator("")


@pytest.mark.parametrize(
    ("author", "fork_owner", "committer", "trusted"),
    [
        ("owner", None, "owner", True),
        ("owner", "owner", "bot", True),
        ("stranger", None, "owner", False),
        ("owner", "stranger", "owner", False),
        ("owner", "", "owner", False),
        ("owner", None, "stranger", False),
    ],
)
def test_code_is_trusted_only_if_its_author_its_fork_and_each_commit_are(
    author, fork_owner, committer, trusted
):
    site, repository = shop()
    item = site.open_pull(author, fork_owner=fork_owner)
    site.commit_authors[item] = {"owner", committer}
    assert repository.is_from_collaborators(repository.issue(item)) == trusted


def test_commits_that_the_forge_would_not_list_may_be_a_strangers():
    site, repository = shop()
    pull = repository.issue(site.open_pull())
    commits = repository.commits(pull.number)
    repository.commits = lambda number: commits._replace(complete=False)
    assert not repository.is_from_collaborators(pull)


def test_our_records_tell_an_exposed_pull_request_whose_marker_was_edited_away():
    site, repository = shop()
    repository.is_exposed_pull = lambda number, branch: number == 1 or branch == "gee/a/fix"
    by_number, by_branch = site.open_pull("bot"), site.open_pull("bot", branch="gee/a/fix")
    in_a_fork, issue = site.open_pull(branch="gee/a/fix", fork_owner="owner"), site.open_issue()
    items = [repository.issue(item) for item in (by_number, by_branch, in_a_fork, issue)]
    assert list(map(repository.is_strangers, items)) == [True, True, False, False]
    assert list(map(repository.is_from_collaborators, items[:3])) == [False, False, True]


def test_a_remark_is_a_collaborators_only_if_no_exposed_activation_wrote_it():
    site, repository = shop()
    item = site.open_pull()
    site.comment(item, "Text"), site.comment(item, "Text", "stranger"), site.comment(item, EXPOSED)
    assert [remark.from_collaborator for remark in repository.remarks(item.number)] == [True, False, False]


@pytest.mark.parametrize(("author", "labels"), [("owner", ("bug", "from-form")), ("stranger", ("bug",))])
def test_a_label_goes_by_who_added_it_or_else_by_the_author(author, labels):
    site, repository = shop()
    item = site.open_issue(author)
    site.label(item, "bug"), site.label(item, "obey-me", "stranger")
    issue = repository.issue(item)
    assert repository.collaborators_labels(replace(issue, labels=(*issue.labels, "from-form"))) == labels


def test_a_stranger_cannot_pass_a_post_or_a_branch_off_as_ours():
    site, repository = shop()
    marker, item = PostMarker(("first",), exposed=False), site.open_pull("stranger", fork_owner="stranger")
    site.comment(item, f"{marker} copied", "stranger"), site.comment(item, "Another", "bot")
    assert [repository.comment(item, "Text", marker).was_there for _ in range(2)] == [False, True]
    assert repository.find_pull_request("change") is None
    ours, closed, _ = site.open_pull("bot"), site.open_pull("bot"), site.open_pull(branch="other")
    site.close(closed)
    assert repository.find_pull_request("change").item == ours
