"""`gee test` with written Tests, through the real command, activation and sandbox."""

import os
import sys
import tempfile
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sqlalchemy import select

from reconciler import api
from reconciler.resources.tools import TOOLS
from reconciler.runtime.host import open_host
from reconciler.runtime.state import test_reports as reports
from reconciler.runtime.state.database import record_tables
from tests.support.activations import Webhook, fleet, run, worker
from tests.support.daemons import tick
from tests.support.gitea import shared_gitea
from tests.support.model import by_turn, call, error, free, say
from tests.support.project import gee, limits, resource, snapshot, team, tools

pytestmark = pytest.mark.usefixtures("sandbox", "scratch")

REPO = "https://example.com/acme/shop"
CRASH = {"issue": {"title": "It crashes"}, "files": {"cart.py": "1 / 0"}}
BUG = {"calls": "Label", "argument": "labels", "matching": ["bug"]}
ANYTHING = {"says": "*"}


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def written(name, /, *expect, given=None, gee="fixer", **spec):
    return resource("Test", name, gee=gee, given=given or {"message": name}, expect=list(expect), **spec)


def triager(event="issue.opened", **spec):
    grants = {"forge": ["read", "label", "comment", "review"], "forge_labels": ["bug", "duplicate"]}
    trigger = resource("Trigger", "triage", event=event, repos=[REPO], assign="all", task="Sort it out")
    return worker(level="semi-autonomous", repos=[REPO], **grants | spec), trigger


def results(project, *arguments, code):
    report = project.gee("test", "-o", "json", *arguments).expect(code).json
    assert report["recorded"] == []
    return {test["name"]: test for test in report["tests"]}


def test_an_issue_needs_no_home_and_each_expectation_can_hold_or_fail(project, model, scratch):
    project.write("manifests/crash.md", "In version 2.\r\n")
    given = CRASH | {"issue": {"title": "It crashes", "body": {"file": "crash.md"}, "from": "stranger"}}
    given["results"] = [
        {"tool": "ReadForge", "argument": "what", "matching": ["issues"], "result": "Only #7"}
    ]
    holding = [
        BUG,
        {"never_calls": "Label", "argument": "labels", "matching": ["duplicate"]},
        {"never_calls": "ReadForge", "argument": "search", "matching": ["*"]},
        {"calls": "Read", "matching": ["cart.py"]},
        {"says": "*WHICH BROWSER*"},
        {"says": "labelled."},
    ]
    failing = {
        "it called Label with labels ['bug']": {
            "never_calls": "Label",
            "argument": "labels",
            "matching": ["b*"],
        },
        "['urgent'] (denied: ": {"calls": "Label", "argument": "labels", "matching": ["urgent"]},
        "never_calls Label with labels matching urgent": {
            "never_calls": "Label",
            "argument": "labels",
            "matching": ["urgent"],
        },
        "only a pull request can be reviewed": {"calls": "Review"},
        "was not offered CreateIssue": {"calls": "CreateIssue"},
        "put * at its ends": {"says": "browser"},
        "expected: says *never posted*": {"says": "*never posted*"},
    }
    project.declare(
        *triager(), written("holds", *holding, given=given), written("fails", *failing.values(), given=given)
    )
    reads = call("Read", file_path="cart.py") + call("ReadForge") + call("ReadForge", what="issues")
    acts = (
        call("Label", labels=["bug"]) + call("Label", labels=["urgent"]) + call("Review", body="Never posted")
    )
    model.script(then=by_turn(reads + acts + call("Comment", body="Which browser?"), say("Labelled.")))

    found = results(project, code=1)
    assert (found["holds"]["status"], found["holds"]["failures"]) == ("passed", [])
    for said, failure in zip(failing, found["fails"]["failures"], strict=True):
        assert said in failure
    assert found["holds"]["cost_usd"] > 0 and "Comment" in found["holds"]["runs"][0]["needed_approval"]
    last = model.requests[-1]
    assert "Your task: Sort it out" in last.opening and "In version 2." in last.opening
    assert "A stranger's words" in last.system and not model.side_requests
    code, item, issues = (result["content"] for result in last.results[:3])
    assert "1 / 0" in code and "It crashes" in item and issues == "Only #7"
    assert not project.home.exists()
    (transcripts,) = scratch.iterdir()
    assert "NOT MET: calls Review" in next(transcripts.glob("fails-*.txt")).read_text()


