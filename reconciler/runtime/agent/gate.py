"""The one gate that every tool call passes: it gathers the facts, has them judged, asks, records and runs."""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from reconciler.diagnostics import DatabaseUnavailable, GeeError, suggest
from reconciler.masking import masked
from reconciler.resolve.call_rules import Resolved, texts_of
from reconciler.resolve.judge import CallFacts, judge, permission_denial
from reconciler.resources.tools import (
    COMMAND_TOOLS,
    FILE_TOOLS,
    HARMLESS_TOOLS,
    OUR_TOOLS,
    QUESTION_TOOL,
    mcp_server_of,
)
from reconciler.runtime.agent.tool import Tool, ToolError, Toolkit, ToolResult
from reconciler.runtime.context.denials import note_denial
from reconciler.runtime.context.states import State
from reconciler.runtime.context.watcher import Decision
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.llm.messages import UNPARSED, ToolCall, ToolDefinition
from reconciler.runtime.recording import Call
from reconciler.runtime.state import activations, acts, approvals
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.approvals import ApprovalRow, Question
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.outcomes import Words
from reconciler.runtime.state.payloads import Called, CallFinished, Verdict
from reconciler.runtime.stops import AtLimit
from reconciler.runtime.workspace.errors import WorkspaceError
from reconciler.sandbox.base import SandboxError
from reconciler.text import count, shorten

MAX_RESULT_CHARACTERS = 100_000
LOGGED_CHARACTERS = 4_000


class NeedsApproval(Exception):
    def __init__(self, question: Question) -> None:
        super().__init__(question.tool)
        self.question = question


@dataclass
class AgentJob:
    agent: str
    conversation: Conversation = field(default_factory=Conversation)
    answer: str | None = None
    failed: bool = False


class Continuation(State):
    """Where a call had got to, when a supporting agent's call inside it needed approval."""

    key = "continuation"
    jobs: list[AgentJob] = Field(default_factory=list)
    step: str = ""
    """Which flight, or which cluster of a swarm, they belong to."""


class FilesWritten(State):
    key = "files"
    paths: list[str] = Field(default_factory=list)


class _Ruling(NamedTuple):
    """The judgement of a call, together with what a person said and whether it can run at all."""

    verdict: Verdict
    facts: CallFacts
    rule: str = ""
    reason: str = ""
    approver: str | None = None
    malformed: bool = False
    answer: str = ""
    """What the approver replied, if the call is a question."""

    @property
    def runs(self) -> bool:
        return self.verdict in ("allowed", "approved")


class _Answer(NamedTuple):
    """A person's word on the question with this digest."""

    digest: str
    decision: Decision


