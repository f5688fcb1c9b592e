"""Times `diff --impact` over a million recorded calls: `python -m benchmarks.replay [KEPT_FOLDER]`."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import large_home
from benchmarks.console import against
from benchmarks.fleet import HEADER

GEES, ACTIVATIONS, TURNS, CALLS, RUNS = 1000, 33_334, 10, 3, 3
MOST_SECONDS, MOST_MB = 20, 300
# It reaches every Gee, and needs each command parsed, each path matched and each charge added up.
CHANGE = """\
spec:
  applies_to: all
  call_rules:
    - {deny: [Bash], matching: ["python sum.py --region 1*"]}
    - {ask: [Read], matching: ["reports/week-7*"]}
  resource_limits: {max_cost_usd_per_activation: 0.15}
"""


def replay(scratch: Path) -> tuple[float, float, dict]:
    command = [sys.executable, "-m", "reconciler", "diff", "--impact", "30d", "-o", "json"]
    began = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=scratch, env=large_home.scratch_environment(scratch), stdout=subprocess.PIPE
    )
    printed = json.load(process.stdout)
    _, _, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - began, usage.ru_maxrss / 1024, printed["impact_details"]


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(sys.argv[1] if sys.argv[1:] else temporary)
        if not (scratch / "home").exists():
            large_home.apply_fleet(scratch, GEES)
            # In a process of its own, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(large_home.record, scratch, ACTIVATIONS, TURNS, CALLS, False).result()
        (scratch / "manifests/change.yaml").write_text(
            HEADER.format(kind="Guardrail", name="change") + CHANGE
        )
        seconds, peaks, (details, *_) = zip(*(replay(scratch) for _ in range(RUNS)), strict=True)
        print(f"{details['calls']:,} calls. {details['summary']}.")
        print(
            f"Median: {against(statistics.median(seconds), MOST_SECONDS, 's')};",
            *map("{:.1f}".format, seconds),
        )
        print(f"Peak memory: {against(max(peaks), MOST_MB, 'MB')}")


if __name__ == "__main__":
    main()
