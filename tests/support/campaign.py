"""Three replicas carry one Objective across repositories on a real Gitea, and their daemon is killed."""

import random
import secrets
import time
from itertools import count
from typing import NamedTuple

from tests.support.activations import objective, worker
from tests.support.daemons import DaemonProcess, history
from tests.support.gitea import shared_gitea
from tests.support.model import by_turn, say
from tests.support.project import limits
from tests.support.pulls import commit, propose

_LONGEST_STALL_SECONDS = 240


class Result(NamedTuple):
    most_open: int
    pulls_by_repo: list[int]
    kills: int
    interrupted: int
    """Activations."""
    progress: list[str]
    """What `gee objective list` showed before each round of merges, and at the end."""


class Campaign:
    """People merge only once the fleet can do no more, so a pull request too many would be seen.

    They ignore the first pull request until all the others are merged.
    """

    def __init__(self, project, model, repos, most_open, poll_seconds=1):
        gitea = shared_gitea()
        self._project, self._model, self._most_open = project, model, most_open
        self._owner, self._title = gitea.user("owner"), f"Answer {secrets.token_hex(4)}"
        self._env = gitea.user("bot").env | {"GEE_FORGE_POLL_SECONDS": str(poll_seconds)}
        made = (gitea.repo({"app.py": "41\n"}) for _ in range(repos))
        self._repos = {repo.name: repo for repo in made}
        self._chance = random.Random(1)
        model.script(then=by_turn(commit() + propose(self._title), say("Done.")))
        project.apply(
            worker(
                replicas=3,
                repos=[repo.url for repo in self._repos.values()],
                autonomous={"worker_mode": True, "pr_workflow": "full"},
                runtime={"reflection": "off"},
                guardrails=limits(max_activations_per_hour=1000, max_cost_usd_per_day=100),
            ),
            objective("answer", for_each={"repos": "all"}, max_open_pull_requests=most_open),
        )

    def run(self, kill_at):
        """The daemon is killed a moment after each of these numbers of requests to the model."""
        kill_at, progress, counts, merged, ignored = sorted(kill_at), [], [], 0, None
        kills, daemon = 0, DaemonProcess(self._project, **self._env)
        try:
            deadline = time.monotonic() + _LONGEST_STALL_SECONDS
            while self._parent()["status"] != "done":
                assert time.monotonic() < deadline, f"{self._project.gee('status').out}\n{daemon.log}"
                if self._wait_for_request(kill_at[kills : kills + 1]):
                    time.sleep(self._chance.random() / 2)
                    daemon.kill()
                    assert "internal error" not in daemon.log, daemon.log
                    kills, daemon = kills + 1, DaemonProcess(self._project, **self._env)
                elif self._is_waiting_for_people(merged):
                    in_review = self._open_pulls()
                    counts.append(len(in_review))
                    progress.append(self._progress())
                    ignored = ignored or in_review[0]
                    for name in [name for name in in_review if name != ignored] or [ignored]:
                        self._repos[name].merge(1)
                        merged += 1
                    deadline = time.monotonic() + _LONGEST_STALL_SECONDS
            daemon.stop()
        finally:
            daemon.kill()
        interrupted = sum(activation.status == "interrupted" for activation in history(self._project))
        pulls_by_repo = [len(repo.pulls()) for repo in self._repos.values()]
        return Result(max(counts), pulls_by_repo, kills, interrupted, [*progress, self._progress()])

    def _wait_for_request(self, numbers):
        """For a second at most."""
        for _ in range(50):
            if numbers and len(self._model.requests) >= numbers[0]:
                return True
            time.sleep(0.02)
        return False

    def _parent(self):
        return self._project.gee("objective", "list", "-o", "json").expect().json[0]

    def _progress(self):
        _, line = self._project.gee("objective", "list").expect().out.splitlines()
        return " ".join(line.split())

    def _is_waiting_for_people(self, merged):
        children = self._parent()["children"]
        to_review = min(self._most_open, len(self._repos) - merged)
        if children.get("done", 0) != merged or not 0 < to_review <= children.get("in_progress", 0):
            return False
        states = {gee["state"] for gee in self._project.gee("status", "-o", "json").expect().json}
        return states.isdisjoint({"running", "due"}) and len(self._open_pulls()) >= to_review

    def _open_pulls(self):
        """The names of their repositories, by Gitea's own account."""
        names = []
        for page in count(1):
            found = self._owner.api("GET", f"/repos/issues/search?type=pulls&state=open&page={page}")
            if not found:
                break
            names += [pull["repository"]["name"] for pull in found if pull["title"] == self._title]
        return names
