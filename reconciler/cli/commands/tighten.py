from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import progress
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home

PANEL = options.AUTHOR
SUMMARY = "Narrow each Gee to what it has really used"


def command(
    name: options.OneGee = None,
    since: Annotated[str, typer.Option(metavar="WHEN", help="Which records count: 7d, or a time.")] = "30d",
    write: Annotated[bool, typer.Option("--write", help="Change the manifests in the working tree.")] = False,
    pr: options.PullRequest = False,
    files: options.Files = None,
    overlays: options.Overlays = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Narrow tools, hosts and limits to what each Gee has really used.

    Without --write or --pr, it only prints the edit. Examples:

    \b
      gee tighten
      gee tighten fixer --since 7d --pr
    """
    from reconciler.authoring.proposals import Destination
    from reconciler.authoring.tighten import tighten
    from reconciler.cli.edits import report_edit

    if write and pr:
        raise GeeError("--write and --pr exclude each other", "drop one of them")
    destination = Destination("pr" if pr else "write" if write else "show", files or (), overlays or ())
    with Home(home) as opened, progress("Reading the records"):
        proposed = tighten(opened, Actor.local(), name, since, destination)
    report_edit(
        proposed, output, if_none="Nothing was tightened.", if_shown="To make this edit, add --write or --pr."
    )
