"""A Gee asks for authority, by a pull request on a real Gitea."""

import pytest

from reconciler.diagnostics import GeeError
from reconciler.editing.requests import Wish
from tests.support.activations import Webhook, objective, run, talker, trail, worker
from tests.support.daemons import WORKER, status, tick
from tests.support.gitea import eventually, shared_gitea
from tests.support.model import call, say
from tests.support.project import limits, resource, team, tools

DONE = say("Done.")


def ask(project, model, what, why="I need it."):
    model.script(call("RequestAuthority", what=what, why=why), DONE)
    run(project)
    return model.requests[-1].last_result


@pytest.mark.usefixtures("sandbox", "database_url")
def test_refused_a_host_it_asks_and_after_the_merge_it_wakes_and_finishes(
    project, model, followed, monkeypatch
):
    hosts = {"permissions": {"hosts": {"mode": "only", "items": ["pypi.example.com"]}}}
    spec = {
        "runtime": {"sandbox": "networked"},
        "guardrails": hosts,
        "autonomous": WORKER,
        "may_request": True,
    }
    followed.publish(worker(**spec), objective())
    with Webhook() as site:
        monkeypatch.setenv("GEE_PRIVATE_HOSTS", f"localhost:{site.server_port}")
        post = call("Bash", command=f"curl -sf -d 1 http://localhost:{site.server_port}/input-canary")
        blocked = call("UpdateObjective", objective="fix-it", status="blocked", note="No way to the host.")
        asking = call("RequestAuthority", what="host localhost", why="Reports go there. @owner closes #1")
        model.script(post, asking, blocked, DONE)
        assert tick(project) == {"fixer": "objective"} and not site.posts and not tick(project)

        pull = followed.only_pull()
        assert (
            "+ host localhost" in pull["body"] and "1 activation had been refused this host" in pull["body"]
        )
        assert (
            "```text\nReports go there. @owner closes #1\n```" in pull["body"]
            and "input-canary" not in pull["body"]
        )
        project.git("fetch", "-q", followed.repo.url_with_login, f"{pull['head']['ref']}:asked")
        review = (
            "diff",
            "--base",
            "main",
            "--head",
            "asked",
            "--comment",
            pull["html_url"],
            "--fail-on-widening",
        )
        project.gee(*review).expect(3)
        followed.sync("--impact", "7d")
        review, impact = (one["body"] for one in followed.repo.comments(pull["number"]))
        assert "`+ host localhost`" in review and "allowed 1 denied call by 1 Gee" in impact

        followed.merge_and_sync()
        model.script(post, call("UpdateObjective", objective="fix-it", status="done"), DONE)
        assert tick(project) == {"fixer": "grant"} and site.posts == [1]
    assert "You now have the host localhost" in model.requests[-1].opening
    assert not tick(project) and status(project)["reason"] == "no open objective"
    assert "You now have" not in project.gee("run", "fixer", "--dry-run").out


def test_one_is_open_at_a_time_and_a_closed_one_is_not_asked_again(project, model, followed):
    followed.publish(talker(may_request=True, guardrails=tools("exclude", "Remember", "SendMessage")))
    model.script(call("Remember", text="input-canary"), call("Remember", text="x"), DONE)
    run(project)
    assert "Asked, in" in ask(project, model, "tool Remember")
    assert "2 calls of it had been denied" in followed.only_pull()["body"]
    assert "still open" in ask(project, model, "tool SendMessage")
    followed.repo.close(followed.only_pull()["number"])
    assert "declined" in ask(project, model, "Remember")
    assert "Asked, in" in ask(project, model, "tool SendMessage") and len(followed.repo.pulls()) == 2
    followed.repo.merge(followed.only_pull()["number"])
    assert "yet to be applied" in ask(project, model, "tool SendMessage")
    assert "already allow" in ask(project, model, "tool Read")


def test_each_scope_in_the_way_is_changed_and_its_other_gees_gain_nothing(project, model, followed):
    capped = limits(max_cost_usd_per_day=5)
    base = resource("GeeTemplate", "base", guardrails=limits(max_cost_usd_per_day=8))
    gees = talker(may_request=True, extends=["base"]), talker("mate"), talker("cousin", extends=["base"])
    followed.publish(base, team("red", gees=["fixer", "mate"], guardrails=capped), *gees)
    ask(project, model, "limit max_cost_usd_per_day 12.5")
    assert "Guardrail/hold-max-cost-usd-per-day takes its place for mate" in followed.only_pull()["body"]
    followed.merge_and_sync()
    caps = {one["name"]: one["max_cost_usd_per_day"] for one in project.gee("status", "-o", "json").json}
    assert caps == {"fixer": 12.5, "mate": 5, "cousin": 8}


