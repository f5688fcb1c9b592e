from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.confirming import agrees, is_at_terminal
from reconciler.cli.output import note, show, show_views
from reconciler.diagnostics import GeeError
from reconciler.locations import LOCK_TIMEOUT
from reconciler.operations.home import Home
from reconciler.text import listing

PANEL = options.RECONCILE
SUMMARY = "Erase an archive for good"


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An archived resource: NAME, or KIND/NAME.")],
    home: options.Home = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even at a terminal.")] = False,
    dry_run: options.DryRun = False,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Erase an archive for good, with a Gee's identity, files and memories.

    The same name applied again then starts anew. Example:

    \b
      gee delete gee/analyst && gee purge analyst
    """
    from reconciler.operations.reconcile.apply import Terms
    from reconciler.operations.reconcile.removal import purge

    actor = Actor.local()
    with Home(home) as opened:
        if not (yes or dry_run) and is_at_terminal():
            found = purge(opened, actor, name, Terms(dry_run=True))
            keys = listing(dict.fromkeys(f"{archive.kind}/{archive.name}" for archive in found))
            if not agrees(f"Erase {keys} for good?"):
                raise GeeError("nothing was erased")
        erased = purge(opened, actor, name, Terms(dry_run, lock_timeout=lock_timeout, tell=note))
    if output == options.Format.json:
        show_views(erased)
        return
    verb = "Would erase" if dry_run else "Erased"
    for archive in erased:
        show(f"{verb} {archive.kind}/{archive.name}, archived by revision {archive.revision}.")
