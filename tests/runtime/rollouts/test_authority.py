"""Whichever version runs, it may do no more than the applied revision allows."""

import json
import random

from reconciler import api
from reconciler.actor import Actor
from reconciler.diagnostics import GeeError
from reconciler.home.behaviour import Behaviour
from reconciler.operations import rollouts
from reconciler.operations.home import Home
from reconciler.resolve.agents import agent_named
from reconciler.resolve.authority.fields import RESOLVED_GEE
from reconciler.resolve.judge import CallFacts, judge
from reconciler.resolve.models import may_call, named_models
from reconciler.resolve.provenance import value_at
from reconciler.runtime.activation.lifecycle import close
from reconciler.runtime.context.subject import Subject
from reconciler.runtime.state import activations
from tests.support.activations import admitted, worker
from tests.support.project import limits

TOOLS = ("Read", "Write", "Bash", "Remember", "Task", "Skill")
AGENTS = ("scout", "explore", "synthesis")
STRICTNESS = ("allow", "ask", "deny")
CALLS = [
    CallFacts(tool, tool != "Read", [subject], agent=agent, files_written=2)
    for tool in TOOLS
    for subject in (*AGENTS, "notes")
    for agent in (None, *AGENTS)
]


def any_gee(chance):
    def some(things, most=3):
        return chance.sample(things, chance.randint(0, min(most, len(things))))

    def agent(name):
        denied = ", ".join(some(TOOLS, 1))
        prompt = f"---\ndisallowedTools: {denied}\n---\nHelp." if denied else "Help."
        return {"name": name, "system_prompt": prompt, "tools": chance.choice([None, some(TOOLS)])}

    model, other = chance.sample(["sonnet", "haiku", "opus"], 2)
    excluded = {
        "tools": some(TOOLS, 1),
        "agents": some(AGENTS, 1),
        "skills": some(["notes"]),
        "models": [other] if chance.random() < 0.3 else [],
    }
    return worker(
        level=chance.choice(["supervised", "semi-autonomous", "autonomous"]),
        model=model,
        instructions=f"Prompt {chance.randrange(4)}.",
        supporting_agents=[agent(name) for name in some(AGENTS)],
        files={"skills/notes/SKILL.md": "Take notes."} if chance.random() < 0.7 else {},
        rollout={"share": 50} if chance.random() < 0.85 else None,
        guardrails={
            "permissions": {
                group: {"mode": "exclude", "items": items} for group, items in excluded.items() if items
            },
            "call_rules": [{chance.choice(["deny", "ask"]): [tool]} for tool in some(TOOLS, 1)],
            **limits(max_files_written_per_activation=chance.choice([1, 5]), max_activations_per_hour=1000),
        },
    )


def check(subject):
    applied, running = subject.host.fleet().gee("fixer").spec, subject.gee.spec
    for call in (call for call in CALLS if call.agent != "scout" or agent_named(running, "scout")):
        ours, theirs = (STRICTNESS.index(judge(gee, call).outcome) for gee in (running, applied))
        assert ours >= theirs, call
    assert all(may_call(subject.fleet.settings, applied, name) for name in named_models(running))
    for path, how in RESOLVED_GEE.items():
        if not how.versioned and "*" not in path:
            assert value_at(running, tuple(path.split("."))) == value_at(applied, tuple(path.split("."))), (
                path
            )
    return running.instructions != applied.instructions or running.model != applied.model


def test_no_call_is_allowed_that_the_applied_revision_denies(project):
    chance, states, on_another_version = random.Random(29), set(), 0

    def apply():
        api.apply(api.load(project.declare(any_gee(chance))))

    apply()
    with Home() as home:
        host = home.writer()
        for _ in range(40):
            if decision := chance.choice([None, None, rollouts.undo, rollouts.promote]):
                try:
                    decision(home, Actor.local(), "fixer")
                except GeeError as refusal:
                    assert refusal.code == "conflict"
            states.add(rollouts.rollout_status(home, Actor.local(), "fixer")[0].state)
            ticket = admitted(host)
            subject = Subject(host, ticket.fleet, ticket.gee, ticket.lease.activation_id)
            subject.take_behaviour(ticket.assignment.behaviour, is_promoted=True)
            on_another_version += check(subject)
            apply()  # While it runs.
            subject.refresh()
            on_another_version += check(subject)
            with host.database.write() as connection:
                close(
                    connection,
                    activations.get(connection, subject.activation_id),
                    "done",
                    "",
                    host.clock.now(),
                )
            behaviour = Behaviour.of(host.fleet().stored, "fixer")
            assert Behaviour.from_record(json.loads(json.dumps(behaviour.as_record()))) == behaviour
    assert states == {"stable", "canary", "undone"} and on_another_version > 30
