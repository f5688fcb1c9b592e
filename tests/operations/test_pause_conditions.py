"""Pauses that follow earlier ones, end by themselves, or are not the caller's to end."""

from contextlib import closing

import pytest

from reconciler import api
from reconciler.actor import Actor, Claims
from reconciler.daemon.dispatch import Dispatcher
from reconciler.daemon.executors import LocalExecutor, Worker
from reconciler.diagnostics import Forbidden
from reconciler.operations.access import scope_of
from reconciler.operations.home import Home
from reconciler.operations.pauses import pause, resume
from reconciler.operations.status import under_way
from reconciler.runtime.host import open_host
from reconciler.runtime.scheduler.heartbeats import GRACE
from tests.support.activations import fleet, talker
from tests.support.daemons import beating, states, tick
from tests.support.model import say
from tests.support.project import team


def test_a_pause_with_an_end_holds_after_an_earlier_one_was_resumed(project, clock):
    project.apply(talker("ann"), team("red", gees=["ann"]))
    for target in ({"gee": "ann"}, {"team": "red"}, {"everyone": True}):
        api.pause(**target)
        api.resume(**target)
        assert api.pause(**target, until="1h").as_json()[0]["paused"], target
        clock.advance(hours=1)
        assert states(project)["ann"] != "paused"


def test_a_slot_in_a_pause_that_ended_by_itself_is_missed(project, model, clock):
    model.script(then=say("Done."))
    project.apply(beating(), beating("skipper", runtime={"missed_runs": "skip"}))
    tick(project)
    clock.advance(hours=1)
    with open_host(project.home) as host, closing(Worker(host)) as worker:
        scheduler = Dispatcher(host, LocalExecutor(worker))
        api.pause(everyone=True, until=2 * GRACE)
        for _ in range(2):  # With a longer gap between looks, the slot would be missed anyway.
            assert scheduler.look() == []
            clock.advance(seconds=GRACE.total_seconds())
        assert [job.gee_name for job in scheduler.look()] == ["fixer"]


def test_a_teams_gees_are_counted_as_paused(project):
    project.apply(*map(talker, ("ann", "bob", "cat")), team("red", gees=["ann", "bob"]))
    api.pause(team="red")
    api.resume("bob")
    with Home() as home:
        assert under_way(scope_of(home, Actor.local()))["paused"] == {"ann"}


def test_a_gees_operator_cannot_free_it_from_the_fleets_pause_or_decide_for_an_empty_team(project):
    access = [
        {"role": "viewer", "users": ["kim"]},
        {"role": "operator", "users": ["kim"], "gees": {"gees": ["ann"]}},
    ]
    project.apply(talker("ann"), team("empty"), fleet(access=access))
    api.pause(everyone=True)
    kim = Actor("kim", claims=Claims("kim"))
    with Home() as home:
        with pytest.raises(Forbidden, match="whole fleet is paused"):
            resume(home, kim, "ann")
        with pytest.raises(Forbidden, match="pause of team empty"):
            pause(home, kim, team="empty")
    assert states(project) == {"ann": "paused"}
