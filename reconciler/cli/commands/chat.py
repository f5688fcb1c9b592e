from pathlib import Path
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show_lines, show_views
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home

PANEL = options.RUN
SUMMARY = "Talk with a Gee"


def command(
    name: options.GeeName,
    session_name: Annotated[
        str, typer.Option("--session", metavar="NAME", help="The conversation to start or go on with.")
    ] = "default",
    message: Annotated[
        str | None, typer.Option("--message", "-m", metavar="TEXT", help="Say just this, and leave.")
    ] = None,
    here: Annotated[
        bool, typer.Option("--here", help="Work in a copy of this repository, and hand back a branch.")
    ] = False,
    list_sessions: Annotated[bool, typer.Option("--list", help="List its sessions.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Show what was said in the session.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Talk with a Gee, within its guardrails. A session is saved after each answer, and can be resumed.

    Enter sends, and Alt-Enter starts a new line. Try /history, /ledger and /exit. Examples:

    \b
      gee chat analyst --session q1-review
      gee chat analyst -m "And for April?" --session q1-review
    """
    from reconciler.cli.chat import converse, show_history
    from reconciler.operations import sessions
    from reconciler.report.activity import session_lines

    if list_sessions + history + (message is not None) > 1:
        raise GeeError("--message, --list and --history exclude each other")
    actor, as_json = Actor.local(), output is options.Format.json
    with Home(home) as opened:
        if list_sessions:
            found = sessions.list_sessions(opened, actor, name)
            if as_json:
                show_views(found)
            elif found:
                show_lines(session_lines(found))
            else:
                note(f"No one has talked with {name} yet.")
        elif history:
            turns = sessions.history(opened, actor, name, session_name)
            show_views(turns) if as_json else show_history(turns, name)
        elif as_json and message is None:
            raise GeeError("-o json needs --message, --list or --history")
        else:
            converse(opened, actor, name, session_name, message, output, Path.cwd() if here else None)
