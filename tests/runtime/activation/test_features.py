"""The parts that every feature shares: the list of tools, the record of a call, and saved conversations."""

import json

import pytest

from reconciler.diagnostics import GeeError
from reconciler.resolve.judge import judge
from reconciler.resources.tools import TOOLS
from reconciler.runtime.activation.features import FEATURES
from reconciler.runtime.activation.suspension import read_suspended
from reconciler.runtime.host import open_host
from reconciler.runtime.state import events
from reconciler.runtime.state.payloads import Called
from tests.support.activations import objective, run, talker, worker
from tests.support.model import call, say
from tests.support.project import limits, tools


def test_the_features_have_exactly_the_tools_that_manifests_can_name():
    assert sorted(tool.name for feature in FEATURES for tool in feature.tools) == sorted(TOOLS)


def test_each_call_can_be_judged_again_from_its_record(project, model, sandbox):
    guardrails = tools("exclude", "Git") | limits(max_files_written_per_activation=1)
    project.apply(worker(guardrails=guardrails))
    writes = [call("Write", file_path=name, content="x") for name in ("a.txt", "b.txt")]
    model.script(*writes, call("Read", file_path="a.txt"), call("Git", command="status"), say("Done."))
    run(project)
    with open_host(project.home) as host, host.database.read() as connection:
        gee = host.fleet().gee("fixer").spec
        calls = [event.payload(Called) for event in events.find(connection) if event.kind == "call"]
    assert [one.verdict for one in calls] == ["allowed", "denied", "allowed", "denied"]
    again = [judge(gee, one.facts()) for one in calls]
    assert [one.outcome for one in again] == ["allow", "deny", "allow", "deny"]
    assert [one.rule for one in again] == [one.rule for one in calls]

    cautious = gee.model_copy(
        update={"autonomous": gee.autonomous.model_copy(update={"level": "semi-autonomous"})}
    )
    assert [judge(cautious, one.facts()).outcome for one in calls] == ["ask", "deny", "allow", "deny"]


def test_building_a_prompt_takes_nothing_up(project, model):
    project.apply(talker(), objective(claim="one"))
    project.gee("comms", "send", "fixer", "<unread>").expect()
    for _ in range(2):
        assert "<unread>" in project.gee("run", "fixer", "--dry-run").expect().out
    assert project.gee("objective", "list", "-o", "json").json[0]["claimed_by"] is None
    assert project.gee("comms", "list", "fixer", "-o", "json").json[0]["unread_by"] == ["fixer"]


def test_what_a_newer_gee_saved_is_refused_and_kept(project, model):
    with pytest.raises(GeeError, match="newer gee"):
        read_suspended({"format": 3}, "a1")

    project.apply(talker())
    model.script(say("Hello."))
    project.gee("chat", "fixer", "-m", "Hi").expect()
    (saved,) = project.home.glob("modes/fixer/.gee/sessions/*/conversation.json")
    saved.write_text(newer := json.dumps(json.loads(saved.read_text()) | {"format": 3}))
    assert "newer gee" in project.gee("chat", "fixer", "-m", "Hi").expect(2).err
    assert saved.read_text() == newer
