"""Rules on single calls, at the gate and in `can-i`."""

import pytest

from tests.support.activations import output_folder, run, talker, trail, verdicts, worker
from tests.support.findings import manifest
from tests.support.model import call, say
from tests.support.project import resource

DONE = say("Done.")
RULES = """
applies_to: all
call_rules:
  - {ask: [Bash], except: ["pytest *", "ls *", "git push --dry-run *"]}
  - {deny: [Bash, Git], matching: ["git push *"], reason: Open a pull request}
  - {deny: [Write, Edit], matching: ["migrations/**"], except: ["*.md"]}
  - {ask: ["mcp__db__*"], argument: sql, except: ["SELECT *"]}
  - {deny: [SendMessage]}
"""


def ruled(*rules, **spec):
    return worker(guardrails={"call_rules": list(rules)}, **spec)


@pytest.mark.parametrize(
    ("tool", "subject", "approval", "line"),
    [
        ("Bash", "pytest", "never", None),
        ("Bash", "pytest && make", "always", 7),
        ("Bash", "ls; git push --dry-run", None, 8),
        ("Git", "push origin", None, 8),
        ("Git", "commit -m 'git push'", "never", None),
        ("Write", "src/../Migrations/1.sql", None, 9),
        ("Write", "migrations/README.md", "never", None),
        ("mcp__db__query", "SELECT 1", "never", None),
        ("mcp__db__query", "DROP TABLE a", "always", 10),
        ("SendMessage", "anything", None, 11),
    ],
)
def test_can_i_gives_the_verdict_and_the_rule(project, tool, subject, approval, line):
    project.write("manifests/law.yaml", manifest(RULES, "Guardrail", "law"))
    project.apply(worker())
    answer = (
        project.gee("can-i", "fixer", tool, "--call", subject, "-o", "json").expect(0 if approval else 1).json
    )
    assert (answer["approval"], len(answer["rules"])) == (approval, 1 if line else 0)
    assert [one["line"] for one in answer["sources"] if one["resource"] == "Guardrail/law"] == [line] * bool(
        line
    )
    assert (f"law.yaml:{line}" in project.gee("can-i", "fixer", tool, "--call", subject).out) == bool(line)


def test_without_a_call_it_lists_the_rules(project):
    project.write("manifests/law.yaml", manifest(RULES, "Guardrail", "law"))
    project.apply(worker())
    assert "needs approval for some calls" in project.gee("can-i", "fixer", "Bash").expect().out
    assert (
        "`deny SendMessage` covers every call" in project.gee("can-i", "fixer", "SendMessage").expect(1).out
    )


def test_a_refusal_names_its_rule_and_the_activation_goes_on(project, model, upstream):
    rule = {"deny": ["Write", "Read"], "matching": ["migrations/**"], "reason": "People change the schema"}
    project.apply(ruled(rule, {"deny": ["Edit"]}, repos=[str(upstream.url)]))
    model.script(
        call("Bash", command="mkdir migrations src; ln -s ../migrations src/link; cd src"),
        *(
            call("Write", file_path=path, content="-")
            for path in ("../migrations/a", "link/a", "migrations/a")
        ),
        call("Write", content="-"),
        DONE,
    )
    assert run(project)["status"] == "done"
    assert verdicts(project) == ["allowed", "denied", "denied", "allowed", "invalid"]
    last = model.requests[-1]
    assert (
        '`deny Read, Write matching "migrations/**"` (People change the schema)' in last.results[1]["content"]
    )
    assert "People change the schema" in last.system and "Edit" not in last.tools
    assert trail(project, "call")[2]["subject"] == ["migrations/a", "src/link/a"]


def test_approving_all_does_not_cover_what_a_rule_asks_about(project, model, sandbox):
    project.apply(ruled({"ask": ["Bash"], "matching": ["rm *"]}, level="semi-autonomous"))
    model.script(*(call("Bash", command=command) for command in ("touch a", "touch b", "rm a")), DONE)
    assert run(project)["status"] == "waiting"
    for files in ({"a", "b"}, {"b"}):
        (waiting,) = project.gee("approvals", "-o", "json").json
        project.gee("approve", waiting["id"], "--all").expect()
        assert {path.name for path in output_folder(project).glob("?")} == files
    assert [entry["rule"] for entry in trail(project, "call")] == ["level", "level", "call_rules"]


def test_a_rule_tests_the_argument_that_it_names_and_binds_supporting_agents(project, model, sandbox):
    rules = (
        {"deny": ["Remember"], "argument": "text", "matching": ["*password*"]},
        {"deny": ["Bash"], "except": ["ls *"]},
    )
    project.apply(ruled(*rules, supporting_agents=[{"name": "helper"}]))
    model.script(
        call("Remember", text="The PASSWORD is\nhunter2") + call("Remember", text="It rained"),
        call("Task", tasks=[{"agent": "helper", "prompt": "Look"}]),
        call("Bash", command="ls; touch made"),
        DONE,
        DONE,
    )
    run(project)
    assert verdicts(project) == ["denied", "allowed", "allowed", "denied"]


def test_a_side_call_keeps_to_the_permitted_models(project, model):
    only = {"models": {"mode": "only", "items": ["sonnet"]}}
    project.apply(talker(), resource("Guardrail", "law", applies_to="all", permissions=only))
    model.script(DONE)
    run(project)
    assert {request["model"] for request in model.side_requests} == {"claude-sonnet-5-5"}
