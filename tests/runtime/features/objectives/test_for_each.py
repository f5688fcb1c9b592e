"""One Objective, with a child for each repository."""

from datetime import timedelta

import pytest

from reconciler import api
from reconciler.runtime.features.pulls import tool
from reconciler.runtime.host import open_host
from reconciler.runtime.state.retention import drop_before
from tests.runtime.features.pulls.conftest import desk  # noqa: F401
from tests.runtime.test_recording import rerun
from tests.support.activations import fleet, objective, run, talker, worker
from tests.support.campaign import Campaign
from tests.support.console import serving
from tests.support.daemons import history, status, tick
from tests.support.gitea import shared_gitea
from tests.support.model import by_turn, call, say
from tests.support.project import limits, resource
from tests.support.pulls import commit, propose
from tests.support.triggers import lose_and_restore
from tests.support.workspace import Upstream

ALL = {"repos": "all"}
A, B, C = (f"https://git.invalid/acme/{name}" for name in "abc")


def statuses(**filters):
    return {found.id: found.status for found in api.objectives(**filters)}


def updater(*repos, name="fixer", **spec):
    return worker(
        name, repos=list(repos), autonomous={"worker_mode": True}, runtime={"reflection": "off"}, **spec
    )


def test_three_replicas_carry_it_across_the_repositories_through_kills(project, model, sandbox):
    result = Campaign(project, model, repos=4, most_open=3).run(kill_at=[2, 7])
    assert (result.most_open, result.pulls_by_repo, result.kills) == (3, [1] * 4, 2) and result.interrupted
    assert result.progress[0].startswith("answer 0 of 4 done, 3 in progress, 1 open ")
    assert result.progress[-1].startswith("answer 4 of 4 done ")


def test_children_follow_the_repositories_and_the_parent_follows_them(project):
    task, after = objective(for_each=ALL), objective("announce", depends_on=["fix-it"])
    project.apply(updater(A, B), updater(f"{B}.git", name="other"), task, after)
    assert statuses(parent="fix-it") == {"fix-it.a": "open", "fix-it.b": "open"}
    (child,) = project.gee(
        "objective", "list", "--gee", "other", "--parent", "Objective/fix-it", "-o", "json"
    ).json
    assert (child["parent"], child["repo"]) == ("fix-it", B)
    api.update_objective("fix-it.a", status="done")
    api.update_objective("fix-it.b", status="blocked")
    folded = project.gee("objective").expect().out
    assert "1 of 2 done, 1 blocked" in folded and "  fix-it.b " in folded and "fix-it.a" not in folded
    assert "waits for fix-it" in folded and statuses(status="blocked") == {"fix-it.b": "blocked"}
    with serving(project) as served:
        pages = served.with_token()
        assert (
            "1 of 2 done" in pages.get("/objectives").text
            and "fix-it.a" in pages.get("/objectives/fix-it").text
        )
        assert B in pages.get("/objectives/fix-it.b").text
        assert [found["id"] for found in pages.get("/api/v1/objectives?status=done").json()] == ["fix-it.a"]

    project.apply(updater(A), task, after, flags=["--prune"])
    assert statuses() == {"announce": "open", "fix-it": "done", "fix-it.a": "done"}
    assert api.objectives()[0].waits_for == []
    renamed = objective("mend", metadata={"renamed_from": "fix-it"}, for_each=ALL)
    project.apply(updater(A, B, C), renamed, flags=["--prune"])
    assert statuses(parent="mend") == {"mend.a": "done", "mend.b": "blocked", "mend.c": "open"}

    api.update_objective("mend", status="open")
    assert list(statuses(parent="mend").values()) == ["done", "open", "open"]
    assert (
        "from its children" in project.gee("objective", "update", "mend", "--status", "blocked").expect(2).err
    )
    assert api.update_objective("mend", status="cancelled").status == "cancelled"
    project.apply(updater(A, B, C, "https://git.invalid/elsewhere/a"), renamed)
    assert statuses(status="open") == {} and len(statuses(parent="mend")) == 4
    assert api.update_objective("mend", status="open").children == {"open": 4}
    assert "did you mean 'mend'" in project.gee("objective", "list", "--parent", "mendd").expect(2).err


def test_a_cancelled_child_is_no_success_until_a_person_says_that_the_rest_will_do(
    project, clock, database_url
):
    def parent_and_waiting():
        found = {found.id: found for found in api.objectives()}
        return found["fix-it"].status, found["announce"].waits_for

    project.apply(updater(A, B), objective(for_each=ALL), objective("announce", depends_on=["fix-it"]))
    api.update_objective("fix-it.a", status="done")
    api.update_objective("fix-it.b", status="cancelled")
    assert parent_and_waiting() == ("cancelled", ["fix-it"])
    assert status(project)["reason"].startswith('objective "announce" is held by `depends_on`')
    api.update_objective("fix-it", status="done")
    assert parent_and_waiting() == ("done", [])
    assert "1 of 2 done, 1 cancelled" in project.gee("objective").expect().out
    clock.advance(days=7)
    api.update_objective("fix-it.a", status="cancelled")
    assert parent_and_waiting() == ("cancelled", ["fix-it"])


def test_events_are_folded_under_their_trigger(project):
    project.apply(talker(), resource("Trigger", "alerts", event="webhook", assign="all"))
    for payload in ("one", "two"):
        api.trigger("alerts", payload)
    _, line = project.gee("objective", "list").expect().out.splitlines()
    assert line.startswith("Trigger/alerts") and "0 of 2 done, 2 open" in line
    assert project.gee("objective", "list", "--parent", "alerts").out.count("alerts-") == 2


