"""What the commands that edit manifests print."""

from reconciler.authoring.proposals import Proposed
from reconciler.cli.options import Format
from reconciler.cli.output import note, show_diagnostics, show_json, show_lines
from reconciler.diagnostics import GeeError
from reconciler.report.authority import authority_lines
from reconciler.report.lines import Line
from reconciler.report.transcript import coloured_diff
from reconciler.text import count, listing


def report_edit(proposed: Proposed, output: Format, *, if_none: str, if_shown: str) -> None:
    show_diagnostics([*proposed.edit.warnings, *proposed.findings])
    if output is Format.json:
        show_json(proposed.as_json())
    elif proposed.edit.files:
        _show_edit(proposed, if_shown)
    else:
        note(if_none)
    if proposed.shortfall:
        raise GeeError(proposed.shortfall, "the warnings above say why")


def _show_edit(proposed: Proposed, if_shown: str) -> None:
    edit = proposed.edit
    lines: list[Line] = [line for file in edit.files for line in (*coloured_diff(file.diff()), [])]
    lines += [*authority, []] if (authority := authority_lines(edit.plan.authority)) else []
    if edit.reaches:
        lines.append([(f"This also reaches {listing(edit.reaches, 20)}.", "yellow")])
    if proposed.pull_request:
        outcome = f"Proposed in {proposed.pull_request}"
    else:
        files = count(len(edit.files), "file")
        outcome = f"Changed {files}. `gee diff` shows the plan." if proposed.written else if_shown
    show_lines([*lines, [(outcome, "bold")]])
