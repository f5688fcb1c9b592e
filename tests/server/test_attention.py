"""The list of what needs a person: the entries about the whole fleet, who may act, and who is told."""

import pytest

from reconciler import api
from reconciler.operations.home import Home
from reconciler.runtime.state import problems
from tests.server.conftest import ACCESS, two_teams
from tests.server.test_agreement import entries
from tests.support.activations import fleet, run, talker
from tests.support.daemons import daemon_thread, states
from tests.support.model import call, error, say
from tests.support.project import gee, resource


@pytest.fixture(autouse=True)
def no_missing_sandbox(monkeypatch):
    """Or each Gee would have that as a problem. No script here calls a file or shell tool."""
    monkeypatch.setenv("GEE_ALLOW_UNCONFINED", "1")


def listed(client, kind):
    """The entry of that kind, or None. The overview must agree."""
    found = client.get("/api/v1/attention").raise_for_status().json()
    assert entries(client.get("/").text) == [(need["id"], need["kind"]) for need in found]
    return next((need for need in found if need["kind"] == kind), None)


def press(client, need, action):
    return client.post(f"/attention/{need['id']}", data={"do": action}).status_code


def test_a_home_that_is_out_of_sync_is_listed_each_time(project, clock, served):
    def push(*more, code=0):
        clock.advance(minutes=1)
        project.declare(*two_teams(), *more)
        project.commit()
        project.gee("sync", ".", "--once").expect(code)

    owner, operator = served.with_token(), served.signed_in("someone", "ops")
    push()
    assert not listed(owner, "sync")

    push(gee("payroll", modle="x"), code=2)
    need, theirs = listed(owner, "sync"), listed(operator, "sync")
    assert "modle" in need["cause"] and need["id"] in project.gee("attention").out
    assert "modle" not in theirs["cause"] and theirs["actions"] == []
    assert press(owner, need, "acknowledge") == 303 and not listed(owner, "sync")
    push(gee("payroll", rloe="x"), code=2)
    assert "rloe" in listed(owner, "sync")["cause"]

    push()
    assert "sync" not in [need.kind for need in api.attention(everything=True)]
    push(gee("payroll", modle="x"), code=2)
    assert listed(owner, "sync")


def test_the_daemon_is_listed_only_while_none_runs(project, served):
    project.apply(talker())
    owner = served.with_token()
    assert listed(owner, "daemon")
    with daemon_thread(project):
        assert not listed(owner, "daemon")
    assert listed(owner, "daemon")


def test_a_pause_of_the_fleet_is_listed_if_it_has_no_end_and_is_resumed_as_seen(project, served):
    project.apply(talker())
    owner = served.with_token()
    project.gee("pause", "--all", "--until", "2h").expect()
    assert not listed(owner, "paused")

    project.gee("pause", "--all").expect()
    earlier = listed(owner, "paused")
    project.gee("resume", "--all").expect()
    project.gee("pause", "--all").expect()
    assert press(owner, earlier, "resume") == 404 and states(project) == {"fixer": "paused"}
    assert press(owner, listed(owner, "paused"), "resume") == 303
    assert states(project) == {"fixer": "idle"} and not listed(owner, "paused")


def test_an_entry_offers_no_run_while_its_gee_is_paused(project, model, served):
    project.apply(talker())
    model.script(error(400))
    run(project, code=2)
    owner = served.with_token()
    need = listed(owner, "failed")
    assert need["actions"] == ["run", "acknowledge"]
    project.gee("pause", "--all").expect()
    assert listed(owner, "failed")["actions"] == ["acknowledge"] and press(owner, need, "run") == 409


def test_seeing_an_entry_is_not_enough_to_acknowledge_it(project, model, served):
    project.apply(*two_teams([*ACCESS, {"role": "viewer", "groups": ["ops"]}]))
    model.script(error(400))
    run(project, name="hidden", code=2)
    operator = served.signed_in("someone", "ops")
    need = listed(operator, "failed")
    assert operator.post(f"/api/v1/attention/{need['id']}/acknowledge").status_code == 403
    assert press(operator, need, "acknowledge") == 409 and listed(operator, "failed")["actions"] == []


def test_a_blocked_objective_quotes_no_gee_that_they_cannot_see(project, model, served):
    project.apply(*two_teams())
    blocking = call("UpdateObjective", objective="common", status="blocked", note="The vault is shut.")
    model.script(blocking, say("Stuck."))
    project.gee("approve", run(project, name="hidden")["approval"], "--no-resume").expect()
    run(project, name="hidden")
    causes = [listed(served.signed_in(name), "blocked")["cause"] for name in ("auditor", "viewer")]
    assert causes == ["Common is blocked: The vault is shut.", "Common is blocked"]


def test_a_problem_is_told_once_a_week_and_not_if_it_is_acknowledged(project, model, clock, webhook):
    hooks = fleet(notify=[{"url": {"secret": "hook"}, "events": ["attention"]}])
    project.apply(hooks, talker(), talker("known"))

    def meet(name, activation):
        with Home() as home, home.writer().database.write() as connection:
            uid = home.fleet().gee(name).uid
            met = problems.Problem(uid, "repo shop", "no checkout", "", clock.now(), activation)
            problems.put(connection, met)

    def told():
        project.gee("tick").expect()
        return [post["text"].partition(":")[0] for post in webhook.posts]

    meet("fixer", "first")
    meet("known", "other")
    api.acknowledge(api.attention("known")[0].id)
    assert told() == ["fixer"]
    meet("fixer", "second")
    assert told() == ["fixer"]
    clock.advance(days=7)
    assert told() == ["fixer", "fixer, known"]


