"""Times each page of the console on a large home: `python -m benchmarks.console [KEPT_FOLDER]`."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from benchmarks import large_home
from benchmarks.fleet import HEADER, gee_manifest
from reconciler.home.store import Store
from reconciler.operations.home import Home
from reconciler.server.app import create_app
from reconciler.server.context import API, Console
from reconciler.server.guard import OPEN_PATHS
from reconciler.server.settings import read_settings

MOST_MS, MOST_MB = 200, 300
TOKEN = "only-for-this-benchmark"
# The real command, but its link signs in an operator of a third of the Gees, as an identity provider would.
SERVE = """
from reconciler.actor import Actor, Claims
from reconciler.cli.main import main
Actor.local = lambda: Actor("some", claims=Claims("some"))
main()
"""
QUERIES = {
    "/activations": ("status=failed", "p=100"),
    "/gees": ("q=region+99", "state=failing", "team=team-3"),
    "/gees/{name}/history": ("tool=Bash",),
    "/outcomes": ("team=team-3",),
    "/revisions": ("q=gee-9",),
    "/spend": ("by=team",),
    "/structure": ("q=gee-99",),
}
# What stands for a route's parameter, by the first part of its path. Elsewhere it is a Gee.
EXAMPLES = {"teams": "team-3", "objectives": "report-3", "revisions": "1"}
NOT_PAGES = re.compile(f"^({API}|/static)/|/(live|download)$")


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def page_routes(scratch: Path) -> list[str]:
    def walk(router) -> Iterator[str]:
        for route in router.routes:
            if inner := getattr(route, "original_router", None):
                yield from walk(inner)
            elif "GET" in route.methods and route.path not in OPEN_PATHS and not NOT_PAGES.search(route.path):
                yield route.path

    console = Console(Home(scratch / "home", {}), read_settings({}, "127.0.0.1", 0))
    return sorted(walk(create_app(console).router))


def addresses(client: httpx2.Client, routes: list[str]) -> Iterator[str]:
    waiting = client.get(f"{API}/approvals").json()[0]
    examples = EXAMPLES | {"approvals": waiting["id"], "activations": waiting["activation"]}
    for route in routes:
        path = re.sub("{.*?}", examples.get(route.split("/")[1], "gee-9"), route)
        yield path
        yield from (f"{path}?{query}" for query in QUERIES.get(route, ()))


def timed(client: httpx2.Client, path: str) -> tuple[float, httpx2.Response]:
    began = time.perf_counter()
    response = client.get(path)
    return 1000 * (time.perf_counter() - began), response


def against(figure: float, most: float, unit: str) -> str:
    return f"{figure:.0f} {unit}, against {most}: {'met' if figure < most else 'MISSED'}"


def time_pages(clients: list[httpx2.Client], routes: list[str], runs: int) -> None:
    print("| Page | Every Gee | At worst | A third of them | At worst |\n|---|---|---|---|---|")
    slowest, unmeasured = 0.0, []
    for paths in zip(*(addresses(client, routes) for client in clients), strict=True):
        cells = []
        for client, path in zip(clients, paths, strict=True):
            times, responses = zip(*(timed(client, path) for _ in range(runs)), strict=True)
            if responses[0].status_code in (403, 404):
                cells.append(f"answers {responses[0].status_code} | |")
                continue
            for response in responses:
                response.raise_for_status()
            slowest = max(slowest, *times)
            cells.append(f"{statistics.median(times):.0f} ms | {max(times):.0f} ms |")
        print(f"| `{paths[0]}` |", *cells, flush=True)
        if cells[0].startswith("answers"):
            unmeasured.append(paths[0])
    print(f"\nSlowest answer: {against(slowest, MOST_MS, 'ms')}")
    print(f"Not measured, since this home has nothing to show there: {', '.join(unmeasured) or 'none'}")


def time_apply(scratch: Path, client: httpx2.Client, what: str) -> None:
    """From the moment at which the new revision is the current one, and for two seconds more."""
    store = Store(scratch / "home")
    before = store.current_number()
    with ThreadPoolExecutor() as pool:
        applying = pool.submit(large_home.gee, scratch, "apply", "--quiet")
        while store.current_number() == before and not applying.done():
            time.sleep(0.005)
        first, response = timed(client, "/")
        applying.result()
    if f'data-revision="{before + 1}"' not in response.raise_for_status().text:
        raise SystemExit(f"the first page after {what} does not show the new revision")
    until, later = time.monotonic() + 2, 0.0
    while time.monotonic() < until:
        later = max(later, timed(client, "/")[0])
    print(
        f"The first page after {what}: {against(first, MOST_MS, 'ms')}; then at worst {later:.0f} ms",
        flush=True,
    )


def time_applies(scratch: Path, owner: httpx2.Client, operator: httpx2.Client) -> None:
    edited, folder = gee_manifest(scratch / "manifests", 9), scratch / "manifests"
    for client, who in ((owner, "the owner"), (operator, "the operator")):
        edited.write_text(re.sub("display_name: .*", f"display_name: At {time.time()}", edited.read_text()))
        time_apply(scratch, client, f"a change to one Gee, for {who}")
    rule = f"spec: {{applies_to: all, never_do: [Break rule {time.time()}]}}\n"
    (folder / "rule.yaml").write_text(HEADER.format(kind="Guardrail", name="rule") + rule)
    time_apply(scratch, operator, "a change to every Gee, for the operator")


def measure(scratch: Path, runs: int) -> None:
    environ = large_home.scratch_environment(scratch) | {"GEE_SERVE_TOKEN": TOKEN}
    with subprocess.Popen(
        [sys.executable, "-c", SERVE, "serve", "--listen", "0", "-o", "json"],
        env=environ,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            told = json.loads("".join(next(server.stdout) for _ in range(4)))
            options = {"base_url": told["url"], "trust_env": False, "timeout": 60}
            owner, operator = (
                httpx2.Client(headers={"authorization": f"Bearer {TOKEN}"}, **options),
                httpx2.Client(**options),
            )
            operator.get(told["sign_in"])
            time_pages([owner, operator], page_routes(scratch), runs)
            status_ms, response = timed(owner, f"{API}/status")
            response.raise_for_status()
            print(f"`GET /api/v1/status`, of every Gee: {status_ms:.0f} ms")
            print(f"Peak memory before any apply: {peak_mb(server.pid):.0f} MB")
            time_applies(scratch, owner, operator)
            print(f"Peak memory: {against(peak_mb(server.pid), MOST_MB, 'MB')}")
        finally:
            server.terminate()


def build(scratch: Path, gees: int, activations: int) -> None:
    """Unless it is built. A home that is half built, or of another size, would give wrong figures."""
    record, size = scratch / "built", f"--gees {gees} --activations {activations}"
    if record.exists() and record.read_text() != size:
        raise SystemExit(f"{scratch} was built with {record.read_text()}; give those, or another folder")
    if record.exists():
        hours = (time.time() - record.stat().st_mtime) / 3600
        print(f"Reusing {scratch}, whose records end {hours:.1f} hours ago\n")
        return
    if scratch.exists() and any(scratch.iterdir()):
        raise SystemExit(f"{scratch} is not empty, and holds no finished home; give another folder")
    large_home.apply_fleet(scratch, gees)
    print(f"{gees:,} Gees, {large_home.record(scratch, activations):,} events\n")
    record.write_text(size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", help="Build the home here, or reuse it. Its approvals last a day."
    )
    parser.add_argument("--gees", type=int, default=10_000, help="At least 250.")
    parser.add_argument("--activations", type=int, default=91_000, help="Each has eleven events.")
    parser.add_argument("--runs", type=int, default=7, help="How often to ask for each page.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(given.folder or temporary).resolve()
        build(scratch, given.gees, given.activations)
        measure(scratch, given.runs)


if __name__ == "__main__":
    main()
