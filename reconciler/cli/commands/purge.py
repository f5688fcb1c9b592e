import sys
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json
from reconciler.diagnostics import GeeError
from reconciler.locations import LOCK_TIMEOUT, find_home
from reconciler.text import listing

PANEL = options.RECONCILE


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An archived resource: NAME, or KIND/NAME.")],
    home: options.Home = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even at a terminal.")] = False,
    dry_run: options.DryRun = False,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Erase an archive for good, with the identity and files in it.

    The same name applied again then starts anew. Example:

    \b
      gee delete gee/analyst && gee purge analyst
    """
    from reconciler.services.reconcile.removal import archives_named, purge

    where = find_home(home)
    if not (yes or dry_run) and sys.stdin.isatty() and sys.stderr.isatty():
        keys = listing(dict.fromkeys(str(archived.key) for archived in archives_named(where, name)))
        note(f"Erase {keys} for good? Type yes to go on.")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise GeeError("nothing was erased")
    erased = archives_named(where, name) if dry_run else purge(where, name, lock_timeout, note)
    if output == options.Format.json:
        show_json([each.key._asdict() | {"uid": each.row.uid, "archived": each.time} for each in erased])
        return
    verb = "Would erase" if dry_run else "Erased"
    for archived in erased:
        show(f"{verb} {archived.key}, archived by revision {archived.revision}.")
