"""How long the action takes to install gee on a runner with no cache, beside another release's action.

python -m benchmarks.action_install [--beside REF_OR_FOLDER] [--rounds 3]

Each action's own steps run in turn, and fetch from the index that pip is set up to use. The first
`gee validate` is timed too, since it compiles whatever the install did not.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median
from typing import NamedTuple

from benchmarks import beside
from tests.support.actions import read_yaml

TARGET = 0.25


class Seconds(NamedTuple):
    install: float
    install_cpu: float
    first_validate: float


def timed(command: list[str], folder: str, env: dict[str, str]) -> tuple[float, float]:
    """By the clock, and of CPU."""
    began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[-1]} failed:\n{done.stdout}{done.stderr}")
    return time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def install(release: beside.Release, command: str) -> Seconds:
    steps = read_yaml(release.source / "action.yml")["runs"]["steps"]
    (script,) = (step["run"] for step in steps if step["name"] == "Install gee")
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env |= {"GITHUB_ACTION_PATH": str(release.source), "INPUT_COMMAND": command, "PIP_NO_CACHE_DIR": "1"}
    # A runner's python3 is no virtual environment's.
    env["PATH"] = os.pathsep.join([f"{sys.base_prefix}/bin", env["PATH"]])
    with tempfile.TemporaryDirectory(prefix="gee-runner-") as temp:
        clock, cpu = timed(["bash", "-eo", "pipefail", "-c", script], temp, env)
        validate = [f"{temp}/gee-action/bin/gee", "validate", f"--filename={release.source}/manifests"]
        return Seconds(clock, cpu, timed(validate, temp, env)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    beside.add_argument(parser)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with beside.releases(arguments.beside) as (ours, theirs):
        cases = {
            f"{theirs.name}, for a review": (theirs, "review"),
            "Now, for a review": (ours, "review"),
            "Now, for test, apply or drift": (ours, "test"),
        }
        rounds = [[install(*case) for case in cases.values()] for _ in range(arguments.rounds)]
    medians = [Seconds(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    before, review, _ = medians
    print("| Install | Time | Ratio | CPU | Ratio | The first `gee validate` |\n|---|---|---|---|---|---|")
    for case, took in zip(cases, medians, strict=True):
        print(
            f"| {case} | {took.install:.1f} s | {took.install / before.install:.2f} "
            f"| {took.install_cpu:.1f} s | {took.install_cpu / before.install_cpu:.2f} "
            f"| {took.first_validate:.1f} s |"
        )
    met = review.install <= TARGET * before.install
    print(f"\nThe target for a review, {TARGET}, is {'met' if met else '**missed**'}.")
    sys.exit(not met)


if __name__ == "__main__":
    main()
