"""Task: supporting agents. Each has a gate on its Gee's run, and so the same guardrails and limits."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from reconciler.diagnostics import GeeError, suggest
from reconciler.layout.seeds import SYNTHESIS
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.gee import SupportingAgent
from reconciler.runtime.activation.prompt import Briefing, agent_prompt
from reconciler.runtime.agent.gate import CONTINUATION, Gate, NeedsApproval, agent_refusal
from reconciler.runtime.agent.loop import Agent
from reconciler.runtime.agent.tool import Denied, Tool, ToolError, ToolInput, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import Block
from reconciler.runtime.sections import one_line
from reconciler.runtime.state.database import DatabaseUnavailable
from reconciler.runtime.stops import Cancelled
from reconciler.runtime.tools.on_run import RunTool
from reconciler.text import shorten

MAX_AT_ONCE = 8
MAX_ANSWER_CHARACTERS = 80_000
COMBINER = SYNTHESIS["name"]


def agents_of(gee: EffectiveGee) -> dict[str, SupportingAgent]:
    """Those that it may start. The synthesis agent alone would have nothing to combine."""
    known = {COMBINER: SupportingAgent(**SYNTHESIS)} | {agent.name: agent for agent in gee.supporting_agents}
    allowed = {name: agent for name, agent in known.items() if gee.guardrails.permissions.agents.allows(name)}
    return allowed if allowed.keys() - {COMBINER} else {}


class Assignment(ToolInput):
    agent: str
    prompt: str = Field(pattern=r"\S", description="All that it needs: it sees none of your conversation.")


class TaskInput(ToolInput):
    tasks: list[Assignment] = Field(min_length=1, max_length=MAX_AT_ONCE, description="They run at once.")
    synthesize: bool = Field(default=True, description="Have several results combined into one.")


@dataclass
class Job:
    agent: str
    conversation: Conversation = field(default_factory=Conversation)
    answer: str | None = None
    failed: bool = False

    @classmethod
    def begun(cls, agent: str, prompt: str) -> "Job":
        job = cls(agent)
        job.conversation.ask(prompt)
        return job


class Task(RunTool[TaskInput]):
    name = "Task"
    input_model = TaskInput

    def __init__(self, run: Run, tools: Sequence[Tool[Any]]) -> None:
        super().__init__(run)
        self._tools = tools

    def definition(self) -> Block:
        opening = (
            "Hand work to your supporting agents, and wait for their results. They share your workspace and "
            "your limits, so give them separate files. They cannot send or publish anything. Your agents:"
        )
        agents = agents_of(self._run.gee.spec).values()
        menu = (f"- {agent.name}: {one_line(agent.description)}" for agent in agents)
        return {**super().definition(), "description": "\n".join([opening, *menu])}

    def parse(self, arguments: object) -> TaskInput:
        call = super().parse(arguments)
        for task in call.tasks:
            self._agent(task.agent)
        return call

    def _agent(self, name: str) -> SupportingAgent:
        gee = self._run.gee.spec
        if refusal := agent_refusal(gee, name):
            raise Denied(refusal)
        if name not in (agents := agents_of(gee)):
            raise ToolError(f"there is no agent named {name}. {suggest(name, agents)}".strip())
        return agents[name]

    def writes(self, call: TaskInput) -> bool:
        """Each call that an agent makes is judged for itself."""
        return False

    def preview(self, call: TaskInput) -> str:
        return "\n\n".join(f"Start the agent {task.agent}:\n{task.prompt}" for task in call.tasks)

    def run(self, call: TaskInput) -> ToolResult:
        run = self._run
        saved = run.memo.pop(CONTINUATION, [])
        jobs = [Job(**one | {"conversation": Conversation(**one["conversation"])}) for one in saved]
        jobs = jobs or [Job.begun(task.agent, run.mask(task.prompt)) for task in call.tasks]
        try:
            self._together([job for job in jobs if job.answer is None])
            # What is left needs a person, who is asked one thing at a time, and on this thread.
            for job in jobs:
                if job.answer is None:
                    self._advance(job, asks=True)
        except NeedsApproval:
            run.memo[CONTINUATION] = [vars(job) | {"conversation": vars(job.conversation)} for job in jobs]
            raise
        return self._combined(call, jobs)

    def _together(self, jobs: Sequence[Job]) -> None:
        with ThreadPoolExecutor(MAX_AT_ONCE) as threads:
            try:
                failures = [one.exception() for one in [threads.submit(self._advance, job) for job in jobs]]
            except KeyboardInterrupt:
                self._run.interrupt(Cancelled("interrupted at the terminal"))
                raise
        for failure in failures:
            if failure and not isinstance(failure, NeedsApproval):
                raise failure

    def _advance(self, job: Job, *, asks: bool = False) -> None:
        run = self._run
        try:
            agent = self._agent(job.agent)
            gate = Gate(run, () if agent.name == COMBINER else self._tools, agent.name, asks=asks)
            system = run.masked(agent_prompt(Briefing.of(run), agent))
            job.answer = Agent(gate, lambda: system, job.conversation, "agent", agent.model).converse()
        except DatabaseUnavailable:
            raise
        except (GeeError, ToolError) as error:
            job.answer, job.failed = f"It failed: {error.args[0]}", True
            run.record("warning", f"the agent {job.agent} failed: {error.args[0]}")

    def _combined(self, call: TaskInput, jobs: Sequence[Job]) -> ToolResult:
        room = MAX_ANSWER_CHARACTERS // len(jobs)
        parts = [
            f"## {job.agent}: {shorten(one_line(task.prompt), 200)}\n{shorten(job.answer or '', room)}"
            for task, job in zip(call.tasks, jobs, strict=True)
        ]
        failures = [part for part, job in zip(parts, jobs, strict=True) if job.failed]
        if call.synthesize and len(jobs) - len(failures) > 1 and COMBINER in agents_of(self._run.gee.spec):
            combining = Job.begun(COMBINER, "\n\n".join(parts))
            self._advance(combining)
            if combining.answer and not combining.failed:
                parts = [combining.answer, *failures]
        return ToolResult("\n\n".join(parts), is_error=len(failures) == len(jobs))
