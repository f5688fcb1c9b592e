"""An activation's trail as steps that a person can follow. The terminal and the console both show these."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import datetime
from difflib import unified_diff
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from reconciler.report.lines import Line, Span, Style
from reconciler.report.wording import plain_purpose, plain_summary
from reconciler.text import count, dollars, shorten

if TYPE_CHECKING:
    from reconciler.operations.activations import Transcript
    from reconciler.operations.audit import LogEntry

Form = Literal["text", "code", "diff"]
Change = Literal["added", "removed", "heading", "same"]
_LONGEST_BODY = 20_000
_RESULT_LINES = 12
_CHANGE_STYLES: dict[Change, Style] = {"added": "green", "removed": "red", "heading": "cyan"}
_OUTCOME_STYLES: dict[str, Style] = {
    **dict.fromkeys(("allowed", "approved", "answered", "done"), "green"),
    **dict.fromkeys(("denied", "refused", "invalid", "failed", "error"), "red"),
}


class TranscriptEntry(NamedTuple):
    id: int
    time: datetime
    kind: str
    title: str
    outcome: str = ""
    """A verdict, or a status."""
    note: str = ""
    body: str = ""
    form: Form = "text"
    cost_usd: float | None = None
    approval: str | None = None


def step_of(entry: LogEntry) -> TranscriptEntry:
    step = TranscriptEntry(entry.id, entry.time, entry.kind, plain_summary(entry.kind, entry.summary))
    detail = entry.detail
    match entry.kind, detail:
        case "start" | "resume" | "turn", {"message": message}:
            title = f"{'Started:' if entry.kind == 'start' else 'Resumed:'} {entry.summary}"
            return step._replace(title="A person wrote" if entry.kind == "turn" else title, body=message)
        case "model", {"text": text, "purpose": purpose, "cost_usd": cost}:
            own = purpose == "activation"
            title = entry.gee if own else f"Side call: {plain_purpose(purpose)}"
            note = entry.summary.rpartition(", $")[0].removeprefix(f"{purpose}, ")
            return step._replace(
                kind="model" if own else "aside", title=title, note=note, body=text, cost_usd=cost
            )
        case "call", {"tool": tool, "input": arguments, "verdict": verdict}:
            subject, body, form = _call(tool, arguments)
            by = f"by {detail['approver']}" if verdict == "approved" else detail.get("reason") or ""
            who = f"agent {detail['agent']}: " if detail.get("agent") else ""
            title = shorten(f"{who}{tool} {subject}".strip(), 200)
            return step._replace(title=title, outcome=verdict, note=by, body=_bounded(body), form=form)
        case "result", {"tool": tool, "output": output, "is_error": failed}:
            return step._replace(
                title=f"Output of {tool}", outcome="error" if failed else "", body=output, form="code"
            )
        case "approval", {"status": "pending", "approval": approval}:
            title = f"Asked for approval: {entry.summary.partition(' requested: ')[2]}"
            return step._replace(title=title, approval=approval)
        case "approval", {"status": status, "approver": approver, "approval": approval}:
            rest = "with the rest of the activation" if detail.get("all") else ""
            return step._replace(title=f"Decided by {approver}", outcome=status, note=rest, approval=approval)
        case "host", {"host": host, "allowed": allowed, "reason": reason}:
            return step._replace(
                title=f"Host {host}", outcome="allowed" if allowed else "denied", note=reason
            )
        case "end", {"status": status, "reason": reason, "total_cost_usd": cost}:
            return step._replace(title="Ended", outcome=status, note=reason, cost_usd=cost)
    return step


def _bounded(body: str) -> str:
    rest = len(body) - _LONGEST_BODY
    return f"{body[:_LONGEST_BODY]}\n[{rest:,} more characters in `gee logs -o json`]" if rest > 0 else body


def _call(tool: str, arguments: dict[str, Any]) -> tuple[str, str, Form]:
    """What it acts on, and what it does. The input is the model's, so it may have any shape."""
    match tool, arguments:
        case "Bash", {"command": str(command)}:
            return "in the background" if arguments.get("run_in_background") else "", command, "code"
        case "Write", {"file_path": str(path), "content": str(content)}:
            return path, "\n".join(f"+{line}" for line in content.removesuffix("\n").split("\n")), "diff"
        case "Edit" | "MultiEdit", {"file_path": str(path)}:
            edits = arguments.get("edits") if tool == "MultiEdit" else [arguments]
            if isinstance(edits, list) and (lines := [line for edit in edits for line in _replacement(edit)]):
                return path, "\n".join(lines), "diff"
    if len(arguments) == 1 and len(only := _as_text(*arguments.values())) < 100 and "\n" not in only:
        return only, "", "code"
    return "", "\n".join(f"{key}: {_as_text(value)}" for key, value in arguments.items()), "code"


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _replacement(edit: Any) -> Iterator[str]:
    """With no line numbers, since the record does not say where in the file the text stood."""
    match edit:
        case {"old_string": str(old), "new_string": str(new)}:
            before, after = (text[:_LONGEST_BODY].split("\n") for text in (old, new))
            for line in list(unified_diff(before, after, lineterm=""))[2:]:
                yield (
                    ("@@ every match" if edit.get("replace_all") else "@@") if line.startswith("@@") else line
                )


