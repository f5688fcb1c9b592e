"""The results and the verdict for recorded work."""

import random
from datetime import UTC, datetime

import pytest

from reconciler.operations.testing.comparison import Case, compare, is_significant
from reconciler.operations.testing.conduct import Effect, Feedback, conduct_of, feedback_on
from reconciler.runtime.recording import Call, FilesChanged, Recording, Task
from reconciler.runtime.state.acts import Act

NOW = datetime(2026, 3, 16, tzinfo=UTC)
LABELS = ("bug", "duplicate", "question")


def labels(*names):
    return frozenset(Effect("label", name) for name in names)


def call(tool, verdict="allowed", is_error=False, **arguments):
    return Call("id", tool, arguments, None, verdict, "", is_error)


def recording(*calls, files=()):
    task = Task(NOW, "event", "", {}, {}, "", {}, {"number": 7})
    return Recording(
        [task], calls=list(calls), files=[FilesChanged({"https://example.com/a/b": list(files)})]
    )


def act(kind, outcome, subject="", instead=(), number=7):
    known = {"id": "id", "activation_id": "a", "gee_uid": "g", "at": NOW, "due_at": None, "checked_at": NOW}
    return Act(kind=kind, outcome=outcome, subject=subject, instead=instead, number=number, **known)


KEPT = labels("bug"), Feedback(accepted=labels("bug"))
REPLACED = labels("bug"), Feedback(rejected=labels("bug"), instead=labels("question"))
REMOVED = labels("bug"), Feedback(rejected=labels("bug"))
MIXED = labels("bug", "duplicate"), Feedback(accepted=labels("bug"), rejected=labels("duplicate"))
UNJUDGED = labels("bug"), Feedback()
NOT_NEEDED = object()


@pytest.mark.parametrize(
    ("past", "new", "control", "result"),
    [
        (KEPT, labels("bug"), NOT_NEEDED, "same"),
        (REPLACED, labels("bug"), NOT_NEEDED, "same"),
        (KEPT, labels("duplicate"), labels("bug"), "regressed"),
        (KEPT, labels("duplicate"), labels("question"), "unknown"),
        (KEPT, labels("duplicate"), None, "unknown"),
        (KEPT, labels("bug", "duplicate"), NOT_NEEDED, "changed"),
        (KEPT, None, NOT_NEEDED, "unknown"),
        (REPLACED, labels("question"), labels("bug"), "fixed"),
        (REPLACED, labels("question"), labels("question"), "unknown"),
        (REPLACED, labels("duplicate"), NOT_NEEDED, "changed"),
        (REPLACED, labels("bug", "question"), NOT_NEEDED, "changed"),
        (REMOVED, labels(), labels("bug"), "fixed"),
        (MIXED, labels("bug"), MIXED[0], "fixed"),
        (MIXED, labels("duplicate"), MIXED[0], "regressed"),
        (MIXED, labels(), NOT_NEEDED, "changed"),
        (UNJUDGED, labels(), NOT_NEEDED, "changed"),
    ],
)
def test_each_result_and_when_it_needs_a_control(past, new, control, result):
    def run_controls(places):
        assert places == ([] if control is NOT_NEEDED else [0])
        return dict.fromkeys(places, control)

    assert compare([Case(*past, new)], run_controls) == ([result], "unclear")


@pytest.mark.parametrize(
    ("agreeing", "opposing", "expected"),
    [(0, 0, False), (4, 0, False), (5, 0, True), (6, 1, False), (7, 1, True), (14, 6, False), (15, 5, True)],
)
def test_the_sign_test(agreeing, opposing, expected):
    assert is_significant(agreeing, opposing) is expected


@pytest.mark.parametrize(
    ("control", "verdict"), [(labels("bug"), "worse"), (labels(), "unclear"), (None, "unclear")]
)
def test_a_verdict_falls_if_the_applied_version_slips_elsewhere_or_cannot_be_run(control, verdict):
    cases = [Case(*KEPT, labels())] * 5 + [Case(*KEPT, labels("bug"))]
    found = compare(
        cases, lambda places: {place: labels("bug") if place < 5 else control for place in places}
    )
    assert found == (["regressed"] * 5 + ["same"], verdict)


def verdicts(records, applied, new):
    """Of 200 trials on twenty issues, which are all bugs. Each argument is the chance of that label."""

    def trial(chance):
        def answer(right):
            label = "bug" if chance.random() < right else chance.choice(LABELS[1:])
            return label, recording(call("Label", labels=[label]))

        def case():
            label, past = answer(records)
            judged = (
                act("label", "accepted", label)
                if label == "bug"
                else act("label", "rejected", label, ["bug"])
            )
            return Case(conduct_of(past), feedback_on(past, [judged]), conduct_of(answer(new)[1]))

        cases = [case() for _ in range(20)]
        return compare(cases, lambda places: {place: conduct_of(answer(applied)[1]) for place in places})[1]

    return [trial(random.Random(seed)) for seed in range(200)]


@pytest.mark.parametrize("right", [1 / 3, 1 / 2, 0.8])
@pytest.mark.parametrize("records", [0, 1 / 3, 0.8, 1])
def test_a_model_that_answers_at_random_gets_a_verdict_in_at_most_5_percent(records, right):
    found = verdicts(records, right, right)
    assert found.count("worse") <= 10 and found.count("better") <= 10


def test_a_real_change_shows_through_the_noise():
    assert verdicts(0.9, 0.9, 0.2).count("worse") > 180
    assert verdicts(0.2, 0.2, 0.9).count("better") > 180


def test_conduct_is_labels_kinds_of_post_and_files():
    made = recording(
        call("Label", labels=["Bug"], number=7),
        call("Label", "approved", labels=["old"], number=3),
        call("Label", "denied", labels=["secret"]),
        call("Review", is_error=True),
        call("Comment", "refused", True, body="Words"),
        call("Bash", command="ls"),
        files=["a.py"],
    )
    effects = ["comment", "file a.py in example.com/a/b", "label bug", "label old in #3"]
    assert sorted(map(str, conduct_of(made))) == effects


def test_feedback_comes_from_acts_denials_and_ratings():
    past, comment = recording(call("Label", labels=["Bug"]), call("Comment")), frozenset([Effect("comment")])
    relabelled = [act("label", "rejected", "bug", ["question"]), act("comment", "accepted", "url")]
    assert feedback_on(past, relabelled) == (comment, labels("bug"), labels("question"))
    assert feedback_on(past, relabelled, "rejected") == feedback_on(past, relabelled)
    assert feedback_on(past, relabelled, "accepted") == Feedback(accepted=comment | labels("bug"))
    assert feedback_on(past, relabelled[1:], "rejected") == Feedback(rejected=comment | labels("bug"))
    assert feedback_on(past, [act("comment", "accepted"), act("comment", "rejected")]) == Feedback()
    assert (
        feedback_on(past, [act("label", "pending", "bug"), act("label", "accepted", "bug", number=3)])
        == Feedback()
    )
    denied = recording(call("Label", "refused", True, labels=["bug"]))
    assert feedback_on(denied, []) == Feedback(rejected=labels("bug"))
