from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json
from reconciler.locations import LOCK_TIMEOUT
from reconciler.services.home import Home

PANEL = options.HOST
SUMMARY = "Put a backup back"


def command(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help="What `gee backup` wrote.")] = None,
    empty: Annotated[
        bool, typer.Option("--empty", help="With no backup: start from nothing, with every Gee paused.")
    ] = False,
    home: options.Home = None,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Replace the runtime state with a backup's, on SQLite or Postgres.

    Running activations are interrupted. A new home gets the backup's files too. Examples:

    \b
      gee restore fleet.tar.gz
      gee restore fleet.tar.gz --home /srv/fleet  # on a new machine
      GEE_DATABASE_URL=postgresql://db/gee gee restore fleet.tar.gz
    """
    from reconciler.services.backups import restore

    with Home(home) as opened:
        restored = restore(opened, Actor.local(), file, empty=empty, lock_timeout=lock_timeout)
    if output is options.Format.json:
        show_json(restored.as_json())
    elif empty:
        show(
            f"The runtime state in {restored.database} starts afresh. Every Gee is paused until `gee resume`."
        )
    else:
        files = ", and the home's files" if restored.files else ""
        show(f"Restored the runtime state of {restored.as_json()['taken_at']} to {restored.database}{files}.")
    if restored.replaced:
        note(f"What it replaced is kept in {restored.replaced}.")
