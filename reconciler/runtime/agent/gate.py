"""The one gate that every tool call passes: permission, limits, level, record."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, NamedTuple

from reconciler.diagnostics import GeeError, suggest
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.tools import needs_approval
from reconciler.runtime.agent.tool import Denied, Tool, ToolError, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.watcher import Decision
from reconciler.runtime.llm.messages import UNPARSED, Block
from reconciler.runtime.state import activations, approvals
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.approvals import Approval, Question
from reconciler.runtime.state.database import DatabaseUnavailable
from reconciler.runtime.stops import Stop
from reconciler.runtime.tools.headline import headline
from reconciler.text import count, shorten

MAX_RESULT_CHARACTERS = 100_000
LOGGED_CHARACTERS = 4_000
# In a run's memo: where a call had got to when a call inside it needed approval.
CONTINUATION = "continuation"
# Two agents at once would lose one's change, or both take the last file that the limit allows.
_ONE_AT_A_TIME = ("Write", "Edit", "MultiEdit", "Git")


class NeedsApproval(Exception):
    def __init__(self, question: Question) -> None:
        super().__init__(question.tool)
        self.question = question


class Verdict(NamedTuple):
    word: str
    """allowed or approved; else denied (by guardrails), refused (by a person) or invalid."""
    reason: str = ""
    approver: str | None = None

    @property
    def runs(self) -> bool:
        return self.word in ("allowed", "approved")


class Consent(NamedTuple):
    """A person's yes to the question with this digest."""

    digest: str
    by: str | None


def _consent_in(approval: Approval | None) -> Consent | None:
    if approval and approval.status == "approved":
        return Consent(approval.digest, approval.decided_by)
    return None


