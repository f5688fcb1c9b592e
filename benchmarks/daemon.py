"""What the daemon costs, with real processes and a scripted model. It prints a Markdown table.

python -m benchmarks.daemon [cost] [idle] [cluster]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path

import psutil
import psycopg

from benchmarks.soak_rig import Rig, cpu_seconds, megabytes, quiet_zone
from tests.support.gitea import eventually
from tests.support.model import Reply, Request, ScriptedModel, say
from tests.support.postgres import Postgres
from tests.support.project import gee, limits, resource, team

TEAMS, BUSY = 50, 40
STRETCHES = 7
IDLE_SECONDS, APPLIES = 30, 5
AT_ONCE, CLUSTER_SECONDS = 8, 30
MOST_TRANSACTIONS = 35


def row(case: str, result: str, target: str = "", met: bool = True) -> str:
    return f"| {case} | {result} | {target} | {('met' if met else '**missed**') if target else ''} |"


def declare_idle(rig: Rig, gees: int, at_once: int = AT_ONCE) -> None:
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
    fleet = resource("Fleet", "bench", timezone=quiet_zone(), max_concurrent_activations=at_once)
    rig.declare("fleet", fleet, resource("Objective", "someday", title="Some day"))


def declare_busy(rig: Rig, gees: int, seconds: int, role: str = "Busy") -> None:
    """Each activation makes three model calls: priming, the answer, and reflection."""
    spec = {
        "role": role,
        "autonomous": {"level": "autonomous", "heartbeat_interval_seconds": seconds},
        "guardrails": limits(max_activations_per_hour=9999, max_cost_usd_per_day=9999),
        "runtime": {"sandbox": "unconfined"},  # The host refuses that, so no sandbox is started.
    }
    rig.declare("busy", *(gee(f"busy-{n}", **spec) for n in range(gees)))


@contextmanager
def daemon(rig: Rig, host: str = "one") -> Iterator[psutil.Process]:
    process = rig.start_daemon(GEE_HOST_NAME=host)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def transactions(url: str) -> int:
    query = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = current_database()"
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def activation_cost(rig: Rig, model: ScriptedModel, postgres: Postgres | None) -> tuple[float, float]:
    """Milliseconds of the daemon's CPU, and transactions, while it starts about eight a second."""

    def reading() -> tuple[float, int, int]:
        count = transactions(rig.environ["GEE_DATABASE_URL"]) if postgres else 0
        return cpu_seconds(process), count, len(model.requests)

    costs, counts = [], []
    with daemon(rig) as process:
        model.wait_for_requests(len(model.requests) + 2 * BUSY, timeout=600)
        for _ in range(STRETCHES):
            before = reading()
            model.wait_for_requests(len(model.requests) + BUSY, timeout=600)
            seconds, count, activations = (now - was for now, was in zip(reading(), before, strict=True))
            costs.append(1000 * seconds / activations)
            counts.append(count / activations)
    return statistics.median(costs), statistics.mean(counts)


def cost(scratch: Path) -> Iterator[str]:
    found = {}
    with ScriptedModel(then=say("Done.")) as model, closing(Postgres()) as server:
        for database, postgres in (("SQLite", None), ("Postgres", server)):
            for gees in (100, 10_000):
                rig = Rig(scratch / f"{database}-{gees}", model.env)
                rig.environ |= {"GEE_DATABASE_URL": postgres.database()} if postgres else {}
                declare_idle(rig, gees - BUSY)
                declare_busy(rig, BUSY, 5)
                rig.gee("apply", "--quiet")
                found[gees] = activation_cost(rig, model, postgres)
            (small, count), (large, _) = found[100], found[10_000]
            yield row(f"An activation's CPU, on {database}", f"{small:.0f} ms")
            if postgres:
                yield row(
                    "Its transactions", f"{count:.0f}", str(MOST_TRANSACTIONS), count <= MOST_TRANSACTIONS
                )
            result = f"{large:.0f} ms, {large / small:.2f} times"
            yield row("Its CPU at 10,000 Gees", result, "the same", large <= small * 1.05)


def idle(scratch: Path) -> Iterator[str]:
    """Then ten more Gees wake every three seconds, while applies edit them."""
    with ScriptedModel(then=say("Done.")) as model:
        rig = Rig(scratch / "idle", model.env)
        declare_idle(rig, 10_000, at_once=20)
        rig.gee("apply", "--quiet")
        with daemon(rig) as process:
            eventually(lambda: "revision 1" in rig.log.read_text(), "the daemon", 600)
            time.sleep(5)
            before = cpu_seconds(process)
            time.sleep(IDLE_SECONDS)
            share, memory = (cpu_seconds(process) - before) / IDLE_SECONDS, megabytes(process)
            for edition in range(APPLIES + 1):
                declare_busy(rig, 10, 3, f"Edition {edition}")
                rig.gee("apply", "--quiet")
                model.wait_for_requests(len(model.requests) + 40, timeout=600)
            later = megabytes(process)
    yield row("10,000 idle Gees: CPU", f"{share:.2%} of a core", "2%", share < 0.02)
    yield row("Their memory", f"{memory:.0f} MB", "250 MB", memory < 250)
    yield row(f"Their memory after {APPLIES + 1} applies and some work", f"{later:.0f} MB")
    # A Gee's first slot is whenever the daemon first sees it.
    history = rig.history()[10:]
    delays = sorted(
        (one.started_at - datetime.fromisoformat(one.slot or "")).total_seconds() for one in history
    )
    prompt = sum(delay <= 1 for delay in delays) / len(delays)
    result = (
        f"{prompt:.1%} of {len(delays)}; median {delays[len(delays) // 2]:.2f} s, longest {delays[-1]:.2f} s"
    )
    yield row("Slots that start within a second, during those applies", result, "99%", prompt >= 0.99)


def cluster(scratch: Path) -> Iterator[str]:
    """`max_concurrent_activations` is the whole fleet's, so it is doubled for two daemons."""

    def slowly(request: Request) -> Reply:
        time.sleep(1)
        return say("Done.")

    finished = []
    with ScriptedModel(then=slowly) as model, closing(Postgres()) as postgres:
        for purpose in ("priming", "reflection"):
            model.aside(purpose, slowly)
        for hosts in (["one"], ["one", "two"]):
            rig = Rig(scratch / f"cluster-{len(hosts)}", model.env)
            rig.environ["GEE_DATABASE_URL"] = postgres.database()
            declare_idle(rig, 0, AT_ONCE * len(hosts))
            declare_busy(rig, 100, 1)
            rig.gee("apply", "--quiet")
            with ExitStack() as daemons:
                for host in hosts:
                    daemons.enter_context(daemon(rig, host))
                model.wait_for_requests(len(model.requests) + 3 * AT_ONCE * len(hosts), timeout=120)
                began = time.time()
                time.sleep(CLUSTER_SECONDS)
            ends = (one.ended_at.timestamp() for one in rig.history() if one.status == "done")
            finished.append(sum(began <= end < began + CLUSTER_SECONDS for end in ends))
    ratio = finished[1] / finished[0]
    result = f"{finished[1]} against {finished[0]} in {CLUSTER_SECONDS} s, {ratio:.2f} times"
    yield row("Activations of two daemons on Postgres, against one", result, "1.8 times", ratio >= 1.8)


def main() -> None:
    parts = {one.__name__: one for one in (cost, idle, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    chosen = [parts[name] for name in parser.parse_args().parts or parts]
    print("| Case | Result | Target | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for part in chosen:
            for line in part(Path(scratch)):
                print(line, flush=True)


if __name__ == "__main__":
    main()
