"""A few seeds, and the shortest steps of faults that have been mended."""

import pytest

from tests.simulation import rules
from tests.simulation.actions import COMMENT, LABEL, NOTIFY, step
from tests.simulation.fleet import LIBRARIES
from tests.simulation.runner import Failure, replay, simulate
from tests.simulation.world import Briefed

WORK, POLL = step("work"), step("poll")
ISSUE = step("open_issue", by="owner", plan=(COMMENT,))
RENAME, CORRECT = step("rename_repo", name="acme/store"), step("correct_url", ending="")
APPROVE = step("decide", verdict="approve", which=0)
RESUME = step("resume", role=None)
LOSE = step("lose_database", which=0, restarts=False)
NO_HERALD, ONLY_HELPER = step("pause", role="herald"), step("pause", role="triager")
CANCEL_AND_CLOSE = [POLL, WORK, step("cancel", role="helper"), step("close_item", which=0), POLL]

APPROVED_AND_BACKED_UP = [
    step("open_issue", by="owner", plan=(NOTIFY, COMMENT)),
    *(ONLY_HELPER, POLL, WORK, APPROVE, step("back_up"), WORK),
]

FAULTS = {
    "a restore brings back a used approval": [*APPROVED_AND_BACKED_UP, step("restore", which=0), WORK],
    "a lost database brings back a used approval": [*APPROVED_AND_BACKED_UP, LOSE, RESUME, WORK],
    "a restore forgets an answered issue": [step("back_up"), ISSUE, POLL, WORK, APPROVE, WORK, LOSE],
    "the forge is away while an event waits": [
        *(step("pause", role="helper"), ISSUE, POLL, step("begin_outage", service="forge")),
        *(WORK, step("wait", minutes=2), WORK, step("wait", minutes=5), WORK),
    ],
    "the URL changes while an activation runs": [
        *(ISSUE, POLL, RENAME, step("interrupt", after=4, then=CORRECT), WORK),
    ],
    "the URL changes between a comment and an approval": [
        step("change_gee", role="helper", change={"level": "autonomous", "asks": NOTIFY}),
        step("open_issue", by="owner", plan=(COMMENT, NOTIFY)),
        *(ONLY_HELPER, POLL, WORK, RENAME, CORRECT, APPROVE, WORK, POLL),
    ],
    "a restore brings back an event under an old URL": [
        *(ISSUE, POLL, step("back_up"), RENAME, CORRECT, step("pause", role=None), WORK, LOSE, RESUME, WORK),
    ],
    "a restore brings back a stranger's event": [
        step("open_issue", by="stranger", plan=(COMMENT,)),
        *(POLL, step("back_up"), step("change_fleet", change={"admits": "collaborators"})),
        *(WORK, LOSE, RESUME, WORK),
    ],
    "a new URL is rolled back before any poll": [
        *(ISSUE, POLL, RENAME, CORRECT, WORK, step("roll_back", which=0), POLL),
    ],
    "an older backup is restored, and then a newer one": [
        *(ONLY_HELPER, ISSUE, POLL, WORK, step("back_up"), APPROVE, WORK, step("back_up")),
        *(step("lose_database", which=1, restarts=True), step("restore", which=0)),
    ],
    "an event is answered while it is cancelled, and comes back": [
        step("open_issue", by="stranger", plan=(COMMENT,)),
        *(ONLY_HELPER, POLL, WORK, step("correct_url", ending=".git"), POLL),
        *(step("change_fleet", change={"admits": "collaborators"}), WORK, APPROVE, WORK),
        *(step("roll_back", which=1), POLL),
    ],
    "a restore brings back an approval whose answer retention has dropped": [
        step("open_issue", by="owner", plan=(NOTIFY, COMMENT)),
        *(ONLY_HELPER, POLL, WORK, step("back_up"), APPROVE, WORK, step("wait", minutes=1500), APPROVE, WORK),
        *(step("drop_old_records"), step("restore", which=0)),
    ],
    "a blocked event's issue is closed": [ONLY_HELPER, ISSUE, *CANCEL_AND_CLOSE],
    "a blocked event's pull request is closed": [
        *(ONLY_HELPER, step("open_pull", by="owner", plan=(COMMENT,)), *CANCEL_AND_CLOSE),
    ],
}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_rules_hold(seed):
    tally = simulate(seed, 200, stress=4, shrink_seconds=20)
    assert tally["posts to the forge"] and tally["activations waiting"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stays_mended(fault):
    assert replay([NO_HERALD, *FAULTS[fault]])["events"] == 1


LABELLED = [
    NO_HERALD,
    step("pause", role="helper"),
    step("open_issue", by="owner", plan=(LABEL, COMMENT)),
    POLL,
]
UNLABEL, BACK_UP = step("remove_label", by="owner", which=0), step("back_up")
LATER = [step("wait_long", days=15), POLL, step("wait_long", days=2), step("drop_old_records")]
REJECTIONS = {
    "a lost database": [WORK, BACK_UP, UNLABEL, POLL, LOSE],
    "renames": [WORK, RENAME, step("rename_gee", role="triager"), CORRECT, UNLABEL, ISSUE, POLL, WORK],
    "retention and a restore": [WORK, BACK_UP, UNLABEL, *LATER, step("restore", which=0)],
    "an outage": [WORK, UNLABEL, step("begin_outage", service="forge"), *LATER],
}


@pytest.mark.parametrize("trouble", REJECTIONS)
def test_a_rejection_is_counted_once_after(trouble):
    tally = replay([*LABELLED, *REJECTIONS[trouble]])
    assert (tally["outcomes rejected"], tally["outcomes accepted"]) == (1, 0)


def test_children_get_one_pull_request_each_through_kills_a_lost_database_and_changes_of_mind():
    everywhere = step("choose_libraries", kept=LIBRARIES)
    steps = [NO_HERALD, BACK_UP, everywhere]
    for after in range(3, 18, 2):
        steps += [
            step("kill", after=after, only_in_activations=True),
            WORK,
            APPROVE,
            step("wait", minutes=20),
            POLL,
        ]
    steps += [step("rename_gee", role="triager"), LOSE, RESUME, WORK, APPROVE, WORK, POLL]
    steps += [step("choose_libraries", kept=()), WORK, everywhere, WORK]
    steps += [step("review_library", merges=False, which=0), POLL]
    tally = replay(steps)
    assert tally["children done"] == len(LIBRARIES) and tally["kills"] >= 3


def test_a_child_can_be_retried_though_the_record_of_its_closed_pull_request_is_lost():
    closing = [WORK, step("review_library", merges=False, which=0), POLL]
    steps = [NO_HERALD, step("remove_or_add_helper"), BACK_UP, step("choose_libraries", kept=LIBRARIES[:1])]
    assert (
        replay([*steps, *closing, LOSE, step("choose_libraries", kept=LIBRARIES[:1])])["children done"] == 1
    )


def test_a_question_is_answered_and_an_endless_replier_is_answered_three_times():
    asking = [step("open_unclear_issue", by=by) for by in ("stranger", "owner")]
    replying = [step("reply", which=0), POLL, WORK] * 4
    tally = replay(
        [NO_HERALD, step("pause", role="helper"), *asking, POLL, WORK, WORK, APPROVE, WORK, *replying]
    )
    assert tally["answers heard"] and tally["posts to the forge"] == 2 + 3


def test_a_failure_names_its_seed_and_its_shortest_steps(monkeypatch):
    def nobody_works(world):
        return [briefed.event.name for briefed in world.new(Briefed)]

    steps = [step("pause", role="helper"), ISSUE, RESUME, POLL, step("wait", minutes=1), WORK, APPROVE, WORK]
    monkeypatch.setattr(rules, "RULES", [nobody_works])
    monkeypatch.setattr("tests.simulation.runner.steps_of", lambda *arguments: steps)
    with pytest.raises(Failure, match="seed 7 breaks nobody_works") as raised:
        simulate(7, len(steps))
    assert raised.value.steps == [ISSUE, POLL, WORK]
    assert str(raised.value).endswith("    step('poll'),\n    step('work'),\n])")


def test_a_canary_is_undone_and_another_promoted_through_all_that_can_happen_to_a_fleet():
    second, rename, scale = step("second_daemon"), step("rename_gee", role="triager"), step("scale_triager")
    pair = [ISSUE, ISSUE, POLL, step("interrupt", after=3, then=second), WORK, second, step("rate_work")]
    restored = [step("back_up"), *pair, step("restore", which=0)]
    quiet = [NO_HERALD, step("pause", role="helper")]
    tally = replay(
        [
            *(*quiet, step("change_prompt", prompt=1), *pair, rename, *pair, scale, *restored, *pair, *pair),
            *(step("send_notices"), LOSE, RESUME, *quiet, rename, scale, *pair),
            *(step("change_prompt", prompt=2), scale, *pair * 7),
        ]
    )
    assert tally["canaries that became undone"] == tally["canaries that became stable"] == 1
