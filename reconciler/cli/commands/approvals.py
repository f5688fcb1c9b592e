from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_lines, show_views
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "List the calls that wait for approval"


def command(
    everything: Annotated[
        bool, typer.Option("--all", help="Also those that are decided or expired.")
    ] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List the calls that wait for approval, each with its exact command or diff.

    Example:

    \b
      gee approvals
    """
    from reconciler.operations.approvals import list_approvals
    from reconciler.report.activity import approval_heading
    from reconciler.report.lines import indented

    with Home(home) as opened:
        found = list_approvals(opened, Actor.local(), everything=everything)
    if output is options.Format.json:
        show_views(found)
        return
    for approval in found:
        show_lines([approval_heading(approval)])
        show(indented(approval.preview) + "\n")
    waiting = [approval for approval in found if approval.status == "pending"]
    if not waiting:
        note("Nothing waits for approval.")
    if not all(approval.is_question for approval in waiting):
        note("Decide with `gee approve ID` or `gee deny ID`.")
    if any(approval.is_question for approval in waiting):
        note("Answer a question with `gee answer ID TEXT`, or decline with `gee deny ID`.")
