"""The rule, the share, and the steps of a rollout, as pure decisions."""

import pytest

from benchmarks.rollouts import canary
from reconciler.home.rollouts import Rollout, VersionId
from reconciler.runtime.rollouts.rule import chance_lower, goes_to_canary, verdict
from reconciler.runtime.state.rollouts import Side


@pytest.mark.parametrize("counts", [(0, 0, 0, 0), (0, 5, 5, 0), (3, 4, 16, 4), (9, 1, 2, 6), (0, 30, 0, 0)])
def test_the_chance_is_the_integral_of_the_two_posteriors(counts):
    def density(kept, lost):
        weights = [((step + 0.5) / 4000) ** kept * (1 - (step + 0.5) / 4000) ** lost for step in range(4000)]
        total = sum(weights)
        return [weight / total for weight in weights]

    below = integral = 0
    for ours, theirs in zip(density(*counts[:2]), density(*counts[2:]), strict=True):
        integral, below = integral + theirs * (below + ours / 2), below + ours
    assert chance_lower(*counts) == pytest.approx(integral, abs=1e-4)


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        (Side(0, 5), Side(5, 0), "undo"),
        (Side(0, 4), Side(50, 0), "wait"),
        (Side(0, 9), Side(4, 0), "wait"),
        (Side(1, 4), Side(5, 0), "wait"),
        (Side(1, 5), Side(5, 0), "undo"),
        (Side(0, 5, pending=1), Side(5, 0), "undo"),
        (Side(0, 9, pending=11), Side(0, 13, pending=67), "wait"),
        (Side(24, 5), Side(90, 20), "wait"),
        (Side(24, 6), Side(90, 20), "promote"),
        (Side(24, 6), Side(), "promote"),
        (Side(12, 18), Side(96, 24), "undo"),
        (Side(0, 30), Side(), "wait"),
        # No acceptance has arrived yet, on either side.
        (Side(0, 30, pending=20), Side(0, 40, pending=160), "undo"),
        (Side(0, 10, pending=40), Side(0, 40, pending=160), "wait"),
    ],
)
def test_verdicts(new, old, expected):
    assert verdict(new, old, 30) == expected


@pytest.mark.parametrize("share", [1, 7, 20, 33, 50])
def test_the_share_is_exact_and_has_no_rhythm(share):
    chosen = [piece for piece in range(1000) if goes_to_canary(piece, share, "seed")]
    assert len(chosen) == 10 * share
    assert len({piece % 5 for piece in chosen}) > 1 and len({piece % 2 for piece in chosen}) == 2


def test_the_benchmark_tells_a_harmful_version_from_an_equal_one():
    harmful, equal = ([canary(str(seed), rate, 50).verdict for seed in range(20)] for rate in (0.4, 0.8))
    assert harmful.count("undo") >= 18 and equal.count("undo") <= 2


@pytest.mark.parametrize(
    ("steps", "state", "promoted"),
    [
        ("2", "canary", [1]),
        ("2 3", "canary", [1]),
        ("2 1", "stable", [1]),
        ("2 promote 3", "canary", [1, 2]),
        ("2 promote undo", "undone", [1]),
        ("2 undo promote", "stable", [1, 2]),
        ("2 undo 3", "canary", [1]),
        ("2 undo 1", "stable", [1]),
        ("2 promote 1", "canary", [1, 2]),
        ("2 promote rollback:1", "stable", [1]),
        ("2 undo 3 rollback:2", "canary", [1]),
        ("2 undo at-once:3", "stable", [1, 3]),
    ],
)
def test_steps(steps, state, promoted):
    def version(number):
        return VersionId(int(number), number, {"instructions": number})

    rollout = Rollout("uid", 1, version("1"), (version("1"),), "stable", "")
    for revision, step in enumerate(steps.split(), 2):
        how, _, what = step.rpartition(":")
        if what.isdecimal():
            options = {"gradually": how != "at-once", "by_rollback": how == "rollback"}
            rollout = rollout.changed_to(version(what), revision, "", **options)
        else:
            rollout = getattr(rollout, what)("")
    assert (rollout.state, [kept.number for kept in rollout.promoted]) == (state, promoted)


@pytest.mark.parametrize(
    ("undone", "later", "stays"),
    [
        ({"instructions": "B"}, {"guidance": "B"}, True),
        ({"instructions": "B"}, {"model": "B", "task 2": "A"}, True),
        ({"instructions": "B"}, {"instructions": "C"}, False),
        ({"instructions": "B"}, {"instructions": "A", "guidance": "B"}, False),
        ({"instructions": "B", "guidance": "B"}, {"guidance": "C"}, True),
        ({"instructions": "B", "task 2": "A"}, {"task 2": None}, True),
        ({"instructions": "B", "model": "B"}, {"model": "A"}, False),
        ({"guidance": "B"}, {"instructions": "B"}, True),
        ({"guidance": "B"}, {"guidance": "C"}, False),
        ({"task 1": None}, {"task 2": "A"}, True),
        ({"task 1": None}, {"task 1": "A", "model": "B"}, False),
    ],
)
def test_an_undo_lasts_while_its_change_is_in_git(undone, later, stays):
    def version(number, parts):
        return VersionId(number, str(number), {part: text for part, text in parts.items() if text})

    first = dict.fromkeys(("instructions", "model", "guidance", "task 1"), "A")
    rollout = Rollout("uid", 1, version(1, first), (version(1, first),), "stable", "")
    options = {"gradually": True, "by_rollback": False}
    rollout = rollout.changed_to(version(2, first | undone), 2, "", **options).undo("")
    rollout = rollout.changed_to(version(3, first | undone | later), 3, "", **options)
    assert (rollout.state, rollout.declared.number) == ("undone" if stays else "canary", 3)
