from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json
from reconciler.diagnostics import GeeError

PANEL = options.WATCH


def command(
    name: options.GeeName,
    session_name: Annotated[
        str, typer.Option("--session", metavar="NAME", help="Activations use the default session's ledger.")
    ] = "default",
    edit: Annotated[bool, typer.Option("--edit", help="Open it in $VISUAL or $EDITOR first.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Show or edit a continuity ledger: the notes that a Gee keeps from one activation to the next.

    Example:

    \b
      gee ledger analyst --session q1-review --edit
    """
    import os
    import shlex
    import subprocess

    from reconciler.home.applied import load_applied
    from reconciler.locations import find_home
    from reconciler.runtime.features.sessions.session import LEDGER, existing

    session = existing(load_applied(find_home(home)).gee(name), session_name)
    if edit:
        if not (editor := os.environ.get("VISUAL") or os.environ.get("EDITOR")):
            raise GeeError("neither VISUAL nor EDITOR is set", f"set one, or edit {session.path(LEDGER)}")
        if not os.path.lexists(session.path(LEDGER)):
            session.write(LEDGER, "")
        if status := subprocess.call(f"{editor} {shlex.quote(str(session.path(LEDGER)))}", shell=True):
            raise GeeError(f"the editor exited with {status}")
    text = session.read(LEDGER)
    if output is options.Format.json:
        show_json({"name": session.name, "gee": name, "path": session.path(LEDGER), "text": text})
    elif text:
        show(text)
    else:
        note("The ledger is empty.")
