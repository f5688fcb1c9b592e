from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show_lines, show_views
from reconciler.operations.home import Home

PANEL = options.HOST
SUMMARY = "Check that this host can run the fleet"


def command(
    online: Annotated[
        bool, typer.Option("--online", help="Also try the credentials against their services, at no cost.")
    ] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Check that this host can run the fleet: key, sandbox, state, prices and secrets.

    It calls no model. Exits 2 if a check fails. Example:

    \b
      gee doctor --online
    """
    from reconciler.operations.doctor import doctor
    from reconciler.report.status import finding_lines

    with Home(home) as opened:
        findings = doctor(opened, Actor.local(), online)
    show_views(findings) if output is options.Format.json else show_lines(finding_lines(findings))
    if any(finding.status == "error" for finding in findings):
        raise typer.Exit(2)
