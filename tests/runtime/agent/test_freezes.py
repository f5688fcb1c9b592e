"""Call rules with `during` and `repos`, at the gate, in a replay, and in what a person is shown."""

from datetime import datetime

from reconciler import api
from tests.support.activations import fleet, objective, run, talker, verdicts, worker
from tests.support.findings import manifest
from tests.support.model import call, say
from tests.support.workspace import Upstream

NOTE, DONE = call("Remember", text="A note"), say("Done.")
SHOP, DOCS = "https://example.com/acme/shop", "https://example.com/acme/docs"
PARIS = fleet(timezone="Europe/Paris")
FREEZE = """
applies_to: all
call_rules:
  - {ask: [Bash], during: {days: Mon-Fri, hours: 18-9}}
  - deny: [OpenPullRequest]
    repos: [acme/shop]
    during: {from: 2026-12-21, until: 2027-01-03}
    reason: Freeze
"""


def ruled(*rules, make=talker, **spec):
    return make(guardrails={"call_rules": list(rules)}, **spec)


def test_a_freeze_begins_and_ends_with_no_apply_across_a_clock_change(project, model, clock):
    def frozen(until="2026-03-29"):
        return ruled({"deny": ["Remember"], "during": {"from": "2026-03-28", "until": until}})

    def impact(*documents):
        (found,) = project.diff(*documents, flags=["--impact", "30d"])["impact"]
        return found["newly_denied"], found["newly_allowed"]

    project.apply(frozen(), PARIS)
    # Midnight in Paris is 23:00 UTC when the freeze begins, and 22:00 when it ends.
    for utc in ("03-27T22:59", "03-27T23:00", "03-29T21:59", "03-29T22:00"):
        clock.moment = datetime.fromisoformat(f"2026-{utc}Z")
        model.script(NOTE, DONE)
        run(project)
    assert verdicts(project) == ["allowed", "denied", "denied", "allowed"]
    assert len(project.gee("history", "-o", "json").json) == 1
    assert "Their times are in Europe/Paris" in str(model.requests[0]["system"])

    assert impact(frozen(), PARIS) == (0, 0)
    assert impact(talker(), PARIS) == (0, 2)
    assert impact(frozen("2026-03-28"), PARIS) == (0, 1)
    assert impact(frozen("2026-03-30"), PARIS) == (1, 0)
    assert impact(frozen(), fleet(timezone="UTC")) == (1, 1)


def test_an_approval_from_before_a_freeze_does_not_run_in_it(project, model, clock):
    project.apply(ruled({"ask": ["Remember"]}, {"deny": ["Remember"], "during": {"hours": "13-14"}}))
    model.script(NOTE, DONE)
    run(project)
    clock.advance(minutes=61)
    (waiting,) = project.gee("approvals", "-o", "json").json
    project.gee("approve", waiting["id"]).expect()
    assert verdicts(project) == ["denied"]


def test_each_tool_is_judged_by_the_repository_that_it_acts_in(project, model, sandbox, tmp_path):
    shop, docs = (Upstream(tmp_path / name, {"key.txt": f"{name}-canary\n"}) for name in ("shop", "docs"))

    def fixer(name):
        return ruled(
            {"deny": ["Write", "Git", "OpenPullRequest", "Bash"], "repos": [name]},
            {"deny": ["Read"], "matching": ["key.txt"], "repos": [name]},
            make=worker,
            repos=[shop.url, docs.url],
            autonomous={"pr_workflow": "draft"},
        )

    project.apply(fixer("shop"))
    calls = [
        made
        for name in ("shop", "docs")
        for made in (
            call("Read", file_path=f"{name}/key.txt"),
            call("Write", file_path=f"docs/../{name}/new.txt", content="New"),
            call("Git", command="status", path=name),
            call("OpenPullRequest", title="Nothing", repo=name),
        )
    ]
    fetch = call("Git", command="fetch", args="../shop", path="docs")
    model.script(*calls, call("Bash", command="cd docs"), fetch, call("Grep", pattern="canary"), DONE)
    run(project)
    assert verdicts(project) == ["denied"] * 4 + ["allowed"] * 4 + ["denied", "allowed", "allowed"]
    *_, fetched, searched = (str(result["content"]) for result in model.requests[-1].results)
    assert "could bring in files" in fetched
    assert "docs-canary" in searched and "shop-canary" not in searched

    (replayed,) = project.diff(fixer("docs"), flags=["--impact", "1d"])["impact"]
    assert (replayed["newly_denied"], replayed["newly_allowed"]) == (5, 4)


