"""What people do in a repository, in the same words on each forge. `MemoryRepo` has these methods too.

`owner` and `bot` may push, and `stranger` may not. The token is `bot`'s. A pull request adds a second line
to `a.txt`.
"""

from reconciler.forge.records import Item
from tests.support.github_issues import now

OWNER = "owner"


class GiteaSite:
    def __init__(self, gitea):
        self._gitea, self._repo = gitea, gitea.repo({"a.txt": "one\n"}, private=False)
        self.name, self.url = self._repo.full_name, self._repo.url
        self._repo.api("POST", "/labels", {"name": "Bug", "color": "#ff0000"})

    @property
    def head(self):
        return self._repo.api("GET", "/branches/main")["commit"]["id"]

    def rename(self, name):
        self._repo.api("PATCH", "", {"name": name.partition("/")[2]})

    def open_issue(self, by=OWNER, title="It crashes", body=""):
        made = self._repo.api("POST", "/issues", {"title": title, "body": body}, self._gitea.user(by))
        return Item(made["number"], is_pull=False)

    def branch_head(self, branch):
        return self._repo.commit({"a.txt": "one\ntwo\n"}, branch=branch, start="main")

    def open_pull(self, by=OWNER, *, branch="change", fork_owner=None):
        self.branch_head(branch)
        if fork_owner:
            self._repo.api("POST", "/forks", {}, self._gitea.user(fork_owner))
            branch = f"{fork_owner}:{branch}"
        return Item(self._repo.open_pull(branch, by=self._gitea.user(by)), is_pull=True)

    def label(self, item, name):
        self._repo.api("POST", f"/issues/{item.number}/labels", {"labels": [name]})

    def comment(self, item, body, by=OWNER):
        self._repo.comment(item.number, body, self._gitea.user(by))

    def close(self, item):
        self._repo.api("PATCH", f"/issues/{item.number}", {"state": "closed"})

    def merge(self, item):
        self._repo.merge(item.number)

    def delete(self, item):
        self._repo.api("DELETE", f"/issues/{item.number}")


class GitHubSite:
    def __init__(self, github):
        self._github, self.name, self.url = github, github.name, f"{github.url}/{github.name}"
        self.head, self.rename = github.head, github.rename
        github.permissions |= {OWNER: "admin", "bot": "write", "stranger": "read"}

    def open_issue(self, by=OWNER, title="It crashes", body=""):
        return Item(self._github.add_issue(by, title, body)["number"], is_pull=False)

    def branch_head(self, branch):
        """The fake has every branch."""

    def open_pull(self, by=OWNER, *, branch="change", fork_owner=None):
        pull = self._github.add_proposal(by, fork=fork_owner or False, head=branch)
        self._github.files[pull["number"]].append({"filename": "a.txt", "patch": "@@ -1 +1,2 @@\n one\n+two"})
        return Item(pull["number"], is_pull=True)

    def label(self, item, name):
        self._github.label(item.number, OWNER, name)

    def comment(self, item, body, by=OWNER):
        self._github.add_comment(item.number, by, body)

    def close(self, item):
        self._github.pulls[item.number - 1].update(state="closed", updated_at=now())

    def merge(self, item):
        self._github.pulls[item.number - 1].update(state="closed", merged_at=now())

    def delete(self, item):
        self._github.delete(item.number)
