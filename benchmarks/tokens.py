"""What jobs send to the model, and what that costs, beside another release.

python -m benchmarks.tokens [--beside REF_OR_FOLDER] [--events 100]

Both releases run as real processes, with real sandboxes, and the scripted model makes the same calls in both.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from genai_prices import Usage, calc_price

from benchmarks import beside
from tests.support.github import REPO
from tests.support.github_issues import GitHubWithIssues
from tests.support.model import Reply, Request, ScriptedModel, by_turn, call, say
from tests.support.project import gee, resource
from tests.support.prompt_cache import BYTES_PER_TOKEN, PromptCache
from tests.support.workspace import Upstream

TARGET = 0.6
MODULE = "def total_{0}(cart):\n    return sum(item.price for item in cart)\n# TODO: round it\n"
FILES = {
    "README.md": "".join(f"Line {number} of the notes.\n" for number in range(100)),
    **{f"src/module_{number}.py": MODULE.format(number) for number in range(100)},
}
SMALL_JOB = (
    call("Read", file_path="README.md"),
    call("Bash", command="ls"),
    call("Grep", pattern="TODO"),
    call("Glob", pattern="src/*.py"),
    say("Done."),
)
REPORT = (
    "The total of a cart is one cent too high when it holds three items at 0.10 each. "
    "I saw this on the checkout page, in the latest release, and expected 0.30."
)
FINDING = "I reproduced this: the total adds floats, and does not round them. I found no duplicate."
# The task of examples/triager: look for a duplicate, try to reproduce it, label it, and say what you found.
TRIAGE = (
    call("ReadForge", what="issues", search="duplicate") + call("Grep", pattern=r"def total_1\d"),
    call("Read", file_path="src/module_10.py") + call("Bash", command="echo 0.30000000000000004"),
    call("Label", labels=["bug"]) + call("Comment", body=FINDING),
    say(FINDING),
)
ASIDES = {
    "priming": say("I check for a duplicate first, and I reproduce a report before I label it."),
    "reflection": say("## What I'm Learning\nTotals in this shop add floats, so reports of cents are real."),
}
AUTHORS = ("maintainer", "stranger")


class Site:
    """A home and a fleet, for one release. The home's path is as long as `/home/someone/.gee-code`."""

    def __init__(self, release: beside.Release, root: Path, model: ScriptedModel) -> None:
        self.release, self.root = release, root
        self.upstream = Upstream(root / "shop", FILES)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(root), "GEE_HOME": str(root / ".gee-code")}
        self.env |= model.env

    def gee(self, *arguments: str) -> str:
        command = [*self.release.gee, *arguments]
        done = subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{self.release.name}: gee {arguments[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def apply(self, *documents: dict[str, object]) -> None:
        (self.root / "manifests").mkdir()
        (self.root / "manifests/fleet.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
        self.gee("apply")


@contextmanager
def site_for(release: beside.Release, model: ScriptedModel) -> Iterator[Site]:
    with model, tempfile.TemporaryDirectory(prefix="", dir="/tmp") as folder:
        yield Site(release, Path(folder), model)


def check_results(release: beside.Release, model: ScriptedModel) -> None:
    """A job whose calls fail would be cheap."""
    for request in model.requests:
        for result in request.results:
            if result["is_error"]:
                sys.exit(f"{release.name}: a call failed: {result['content']}")


def small_job(release: beside.Release) -> int:
    """The bytes of all its requests, those of side calls too."""
    model = ScriptedModel(*SMALL_JOB)
    with site_for(release, model) as site:
        site.apply(gee("fixer", repos=[site.upstream.url], autonomous={"level": "autonomous"}))
        site.gee("run", "fixer", "-m", "Look around.")
    check_results(release, model)
    return sum(int(headers["content-length"]) for headers in model.headers)


def triage_fleet(repo: str, events: int) -> list[dict[str, object]]:
    """As in examples/triager, with limits that let a backlog through."""
    limits = {
        "max_cost_usd_per_activation": 1,
        "max_cost_usd_per_day": 50,
        "max_activations_per_hour": events,
    }
    triager = gee(
        "triager",
        replicas=3,
        repos=[repo],
        forge=["read", "comment", "label"],
        forge_labels=["bug", "duplicate", "needs-info"],
        autonomous={"level": "autonomous", "worker_mode": True},
        guardrails={"resource_limits": limits},
    )
    trigger = {"event": "issue.opened", "repos": [repo], "from": "anyone", "assign": {"gees": ["triager"]}}
    task = "Look for a duplicate, try to reproduce it, label it, and say what you found."
    return [triager, resource("Trigger", "triage", **trigger, task=task, max_per_hour=events)]


Exchange = tuple[float, Request, Reply]


def triage(release: beside.Release, events: int) -> list[Exchange]:
    """A daemon works through a backlog of issues. Collaborators and strangers open them in turn."""
    exchanges: list[Exchange] = []

    def answer(request: Request) -> Reply:
        reply = ASIDES[request.side_purpose] if request.side_purpose else by_turn(*TRIAGE)(request)
        exchanges.append((time.monotonic(), request, reply))
        return reply

    model = ScriptedModel(then=answer)
    for purpose in ASIDES:
        model.aside(purpose, answer)
    with site_for(release, model) as site, GitHubWithIssues() as github:
        repo = f"{github.url}/{REPO}.git"
        (site.root / ".gitconfig").write_text(f'[url "{site.upstream.url}"]\ninsteadOf = {repo}\n')
        site.env |= github.env
        site.apply(*triage_fleet(repo, events))
        site.gee("tick")  # A Trigger begins with what happens after its first poll.
        github.permissions["maintainer"] = "admin"
        for number in range(events):
            github.add_issue(AUTHORS[number % 2], f"Cart {number} has the wrong total", REPORT)
        command = [*release.gee, "daemon", "start", "--foreground"]
        with (
            (site.root / "log").open("w") as log,
            subprocess.Popen(command, env=site.env, stdout=log, stderr=log) as daemon,
        ):
            try:
                model.wait_for_requests(events * len(TRIAGE), timeout=60 + 10 * events)
                time.sleep(3)  # Reflection follows the last answer.
            finally:
                daemon.terminate()
        if (answered := sum(map(bool, github.comments.values()))) != events:
            sys.exit(f"{release.name} answered {answered} of {events} issues")
    check_results(release, model)
    return exchanges


def cost(cache: PromptCache, at: float, request: Request, reply: Reply) -> Counter[str]:
    """In dollars, at the published prices."""
    plain, written, read = cache.bill(request, at)
    said = len(json.dumps([reply.text, reply.calls])) // BYTES_PER_TOKEN
    parts = {
        "replies": Usage(output_tokens=said),
        "new input": Usage(input_tokens=plain + written, cache_write_tokens=written),
        "cached input": Usage(input_tokens=read, cache_read_tokens=read),
    }
    prices = (calc_price(usage, request["model"], provider_id="anthropic") for usage in parts.values())
    return Counter({part: float(price.total_price) for part, price in zip(parts, prices, strict=True)})


def costs(exchanges: list[Exchange]) -> Counter[str]:
    """As they came, and also as if each event came after the cache had expired."""
    found, shared = Counter[str](), PromptCache()
    alone: dict[str, PromptCache] = {}
    for at, request, reply in exchanges:
        paid = cost(shared, at, request, reply)
        found.update({"side calls": paid.total()} if request.side_purpose else paid)
        found["all"] += paid.total()
        conversation = request.text if request.side_purpose else re.findall(r"#\d+", request.opening)[0]
        found["cold"] += cost(alone.setdefault(conversation, PromptCache()), at, request, reply).total()
    return found


def row(case: str, ours: float, theirs: float, form: str, target: float | None = None) -> bool:
    """Prints it, and returns whether it is within its target."""
    met = target is None or ours <= target * theirs
    verdict = f"{target} | {'met' if met else '**missed**'}" if target else " | "
    print(f"| {case} | {form.format(ours)} | {form.format(theirs)} | {ours / theirs:.2f} | {verdict} |")
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    beside.add_argument(parser)
    parser.add_argument("--events", type=int, default=100)
    arguments = parser.parse_args()
    with beside.releases(arguments.beside) as releases, ThreadPoolExecutor() as threads:
        sent = [size / 1000 for size in threads.map(small_job, releases)]
        ours, theirs = map(costs, threads.map(triage, releases, [arguments.events] * 2))
    print(f"| Case | Now | {arguments.beside} | Ratio | Target | |\n|---|---|---|---|---|---|")
    met = row("Sent for a small job", *sent, "{:.1f} kB", TARGET)
    met &= row(f"{arguments.events} triage events", ours["all"], theirs["all"], "${:.3f}", TARGET)
    for part in ("replies", "new input", "cached input", "side calls"):
        row(f"Of that, {part}", ours[part], theirs[part], "${:.3f}")
    row("The same events, over five minutes apart", ours["cold"], theirs["cold"], "${:.3f}")
    sys.exit(not met)


if __name__ == "__main__":
    main()
