"""Times each page of the console on a large home: `python -m benchmarks.console [KEPT_FOLDER]`."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

from benchmarks import large_home
from benchmarks.fleet import gee_manifest

GEES, ACTIVATIONS, RUNS = 10_000, 91_000, 7
MOST_MS, MOST_MB = 200, 300
TOKEN = "only-for-this-benchmark"
# The real command, but its link signs in an operator of a third of the Gees, as an identity provider would.
SERVE = """
from reconciler.actor import Actor, Claims
from reconciler.cli.main import run
Actor.local = lambda: Actor("some", claims=Claims("some"))
run(["serve", "--listen", "0", "-o", "json"])
"""


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def pages(client: httpx2.Client) -> list[str]:
    waiting = client.get("/api/v1/approvals").json()[0]
    return [
        *("/", "/spend", "/approvals", f"/approvals/{waiting['id']}"),
        *(
            "/activations",
            "/activations?status=failed",
            "/activations?p=100",
            f"/activations/{waiting['activation']}",
        ),
        *("/gees", "/gees?q=region+99", "/gees?state=failing", "/gees?team=team-3"),
        *(f"/gees/gee-9{tab}" for tab in ("", "/authority", "/identity", "/memories", "/messages")),
        *("/teams", "/teams/team-3", "/endeavors", "/objectives", "/objectives/report-3"),
        *("/revisions", "/revisions/1", "/structure"),
        *("/outcomes", "/outcomes?team=team-3", "/gees/gee-9/outcomes", "/gees/gee-9/history?tool=Bash"),
        *("/rollouts", "/rollouts/gee-9", "/tests", "/memories", "/revisions?q=gee-9", "/structure?q=gee-99"),
    ]


def milliseconds(client: httpx2.Client, path: str) -> float:
    began = time.perf_counter()
    client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def against(figure: float, most: float, unit: str) -> str:
    return f"{figure:.0f} {unit}, against {most}: {'met' if figure < most else 'MISSED'}"


def measure(scratch: Path) -> None:
    environ = large_home.scratch_environment(scratch) | {"GEE_SERVE_TOKEN": TOKEN}
    with subprocess.Popen(
        [sys.executable, "-c", SERVE], env=environ, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            told = json.loads("".join(next(server.stdout) for _ in range(4)))
            options = {"base_url": told["url"], "trust_env": False, "timeout": 60}
            owner, operator = (
                httpx2.Client(headers={"authorization": f"Bearer {TOKEN}"}, **options),
                httpx2.Client(**options),
            )
            operator.get(told["sign_in"])
            print("| Page | Every Gee | At worst | A third of them | At worst |\n|---|---|---|---|---|")
            slowest = 0.0
            for paths in zip(pages(owner), pages(operator), strict=True):
                times = [
                    [milliseconds(*asked) for _ in range(RUNS)]
                    for asked in zip((owner, operator), paths, strict=True)
                ]
                slowest = max(slowest, *map(max, times))
                print(
                    f"| `{paths[0]}` |",
                    *(f"{statistics.median(each):.0f} ms | {max(each):.0f} ms |" for each in times),
                )
            print(f"\nSlowest answer: {against(slowest, MOST_MS, 'ms')}")
            print(f"`GET /api/v1/status`, of every Gee: {milliseconds(owner, '/api/v1/status'):.0f} ms")
            edited = gee_manifest(scratch / "manifests", 9)
            edited.write_text(edited.read_text().replace("display_name: ", "display_name: A "))
            large_home.gee(scratch, "apply", "--quiet")
            print(f"The first page after an apply: {milliseconds(owner, '/'):.0f} ms")
            time.sleep(3)
            print(f"Peak memory: {against(peak_mb(server.pid), MOST_MB, 'MB')}")
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(sys.argv[1] if sys.argv[1:] else temporary)
        if not (scratch / "home").exists():
            large_home.apply_fleet(scratch, GEES)
            print(f"{GEES:,} Gees, {large_home.record(scratch, ACTIVATIONS):,} events\n")
        measure(scratch)


if __name__ == "__main__":
    main()
