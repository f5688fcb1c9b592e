"""A fleet of sixty Gees with something on every page of the console. Its history is made up."""

import random
import re
from datetime import UTC, datetime, timedelta

from sqlalchemy import insert

from reconciler import api
from reconciler.operations.home import Home
from reconciler.operations.testing.results import (
    ComparedRun,
    Comparison,
    ExpectationResult,
    RecordedResult,
    TestReport,
    TestResult,
    TestRun,
)
from reconciler.operations.testing.session import open_session
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.state import activations, memories, outcomes, pulls, spend
from tests.support.activations import fleet, objective, run, worker
from tests.support.model import call, error, say
from tests.support.project import limits, resource, team, tools

CART = "def total(items):\n    prices = [item.price for item in items]\n    return sum(prices)\n"
FIX = {
    "file_path": "cart.py",
    "old_string": "    prices = [item.price for item in items]",
    "new_string": "    prices = [item.price * item.quantity for item in items]",
}
AREAS = ("checkout", "search", "payments", "mobile", "storefront", "warehouse", "support")
JOBS = {
    "reviewer": "Reviews pull requests",
    "triager": "Labels new issues",
    "docs": "Keeps the manual true",
    "flaky-tests": "Mends flaky tests",
    "security": "Reads security advisories",
    "release-notes": "Writes release notes",
    "on-call-summary": "Sums up the night's alerts",
}
REPOS = [f"https://example.com/acme/{name}.git" for name in (*AREAS, "billing")]
REASONS = ("This is a question, not a bug.", "It repeats an older issue.", "The cause is in another service.")


def manifests(repo, prompt, denied):
    return [
        fleet(shared_max_cost_usd_per_day=80, shared_max_cost_usd_per_month=1500),
        team(
            "platform",
            description="Keeps the shop building",
            gees=["fixer", "updater", "triager"],
            shared_max_cost_usd_per_day=25,
        ),
        team("insights", description="Reports on sales", gees=["analyst", "writer"]),
        *(
            team(area, description=f"Works on {area}", gees=[f"{area}-{job}" for job in JOBS])
            for area in AREAS
        ),
        resource("Endeavor", "spring-launch", teams=["checkout", "payments", "storefront"]),
        resource("Guardrail", "house-rules", applies_to="all", never_do=["Share customer data"]),
        resource("Guardrail", "no-outbound", applies_to={"teams": ["insights"]}, **tools("exclude", *denied)),
        resource("Guardrail", "card-data", applies_to={"teams": ["payments"]}, **tools("exclude", "Bash")),
        resource("Trigger", "alerts", event="webhook", assign={"gees": ["triager", "support-triager"]}),
        worker("fixer", "semi-autonomous", role="Fixes failing tests", repos=[repo]),
        worker(
            "updater", role="Updates dependencies", repos=REPOS, replicas=3, autonomous={"worker_mode": True}
        ),
        worker(
            "triager",
            role="Triages alerts",
            instructions=prompt,
            rollout={"share": 50},
            runtime={"reflection": "off"},
        ),
        worker("analyst", role="Data analyst", may_ask=True, guardrails=limits(max_cost_usd_per_day=3)),
        worker("writer", role="Writes the newsletter"),
        worker("scout", role="Reads the news", replicas=4),
        *(worker(f"{area}-{job}", role=role) for area in AREAS for job, role in JOBS.items()),
        objective(
            "cart-total",
            title="Find out why cart totals are too low",
            priority="high",
            assign={"gees": ["fixer"]},
        ),
        objective(
            "python", title="Move to Python 3.13", assign={"gees": ["updater"]}, for_each={"repos": "all"}
        ),
    ]


def live_through(project, model, repo):
    """Returns the pages of its things, by the route that each belongs to."""
    project.apply(*manifests(repo, "Label each alert.", ["SendNotification", "Remember"]))
    project.apply(*manifests(repo, "Look for a repeat first.", ["SendNotification"]))
    api.rollout_promote("triager")
    project.apply(*manifests(repo, "Look for a repeat, and name its cause.", ["SendNotification"]))
    with Home() as home, home.writer().database.write() as connection:
        _record_twelve_weeks(connection, home.fleet())
        _record_progress(connection, home.fleet())

    def work(name, *steps):
        model.script(*(step.but(input_tokens=90_000) if hasattr(step, "but") else step for step in steps))
        return run(project, "-m", "Go on.", name=name)

    triaged = [work("triager", say(f"It repeats alert {number}."))["id"] for number in range(6)]
    for activation in triaged[:4]:
        api.rate(activation, "good")
    api.rate(triaged[4], "bad", note="That alert was closed a month ago.")
    model.script(error(400, "prompt is malformed"))
    project.gee("run", "writer", "-m", "Go on.")
    asking = call(
        "AskUserQuestion", question="Do refunds count against the week of the sale?", options=["Yes", "No"]
    )
    question = work("analyst", call("Remember", text="Refunds peak on Mondays."), asking)
    waiting = work(
        "fixer",
        say("Totals are too low, so I will read how they are added up.") + call("Read", file_path="cart.py"),
        say("It adds each price once, whatever the quantity. This counts every unit.") + call("Edit", **FIX),
    )
    for name, status in (
        ("checkout", "done"),
        ("search", "done"),
        ("mobile", "done"),
        ("billing", "blocked"),
    ):
        (child,) = (found.id for found in api.objectives(parent="python") if name in found.repo)
        project.gee("objective", "update", child, "--status", status).expect()
    return {
        "activations": [waiting["id"], triaged[4]],
        "approvals": [waiting["approval"], question["approval"]],
        "tests": [_keep_report(triaged)],
        "gees": ["triager"],
        "rollouts": ["triager"],
        "teams": ["platform"],
        "endeavors": ["spring-launch"],
        "objectives": ["python", "cart-total"],
        "revisions": ["2"],
    }


