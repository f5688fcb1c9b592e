"""200 Gees under a daemon that is killed again and again, while applies go on: `python -m benchmarks.soak`.

A second, longer stretch has no kills, so that one process lives long enough for its memory to be watched.
Slots and spend are checked against what the model's server saw, not only against gee's own records.
"""

import argparse
import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from benchmarks.soak_rig import Rig, megabytes, quiet_zone
from reconciler.runtime.state.activations import Activation
from tests.support.model import Reply, Request, ScriptedModel, call, say
from tests.support.project import gee, limits, resource, team

GEES, TEAMS, AT_ONCE, INTERVAL = 200, 10, 8, 40
# Only output has a price: $0.10 for each reply of 1,000 tokens.
MODELS = {"sonnet": {"id": "scripted", "usd_per_mtok": {"input": 0, "output": 100}}}
DOLLARS_A_TOKEN, REPLY_TOKENS = 1e-4, 1000
POOL, OWN_CAP, AN_HOUR = 7.05, 0.55, 3
IN_POOL, CAPPED, RATIONED = range(0, GEES, TEAMS), range(1, 100, TEAMS), range(2, 100, TEAMS)


class Witness:
    """The model's side. Every fifth Gee appends a line in a real sandbox."""

    def __init__(self) -> None:
        self.begun, self.tokens, self.lock = Counter[int](), Counter[int](), threading.Lock()
        self.calling = threading.Event()

    def __call__(self, request: Request) -> Reply:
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
    document = gee(
        name or f"gee-{number}",
        metadata={"renamed_from": renamed_from} if renamed_from else {},
        display_name=f"G{number}",
        teams=[f"team-{number % TEAMS}"],
        instructions=f"Edition {edition}",
        autonomous={"level": "autonomous", "heartbeat_interval_seconds": INTERVAL},
        guardrails=limits(**caps, max_cost_usd_per_day=OWN_CAP if number in CAPPED else 100),
        # The host refuses `unconfined`, so these start no sandbox.
        runtime={"sandbox": "unconfined" if number % 5 else "sealed"},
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
        rig.gee("apply", "--quiet")
    return edition


def soak(rig: Rig, witness: Witness, rough: int, calm: int) -> tuple[int, list[float]]:
    """Returns the number of kills, and the daemon's memory at each tenth of the second stretch."""
    daemon, kills, memory = rig.start_daemon(), 0, []
    try:
        for step in range(1, 21):
            while witness.begun.total() < (min(step, 10) * rough + max(step - 10, 0) * calm) / 10:
                witness.calling.clear()
                if not witness.calling.wait(180):
                    sys.exit(f"the daemon made no call for three minutes:\n{rig.log.read_text()[-2000:]}")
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
        "no activation failed": all(one.status != "failed" for one in history),
        "the daemon logged no warning": "warning" not in rig.log.read_text(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--activations", type=int, default=1000, help="in the stretch with kills")
    parser.add_argument("--calm", type=int, default=3000, help="in the stretch without")
    options = parser.parse_args()
    witness, over, began = Witness(), threading.Event(), time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel(then=witness) as model,
        ThreadPoolExecutor() as pool,
    ):
        rig = Rig(Path(folder), model.env)
        settings = {"max_concurrent_activations": AT_ONCE, "shared_max_cost_usd_per_day": 100_000}
        fleet = resource("Fleet", "soak", timezone=quiet_zone(), models=MODELS, **settings)
        teams = (team(f"team-{n}", shared_max_cost_usd_per_day=10_000 if n else POOL) for n in range(TEAMS))
        rig.declare("fleet", fleet, *teams)
        for number in range(GEES):
            declare_gee(rig, number)
        rig.gee("apply", "--quiet")
        applies = pool.submit(keep_applying, rig, over)
        try:
            kills, memory = soak(rig, witness, options.activations, options.calm)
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
        print(*(line for line in rig.log.read_text().splitlines() if "warning" in line), sep="\n", end="")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main()
