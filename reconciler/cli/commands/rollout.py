from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.confirming import agrees, is_at_terminal
from reconciler.cli.output import note, show, show_json, show_lines, show_views
from reconciler.diagnostics import GeeError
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
SeenVersion = Annotated[
    int | None,
    typer.Option(
        "--version",
        metavar="N",
        help="Refuse unless git declares this version. Without it, a terminal is asked.",
    ),
]
SeenState = Annotated[
    str | None,
    typer.Option(
        "--state",
        metavar="STATE",
        help="Refuse unless it is in this state: stable, canary (on trial) or undone.",
    ),
]


@command.command()
def status(
    name: Annotated[
        str | None, typer.Argument(metavar="[GEE]", help="Default: all with `rollout`, or undone.")
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show the running versions' outcomes. Example: gee rollout status triager"""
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
def promote(
    name: Name,
    version: SeenVersion = None,
    state: SeenState = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Give git's version all the work. Example: gee rollout promote triager"""
    from reconciler.operations import rollouts

    with Home(home) as opened:
        version, state = _confirmed(opened, "promote", name, version, state)
        found = rollouts.promote(opened, Actor.local(), name, version, state)
    if output is options.Format.json:
        show_json(found.as_json())
    else:
        show(f"Version {found.version} of {found.gee} now gets all its work.")


@command.command()
def undo(
    name: Name,
    version: SeenVersion = None,
    state: SeenState = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Take a Gee back one version. That lasts until the change is corrected in git.

    It works with or without `rollout`. A running activation goes on. Example: gee rollout undo triager
    """
    from reconciler.operations import rollouts

    with Home(home) as opened:
        version, state = _confirmed(opened, "undo", name, version, state)
        found = rollouts.undo(opened, Actor.local(), name, version, state)
    if output is options.Format.json:
        show_json(found.as_json())
    else:
        show(f"{found.gee} runs version {found.previous}, in place of version {found.version}.")
        show(f"To end that, {found.remedy}.")


def _confirmed(
    home: Home, verdict: str, name: str, version: int | None, state: str | None
) -> tuple[int | None, str | None]:
    """The version and state to decide on. A person who names no version is shown how things stand now."""
    from reconciler.operations.rollouts import rollout_status
    from reconciler.report.lines import render
    from reconciler.report.rollouts import rollout_lines

    if version is not None or not is_at_terminal():
        return version, state
    (found,) = rollout_status(home, Actor.local(), name)
    if found.can_undo if verdict == "undo" else found.can_promote:  # If not, the refusal says why.
        note(render(rollout_lines([found])).rstrip())
        if not agrees(f"{verdict.capitalize()} version {found.version} of {found.gee}?"):
            raise GeeError("nothing was changed")
    return found.version, state or found.state