class Gate:
    def __init__(
        self, run: Run, tools: Iterable[Tool[Any]], agent: str | None = None, *, asks: bool = True
    ) -> None:
        """Unless it `asks`, a call that needs approval raises NeedsApproval even with a person present."""
        self.run, self._asks = run, asks
        self.tools = {tool.name: tool for tool in tools if not run.gee.spec.refusal(tool.name)}
        self.agent = agent

    def offered(self) -> list[Block]:
        return [tool.definition() for tool in self.tools.values()]

    def call(self, use: Block) -> ToolResult:
        """Judge and run one `tool_use` block. Raises NeedsApproval, or Stop at a limit."""
        with self.run.editing if use["name"] in _ONE_AT_A_TIME else nullcontext():
            return self._call(use)

    def _call(self, use: Block) -> ToolResult:
        run = self.run
        run.refresh()
        run.check()
        with run.host.database.read() as connection:
            activation = run.fence(connection)
            decided = [one for one in approvals.open_for(connection, run.id) if one.call_id == use["id"]]
        if CONTINUATION in run.memo:
            # The first call after the wait is the one that waited. It was judged and counted then.
            result = self._execute(use) if use["name"] in self.tools else None
            run.memo.pop(CONTINUATION, None)
            if result:
                return result
        self._check_actions(activation)
        earlier = decided[0] if decided else None
        try:
            if earlier and earlier.status == "denied":
                verdict = _refused(earlier.decided_by, earlier.note)
            else:
                verdict = self._judge(use, _consent_in(earlier), activation.blanket_approver)
        except Denied as denial:
            verdict = Verdict("denied", f"{run.gee.name} may not do this: {denial}")
        except ToolError as error:
            verdict = Verdict("invalid", str(error))
        self._record(use, verdict, earlier)
        if not verdict.runs:
            return ToolResult(run.mask(verdict.reason), is_error=True)
        return self._execute(use)

    def _check_actions(self, activation: Activation) -> None:
        most = self.run.limits.max_actions_per_activation
        if activation.actions >= most:
            raise Stop(f"max_actions_per_activation allows {count(most, 'tool call')}")

    def _judge(self, use: Block, consent: Consent | None, blanket_approver: str | None) -> Verdict:
        name, gee = use["name"], self.run.gee.spec
        if refusal := gee.refusal(name) or (self.agent and agent_refusal(gee, self.agent)):
            return Verdict("denied", f"{gee.name} may not do this: {refusal}")
        if name not in self.tools:
            raise ToolError(f"there is no tool named {name}. {suggest(name, self.tools)}".strip())
        if UNPARSED in use["input"]:
            raise ToolError("the input was not a valid JSON object; send the call again")
        tool = self.tools[name]
        call = tool.parse(use["input"])
        writes = tool.writes(call)
        if writes and (excess := self._too_many_files(tool.files(call))):
            return Verdict("denied", excess)
        if not needs_approval(gee.autonomous.level, writes=writes):
            return Verdict("allowed")
        if blanket_approver:
            return Verdict("approved", approver=blanket_approver)
        question = self._question(use, tool.preview(call))
        if consent and consent.digest == question.digest:
            return Verdict("approved", approver=consent.by)
        decision = self._ask(question)
        if not decision.approved:
            return _refused(decision.by, decision.note)
        # The person may have taken their time, and a revision or the file may have changed meanwhile.
        self.run.refresh()
        blanket_approver = decision.by if decision.everything else None
        return self._judge(use, Consent(question.digest, decision.by), blanket_approver)

    def _question(self, use: Block, preview: str) -> Question:
        if self.run.masked(use) != use:
            raise ToolError(
                "this call holds a secret's value, so no approver could be shown it exactly; "
                "refer to the secret by its variable"
            )
        shown = (use["name"], use["input"], self.run.mask(preview))
        digest = hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()
        return Question(use["id"], digest, *shown)

    def _ask(self, question: Question) -> Decision:
        run = self.run
        if not self._asks:
            raise NeedsApproval(question)
        with run.waiting_for_a_person():
            decision = run.watcher.ask(question)
        if decision is None:
            raise NeedsApproval(question)
        if decision.everything:
            with run.host.database.write() as connection:
                activations.change(connection, run.id, blanket_approver=decision.by)
        return decision

    def _too_many_files(self, intended: frozenset[str]) -> str | None:
        most = self.run.limits.max_files_written_per_activation
        if most is None or len(count_files(self.run) | intended) <= most:
            return None
        return f"max_files_written_per_activation allows {count(most, 'file')}, and this would be one more"

    def _record(self, use: Block, verdict: Verdict, earlier: Approval | None) -> None:
        """The record comes first: a call that is not in the trail has not run."""
        run = self.run
        why = f" by {verdict.approver}" if verdict.runs and verdict.approver else ""
        why += f": {verdict.reason}" if verdict.reason else ""
        who = f"agent {self.agent}, " if self.agent else ""
        with run.host.database.write() as connection:
            activation = run.fence(connection)
            self._check_actions(activation)
            activations.change(connection, run.id, actions=activation.actions + 1)
            if earlier:
                spent: approvals.Status = "used" if verdict.runs else "withdrawn"
                approvals.mark(connection, earlier.id, "refused" if verdict.word == "refused" else spent)
            event = run.log(
                connection,
                "call",
                f"{who}{headline(use['name'], run.masked(use)['input'])}: {verdict.word}{why}",
                tool=use["name"],
                input=use["input"],
                verdict=verdict.word,
                reason=verdict.reason,
                approver=verdict.approver,
                approval=earlier and earlier.id,
                agent=self.agent,
            )
        run.watcher.event(event)

    def _execute(self, use: Block) -> ToolResult:
        run, tool = self.run, self.tools[use["name"]]
        writes = False
        try:
            call = tool.parse(use["input"])
            writes = tool.writes(call)
            result = tool.run(call)
        except DatabaseUnavailable:
            raise
        except (ToolError, GeeError) as error:
            result = ToolResult(str(error), is_error=True)
        text = shorten(run.mask(result.text), MAX_RESULT_CHARACTERS)
        first_line = shorten(text.strip().partition("\n")[0], 100)
        waited_for = tool.name == "Bash" and not use["input"].get("run_in_background")
        run.record(
            "result",
            f"{tool.name}{' failed' if result.is_error else ''}: {first_line}",
            tool=tool.name,
            is_error=result.is_error,
            writes=writes,
            foreground_command=use["input"].get("command") if waited_for else None,
            output=shorten(text, LOGGED_CHARACTERS),
        )
        run.check()
        if writes:
            count_files(run)
        return ToolResult(text, result.is_error)


def agent_refusal(gee: EffectiveGee, agent: str) -> str | None:
    allowed = gee.guardrails.permissions.agents.allows(agent)
    return gee.refusal("Task") if allowed else f"its guardrails deny the agent {agent}"


def count_files(run: Run) -> frozenset[str]:
    """The files written so far, if they are limited. What a shell wrote is only known afterwards."""
    most = run.limits.max_files_written_per_activation
    if most is not None and run.workspace:
        run.files_written |= run.workspace.changed_files()
        if len(run.files_written) > most:
            raise Stop(
                f"max_files_written_per_activation allows {count(most, 'file')}, "
                f"and {len(run.files_written):,} were written"
            )
    return run.files_written


def _refused(by: str | None, note: str) -> Verdict:
    return Verdict("refused", f"{by} denied this call" + (f": {note}" if note else ""), by)
