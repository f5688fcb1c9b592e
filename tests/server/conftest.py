import pytest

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
    return waiting


@pytest.fixture
def served(project):
    with serving(project) as server:
        yield server
