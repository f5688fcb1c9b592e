"""A Gee with a private repository on a real Gitea, and an objective to fix it."""

from contextlib import closing

from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.state import pulls
from tests.support.activations import objective, run, worker
from tests.support.model import call, say

BRANCH = "gee/fixer/fix-it"


def commit(text="42", path="app.py"):
    return call("Bash", command=f"echo {text} >{path} && git add . && git commit -qm 'Write {text}'")


def propose(title="Answer 42", **arguments):
    return call("OpenPullRequest", title=title, **arguments)


class Desk:
    def __init__(self, project, model, repo):
        self.project, self.model, self.repo = project, model, repo

    def gee(self, name="fixer", workflow="draft", **spec):
        autonomous = {"pr_workflow": workflow, "worker_mode": True}
        return worker(name, autonomous=autonomous, **{"repos": [self.repo.url], **spec})

    def apply(self, *others, **spec):
        self.project.apply(self.gee(**spec), *(others or [objective()]))

    def work(self, *steps, name="fixer"):
        """One activation. Returns what each of its tool calls answered."""
        self.model.script(*steps, say("Done."))
        assert run(self.project, name=name)["status"] == "done"
        return [result["content"] for result in self.model.requests[-1].results]

    @property
    def opening(self):
        """The first message of the latest activation."""
        return self.model.requests[-1]["messages"][0]["content"][0]["text"]

    def poll(self):
        with open_host(self.project.home) as host, closing(ForgePolling(host)) as follower:
            sweep(host)
            return follower.poll()

    def ask(self, query):
        with open_host(self.project.home) as host, host.database.read() as connection:
            return query(connection)

    def would_wake(self):
        assert self.poll() == []
        return bool(self.ask(pulls.awaiting))

    def status(self):
        (listed,) = self.project.gee("objective", "-o", "json").expect().json
        return listed["status"]

    def branches(self):
        return [branch["name"] for branch in self.repo.api("GET", "/branches") if branch["name"] != "main"]
