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
    repo: Annotated[
        str | None, typer.Option(metavar="URL", help="In this one of its repos. Its name will do.")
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
      gee can-i analyst OpenPullRequest --repo shop --at 2026-12-24T10:00
      gee can-i analyst --host pypi.org
      gee can-i worker-1 OpenPullRequest -f manifests/
    """
    from reconciler.cli.fleet import fleet_and_time
    from reconciler.operations.questions import AccessAnswer
    from reconciler.report.access import answer_lines

    fleet, moment = fleet_and_time(home, files, overlays, at)
    answer = AccessAnswer.of(fleet, name, tool, call, host, repo, moment)
    show_diagnostics(answer.warnings)
    if output is options.Format.json:
        show_json(answer.as_json())
    else:
        show_lines(answer_lines(answer.fleet, answer.access))
    if answer.access.refusal:
        raise typer.Exit(1)
