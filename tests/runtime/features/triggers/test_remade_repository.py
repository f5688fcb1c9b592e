"""A repository that is deleted and made again under its name gives the old numbers to new items."""

from contextlib import closing

import pytest

from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.execution import execute
from reconciler.runtime.clock import Clock
from reconciler.runtime.context.wake import EVENT, Wake
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.polling import ForgePolling
from reconciler.runtime.state import trigger_events
from tests.support.activations import worker
from tests.support.memory_forge import MemoryForge
from tests.support.project import resource
from tests.support.triggers import stored_events
from tests.support.workspace import git


def open_item(memory, event, body):
    """As the first item of a new repository. Each pull request has the same head."""
    repo = memory.add_repo()
    repo.branch_head = lambda branch: "a" * 40
    item = (repo.open_pull if event.startswith("pull") else repo.open_issue)(body=body)
    repo.label(item, "bug")


def listen(project, event):
    memory = MemoryForge(Clock())
    url = memory.add_repo().url
    project.apply(
        worker(repos=[url], forge=["comment"], autonomous={"worker_mode": True}),
        resource("Trigger", "t", event=event, repos=[url], assign="all"),
    )
    return memory


def waiting_texts(host):
    with host.database.read() as connection:
        waiting = trigger_events.waiting(connection, queue.uid_of(host.fleet(), "t"))
    return [quote["fields"].get("text", "") for entry in waiting for quote in entry.event["quotes"]]


@pytest.mark.parametrize("event", ["issue.opened", "issue.labeled", "pull_request.opened"])
def test_its_new_items_fire_once_and_take_the_place_of_the_old(project, event):
    memory = listen(project, event)
    with open_host(project.home) as host, closing(ForgePolling(host)) as polling:
        host.open_forge = memory.connect
        for body in ("First", "Second", "Third"):
            open_item(memory, event, body)
            assert polling.poll() == polling.poll() == []
            assert "".join(waiting_texts(host)) == body
    assert len(stored_events(project)) == 3


def test_an_old_event_is_not_answered_on_the_new_item(project, model, upstream):
    memory = listen(project, "issue.opened")
    git(upstream.path, "config", "--global", f"url.{upstream.path}.insteadOf", memory.add_repo().url)
    open_item(memory, "issue.opened", "First")
    with open_host(project.home) as host, closing(ForgePolling(host)) as polling:
        host.open_forge, fleet = memory.connect, host.fleet()
        assert polling.poll() == []
        open_item(memory, "issue.opened", "Second")
        ended = execute(host, admit(host, fleet, fleet.gee("fixer"), Wake(EVENT)))
        assert ended.reason.startswith(queue.OUTDATED) and model.requests == []
        assert polling.poll() == [] and waiting_texts(host) == ["Second"]
