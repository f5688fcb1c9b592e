"""How much a home keeps is the home's own setting, whoever runs a command."""

import pytest

from reconciler.home import retention
from reconciler.home.store import Store
from tests.support.activations import fleet, run, talker, trail
from tests.support.daemons import tick
from tests.support.model import say
from tests.support.project import gee


def revise(project, times, *others):
    for number in range(times):
        project.declare(gee("ann", role=f"Role {number}"), *others)
        project.gee("apply").expect()
    return len(Store(project.home).numbers())


@pytest.mark.parametrize("other_shell", ["", "2"])
def test_another_shell_drops_no_revision_that_the_home_keeps(project, monkeypatch, other_shell):
    monkeypatch.setattr(retention, "DEFAULT_REVISIONS", 2, raising=False)
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "5")
    revise(project, 4)
    monkeypatch.setenv("GEE_HISTORY_LIMIT", other_shell)
    project.gee("rollback").expect()
    assert (len(Store(project.home).numbers()), revise(project, 2)) == (5, 5)


def test_a_longer_history_from_before_the_limit_was_recorded_stays(project, monkeypatch):
    revise(project, 4)
    monkeypatch.setattr(retention, "DEFAULT_REVISIONS", 2)
    assert revise(project, 2) == 4


def test_the_longer_of_the_field_and_the_variable_holds(project, monkeypatch):
    settings = fleet(retention={"revisions": 3})
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "2")
    assert revise(project, 4, settings) == 3
    monkeypatch.setenv("GEE_HISTORY_LIMIT", "4")
    assert revise(project, 3, settings) == 4


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ({}, {"days": 7}, 3),
        ({"days": 90}, {}, 3),
        ({"revisions": 9}, {"revisions": 8, "days": 60}, 3),
        ({}, {"days": 30, "revisions": 51}, 1),
    ],
)
def test_shortening_retention_is_wider(project, before, after, code):
    project.apply(fleet(retention=before), gee("ann"))
    project.declare(fleet(retention=after), gee("ann"))
    assert "retention" in project.gee("diff", "--fail-on-widening").expect(code).out


@pytest.mark.parametrize("by_variable", [True, False])
def test_a_tick_from_any_shell_keeps_the_same_days(project, model, clock, monkeypatch, by_variable):
    model.script(then=say("Done."))
    project.apply(talker(), *([] if by_variable else [fleet(retention={"days": 90})]))
    monkeypatch.setenv("GEE_RETENTION_DAYS", "90" if by_variable else "2")
    run(project)
    tick(project)
    monkeypatch.delenv("GEE_RETENTION_DAYS")
    clock.advance(days=89)
    assert tick(project) == {} and trail(project)
    clock.advance(days=2)
    assert tick(project) == {} and not trail(project)


def test_usage_says_how_far_back_the_records_go(project, model, clock):
    model.script(then=say("Done."))
    project.apply(talker())
    run(project)
    clock.advance(days=40)
    tick(project)
    assert "2026-03-16T12:00:00Z" in project.gee("usage", "--since", "90d").expect().err
    assert not project.gee("usage", "--since", "39d").expect().err