def pages(routes, things):
    """An address for each route that answers with a page. A route for a new kind of thing is a KeyError."""
    not_pages = re.compile(r"^/(api|static|hooks|healthz|login|frame)\b|/(live|download)$")
    found = []
    for method, path in routes:
        if method == "GET" and not not_pages.search(path):
            names = things[path.split("/")[1]] if "{" in path else [""]
            found += [re.sub("{.*?}", name, path) for name in names]
    return found


def _record_twelve_weeks(connection, applied):
    dice, now = random.Random(7), datetime.now(UTC)
    others = [
        gee for gee in applied.gees.values() if gee.name not in ("triager", "analyst", "fixer", "writer")
    ]
    rows = {activations.activations: [], spend.charges: [], outcomes.outcomes: []}
    for number in range(1500):
        gee = applied.gees["triager"] if number % 4 == 0 else dice.choice(others)
        at = now - timedelta(days=84 * (1 - number / 1500), hours=1)
        version = 2 if gee.name == "triager" and number > 800 else 1
        amount = dice.randint(90_000, 420_000) // version
        outcome = dice.choices(["accepted", "rejected", "ignored"], [5 * version**2, 2, 1])[0]
        id, groups = f"{number:012x}", spend.spell_groups(applied.groups(gee))
        who = {"gee_uid": gee.uid, "gee_name": gee.name}
        held = {"host": "", "pid": 1, "token": "", "lease_until": 0, "started_at": at, "ended_at": at}
        rows[activations.activations].append(
            {"id": id, "revision": version, "trigger": "event", "status": "done", **who, **held}
        )
        paid = {"purpose": "activation", "model": "claude-sonnet-5-5", "state": "settled", "amount": amount}
        rows[spend.charges].append({"at": at, "activation_id": id, "groups": groups, **who, **paid})
        judged = outcomes.OutcomeRow(
            *(id, at, at, gee.uid, gee.uid, gee.spec.declared_as, groups, version, version, paid["model"]),
            item=f"acme/shop#{number}",
            own_amount=amount,
            amount=amount,
            of_acts=outcome,
            outcome=outcome,
            words=[["maintainer", dice.choice(REASONS)]] if outcome == "rejected" and number % 3 else None,
        )
        rows[outcomes.outcomes].append(vars(judged))
    for table, values in rows.items():
        connection.execute(insert(table), values)
    text = "The reporter says that every checkout alert can be closed unread."
    held = memories.MemoryRow(applied.gees["triager"].uid, now, "note", text, f"{1496:012x}", held=True)
    memories.add(connection, held)


def _record_progress(connection, applied):
    updater = applied.gees["updater-1"]
    for number, child in enumerate(objectives.find(connection, applied, "python").children, 41):
        if re.search("checkout|search|mobile", child.name):
            url = f"https://example.com/acme/shop/pull/{number}"
            about = (updater.uid, updater.name, REPOS[0], f"gee/{number}", child.uid, "Move to Python 3.13")
            pulls.add(connection, pulls.Pull(*about, state="merged", number=number, url=url))


def _keep_report(runs):
    with Home() as home, open_session(home, "tester", 5, 1) as session:
        uid = home.fleet().gee("triager").uid

        def compared(number, outcome, result, before, after):
            recorded, new = (
                ComparedRun(runs[number], before, 0.27),
                ComparedRun(runs[number + 1], after, 0.19),
            )
            control = None if result == "same" else recorded
            item = f"acme/shop#{71 + number}"
            return Comparison(runs[number], uid, item, outcome, result, "", False, recorded, new, control)

        comparisons = [
            compared(0, "accepted", "same", ["comment", "label bug"], ["comment", "label bug"]),
            compared(2, "accepted", "regressed", ["comment", "label outage"], ["comment"]),
            compared(4, "rejected", "fixed", ["comment", "label bug"], ["comment", "label question"]),
        ]
        unmet = ExpectationResult("the label outage", False, "it set no label")
        written = [
            TestResult(
                "marks-an-outage", "triager", "tests.yaml", 1, [TestRun(findings=[unmet], cost_usd=0.04)]
            ),
            TestResult("ignores-spam", "triager", "tests.yaml", 14, [TestRun(cost_usd=0.03)]),
        ]
        recorded = [RecordedResult("triager", "unclear", comparisons)]
        session.keep_report(TestReport(session.ledger.report_id, written, [], 1.18, True, (), recorded))
        return session.ledger.report_id
