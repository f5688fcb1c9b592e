"""Triggers on the fake of GitHub."""

from contextlib import closing

from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.state import trigger_events
from tests.support.github import REPO
from tests.support.project import resource

EVERY = [
    "issue.opened",
    "issue.labeled",
    "pull_request.opened",
    "pull_request.updated",
    "command",
    "check.failed",
]


def trigger(github, event, name="triage", **spec):
    return resource("Trigger", name, **{"event": event, "repos": [github.repo], "assign": "all", **spec})


def poll(project):
    with open_host(project.home) as host, closing(ForgePolling(host)) as polling:
        host.clock.sleep = lambda seconds: None
        return polling.poll()


def titles(project, status="open"):
    """In the order of their numbers."""
    listed = project.gee("objective", "list", "-o", "json").expect().json
    return [one["title"].replace(REPO, "") for one in listed if one["status"] == status]


def lose_and_restore(project, *arguments):
    """Lose the database, so that nothing is known of what has happened since the backup."""
    for file in project.home.glob(".reconciler/runtime.db*"):
        file.unlink()
    project.gee("restore", *map(str, arguments)).expect()
    project.gee("resume", "--all").expect()


def stored_events(project):
    with open_host(project.home) as host, host.database.read() as connection:
        rows = connection.execute(trigger_events.inbox.select().order_by(trigger_events.inbox.c.id))
        return [Event.model_validate(row.event) for row in rows]