@pytest.mark.parametrize(
    ("events", "topic", "sent_as"),
    [
        (None, "repo shop", ["failure"]),
        (["attention", "failure"], "repo shop", ["attention"]),
        (["approval"], "repo shop", []),
        (None, "failure", []),
        (None, "message 1a2b", []),
        (["attention"], "message 1a2b", ["attention"]),
    ],
)
def test_a_problem_with_no_notice_of_its_own_is_told_by_default(
    project, model, clock, webhook, events, topic, sent_as
):
    project.apply(
        fleet(notify=[{"url": {"secret": "hook"}} | ({"events": events} if events else {})]), talker()
    )
    with Home() as home, home.writer().database.write() as connection:
        uid = home.fleet().gee("fixer").uid
        problems.put(connection, problems.Problem(uid, topic, "no checkout", "", clock.now(), "first"))
    project.gee("tick").expect()
    project.gee("tick").expect()
    assert [post["event"] for post in webhook.posts] == sent_as


def test_a_webhook_that_takes_attention_for_some_gees_hears_of_the_rest(project, model, clock, webhook):
    hook = {"url": {"secret": "hook"}}
    watching = hook | {"events": ["attention"], "gees": {"gees": ["watched"]}}
    project.apply(fleet(notify=[hook, watching]), talker(), talker("watched"))
    with Home() as home, home.writer().database.write() as connection:
        for uid in home.fleet().gee_uids.values():
            problems.put(connection, problems.Problem(uid, "repo shop", "no checkout", "", clock.now()))
    project.gee("tick").expect()
    heard = sorted((post["event"], post["text"].partition(":")[0]) for post in webhook.posts)
    assert heard == [("attention", "watched"), ("failure", "fixer")]


def test_work_that_is_left_unfinished_is_told_by_default(project, model, webhook):
    goal = resource("Objective", "ship", title="Ship", assign="all")
    project.apply(fleet(notify=[{"url": {"secret": "hook"}}]), talker(), goal)
    model.script(call("UpdateObjective", objective="ship", status="in_progress", note="Half."), say("Bye."))
    run(project)
    project.gee("tick").expect()
    (post,) = webhook.posts
    assert post["event"] == "failure" and "it has not finished ship" in post["text"]


@pytest.mark.parametrize(("events", "sent_as"), [(None, "failure"), (["attention", "failure"], "attention")])
def test_stuck_work_that_is_no_one_gees_is_told_once(project, model, webhook, events, sent_as):
    hook = {"url": {"secret": "hook"}} | ({"events": events} if events else {})
    first = resource("Objective", "first", title="First", assign="all")
    second = resource("Objective", "second", title="Second", assign="all", depends_on=["first"])
    project.apply(fleet(notify=[hook]), talker(), first, second)
    project.gee("objective", "update", "first", "--status", "cancelled").expect()
    project.gee("tick").expect()
    (post,) = webhook.posts
    assert post["event"] == sent_as and "waits for first, which was cancelled" in post["text"]


def test_a_failure_is_not_told_again_because_another_webhook_takes_attention(project, model, webhook):
    hooks = [{"url": {"secret": "hook"}}, {"url": {"secret": "other"}, "events": ["attention"]}]
    project.apply(fleet(notify=hooks), talker())
    model.script(error(400))
    run(project, code=2)
    project.gee("tick").expect()
    assert [post["event"] for post in webhook.posts] == ["failure"]


def test_a_run_that_ends_well_without_its_tools_is_told_of(project, model, webhook, monkeypatch):
    monkeypatch.delenv("GEE_ALLOW_UNCONFINED")
    project.apply(fleet(notify=[{"url": {"secret": "hook"}}]), talker())
    model.script(then=say("Done."))
    for _ in range(2):
        run(project)
        project.gee("tick").expect()
    (post,) = webhook.of_withheld_tools
    assert post["gee"] == "fixer" and "`gee doctor`" in post["text"]


def test_an_acknowledged_hold_does_not_hide_the_next(project, model):
    def hold():
        (project.home / "modes/fixer/guardrails.json").unlink()
        return [need.id for need in api.attention("fixer") if need.kind == "held"]

    project.apply(talker())
    (first,) = hold()
    api.acknowledge(first)
    project.apply(talker())
    model.script(say("Done."))
    run(project)
    assert hold()


def test_a_stop_that_also_records_a_problem_is_listed_and_told_once(project, model, webhook):
    project.apply(talker(), fleet(notify=[{"url": {"secret": "hook"}}]))
    model.script(then=call("Remember"))
    run(project, code=2)
    project.gee("tick")
    (need,) = (one for one in project.gee("attention", "-o", "json").json if one["gee"])
    assert need["kind"] == "stopped" and "`gee logs` shows why that call fails" in need["remedy"]
    assert sum("the same call failed" in post["text"] for post in webhook.posts) == 1
