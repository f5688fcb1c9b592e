"""What every adapter of a forge must do: on real Gitea, on the fake of GitHub, and in memory."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from reconciler.forge.adapters import connect
from reconciler.forge.base import Waiting
from reconciler.forge.errors import AnswerLost, Missing, Unreachable
from reconciler.forge.markers import PostMarker
from reconciler.forge.records import LineComment
from reconciler.forge.settings import require_forge_settings
from reconciler.runtime.clock import Clock
from tests.support.forge_sites import GiteaSite, GitHubSite
from tests.support.gitea import shared_gitea
from tests.support.github_issues import GitHubWithIssues
from tests.support.memory_forge import MemoryForge

MARKER, OTHER = PostMarker(("first",), exposed=False), PostMarker(("second",), exposed=True)
IMPATIENT = Waiting(sleep=lambda seconds: None)


def hours_from_now(hours):
    return datetime.now(UTC) + timedelta(hours=hours)


@pytest.fixture(params=["gitea", "github", "memory"])
def connected(request):
    if request.param == "memory":
        memory = MemoryForge(Clock())
        yield memory.connect(), memory.add_repo()
    elif request.param == "gitea":
        gitea = shared_gitea()
        with closing(connect(require_forge_settings(gitea.user("bot").env), IMPATIENT)) as forge:
            yield forge, GiteaSite(gitea)
    else:
        with (
            GitHubWithIssues() as fake,
            closing(connect(require_forge_settings(fake.env), IMPATIENT)) as forge,
        ):
            yield forge, GitHubSite(fake)


@pytest.fixture
def site(connected):
    return connected[1]


@pytest.fixture
def repository(connected):
    forge, site = connected
    return forge.repository(site.name)


def test_a_repository_is_known_by_its_url_and_followed_through_a_rename(site, repository):
    forge, name = repository.forge, site.name
    assert (forge.login, forge.name_of(site.url)) == ("bot", name)
    assert forge.name_of(f"https://elsewhere.invalid/{name}") is None
    repository.check_access(pushes=True, uses_issues=True)
    assert repository.head_of(repository.default_branch()) == site.head
    assert repository.first_parents(site.head, hours_from_now(-1)) == [site.head]
    with pytest.raises(Missing):
        forge.repository(f"{name}-absent").current_name()

    issue = site.open_issue()
    site.rename(f"{name}-renamed")
    assert repository.current_name() == f"{name}-renamed"
    assert not repository.is_gone(issue)
    repository.comment(issue, "Still here", MARKER)
    assert len(repository.comments_on(issue)) == 1


def test_issues_with_their_labels_and_who_added_them(site, repository):
    closed, deleted, labelled = (
        site.open_issue(),
        site.open_issue(),
        site.open_issue("stranger", "Title", "Text"),
    )
    site.close(closed), site.delete(deleted), site.label(labelled, "Bug")

    listed = {issue.item: issue for issue in repository.changed_since(hours_from_now(-1))}
    assert {item: issue.is_open for item, issue in listed.items()} == {closed: False, labelled: True}
    issue = listed[labelled]
    assert (issue.author, issue.title, issue.body, issue.labels) == ("stranger", "Title", "Text", ("Bug",))
    assert issue == repository.issue(labelled) == repository.numbered(labelled.number)
    assert repository.changed_since(hours_from_now(1)) == []
    assert repository.newest("open", 5) == repository.newest("all", 1) == [issue]
    assert [(entry.kind, entry.actor, entry.label) for entry in repository.timeline(labelled)] == [
        ("labeled", "owner", "Bug")
    ]
    assert repository.is_strangers(issue) and not repository.is_strangers(listed[closed])
    assert [repository.is_gone(item) for item in (closed, deleted)] == [False, True]


def test_a_label_is_added_once_in_whichever_case_it_is_asked_for(site, repository):
    issue = site.open_issue()
    for spelling in ("bug", "BUG"):
        assert repository.check_labels([spelling]).missing == []
        repository.add_labels(issue, [spelling])
    assert [name.lower() for name in repository.issue(issue).labels] == ["bug"]


def test_an_issue_and_a_pull_request_keep_their_own_comments(site, repository):
    issue, pull = site.open_issue(), site.open_pull()
    site.comment(issue, "On the issue"), site.comment(pull, "On the pull request", "stranger")
    said = {
        (comment.item, comment.author, comment.body)
        for comment in repository.comments_since(hours_from_now(-1))
    }
    assert said == {(issue, "owner", "On the issue"), (pull, "stranger", "On the pull request")}
    assert repository.comments_since(hours_from_now(1)) == []
    assert not any(repository.comment(item, "Answer", MARKER).was_there for item in (issue, pull))
    assert [len(repository.comments_on(item)) for item in (issue, pull)] == [2, 2]
    assert [repository.issue(item).is_pull for item in (issue, pull)] == [False, True]


@pytest.mark.parametrize("finish", ["close", "merge"])
def test_a_branch_gets_one_pull_request_whatever_becomes_of_it(site, repository, finish):
    def open_it():
        return repository.open_pull_request(
            head="gee/a/fix", base="main", title="Fix", body="Why", draft=True
        )

    site.branch_head("gee/a/fix")
    assert repository.find_pull_request("gee/a/fix") is None
    pull = open_it()
    assert (pull.state, pull.draft, pull.author, pull.body) == ("open", True, "bot", "Why")
    assert (pull.head_branch, pull.base_branch, pull.fork_owner) == ("gee/a/fix", "main", None)
    assert open_it().item == repository.pull_request(pull.number).item == pull.item
    getattr(site, finish)(pull.item)
    assert (open_it().item, open_it().state) == (pull.item, f"{finish}d")
    assert repository.open_pull_requests == []


def test_commits_in_a_strangers_fork_are_a_strangers(site, repository):
    own, forked = site.open_pull(branch="own"), site.open_pull("stranger", fork_owner="stranger")
    pulls = {pull.item: pull for pull in repository.open_pull_requests}
    assert {item: pull.fork_owner for item, pull in pulls.items()} == {own: None, forked: "stranger"}
    assert [repository.is_from_collaborators(pulls[item]) for item in (own, forked)] == [True, False]
    assert repository.find_pull_request("change") is None
    commits = repository.commits(own.number)
    assert commits.authors == {"owner"} and hours_from_now(-1) < commits.last_committed < hours_from_now(1)


def test_a_review_is_placed_in_the_diff_and_read_back_with_whose_it_is(site, repository):
    pull = repository.pull_request(site.open_pull().number)
    (file,) = repository.diff(pull.number)
    assert file.path == "a.txt" and "\n+two\n" in file.text
    site.comment(pull.item, "Mine", "stranger"), site.comment(pull.item, "Ours")
    repository.review(pull.number, pull.head_commit, "Hm", [LineComment("a.txt", 2, "Why?")], OTHER)
    assert {
        (remark.kind, remark.author, remark.from_collaborator, remark.exposed, remark.line)
        for remark in repository.remarks(pull.number)
    } == {
        ("comment", "stranger", False, False, None),
        ("comment", "owner", True, False, None),
        ("review", "bot", False, True, None),
        ("line", "bot", False, True, 2),
    }


def test_each_kind_of_post_is_made_once_though_its_answer_is_lost(site, repository, monkeypatch):
    def lose_the_answer(create):
        def lossy(*arguments):
            create(*arguments)
            raise AnswerLost(Unreachable("no answer"))

        return lossy

    for name in ("comment", "issue", "review"):
        method = f"_create_{name}"
        monkeypatch.setattr(repository, method, lose_the_answer(getattr(repository, method)))
    pull = repository.pull_request(site.open_pull().number)
    site.comment(pull.item, f"{MARKER} copied", "stranger")
    for post in (
        lambda marker: repository.comment(pull.item, "Text", marker),
        lambda marker: repository.create_issue("Title", "Text", marker),
        lambda marker: repository.review(pull.number, pull.head_commit, "Text", [], marker),
    ):
        first, again, other = post(MARKER), post(MARKER), post(OTHER)
        assert [first.was_there, again.was_there, other.was_there] == [False, True, False]
        assert first.url == again.url != other.url
    urls = {
        repository.upsert_comment(pull.number, f"<!-- m --> {text}", marker="<!-- m -->") for text in "ab"
    }
    assert len(urls) == 1 and repository.own_comment(pull.number, "<!-- m -->").body == "<!-- m --> b"
    assert (len(repository.remarks(pull.number)), len(repository.newest("all", 9))) == (6, 3)


def test_a_check_counts_by_its_newest_result(site, repository):
    commit = site.head
    for context, states in [
        ("mended", ["failure", "success"]),
        ("broken", ["success", "failure", "failure"]),
    ]:
        for state in states:
            repository.set_status(commit, state, "Text", context=context)
    (failed,) = repository.failed_checks(commit)
    assert (failed.name, failed.summary, repository.passed_checks(commit)) == ("broken", "Text", {"mended"})
    passed, last = repository.results_of(commit, failed)
    assert passed.passed and last == (failed.id, False)
    assert repository.explained(failed).name == "broken" and not repository.is_strangers_check(commit, failed)


def test_the_timeline_says_who_removed_a_label_and_who_closed(site, repository):
    issue, pull = site.open_issue(), site.open_pull()
    repository.add_labels(issue, ["Bug"])
    site.unlabel(issue, "Bug")
    assert repository.issue(issue).closed_as is None
    site.close(issue)
    site.merge(pull)
    assert [(entry.kind, entry.actor, entry.label) for entry in repository.timeline(issue)] == [
        ("labeled", "bot", "Bug"),
        ("unlabeled", "owner", "Bug"),
        ("closed", "owner", ""),
    ]
    assert [entry.actor for entry in repository.timeline(pull) if entry.kind == "closed"] == ["owner"]
    # Gitea does not ask why an issue is closed.
    assert repository.issue(issue).closed_as == ("completed" if isinstance(site, GitHubSite) else None)


def test_thumbs_on_a_comment_are_read_with_who_gave_them(site, repository):
    issue = site.open_issue()
    url = repository.comment(issue, "Hello", MARKER).url
    (comment,) = repository.comments_on(issue)
    assert repository.comment_reactions(comment) == []
    for content, by in [("+1", "owner"), ("heart", "owner"), ("-1", "stranger")]:
        site.react(issue, url, content, by)
    assert set(repository.comment_reactions(comment)) == {("thumbs_up", "owner"), ("thumbs_down", "stranger")}


def test_a_review_has_its_own_thumbs_and_resolved_lines_until_it_is_deleted(site, repository):
    pull = site.open_pull()
    head = repository.pull_request(pull.number).head_commit
    first, second = (
        repository.review(pull.number, head, "Hm", [LineComment("a.txt", line, "Why?")], marker).url
        for line, marker in [(1, MARKER), (2, OTHER)]
    )
    site.react(pull, first, "-1")
    site.resolve(pull, second)
    assert repository.review_reactions(pull.number, first) == [("thumbs_down", "owner")]
    assert repository.review_reactions(pull.number, second) == [("resolved", "owner")]
    site.delete_post(pull, first)
    assert repository.review_reactions(pull.number, first) is None
