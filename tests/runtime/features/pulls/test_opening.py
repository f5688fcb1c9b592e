import subprocess

from reconciler.cli.terminal import Terminal
from reconciler.runtime.features.pulls.tool import OpenPullRequest
from tests.support.activations import objective, run, verdicts, worker
from tests.support.forks import quick_python
from tests.support.model import call, say
from tests.support.pulls import BRANCH, commit, propose
from tests.support.workspace import git

KILLED_BEFORE = """
import os, sys
from reconciler.cli.main import run
from reconciler.forge.base import Repository
Repository.open_pull_request = lambda *_, **__: os.kill(os.getpid(), 9)
run(["run", "fixer"])
"""


def test_the_same_work_twice_has_one_draft_and_no_change_has_none(desk):
    desk.apply()
    done = call("UpdateObjective", objective="fix-it", status="done")
    nothing, _, _, opened = desk.work(propose() + commit() + done + propose(body="It was 41."))
    (pull,) = desk.repo.pulls()
    assert "no change" in nothing and pull["html_url"] in opened
    assert (pull["draft"], pull["title"], pull["head"]["ref"]) == (True, "WIP: Answer 42", BRANCH)
    cost = desk.project.gee("logs", "-o", "json").json
    cost = next(entry["cost_usd"] for entry in cost if entry.get("cost_usd"))
    for fact in ("It was 41.", "Objective: `fix-it`, `Fix it`", f"Cost: ${round(cost, 4)} "):
        assert fact in pull["body"]
    message = desk.repo.api("GET", f"/branches/{BRANCH}")["commit"]["message"]
    assert "Co-Authored-By: fixer <fixer." in message

    desk.project.gee("objective", "update", "fix-it", "--status", "open").expect()
    _, again, unrelated = desk.work(commit() + propose("Another title") + propose("Other", objective=""))
    assert "already has this work" in again and f"holds the work of {pull['html_url']}" in unrelated
    assert (len(desk.repo.pulls()), desk.branches(), desk.repo.comments(1)) == (1, [BRANCH], [])


def test_a_kill_between_push_and_pull_request_leaves_one_of_each(desk):
    desk.apply(workflow="full")
    desk.model.script(commit() + propose(body="From before the kill."))
    assert subprocess.run(quick_python(KILLED_BEFORE), capture_output=True).returncode == -9
    assert (desk.branches(), desk.repo.pulls()) == ([BRANCH], [])
    assert desk.poll() == []
    assert "already has this work" in desk.work(commit() + propose("Once more"))[-1]
    (pull,) = desk.repo.pulls()
    assert (pull["draft"], pull["title"], desk.branches()) == (False, "Answer 42", [BRANCH])
    assert "From before the kill." in pull["body"]


def test_a_push_that_never_happened_is_given_up_and_can_be_tried_again(desk):
    desk.apply()
    desk.repo.api("POST", "/branch_protections", {"rule_name": "gee/**"})
    assert "Your commits are kept" in desk.work(commit() + propose())[-1]
    assert "could not open a pull request" in desk.project.gee("status", "fixer").out
    assert desk.poll() == desk.poll() == []
    assert desk.project.gee("logs").out.count("has no pull request") == 1
    desk.repo.api("DELETE", "/branch_protections/gee%2F**")
    desk.work(propose())
    assert [pull["head"]["ref"] for pull in desk.repo.pulls()] == [BRANCH]


def test_each_objective_has_its_own_pull_request(desk):
    desk.apply(objective(), objective("other"))
    afresh = call("Git", command="switch", args="--create next origin/main")
    first = commit() + propose() + propose(objective="fix-it")
    second = commit("b", "b.py") + propose("B", objective="other")
    answers = desk.work(first, second, afresh + commit("b", "b.py") + propose("B", objective="other"))
    assert 'set `objective` to the one that a merge would complete: fix-it, other, ""' in answers[1]
    assert "holds the work of" in answers[4]
    assert sorted(pull["head"]["ref"] for pull in desk.repo.pulls()) == [BRANCH, "gee/fixer/other"]


