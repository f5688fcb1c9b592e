"""The scheduler's part in pull requests, on a real Gitea."""

from reconciler.runtime.features.pulls import tool
from tests.runtime.features.pulls.conftest import desk  # noqa: F401
from tests.support.activations import objective
from tests.support.daemons import history, tick
from tests.support.model import by_turn, say
from tests.support.pulls import commit, propose


def test_a_crash_after_the_push_and_a_removed_gee_still_make_one_pull_request(desk, clock, monkeypatch):  # noqa: F811
    project, task = desk.project, objective(claim="one")
    desk.model.script(then=by_turn(commit() + propose(), say("Done.")))
    project.apply(desk.gee(replicas=2), task)
    project.gee("pause", "fixer-1").expect()
    with monkeypatch.context() as broken:
        broken.setattr(tool, "open_on", None)
        crashed = project.gee("tick")
        assert crashed.code == 2 and "1 activation broke down" in crashed.err
        assert (desk.branches(), desk.repo.pulls()) == (["gee/fixer-2/fix-it"], [])
    project.gee("resume", "fixer").expect()
    assert (tick(project), len(desk.repo.pulls())) == ({}, 1)

    project.apply(desk.gee(replicas=1), task)
    assert tick(project) == {}
    desk.repo.merge(1)
    assert (tick(project), desk.status(), len(history(project)), len(desk.repo.pulls())) == ({}, "done", 1, 1)
