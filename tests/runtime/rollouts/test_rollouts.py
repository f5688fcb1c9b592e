"""Rollouts, through the commands."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from reconciler import api
from reconciler.actor import Actor, Claims
from reconciler.diagnostics import Conflict, Forbidden, NotFound
from reconciler.operations import rollouts
from reconciler.operations.home import Home
from tests.product.test_docs import fenced
from tests.support.activations import fleet, run, talker
from tests.support.daemons import status, tick
from tests.support.model import by_turn, call, error, free, say
from tests.support.project import REPOSITORY, limits, resource, tools

DONE = say("Done.")
HALF = {"share": 50}
NOTIFY = [{"url": {"secret": "hook"}}]


@pytest.fixture(autouse=True)
def answering(model):
    model.script(then=DONE)


def fixer(prompt, rollout=HALF, name="fixer", **spec):
    made = talker(name, instructions=f"Prompt {prompt}.", rollout=rollout, **spec)
    made["spec"]["runtime"]["reflection"] = "off"
    made["spec"]["autonomous"]["delivery_channels"] = []
    return made


def standing(project):
    (found,) = project.gee("rollout", "status", "fixer", "-o", "json").expect().json
    return found


def brief(project):
    found = standing(project)
    return found["state"], found["version"], found["previous"]


def last_prompt(model):
    return re.search(r"Prompt (\w+)", model.requests[-1].system)[1]


def prompts(project, model, times, name="fixer"):
    """Those of so many pieces of work, sorted."""
    return "".join(sorted(run(project, "-m", "Go", name=name) and last_prompt(model) for _ in range(times)))


def problems(project, name="fixer"):
    return [
        problem["message"] for problem in status(project, name)["problems"] if "version" in problem["message"]
    ]


def told(webhook):
    return [post["text"] for post in webhook.posts if post["event"] == "rollout"]


def test_a_canary_gets_its_share_and_is_promoted_by_its_outcomes(project, model, webhook, database_url):
    settings = {"outcomes": 2}
    project.apply(fixer("A", settings), fleet(notify=NOTIFY))
    assert brief(project) == ("stable", 1, None)
    assert "no earlier version" in project.gee("rollout", "undo", "fixer").expect(2).err
    project.apply(fixer("B", settings), fleet(notify=NOTIFY))
    assert brief(project) == ("canary", 2, 1)
    assert (project.home / "modes/fixer/instructions.md").read_text().strip() == "Prompt B."
    assert prompts(project, model, 10) == "AAAAAAAABB"
    first, second = (activation.id for activation in api.activations() if activation.version == 2)
    assert "version 2," in project.gee("show", first).expect().out
    assert "rollout.share" in project.gee("explain", "fixer").expect().out

    api.rate(first, "good")
    assert "1 of the 2 outcomes" in project.gee("rollout", "status").expect().out
    sides = [
        (side["version"], side["share"], side["pieces"], side["accepted"])
        for side in standing(project)["sides"]
    ]
    assert sides == [(2, 20, 2, 1), (1, 80, 8, 0)]
    api.rate(second, "good")
    assert brief(project) == ("stable", 2, 1) and prompts(project, model, 2) == "BB"
    tick(project)
    assert told(webhook) == [
        "Version 2 of fixer was promoted "
        "(version 2: 2 accepted, 0 rejected; version 1: 0 accepted, 0 rejected)."
    ]
    assert "nothing to promote" in project.gee("rollout", "promote", "fixer").expect(2).err
    project.gee("rollback").expect()
    assert brief(project) == ("stable", 1, None)


def test_a_second_change_replaces_the_canary_and_versions_outlive_retention(project, model):
    short = fleet(retention={"revisions": 2})
    for prompt in "AB":
        project.apply(fixer(prompt), short)
    for cap in (7, 8, 9):
        project.apply(fixer("B", guardrails=limits(max_cost_usd_per_day=cap)), short)
    assert not (project.home / ".reconciler/revisions/1.json").exists()
    assert prompts(project, model, 2) == "AB"
    for activation in api.activations():
        api.rate(activation.id, "bad")
    project.apply(fixer("C"), short)
    assert brief(project) == ("canary", 6, 1)
    assert [side["rejected"] for side in standing(project)["sides"]] == [0, 0]
    assert prompts(project, model, 2) == "AC"
    project.apply(fixer("C", rollout=None), short)
    assert brief(project) == ("stable", 6, 1) and prompts(project, model, 2) == "CC"


def test_undo_needs_no_rollout_touches_no_other_gee_and_lasts_until_it_is_corrected(project, model):
    def declare(prompt, name="fixer", **spec):
        own = fixer(prompt, None, name, **spec)
        own["metadata"] |= {"renamed_from": "fixer"} if name != "fixer" else {}
        project.apply(own, fixer(prompt, None, "other"))

    declare("A")
    declare("B")
    assert "runs version 1" in project.gee("rollout", "undo", "fixer").expect().out
    assert "already undone" in project.gee("rollout", "undo", "fixer").expect(2).err
    assert (prompts(project, model, 1), prompts(project, model, 1, "other")) == ("A", "B")
    assert "Prompt A." in project.gee("run", "fixer", "--dry-run").expect().out
    said = "fixer is not running what git declares: version 2 was undone by"
    assert said in project.process("diff").expect().err and said in problems(project)[0]
    assert [found.gee for found in api.rollout_status()] == ["fixer"]

    for file in project.home.glob(".reconciler/runtime.db*"):
        file.unlink()
    project.gee("restore", "--empty").expect()
    assert said in problems(project)[0]
    declare("B", "mender", replicas=2)
    assert prompts(project, model, 1, "mender-2") == "A" and problems(project, "mender-2")
    declare("C", "mender", replicas=2)
    assert prompts(project, model, 1, "mender-2") == "C" and not problems(project, "mender-2")
    assert "not running" not in project.gee("diff").expect().err
    assert api.rollout_undo("mender").previous == 1
    assert api.rollout_promote("mender-1").state == "stable" and not problems(project, "mender-1")


@pytest.mark.parametrize("rollout", [HALF, None])
def test_other_peoples_changes_do_not_end_an_undo(project, model, rollout):
    project.apply(fixer("A", rollout), fleet(guidance="Be kind."))
    project.apply(fixer("B", rollout), fleet(guidance="Be kind."))
    api.rollout_undo("fixer")
    others = (
        fleet(guidance="Be brief."),
        resource("Trigger", "alerts", event="webhook", assign="all", task="Go"),
    )
    (change,) = project.diff(fixer("B", rollout), *others)["versions"]
    assert change == {"gee": "fixer", "fields": ["guidance", "task"], "stays_undone": True}
    assert "takes no effect until" in project.gee("apply").expect().out
    assert brief(project) == ("undone", 3, 1) and prompts(project, model, 2) == "AA"
    warning = project.gee("diff").expect().err
    assert "version 2 was undone by" in warning and "version 3 still has its change" in problems(project)[0]
    assert "correct or revert the change to `instructions`" in warning
    project.apply(fixer("C", rollout), *others)
    assert prompts(project, model, 2) == ("AC" if rollout else "CC")
    assert {row.name for row in api.outcomes("fixer", by="version").rows} == {"1", "4"}


def test_an_undo_is_ended_only_by_its_own_skill_or_task(project):
    def state(skills, tasks):
        files = {f"skills/{name}/SKILL.md": text for name, text in skills.items()}
        hooks = (resource("Trigger", name, event="webhook", assign="all", task=tasks[name]) for name in tasks)
        project.apply(fixer("A", files=files), *hooks)
        return standing(project)["state"]

    state({"a": "Good"}, {"a": "Good"})
    state({"a": "Bad"}, {"a": "Good"})
    api.rollout_undo("fixer")
    assert state({"a": "Bad", "b": "New"}, {"a": "Good"}) == "undone"
    assert state({"a": "Good", "b": "New"}, {"a": "Good"}) == "canary"
    api.rollout_promote("fixer")
    state({"a": "Good", "b": "New"}, {"a": "Bad"})
    api.rollout_undo("fixer")
    assert state({"a": "Good", "b": "New"}, {"a": "Bad", "b": "New"}) == "undone"
    assert state({"a": "Good", "b": "New"}, {"a": "Better", "b": "New"}) == "canary"


@pytest.mark.parametrize(
    "settings",
    [
        {"runtime": {"sandbox": "sealed"}},
        {"runtime": {"image": f"registry.example.com/tools@sha256:{'0' * 64}"}},
        {"autonomous": {"heartbeat_interval_seconds": 7200}},
    ],
)
def test_a_sandbox_an_image_or_a_schedule_makes_no_version(project, settings):
    project.apply(resource("Gee", "fixer", rollout={}))
    project.apply(resource("Gee", "fixer", rollout={}, **settings))
    assert brief(project) == ("stable", 1, None)


def test_a_decision_on_what_has_changed_since_is_refused(project, database_url):
    def refusal(*arguments):
        return project.gee("rollout", *arguments, "fixer").expect(2).err

    for prompt in "ABC":
        project.apply(fixer(prompt))
    for verdict in ("promote", "undo"):
        assert "now at version 3, which is a canary" in refusal(verdict, "--version", "2")
    assert "did you mean 'canary'" in refusal("promote", "--state", "canery")
    assert brief(project) == ("canary", 3, 1)

    together = threading.Barrier(2, timeout=60)

    def decide(verdict):
        together.wait()
        try:
            return verdict("fixer", version=3, state="canary").state
        except Conflict:
            return None

    with ThreadPoolExecutor(2) as threads:
        (decided,) = filter(None, threads.map(decide, (api.rollout_promote, api.rollout_undo)))
    assert brief(project) == (decided, 3, 1)


def test_a_person_at_a_terminal_decides_on_what_they_are_shown(project, monkeypatch):
    def answering(meanwhile, answer):
        def agrees(question):
            assert question == "Promote version 2 of fixer?"
            meanwhile()
            return answer

        monkeypatch.setattr("reconciler.cli.commands.rollout.agrees", agrees)
        return project.gee("rollout", "promote", "fixer")

    for prompt in "AB":
        project.apply(fixer(prompt))
    monkeypatch.setattr("reconciler.cli.commands.rollout.is_at_terminal", lambda: True)
    assert "version 2 has 0 of the 30" in answering(lambda: None, False).expect(2).err
    assert "which is undone" in answering(lambda: api.rollout_undo("fixer"), True).expect(2).err
    assert "was undone" in answering(lambda: None, True).expect().err
    assert brief(project) == ("stable", 2, 1)


def test_each_version_acts_on_its_own_beliefs(project, model):
    def primed_with(times):
        for _ in range(times):
            run(project, "-m", "Go")
        asked = model.asked("priming")[-times:]
        return sorted(" ".join(re.findall(r"Thrift|Haste|Distilled \w+", each.opening)) for each in asked)

    model.aside("integration", lambda asked: free(f"Distilled {re.search('Thrift|Haste', asked.opening)[0]}"))
    project.apply(talker(beliefs="Thrift", rollout=HALF))
    project.gee("identity", "distill", "fixer").expect()
    project.apply(talker(beliefs="Haste", rollout=HALF))
    assert primed_with(2) == ["Distilled Thrift", "Distilled Thrift Haste"]
    api.rollout_promote("fixer")
    assert primed_with(2) == ["Distilled Haste", "Distilled Thrift Haste"]
    api.rollout_undo("fixer")
    assert primed_with(2) == ["Distilled Thrift", "Thrift"]
    assert "Haste" not in model.asked("integration")[-1].opening


def test_an_undo_goes_through_backups_and_archives_until_a_purge(project, model, tmp_path):
    other = fixer("A", None, "other")
    for prompt in "AB":
        project.apply(fixer(prompt, replicas=2), other)
    project.gee("backup", tmp_path / "canary.tar.gz").expect()
    api.rollout_undo("fixer")
    project.gee("backup", tmp_path / "undone.tar.gz").expect()
    project.gee("restore", tmp_path / "canary.tar.gz").expect()
    assert brief(project) == ("undone", 2, 1) and problems(project, "fixer-2")
    project.gee("restore", tmp_path / "undone.tar.gz", "--home", tmp_path / "new").expect()
    assert [side.share for side in api.rollout_status(home=tmp_path / "new")[0].sides] == [0, 100]
    project.gee("import", "--to", tmp_path / "imported").expect()
    assert any("share: 50" in file.read_text() for file in (tmp_path / "imported").rglob("*.yaml"))

    project.gee("delete", "gee/fixer").expect()
    project.apply(fixer("B", replicas=2), other)
    assert prompts(project, model, 1, "fixer-2") == "A"
    project.gee("delete", "gee/fixer").expect()
    project.gee("purge", "fixer").expect()
    assert not list(project.home.glob(".reconciler/rollouts/*"))


def test_the_whole_version_runs_and_nothing_of_the_files_in_the_home(project, model):
    def declare(mark, model_id, effort, **spec):
        project.apply(
            fixer(mark, model="main", files={"skills/notes/SKILL.md": f"Skill {mark}."}, **spec),
            fleet(guidance=f"Guidance {mark}.", models={"main": {"id": model_id, "effort": effort}}),
            resource("Trigger", "alerts", event="webhook", assign="all", task=f"Task {mark}."),
        )

    declare("A", "sonnet", "low")
    declare("B", "opus", "high", heartbeat="Checklist B.")
    project.gee("rollout", "undo", "fixer").expect()
    model.script(call("Skill", skill="notes"), DONE)
    project.gee("trigger", "alerts", "--payload", project.write("payload.txt", "Disk full")).expect()
    run(project)
    request = model.requests[-1]
    assert {*re.findall(r"(?:Prompt|Skill|Guidance|Task|Checklist) [AB]\b", request.text)} == {
        *("Prompt A", "Skill A", "Guidance A", "Task A")
    }
    assert ("sonnet" in request["model"], request.effort) == (True, "low")
    assert "sonnet" in api.outcomes(by="model").rows[0].name


def test_work_keeps_its_version_through_a_wait_unless_that_is_undone(project, model):
    def resumed():
        (approval,) = api.approvals()
        project.gee("approve", approval.id).expect()
        return re.findall(r"Prompt (\w+)", model.requests[-1].text)

    model.script(then=by_turn(call("Remember", text="A fact"), DONE))
    project.apply(fixer("A", level="supervised"))
    run(project)
    project.apply(fixer("B", level="supervised"))
    api.rollout_promote("fixer")
    project.apply(fixer("C", level="supervised"))
    api.rollout_promote("fixer")
    assert resumed() == ["A"]
    run(project)
    api.rollout_undo("fixer")
    assert resumed() == ["B", "C"]  # Its system prompt stays, and a message tells it what has changed.


def test_a_retry_keeps_its_version_and_an_outage_does_not_count(project, model, clock):
    hook = resource("Trigger", "alerts", event="webhook", assign="all")
    project.apply(fixer("A"), hook)
    project.apply(fixer("B"), hook)
    for is_event in (True, True, False, False):
        if is_event:
            project.gee("trigger", "alerts", "--payload", project.write("payload", str(clock.now()))).expect()
        model.script(error(400), error(400), DONE)
        for code in (2, 2, 0):
            run(project, code=code)
            clock.advance(hours=1)
    versions = [activation.version for activation in api.activations()]
    assert sorted(versions[::3]) == [1, 1, 2, 2] and versions[::3] == versions[1::3] == versions[2::3]
    assert [(side["pieces"], side["rejected"]) for side in standing(project)["sides"]] == [(2, 0), (2, 0)]


def test_a_version_that_keeps_stopping_at_a_limit_is_undone(project, model):
    for prompt in "AB":
        project.apply(fixer(prompt, guardrails=limits(max_api_calls_per_activation=1)))
    model.route(lambda request: "Prompt B" in request.system, call("Remember", text="And more"))
    for _ in range(10):
        ran = project.gee("run", "fixer", "-m", "Go", "-o", "json").json
        if ran["status"] == "done":
            api.rate(ran["id"], "good")
    found = standing(project)
    assert (found["state"], found["by"], found["sides"][0]["at_limit"]) == ("undone", None, 5)
    assert "5 rejected (5 at a limit)" in found["reason"]


def test_a_tightening_binds_the_old_version_and_a_denied_model_ends_it(project, model, webhook):
    notify = fleet(notify=NOTIFY)
    project.apply(fixer("A", model="opus"), notify)
    project.apply(fixer("B", guardrails=tools("exclude", "Remember")), notify)
    assert prompts(project, model, 2) == "AB"
    assert not any("Remember" in request.tools for request in model.requests)
    no_opus = {"permissions": {"models": {"mode": "exclude", "items": ["opus"]}}}
    project.apply(fixer("B", guardrails=no_opus), notify)
    assert "revision 3 denies its model claude-opus" in problems(project)[0]
    assert prompts(project, model, 4) == "BBBB"
    assert [side["share"] for side in standing(project)["sides"]] == [100, 0]
    assert "denies its model" in project.gee("rollout", "undo", "fixer").expect(2).err
    tick(project)
    assert len(told(webhook)) == 1

    project.apply(fixer("B"), notify)
    api.rollout_undo("fixer")
    project.apply(fixer("B", guardrails=no_opus), notify)
    assert "gets all its work, though it was undone" in problems(project)[0]
    assert "runs in its place" not in project.gee("diff").expect().err
    tick(project)
    assert len(told(webhook)) == 3


def test_a_person_is_asked_once_after_14_days(project, webhook, clock):
    for prompt in "AB":
        project.apply(fixer(prompt), fleet(notify=NOTIFY))
    for days, asked in ((13, 0), (15, 1), (16, 1)):
        clock.moment = datetime.now(UTC) + timedelta(days=days)
        tick(project)
        assert len(told(webhook)) == len(problems(project)) == asked
    assert "`gee rollout promote fixer --version 2 --state canary`" in told(webhook)[0]
    api.rollout_promote("fixer")
    assert not problems(project)


def test_a_decision_needs_the_role_over_every_replica(project):
    access = [
        {"role": "operator", "users": ["ops"]},
        {"role": "viewer", "users": ["viewer"]},
        {"role": "operator", "users": ["partial"], "gees": {"gees": ["fixer-1"]}},
    ]
    for prompt in "AB":
        project.apply(fixer(prompt, replicas=2), fleet(access=access))
    ops, viewer, partial = (Actor(user, claims=Claims(user)) for user in ("ops", "viewer", "partial"))
    with Home() as home:
        for actor, refusal in ((viewer, Forbidden), (partial, NotFound)):
            with pytest.raises(refusal):
                rollouts.undo(home, actor, "fixer-1")
        assert [len(rollouts.rollout_status(home, actor)) for actor in (viewer, partial)] == [1, 0]
        assert rollouts.undo(home, ops, "fixer").by == "ops"


def test_a_damaged_record_holds_its_gee_alone(project):
    hourly = {"heartbeat_interval_seconds": 3600}
    for prompt in "AB":
        project.apply(fixer(prompt, autonomous=hourly), fixer(prompt, name="other", autonomous=hourly))
    api.rollout_undo("fixer")
    (record,) = project.home.glob(".reconciler/rollouts/*/state.json")
    record.write_text("{")
    assert list(tick(project)) == ["other"]
    assert "record of a rollout" in status(project)["reason"]


@pytest.mark.parametrize("settings", [{"share": 0}, {"share": 51}, {"share": "20%"}, {"outcomes": 0}, True])
def test_bad_settings_are_refused(project, settings):
    project.declare(fixer("A", settings))
    assert "rollout" in project.gee("validate").expect(2).err


def test_the_plan_says_when_a_change_goes_out_as_a_canary(project):
    def share(*documents):
        (change,) = project.diff(*documents)["versions"]
        return change.get("canary_share")

    project.apply(fixer("A", model="opus"))
    no_opus = {"permissions": {"models": {"mode": "exclude", "items": ["opus"]}}}
    assert (share(fixer("B", None)), share(fixer("B", guardrails=no_opus)), share(fixer("B"))) == (
        None,
        None,
        50,
    )
    for output in ("text", "markdown"):
        assert "as a canary, on 50% of the work" in project.gee("diff", "-o", output).expect(1).out
    assert "as a canary, on 50% of the work" in project.gee("apply").expect().out
    run(project)
    assert (share(fixer("C")), share(fixer("A", model="opus"))) == (50, None)
    api.rollout_promote("fixer")
    assert "canary" not in project.gee("rollback").expect().out


def test_the_guide(project):
    page = (REPOSITORY / "docs/rollouts.md").read_text()
    (manifest,), (shown,), (commands,) = (fenced(page, language) for language in ("yaml", "console", "sh"))
    project.apply(manifest)
    project.apply(manifest.replace("each new issue", "only crashes"))
    assert shown == f"$ gee rollout status\n{project.gee('rollout', 'status').expect().out}"
    for command in commands.splitlines():
        project.gee(*command.split()[1:]).expect()
