"""What tests of edits to manifests share."""

from difflib import SequenceMatcher

from tests.support.gitea import shared_gitea

HEADER = "apiVersion: gee/v1\nkind: {kind}\nmetadata: {{name: {name}}}\n"


def removed_lines(before, after):
    """The lines that are not there any more, byte for byte."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [line for what, start, end, _, _ in steps if what != "equal" for line in old[start:end]]


class FollowedRepo:
    """The project's manifests on a real Gitea, which its home follows."""

    def __init__(self, project, monkeypatch):
        self.project, self.repo = project, shared_gitea().repo()
        for name, value in shared_gitea().user("bot").env.items():
            monkeypatch.setenv(name, value)

    def publish(self, *documents):
        if documents:
            self.project.declare(*documents)
        self.project.commit()
        self.project.git("push", "-q", self.repo.url_with_login, "HEAD:refs/heads/main")
        self.sync()

    def sync(self, *flags):
        return self.project.gee("sync", self.repo.url, "--once", *flags).expect()

    def only_pull(self):
        (pull,) = (one for one in self.repo.pulls() if one["state"] == "open")
        return pull

    def merge_and_sync(self):
        self.repo.merge(self.only_pull()["number"])
        self.sync()
