"""Running a flight or a swarm."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Literal

from reconciler.diagnostics import suggest
from reconciler.resolve.agents import flights_of
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.flights import Cluster, Flight, Swarm
from reconciler.runtime.agent.briefing import joined
from reconciler.runtime.agent.gate import AgentJob, Gate
from reconciler.runtime.agent.loop import Agent
from reconciler.runtime.agent.tool import ToolError, Toolkit, ToolResult
from reconciler.runtime.quoting import CAUTION, quoted
from reconciler.runtime.state import swarms
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.swarms import Finished
from reconciler.runtime.tools.crew import MAX_ANSWER_CHARACTERS, Crew, new_job
from reconciler.text import count, listing, shorten

_PLANNER = (
    "You plan for a swarm of agents. Write the task for the one cluster that is named, so that the clusters "
    "together do the mission and none does another's part. Reply with that task alone."
)
_EARLIER = "It finished in an earlier activation, so check that the files it changed are still there."
Stage = Literal["pending", "running", "synthesizing", "completed", "failed"]


@dataclass(frozen=True)
class Progressed(Payload):
    kind = "progress"
    name: str
    state: Stage


def find_plan(gee: EffectiveGee, kind: str, name: str) -> Flight | Swarm:
    known: Mapping[str, Flight | Swarm]
    known = flights_of(gee) if kind == "flight" else {candidate.name: candidate for candidate in gee.swarms}
    if name not in known:
        others = suggest(name, known, f"it has {listing(known) or 'none'}")
        raise ToolError(f"{gee.name} has no {kind} named {name}; {others}")
    return known[name]


def _filled(template: str, mission: str) -> str:
    """Not by `format`, since a template may hold other braces."""
    if "{mission}" not in template:
        template += "\n\nThe mission: {mission}"
    return template.replace("{mission}", mission)


def _copies(agent: str, number: int, task: str) -> list[AgentJob]:
    others = "You are copy {} of {}, which all have this task at once. Let your number choose your angle."
    return [
        new_job(agent, joined([task, others.format(copy, number) if number > 1 else ""]))
        for copy in range(1, number + 1)
    ]


class Mission:
    def __init__(self, kit: Toolkit, plan: Flight | Swarm, text: str) -> None:
        self._kit, self._run, self._crew = kit, kit.run, Crew(kit)
        self._plan, self._text = plan, kit.run.mask(text)
        # An exposed activation neither reads another's results nor leaves its own for one.
        own = kit.run.id if kit.run.subject.exposed else ""
        work = f"{plan.model_dump_json()}{self._text}{own}"
        self._digest = sha256(work.encode(errors="replace")).hexdigest()

    def carry_out(self) -> ToolResult:
        plan = self._plan
        return self._flight(plan) if isinstance(plan, Flight) else self._swarm(plan)

    def _tell(self, name: str, state: Stage, more: str = "") -> None:
        self._run.trail.record(Progressed(name, state), f"{name}: {state}{more and f', {more}'}")

    def _flight(self, flight: Flight) -> ToolResult:
        self._tell(flight.name, "running", f"{flight.count} of {flight.agent_type}")
        task = _filled(flight.task_template, self._text)
        jobs = self._crew.work(partial(_copies, flight.agent_type, flight.count, task), self._digest)
        return self._answer(flight.name, jobs, flight.synthesis_enabled)

    def _answer(self, name: str, jobs: list[AgentJob], synthesize: bool) -> ToolResult:
        titles = [f"copy {number}" for number in range(1, len(jobs) + 1)]
        result = self._crew.combined(jobs, titles, synthesize, partial(self._tell, name, "synthesizing"))
        answered = f"{sum(not job.failed for job in jobs)} of {count(len(jobs), 'agent')} answered"
        self._tell(name, "failed" if result.is_error else "completed", answered)
        return ToolResult(jobs[0].answer or "", result.is_error) if len(jobs) == 1 else result

    def _swarm(self, swarm: Swarm) -> ToolResult:
        run, key = self._run, (self._run.gee.uid, self._digest)
        with run.control.transaction() as connection:
            done = swarms.finished(connection, *key, run.host.clock.now())
        for cluster in swarm.in_order():
            kept = cluster.name in done
            self._tell(
                f"{swarm.name}/{cluster.name}", "completed" if kept else "pending", "earlier" if kept else ""
            )
        for cluster in (cluster for cluster in swarm.in_order() if cluster.name not in done):
            name = f"{swarm.name}/{cluster.name}"
            self._tell(name, "running", f"{cluster.count} of {cluster.agent_type}")
            jobs = self._crew.work(
                partial(self._jobs, swarm, cluster, done), f"{self._digest}/{cluster.name}"
            )
            result = self._answer(name, jobs, synthesize=False)
            if result.is_error:
                again = "Run it again with the same mission, and it goes on from this cluster."
                return ToolResult(f"The cluster {name} failed. {again}\n{result.text}", is_error=True)
            done[cluster.name] = Finished(cluster.name, run.mask(result.text), run.id, run.host.clock.now())
            with run.control.transaction() as connection:
                swarms.keep(connection, *key, done[cluster.name])
        with run.control.transaction() as connection:
            swarms.forget(connection, *key)
        room = MAX_ANSWER_CHARACTERS // len(done)
        return ToolResult(
            joined(
                f"# {cluster.name}\n{shorten(done[cluster.name].result, room)}"
                for cluster in swarm.in_order()
            )
        )

    def _jobs(self, swarm: Swarm, cluster: Cluster, done: Mapping[str, Finished]) -> list[AgentJob]:
        lines = [
            quoted(
                name,
                note=done[name].activation_id != self._run.id and _EARLIER,
                result=shorten(done[name].result, MAX_ANSWER_CHARACTERS // len(cluster.depends_on)),
            )
            for name in cluster.depends_on
        ]
        results = "\n".join(
            [f"Results of the clusters that this one builds on. {CAUTION}", *lines] if lines else []
        )
        task = _filled(cluster.task_template or self._planned(swarm, cluster, results), self._text)
        return _copies(cluster.agent_type, cluster.count, joined([task, results]))

    def _planned(self, swarm: Swarm, cluster: Cluster, results: str) -> str:
        clusters = (
            f"- {cluster.name}, {cluster.count} of {cluster.agent_type}: "
            f"{self._crew.agent(cluster.agent_type).summary}. "
            f"Task: {cluster.task_template or 'to be written'}"
            for cluster in swarm.in_order()
        )
        asked = [
            f"The mission: {self._text}",
            "\n".join(clusters),
            results,
            f"Write the task of {cluster.name}.",
        ]
        conversation = new_job("planner", joined(asked)).conversation
        return Agent(Gate(self._kit, (), "planner"), lambda: [_PLANNER], conversation, "agent").converse()
