"""`issue.commented`: the state of the issue, and whose comment was answered."""

from reconciler.forge.markers import PostMarker
from reconciler.runtime.features.triggers.replies import signature
from tests.support.activations import worker
from tests.support.triggers import poll, stored_events, trigger


def test_a_reply_counts_only_on_an_open_issue_with_the_label_and_for_the_gee_that_signed_last(
    project, github
):
    listening = trigger(github, "issue.commented", assign={"gees": ["fixer"]}, labels=["bug"])
    project.apply(worker(), worker("other"), listening)

    def answered(labels=("bug",), state="open", text="Which version?", gee="fixer"):
        issue = github.add_issue("maintainer", labels=labels)
        github.add_comment(
            issue["number"], github.login, f"{PostMarker(('1',), False)}\n\n{text}\n\n{signature(gee)}"
        )
        github.add_comment(issue["number"], "maintainer", "Two.")
        issue["state"] = state
        return issue["number"]

    counted = [answered(), answered(text=signature("other"))]
    answered(state="closed")
    answered(labels=["question"])
    answered(text=signature("fixer"), gee="other")
    assert poll(project) == []
    assert [event.number for event in stored_events(project)] == counted
