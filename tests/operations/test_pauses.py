"""Pauses of a Gee, a team and the fleet, which begin and end apart from each other."""

from datetime import timedelta

import pytest

from reconciler import api
from reconciler.actor import Actor, Claims
from reconciler.diagnostics import Forbidden, NotFound
from reconciler.operations.home import Home
from reconciler.operations.pauses import pause, resume
from tests.support.activations import fleet, objective, talker, trail
from tests.support.console import serving
from tests.support.daemons import states, tick
from tests.support.model import call, say
from tests.support.project import team

ANN, BOB, CAT = map(talker, ("ann", "bob", "cat"))
RED = team("red", gees=["ann", "bob"])


def paused(project):
    return " ".join(name for name, state in states(project).items() if state == "paused")


@pytest.mark.usefixtures("database_url", "clock")
def test_ending_one_pause_leaves_the_others(project):
    project.apply(ANN, BOB, CAT, RED)
    for command, expected in (
        ("pause ann", "ann"),
        ("pause --team red", "ann bob"),
        ("pause --all", "ann bob cat"),
        ("resume --all", "ann bob"),
        ("resume --all", "ann bob"),
        ("resume --team red", "ann"),
        ("pause --all", "ann bob cat"),
        ("resume --team red", "ann bob cat"),
        ("resume bob", "ann cat"),
        ("pause --team red", "ann bob cat"),
        ("resume --team red", "ann cat"),
        ("pause --all", "ann bob cat"),
    ):
        project.gee(*command.split()).expect()
        assert paused(project) == expected, command
    assert "Resumed the fleet. Still paused, by another pause: ann." in project.gee("resume", "--all").out
    assert api.resume(team="red").as_json() == [
        {"name": "ann", "paused": True},
        {"name": "bob", "paused": False},
    ]


def test_a_teams_pause_follows_a_rename_and_holds_a_newcomer(project):
    project.apply(ANN, BOB, RED)
    project.gee("pause", "--team", "red").expect()
    blue = team("blue", metadata={"renamed_from": "red"}, gees=["ann", "bob", "cat"])
    project.apply(ANN, BOB, CAT, blue)
    assert paused(project) == "ann bob cat" and "with team blue" in project.gee("status").out
    assert ["with team red" in entry["summary"] for entry in trail(project, "pause")] == [True, True]
    assert "unknown team 'red'" in project.gee("resume", "--team", "red").expect(2).err


def test_a_pause_ends_by_itself_and_never_shortens_another(project, model, clock):
    project.apply(ANN, BOB, RED, objective())
    project.gee("pause", "bob").expect()
    said = project.gee("pause", "--team", "red", "--until", "2h").expect().out
    assert "until 2026-03-16 14:00 UTC. An earlier pause holds bob for longer." in said
    assert api.pause("bob", until=timedelta(hours=1)).as_json() == [{"name": "bob", "paused": True}]
    assert (
        api.pause(team="red", until="2026-03-16T14:00+01:00").as_json()[0]["until"] == "2026-03-16T14:00:00Z"
    )
    assert "until 2026-03-16T14:00:00Z" in project.gee("status").out
    clock.advance(minutes=119)
    assert tick(project) == {}
    clock.advance(minutes=1)
    model.script(say("Done."))
    assert (list(tick(project)), paused(project)) == (["ann"], "bob")


def test_bad_arguments_pause_nothing(project):
    project.apply(ANN, BOB, RED)
    for arguments, said in (
        ("ann --team red", "name one Gee"),
        ("--all --team red", "name one Gee"),
        ("--team rde", "did you mean 'red'"),
        ("ann --until soon", "cannot read"),
        ("ann --until 0m", "past"),
        ("ann --until 2020-01-01", "past"),
        ("ann --until 9999d", "too far off"),
    ):
        assert said in project.gee("pause", *arguments.split()).expect(2).err
    assert paused(project) == ""


@pytest.mark.parametrize("group", [["--all"], ["--team", "red"]])
def test_resuming_a_group_does_not_rerun_a_gee_that_hit_its_cap(project, model, clock, group):
    project.apply(
        talker("ann", autonomous={"max_actions_per_activation": 1}), team("red", gees=["ann"]), objective()
    )
    note = call("Remember", text="A note")
    model.script(note, note)
    assert list(tick(project)) == ["ann"]
    project.gee("pause", *group).expect()
    for _ in ("with a pause", "with none"):
        project.gee("resume", *group).expect()
        assert tick(project) == {}
    project.gee("resume", "ann").expect()
    model.script(say("Done."))
    assert list(tick(project)) == ["ann"]


def test_a_restores_pause_has_no_end_and_is_the_only_one_that_resuming_all_lifts(project, clock):
    project.apply(ANN, BOB, CAT, talker("dan"), RED)
    project.gee("pause", "--team", "red").expect()
    project.gee("pause", "cat").expect()
    project.gee("pause", "--all", "--until", "1h").expect()
    project.gee("resume", "dan").expect()
    project.gee("backup", "saved").expect()
    for file in project.home.glob(".reconciler/runtime.db*"):
        file.unlink()
    assert api.restore("saved").paused_before == ["ann", "bob", "cat"]
    clock.advance(hours=2)
    assert paused(project) == "ann bob cat dan"
    project.gee("resume", "--all").expect()
    assert paused(project) == "ann bob cat"


def test_the_console_and_the_http_api_pause_a_team(project):
    project.apply(ANN, BOB, CAT, RED)
    with serving(project) as served:
        client = served.with_token()
        assert "Pause team" in client.get("/teams/red").text
        assert len(client.post("/api/v1/pause?team=red&until=1d").json()) == 2
        assert "Resume team" in client.get("/teams/red").text and "Resume all" not in client.get("/").text
        client.post("/teams/red/resume")
        assert paused(project) == ""
        client.post("/teams/red/pause")
        assert paused(project) == "ann bob"
        assert [entry["paused"] for entry in client.post("/api/v1/resume?team=red").json()] == [False, False]


def test_a_teams_pause_is_for_those_who_operate_all_of_it(project):
    reach = {"lead": {"teams": ["red"]}, "member": {"gees": ["ann"]}, "outsider": {"gees": ["cat"]}}
    access = [{"role": "operator", "users": [user], "gees": gees} for user, gees in reach.items()]
    project.apply(ANN, BOB, CAT, RED, fleet(access=access))
    lead, member, outsider = (Actor(user, claims=Claims(user)) for user in reach)
    with Home() as home:
        with pytest.raises(NotFound):
            pause(home, outsider, team="red")
        with pytest.raises(Forbidden):
            pause(home, member, team="red")
        pause(home, lead, team="red")
        for attempt in ({"team": "red"}, {"gee": "ann"}):
            with pytest.raises(Forbidden):
                resume(home, member, **attempt)
        resume(home, lead, "ann")
    assert paused(project) == "bob"
