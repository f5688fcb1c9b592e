"""An objective whose work is in several repositories ends only when all of that work has."""

import pytest

from tests.support.activations import run
from tests.support.gitea import shared_gitea
from tests.support.model import call, say
from tests.support.project import limits
from tests.support.pulls import propose


@pytest.fixture
def repos(desk):
    return [desk.repo, shared_gitea().repo({"app.py": "41\n"})]


def change(repo):
    return call("Bash", command=f"(cd {repo.name} && echo 42 >app.py && git commit -qam 42)") + propose(
        repo=repo.name
    )


def test_a_merge_leaves_it_open_if_the_gee_was_stopped_before_the_other_repos(project, model, desk, repos):
    desk.apply(repos=[repo.url for repo in repos], guardrails=limits(max_api_calls_per_activation=1))
    model.script(change(repos[0]))
    assert run(project, code=2)["status"] == "stopped"
    repos[0].merge(1)
    assert desk.poll() == [] and desk.status() == "open"


def test_a_merge_ends_it_if_the_gee_found_nothing_to_do_elsewhere(desk, repos):
    desk.apply(repos=[repo.url for repo in repos])
    desk.work(change(repos[0]))
    repos[0].merge(1)
    assert desk.poll() == [] and desk.status() == "done"


def test_a_merge_while_the_gee_is_at_work_counts_once_it_has_finished(project, model, desk, repos):
    def merge(_):
        repos[0].merge(1)
        seen.extend([desk.poll(), desk.status()])
        return say("Done.")

    seen = []
    desk.apply(repos=[repo.url for repo in repos])
    desk.work(change(repos[0]), merge)
    assert seen == [[], "in_progress"] and desk.status() == "done"


def test_one_that_was_closed_blocks_it_though_the_last_is_merged(desk, repos):
    desk.apply(repos=[repo.url for repo in repos])
    desk.work(change(repos[0]) + change(repos[1]))
    repos[0].close(1)
    desk.poll()
    repos[1].merge(1)
    assert desk.poll() == [] and desk.status() == "blocked"
