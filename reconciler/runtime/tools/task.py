"""Task: handing work to supporting agents, one by one or as a flight or a swarm."""

from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from reconciler.resolve.agents import agent_types, flights_of
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.flights import Flight, Swarm
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import RunTool, ToolInput, Toolkit, ToolResult
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.sections import one_line
from reconciler.runtime.tools.crew import MAX_AT_ONCE, Crew, agents_of, new_job
from reconciler.runtime.tools.flights import Mission, find_plan
from reconciler.text import shorten


class Assignment(ToolInput):
    agent: str
    prompt: str = Field(pattern=r"\S", description="All that it needs: it sees none of your conversation.")


class TaskInput(ToolInput):
    tasks: list[Assignment] = Field(default=[], max_length=MAX_AT_ONCE, description="They run at once.")
    synthesize: bool = Field(default=True, description="Have several results combined into one.")
    flight: str = Field(default="", description="In place of tasks: one of your flights.")
    swarm: str = Field(default="", description="In place of tasks: one of your swarms.")
    mission: str = Field(default="", description="What the flight or the swarm is to do.")

    @model_validator(mode="after")
    def _one_kind_of_work(self) -> Self:
        if sum(map(bool, (self.tasks, self.flight, self.swarm))) != 1 or not (
            self.tasks or self.mission.strip()
        ):
            raise ValueError(
                "give at least one of `tasks`, or a `mission` with either a `flight` or a `swarm`"
            )
        return self


class Task(RunTool[TaskInput]):
    """It does not count as a write, since each call that an agent makes is judged for itself."""

    name = "Task"
    input_model = TaskInput

    def __init__(self, kit: Toolkit) -> None:
        super().__init__(kit.run)
        self._kit, self._crew = kit, Crew(kit)

    @classmethod
    def build(cls, kit: Toolkit) -> Self:
        return cls(kit)

    @classmethod
    def applies_to(cls, gee: EffectiveGee) -> bool:
        return bool(agents_of(gee))

    def definition(self) -> ToolDefinition:
        opening = (
            "Hand work to your supporting agents, and wait for their results. They share your workspace and "
            "your limits, so give them separate files. They cannot send or publish anything. Your agents:"
        )
        gee = self._run.gee.spec
        menu = [f"- {agent.name}: {one_line(agent.summary)}" for agent in agents_of(gee).values()]
        flights = (flight for flight in flights_of(gee).values() if flight.agent_type in agents_of(gee))
        menu += [f"Flight {flight.name}: {flight.count} of {flight.agent_type}" for flight in flights]
        menu += [
            f"Swarm {swarm.name}: {', then '.join(each.name for each in swarm.in_order())}"
            for swarm in gee.swarms
        ]
        return replace(super().definition(), description="\n".join([opening, *menu]))

    def _plan(self, call: TaskInput) -> Flight | Swarm:
        return find_plan(self._run.gee.spec, "flight" if call.flight else "swarm", call.flight or call.swarm)

    def subject(self, call: TaskInput) -> list[str]:
        return [task.agent for task in call.tasks] or agent_types(self._plan(call))

    def check(self, call: TaskInput) -> None:
        for name in self.subject(call):
            self._crew.agent(name)

    def preview(self, call: TaskInput) -> str:
        if not call.tasks:
            return f"Start {self._plan(call).model_dump_json()} on the mission:\n{call.mission}"
        return "\n\n".join(f"Start the agent {task.agent}:\n{task.prompt}" for task in call.tasks)

    def run(self, call: TaskInput) -> ToolResult:
        if not call.tasks:
            return Mission(self._kit, self._plan(call), call.mission).carry_out()
        jobs = self._crew.work(
            lambda: [new_job(task.agent, self._run.mask(task.prompt)) for task in call.tasks]
        )
        titles = [shorten(one_line(task.prompt), 200) for task in call.tasks]
        return self._crew.combined(jobs, titles, call.synthesize)


class AgentsFeature(Feature):
    tools = (Task,)
    serves_exposed = True
