"""Real Gitea's pages, labels and diffs."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from reconciler.forge.adapters import connect
from reconciler.forge.base import Waiting
from reconciler.forge.errors import Rejected
from reconciler.forge.records import Item
from reconciler.forge.settings import require_forge_settings


def connected(user, **waiting):
    return closing(connect(require_forge_settings(user.env), Waiting(**waiting)))


@pytest.mark.parametrize("issues", [4, 5])
def test_an_issue_that_is_deleted_between_two_pages_hides_no_other(gitea, issues):
    repo = gitea.repo()
    for number in range(issues):
        repo.api("POST", "/issues", {"title": f"Issue {number}"})
    doomed = [issues]

    def then_delete(request):
        response = request()
        if doomed:
            repo.api("DELETE", f"/issues/{doomed.pop()}")
        return response

    with connected(gitea.user("bot"), wait_for=then_delete) as forge:
        listed = forge.repository(repo.full_name).changed_since(datetime(2020, 1, 1, tzinfo=UTC))
    assert sorted(issue.number for issue in listed) == list(range(1, issues))


@pytest.mark.parametrize("scopes", [(), ("read:organization",)])
def test_an_organizations_label_is_added_and_never_called_absent(gitea, scopes):
    repo = gitea.org_repo()
    repo.add_collaborator(gitea.user("bot"))
    gitea.admin.api("POST", f"/orgs/{repo.owner.name}/labels", {"name": "Shared", "color": "#ff0000"})
    item = Item(repo.api("POST", "/issues", {"title": "It crashes"})["number"], is_pull=False)
    with connected(gitea.with_token("bot", repo.name, *scopes)) as forge:
        repository = forge.repository(repo.full_name)
        missing, doubt = repository.check_labels(["shared", "absent"])
        assert (missing, bool(doubt)) == ((["absent"], False) if scopes else (["absent", "shared"], True))
        repository.add_labels(item, ["shared" if scopes else "Shared"])
        assert repository.issue(item).labels == ("Shared",)
        with pytest.raises(Rejected, match="no label absent"):
            repository.add_labels(item, ["absent"])


def test_a_diff_is_split_by_file_whatever_the_files_are_called(gitea):
    repo, moved = gitea.repo({"old.txt": "kept\n" * 9, "gone.txt": "x\n"}), "new name.txt"
    files = {"old.txt": None, moved: "kept\n" * 9, "gone.txt": None, "a b/é.txt": "diff --git a/x b/x\n"}
    repo.commit(files, branch="change", start="main")
    with connected(gitea.user("bot")) as forge:
        diff = forge.repository(repo.full_name).diff(repo.open_pull("change"))
    assert {file.path for file in diff} == {moved, "gone.txt", "a b/é.txt"}