def test_an_approver_sees_the_diff_and_the_guardrails_of_the_day_bind(project, model, upstream):
    def apply(**spec):
        autonomous = {"pr_workflow": "draft"}
        project.apply(worker(level="semi-autonomous", autonomous=autonomous, repos=[upstream.url], **spec))

    def approve():
        (waiting,) = project.gee("approvals", "-o", "json").json
        project.gee("approve", waiting["id"]).expect()
        return waiting["preview"]

    apply()
    model.script(commit("fixed", "calc.py") + propose(), say("Done."))
    run(project)
    approve()
    apply(guardrails={"protected_paths": ["calc.py"]})
    preview = approve()
    assert "Push 1 commit to gee/fixer/answer-42" in preview and "-    return a - b\n+fixed" in preview
    assert "protected by calc.py" in model.requests[-1].last_result
    assert upstream.git("branch") == "* main"


def test_a_commit_that_no_approver_saw_is_not_pushed(project, model, upstream, monkeypatch):
    def commit_behind_its_back(message):
        (checkout,) = project.home.glob(".reconciler/work/*/repos/calc")
        git(checkout, "commit", "--allow-empty", "-m", message)

    def approve(_, question):
        asked.append(question.preview)
        if len(asked) == 2:
            commit_behind_its_back("While the approver read")
        return "approve"

    asked, act = [], OpenPullRequest.act
    monkeypatch.setattr(Terminal, "ask", approve)
    monkeypatch.setattr(OpenPullRequest, "act", lambda *given: commit_behind_its_back("Later") or act(*given))
    project.apply(worker(level="supervised", autonomous={"pr_workflow": "draft"}, repos=[upstream.url]))
    model.script(commit() + propose(), say("Done."))
    project.gee("run", "fixer").expect()
    assert ["While the approver read" in preview for preview in asked] == [False, False, True]
    assert "HEAD has moved" in model.requests[-1].last_result
    assert upstream.git("branch") == "* main"


def test_off_never_pushes_and_with_no_forge_only_the_branch_is_pushed(project, model, upstream):
    project.apply(worker(repos=[upstream.url]))
    model.script(commit() + propose(), say("Done."))
    run(project)
    assert "OpenPullRequest" not in model.requests[0].tools
    assert (verdicts(project), upstream.git("branch")) == (["allowed", "denied"], "* main")

    project.apply(worker(repos=[upstream.url], autonomous={"pr_workflow": "full"}))
    model.script(propose(), say("Done."))
    run(project)
    assert "on gee/fixer/answer-42, but this host has no forge" in model.requests[-1].last_result
    assert upstream.git("show", "gee/fixer/answer-42:app.py") == "42"


def test_with_an_ask_rule_it_fixes_a_test_unattended_and_stops_only_for_the_pull_request(desk):
    desk.repo.commit({"app.py": "ANSWER = 41\n", "check.py": "import app\nassert app.ANSWER == 42\n"})
    desk.apply(guardrails={"call_rules": [{"ask": ["OpenPullRequest"]}]})
    check = call("Bash", command="python3 -B check.py 2>/dev/null")
    fix = call("Edit", file_path="app.py", old_string="41", new_string="42")
    desk.model.script(
        check, fix, check, call("Git", command="commit", args="-a", message="Fix"), propose(), say("Done.")
    )
    assert run(desk.project)["status"] == "waiting"
    assert [result["is_error"] for result in desk.model.requests[-1].results] == [True, False, False, False]
    (waiting,) = desk.project.gee("approvals", "-o", "json").json
    assert (waiting["tool"], desk.branches()) == ("OpenPullRequest", [])
    desk.project.gee("approve", waiting["id"]).expect()
    assert verdicts(desk.project) == ["allowed"] * 4 + ["approved"] and len(desk.repo.pulls()) == 1
