"""A plan as a review comment: verdicts first, within the size limit, manifest text kept as text."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple, TypeVar

from reconciler.diagnostics import Diagnostic
from reconciler.manifest.sources import DEFAULT_PATH
from reconciler.markdown import code_block, code_span
from reconciler.operations.impact.result import Impact
from reconciler.plan.model import Change, Plan
from reconciler.report.authority import LONGEST_LINE, Group, groups, sign, spend_step
from reconciler.report.behaviour import behaviour_markdown
from reconciler.report.fields import field_lines
from reconciler.report.lines import unstyled
from reconciler.report.plan import alike, still_in_force, summary
from reconciler.resolve.authority.verdicts import NO_CHANGE, Reason
from reconciler.text import count, listing, shorten, visible

MARKER = "<!-- gee review -->"

# Forges refuse a comment over 65,536 characters. The difference leaves room for what is left out.
_ROOM = 62_000
_ROOM_FOR_VERDICTS = 45_000
_FOLD_FROM_LINES = 40
_MOST_NOTICES = 8
# How many lines each block keeps, tried in turn until all the blocks fit.
_DETAIL = (2_000, 100, 20, 6, 2)
# Text that no forge turns into markup, a mention or a link. GitHub reads GH-1 as #1.
_PLAIN = re.compile(r"(?!.*[Gg][Hh]-[0-9])(?:[A-Za-z0-9,;/' -]|: )*")

Item = TypeVar("Item")


class Environment(NamedTuple):
    """The manifests under review. A pull request has one comment for each."""

    paths: Sequence[str] = ()
    overlays: Sequence[str] = ()

    def name(self) -> str:
        """Empty for the default."""
        paths = sorted(set(map(os.path.relpath, self.paths)))
        parts = [] if paths in ([], [DEFAULT_PATH.rstrip("/")]) else list(map(_code, paths))
        parts += [f"the overlay {_code(os.path.relpath(overlay))}" for overlay in self.overlays]
        return ", ".join(parts)

    def marker(self) -> str:
        """How its comment starts. None is the start of another."""
        name = self.name()
        return (
            f"{MARKER}\n<!-- of {sha256(name.encode()).hexdigest()[:16]} -->\n\n" if name else f"{MARKER}\n\n"
        )

    def heading(self, headline: str) -> str:
        return f"{self.marker()}## {headline}" + (f" with {self.name()}" if self.name() else "")


def markdown(
    plan: Plan,
    *,
    graph: str | None = None,
    warnings: Sequence[Diagnostic] = (),
    environment: Environment = Environment(),  # noqa: B008
    impact: Impact | None = None,
) -> str:
    # A warning with no place is about the comparison itself, so it changes how the verdicts are read.
    caveats = _notices((), [warning for warning in warnings if not warning.location])
    notices = _notices(plan.blockers, [warning for warning in warnings if warning.location])
    notices += _notices((), plan.notes)
    blocks = [environment.heading(_headline(plan)), *caveats]
    if plan.authority.fleet_wide:
        lines = [_reason(each, f"{each.file}:{each.line}") for each in plan.authority.fleet_wide]
        blocks.append("\n".join(["**Wider:** the whole fleet", *_at_most(lines, _MOST_NOTICES, "- ")]))
    if plan.authority.gees:
        room = _ROOM_FOR_VERDICTS - _size(blocks + notices)
        blocks += _fitted(groups(plan.authority), _verdict, _verdicts_left_out, room)
        # In code, or a forge would typeset what stands between two dollar signs.
        step = spend_step(plan.authority.spend_before, plan.authority.spend_after)
        blocks.append(f"The fleet's worst-case daily spend: {code_span(step)}")
    if plan.versions:
        blocks.append(behaviour_markdown(plan.versions))
    if impact:
        blocks.append(f"#{impact.as_markdown()}")
    blocks += notices
    if graph:
        blocks.append(code_block(graph, "mermaid"))
    if plan.orphans:
        names = listing(code_span(str(key)) for key in plan.orphans)
        left = still_in_force(plan.orphans, code_span)
        blocks.append(f"Applied, but not in these manifests: {names}. `--prune` would archive them. {left}")
    if plan.changes:
        blocks += _changes(plan, _ROOM - _size(blocks))
    return "\n\n".join(block.rstrip("\n") for block in blocks) + "\n"


def not_reviewed(diagnostics: Sequence[Diagnostic], environment: Environment) -> str:
    errors = [f"- {_finding(found)}" for found in diagnostics if found.severity == "error"]
    listed = "\n".join(_at_most(errors, _MOST_NOTICES, "- "))
    return f"{environment.heading('This change could not be reviewed')}\n\n{listed}\n"


def _headline(plan: Plan) -> str:
    if widened := len(plan.authority.widened()):
        return f"{count(widened, 'Gee')} {'gains' if widened == 1 else 'gain'} authority"
    if plan.authority.fleet_wide:
        return "Authority may widen for the whole fleet"
    return "No Gee gains authority" if plan.changes else "No changes"


def _code(text: str) -> str:
    return code_span(shorten(visible(text), LONGEST_LINE))


def _finding(found: Diagnostic) -> str:
    what = _code(f"{found.location}: {found.message}" if found.location else found.message)
    return f"{what} ({_code(found.remedy)})" if found.remedy else what


def _notices(blockers: Sequence[Diagnostic], advice: Sequence[Diagnostic]) -> list[str]:
    lines = [f"- **An apply would refuse:** {_finding(blocker)}" for blocker in blockers]
    lines += [f"- {found.severity.capitalize()}: {_finding(found)}" for found in advice]
    return ["\n".join(f"> {line}" for line in _at_most(lines, _MOST_NOTICES, "- "))] if lines else []


def _at_most(lines: list[str], most: int, prefix: str = "") -> list[str]:
    return lines if len(lines) <= most + 1 else [*lines[:most], f"{prefix}... and {len(lines) - most:,} more"]


def _size(blocks: Sequence[str]) -> int:
    """In bytes, which are never fewer than characters, however a forge counts those."""
    return sum(len(block.encode()) + 2 for block in blocks)


def _fitted(
    items: Sequence[Item],
    show: Callable[[Item, int], str],
    left_out: Callable[[Sequence[Item]], str],
    room: int,
) -> list[str]:
    """All the items in as much detail as fits or, failing that, the first ones in the least."""
    for most in _DETAIL:
        blocks, used = [], 0
        for item in items:
            block = show(item, most)
            if (used := used + _size([block])) > room:
                break
            blocks.append(block)
        else:
            return blocks
    return [*blocks, left_out(items[len(blocks) :])]


def _reason(reason: Reason, place: str) -> str:
    plain = _PLAIN.fullmatch(reason.why) and len(reason.why) < LONGEST_LINE
    why = reason.why if plain else _code(reason.why)
    return f"- {_code(f'{sign(reason)} {reason.what}')}: {why} ({_code(place)})"


def _verdict(group: Group, most: int) -> str:
    lines = _at_most([_reason(*each) for each in group.reasons()], most, "- ")
    if group.team:
        lines.insert(0, f"- {code_span(f'Team/{group.team}')}'s own, from its folder and within its bounds")
    if group.like:
        lines.append(f"- {code_span(f'like {group.like}')}")
    if spend := group.spend():
        lines.append(f"- Worst-case daily spend: {code_span(spend)}")
    names = listing(map(code_span, group.names()), min(max(most, 4), 20))
    return "\n".join([f"**{group.verdict.capitalize()}:** {names}", *lines])


def _verdicts_left_out(rest: Sequence[Group]) -> str:
    names: dict[str, list[str]] = {}
    for group in rest:
        names.setdefault(group.verdict, []).extend(group.names())
    lines = (
        f"- {len(gees):,} {verdict}: {listing(map(code_span, gees), 4)}" for verdict, gees in names.items()
    )
    return "\n".join(["**Too many to explain here.** `gee diff -o json` has them all.", *lines])


def _changes(plan: Plan, room: int) -> Iterator[str]:
    blocks = _fitted(alike(plan.changes), _change, _changes_left_out, room)
    tally = summary(replace(plan, authority=NO_CHANGE))
    if sum(block.count("\n") + 1 for block in blocks) < _FOLD_FROM_LINES:
        yield from (f"### {tally.rstrip('.')}", *blocks)
    else:
        yield from (f"<details><summary>{tally}</summary>", *blocks, "</details>")


def _change(group: Sequence[Change], most: int) -> str:
    first = group[0]
    names = listing(code_span(str(change.key)) for change in group)
    heading = f"**{first.action.capitalize()}** {names}"
    if first.renamed_from:
        heading += f", from {code_span(first.renamed_from)}"
    lines = [f"! {note}" for note in first.notes]
    lines += [f"! {name} is in the home, and was never applied" for name in first.unmanaged]
    lines += [unstyled(line) for field in first.fields if not field.drift for line in field_lines(field)]
    if first.drift:
        heading += " (drifted)"
        lines.append("! edited in the home, and put back by an apply:")
        lines += [unstyled(line) for field in first.fields if field.drift for line in field_lines(field)]
    width = _ROOM if most == _DETAIL[0] else LONGEST_LINE
    shown = "\n".join(shorten(visible(line), width) for line in _at_most(lines, most))
    return f"{heading}\n{code_block(shown, 'diff')}" if lines else heading


def _changes_left_out(rest: Sequence[Sequence[Change]]) -> str:
    return f"{count(sum(map(len, rest)), 'more change')} did not fit. `gee diff` shows them all."
