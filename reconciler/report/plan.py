"""A plan for a terminal, with what matters first."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from reconciler.diagnostics import Diagnostic
from reconciler.plan.model import Action, Change, Plan
from reconciler.report.authority import authority_lines
from reconciler.report.behaviour import behaviour_lines, held_back_lines
from reconciler.report.fields import field_lines
from reconciler.report.lines import Line, Style
from reconciler.report.settled import NO_CHANGES
from reconciler.resources.kinds import Key
from reconciler.text import count, listing

MARKS: dict[Action, tuple[str, Style]] = {
    "create": ("+", "green"),
    "update": ("~", "yellow"),
    "rename": (">", "cyan"),
    "adopt": ("=", "magenta"),
    "restore": ("^", "green"),
    "delete": ("-", "red"),
}
_MOST_NOTES = 20
_MOST_ONE_BY_ONE = 40
_DONE = {"adopt": "adopted", "delete": "archived"}
_REMARKS = {
    "adopt": "adopt: it is in the home, and was never applied",
    "restore": "restore from the archive",
    "delete": "archive",
}


def plan_lines(
    plan: Plan, *, verbose: bool = False, brief: bool = False, behaviour: bool = False
) -> list[Line]:
    """All but the summary. `verbose` adds what each new resource sets; `brief` puts many on one line.

    `behaviour` adds that section. It counts Tests, which a revision or a saved plan does not have.
    """
    in_git = [_in_git(change, verbose) for change in plan.changes]
    drift = [
        Change(change.key, "update", tuple(field for field in change.fields if field.drift))
        for change in plan.drifted
    ]
    sections = [
        authority_lines(plan.authority),
        list(behaviour_lines(plan.versions) if behaviour else held_back_lines(plan.versions)),
        _note_lines(plan.notes, verbose),
        _section(
            "Changes", (change for change in in_git if change.action != "update" or change.fields), brief
        ),
        _section("Drift: edited in the home, and put back by an apply", drift),
    ]
    return [line for section in sections if section for line in (*section, [])]


def _note_lines(notes: Sequence[Diagnostic], verbose: bool) -> list[Line]:
    shown = notes if verbose else notes[:_MOST_NOTES]
    lines: list[Line] = [[("Notes", "bold")]] if notes else []
    for note in shown:
        lines.append([f"  {note.message}", (f" ({note.location})", "dim") if note.location else ""])
        lines += [[(f"      {note.remedy}", "dim")]] if note.remedy else []
    if len(shown) < len(notes):
        lines.append([(f"  --verbose shows {len(notes) - len(shown):,} more", "dim")])
    return lines


def _in_git(change: Change, verbose: bool) -> Change:
    every_field = verbose or change.action in ("update", "rename")
    return replace(change, fields=tuple(f for f in change.fields if not f.drift and (every_field or f.file)))


def alike(changes: Iterable[Change], brief: bool = False) -> list[list[Change]]:
    """Updates that are the same in every field, such as a team's members inherit, go together."""
    groups: dict[object, list[Change]] = {}
    for change in changes:
        likeness = change.key.kind, repr(change.fields), change.notes, change.unmanaged
        together = change.action == "update" or (brief and change.action != "rename")
        groups.setdefault((change.action, likeness) if together else change.key, []).append(change)
    return list(groups.values())


def _section(title: str, changes: Iterable[Change], brief: bool = False) -> list[Line]:
    changes = list(changes)
    lines = [
        line
        for group in alike(changes, brief and len(changes) > _MOST_ONE_BY_ONE)
        for line in _group_lines(group)
    ]
    return [[(title, "bold")], *lines] if lines else []


def _group_lines(group: list[Change]) -> Iterator[Line]:
    first = group[0]
    mark, style = MARKS[first.action]
    remark = f"renamed from {first.renamed_from}" if first.renamed_from else _REMARKS.get(first.action)
    names = listing((change.key.name for change in group), 12)
    yield ["  ", (f"{mark} {first.key.kind}/{names}", style), (f"  ({remark})", "dim") if remark else ""]
    for name in first.unmanaged:
        yield ["      ", (f"! {name} is in the home, and was never applied", "magenta")]
    for note in first.notes:
        yield ["      ", (f"! {note}", "red")]
    for field in first.fields:
        for line in field_lines(field):
            yield [" " * (6 if isinstance(line[0], str) else 8), *line]


def tally(counts: Mapping[str, int], *, done: bool) -> str:
    parts = [
        f"{counts[action]:,} {_DONE.get(action, action + 'd') if done else 'to ' + action}"
        for action in MARKS
        if counts.get(action)
    ]
    return ", ".join(parts) + (f" ({counts['drifted']:,} drifted)" if counts.get("drifted") else "")


def summary(plan: Plan, *, done: bool = False) -> str:
    sentences = [tally(plan.counts, done=done) + "." if plan.changes else NO_CHANGES]
    if plan.authority.fleet_wide:
        sentences = [*sentences[: bool(plan.changes)], "Authority may widen for the whole fleet."]
    if widened := len(plan.authority.widened()):
        sentences.append(
            f"{count(widened, 'Gee')} {'gained' if done else 'gains' if widened == 1 else 'gain'} authority."
        )
    return " ".join(sentences)


def summary_lines(plan: Plan, *, done: bool = False, prefix: str = "") -> list[Line]:
    lines: list[Line] = [[(prefix + summary(plan, done=done), "bold")]]
    if plan.orphans:
        left = f"{count(len(plan.orphans), 'orphan')}, applied but not in these manifests"
        lines.append([f"{left}: {listing(map(str, plan.orphans), 5)}. --prune would archive them."])
        lines.append([(still_in_force(plan.orphans, str), "yellow")])
    return lines


def still_in_force(orphans: Sequence[Key], show: Callable[[str], str]) -> str:
    """Someone who has deleted a manifest is likely to think that its Gee has stopped."""
    gees = [show(str(key)) for key in orphans if key.kind == "Gee"]
    others = [show(str(key)) for key in orphans if key.kind != "Gee"]
    parts = []
    if gees:
        parts.append(f"{listing(gees, 5)} still {'runs' if len(gees) == 1 else 'run'}")
    if others:
        parts.append(f"{listing(others, 5)} {'is' if len(others) == 1 else 'are'} still in force")
    return f"Until then, {', and '.join(parts)}."