class Gate:
    def __init__(
        self, kit: Toolkit, tools: Iterable[Tool[Any]], agent: str | None = None, *, asks: bool = True
    ) -> None:
        """Unless it `asks`, a call that needs approval raises NeedsApproval even with a person present."""
        self.run, self._kit, self._agent, self._asks = kit.run, kit, agent, asks
        self._known = {tool.name: tool for tool in tools}
        self._offered = {
            name: tool
            for name, tool in self._known.items()
            if not permission_denial(self.run.gee.spec, CallFacts(name, False, agent=agent))
        }
        self.idle: Collection[str] = ()
        """The tools with nothing to act on. A call of one is judged as any other, since that can change."""

    def offered(self) -> list[ToolDefinition]:
        return [tool.definition() for name, tool in self._offered.items() if name not in self.idle]

    def call(self, call: ToolCall) -> ToolResult:
        """Judge and run it. Raises NeedsApproval, or Stop at a limit."""
        tool = self._known.get(call.name)
        with self._kit.editing if tool and tool.exclusive else nullcontext():
            return self._call(call)

    def _call(self, call: ToolCall) -> ToolResult:
        run = self.run
        run.subject.refresh()
        run.control.check()
        activation, earlier = self._standing(call)
        if (continuation := run.states.of(Continuation)).jobs:
            # The first call after the wait is the one that waited. It was judged and counted then.
            result = self._execute(call, "allowed") if call.name in self._offered else None
            continuation.jobs = []
            if result:
                return result
        self._check_actions(activation)
        ruling = self._rule_on(call, _answer_in(earlier), activation.blanket_approver)
        if ruling.runs:
            self._record(call, ruling, earlier)
            return self._execute(call, ruling.verdict, _reply_in(ruling))
        refusal = ToolResult(run.mask(ruling.reason), is_error=True)
        run.trail.add_to_recording(
            Call(call.id, call.name, call.input, self._agent, ruling.verdict, *refusal)
        )
        self._record(call, ruling, earlier)
        return refusal

    @retried
    def _standing(self, call: ToolCall) -> tuple[Activation, ApprovalRow | None]:
        with self.run.host.database.read() as connection:
            asked = (
                approval
                for approval in approvals.open_for(connection, self.run.id)
                if approval.call_id == call.id
            )
            return self.run.control.fence(connection), next(asked, None)

    def _check_actions(self, activation: Activation) -> None:
        most = self.run.subject.limits.max_actions_per_activation
        if activation.actions >= most:
            raise AtLimit(f"max_actions_per_activation allows {count(most, 'tool call')}")

    def _rule_on(self, call: ToolCall, answer: _Answer | None, blanket_approver: str | None) -> _Ruling:
        now = self.run.subject.local_time()
        facts, fault = self._facts(call, now)
        outcome, rule, reason, call_rule = judge(self.run.gee.spec, facts, now)
        if answer and not answer.decision.approved:
            by, note = answer.decision.by, answer.decision.note
            refusal = "declined to answer" if call.name == QUESTION_TOOL else "denied this call"
            return _Ruling("refused", facts, rule, f"{by} {refusal}" + (f": {note}" if note else ""), by)
        # A rule's patterns cannot be tried on a call that makes no sense, and the model needs to hear why.
        if outcome == "deny" and not (fault and call_rule and call_rule.has_patterns):
            # A tool that was not built for this Gee may be there under other guardrails.
            missing = call.name not in self._known and (call.name in OUR_TOOLS or mcp_server_of(call.name))
            return _Ruling("denied", facts, rule, reason, malformed=bool(fault and not missing))
        if fault:
            return _Ruling("invalid", facts, reason=fault)
        if outcome == "allow":
            return _Ruling("allowed", facts, rule)
        if blanket_approver and rule == "level" and call.name != QUESTION_TOOL:
            return _Ruling("approved", facts, rule, approver=blanket_approver)
        try:
            question = self._question(call)
        except ToolError as error:
            return _Ruling("invalid", facts, reason=str(error))
        if answer and answer.digest == question.digest:
            return _Ruling(
                "approved", facts, rule, approver=answer.decision.by, answer=answer.decision.answer
            )
        decision = self._ask(question)
        # The person may have taken their time, and a revision or the file may have changed meanwhile.
        self.run.subject.refresh()
        return self._rule_on(
            call, _Answer(question.digest, decision), decision.by if decision.everything else None
        )

    def _facts(self, call: ToolCall, now: datetime) -> tuple[CallFacts, str | None]:
        """As many as can be had, and why the call cannot run, if it cannot."""
        facts = CallFacts(
            call.name, writes=call.name not in HARMLESS_TOOLS, agent=self._agent, input=call.input
        )
        unknown = f"there is no tool named {call.name}."
        try:
            if call.name not in self._known:
                facts = facts._replace(subject=_named_in(call))
                raise ToolError(f"{unknown} {suggest(call.name, self._offered)}".strip())
            if UNPARSED in call.input:
                raise ToolError("the input was not a valid JSON object; send the call again")
            tool = self._known[call.name]
            arguments = tool.parse(call.input)
            facts = facts._replace(
                subject=tool.subject(arguments),
                writes=tool.writes(arguments),
                forge_writes=tool.forge_writes(arguments),
                resolved=_resolved(tool, call, arguments),
                repos=self._repos(tool, arguments),
            )
            # Nothing is looked at, in the sandbox or elsewhere, for a call that is denied.
            if judge(self.run.gee.spec, facts, now).outcome != "deny":
                if call.name not in self._offered:
                    raise ToolError(unknown)
                tool.check(arguments)
                if self._may_learn_from(tool, arguments):
                    tool.rehearse(arguments)
                if facts.writes:
                    files = tool.files(arguments)
                    facts = facts._replace(
                        files=sorted(files), files_written=len(count_files(self._kit) | files)
                    )
        except ToolError as error:
            return facts, str(error)
        return facts, None

    def _repos(self, tool: Tool[Any], arguments: BaseModel) -> Sequence[str]:
        """If the call names none that exists, it is judged as for any, and will itself say what is wrong."""
        with suppress(ToolError, WorkspaceError):
            if (named := tool.repos(arguments)) is not None:
                return named
        return [repo.url for repo in self.run.gee.spec.repos]

    def _may_learn_from(self, tool: Tool[Any], arguments: BaseModel) -> bool:
        """Whether the model may hear, before any approval, why a call would fail."""
        if not (path := tool.reads(arguments)):
            return True
        read = CallFacts("Read", False, path, agent=self._agent, repos=self._repos(tool, arguments))
        return judge(self.run.gee.spec, read, self.run.subject.local_time()).outcome == "allow"

    def _preview(self, call: ToolCall) -> str:
        tool = self._offered[call.name]
        arguments = tool.parse(call.input)
        try:
            return tool.preview(arguments)
        except ToolError as error:
            if self._may_learn_from(tool, arguments):
                raise
            given = json.dumps(call.input, indent=2, ensure_ascii=False)
            return f"This call would fail, and approving it tells the Gee why: {error}\n{call.name} {given}"

    def _question(self, call: ToolCall) -> Question:
        preview, mask = self._preview(call), self.run.mask
        if masked(call.input, mask, ours=False) != call.input:
            raise ToolError(
                "this call holds a secret's value, so no approver could be shown it exactly; "
                "refer to the secret by its variable"
            )
        tool = self._offered[call.name]
        shown = (call.name, call.input, tool.for_approver(mask(preview)))
        approved = (call.name, call.input, tool.comparable(mask(preview)))
        digest = hashlib.sha256(json.dumps(approved, sort_keys=True).encode()).hexdigest()
        return Question(call.id, digest, *shown)

    def _ask(self, question: Question) -> Decision:
        run = self.run
        if not self._asks:
            raise NeedsApproval(question)
        with run.control.clock_stopped():
            decision = run.trail.watcher.ask(question)
        if decision is None:
            raise NeedsApproval(question)
        if decision.everything:
            with run.host.database.write() as connection:
                activations.change(connection, run.id, blanket_approver=decision.by)
        return decision

    @retried
    def _record(self, call: ToolCall, ruling: _Ruling, earlier: ApprovalRow | None) -> None:
        """The record comes first: a call that is not in the trail has not run."""
        run = self.run
        why = f" by {ruling.approver}" if ruling.runs and ruling.approver else ""
        why += f": {ruling.reason}" if ruling.reason else ""
        why += f", who answered: {ruling.answer}" if ruling.answer else ""
        who = f"agent {self._agent}, " if self._agent else ""
        what = headline(call.name, masked(call.input, run.mask, ours=False))
        called = Called(
            verdict=ruling.verdict,
            reason=ruling.reason,
            approver=ruling.approver,
            approval=earlier.id if earlier else None,
            call_id=call.id,
            rule=ruling.rule,
            malformed=ruling.malformed or ruling.verdict == "invalid",
            **ruling.facts._asdict(),
        )
        with run.host.database.write() as connection:
            activation = run.control.fence(connection)
            self._check_actions(activation)
            activations.change(connection, run.id, actions=activation.actions + 1)
            if earlier:
                spent: approvals.Status = "used" if ruling.runs else "withdrawn"
                approvals.mark(connection, earlier.id, "refused" if ruling.verdict == "refused" else spent)
            if (
                ruling.verdict == "refused"
            ):  # A denial at the terminal has no approval, which would record it.
                words, now = Words(ruling.approver or "", ""), run.host.clock.now()
                acts.record_denial(connection, run.subject.source, call.id, call.name, words, now)
            if ruling.verdict == "denied":
                note_denial(connection, run, shorten(call.name, 100), ruling.reason)
            event = run.trail.log(connection, called, f"{who}{what}: {ruling.verdict}{why}")
        run.trail.watcher.event(event)

    def _execute(self, call: ToolCall, verdict: Verdict, reply: ToolResult | None = None) -> ToolResult:
        """A person's `reply` to a question takes the place of running the tool."""
        run, tool = self.run, self._offered[call.name]
        writes = False
        try:
            arguments = tool.parse(call.input)
            tool.check(arguments)
            if writes := tool.writes(arguments):
                self._kit.has_written.set()
            # What only reads, or keeps notes, does no harm if the database's restart makes it run twice.
            runner = self._kit.runner if writes or tool.name == "Task" else retried(self._kit.runner)
            result = reply or runner(tool, arguments)
        except DatabaseUnavailable:
            raise
        except (ToolError, GeeError) as error:
            result = ToolResult(str(error), is_error=True)
        text = shorten(run.mask(result.text), MAX_RESULT_CHARACTERS)
        run.trail.add_to_recording(
            Call(call.id, call.name, call.input, self._agent, verdict, text, result.is_error)
        )
        first_line = shorten(text.strip().partition("\n")[0], 100)
        waited_for = tool.name == "Bash" and not call.input.get("run_in_background")
        command = call.input.get("command") if waited_for else None
        run.trail.record(
            CallFinished(
                tool.name, result.is_error, writes, command, shorten(text, LOGGED_CHARACTERS), call.id
            ),
            f"{tool.name}{' failed' if result.is_error else ''}: {first_line}",
        )
        run.control.check()
        if writes:
            count_files(self._kit)
        return ToolResult(text, result.is_error)


