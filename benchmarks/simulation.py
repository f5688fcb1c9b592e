"""Run the seeded simulation of a fleet for a long time: python -m benchmarks.simulation"""

import argparse
import gc
import sys
import time
from collections import Counter

from tests.simulation.runner import Failure, simulate


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000, help="in all")
    parser.add_argument("--length", type=int, default=500, help="the steps of one seed")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--stress", type=float, default=1, help="how much more often rare things happen")
    parser.add_argument("--shrink", type=float, default=60, help="seconds for shortening a failure")
    options = parser.parse_args()
    gc.freeze()
    gc.set_threshold(50_000)
    seeds = range(options.seed, options.seed + max(options.steps // options.length, 1))
    tally, failures = Counter[str](), 0
    for seed in seeds:
        try:
            tally += simulate(seed, options.length, options.stress, options.shrink)
            print(f"seed {seed} is clean, after {time.process_time():.0f} s of CPU", flush=True)
        except Failure as failure:
            failures += 1
            print(failure, flush=True)
    print(f"{len(seeds) * options.length:,} steps; {failures} of {len(seeds)} seeds failed")
    for name, number in sorted(tally.items()):
        print(f"{number:>9,} {name}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
