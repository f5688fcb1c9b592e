"""`gee outcomes` beside `gee usage --by gee`, with a million activations.

python -m benchmarks.outcomes
"""

import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import text

from benchmarks.large_home import DAYS, apply_fleet, gee
from reconciler.runtime.host import open_host
from reconciler.runtime.state.spend import spell_groups

GEES, ACTIVATIONS, RUNS, TARGET = 1_000, 1_000_000, 3, 2
PERIOD = f"{DAYS}d"
USAGE_TODAY, USAGE = "usage --by gee", f"usage --by gee --since {PERIOD}"
CASES = {
    "outcomes": USAGE_TODAY,
    f"outcomes --since {PERIOD}": USAGE,
    **{f"outcomes --by {by}": USAGE for by in ("team", "version", "model", "repo")},
}
# Every Gee runs in turn. SQLite writes the rows itself, which takes a tenth of the time that Python would.
FILL = (
    """CREATE TEMP TABLE runs AS
    WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :runs)
    SELECT n, printf('%012x', n) AS id, :first + n * :step AS at, uid, name, teams,
        CASE n / :gees % 5 WHEN 0 THEN 'rejected' WHEN 1 THEN 'ignored' WHEN 2 THEN NULL ELSE 'accepted' END
        AS outcome
    FROM numbers CROSS JOIN gees ON gees.number = n % :gees""",
    """INSERT INTO activations (id, gee_uid, gee_name, revision, trigger, status, reason, result, started_at,
        ended_at, actions, seconds, host, pid, token, lease_until)
    SELECT id, uid, name, 1, 'heartbeat', 'done', '', '', at, at, 1, 1, 'bench', 1, '', 0 FROM runs""",
    """INSERT INTO charges (at, activation_id, gee_uid, gee_name, purpose, model, state, amount, input_tokens,
        cached_tokens, output_tokens, groups)
    SELECT at, id, uid, name, 'activation', 'claude-sonnet-5-5', 'settled', 20000, 9000, 0, 100, teams
    FROM runs""",
    """INSERT INTO outcomes (activation_id, at, changed_at, gee_uid, declared_uid, declared_as, groups,
        revision, version, model, repo, own_amount, amount, of_acts, outcome)
    SELECT id, at, at, uid, uid, name, teams, 1, 1, 'claude-sonnet-5-5', 'remote example.com/acme/app',
        20000, 20000, outcome, outcome FROM runs""",
)


def record(scratch: Path) -> None:
    period = timedelta(days=DAYS)
    first, step = (datetime.now(UTC) - period).timestamp(), period.total_seconds() / ACTIVATIONS
    with open_host(scratch / "home", {}) as host, host.database.write() as connection:
        fleet = host.fleet()
        connection.execute(text("PRAGMA cache_size = -1000000"))
        connection.execute(text("CREATE TEMP TABLE gees (number INTEGER PRIMARY KEY, uid, name, teams)"))
        gees = [
            (number, applied.uid, applied.name, spell_groups(fleet.groups(applied)))
            for number, applied in enumerate(fleet.gees.values())
        ]
        connection.exec_driver_sql("INSERT INTO gees VALUES (?, ?, ?, ?)", gees)
        values = {"runs": ACTIVATIONS, "gees": len(gees), "first": first, "step": step}
        for statement in FILL:
            connection.execute(text(statement), values)


def seconds(scratch: Path, command: str) -> float:
    started = time.perf_counter()
    gee(scratch, *command.split())
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        apply_fleet(scratch, GEES)
        record(scratch)
        commands = [USAGE_TODAY, USAGE, *CASES]
        rounds = [{command: seconds(scratch, command) for command in commands} for _ in range(RUNS)]
    median = {command: statistics.median(times[command] for times in rounds) for command in commands}
    for command, beside in CASES.items():
        ratio = median[command] / median[beside]
        verdict = "met" if ratio <= TARGET else "**missed**"
        times = f"{median[command]:.2f} s | `{beside}`, {median[beside]:.2f} s"
        print(f"| `{command}` | {times} | {ratio:.2f} | {TARGET} | {verdict} |")


if __name__ == "__main__":
    main()