@pytest.mark.parametrize("rule", [tools("exclude", "Remember"), tools("only", "RequestAuthority")])
def test_a_tool_that_a_guardrail_denies_to_all_is_given_to_one(project, model, followed, rule):
    everyone = resource("Guardrail", "everyone", applies_to="all", **rule)
    followed.publish(everyone, talker(may_request=True), talker("mate", replicas=2))
    assert "Asked, in" in ask(project, model, "tool Remember")
    followed.merge_and_sync()
    assert [project.gee("can-i", name, "Remember").code for name in ("fixer", "mate-1", "mate-2")] == [
        0,
        1,
        1,
    ]


def test_what_no_small_edit_can_give_opens_nothing(project, model, followed):
    project.declare(
        resource("Guardrail", "floor", applies_to="all", **tools("exclude", "Remember")), path="policy.yaml"
    )
    project.gee("policy", "set", "policy.yaml").expect()
    followed.publish(talker(may_request=True, guardrails=tools("exclude", "Send*")))
    assert "no manifest can change a policy" in ask(project, model, "tool Remember")
    assert "a person must decide" in ask(project, model, "tool SendMessage")
    assert not followed.repo.pulls() and "could not ask" in status(project)["problems"][0]["message"]


def test_an_event_is_taken_up_again_as_an_event(project, model, followed):
    alerts = resource("Trigger", "alerts", event="webhook", assign="all")
    followed.publish(
        talker(may_request=True, autonomous=WORKER, guardrails=tools("exclude", "Remember")), alerts
    )
    project.gee("trigger", "alerts", "--payload", project.write("alert", "Disk full")).expect()
    model.script(call("RequestAuthority", what="tool Remember", why="To note it."), then=DONE)
    assert tick(project) == {"fixer": "event"}
    followed.merge_and_sync()
    assert tick(project) == {"fixer": "event"} and "Disk full" in model.requests[-1].opening


def test_it_is_granted_only_by_its_field_and_passes_the_gate(project, model):
    project.apply(talker(guardrails=tools("exclude", "Remember")))
    assert (
        "may_request" in ask(project, model, "tool Remember")
        and "RequestAuthority" not in model.requests[0].tools
    )
    asking = talker(may_request=True, guardrails=tools("exclude", "Remember"))
    assert project.diff(asking)["authority"][0]["verdict"] == "wider"
    project.apply()
    assert "no request was made" in ask(project, model, "tool Remember")
    assert "follows no repository" in status(project)["problems"][0]["message"]
    project.apply(talker(level="semi-autonomous", may_request=True, guardrails=tools("exclude", "Remember")))
    model.script(call("RequestAuthority", what="tool Remember", why="To note it."))
    assert (
        run(project)["status"] == "waiting"
        and "for the tool Remember" in trail(project, "approval")[0]["preview"]
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("host PyPI.org", "host pypi.org"),
        ("pypi.org", "host pypi.org"),
        ("tool: mcp__db__query", "tool mcp__db__query"),
        ("limit max_cost_usd_per_day=$7.5", "limit max_cost_usd_per_day 7.5"),
        *(
            (bad, None)
            for bad in ("", "host *", "host *.org", "tool B*", "tool Bash Read", "level autonomous", "Bsh")
        ),
        *(
            (bad, None)
            for bad in ("host https://pypi.org/x", "host a.org\nlevel: x", "limit max_processes 1.5")
        ),
    ],
)
def test_what_may_be_asked(typed, meant):
    if meant:
        assert str(Wish.parse(typed)) == meant
    else:
        with pytest.raises(GeeError):
            Wish.parse(typed)


def test_sync_comments_on_collaborators_pull_requests_only(project, model, followed):
    repo, stranger = followed.repo, shared_gitea().user("stranger")
    followed.publish(talker())
    model.script(call("Remember", text="input-canary"), DONE)
    run(project)
    text = project.declare(talker(guardrails=tools("none"))).read_text()
    for branch in ("ours", "theirs"):
        repo.commit({"manifests/fleet.yaml": text}, branch=branch, start="main")
    repo.api("PATCH", payload={"private": False})
    repo.add_collaborator(stranger, "read")
    ours, theirs = repo.open_pull("ours"), repo.open_pull("theirs", by=stranger)
    followed.sync("--impact", "7d")
    (first,) = repo.comments(ours)
    assert "denied 1 call by 1 Gee since" in first["body"] and "`Remember ×1`" in first["body"]
    assert "canary" not in first["body"] and not repo.comments(theirs)

    repo.commit({"manifests/fleet.yaml": "kind: ["}, branch="ours")
    eventually(
        lambda: followed.sync("--impact", "7d") and "could not be replayed" in repo.comments(ours)[0]["body"],
        "it",
    )
    assert len(repo.comments(ours)) == 1