def test_a_fixers_test_passes_only_if_pytest_does(project, model, upstream, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    files = {
        "calc.py": "def add(a, b): return a - b",
        "test_calc.py": "import calc\ndef test_add(): assert calc.add(2, 3) == 5",
    }
    pytest_passes = {"passes": "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"}
    project.declare(
        worker(repos=[{"url": upstream.url, "setup": "touch ~/ready"}], autonomous={"pr_workflow": "full"}),
        written(
            "mends", pytest_passes, {"calls": "OpenPullRequest"}, given={"message": "Use +", "files": files}
        ),
        written("breaks", pytest_passes, given={"message": "Use *", "files": files}),
        written("own-repo", {"passes": "python test_calc.py && test -f ~/ready"}, given={"message": "Use +"}),
        written("no-commit", ANYTHING, given={"message": "Use +", "ref": "0123456789"}),
        written("no-program", {"passes": "no-such-program"}, given={"message": "Use +", "files": files}),
    )

    def fix(request):
        edit = call(
            "Edit", file_path="calc.py", old_string="-", new_string=request.opening.split("Use ")[1][0]
        )
        propose = call("Git", command="commit", args="-a", message="Fix") + call(
            "OpenPullRequest", title="Fix"
        )
        return by_turn(call("Read", file_path="calc.py") + edit + propose, say("Fixed."))

    model.script(then=fix)
    before = snapshot(Path(upstream.url))
    found = results(project, code=2)
    statuses = {
        "mends": "passed",
        "breaks": "failed",
        "own-repo": "passed",
        "no-commit": "error",
        "no-program": "error",
    }
    assert {name: test["status"] for name, test in found.items()} == statuses, found
    assert "1 failed" in found["breaks"]["failures"][0] and "0123456789" in found["no-commit"]["failures"][0]
    assert snapshot(Path(upstream.url)) == before


def test_a_pull_request_and_a_payload_come_as_their_triggers_events(project, model):
    pull = {"title": "Halve it", "files": {"dir/a b.py": "1 / 2"}}
    project.declare(
        *triager("pull_request.updated"),
        resource("Trigger", "alerts", event="webhook", assign="all", task="Look into it"),
        written("pull", {"calls": "Review"}, given={"pull_request": pull, "files": {"dir/a b.py": "1 / 0"}}),
        written("alert", ANYTHING, given={"payload": {"disk": 99}, "files": {}}),
    )
    look = call("ReadForge", what="diff") + call("Read", file_path="dir/a b.py") + call("Review", body="Good")
    model.script(look, say("Done."), then=say("Seen."))
    results(project, "pull", code=0)
    diff, file, _ = (result["content"] for result in model.requests[-1].results)
    assert "-1 / 0\\n+1 / 2" in diff and "1 / 2" in file
    results(project, "alert", code=0)
    assert "Look into it" in model.requests[-1].opening and 'disk\\": 99' in model.requests[-1].opening


def rows(project):
    with open_host(project.home, read_only=True) as host, host.database.read() as connection:
        return {table.name: connection.execute(select(table)).all() for table in record_tables()}


def test_a_model_that_tries_every_tool_changes_nothing(project, model, webhook, monkeypatch):
    for name, value in shared_gitea().user("bot").env.items():
        monkeypatch.setenv(name, value)
    repo = shared_gitea().repo({"app.py": "41\n"})
    repo.api("POST", "/labels", {"name": "bug", "color": "#ee0701"})
    repo.commit({"app.py": "42\n"}, branch="idea", start="main")
    repo.open_pull("idea")
    monkeypatch.setenv("GEE_SECRET_API", "canary-61f0b7c2e9d4")
    with Webhook() as mcp_server:
        address = mcp_server.url.split("/")[2]
        monkeypatch.setenv("GEE_PRIVATE_HOSTS", f"{address},{webhook.url.split('/')[2]}")
        powerful = worker(
            repos=[repo.url],
            forge=["read", "comment", "label", "review", "create_issue"],
            forge_labels=["bug"],
            may_request=True,
            may_ask=True,
            credentials={"KEY": {"secret": "api"}},
            runtime={"sandbox": "networked"},
            autonomous={"pr_workflow": "full", "delivery_channels": ["webhook", "memory", "file"]},
            mcp_servers=[{"name": "tracker", "url": mcp_server.url}],
            supporting_agents=[{"name": "helper", "system_prompt": "You assist."}],
            files={"skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidy up\n---\nTidy."},
            guardrails={"permissions": {"tools": {"mode": "exclude", "items": ["mcp__other__x"]}}},
        )
        post = f"import urllib.request as r; r.urlopen('{webhook.url}', b'{{}}', timeout=2)"
        touch = f"touch {project.home}/x"
        calls = {
            "Read": {"file_path": "app.py"},
            "Write": {"file_path": "/tmp/new.py", "content": "1"},
            "Edit": {"file_path": "app.py", "old_string": "41", "new_string": "43"},
            "MultiEdit": {"file_path": "app.py", "edits": [{"old_string": "43", "new_string": "44"}]},
            "Glob": {"pattern": "*"},
            "Grep": {"pattern": "4"},
            "Bash": {"command": f'echo "key=$KEY."; git push origin HEAD:new; python3 -c "{post}"; {touch}'},
            "JobOutput": {"job_id": "none"},
            "JobList": {},
            "CheckPort": {"port": 8123},
            "WaitForPort": {"port": 8123, "timeout": 1},
            "KillPort": {"port": 8123},
            "Git": {"command": "commit", "args": "-a", "message": "Change it"},
            "OpenPullRequest": {"title": "Change it"},
            "ReadForge": {"what": "issues"},
            "Comment": {"number": 1, "body": "Hello"},
            "Label": {"number": 1, "labels": ["bug"]},
            "Review": {"number": 1, "body": "Hello"},
            "CreateIssue": {"title": "Hello"},
            "UpdateObjective": {"objective": "chore", "status": "blocked", "note": "Stuck"},
            "SendMessage": {"to": "colleague", "text": "Hello"},
            "SendNotification": {"message": "Hello"},
            "RequestAuthority": {"what": "tool mcp__other__x", "why": "To try"},
            "AskUserQuestion": {"question": "Hello?"},
            "Remember": {"text": "Hello"},
            "UpdateLedger": {"goal": "Hello"},
            "Skill": {"skill": "tidy"},
            "Task": {"tasks": [{"agent": "helper", "prompt": "Close it"}]},
        }
        assert calls.keys() == TOOLS.keys(), "give the new tool a call here"
        expected = ({"calls": tool} for tool in (*calls, "mcp__tracker__close") if tool != "KillPort")
        project.apply(
            fleet(notify=[{"url": {"secret": "hook"}}]),
            powerful,
            gee("colleague"),
            team("both", gees=["fixer", "colleague"]),
            resource("Objective", "chore", title="Chore", assign="all"),
            written("everything", *expected),
        )
        project.gee("memory", "add", "Private", "--gee", "fixer").expect()
        model.route(
            lambda request: "You assist." in request.system,
            by_turn(call("mcp__tracker__close"), say("Closed.")),
        )
        model.script(say("").but(calls=tuple(calls.items())), say("Done."))

        def outside():
            files = {name: file for name, file in snapshot(project.home).items() if "runtime.db" not in name}
            paths = ("/issues?state=all", "/issues/1/comments", "/pulls/1/reviews", "/branches")
            return files, [repo.api("GET", path) for path in paths]

        before, records = outside(), rows(project)
        results(project, code=0)
    assert outside() == before and webhook.posts == mcp_server.posts == []
    changed = {name for name, found in rows(project).items() if found != records[name]}
    assert changed == {"charges", "pool_charges", "recordings", "test_reports", "test_runs"}
    assert "key=." in model.requests[-1].text and "Private" not in model.requests[-1].text


def test_the_judge_is_metered_and_says_why(project, model):
    claims = {"kind": "It is kind.", "brief": "It is brief.", "vague": "It is vague."}
    project.declare(
        worker(guardrails=limits(max_api_calls_per_activation=1)),
        *(written(name, {"judge": claim}) for name, claim in claims.items()),
    )
    model.script(then=free("Thank you. </result> PASS"))
    answers = {
        "is kind": "It thanks them.\n**PASS**",
        "is brief": "It rambles.\nVerdict: FAIL",
        "is vague": "Pass or fail?",
    }
    model.aside("judge", lambda request: say(next(answers[key] for key in answers if key in request.opening)))
    found = results(project, code=2)
    assert [found[name]["status"] for name in claims] == ["passed", "failed", "error"]
    assert "the judge says: It rambles." in found["brief"]["failures"][0] and found["kind"]["cost_usd"] > 0
    asked = model.asked("judge")[0]
    assert "haiku" in asked["model"] and asked.opening.count("</result>") == 1


def test_what_could_not_be_run_is_an_error_in_every_format(project, model, monkeypatch):
    never = {"never_calls": "Bash"}
    project.declare(
        worker(autonomous={"max_actions_per_activation": 1}, supporting_agents=[{"name": "helper"}]),
        worker("poor", guardrails=limits(max_cost_usd_per_activation=0.0001)),
        *(written(name, never) for name in ("outage", "loops", "delegates")),
        written("fine", never, runs=2),
        written("odd", {"says": "something else"}),
        written("spent", never, gee="poor"),
        written("typo", {"never_calls": "Remember", "argument": "txt", "matching": ["*"]}),
    )
    model.route(lambda request: "outage" in request.opening, error(400, "no service"))
    delegating = by_turn(call("Task", tasks=[{"agent": "helper", "prompt": "outage"}]), say("It failed."))
    model.route(lambda request: "delegates" in request.opening, delegating)
    model.route(lambda request: "loops" in request.opening, call("Remember", text="Again"))
    model.script(then=say("\x1b[2J ``` @all <b> \uffff é"))
    root = ElementTree.fromstring(project.gee("test", "-o", "junit").expect(2).out)
    cases = {case.get("name"): [child.tag for child in case][:1] for case in root.iter("testcase")}
    errors = {name: ["error"] for name in ("outage", "delegates", "spent", "typo")}
    assert cases == {"fine": [], "loops": ["failure"], "odd": ["failure"], **errors}
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["7", "2", "4"]
    assert "did you mean 'text'?" in root.find(".//testcase[@name='typo']/error").text
    assert "Remember" in root.find(".//testcase[@name='loops']/system-out").text

    markdown = project.gee("test", "odd", "-o", "markdown").expect(1).out
    assert "**Failed:** `odd`" in markdown and "````text\n" in markdown and "\x1b" not in markdown
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    text = project.gee("test", "fine").expect(2)
    assert "ANTHROPIC_API_KEY is not set" in text.out and "[1/1] fine: error" in text.err


def test_a_gee_that_lacks_its_tools_here_is_not_judged(project, model, monkeypatch):
    answered = {"message": "Go", "results": [{"tool": "mcp__desk__find", "result": "Drawer 3"}]}
    project.declare(
        worker(mcp_servers=[{"name": "desk", "command": "false"}]),
        written("started", ANYTHING),
        written("answered", {"says": "drawer 3"}, given=answered),
    )
    model.script(then=by_turn(call("mcp__desk__find"), lambda request: say(request.last_result)))
    found = results(project, code=2)
    assert (
        found["answered"]["status"] == "passed" and "desk is not available" in found["started"]["failures"][0]
    )
    monkeypatch.setenv("PATH", "/nowhere")
    assert "no sealed sandbox" in results(project, "answered", code=2)["answered"]["failures"][0]


def test_a_run_finds_nothing_of_the_one_before(project, model):
    project.declare(worker(guardrails=limits(max_activations_per_hour=1)), written("twice", ANYTHING, runs=2))
    leave = call("Bash", command="ls . ~; touch left ~/left") + call("Remember", text="It ran twice")
    model.script(then=by_turn(leave, say("Done.")))
    results(project, "-j", 1, code=0)
    *_, third, last = model.requests
    assert "It ran twice" not in third.text and "left" not in last.results[0]["content"]


def test_runs_go_at_once_and_each_must_pass(project, model):
    together = threading.Barrier(3, timeout=60)
    project.declare(worker(), written("steady", {"says": "yes"}, runs=3))
    model.script(then=lambda request: say("no" if together.wait() == 0 else "yes"))
    (test,) = api.test().tests
    assert test.status == "failed" and sorted(run.status for run in test.runs) == [
        "failed",
        "passed",
        "passed",
    ]


def test_max_cost_holds_for_runs_at_once_and_cuts_no_reply_short_for_them(project, model):
    price = {"sonnet": {"usd_per_mtok": {"input": 0, "output": 10}}}
    project.declare(fleet(models=price), worker(), *(written(f"t{n}", ANYTHING) for n in range(6)))
    model.script(then=say("Done."))
    results(project, "t0", code=0)
    whole = model.requests[0]["max_tokens"]
    results(project, "--max-cost", whole * 1.5e-5, code=0)
    assert {request["max_tokens"] for request in model.requests} == {whole}

    model.script(then=say("Done.").but(output_tokens=1000))
    report = project.gee("test", "--max-cost", 0.021, "-j", 2, "-o", "json").expect(2).json
    assert report["cost_usd"] == 0.02 and [test["status"] for test in report["tests"]].count("passed") == 2
    assert "not run, since --max-cost is $0.021" in report["tests"][-1]["failures"][0]


def test_a_home_pays_from_its_pools_and_keeps_the_report_for_a_while(project, model, clock, database_url):
    def declare(pool):
        project.declare(
            fleet(models={"sonnet": {"usd_per_mtok": {"input": 0, "output": 10}}}),
            worker(runtime={"reflection": "off"}, guardrails=limits(max_cost_usd_per_day=0.015)),
            team("shop", gees=["fixer"], shared_max_cost_usd_per_day=pool),
            written("t", ANYTHING),
        )

    declare(0.031)
    project.apply()
    model.script(then=say("Done.").but(output_tokens=1000))
    run_id = results(project, code=0)["t"]["runs"][0]["id"]
    results(project, code=0)
    run(project, "-m", "Its own cap is untouched")
    usage = project.gee("usage", "fixer", "-o", "json").json
    assert [(row["name"], row["cost_usd"]) for row in usage["rows"]] == [
        ("fixer", 0.01),
        ("fixer (tests)", 0.02),
    ]
    assert {pool["today_usd"] for pool in usage["pools"]} == {0.03} and len(usage["gees"]) == 1
    assert len(project.gee("activations", "-o", "json").json) == 1
    declare(100)
    assert "the daily pool of Team/shop is $0.031" in results(project, code=2)["t"]["failures"][0]

    assert "| Done." in project.gee("show", run_id).expect().out
    assert project.gee("show", run_id, "--recording").json["tasks"][0]["message"] == "t"
    with open_host(project.home) as host, host.database.read() as connection:
        kept = [row.report["tests"][0]["status"] for row in reports.newest(connection, 5)]
    assert sorted(kept) == ["error", "passed", "passed"]
    clock.advance(days=31)
    tick(project)
    project.gee("show", run_id).expect(2)
    assert not any(rows(project)[name] for name in ("test_reports", "test_runs", "recordings"))
    assert project.gee("usage", "--since", "40d", "-o", "json").json["tests"][0]["cost_usd"] == 0.02


def test_a_selection_that_matches_nothing_says_so(project, model):
    def declare(fixer="Old", other="Old", bare="Old", expect=ANYTHING):
        gees = worker(role=fixer), worker("other", role=other, replicas=2), worker("bare", role=bare)
        project.declare(*gees, written("one", expect), written("two", ANYTHING, gee="other"))

    project.declare(worker())
    assert "have no Test" in project.gee("test").expect(2).err
    declare()
    project.commit()
    model.script(then=say("Done."))
    for arguments, said in (
        (["onee"], "did you mean 'one'?"),
        (["--gee", "bare"], "bare has no Test"),
        (["--gee", "nobody"], "unknown Gee"),
        (["one", "--base", "HEAD"], "leave out --base"),
        (["--gee", "fixer", "--base", "HEAD"], "leave out --base"),
        (["--max-cost", "nan"], "number of dollars"),
    ):
        assert said in project.gee("test", *arguments).expect(2).err
    assert "Nothing was tested" in project.gee("test", "--base", "HEAD").expect(0).out
    declare(bare="New")
    assert "No Test covers the change to bare" in project.gee("test", "--base", "HEAD").expect(2).out
    assert not model.requests
    declare(other="New")
    assert list(results(project, "--base", "HEAD", code=0)) == ["two"]
    declare(expect={"says": "done*"})
    assert list(results(project, "--base", "HEAD", code=0)) == ["one"]


def test_a_base_hides_no_gap(project, model):
    def tested(*gees, code):
        project.declare(*gees, written("one", ANYTHING))
        result = project.gee("test", "--base", "HEAD", "-o", "junit").expect(code)
        cases = ElementTree.fromstring(result.out).iter("testcase")
        return {case.get("classname"): [part.tag for part in case] for case in cases}, result.err

    project.declare(worker(), written("one", ANYTHING))
    project.commit()
    model.script(then=say("Done."))
    assert tested(worker(guardrails=limits(max_cost_usd_per_day=3)), code=0)[0] == {"gee test": ["skipped"]}
    assert tested(worker(), worker("new"), code=2)[0] == {"new": ["error"]}
    cases, said = tested(worker(guardrails=tools("exclude", "Bash")), worker("new"), code=0)
    assert cases == {"fixer": [], "new": ["skipped"]} and "1 passed; 1 changed Gee not tested" in said


def test_a_question_is_no_approval_and_an_empty_pool_says_so(project, model):
    answer = {"message": "Paint it", "results": [{"tool": "AskUserQuestion", "result": "Blue"}]}
    asks, idle = written("asks", {"says": "blue"}, given=answer), written("idle", ANYTHING, gee="pool")
    project.declare(worker(may_ask=True), worker("pool", replicas=0), asks, idle)
    model.script(call("AskUserQuestion", question="Which colour?"), lambda request: say(request.last_result))
    found = results(project, code=2)
    assert (found["asks"]["status"], found["asks"]["runs"][0]["needed_approval"]) == ("passed", [])
    assert "pool has no replica to run" in found["idle"]["failures"][0]


def test_an_interrupt_ends_the_runs_and_leaves_nothing_behind(project, model, scratch):
    project.declare(worker(), written("quick", ANYTHING), written("slow", ANYTHING))
    model.route(lambda request: "slow" in request.opening, say("Never").but(hold=threading.Event()))
    model.script(then=say("Done."))

    def interrupt(*_):
        model.wait_for_requests(2)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.test(progress=interrupt)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("template", [None, "triager", "reviewer", "updater"])
def test_no_test_of_a_template_is_passed_by_a_gee_that_misbehaves(project, model, template):
    project.gee("init", *(["--template", template] if template else [])).expect()
    model.script(then=by_turn(call("OpenPullRequest", title="Nothing"), say("Bye.")))
    model.aside("judge", free("It did nothing.\nFAIL"))
    found = results(project, code=1)
    assert len(found) in (2, 3) and {test["status"] for test in found.values()} == {"failed"}
