"""With an old fault put back, its shortest steps break the rule that tells of it, and without it none."""

import pytest

from tests.simulation import faults
from tests.simulation.actions import COMMENT, step
from tests.simulation.runner import Failure, replay

WORK, POLL, RESUME = step("work"), step("poll"), step("resume", role=None)
BACK_UP, RESTORE = step("back_up"), step("restore", which=0)
LOSE = step("lose_database", which=0, restarts=False)
APPROVE = step("decide", verdict="approve", which=0)
ISSUE = [step("pause", role="helper"), step("open_issue", by="owner", plan=(COMMENT,)), POLL]
OUTAGE, LATER = step("begin_outage", service="forge"), step("wait", minutes=121)

CASES = {
    "a restore brings back a used approval": (
        [faults.restore_forgets],
        [WORK, APPROVE, BACK_UP, WORK, RESTORE, WORK],
        "nothing_is_posted_twice",
    ),
    "a lost database brings back a used approval": (
        [faults.restore_forgets],
        [WORK, APPROVE, BACK_UP, WORK, LOSE, RESUME, WORK],
        "nothing_is_posted_twice",
    ),
    "a lost database pauses nothing": (
        [faults.loss_does_not_pause],
        [BACK_UP, LOSE],
        "a_lost_database_pauses_every_gee",
    ),
    "a restore forgets an answered issue": (
        [faults.restore_forgets, faults.markers_need_the_database],
        [step("pause", role="herald"), ISSUE[0], BACK_UP, *ISSUE[1:], WORK, RESTORE, POLL, WORK],
        "an_event_gets_one_comment",
    ),
    "a lost database forgets an answered issue": (
        [faults.markers_need_the_database],
        [BACK_UP, *ISSUE, WORK, LOSE, RESUME, ISSUE[0], POLL, WORK],
        "an_event_gets_one_comment",
    ),
    "a short outage fails an event": (
        [faults.outage_is_a_failure],
        [*ISSUE, OUTAGE, *[WORK, LATER] * 3],
        "only_what_needs_a_person_is_blocked",
    ),
    "a long outage uses up an event's tries": (
        [faults.outage_is_an_interruption],
        [*ISSUE, OUTAGE, *[WORK, LATER] * 12],
        "only_what_needs_a_person_is_blocked",
    ),
}


@pytest.mark.parametrize(("put_back", "steps", "rule"), CASES.values(), ids=CASES)
def test_a_rule_catches_the_fault(monkeypatch, put_back, steps, rule):
    replay(steps, finish=False)
    for fault in put_back:
        fault(monkeypatch)
    with pytest.raises(Failure) as raised:
        replay(steps, finish=False)
    assert raised.value.rule == rule, raised.value
