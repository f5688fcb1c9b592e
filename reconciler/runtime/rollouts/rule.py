"""The rule that promotes or undoes a canary, and the draw that gives it its share. Pure."""

import random
from math import comb
from typing import Literal

from reconciler.runtime.state.rollouts import Side

FEWEST_OUTCOMES = 5
"""On each side, before a canary can be undone."""
SURE = 0.995
"""It is this high because the rule is asked after every outcome: at 0.95 it would undo many good changes."""
SURE_EARLY = 0.998
"""While pending work could still change the picture, which gives chance more turns to mislead."""
SUSPECT = 0.9
"""With too few outcomes to undo it, a canary that looks this bad is not promoted either."""

Verdict = Literal["undo", "promote", "wait"]


def verdict(new: Side, old: Side, outcomes_wanted: int) -> Verdict:
    chance, enough = chance_worse(new, old), min(new.decided, old.decided) >= FEWEST_OUTCOMES
    among_decided = chance_lower(new.accepted, new.rejected, old.accepted, old.rejected)
    if enough and chance >= (SURE if among_decided >= SURE else SURE_EARLY):
        return "undo"
    if new.decided < outcomes_wanted or (not enough and chance >= SUSPECT):
        return "wait"
    return "promote"


def chance_worse(new: Side, old: Side) -> float:
    """That people reject more of the new version's work.

    A rejection comes within hours, and an acceptance can take a week, so at first both sides seem to be
    rejected every time. Pending work therefore counts as not rejected. Both sides' work is equally old.
    """
    return chance_lower(new.accepted + new.pending, new.rejected, old.accepted + old.pending, old.rejected)


def chance_lower(kept: int, lost: int, other_kept: int, other_lost: int) -> float:
    """P(one rate < the other), exactly, under uniform priors.

    Each posterior is an order statistic of uniform draws, which makes this a hypergeometric tail.
    """
    ours, theirs, lowest = kept + lost + 1, other_kept + other_lost + 1, kept + other_kept + 1
    ways = sum(comb(ours, k) * comb(theirs, lowest - k) for k in range(kept + 1, min(ours, lowest) + 1))
    return ways / comb(ours + theirs, lowest)


def goes_to_canary(piece: int, share: int, seed: str) -> bool:
    """At a share of 20, one of every five pieces does, counted from 0.

    Which one is drawn by chance, or a canary that runs on weekdays would get only Fridays.
    """
    run = piece * share // 100
    first, end = ((number * 100 + share - 1) // share for number in (run, run + 1))
    return piece == random.Random(f"{seed} {run}").randrange(first, end)
