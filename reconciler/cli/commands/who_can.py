from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show_diagnostics, show_json, show_lines

PANEL = options.INSPECT
SUMMARY = "List the Gees that may use a tool"


def command(
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="Such as Bash, or mcp__SERVER__TOOL.")],
    files: options.FilesInstead = None,
    overlays: options.Overlays = None,
    at: options.At = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List the Gees that may use a tool, and whether each needs approval.

    Examples:

    \b
      gee who-can Bash
      gee who-can OpenPullRequest -f manifests/ -o json
    """
    from reconciler.cli.fleet import fleet_and_time
    from reconciler.operations.questions import ToolHolders
    from reconciler.report.access import holders_table

    fleet, moment = fleet_and_time(home, files, overlays, at)
    found = ToolHolders.of(fleet, tool, moment)
    show_diagnostics(found.warnings)
    if output is options.Format.json:
        show_json(found.as_json())
    elif found.holders:
        show_lines(holders_table(found.holders))
    else:
        note(f"No Gee may use {tool}.")
