"""Pictures of the console over two weeks of scripted work: `python -m benchmarks.screenshots [FOLDER]`.

With no folder, it only renews the one in the README.
"""

import os
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from reconciler.runtime.clock import Clock
from tests.support.activations import MovableClock, fleet, objective, worker
from tests.support.console import DESKTOP, PHONE, ServeProcess, chromium
from tests.support.daemons import DaemonProcess
from tests.support.model import ScriptedModel, call, error, say
from tests.support.project import REPOSITORY, Project, limits, resource, team, tools
from tests.support.workspace import Upstream

CART = "def total(items):\n    prices = [item.price for item in items]\n    return sum(prices)\n"
FIX = {
    "file_path": "cart.py",
    "old_string": "    prices = [item.price for item in items]",
    "new_string": "    prices = [item.price * item.quantity for item in items]",
}


def manifests(repo, writer_cap):
    return [
        fleet(shared_max_cost_usd_per_day=12, shared_max_cost_usd_per_month=250),
        team(
            "platform",
            description="Keeps the shop building",
            gees=["fixer", "updater", "triager"],
            shared_max_cost_usd_per_day=6,
        ),
        team(
            "insights",
            description="Reports on sales",
            gees=["analyst", "writer"],
            shared_max_cost_usd_per_month=120,
        ),
        resource("Endeavor", "spring-launch", teams=["platform", "insights"]),
        resource(
            "Guardrail",
            "no-outbound",
            applies_to={"teams": ["insights"]},
            **tools("exclude", "SendNotification", "Bash"),
        ),
        resource("Trigger", "alerts", event="webhook", assign={"gees": ["triager"]}),
        worker("fixer", "semi-autonomous", role="Fixes failing tests", repos=[repo]),
        worker("updater", "semi-autonomous", role="Updates dependencies", repos=[repo]),
        worker("triager", role="Triages alerts", replicas=3),
        worker("analyst", role="Data analyst", guardrails=limits(max_cost_usd_per_day=3)),
        worker("writer", role="Writes release notes", guardrails=limits(max_cost_usd_per_day=writer_cap)),
        objective(
            "cart-total",
            title="Find out why cart totals are too low",
            priority="high",
            assign={"gees": ["fixer"]},
        ),
    ]


def live_through(project, model, repo):
    clock, dice = MovableClock(), random.Random(7)

    def run(name, hours_ago, *steps, message=""):
        clock.moment = datetime.now(UTC) - timedelta(hours=hours_ago)
        model.script(
            *(
                step.but(input_tokens=dice.randint(40_000, 190_000)) if hasattr(step, "but") else step
                for step in steps
            )
        )
        with patch.object(Clock, "now", clock.now):
            return project.gee("run", name, "-m", message, "-o", "json").json

    project.apply(*manifests(repo, 2))
    project.apply(*manifests(repo, 4))
    for day in range(13, 0, -1):
        for name in dice.choices(["analyst", "triager-1", "triager-2", "writer"], k=dice.randint(4, 9)):
            run(
                name,
                24 * day + dice.random(),
                call("Remember", text="Refunds peak on Mondays."),
                say("Done."),
            )
    run("analyst", 3.2, say("I will query the export.") + call("Bash", command="ls"), say("Sales rose 4%."))
    run("triager-1", 2.4, call("Remember", text="The disk alert is noise."), say("It is a repeat."))
    run("writer", 1.5, error(400, "prompt is malformed"))
    run("triager-2", 0.9, say("Checkout latency is back to normal."))
    run(
        "updater",
        0.4,
        say("I will run the tests first.") + call("Bash", command="pip install -U requests && pytest -q"),
    )
    looking = say("Totals are too low, so I will read how they are added up.") + call(
        "Read", file_path="cart.py"
    )
    fixing = say("It adds each price once, whatever the quantity. This counts every unit.") + call(
        "Edit", **FIX
    )
    return run("fixer", 0.1, looking, fixing)


def main(folder):
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        project = Project(Path(scratch, "fleet"), Path(scratch, "home"))
        kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        (Path(scratch) / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
        os.environ.clear()
        os.environ.update(kept, HOME=scratch, GEE_HOME=str(project.home), **model.env)
        os.chdir(project.root)
        waiting = live_through(project, model, Upstream(Path(scratch, "shop"), {"cart.py": CART}).url)
        project.commit()
        project.gee("sync", project.root, "--once").expect()
        with DaemonProcess(project) as daemon, ServeProcess(project) as served, chromium() as browser:
            daemon.says("revision")
            shoot(browser, served, waiting, folder)


def shoot(browser, served, waiting, folder):
    paths = [
        "/",
        "/approvals",
        f"/approvals/{waiting['approval']}",
        "/activations",
        f"/activations/{waiting['id']}",
    ]
    paths += [
        "/gees",
        "/gees/fixer",
        *(f"/gees/analyst/{tab}" for tab in ("authority", "identity", "memories", "messages")),
    ]
    paths += [
        "/teams",
        "/teams/platform",
        "/objectives",
        "/objectives/cart-total",
        "/spend",
        "/revisions",
        "/revisions/1",
        "/structure",
    ]
    for name, size, scheme in (
        ("desktop", DESKTOP, "light"),
        ("dark", DESKTOP, "dark"),
        ("phone", PHONE, "light"),
    ):
        page = browser.new_context(viewport=size, color_scheme=scheme).new_page()
        page.goto(served.link)
        if folder is None:
            # In place of the account and the host that it was made on.
            page.evaluate("document.querySelector('.who span').textContent = 'you'")
            page.screenshot(path=REPOSITORY / "docs/console.png")
            return
        for number, path in enumerate(paths):
            assert page.goto(served.url + path).ok, f"{path}\n{served.log}"
            page.screenshot(path=folder / f"{name}-{number:02}.png", full_page=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
