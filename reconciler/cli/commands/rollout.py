from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines, show_views
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Follow, promote or undo a Gee's new version"
command = typer.Typer(
    no_args_is_help=True,
    help="""See how a Gee's new version fares, or decide on it yourself.

    Examples:

    \b
      gee rollout status
      gee rollout promote triager
      gee rollout undo triager
    """,
)

Name = Annotated[str, typer.Argument(metavar="GEE", help="The Gee, with all its replicas.")]


@command.command()
def status(
    name: Annotated[
        str | None, typer.Argument(metavar="[GEE]", help="Default: all with `rollout`, or undone.")
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show which versions run, and each one's outcomes. Example: gee rollout status triager"""
    from reconciler.operations.rollouts import rollout_status
    from reconciler.report.rollouts import rollout_lines

    with Home(home) as opened:
        found = rollout_status(opened, Actor.local(), name)
    if output is options.Format.json:
        show_views(found)
    elif found:
        show_lines(rollout_lines(found))
    else:
        note("No Gee has `rollout`, and none is undone.")


@command.command()
def promote(name: Name, home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Give all the work to the version that git declares. Example: gee rollout promote triager"""
    from reconciler.operations import rollouts

    with Home(home) as opened:
        found = rollouts.promote(opened, Actor.local(), name)
    if output is options.Format.json:
        show_json(found.as_json())
    else:
        show(f"Version {found.version} of {found.gee} now gets all its work.")


@command.command()
def undo(name: Name, home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Take one Gee back to the version before, until its version changes in git.

    It works with or without `rollout`. A running activation goes on. Example: gee rollout undo triager
    """
    from reconciler.operations import rollouts

    with Home(home) as opened:
        found = rollouts.undo(opened, Actor.local(), name)
    if output is options.Format.json:
        show_json(found.as_json())
    else:
        show(f"{found.gee} runs version {found.previous}, until version {found.version} is changed in git.")
