"""One Objective across fifty repositories, through kills: `python -m benchmarks.for_each [REPOSITORIES]`.

Gitea, git, the sandbox and the daemon are real, and the model is scripted. It fails if more than ten pull
requests were open at once, or if a repository did not get exactly one.
"""

import os
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from benchmarks.reconcile import PATH
from tests.support.campaign import Campaign
from tests.support.model import ScriptedModel
from tests.support.project import Project

MOST_OPEN, REQUESTS_BETWEEN_KILLS = 10, 13


def main(repos: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        project = Project(Path(scratch, "fleet"), Path(scratch, "home"))
        os.environ.clear()
        os.environ.update(PATH=PATH, HOME=scratch, GEE_HOME=str(project.home), **model.env)
        with chdir(project.root):
            campaign, began = Campaign(project, model, repos, MOST_OPEN, poll_seconds=10), time.monotonic()
            result = campaign.run(kill_at=range(3, 2 * repos, REQUESTS_BETWEEN_KILLS))
    print(*result.progress, sep="\n")
    seconds = time.monotonic() - began
    print(
        f"{repos} repositories in {seconds:.0f} s: {sum(result.pulls_by_repo)} pull requests, "
        f"at most {result.most_open} open, {result.kills} kills, {result.interrupted} activations interrupted"
    )
    assert result.most_open <= MOST_OPEN and result.pulls_by_repo == [1] * repos


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50)
