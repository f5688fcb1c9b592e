"""Whether the home is in sync, as `status` and the webhooks tell it."""

from reconciler import api
from tests.support.activations import fleet
from tests.support.daemons import DaemonProcess
from tests.support.project import gee


def health(project):
    return project.gee("daemon", "status", "-o", "json").expect().json["sync"]


def test_each_change_of_state_is_shown_and_told_once(project, origin, webhook):
    hooks = fleet(notify=[{"url": {"secret": "hook"}, "events": ["sync"], "gees": {"gees": ["analyst"]}}])
    commit = origin.push("One.", hooks)
    origin.sync()
    assert f"In sync with {project.root}, at {commit[:12]}" in project.gee("status").out and not webhook.posts

    bad = origin.push("Two.", hooks, gee("other", modle="x"))
    origin.sync(code=2)
    origin.sync(code=2)
    assert "Not in sync" in (shown := project.gee("status").out) and "modle" in shown
    assert (health(project)["state"], health(project)["commit"]) == ("failed", bad)

    origin.push("Two.", hooks)
    origin.sync()
    assert [(post["event"], post["state"]) for post in webhook.posts] == [
        ("sync", "failed"),
        ("sync", "synced"),
    ]
    assert "modle" in webhook.posts[0]["text"]

    project.apply(gee("analyst", mission="By hand."))
    assert (
        health(project)["state"] == "overtaken"
        and "`gee apply` has made revision 3" in project.gee("status").out
    )


def test_a_follower_that_has_stopped_or_died_is_not_in_sync(project, origin, clock):
    origin.push("One.")
    with DaemonProcess(project, arguments=("sync", ".")) as follower:
        follower.says("in sync")
        clock.moment = api.status().sync.checked_at
        assert health(project)["state"] == "synced"
        clock.advance(minutes=12)
        assert health(project)["state"] == "stopped"
        clock.advance(minutes=-12)
        follower.stop()
    assert "`gee sync` is not running" in health(project)["reason"]


def test_a_home_that_follows_no_branch_says_nothing_of_it(project):
    project.apply(gee("analyst"))
    assert health(project) is None and "sync" not in project.gee("status").out
