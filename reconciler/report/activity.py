"""What Gees have done and been told, for a terminal: the trail, spend, runs, objectives and messages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reconciler.operations.results import View
from reconciler.report.lines import Line, indented, table
from reconciler.report.wording import plain_summary
from reconciler.text import dollars, listing, shorten

if TYPE_CHECKING:
    from reconciler.operations.activations import Activation
    from reconciler.operations.approvals import Approval
    from reconciler.operations.audit import LogEntry
    from reconciler.operations.identity import IdentitySnapshot
    from reconciler.operations.memories import Memory
    from reconciler.operations.messages import Message
    from reconciler.operations.objectives import Note
    from reconciler.operations.runs import RunPreview, RunResult
    from reconciler.operations.sessions import SessionSummary, Turn

_MESSAGE_COLUMNS = ["id", "time", "type", "from", "to", "status"]


def view_table(views: Sequence[View], *columns: str) -> list[Line]:
    """A column for each of these keys of their JSON."""
    rows = ([fields[column] for column in columns] for fields in (view.as_json() for view in views))
    return table([column.replace("_", " ") for column in columns], rows)


def log_line(entry: LogEntry) -> Line:
    about = f"{entry.as_json()['time']} {entry.gee} {entry.activation or '-'} r{entry.revision} "
    return [(about, "dim"), (f"{entry.kind:<9}", "bold"), " " + plain_summary(entry.kind, entry.summary)]


def approval_heading(approval: Approval) -> Line:
    by = f" by {approval.decided_by}" if approval.decided_by else ""
    expiry = f"expires {approval.as_json()['expires_at']}"
    state = expiry if approval.status == "pending" else approval.status + by
    if approval.answer:
        state = f"answered{by}: {shorten(' '.join(approval.answer.split()), 200)}"
    warning: Line = [("  a stranger may be behind this call", "yellow")] if approval.exposed else []
    return [(approval.id, "bold"), f"  {approval.gee}  {approval.tool}  ", (state, "dim"), *warning]


def activation_lines(found: Sequence[Activation]) -> list[Line]:
    rows = [
        (
            activation.id,
            activation.gee,
            activation.as_json()["started_at"],
            activation.trigger,
            activation.status,
            activation.outcome,
            dollars(activation.cost_usd),
            activation.denied or None,
            " ".join(activation.pull_requests) or shorten(" ".join(activation.reason.split()), 80),
        )
        for activation in found
    ]
    return table(
        ["id", "gee", "started", "woken by", "status", "outcome", "cost", "denied", "pull request or reason"],
        rows,
    )


def run_lines(runs: Sequence[RunResult]) -> list[Line]:
    rows = [(run.gee, run.id, run.trigger, run.status, dollars(run.cost_usd), run.reason) for run in runs]
    return table(["gee", "activation", "woken by", "status", "cost", "reason"], rows)


def prompt_text(preview: RunPreview) -> str:
    return (
        f"=== System prompt ===\n{preview.system}\n\n=== First message ===\n{preview.message}\n\n"
        f"=== Tools ===\n{', '.join(preview.tools) or 'none'}"
    )


def limit_lines(preview: RunPreview) -> list[Line]:
    settings = {key: getattr(preview, key) for key in ("revision", "model", "level", "sandbox")}
    pools = {f"daily pool of {label}": cap for label, cap in preview.pools.items()}
    pools |= {f"monthly pool of {label}": cap for label, cap in preview.monthly_pools.items()}
    money = {name: cap for name, cap in preview.limits.items() if "usd" in name} | pools
    amounts = {name: dollars(cap, exact=True) for name, cap in money.items() if cap is not None}
    rows = (settings | preview.limits | amounts).items()
    return [[], ["=== Limits ==="], *table(["setting", "value"], rows)]


def withheld_lines(preview: RunPreview) -> list[str]:
    """A line for each reason, with all the tools that share it."""
    tools: dict[str, list[str]] = {}
    for tool, reason in preview.withheld.items():
        shared = reason.removesuffix(f" deny {tool}")
        tools.setdefault(reason if shared == reason else f"{shared} deny them", []).append(tool)
    return [
        f"withheld: {', '.join(names)}, since {reason if names[1:] else preview.withheld[names[0]]}"
        for reason, names in tools.items()
    ]


def note_lines(notes: Sequence[Note]) -> list[Line]:
    return table(["time", "author", "note"], [list(note.as_json().values()) for note in notes])


def message_lines(messages: Sequence[Message]) -> list[Line]:
    rows = [
        [
            *map(message.as_json().get, _MESSAGE_COLUMNS),
            listing(message.unread_by, 2),
            shorten(" ".join(message.text.split()), 60),
        ]
        for message in messages
    ]
    return table([*_MESSAGE_COLUMNS, "unread by", "text"], rows)


def message_text(message: Message) -> str:
    facts = message.as_json()
    heading = ", ".join(f"{key} {facts[key]}" for key in _MESSAGE_COLUMNS if facts[key])
    return f"{heading}\n{indented(message.text)}"


def memory_lines(memories: Sequence[Memory]) -> list[Line]:
    rows = [
        [
            memory.id,
            memory.as_json()["time"],
            memory.gee or "(system)",
            memory.activation or memory.person or "",
            memory.category,
            shorten(memory.text, 80),
        ]
        for memory in memories
    ]
    return table(["id", "time", "gee", "from", "category", "text"], rows)


def held_memory_text(memory: Memory) -> str:
    """In whole, since a person who keeps it lets every word of it into the Gee's prompts."""
    about = f"{memory.as_json()['time']}  {memory.gee}  activation {memory.activation}"
    return f"{memory.id}  {about}\n{indented(f'{memory.category}: {memory.text}')}"


def snapshot_lines(snapshots: Sequence[IdentitySnapshot]) -> list[Line]:
    return table(
        ["id", "time", "changed"],
        [[snapshot.id, snapshot.time, ", ".join(snapshot.changed)] for snapshot in snapshots],
    )


def session_lines(sessions: Sequence[SessionSummary]) -> list[Line]:
    return view_table(sessions, "name", "last", "turns", "opening")


def turn_text(turn: Turn, gee: str) -> str:
    return f"{turn.time} {gee if turn.speaker == 'gee' else 'you'}\n{indented(turn.text)}"
