from enum import StrEnum
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_json
from reconciler.operations.home import Home

PANEL = options.STEER
SUMMARY = "Say whether an activation's work was good"


class Verdict(StrEnum):
    good = "good"
    bad = "bad"


def command(
    activation: Annotated[str, typer.Argument(metavar="ID", help="From `gee activations`.")],
    rating: Annotated[Verdict, typer.Argument(metavar="good|bad", help="Whether you keep its work.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why. The Gee learns from a bad one's.")] = "",
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Rate an activation's work. This wins over what the forge says, and replaces an earlier rating.

    Example:

    \b
      gee rate 3f9a1c07be42 bad --note "A crash is not a duplicate"
    """
    from reconciler.operations.outcomes import rate

    with Home(home) as opened:
        rated = rate(opened, Actor.local(), activation, rating.value, note=note)
    if output is options.Format.json:
        show_json(rated.as_json())
    else:
        show(f"Activation {rated.activation} of {rated.gee} counts as {rated.outcome}.")
