"""Starting a Gee goes by the applied revision, whatever has put an event in its queue."""

from reconciler.runtime.features.triggers import queue
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.starting import Job, start
from tests.support.activations import worker
from tests.support.project import resource
from tests.support.triggers import titles

REPO = "https://forge.invalid/acme/shop"


def test_a_strangers_event_from_a_poll_that_an_apply_overtook_starts_nothing(project, model):
    project.apply(
        worker(autonomous={"worker_mode": True}),
        resource("Trigger", "triage", event="issue.opened", repos=[REPO], assign="all"),
    )
    event = Event(kind="issue.opened", repo=REPO, number=1, by_stranger=True, strangers=["stranger"])
    with open_host(project.home) as host:
        fleet, now = host.fleet(), host.clock.now()
        with host.database.write() as connection:
            queue.add(connection, fleet, "triage", "key", event, now)
        assert start(host, Job(fleet.gee("fixer").uid, "fixer", now)) is None
    assert len(titles(project, "cancelled")) == 1
