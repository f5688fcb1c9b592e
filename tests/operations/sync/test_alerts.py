"""The alerts of `sync` go through the outbox."""

from tests.runtime.test_outbox import HOOK, mend, texts
from tests.support.activations import fleet
from tests.support.project import gee


def test_the_sync_alert_is_a_default_and_is_retried_before_its_all_clear(project, origin, webhook, clock):
    hooks = fleet(notify=[HOOK])
    origin.push("One.", hooks)
    origin.sync()
    webhook.status = 503
    origin.push("Two.", hooks, gee("other", modle="x"))
    origin.sync(code=2)
    webhook.status = 200
    webhook.posts.clear()
    origin.push("Two.", hooks)
    origin.sync()
    mend(webhook, clock)
    origin.sync()
    origin.sync()
    assert [post["state"] for post in webhook.posts] == ["failed", "synced"]
    assert "modle" in webhook.posts[0]["text"]


def test_a_teams_entry_hears_of_sync_by_default_but_not_why(project, origin, webhook):
    hooks = fleet(notify=[HOOK | {"gees": {"gees": ["analyst"]}}])
    origin.push("One.", hooks)
    origin.sync()
    origin.push("Two.", hooks, gee("payroll", modle="x"))
    origin.sync(code=2)
    assert texts(webhook, "sync") == ["The home is not in sync with its branch: failed"]
