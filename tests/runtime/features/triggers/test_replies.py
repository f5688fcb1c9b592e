"""`issue.commented`: a reply to a Gee's comment wakes that Gee, a few times at most."""

import pytest

from reconciler.forge.markers import PostMarker
from reconciler.runtime.features.triggers.replies import signature
from tests.runtime.features.triggers.test_gitea import shop  # noqa: F401
from tests.support.activations import run, worker
from tests.support.daemons import tick
from tests.support.model import by_turn, call, say
from tests.support.triggers import poll, stored_events, titles, trigger

ANYONE = {"from": "anyone"}


def test_a_reporters_reply_wakes_the_triager_and_a_bot_cannot_keep_it_talking(project, model, shop):  # noqa: F811
    project.apply(shop.gee(), shop.trigger(["issue.opened", "issue.commented"], **ANYONE))
    model.script(then=by_turn(call("Comment", body="Which version?"), say("Asked.")))
    number = shop.open_issue(shop.stranger)
    assert tick(project) == {"fixer": "event"} and tick(project) == {}
    for text in ("Version 2.", "On Linux."):
        shop.repo.comment(number, text, shop.stranger)
    assert tick(project) == {"fixer": "event"}
    asked = model.requests[-1]
    assert all(text in asked.opening for text in ("Which version?", "Version 2.", "On Linux.", "It crashes"))
    assert "A stranger's words" in asked.system

    woken = []
    for _ in range(4):  # It answers each comment, and removes its answer to seem new.
        reply = shop.repo.comment(number, "Tell me more.", shop.stranger)
        woken.append(bool(tick(project)))
        shop.repo.api("DELETE", f"/issues/comments/{reply['id']}")
    assert woken == [True, True, False, False] and len(shop.said(number)) == 4
    assert "3 replies on it have woken a Gee already" in project.gee("logs").out


def post(name="fixer", exposed=False):
    return f"{PostMarker(('1',), exposed)}\n\nWhich version?\n\n{signature(name)}"


@pytest.mark.parametrize("audience", ["anyone", "collaborators"])
def test_which_replies_count(project, github, audience):
    listening = trigger(
        github, ["issue.commented", "command"], assign={"gees": ["fixer"]}, **{"from": audience}
    )
    project.apply(worker(), worker("other"), listening)
    ours, yes = (github.login, post()), ("maintainer", "Yes.")
    # The issue's author, its comments, and whether the event is exposed. None if there is no event.
    cases = [
        ("maintainer", [ours, yes], False),
        ("stranger", [ours, yes], True),
        ("stranger", [ours, ("stranger", "Two.")], True if audience == "anyone" else None),
        ("maintainer", [(github.login, post(exposed=True)), yes], True),
        ("maintainer", [ours, ("stranger", "Unheard."), yes], False),
        ("maintainer", [ours, ("stranger", "Me too.")], None),
        ("maintainer", [yes, ours], None),
        ("maintainer", [ours, ours], None),
        ("maintainer", [ours, ("maintainer", post("of-another-fleet"))], None),
        ("maintainer", [(github.login, post("other")), yes], None),
        ("stranger", [("stranger", post()), yes], None),
        ("maintainer", [ours, ("maintainer", "/gee triage again")], None),
    ]
    expected = {}
    for author, comments, exposed in cases:
        number = github.add_issue(author)["number"]
        for login, text in comments:
            github.add_comment(number, login, text)
        if exposed is not None:
            expected[number] = exposed
    pull = github.add_proposal("maintainer")["number"]
    for login, text in (ours, yes):
        github.add_comment(pull, login, text)
    assert poll(project) == poll(project) == []
    replies = [event for event in stored_events(project) if event.kind == "issue.commented"]
    assert [(event.number, event.exposed) for event in replies] == list(expected.items())
    assert "Unheard." not in str(replies)


def test_a_reply_is_for_the_gee_that_asked_even_under_a_new_name(project, github):
    idle = {"autonomous": {"worker_mode": True}}
    listening = trigger(github, "issue.commented")
    project.apply(worker(**idle), worker("other", **idle), listening)
    number = github.add_issue("maintainer")["number"]
    github.add_comment(number, github.login, post())
    project.apply(
        worker("triager", metadata={"renamed_from": "fixer"}, **idle), worker("other", **idle), listening
    )
    github.add_comment(number, "maintainer", "Two.")
    poll(project)
    assert titles(project) == ["issue.commented: #1"] and run(project, name="other")["status"] == "idle"
    project.apply(worker("other", **idle), listening, flags=["--prune"])
    assert project.gee("status", "-o", "json").json[0]["state"] == "due"
