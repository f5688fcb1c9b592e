"""What 10,000 idle Gees cost the daemon, and how soon a due one starts: `python -m benchmarks.soak_idle`."""

import argparse
import statistics
import tempfile
import time
from datetime import datetime
from pathlib import Path

from benchmarks.soak_rig import Rig, cpu_seconds, megabytes, quiet_zone
from tests.support.gitea import eventually
from tests.support.model import ScriptedModel, say
from tests.support.project import gee, limits, resource, team

TEAMS = 50
APPLIES, PROBES = 5, 4


def declare(rig: Rig, gees: int) -> None:
    """Half are workers with a ten-minute heartbeat and nothing to do. Half have a cron line for the night."""
    for group in range(TEAMS):
        members = []
        for n in range(group, gees, TEAMS):
            worker = {"worker_mode": True, "heartbeat_interval_seconds": 600}
            nightly = {"heartbeat_cron": f"{n // 2 % 60} {n // 120 % 6} * * *"}
            waking = {"level": "autonomous", **(worker if n % 2 else nightly)}
            text = f"Read the figures of region {n}, and explain each large move. " * 4
            members.append(gee(f"gee-{n}", teams=[f"team-{group}"], instructions=text, autonomous=waking))
        rig.declare(f"team-{group}", team(f"team-{group}", guardrails={"never_do": ["Publish"]}), *members)
    unassigned = resource("Objective", "someday", title="Some day")
    rig.declare("fleet", resource("Fleet", "idle", timezone=quiet_zone()), unassigned)


def measure(rig: Rig, model: ScriptedModel, seconds: int) -> None:
    daemon = rig.start_daemon()
    try:
        eventually(lambda: "revision 1" in rig.log.read_text(), "the daemon", 600)
        time.sleep(5)
        before = cpu_seconds(daemon)
        time.sleep(seconds)
        share = (cpu_seconds(daemon) - before) / seconds
        print(f"start-up: {before:.1f} s of CPU")
        print(f"idle: {share:.2%} of a core, {megabytes(daemon):.0f} MB, {len(model.requests)} model calls")

        waking = {"level": "autonomous", "heartbeat_interval_seconds": 3}
        often = limits(max_activations_per_hour=999)
        for edition in range(APPLIES):
            rig.declare("probe", gee("probe", role=f"Probe {edition}", autonomous=waking, guardrails=often))
            rig.gee("apply", "--quiet")
            model.wait_for_requests(len(model.requests) + PROBES, timeout=600)
            print(f"after apply {edition + 1}: {megabytes(daemon):.0f} MB")
    finally:
        daemon.terminate()
        daemon.wait()
    # The first slot is whenever the daemon first sees the Gee.
    delays = [
        (one.started_at - datetime.fromisoformat(one.slot or "")).total_seconds() for one in rig.history()[1:]
    ]
    median = statistics.median(delays)
    print(f"from slot to start, {len(delays)} times: median {median:.2f} s, longest {max(delays):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gees", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=180)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ScriptedModel(then=say("Done.")) as model:
        rig = Rig(Path(folder), model.env)
        declare(rig, options.gees)
        rig.gee("apply", "--quiet")
        measure(rig, model, options.seconds)


if __name__ == "__main__":
    main()
