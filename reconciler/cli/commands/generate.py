import math
from pathlib import Path
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, progress, show_json, show_lines
from reconciler.diagnostics import GeeError

PANEL = options.AUTHOR
SUMMARY = "Have a model design a new Gee"


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new Gee's name.")],
    description: Annotated[str, typer.Argument(metavar="DESCRIPTION", help="What it is for.")],
    to: Annotated[Path, typer.Option(metavar="DIR", help="The folder of manifests to add it to.")] = Path(
        "manifests"
    ),
    model: Annotated[
        str,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="The model that designs it, which may be one of the Fleet's. One that is not on "
            "Anthropic's own API also becomes the Gee's.",
        ),
    ] = "opus",
    max_cost: Annotated[float, typer.Option(metavar="USD", min=0, help="The most to spend on it.")] = 2,
    output: options.Output = options.Format.text,
) -> None:
    """Have a model design a Gee, and write it as a manifest for you to review.

    The model chooses only a role, a mission, instructions, rules, supporting agents and a model, so the
    Gee is at level none, with no repos, credentials or teams. A design that does not validate is sent
    back, three tries in all. No file is overwritten.

    It needs the model's key. Its cost is outside the fleet's budgets and `gee usage`. Example:

    \b
      gee generate triager "Sorts new bug reports and finds duplicates"
    """
    from reconciler.authoring.generate import generate

    if not math.isfinite(max_cost):
        raise GeeError("--max-cost must be a finite number", "write dollars, such as 2 or 0.50")
    with progress("Waiting for the design"):
        made = generate(name, description, to, model=model, max_usd=max_cost, tell=note)
    if output == options.Format.json:
        show_json({"name": name, "files": made.files, "spec": made.gee.document()["spec"]})
    else:
        show_lines([("created ", "green"), str(path)] for path in made.files)
        note("\nRead it, give it teams or repos, then see what it would do with `gee diff`.")
