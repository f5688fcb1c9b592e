from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home

PANEL = options.MEMORY
SUMMARY = "Read or edit a Gee's running notes"


def command(
    name: options.GeeName,
    session_name: Annotated[
        str, typer.Option("--session", metavar="NAME", help="Activations use the default session's ledger.")
    ] = "default",
    edit: Annotated[bool, typer.Option("--edit", help="Open it in $VISUAL or $EDITOR first.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show or edit a ledger: the notes that a Gee keeps from one activation to the next.

    Example:

    \b
      gee ledger analyst --session q1-review --edit
    """
    import os
    import shlex
    import subprocess

    from reconciler.operations.sessions import ledger, ledger_file

    actor = Actor.local()
    with Home(home) as opened:
        if edit:
            editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
            file = ledger_file(opened, actor, name, session_name, create=bool(editor))
            if not editor:
                raise GeeError("neither VISUAL nor EDITOR is set", f"set one, or edit {file}")
            if status := subprocess.call(f"{editor} {shlex.quote(str(file))}", shell=True):
                raise GeeError(f"the editor exited with {status}")
        found = ledger(opened, actor, name, session_name)
    if output is options.Format.json:
        show_json(found.as_json())
    elif found.text:
        show(found.text)
    else:
        note("The ledger is empty.")