def test_git_runs_no_hook_once_access_to_the_shell_has_ended(project, model, clock, upstream):
    project.apply(
        ruled({"deny": ["Bash"], "during": {"from": "2026-03-17"}}, make=worker, repos=[upstream.url])
    )
    plant = "printf '#!/bin/sh\\necho hook-ran' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
    commit = call("Git", command="commit", args="--allow-empty", message="Empty")
    for hook_runs in (True, False):
        model.script(call("Bash", command=plant), commit, DONE)
        run(project)
        assert ("hook-ran" in str(model.requests[-1].results[-1]["content"])) == hook_runs
        clock.advance(days=1)


def test_can_i_explain_and_import(project, tmp_path):
    project.write("manifests/law.yaml", manifest(FREEZE, "Guardrail", "law"))
    project.declare(worker(repos=[SHOP, DOCS], autonomous={"pr_workflow": "draft"}), objective(), PARIS)
    project.gee("validate", "--strict").expect()

    def can(*flags, tool="OpenPullRequest"):
        return project.gee("can-i", "fixer", tool, "-f", "manifests", "--at", *flags)

    said = can("2026-12-20T23:00", "--repo", "shop").expect(1).out
    assert "law.yaml:8" in said and "Freeze" in said and "Mon 2026-12-21 00:00 in Europe/Paris" in said
    assert "does not apply" in can("2026-12-20T22:59", "--repo", "shop").expect(0).out
    can("2026-12-24", "--repo", "docs").expect(0)
    can("2026-12-24", "--call", "shop").expect(1)
    assert "the rule `deny OpenPullRequest repos acme/shop" in can("2026-12-24").expect(0).out
    assert "names none of the repos" in can("2026-12-24", "--repo", "shpo").expect(2).err
    assert "for each call" in can("2026-12-26T07:59", tool="Bash").out
    assert "no approval" in can("2026-12-26T08:00", tool="Bash").out

    project.apply()
    assert (
        project.gee("can-i", "fixer", "Bash", "--at", "2099-01-05T20:00", "-o", "json").json["approval"]
        == "always"
    )
    assert api.who_can(api.applied(), "Bash", at="2099-01-05T12:00")[0]["approval"] == "never"
    assert "from 2026-12-21 until 2027-01-03" in project.gee("explain", "fixer").expect().out

    sealed = project.read_json("modes/fixer/guardrails.json")
    assert "OpenPullRequest" in sealed["permissions"]["tools"]["items"]
    assert project.read_json("modes/fixer/mode.json")["autonomous"]["level"] == "semi-autonomous"
    project.gee("import", "--to", "imported").expect()
    imported = project.gee("explain", "fixer", "-f", "imported", "-o", "json").expect().json
    assert imported["guardrails"]["call_rules"] == sealed["call_rules"]
    assert sealed["call_rules"][1]["during"] == {"from": "2026-12-21", "until": "2027-01-03"}


def test_a_repo_that_no_gee_has_or_a_rule_on_a_server_is_a_warning(project):
    project.declare(ruled({"deny": ["Comment", "mcp__hub__merge"], "repos": ["acme/shpo"]}, repos=[SHOP]))
    said = project.gee("validate", "--strict").expect(2).err
    assert "no Gee has the repo 'acme/shpo'" in said and "did you mean 'acme/shop'" in said
    assert "covers mcp__hub__merge in every repository" in said
