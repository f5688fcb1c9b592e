"""How a Gee works: the tools that it uses, what is denied to it, and what people keep."""

from collections import Counter, defaultdict

from sqlalchemy import Connection

from reconciler.runtime.sections import one_line
from reconciler.runtime.state import activations, events, outcome_totals, outcomes
from reconciler.runtime.state.payloads import Called
from reconciler.text import count, shorten

_ACTIVATIONS = 50
_MOST_LINES = 15


def outcomes_in_words(connection: Connection, gee_uid: str) -> str:
    """Only counts, so it takes in exposed activations too. Empty if none has an outcome."""
    counts = outcome_totals.counts(connection, gee_uid)
    each = (f"{counts[outcome]:,} {outcome}" for outcome in ("accepted", "rejected", "pending", "ignored"))
    return f"What people made of my work: {', '.join(each)}." if counts else ""


def patterns_of_work(connection: Connection, gee_uid: str) -> str:
    """A stranger can choose an exposed activation's calls, so those are left out."""
    ids = [activation.id for activation in activations.recent_unexposed(connection, gee_uid, _ACTIVATIONS)]
    used, denied = Counter[str](), Counter[str]()
    used_in: dict[str, set[str]] = defaultdict(set)
    for event in events.of_kind(connection, Called.kind, ids):
        if not (call := event.payload(Called)):
            continue
        if call.verdict in ("allowed", "approved"):
            used[call.tool] += 1
            used_in[call.tool].add(event.activation_id)
        elif call.verdict in ("denied", "refused"):
            denied[shorten(one_line(f"{call.tool} ({call.reason})"), 200)] += 1
    rows = outcomes.with_ids(connection, ids)
    lines = [outcomes_in_words(connection, gee_uid), f"In my last {count(len(ids), 'activation')}:"]
    for tool, calls in used.most_common(_MOST_LINES):
        judged = Counter(rows[activation].outcome for activation in used_in[tool] & rows.keys())
        kept = f"{judged['accepted']} accepted and {judged['rejected']} rejected"
        lines.append(f"- used {tool}: {count(calls, 'call')}; of that work, {kept}")
    lines += [f"- denied {what}: {count(calls, 'call')}" for what, calls in denied.most_common(_MOST_LINES)]
    return "\n".join(filter(None, lines))
