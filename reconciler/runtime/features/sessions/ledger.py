"""The continuity ledger and its tool: a notepad that is in every prompt, however the conversation is cut."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import Field

from reconciler.runtime import sections
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.sessions.session import LEDGER, Session, session_of
from reconciler.runtime.sections import one_line
from reconciler.text import shorten

MAX_ENTRIES = 20
MAX_SECTION_CHARACTERS = 7_000
MAX_SECTIONS = 10
SESSION, WORK, CONTEXT, DECISIONS, STEPS = TITLES = (
    "Session",
    "Recent Work",
    "Active Context",
    "Key Decisions",
    "Next Steps",
)
Line = Annotated[str, Field(max_length=300)]


class Ledger:
    """A change touches only its own lines, so what a person wrote stays."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._sections = dict.fromkeys(("", *TITLES), "") | sections.split(session.read(LEDGER))

    def set_field(self, title: str, label: str, value: str) -> None:
        line, body = f"**{label}:** {one_line(value)}", self._sections[title]
        replaced, found = re.subn(rf"(?m)^\*\*{label}:\*\*.*", lambda _: line, body, count=1)
        self._sections[title] = replaced if found else f"{body}\n{line}".strip()

    def add_entry(self, title: str, text: str) -> None:
        lines = [*self._sections[title].splitlines(), f"- {one_line(text)}"]
        oldest = [number for number, line in enumerate(lines) if line.startswith("- ")][:-MAX_ENTRIES]
        self._sections[title] = "\n".join(line for number, line in enumerate(lines) if number not in oldest)

    def set_steps(self, steps: Sequence[str]) -> None:
        self._sections[STEPS] = "\n".join(f"{place}. {one_line(step)}" for place, step in enumerate(steps, 1))

    def save(self, now: datetime) -> None:
        if not self._sections[SESSION].startswith("**Started:**"):
            self._sections[SESSION] = f"**Started:** {stamp(now)}\n{self._sections[SESSION]}".strip()
        self._session.write(LEDGER, sections.join(self._sections))

    def for_prompt(self) -> str:
        written = [(title, body) for title, body in self._sections.items() if body][:MAX_SECTIONS]
        return sections.join({title: shorten(body, MAX_SECTION_CHARACTERS) for title, body in written})


class UpdateLedgerInput(ToolInput):
    goal: Line = ""
    focus: Line = Field(default="", description="What you are on now.")
    files: Line = Field(default="", description="The files being modified.")
    work: Line = Field(default="", description="A finished step, to add.")
    decision: Line = Field(default="", description="One to add, with its reason.")
    next_steps: list[Line] | None = Field(default=None, max_length=MAX_ENTRIES, description="All of them.")


class UpdateLedger(RunTool[UpdateLedgerInput]):
    name = "UpdateLedger"
    description = (
        "Keep your continuity ledger current during a long task. It stays in your prompt when the "
        "conversation is cut down or starts afresh. What you leave out is kept."
    )
    input_model = UpdateLedgerInput

    def run(self, call: UpdateLedgerInput) -> ToolResult:
        if call == UpdateLedgerInput():
            raise ToolError("give at least one field")
        run, now = self._run, self._run.host.clock.now()
        ledger = Ledger(session_of(run.gee, run.states))
        for title, label, value in (
            (SESSION, "Goal", call.goal),
            (CONTEXT, "Current focus", call.focus),
            (CONTEXT, "Files being modified", call.files),
        ):
            if value:
                ledger.set_field(title, label, run.mask(value))
        if call.work:
            ledger.add_entry(WORK, f"[{stamp(now)}] {run.mask(call.work)}")
        if call.decision:
            ledger.add_entry(DECISIONS, run.mask(call.decision))
        if call.next_steps is not None:
            ledger.set_steps(list(map(run.mask, call.next_steps)))
        ledger.save(now)
        return ToolResult("The ledger is updated.")
