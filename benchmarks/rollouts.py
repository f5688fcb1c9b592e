"""How often the rule for canaries is wrong: `python -m benchmarks.rollouts [RUNS]`.

Work arrives at random, is shared out by the product's own draw, and is judged by the product's own rule after
every outcome. A rejection comes after 6 hours on average. An acceptance comes after 3 days on average, or
after 7 days at the latest, as a label's does. A tenth of the work is ignored.
"""

import heapq
import random
import sys
from collections import Counter
from statistics import median
from typing import NamedTuple

from reconciler.resources.gee import RolloutSpec
from reconciler.runtime.rollouts import rule
from reconciler.runtime.state.rollouts import Side

OLD_RATE, IGNORED = 0.8, 0.1
TARGETS = {0.8: "at most 5%", 0.6: "", 0.4: "at least 90%"}
PIECES_A_DAY = (5, 50, 500)


class Result(NamedTuple):
    verdict: str
    days: float
    canary_pieces: int


def fate(chance: random.Random, rate: float) -> tuple[str, float]:
    """A piece of work's outcome, and the days until it is known."""
    if chance.random() < IGNORED:
        return "ignored", 14
    if chance.random() < rate:
        return "accepted", min(chance.expovariate(1 / 3), 7)
    return "rejected", chance.expovariate(4)


def canary(seed: str, new_rate: float, pieces_a_day: int) -> Result:
    """Until the rule decides. Nobody steps in, even when asked."""
    chance, settings = random.Random(seed), RolloutSpec()
    counts = {True: Counter[str](), False: Counter[str]()}
    coming: list[tuple[float, bool, str]] = []
    now, piece = 0.0, 0
    while True:
        now += chance.expovariate(pieces_a_day)
        while coming and coming[0][0] <= now:
            at, is_new, outcome = heapq.heappop(coming)
            counts[is_new].update({"pending": -1, outcome: 1})
            new, old = Side(**counts[True]), Side(**counts[False])
            if (verdict := rule.verdict(new, old, settings.outcomes)) != "wait":
                return Result(verdict, at, new.pieces)
        is_new = rule.goes_to_canary(piece, settings.share, seed)
        outcome, delay = fate(chance, new_rate if is_new else OLD_RATE)
        counts[is_new].update(pending=1, pieces=1)
        heapq.heappush(coming, (now + delay, is_new, outcome))
        piece += 1


def main() -> int:
    runs, missed = int(sys.argv[1]) if len(sys.argv) > 1 else 2000, False
    print(f"{runs:,} runs each. The old version's rate is {OLD_RATE}. Days and pieces are medians.")
    for rate, target in TARGETS.items():
        for pace in PIECES_A_DAY:
            results = [canary(f"{rate} {pace} {number}", rate, pace) for number in range(runs)]
            undone = sum(result.verdict == "undo" for result in results) / runs
            missed |= (rate == OLD_RATE and undone > 0.05) or (rate == 0.4 and undone < 0.9)
            print(
                f"new rate {rate}, {pace:>3} pieces a day: {undone:6.1%} undone; "
                f"decided after {median(result.days for result in results):4.1f} days "
                f"and {median(result.canary_pieces for result in results):3.0f} canary pieces  {target}",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