def diff_lines(diff: str) -> Iterator[tuple[Change, str]]:
    """Only the first two lines can name files: later, `---` is a removed line that began with `--`."""
    lines = diff.removesuffix("\n").split("\n")
    named = 2 if diff.startswith("--- ") else 0
    for number, line in enumerate(lines):
        if number < named or line.startswith("@@"):
            yield "heading", line
        else:
            yield "added" if line.startswith("+") else "removed" if line.startswith("-") else "same", line


def coloured_diff(diff: str) -> Iterator[Line]:
    for change, line in diff_lines(diff):
        yield [(line, _CHANGE_STYLES[change]) if change in _CHANGE_STYLES else line]


def transcript_lines(transcript: Transcript) -> Iterator[Line]:
    activation, facts = transcript.activation, transcript.activation.as_json()
    yield [
        (f"Activation {activation.id}", "bold"),
        f" of {activation.gee}: ",
        _outcome(activation.status),
        f": {activation.reason}" if activation.reason else "",
    ]
    yield [
        f"  started {facts['started_at']}" + (f", ended {facts['ended_at']}" if activation.ended_at else "")
    ]
    calls = f"{count(activation.model_calls, 'model call')}, {count(activation.actions, 'action')}"
    yield [f"  {calls}, {activation.denied:,} denied, {dollars(activation.cost_usd)}"]
    if activation.version:
        yield [f"  version {activation.version}, under the guardrails of revision {activation.revision}"]
    for url in activation.pull_requests:
        yield [f"  pull request {url}"]
    if cause := transcript.cause:
        yield [f"  for {cause.title}" + (f", {cause.url}" if cause.url else "")]
    if activation.exposed:
        yield ["  exposed: a stranger's words or code were part of its work"]
    for memory in transcript.memories:
        yield [f"  given memory {memory.id}: ", shorten(" ".join(memory.text.split()), 100)]
    yield []
    for step in map(step_of, transcript.events):
        yield from _step_lines(step)


def _outcome(word: str) -> tuple[str, Style]:
    return word, _OUTCOME_STYLES.get(word, "yellow")


def _step_lines(step: TranscriptEntry) -> Iterator[Line]:
    cost = "" if step.cost_usd is None else f"  {dollars(step.cost_usd)}"
    outcome: Line = ["  ", _outcome(step.outcome)] if step.outcome else []
    title: Span = step.title if step.kind in ("result", "aside") else (step.title, "bold")
    yield [
        (f"{step.time:%H:%M:%S} ", "dim"),
        title,
        *outcome,
        (f"  {step.note}{cost}" if step.note else cost, "dim"),
    ]
    if not step.body or step.kind == "aside":
        return
    lines = list(diff_lines(step.body))
    most = _RESULT_LINES if step.kind == "result" else len(lines)
    for change, line in lines[:most]:
        style = _CHANGE_STYLES.get(change) if step.form == "diff" else None
        # Set off, so that no line of it can pass for one of ours.
        yield [("         | ", "dim"), (line, style) if style else line]
    if len(lines) > most:
        yield [(f"         {count(len(lines) - most, 'more line')}, which -o json has", "dim")]
