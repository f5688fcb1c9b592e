from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json
from reconciler.operations.home import Home
from reconciler.text import listing

PANEL = options.STEER
SUMMARY = "Keep the daemon from starting a Gee"


def command(
    name: options.OneGee = None,
    everyone: options.AllGees = False,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="Whoever is in this team.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="When it ends: 2h, or 2026-03-16T09:00 in UTC.")
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Keep the daemon from starting a Gee, until `gee resume` or --until.

    A running activation goes on, and `gee run` still works. Examples:

    \b
      gee pause analyst
      gee pause --team storefront --until 2h
      gee pause --all      # Gees that are applied later too
    """
    from reconciler.operations.pauses import pause
    from reconciler.report.pauses import pause_sentences

    with Home(home) as opened:
        change = pause(opened, Actor.local(), name, everyone=everyone, team=team, until=until)
    if output is options.Format.json:
        show_json(change.as_json())
    else:
        show(" ".join(pause_sentences(change, team, everyone)))
    if change.running:
        note(f"Still running: {listing(change.running)}. `gee cancel GEE` ends an activation.")
