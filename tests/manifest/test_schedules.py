"""A schedule runs as it reads, or its author is told."""

from datetime import UTC, datetime

import pytest

from tests.support.daemons import beating, status
from tests.support.findings import warnings
from tests.support.project import gee, resource


@pytest.mark.parametrize(
    ("cron", "first"),
    [
        ("0 9-9 * * *", "01-01T09:00"),
        ("5-05 3,9-9/1 * * *", "01-01T03:05"),
        ("0 9 * * MON-mon", "01-05T09:00"),
        ("0 9 * * 7-0", "01-04T09:00"),
        ("0 9 * * 0-7", "01-01T09:00"),
        ("0 9 * * 1-1#2", "01-12T09:00"),
        ("0 9 3-3 mar-3 *", "03-03T09:00"),
    ],
)
def test_a_range_of_one_value_is_that_value(project, clock, cron, first):
    clock.moment = datetime(2026, 1, 1, 0, 30, tzinfo=UTC)
    project.apply(beating(autonomous={"heartbeat_cron": cron}), flags=["--strict"])
    assert status(project)["next_run"] == f"2026-{first}:00Z"


@pytest.mark.parametrize(
    ("cron", "said"),
    [
        ("*/90 * * * *", "not every 90 minutes"),
        ("*/45 * * * *", "not every 45 minutes"),
        ("0 */5 * * *", "not every 5 hours"),
        ("0 9 */7 * *", "not every 7 days"),
        ("0 9 1 */5 *", "not every 5 months"),
        ("0 9-17/30 * * *", "only at its start"),
        ("0 9 1-7 * mon", "either"),
        ("0 9 31 jan,apr *", "never runs in apr"),
    ],
)
def test_a_schedule_that_misleads_gets_a_warning_where_it_is_written(project, cron, said):
    template = resource("GeeTemplate", "base", autonomous={"level": "autonomous", "heartbeat_cron": cron})
    objective = resource("Objective", "sweep", title="Sweep", schedule=cron, assign="all")
    found = warnings(project, template, gee("w", extends=["base"], replicas=3), objective)
    assert len(found) == 2 and all(said in one for one in found), found


@pytest.mark.parametrize(
    "cron", ["*/15 */6 * */3 *", "0 */24 * * *", "0 0-20/5 * * *", "0 22-4/2 ? * mon#1", "0 9 L feb *"]
)
def test_a_schedule_that_runs_as_it_reads_gets_none(project, cron):
    assert warnings(project, beating(autonomous={"heartbeat_cron": cron})) == []


def test_a_heartbeat_that_its_level_turns_off_gets_a_note(project):
    project.declare(gee("ann", autonomous={"heartbeat_cron": "0 9 * * *"}))
    (note,) = project.gee("validate", "--strict", "-o", "json").expect(0).json["notes"]
    assert "its level is none" in note["message"]
