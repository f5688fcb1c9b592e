from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json
from reconciler.locations import LOCK_TIMEOUT
from reconciler.operations.home import Home
from reconciler.text import listing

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
    """Bring back a backup's memories and records, on SQLite or Postgres.

    What was done, spent or decided since then stays so, and running activations are ended. In a
    new home, which gets the files too, or over a lost database, every Gee is paused. Examples:

    \b
      gee restore fleet.tar.gz
      gee restore fleet.tar.gz --home /srv/fleet  # on a new machine
      GEE_DATABASE_URL=postgresql://db/gee gee restore fleet.tar.gz
    """
    from reconciler.operations.backups import restore

    with Home(home) as opened:
        restored = restore(opened, Actor.local(), file, empty=empty, lock_timeout=lock_timeout)
    if output is options.Format.json:
        show_json(restored.as_json())
    elif empty:
        show(
            f"The runtime state in {restored.database} starts afresh. Every Gee is paused until `gee resume`."
        )
    elif restored.paused:
        files = ", and the home's files" if restored.files else ""
        show(f"Restored the runtime state of {restored.as_json()['taken_at']} to {restored.database}{files}.")
        show(
            "Every Gee is paused, since what happened after the backup is not all on record. Close what was "
            "finished since (`gee objective` lists it), stop any other copy of this home, and run "
            "`gee resume --all`."
        )
    else:
        show(
            f"Restored the memories and old records of {restored.as_json()['taken_at']} to "
            f"{restored.database}. What was done, spent or decided since then stays so."
        )
    if restored.paused_before:
        names = listing(restored.paused_before, 20)
        note(f"Already paused: {names}. They stay so after `gee resume --all`.")
    if restored.replaced:
        note(f"What it replaced is kept in {restored.replaced}.")
