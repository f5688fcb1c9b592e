from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import show_diagnostics, show_json, show_lines

PANEL = options.INSPECT


def command(
    name: options.GeeName,
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="Such as Bash, or mcp__SERVER__TOOL.")],
    files: options.FilesInstead = None,
    overlays: options.Overlays = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Say whether a Gee may use a tool, whether it needs approval, and why.

    Exit status: 0 yes, 1 no. Examples:

    \b
      gee can-i analyst Bash
      gee can-i worker-1 OpenPullRequest -f manifests/
    """
    from reconciler.cli.fleet import fleet_to_read
    from reconciler.report.access import answer_json, answer_lines
    from reconciler.resolve.access import Access, check_tool

    fleet = fleet_to_read(home, files, overlays)
    access = Access(fleet.gee(name), tool)
    show_diagnostics(check_tool(fleet, tool))
    if output is options.Format.json:
        show_json(answer_json(fleet, access))
    else:
        show_lines(answer_lines(fleet, access))
    if access.refusal:
        raise typer.Exit(1)
