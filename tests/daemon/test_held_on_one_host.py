"""A daemon that lacks a Gee's secret, beside one that may have it."""

from contextlib import closing

import pytest

from reconciler.daemon.dispatch import Dispatcher
from reconciler.daemon.executors import LocalExecutor, Worker
from reconciler.runtime.host import open_host
from reconciler.runtime.state import hosts
from reconciler.runtime.state.hosts import Presence
from tests.support.activations import run, trail
from tests.support.daemons import beating
from tests.support.model import say


@pytest.mark.parametrize("other_host_runs_it", [True, False])
def test_it_is_reported_held_only_if_no_host_starts_it(
    project, model, clock, monkeypatch, other_host_runs_it
):
    model.script(then=say("Done."))
    project.apply(beating(credentials={"TOKEN": {"secret": "token"}}))
    with open_host(project.home) as host, closing(Worker(host)) as worker:
        with host.database.write() as connection:
            hosts.announce(connection, Presence("other", 1, "0", "running", clock.now(), clock.now()), 86400)
        dispatcher = Dispatcher(host, LocalExecutor(worker))
        assert dispatcher.look() == [] and not trail(project, "held")
        if other_host_runs_it:
            with monkeypatch.context() as elsewhere:
                elsewhere.setenv("GEE_SECRET_TOKEN", "value")
                run(project)
        clock.advance(minutes=2)
        assert dispatcher.look() == []
    assert len(trail(project, "held")) == (0 if other_host_runs_it else 1)
