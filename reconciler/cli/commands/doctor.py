import os

import typer

from reconciler.cli import options
from reconciler.cli.output import show_json, show_lines
from reconciler.report.lines import Style

PANEL = options.RUN
_STYLES: dict[str, Style] = {"ok": "green", "warning": "yellow", "error": "red"}


def command(home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Check that this host can run the fleet: key, sandbox, state, prices and secrets.

    It calls no model. Exits 2 if a check fails. Example:

    \b
      gee doctor
    """
    from reconciler.locations import find_home
    from reconciler.services.doctor import examine

    findings = list(examine(find_home(home), os.environ))
    if output is options.Format.json:
        show_json([finding._asdict() for finding in findings])
    else:
        for finding in findings:
            show_lines(
                [[(f"{finding.status:<8}", _STYLES[finding.status]), f"{finding.name}: {finding.detail}"]]
            )
            if finding.remedy:
                show_lines([[" " * 10 + finding.remedy]])
    if any(finding.status == "error" for finding in findings):
        raise typer.Exit(2)
