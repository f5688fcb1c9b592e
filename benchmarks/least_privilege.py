"""What the proxy adds to a download, and call rules to a call: `python -m benchmarks.least_privilege`."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.judge import CallFacts, judge
from reconciler.runtime.workspace.workspace import open_workspace
from reconciler.sandbox.network.certificates import CertificateAuthority
from reconciler.sandbox.network.routes import Router
from tests.support.sites import Site
from tests.support.workspace import Hands

MEGABYTES, RUNS, RULES, CALLS = 200, 7, 100, 2000
LIMITED = {"guardrails": {"permissions": {"hosts": {"mode": "only", "items": ["localhost"]}}}}
WAYS = {
    "direct": {},
    "through the proxy": LIMITED,
    "with a credential": LIMITED | {"credentials": {"TOKEN": {"secret": "api", "hosts": ["localhost"]}}},
}


def gee(**spec: object) -> EffectiveGee:
    return EffectiveGee.model_validate({"name": "bench", "declared_as": "bench", **spec})


def downloads(folder: Path) -> dict[str, float]:
    """curl's own time, in a real sandbox, from an HTTPS server in a process of its own."""
    authority = CertificateAuthority()
    site = Site(folder / "site", authority)
    site.put("large", os.urandom(MEGABYTES * 10**6))
    (roots := folder / "roots.pem").write_bytes(authority.certificate)
    environ = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder / "user"),
        "GEE_SECRET_API": os.urandom(20).hex(),
    }
    environ |= {"SSL_CERT_FILE": str(roots), "GEE_SANDBOX_READ": str(roots)}
    environ["GEE_PRIVATE_HOSTS"] = f"*,{site.place}"  # The star is for the direct download.
    curl = (
        f"curl -sSf --cacert ${{SSL_CERT_FILE:-{roots}}} -o /dev/null -w '%{{time_total}}' {site.url}/large"
    )
    if not (server := os.fork()):
        site.serve_forever()
    with ExitStack() as stack:
        stack.callback(os.kill, server, 9)
        shells = {}
        for number, (way, spec) in enumerate(WAYS.items()):
            router = Router(environ, lambda host: None, lambda *_: None)
            one = gee(runtime={"sandbox": "networked"}, **spec)
            opening = open_workspace(folder / "home", one, f"uid-{number}", environ, router=router)
            shells[way] = Hands(stack.enter_context(opening))
        rounds = [{way: float(hands.sh(curl)) for way, hands in shells.items()} for _ in range(RUNS)]
    return {way: statistics.median(one[way] for one in rounds) for way in WAYS}


def judging(tool: str, pattern: Callable[[int], str], subject: Callable[[int], str]) -> float:
    """Milliseconds. Every rule is on the tool, none catches the call, and no two calls are alike."""
    rules = [{"deny": [tool], "matching": [pattern(number)]} for number in range(RULES)]
    ruled = gee(autonomous={"level": "autonomous"}, guardrails={"call_rules": rules})
    times = []
    for number in range(CALLS):
        began = time.perf_counter()
        outcome = judge(ruled, CallFacts(tool, True, [subject(number)])).outcome
        times.append(time.perf_counter() - began)
        assert outcome == "allow"
    return statistics.median(times) * 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        seconds = downloads(Path(folder))
    met = []
    for way, taken in seconds.items():
        print(f"{MEGABYTES} MB {way}: {taken:.2f} s, {taken / seconds['direct']:.2f} times direct (target 2)")
        met.append(taken <= 2 * seconds["direct"])
    for tool, pattern, subject in (
        ("Bash", "tool-{} run *".format, "cd src && pytest -x tests/test_{}.py 2>&1 | tail -20".format),
        ("Write", "area-{}/**/*.sql".format, "src/app/module_{}.py".format),
    ):
        taken = judging(tool, pattern, subject)
        print(f"a call of {tool} against {RULES} rules: {taken:.2f} ms (target 1)")
        met.append(taken < 1)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
