from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show_json, show_lines
from reconciler.operations.home import Home

PANEL = options.WATCH
SUMMARY = "Show one activation as a transcript"


def command(
    activation: Annotated[
        str, typer.Argument(metavar="ID", help="From `gee activations`.", show_default=False)
    ],
    whole: Annotated[
        bool, typer.Option("--recording", help="Print every request, reply and tool result whole, as JSON.")
    ] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show one activation as a transcript: what the model said, and each call with its verdict.

    Example:

    \b
      gee show 5be1c07a93d2
    """
    from reconciler.operations.activations import recording, transcript
    from reconciler.report.transcript import transcript_lines

    with Home(home) as opened:
        if whole:
            show_json(recording(opened, Actor.local(), activation).as_json())
            return
        found = transcript(opened, Actor.local(), activation)
    show_json(found.as_json()) if output is options.Format.json else show_lines(transcript_lines(found))
