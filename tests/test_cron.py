"""Cron slots across clock changes."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from reconciler.cron import latest_slot, next_slot
from tests.support.daemons import beating, history, status, tick
from tests.support.model import say

NEW_YORK = "America/New_York"
MINUTE = timedelta(minutes=1)


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "night", "expected"),
    [
        ("30 2 * * *", "2026-03-08", ["07:00"]),
        ("30 1 * * *", "2026-11-01", ["05:30"]),
        ("*/30 * * * *", "2026-11-01", ["05:00", "05:30", "06:00", "06:30", "07:00", "07:30"]),
    ],
)
def test_a_night_in_new_york(project, model, clock, cron, night, expected):
    model.script(then=say("Done."))
    clock.moment = at(f"{night}T04:45")
    project.apply(beating(autonomous={"heartbeat_cron": cron}, runtime={"timezone": NEW_YORK}))
    assert status(project)["next_run"] == f"{night}T{expected[0]}:00Z"
    for _ in range(13):
        tick(project)
        clock.advance(minutes=15)
    assert [(one.slot, one.started_at) for one in history(project)] == [
        (f"{night}T{time}:00Z", at(f"{night}T{time}")) for time in expected
    ]


def by_watching_the_clock(minutes, hours, zone, start, end):
    """A minute at a time: a set hour fires when the wall clock first reaches or passes it."""
    fired, furthest = [], start.astimezone(zone).replace(tzinfo=None)
    for moment in (start + n * MINUTE for n in range(1, (end - start) // MINUTE)):
        wall = moment.astimezone(zone).replace(tzinfo=None)
        reached = (
            [furthest + n * MINUTE for n in range(1, (wall - furthest) // MINUTE + 1)] if hours else [wall]
        )
        if any(one.minute in minutes and one.hour in (hours or range(24)) for one in reached):
            fired.append(moment)
        furthest = max(furthest, wall)
    return fired


@pytest.mark.parametrize(
    ("zone", "change"),
    [
        (NEW_YORK, "2026-03-08T07:00"),
        (NEW_YORK, "2026-11-01T06:00"),
        ("Australia/Lord_Howe", "2026-04-04T15:00"),  # By half an hour.
        ("Australia/Lord_Howe", "2026-10-03T15:30"),
        ("America/Santiago", "2026-09-06T04:00"),  # At midnight.
        ("Pacific/Apia", "2011-12-30T10:00"),  # By a whole day.
    ],
)
def test_slots_agree_with_watching_the_clock(zone, change):
    change, day = at(change), timedelta(hours=26)
    for minutes, hours in [((0, 45), ()), ((15, 30), (0, 1, 2)), ((0,), (2, 3))]:
        cron = f"{','.join(map(str, minutes))} {','.join(map(str, hours)) or '*'} * * *"
        fired = by_watching_the_clock(minutes, hours, ZoneInfo(zone), change - day, change + day)
        for moment in (
            change + 15 * n * MINUTE + offset * MINUTE for n in range(-6, 7) for offset in (-0.5, 0)
        ):
            assert next_slot(cron, zone, moment) == min(one for one in fired if one > moment), (cron, moment)
            assert latest_slot(cron, zone, moment) == max(one for one in fired if one <= moment), (
                cron,
                moment,
            )


@pytest.mark.parametrize("zone", ["localtime", "posixrules"])
def test_a_zone_that_each_host_defines_is_refused(project, zone):
    project.declare(beating(runtime={"timezone": zone}))
    assert "differs from host to host" in project.gee("validate").expect(2).err
