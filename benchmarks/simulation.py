"""Run the seeded simulation of a fleet for a long time: python -m benchmarks.simulation"""

import argparse
import gc
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import pytest

from tests.simulation.faults import FAULTS
from tests.simulation.runner import Failure, simulate


class SeedResult(NamedTuple):
    tally: Counter[str]
    failure: str | None
    cpu_seconds: float


def run_seed(options: argparse.Namespace, seed: int) -> SeedResult:
    began = time.process_time()
    with pytest.MonkeyPatch.context() as patch:
        for fault in options.fault:
            FAULTS[fault](patch)
        try:
            tally, failure = simulate(seed, options.length, options.stress, options.shrink), None
        except Failure as error:
            tally, failure = Counter(), str(error)
    return SeedResult(tally, failure, time.process_time() - began)


def collect_garbage_seldom() -> None:
    gc.freeze()
    gc.set_threshold(50_000)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000, help="in all")
    parser.add_argument("--length", type=int, default=500, help="the steps of one seed")
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--stress", type=float, default=1, help="how much more often rare things happen")
    parser.add_argument("--shrink", type=float, default=60, help="seconds for shortening a failure")
    parser.add_argument("--jobs", type=int, default=1, help="seeds at once, each in a process")
    parser.add_argument("--fault", choices=FAULTS, action="append", default=[], help="put an old fault back")
    options = parser.parse_args()
    if min(options.steps, options.length, options.jobs) < 1:
        parser.error("--steps, --length and --jobs must be at least 1")
    seeds = range(options.seed, options.seed + max(options.steps // options.length, 1))
    tally, failures, cpu_seconds = Counter[str](), 0, 0.0
    with ProcessPoolExecutor(options.jobs, initializer=collect_garbage_seldom) as pool:
        for seed, result in zip(seeds, pool.map(partial(run_seed, options), seeds), strict=True):
            print(result.failure or f"seed {seed} is clean", flush=True)
            tally += result.tally
            failures += result.failure is not None
            cpu_seconds += result.cpu_seconds
    steps = len(seeds) * options.length
    print(f"{steps:,} steps in {cpu_seconds:.0f} s of CPU; {failures} of {len(seeds)} seeds failed")
    for name, number in sorted(tally.items()):
        print(f"{number:>9,} {name}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
