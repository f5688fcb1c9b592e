"""What people do in a repository, in the same words on each forge. `MemoryRepo` has these methods too.

`owner` and `bot` may push, and `stranger` may not. The token is `bot`'s. A pull request adds a second line
to `a.txt`.
"""

import httpx2

from reconciler.forge.records import Item
from tests.support.gitea import PASSWORD
from tests.support.github_issues import now

OWNER = "owner"


def _post_id(url):
    return int(url.rpartition("-")[2])


class GiteaSite:
    def __init__(self, gitea):
        self._gitea, self._repo = gitea, gitea.repo({"a.txt": "one\n"}, private=False)
        self.name, self.url = self._repo.full_name, self._repo.url
        self.add_label("Bug")

    def add_label(self, name):
        self._repo.api("POST", "/labels", {"name": name, "color": "#ff0000"})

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

    def unlabel(self, item, name):
        (label,) = (label for label in self._repo.api("GET", "/labels") if label["name"] == name)
        self._repo.api("DELETE", f"/issues/{item.number}/labels/{label['id']}")

    def react(self, item, url, content, by=OWNER):
        path = f"/issues/comments/{_post_id(url)}/reactions"
        self._repo.api("POST", path, {"content": content}, self._gitea.user(by))

    def resolve(self, item, url):
        """The first line comment of the review at `url`. Only Gitea's pages can."""
        path = f"/pulls/{item.number}/reviews"
        (review,) = (review for review in self._repo.api("GET", path) if review["html_url"] == url)
        line = self._repo.api("GET", f"{path}/{review['id']}/comments")[0]
        with httpx2.Client(base_url=self._gitea.url, trust_env=False, timeout=60) as browser:
            browser.post("/user/login", data={"user_name": OWNER, "password": PASSWORD})
            browser.get(f"/{self.name}")
            form = {"origin": "timeline", "action": "Resolve", "comment_id": line["id"]}
            form["_csrf"] = browser.cookies.get("_csrf", "")
            browser.post(f"/{self.name}/issues/resolve_conversation", data=form).raise_for_status()

    def delete_post(self, item, url):
        reviews = f"/pulls/{item.number}/reviews"
        for review in self._repo.api("GET", reviews) if item.is_pull else ():
            if review["html_url"] == url:
                return self._repo.api("DELETE", f"{reviews}/{review['id']}", by=self._gitea.admin)
        return self._repo.api("DELETE", f"/issues/comments/{_post_id(url)}")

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

    def unlabel(self, item, name):
        self._github.pulls[item.number - 1]["labels"].remove({"name": name})
        self._github.happen(item.number, OWNER, "unlabeled", label={"name": name})

    def react(self, item, url, content, by=OWNER):
        self._github.reactions[_post_id(url)].append({"content": content, "user": {"login": by}})

    def resolve(self, item, url):
        lines = self._github.line_comments[item.number]
        first = next(line for line in lines if line["pull_request_review_id"] == _post_id(url))
        self._github.resolvers[first["id"]] = OWNER

    def delete_post(self, item, url):
        for posts in (self._github.comments[item.number], self._github.reviews[item.number]):
            posts[:] = [post for post in posts if post["id"] != _post_id(url)]

    def comment(self, item, body, by=OWNER):
        self._github.add_comment(item.number, by, body)

    def close(self, item):
        self._github.pulls[item.number - 1].update(state="closed", state_reason="completed")
        self._github.happen(item.number, OWNER, "closed")

    def merge(self, item):
        self._github.pulls[item.number - 1].update(state="closed", merged_at=now())
        self._github.happen(item.number, OWNER, "closed")

    def delete(self, item):
        self._github.delete(item.number)
