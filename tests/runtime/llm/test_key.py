"""The API key and its workspace, in a run and in `doctor --online`."""

import pytest

from tests.support.activations import run, talker
from tests.support.model import say


def key_finding(project, *flags):
    findings = project.gee("doctor", "-o", "json", *flags).json
    (finding,) = (one for one in findings if "API key" in one.values())
    return finding


def test_a_key_of_several_workspaces_names_its_workspace(project, model, monkeypatch):
    project.apply(talker())
    model.workspace = "wrkspc_01"
    model.script(then=say("Done."))
    assert "set ANTHROPIC_WORKSPACE_ID" in project.gee("run", "fixer").expect(2).err
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", " wrkspc_01\n")
    assert run(project)["result"] == "Done."


@pytest.mark.parametrize(
    ("variable", "value", "status", "said"),
    [
        ("ANTHROPIC_WORKSPACE_ID", "wrkspc_01", "ok", "accepts it"),
        ("ANTHROPIC_WORKSPACE_ID", "", "error", "set ANTHROPIC_WORKSPACE_ID"),
        ("ANTHROPIC_WORKSPACE_ID", "wrkspc_\u200b01", "error", "copy the id again"),
        ("ANTHROPIC_API_KEY", "sk-ant-revoked", "error", "answered 401"),
    ],
)
def test_doctor_online_tries_the_key_at_no_cost(project, model, monkeypatch, variable, value, status, said):
    model.workspace = "wrkspc_01"
    monkeypatch.setenv(variable, value)
    finding = key_finding(project, "--online")
    assert finding["status"] == status and said in str(finding)
    assert not model.requests and not model.billed


def test_doctor_never_calls_a_key_good_that_it_has_not_tried(project, model):
    model.lists_models = False
    assert key_finding(project, "--online")["status"] == "warning"
    assert "not tried" in str(key_finding(project))
