from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import show, show_json
from reconciler.locations import LOCK_TIMEOUT
from reconciler.operations.home import Home
from reconciler.text import count

PANEL = options.HOST
SUMMARY = "Save the home and its state in one file"


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A new file, or this home's earlier backup.")],
    home: options.Home = None,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Save the runtime state and the home's files in one file.

    The daemon can go on running. Checkouts are left out. Example:

    \b
      gee backup fleet.tar.gz
    """
    from reconciler.operations.backups import backup

    with Home(home) as opened:
        saved = backup(opened, Actor.local(), file, lock_timeout)
    if output is options.Format.json:
        show_json(saved.as_json())
    else:
        held = f"{count(saved.records, 'record')} and {count(saved.files, 'file')}"
        show(f"Saved revision {saved.revision}, with {held}, in {saved.file}.")
