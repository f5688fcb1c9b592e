"""A Gee learns nothing from a call that it could not Read unasked."""

import pytest

from tests.support.activations import run, verdicts, worker
from tests.support.model import call, say

DONE = say("Done.")


def guess(text):
    return call("Edit", file_path="calc.py", old_string=text, new_string="-")


def test_a_wrong_guess_waits_for_approval_as_a_right_one_does(project, model, upstream):
    project.apply(worker(level="supervised", repos=[upstream.url], autonomous={"pr_workflow": "draft"}))
    missing = call("MultiEdit", file_path="absent", edits=[{"old_string": "a", "new_string": "b"}])
    model.script(guess("a * b"), missing, call("OpenPullRequest", title="Nothing"), guess("a - b"), DONE)
    run(project)
    for preview, decision in (
        ("old_string is not in the file", "approve"),
        ("does not exist", "deny"),
        ("no change", "deny"),
        ("-    return a - b", "deny"),
    ):
        (waiting,) = project.gee("approvals", "-o", "json").json
        assert preview in waiting["preview"]
        project.gee(decision, waiting["id"]).expect()
    approved, *denied = (result["content"] for result in model.requests[-1].results)
    assert "old_string is not in the file" in approved
    assert len(set(denied)) == 1


@pytest.mark.parametrize(
    ("rule", "status", "expected"),
    [
        ({"deny": ["Read"], "matching": ["*.py"]}, "done", ["denied"]),
        ({"ask": ["Read"], "matching": ["*.py"]}, "waiting", []),
        ({"ask": ["Edit"]}, "done", ["invalid"]),
    ],
)
def test_the_rules_on_read_bind_an_edit(project, model, upstream, rule, status, expected):
    project.apply(worker(repos=[upstream.url], guardrails={"call_rules": [rule]}))
    model.script(guess("a * b"), DONE)
    assert (run(project)["status"], verdicts(project)) == (status, expected)