def _resolved(tool: Tool[Any], call: ToolCall, arguments: BaseModel) -> Resolved:
    """The inputs that are not as the model gave them. An empty one gives a rule nothing to match."""
    if tool.name in COMMAND_TOOLS or tool.name in FILE_TOOLS:
        return {}
    given = arguments.model_dump(exclude_unset=True)
    values = arguments.model_dump() | given  # Defaults are added at the top, and not within an input.
    parsed = {
        name: [[text] for text in texts_of(value)]
        for name, value in values.items()
        if value not in ("", None, []) and texts_of(value) != texts_of(call.input.get(name))
    }
    try:
        return parsed | dict(tool.resolve(arguments))
    except DatabaseUnavailable:
        raise
    except (ToolError, GeeError, WorkspaceError, SandboxError):
        return parsed  # It names nothing, which the call itself will say.


def _named_in(call: ToolCall) -> list[str]:
    """For a tool that was not built, since guardrails leave it no skill, agent or label to act on."""
    given = call.input.get({"Skill": "skill", "Task": "tasks", "Label": "labels"}.get(call.name, ""))
    items = (
        item.get("agent") if isinstance(item, dict) else item
        for item in (given if isinstance(given, list) else [given])
    )
    return [item for item in items if isinstance(item, str)]


def _answer_in(approval: ApprovalRow | None) -> _Answer | None:
    if approval is None or approval.status == "pending":
        return None
    decision = Decision(approval.status == "approved", approval.decided_by or "", note=approval.note)
    return _Answer(approval.digest, decision)


def _reply_in(ruling: _Ruling) -> ToolResult | None:
    return ToolResult(f"{ruling.approver} answered: {ruling.answer}") if ruling.answer else None


def count_files(kit: Toolkit) -> set[str]:
    """The files written so far. What a shell wrote takes a search, which is made only under a limit."""
    most = kit.run.subject.limits.max_files_written_per_activation
    state = kit.run.states.of(FilesWritten)
    known = set(kit.workspace.changes.paths) if most is None else kit.workspace.changed_files()
    state.paths = sorted({*state.paths, *known})
    if most is not None and len(state.paths) > most:
        raise AtLimit(
            f"max_files_written_per_activation allows {count(most, 'file')}, "
            f"and {len(state.paths):,} were written"
        )
    return set(state.paths)
