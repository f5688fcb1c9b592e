"""Every call of every review pays for the prompt, so it may grow only on purpose."""

from reconciler import api
from reconciler.runtime.quoting import CAUTION
from tests.support.activations import objective, run, talker, worker
from tests.support.daemons import tick
from tests.support.model import call, say
from tests.support.project import resource
from tests.support.triggers import poll, titles, trigger
from tests.support.workspace import git

MOST_BYTES = 13_000
DONE = say("Done.")
ANYONE = {"from": "anyone"}


def test_a_reviewers_first_request_stays_small(project, model, github, answerer, upstream, sandbox):
    reviewer = worker(repos=[github.repo], forge=["read", "review"], autonomous={"worker_mode": True})
    task = "Read the diff and run the tests. Report what would break, on the lines concerned."
    project.apply(reviewer, trigger(github, "pull_request.opened", task=task))
    poll(project)
    pull = github.add_proposal("maintainer")
    pull["head"]["sha"] = upstream.git("rev-parse", "HEAD")
    upstream.git("update-ref", f"refs/pull/{pull['number']}/head", "HEAD")
    model.script(say("Nothing would break."))
    tick(project)
    (request,) = model.requests
    assert {"Read", "Grep", "Bash", "ReadForge", "Review"} <= set(request.tools) and task in request.opening
    assert len(request.text.encode()) < MOST_BYTES


def answer_an_issue(project, github, model, *replies, author="maintainer"):
    github.add_issue(author)
    poll(project)
    model.script(*replies)
    tick(project)
    return model.requests[-1]


def inputs(request):
    return {tool["name"]: set(tool["input_schema"]["properties"]) for tool in request["tools"]}


def test_an_input_that_leaves_no_choice_is_not_offered(project, model, github, answerer, upstream):
    answerer["spec"]["repos"].append(f"{github.url}/acme/other.git")
    git(
        project.root,
        "config",
        "--global",
        "--add",
        f"url.{upstream.path}.insteadOf",
        answerer["spec"]["repos"][1],
    )
    project.apply(
        answerer, talker("other"), trigger(github, "issue.opened", assign={"gees": ["fixer"]}, **ANYONE)
    )
    own = inputs(answer_an_issue(project, github, model, DONE))
    assert (own["Comment"], own["Label"], own["UpdateObjective"]) == (
        {"body"},
        {"labels"},
        {"status", "note"},
    )
    assert (
        "number" in own["ReadForge"] and "repo" not in own["ReadForge"] and "reply_to" in own["SendMessage"]
    )
    exposed = inputs(answer_an_issue(project, github, model, DONE, author="stranger"))
    assert exposed["SendMessage"] == {"text", "to", "type"}

    project.apply(answerer, objective(), flags=["--prune", "--allow-mass-prune"])
    model.script(DONE)
    run(project)
    free = inputs(model.requests[-1])
    assert free["Comment"] == {"repo", "number", "body"} and "objective" in free["UpdateObjective"]
    assert "Answering an event" not in model.requests[-1].system


def test_an_event_is_blocked_without_its_id_and_its_notes_come_back(project, model, github, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    block = call("UpdateObjective", status="blocked", note="It needs a database.")
    first = answer_an_issue(project, github, model, block, DONE)
    assert "# Objectives" not in first.system and "is not posted anywhere" in first.system
    (event,) = project.gee("objective", "list", "-o", "json").expect().json
    assert event["status"] == "blocked"
    project.gee("objective", "update", event["id"], "--status", "open").expect()
    model.script(DONE)
    tick(project)
    assert "It needs a database." in model.requests[-1].system


def test_a_rule_sees_the_id_that_was_filled_in(project, model, github, answerer):
    rule = {"deny": ["UpdateObjective"], "argument": "objective", "matching": ["triage-*"]}
    answerer["spec"]["guardrails"] = {"call_rules": [rule]}
    project.apply(answerer, trigger(github, "issue.opened"))
    last = answer_an_issue(project, github, model, call("UpdateObjective", status="blocked"), DONE)
    assert last.results[0]["is_error"] and titles(project, "blocked") == []


def test_other_work_must_name_its_objective(project, model):
    project.apply(talker(), objective())
    model.script(call("UpdateObjective", status="done"), DONE)
    run(project)
    assert "objective: Field required" in model.requests[-1].last_result


def test_of_its_track_record_an_event_is_told_only_of_rejections(project, model, github, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    answer_an_issue(project, github, model, call("Comment", body="Seen."), say("<disliked>"))
    (disliked,) = project.gee("activations", "-o", "json").expect().json
    answer_an_issue(project, github, model, call("Comment", body="Seen."), say("<kept>"))
    project.gee("rate", disliked["id"], "bad").expect()
    system = answer_an_issue(project, github, model, DONE).system
    assert "<disliked> [rejected]" in system and "<kept>" not in system and "2 activations" not in system
    model.script(DONE)
    run(project, "-m", "Report.")
    assert "<kept> [pending]" in model.requests[-1].system


def test_a_listing_cautions_only_of_what_it_quotes(project, model, github, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    searches = call("ReadForge", what="issues", search="unheard-of") + call("ReadForge", what="issues")
    nothing, found = (
        one["content"] for one in answer_an_issue(project, github, model, searches, DONE).results
    )
    assert nothing == "(none)" and found.startswith(f"{CAUTION}\n{{")


def test_a_listing_that_leaves_something_out_still_cautions(project, model, github, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    github.add_issue("stranger")
    listed = answer_an_issue(project, github, model, call("ReadForge", what="issues"), DONE).last_result
    assert listed.startswith(f"{CAUTION}\n{{") and "(Left out: 1 item" in listed


def test_a_webhook_settles_its_objective_but_no_issue(project, model, answerer):
    project.apply(answerer, resource("Trigger", "alerts", event="webhook", assign="all"))
    api.trigger("alerts", "disk full")
    model.script(DONE)
    tick(project)
    (event,) = model.requests
    assert "objective" not in inputs(event)["UpdateObjective"]
    assert inputs(event)["Comment"] == {"number", "body"}
    for tool in event["tools"]:
        assert set(tool["input_schema"].get("required", ())) <= inputs(event)[tool["name"]], tool["name"]


def test_an_event_that_names_another_objective_does_not_change_its_own(project, model, github, answerer):
    project.apply(answerer, trigger(github, "issue.opened"))
    block = call("UpdateObjective", objective="another", status="blocked")
    assert "'another' is not open for you" in answer_an_issue(project, github, model, block, DONE).last_result
    assert titles(project, "blocked") == []


def test_a_child_is_prompted_as_for_an_objective(project, model, answerer):
    answerer["spec"]["autonomous"]["pr_workflow"] = "draft"
    project.apply(answerer, objective(for_each={"repos": "all"}))
    model.script(then=say("<earlier work>"))
    run(project, "-m", "Report.")
    run(project)
    system = model.requests[-1].system
    assert "# Objectives" in system and "<earlier work>" in system and "Answering an event" not in system


def test_a_stranger_is_told_of_no_rejected_work(project, model, github, answerer):
    project.apply(answerer, trigger(github, "issue.opened", **ANYONE))
    answer_an_issue(project, github, model, call("Comment", body="Seen."), say("<private>"))
    (disliked,) = project.gee("activations", "-o", "json").expect().json
    project.gee("rate", disliked["id"], "bad").expect()
    exposed = answer_an_issue(project, github, model, DONE, author="stranger")
    assert "A stranger's words" in exposed.system and "<private>" not in exposed.text
