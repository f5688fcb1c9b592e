"""Spend by group and by month, and monthly pools."""

import csv
import io

import pytest

from tests.support.activations import fleet, run, talker
from tests.support.daemons import beating, status, tick
from tests.support.model import say
from tests.support.project import resource, team

# A dollar for each call: a million tokens in would not fit, so the price is in the output.
PRICED = {"flat": {"id": "claude-sonnet-5-5", "usd_per_mtok": {"input": 0, "output": 1000}}}
DOLLAR = say("Done.").but(output_tokens=1000)


def spender(name="fixer", **spec):
    return talker(name, model="flat", **spec)


def rows(project, *flags):
    return {
        one["name"]: one["cost_usd"]
        for one in project.gee("usage", *flags, "-o", "json").expect().json["rows"]
    }


def test_spend_stays_with_its_team_and_its_day_after_retention(project, model, clock, database_url):
    model.script(then=DOLLAR)
    settings = fleet(models=PRICED, timezone="Asia/Kolkata", retention={"days": 2})
    launch = resource("Endeavor", "launch", teams=["red"])
    project.apply(
        settings, launch, team("red"), team("blue"), spender(teams=["red", "blue"]), spender("solo")
    )
    run(project)
    run(project, name="solo")
    clock.advance(hours=7)  # 00:30 on the 17th, there
    launch["spec"]["teams"] = ["rose"]
    project.apply(
        settings,
        launch,
        team("rose", metadata={"renamed_from": "red"}),
        team("blue"),
        spender(teams=["blue"]),
        spender("solo"),
    )
    run(project)
    clock.advance(days=15)
    run(project)

    def everything():
        return {
            by: rows(project, "--by", by, "--month", "2026-03")
            for by in ("gee", "team", "endeavor", "model", "day")
        }

    expected = {
        "gee": {"fixer": 2, "solo": 1},
        "team": {"blue": 2, "rose": 1, "(none)": 1},
        "endeavor": {"launch": 1, "(none)": 2},
        "model": {"claude-sonnet-5-5": 3},
        "day": {"2026-03-16": 2, "2026-03-17": 1},
    }
    assert {by: {k: v for k, v in found.items() if v} for by, found in everything().items()} == expected
    before = everything()
    tick(project)
    assert len(project.gee("activations", "-o", "json").json) == 1 and everything() == before
    assert rows(project, "--month") == rows(project, "--month", "2026-04") == {"fixer": 1}
    assert rows(project, "--month", "solo") == {}
    assert rows(project, "--since", "2026-03-01", "--until", "2026-03-16T18:30") == {"fixer": 1, "solo": 1}

    project.gee("backup", "../kept.tar.gz").expect()
    project.gee("restore", "../kept.tar.gz").expect()
    assert everything() == before


def test_csv_has_numbers_as_numbers_and_names_as_text(project, model):
    name = '=HYPERLINK("x"),;@SUM(A1)'
    project.apply(fleet(models={name: {"usd_per_mtok": {"input": 0, "output": 0.5}}}), talker(model=name))
    model.script(say("Done."))
    run(project)
    found = list(csv.DictReader(io.StringIO(project.gee("usage", "--by", "model", "-o", "csv").expect().out)))
    assert (found[0]["model"], found[0]["cost_usd"]) == ("'=HYPERLINK(\"x\"),;'@SUM(A1)", "0.000010")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--month", "2026-3"], "such as 2026-03"),
        (["--month", "--since", "1d"], "leave out --since"),
        (["--until", "7d"], "earlier --since"),
        (["--until", "soon"], "--until cannot read"),
    ],
)
def test_a_period_that_makes_no_sense_is_refused(project, flags, said):
    project.apply(talker())
    assert said in project.gee("usage", *flags).expect(2).err


@pytest.mark.parametrize("holder", ["Fleet", "Team/red", "Endeavor/launch"])
def test_a_monthly_pool_outlasts_days_and_retention(project, model, clock, database_url, holder):
    def apply(cap, members=("fixer", "other")):
        caps = {
            name: {"shared_max_cost_usd_per_month": cap} if name == holder else {}
            for name in ("Fleet", "Team/red", "Endeavor/launch")
        }
        project.apply(
            fleet(models=PRICED, retention={"days": 2}, **caps["Fleet"]),
            team("red", gees=list(members), **caps["Team/red"]),
            resource("Endeavor", "launch", teams=["red"], **caps["Endeavor/launch"]),
            beating(model="flat"),
            spender("other"),
        )

    model.script(then=DOLLAR)
    apply(2.1)
    run(project, name="other")
    clock.advance(days=5)
    apply(2.1, members=["fixer"])  # What it spent as a member still counts.
    assert tick(project) == {"fixer": "heartbeat"}
    clock.advance(days=1)
    (stopped,) = project.gee("tick", "-o", "json").json
    assert stopped["status"] == "stopped" and f"the monthly pool of {holder} is $2.10" in stopped["reason"]
    assert project.gee("usage", "--month", "-o", "json").json["monthly_pools"] == [
        {"name": holder, "month_usd": 2, "cap_usd": 2.1}
    ]

    clock.advance(days=2)
    assert tick(project) == {} and status(project)["next_run"] == "2026-04-01T00:00:00Z"
    clock.advance(days=8)
    assert [one["status"] for one in project.gee("tick", "-o", "json").json] == ["done"]


def month_so_far(project):
    return [pool["month_usd"] for pool in project.gee("usage", "--month", "-o", "json").json["monthly_pools"]]


@pytest.mark.usefixtures("database_url")
def test_a_restore_keeps_spend_of_which_only_totals_are_left(project, model, clock):
    model.script(then=DOLLAR)
    project.apply(fleet(models=PRICED, retention={"days": 2}, shared_max_cost_usd_per_month=9), spender())
    run(project)
    project.gee("backup", "../fleet.tar.gz").expect()
    for hours in (25, 5, 1):
        clock.advance(hours=hours)
        run(project)
    clock.advance(hours=45)  # So that a part of the second day is dropped.
    tick(project)
    before = month_so_far(project)
    project.gee("restore", "../fleet.tar.gz").expect()
    assert month_so_far(project) == before and 4 <= before[0] < 5


def test_a_new_pool_counts_what_a_former_member_spent_in_the_team(project, model, clock):
    model.script(then=DOLLAR)
    others = fleet(models=PRICED), spender(), spender("other")
    project.apply(team("red", gees=["fixer", "other"]), *others)
    spent = run(project, name="other")["cost_usd"]
    project.apply(team("red", gees=["fixer"], shared_max_cost_usd_per_month=5), *others)
    spent += run(project)["cost_usd"]
    assert month_so_far(project) == [pytest.approx(spent)]
