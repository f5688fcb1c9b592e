import pytest

from reconciler.operations.home import Home
from reconciler.operations.testing.results import ComparedRun, Comparison, RecordedResult
from reconciler.operations.testing.results import TestReport as Report
from reconciler.operations.testing.session import open_session
from tests.support.activations import fleet, objective, run, talker
from tests.support.console import serving
from tests.support.model import call, say
from tests.support.project import resource, team

MINE = {"teams": ["red"]}
ACCESS = [
    {"role": "viewer", "users": ["viewer"], "gees": MINE},
    {"role": "operator", "groups": ["ops"], "gees": MINE},
    {"role": "approver", "users": ["approver"], "gees": MINE},
    {"role": "viewer", "users": ["auditor"]},
]


def two_teams(access=ACCESS, mine=()):
    """`shown` is in the entries. Everything about the other Gee has the word `hidden` in it."""
    return [
        fleet(access=access, shared_max_cost_usd_per_month=500),
        team("red", gees=["shown"], shared_max_cost_usd_per_day=50),
        team("hidden-team", gees=["hidden"], shared_max_cost_usd_per_day=50),
        team("both", gees=["shown", "hidden"]),
        resource("Endeavor", "launch", teams=["red", "hidden-team"]),
        talker("shown", level="supervised", memory_visibility="omniscient", **dict(mine)),
        talker("hidden", level="supervised", role="hidden role"),
        objective("mine", title="Mine", assign={"gees": ["shown"]}),
        objective("common", title="Common"),
        objective("hidden-goal", title="hidden goal", assign={"gees": ["hidden"]}),
        resource(
            "Trigger", "alerts", event="webhook", secret={"secret": "alerts"}, assign={"gees": ["hidden"]}
        ),
    ]


def keep_report(name, activation):
    with Home() as home, open_session(home, "tester", 5, 1) as session:
        recorded = ComparedRun(activation, ["comment"], 0.1)
        uid = home.fleet().gee(name).uid
        comparison = Comparison(activation, uid, None, None, "same", "", False, recorded, recorded, None)
        result = RecordedResult(name, "unclear", [comparison])
        session.keep_report(Report(session.ledger.report_id, [], [], 0.1, True, (), [result]))
        return session.ledger.report_id


@pytest.fixture
def lived_in(project, model):
    """Each Gee has a note on the common objective, a memory, a message, and a call that waits."""
    project.apply(*two_teams())
    waiting = {}
    for name in ("shown", "hidden"):
        noting = call("UpdateObjective", objective="common", note=f"A note of {name}.")
        model.script(noting, say(f"I am {name}.") + call("Remember", text=f"A memory of {name}."))
        project.gee("approve", run(project, name=name)["approval"], "--no-resume").expect()
        waiting[name] = run(project, name=name)
        added = project.gee("memory", "add", f"A fact for {name}.", "--gee", name).expect()
        waiting[name]["memory"] = int(added.out)
        project.gee("comms", "send", name, f"A word to {name}.").expect()
        waiting[name]["report"] = keep_report(name, waiting[name]["id"])
    return waiting


@pytest.fixture
def served(project):
    with serving(project) as server:
        yield server
