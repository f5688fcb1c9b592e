from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import show_diagnostics, show_json, show_lines

PANEL = options.INSPECT
SUMMARY = "Ask whether a Gee may use a tool or reach a host"


def command(
    name: options.GeeName,
    tool: Annotated[
        str | None, typer.Argument(metavar="[TOOL]", help="Such as Bash, or mcp__SERVER__TOOL.")
    ] = None,
    call: Annotated[
        str | None, typer.Option(metavar="SUBJECT", help="Judge one call: its command, path or argument.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask about a host instead of a tool.")
    ] = None,
    files: options.FilesInstead = None,
    overlays: options.Overlays = None,
    at: options.At = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Say whether a Gee may use a tool, make a call or reach a host, and why.

    Exit status: 0 yes, 1 no. Examples:

    \b
      gee can-i analyst Bash
      gee can-i analyst Bash --call 'pytest -x && git push'
      gee can-i analyst --host pypi.org
      gee can-i worker-1 OpenPullRequest -f manifests/
    """
    from reconciler.cli.fleet import fleet_to_read
    from reconciler.report.access import answer_json, answer_lines
    from reconciler.resolve.access import check_tool, question

    fleet = fleet_to_read(home, files, overlays, at)
    access = question(fleet, name, tool, call, host)
    if tool is not None:
        show_diagnostics(check_tool(fleet, tool))
    if output is options.Format.json:
        show_json(answer_json(fleet, access))
    else:
        show_lines(answer_lines(fleet, access))
    if access.refusal:
        raise typer.Exit(1)