@pytest.mark.parametrize(
    ("repos", "spec", "said"),
    [
        ([A], {"for_each": {"repos": [f"{A}.git", B]}}, f"none of its assignees has {B}"),
        ([], {"for_each": ALL}, "none of its assignees has a repository"),
        ([A], {"max_open_pull_requests": 3}, "has no `for_each`"),
        ([A], {"for_each": {"repos": A}}, "write `all`, or a list of URLs"),
        ([A], {"for_each": {"repos": []}}, "write `all`, or a list of URLs"),
        ([A], {"for_each": ALL, "max_open_pull_requests": 0}, "max_open_pull_requests"),
    ],
)
def test_a_manifest_that_cannot_do_what_it_says_is_told_so(project, repos, spec, said):
    project.declare(updater(*repos), objective(**spec))
    result = project.gee("validate", "--strict")
    assert result.code and said in " ".join((result.out + result.err).split())


def test_a_child_has_only_its_repository_and_one_that_fails_holds_up_no_other(
    project, model, sandbox, clock, webhook, tmp_path, database_url
):
    good = [Upstream(tmp_path / name, {f"{name}.txt": "1\n"}).url for name in "bc"]
    project.apply(
        fleet(notify=[{"url": {"secret": "hook"}}]),
        updater(str(tmp_path / "a-missing"), *good),
        objective(for_each=ALL, schedule="0 6 * * mon"),
    )
    api.add_objective_note("fix-it", "Mind the lock files.")
    model.script(then=by_turn(call("Bash", command="ls . .."), say("Nothing to change.")))
    assert [tick(project) for _ in range(4)] == [{"fixer": "for_each"}] * 3 + [{}]
    first = model.requests[1]
    assert first.last_result.split() == [".:", "b.txt", "..:", "b"] and "Mind the lock files." in first.system
    assert rerun(project, history(project)[-1].id)[0].status == "done"
    assert "c.txt" in model.requests[-1].last_result
    assert "fix-it.a-missing failed, and is tried again" in status(project)["reason"]
    for _ in range(2):
        clock.advance(minutes=11)
        tick(project)
    assert list(statuses().values()) == ["in_progress", "blocked", "done", "done"]
    assert '"fix-it.a-missing" is blocked' in status(project)["reason"]
    assert any("is blocked on fix-it.a-missing" in post["text"] for post in webhook.posts)

    with open_host(project.home) as host:
        drop_before(host.database, clock.now() + timedelta(days=1))
    assert len(statuses(status="done")) == 2
    clock.advance(days=7)
    project.gee("pause", "fixer").expect()
    assert tick(project) == {} and set(statuses().values()) == {"open"}


def test_a_child_is_not_done_if_its_pull_request_was_refused_and_a_daily_cap_only_delays_it(
    project, model, upstream, clock
):
    project.apply(updater(upstream.url, guardrails=limits(max_cost_usd_per_day=0)), objective(for_each=ALL))
    assert run(project, code=2)["status"] == "stopped" and statuses()["fix-it.calc"] == "open"
    project.apply(updater(upstream.url), objective(for_each=ALL))
    clock.advance(minutes=2)
    model.script(call("UpdateObjective", objective="fix-it.calc", status="done") + propose(), say("Done."))
    assert tick(project) == {"fixer": "for_each"}
    child = api.objectives()[1]
    assert child.status == "blocked" and "pr_workflow is off" in child.notes[-1].text


def test_a_childs_pull_request_is_counted_followed_up_and_never_doubled(desk, monkeypatch):  # noqa: F811
    project, model, repo = desk.project, desk.model, desk.repo
    repos = [repo.url, "https://git.invalid/acme/z"]
    gees = [desk.gee(name, repos=repos) for name in ("fixer", "other")]
    project.apply(*gees, objective(for_each=ALL, max_open_pull_requests=1))
    child = f"fix-it.{repo.name}"
    model.script(commit() + propose(objective=""))
    with monkeypatch.context() as broken:  # It dies between the push and the pull request.
        broken.setattr(tool, "open_on", None)
        assert "1 activation broke down" in project.gee("tick").err
    project.gee("resume", "fixer").expect()
    assert tick(project) == {} and statuses()[child] == "in_progress"
    assert (
        f"allows 1, and more wait; merge or close {repo.pulls()[0]['html_url']}" in status(project)["reason"]
    )

    repo.comment(1, "Make it 43.")
    model.script(commit("43") + propose(), say("Done."))
    assert tick(project) == {"fixer": "review"} and "acme/z" not in model.requests[-1].text
    assert "1 new commit" in model.requests[-1].last_result and not history(project)[-1].exposed

    lose_and_restore(project, "--empty")
    assert "has a pull request for this already" in run(project, name="other")["reason"]
    assert desk.poll() == [] and api.objectives()[1].claimed_by == "fixer"

    repo.api("PATCH", "", {"name": f"moved-{repo.name}"})
    moved = type(repo)(shared_gitea().user("owner"), f"moved-{repo.name}")
    gees = [desk.gee(name, repos=[moved.url]) for name in ("fixer", "other")]
    project.apply(*gees, objective(for_each=ALL))
    assert "has a pull request for this already" in run(project, name="other")["reason"]

    project.apply(*gees, objective(for_each=ALL, closed="cancelled"))
    moved.merge(1)
    assert tick(project) == {}
    project.apply(*gees, objective(for_each=ALL))
    assert tick(project) == {} and set(statuses().values()) == {"done"} and len(moved.pulls()) == 1
