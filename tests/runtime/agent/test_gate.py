"""Permission modes and autonomy levels."""

import pytest

from reconciler.resources.tools import HARMLESS_TOOLS, OUR_TOOLS
from reconciler.runtime.tools.sandboxed import SANDBOXED_TOOLS
from tests.support.activations import objective, output_folder, run, talker, trail, verdicts, worker
from tests.support.model import call, say
from tests.support.project import resource, team, tools

pytestmark = pytest.mark.usefixtures("sandbox")
WRITE = call("Write", file_path="note.txt", content="hello\n")
READ = call("Glob", pattern="*")


@pytest.mark.parametrize(
    ("permission", "may_read", "may_write"),
    [
        (tools("all"), True, True),
        (tools("none"), False, False),
        (tools("only", "Glob"), True, False),
        (tools("only"), False, False),
        (tools("exclude", "Write"), True, False),
    ],
    ids=["all", "none", "only", "only-nothing", "exclude"],
)
def test_a_denied_tool_is_neither_offered_nor_run(project, model, permission, may_read, may_write):
    project.apply(worker(), team("dev", gees=["fixer"], guardrails=permission))
    model.script(READ + WRITE, say("Done."))
    run(project)
    offered = model.requests[0].tools
    assert ("Glob" in offered, "Write" in offered) == (may_read, may_write)
    assert verdicts(project) == ["allowed" if may else "denied" for may in (may_read, may_write)]
    assert (output_folder(project) / "note.txt").exists() == may_write


@pytest.mark.parametrize(
    ("level", "expected"),
    [("none", []), ("supervised", []), ("semi-autonomous", ["allowed"]), ("autonomous", ["allowed"] * 2)],
)
def test_each_level_asks_for_what_it_should(project, model, level, expected):
    project.apply(worker(level=level))
    model.script(READ, WRITE, say("Done."))
    assert run(project)["status"] == ("done" if level == "autonomous" else "waiting")
    assert verdicts(project) == expected
    assert (output_folder(project) / "note.txt").exists() == (level == "autonomous")


def test_a_ceiling_lowers_the_level(project, model):
    ceiling = resource("Guardrail", "careful", applies_to="all", ceilings={"level": "supervised"})
    project.apply(talker(), ceiling, objective())
    model.script(call("UpdateObjective", objective="fix-it", status="done"))
    assert run(project)["status"] == "waiting"


def test_for_a_semi_autonomous_gee_bash_is_a_write_and_git_only_if_it_changes_things(
    project, model, upstream
):
    project.apply(worker(level="semi-autonomous", repos=[upstream.url]))
    model.script(
        call("Git", command="status")
        + call("Git", command="log")
        + call("Git", command="branch", args="new"),
        call("Bash", command="ls"),
    )
    first = run(project)["approval"]
    assert verdicts(project) == ["allowed", "allowed"]
    assert project.gee("deny", first, "-o", "json").expect().json["reason"].endswith("Bash ls")


def test_a_denied_mcp_server_and_a_pull_request_that_is_off_are_denied(project, model):
    project.apply(talker(guardrails={"permissions": {"mcp_servers": {"mode": "none"}}}))
    model.script(call("mcp__db__query") + call("OpenPullRequest", title="a", body="b"), say("Done."))
    run(project)
    assert verdicts(project) == ["denied", "denied"]


def test_a_guardrail_applied_in_mid_activation_binds_the_next_call(project, model):
    def tighten(_):
        project.declare(worker(guardrails=tools("exclude", "Write")))
        project.gee("apply").expect()
        return WRITE

    project.apply(worker())
    model.script(READ, tighten, say("Done."))
    run(project)
    assert [(entry["verdict"], entry["revision"]) for entry in trail(project, "call")] == [
        ("allowed", 1),
        ("denied", 2),
    ]


def test_only_the_applied_revision_runs(project, model):
    project.apply(talker(level="supervised", instructions="As applied."), objective())
    folder = project.home / "modes" / "fixer"
    (folder / "instructions.md").write_text("As edited.")
    (folder / "mode.json").write_text('{"autonomous": {"level": "autonomous"}}')
    project.declare(talker(instructions="As declared."), objective())
    model.script(call("UpdateObjective", objective="fix-it", status="done"))
    assert run(project)["status"] == "waiting"
    assert "As applied." in model.requests[0].system

    (project.home / "modes" / "stray").mkdir()
    (project.home / "modes" / "stray" / "mode.json").write_text("{}")
    assert "stray" in project.gee("run", "stray").expect(2).err
    assert len(model.requests) == 1


@pytest.mark.parametrize("file", ["guardrails.json", "mission.md"])
def test_a_gee_is_held_while_a_hashed_file_is_edited(project, model, file):
    project.apply(talker(mission="Fix things."))
    (project.home / "modes" / "fixer" / file).write_text("{}")
    assert f"fixer is held: {file}" in project.gee("run", "fixer").expect(2).err
    assert "would not run: fixer is held" in project.gee("run", "fixer", "--dry-run").expect().err
    assert not model.requests
    project.apply()
    model.script(say("Done."))
    assert run(project)["status"] == "done"


def test_with_no_sandbox_its_tools_are_withheld_with_the_reason(project, model):
    project.apply(talker())
    model.script(call("Bash", command="touch ran"), say("Done."))
    assert "GEE_ALLOW_UNCONFINED=1" in project.gee("run", "fixer").expect().err
    assert "Bash" not in model.requests[0].tools
    assert verdicts(project) == ["invalid"]


def test_each_tool_reads_or_writes_as_can_i_says(project):
    project.apply(worker())
    offered = set(project.gee("run", "fixer", "--dry-run", "-o", "json").expect().json["tools"])
    reading = {tool.name for tool in SANDBOXED_TOOLS if tool.name != "Git" and not tool(None).writes(None)}
    assert reading == {tool.name for tool in SANDBOXED_TOOLS} & HARMLESS_TOOLS
    assert reading < offered <= OUR_TOOLS
