"""A replay, for a terminal."""

from reconciler.operations.impact.result import EFFECTS, Impact
from reconciler.report.lines import Line, Style
from reconciler.text import count, listing

_STYLES: dict[str, Style] = {"newly_denied": "red", "stopped": "red", "newly_asked": "yellow"}
_MOST_GEES = 40


def impact_lines(impact: Impact, *, verbose: bool = False) -> list[Line]:
    lines: list[Line] = [[("Impact", "bold")], [(f"  {impact.headline}.", "bold")]]
    shown = impact.affected[: None if verbose else _MOST_GEES]
    rows = [(gee.gee, *row) for gee in shown for row in gee.rows()]
    names = max((len(gee) for gee, _, _ in rows), default=0)
    effects = max((len(EFFECTS[effect]) for _, effect, _ in rows), default=0)
    for number, (gee, effect, what) in enumerate(rows):
        name = "" if number and rows[number - 1][0] == gee else gee
        label = f"{EFFECTS[effect]:{effects}}", _STYLES.get(effect, "green")
        lines.append([f"    {name:{names}}  ", label, f"  {listing(what, len(what) if verbose else 6)}"])
    if more := len(impact.affected) - len(shown):
        lines.append([(f"    --verbose shows {count(more, 'more Gee')}", "dim")])
    lines += [[(f"  Unknown: {gap}.", "yellow")] for gap in impact.gaps]
    if impact.gees:
        lines.append([(f"  {impact.basis}", "dim")])
    return [*lines, []]
