"""200 Gees under a daemon that is killed again and again, while applies go on: `python -m benchmarks.soak`.

Meanwhile the model's API is overloaded in bursts, a git server never answers, and Postgres crashes twice.
A second, longer stretch has no kills, so that one process lives long enough for its memory to be watched.
Slots and spend are checked against what the model's server saw, not only against gee's own records.
"""

import argparse
import random
import re
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

from benchmarks.soak_rig import Rig, megabytes, quiet_zone
from reconciler.runtime.state.activations import Activation
from tests.support.model import Failure, Reply, Request, ScriptedModel, call, error, say
from tests.support.postgres import Postgres
from tests.support.project import gee, limits, resource, team

GEES, TEAMS, AT_ONCE, INTERVAL = 200, 10, 8, 40
# Only output has a price: $0.10 for each reply of 1,000 tokens.
MODELS = {"sonnet": {"id": "scripted", "usd_per_mtok": {"input": 0, "output": 100}}}
DOLLARS_A_TOKEN, REPLY_TOKENS = 1e-4, 1000
POOL, OWN_CAP, AN_HOUR = 7.05, 0.55, 3
IN_POOL, CAPPED, RATIONED = range(0, GEES, TEAMS), range(1, 100, TEAMS), range(2, 100, TEAMS)
# These have a repository on the server that never answers.
STALLED, PATIENCE = (3, 13), 20
BURST_SECONDS, DOWN_SECONDS, CRASH_AT = 5, 5, (4, 8)


class Witness:
    """The model's side. Every fifth Gee appends a line in a real sandbox."""

    def __init__(self) -> None:
        self.begun, self.tokens, self.lock = Counter[int](), Counter[int](), threading.Lock()
        self.calling = threading.Event()
        self.overloaded_until, self.overloads = 0.0, 0

    def __call__(self, request: Request) -> Reply | Failure:
        if time.monotonic() < self.overloaded_until:
            self.overloads += 1
            return error(529, "Overloaded", retry_after=None)
        number = int(re.findall(r"You are G(\d+)", request.system)[0])
        with self.lock:
            self.begun[number] += request.turn == 0
            self.tokens[number] += min(REPLY_TOKENS, request["max_tokens"])
            line = f"{number}-{self.begun[number]}"
        self.calling.set()
        act = call("Remember", text=line) if number % 5 else call("Bash", command=f"echo {line} >> effects")
        return (say("Done.") if request.turn else act).but(output_tokens=REPLY_TOKENS)


def declare_gee(rig: Rig, number: int, edition: int = 0, name: str = "", renamed_from: str = "") -> None:
    caps = {"max_activations_per_hour": AN_HOUR if number in RATIONED else 1000}
    if number in STALLED:
        caps["max_seconds_per_activation"] = PATIENCE
    document = gee(
        name or f"gee-{number}",
        metadata={"renamed_from": renamed_from} if renamed_from else {},
        display_name=f"G{number}",
        teams=[f"team-{number % TEAMS}"],
        instructions=f"Edition {edition}",
        autonomous={"level": "autonomous", "heartbeat_interval_seconds": INTERVAL},
        guardrails=limits(**caps, max_cost_usd_per_day=OWN_CAP if number in CAPPED else 100),
        # The host refuses `unconfined`, so these start no sandbox.
        runtime={"sandbox": "unconfined" if number % 5 and number not in STALLED else "sealed"},
        repos=[rig.stalled_repo] if number in STALLED else [],
    )
    rig.declare(f"gee-{number}", document)


def keep_applying(rig: Rig, over: threading.Event) -> int:
    """Each apply edits one Gee, and every other one renames it too."""
    names, chance, edition = {}, random.Random(1), 0
    while not over.wait(8):
        number, edition = chance.randrange(GEES), edition + 1
        old = names.get(number, f"gee-{number}")
        names[number] = f"gee-{number}-{edition}" if edition % 2 else old
        declare_gee(rig, number, edition, names[number], old if edition % 2 else "")
        with rig.database_up:
            rig.gee("apply", "--quiet")
    return edition


def crash_database(rig: Rig, postgres: Postgres) -> None:
    with rig.database_up:
        postgres.stop()
        time.sleep(DOWN_SECONDS)
        postgres.start()


def soak(
    rig: Rig, witness: Witness, postgres: Postgres | None, rough: int, calm: int
) -> tuple[int, list[float]]:
    """Returns the number of kills, and the daemon's memory at each tenth of the second stretch."""
    daemon, kills, memory = rig.start_daemon(), 0, []
    try:
        for step in range(1, 21):
            while witness.begun.total() < (min(step, 10) * rough + max(step - 10, 0) * calm) / 10:
                witness.calling.clear()
                if not witness.calling.wait(180):
                    sys.exit(f"the daemon made no call for three minutes:\n{rig.log.read_text()[-2000:]}")
            if step % 2:
                witness.overloaded_until = time.monotonic() + BURST_SECONDS
            if postgres and step in CRASH_AT:
                crash_database(rig, postgres)
                witness.calling.clear()
                if not witness.calling.wait(180):
                    sys.exit(f"the daemon did not get over the crash:\n{rig.log.read_text()[-2000:]}")
            if step <= 10:
                daemon.kill()
                daemon.wait()
                daemon, kills = rig.start_daemon(), kills + 1
            else:
                memory.append(megabytes(daemon))
    finally:
        daemon.terminate()
        daemon.wait()
    return kills, memory


