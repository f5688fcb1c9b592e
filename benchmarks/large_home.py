"""A home as it would be after four busy weeks. The records are written straight into its database."""

import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import insert

from benchmarks.fleet import HEADER, TEAMS, write_fleet
from reconciler.runtime.host import open_host
from reconciler.runtime.state import activations, approvals, events, outcomes, problems, schedule_state, spend
from reconciler.runtime.state.payloads import ActivationStarted, Called, CallFinished, Ended, ModelReplied

DAYS = 28
OUTCOMES = ("accepted", "accepted", "rejected", "ignored", None)
FLEET = """\
spec:
  shared_max_cost_usd_per_day: 5000
  shared_max_cost_usd_per_month: 100000
  access:
    - {role: operator, users: [some], gees: {labels: {shift: "0"}}}
"""
POOLS = "  shared_max_cost_usd_per_day: 200\n  shared_max_cost_usd_per_month: 4000\n"
OBJECTIVE = "spec:\n  title: Report on region {number}\n  assign: {{teams: [team-{team}]}}\n"


def scratch_environment(scratch: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(scratch), "GEE_HOME": str(scratch / "home")}


def gee(scratch: Path, *arguments: str) -> None:
    command = [sys.executable, "-m", "reconciler", *arguments]
    subprocess.run(
        command, cwd=scratch, env=scratch_environment(scratch), check=True, stdout=subprocess.DEVNULL
    )


def apply_fleet(scratch: Path, gees: int) -> None:
    folder = scratch / "manifests"
    write_fleet(folder, gees)
    for team in (folder / "teams").iterdir():
        team.write_text(team.read_text() + POOLS)
    objectives = (
        HEADER.format(kind="Objective", name=f"report-{n}") + OBJECTIVE.format(number=n, team=n % TEAMS)
        for n in range(gees // 50)
    )
    (folder / "fleet.yaml").write_text(
        "---\n".join([HEADER.format(kind="Fleet", name="main") + FLEET, *objectives])
    )
    gee(scratch, "apply", "--quiet")


def call(dice: random.Random) -> Called:
    number = dice.randrange(10**6)
    if number % 3:
        path = f"reports/week-{number}.md"
        return Called(
            "Read", {"file_path": path}, "allowed", "", None, None, None, "id", "level", False, [path]
        )
    command = f"python sum.py --region {number % 2000} && git diff --stat"
    return Called(
        "Bash", {"command": command}, "approved", "", "someone", None, None, "id", "level", True, [command]
    )


def trail(dice: random.Random, turns: int, calls: int, with_results: bool):
    yield ActivationStarted("heartbeat", "")
    for _ in range(turns):
        yield ModelReplied(
            "claude-sonnet-5-5", "activation", 0.02, {"input": 9000}, "tool_use", "I will look. " * 15
        )
        for _ in range(calls):
            yield (called := call(dice))
            if with_results:
                yield CallFinished(called.tool, False, False, None, "a line of output\n" * 12)
    yield Ended("done", "", 0.02 * turns)


def record(scratch: Path, runs: int, turns: int = 3, calls: int = 1, with_results: bool = True) -> int:
    """Activations of every Gee in turn. The last 200 wait for approval. Returns the number of events."""
    dice, now, total = random.Random(1), datetime.now(UTC), 0
    with open_host(scratch / "home", {}) as host, host.database.write() as connection:
        fleet = host.fleet()
        gees, rows, states = list(fleet.gees.values()), {}, {}
        for number in range(runs):
            one, at = gees[number % len(gees)], now - timedelta(days=DAYS) * (1 - number / runs)
            who, activation = {"gee_uid": one.uid, "gee_name": one.name}, f"{number:012x}"
            status = "waiting" if number >= runs - 200 else "failed" if number % 37 == 0 else "done"
            held = {"host": "bench", "pid": 1, "token": "", "lease_until": 0, "actions": turns * calls}
            about = {"id": activation, "revision": 1, "trigger": "heartbeat", "status": status, **who, **held}
            times = {"started_at": at, "ended_at": None if status == "waiting" else at}
            rows.setdefault(activations.activations, []).append(about | times)
            states[one.uid] = schedule_state.ScheduleState(
                one.uid, status=status, failures=int(status == "failed"), **times
            )
            for payload in trail(dice, turns, calls, with_results):
                entry = {
                    "kind": payload.kind,
                    "summary": payload.kind,
                    "detail": vars(payload),
                    "revision": 1,
                }
                rows.setdefault(events.events, []).append(
                    {"at": at, "activation_id": activation, **entry, **who}
                )
                total += 1
            for charge in range(number * turns + 1, (number + 1) * turns + 1):
                paid = {
                    "purpose": "activation",
                    "model": "claude-sonnet-5-5",
                    "state": "settled",
                    "amount": 20_000,
                }
                groups = spend.spell_groups(fleet.groups(one))
                rows.setdefault(spend.charges, []).append(
                    {"id": charge, "at": at, "activation_id": activation, "groups": groups, **paid, **who}
                )
                pools = {pool.uid for pool in fleet.pools(one)}
                rows.setdefault(spend.pool_charges, []).extend(
                    {"pool_uid": uid, "charge_id": charge, "at": at} for uid in pools
                )
            outcome = None if status == "waiting" else dice.choice(OUTCOMES)
            judged = outcomes.OutcomeRow(
                *(activation, at, at, one.uid, one.uid, one.name, groups, 1, 1, "claude-sonnet-5-5"),
                amount=0 if status == "waiting" else 20_000 * turns,
                outcome=outcome,
            )
            rows.setdefault(outcomes.outcomes, []).append(vars(judged))
            if status == "waiting":
                question = approvals.Question("id", "", "Bash", {"command": "ls"}, "ls")
                approvals.request(connection, events.Source(one.uid, one.name, activation, 1), now, question)
            elif status == "failed":
                problems.put(
                    connection, problems.Problem(one.uid, "failure", "it failed", "", at, activation)
                )
            if number % 1000 == 999 or number == runs - 1:
                for table in list(rows):
                    connection.execute(insert(table), rows.pop(table))
        schedule_state.put(connection, list(states.values()))
    return total
