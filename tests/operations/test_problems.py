"""Whatever keeps a Gee from its job shows in `status` and `doctor`, with its remedy, until it is over."""

from tests.support.activations import run, worker
from tests.support.daemons import status
from tests.support.model import say


def test_a_missing_tool_is_shown_until_an_activation_has_it(project, model, sandbox):
    project.apply(worker(mcp_servers=[{"name": "desk", "command": "no-such-program"}]))
    model.script(say("Done."), say("Done."))
    (problem,) = run(project)["problems"]
    assert "MCP server desk" in problem["message"] and problem["remedy"]
    assert status(project)["problems"] == [problem]
    for command in ("status", "doctor"):
        shown = project.gee(command).out
        assert "MCP server desk" in shown and problem["remedy"] in shown

    project.apply(worker())
    assert "problems" not in run(project) and status(project)["problems"] == []


def test_a_failure_keeps_its_remedy(project, model, sandbox, tmp_path):
    project.apply(worker(repos=[str(tmp_path / "gone.git")]))
    run(project, code=2)
    (problem,) = status(project)["problems"]
    assert "gone.git" in problem["message"] and problem["remedy"]