def checks(rig: Rig, witness: Witness, history: list[Activation]) -> dict[str, bool]:
    by_gee: dict[int, list[Activation]] = {}
    for one in history:
        by_gee.setdefault(int(one.gee_name.split("-")[1]), []).append(one)

    def windows(mine: list[Activation]) -> set[float]:
        first = datetime.fromisoformat(mine[0].slot or "")
        return {(one.started_at - first).total_seconds() // INTERVAL for one in mine}

    lines = [line for file in rig.home.glob("modes/*/output/effects") for line in file.read_text().split()]
    pool = sum(witness.tokens[number] for number in IN_POOL) * DOLLARS_A_TOKEN
    own = max(witness.tokens[number] for number in CAPPED) * DOLLARS_A_TOKEN
    rate = max(witness.begun[number] for number in RATIONED)
    spans = [(one.started_at, one.ended_at or one.started_at) for one in history]
    at_once = max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)
    stalled = [one for number in STALLED for one in by_gee.get(number, [])]
    longest = max(
        ((one.ended_at or one.started_at) - one.started_at).total_seconds()
        for one in stalled
        if one.status != "interrupted"
    )
    return {
        f"{len(by_gee)} of {GEES} Gees ran": len(by_gee) == GEES,
        "no Gee began more conversations than it had slots": all(
            witness.begun[number] <= len(mine) == len(windows(mine)) for number, mine in by_gee.items()
        ),
        f"{len(lines)} shell effects, {len(set(lines))} distinct": 0 < len(lines) == len(set(lines)),
        f"the pool was billed ${pool:.2f} of ${POOL}": round(pool, 6) <= POOL,
        f"the most billed under a cap of ${OWN_CAP} was ${own:.2f}": round(own, 6) <= OWN_CAP,
        f"the most starts under a limit of {AN_HOUR} an hour was {rate}": rate <= AN_HOUR,
        f"at most {at_once} of {AT_ONCE} ran at once": at_once <= AT_ONCE,
        f"{witness.overloads} calls met an overload": witness.overloads > 0,
        f"the stalled server held {len(stalled)} activations, for at most {longest:.0f} s": longest
        < PATIENCE + 15,
        "none of those is `done`": all(one.status != "done" for one in stalled),
        "no other activation failed": all(one.status != "failed" or one in stalled for one in history),
        "the daemon warned of nothing but the injected faults": not unexpected_warnings(rig),
    }


def unexpected_warnings(rig: Rig) -> list[str]:
    expected = "|".join(["database", *(rf"gee-{number}\b" for number in STALLED)])
    warnings = [line for line in rig.log.read_text().splitlines() if "warning" in line]
    return [line for line in warnings if "internal error" in line or not re.search(expected, line)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--activations", type=int, default=1000, help="in the stretch with kills")
    parser.add_argument("--calm", type=int, default=3000, help="in the stretch without")
    parser.add_argument("--sqlite", action="store_true", help="in place of Postgres, so with no crash of it")
    options = parser.parse_args()
    witness, over, began = Witness(), threading.Event(), time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel(then=witness) as model,
        socket.create_server(("127.0.0.1", 0), backlog=1000) as silent,
        ExitStack() as servers,
        ThreadPoolExecutor() as pool,
    ):
        rig, postgres = Rig(Path(folder), model.env), None
        rig.stalled_repo = f"git://127.0.0.1:{silent.getsockname()[1]}/app"
        if not options.sqlite:
            postgres = Postgres()
            servers.callback(postgres.close)
            rig.environ["GEE_DATABASE_URL"] = postgres.database()
        settings = {"max_concurrent_activations": AT_ONCE, "shared_max_cost_usd_per_day": 100_000}
        fleet = resource("Fleet", "soak", timezone=quiet_zone(), models=MODELS, **settings)
        teams = (team(f"team-{n}", shared_max_cost_usd_per_day=10_000 if n else POOL) for n in range(TEAMS))
        rig.declare("fleet", fleet, *teams)
        for number in range(GEES):
            declare_gee(rig, number)
        rig.gee("apply", "--quiet")
        applies = pool.submit(keep_applying, rig, over)
        try:
            kills, memory = soak(rig, witness, postgres, options.activations, options.calm)
        finally:
            over.set()
        history = rig.history()
        seconds = time.monotonic() - began
        print(f"{len(history)} activations in {seconds:.0f} s, {applies.result()} applies, {kills} kills")
        print(dict(Counter(one.status for one in history)))
        print("MB at each tenth of the second stretch:", *(f"{each:.0f}" for each in memory))
        results = checks(rig, witness, history)
        results["memory grew by under 5% in the last seven tenths"] = memory[-1] < memory[2] * 1.05
        for claim, holds in results.items():
            print("ok    " if holds else "FAILED", claim)
        print(*unexpected_warnings(rig), sep="\n", end="")
        for one in history:
            if one.status == "failed":
                print(f"{one.gee_name} failed: {one.reason}")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
