from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show_json, show_table
from reconciler.diagnostics import GeeError
from reconciler.text import shorten

if TYPE_CHECKING:
    from reconciler.home.applied import AppliedGee

PANEL = options.RUN


def command(
    name: options.GeeName,
    session_name: Annotated[
        str, typer.Option("--session", metavar="NAME", help="The conversation to start or go on with.")
    ] = "default",
    message: Annotated[
        str | None, typer.Option("--message", "-m", metavar="TEXT", help="Say just this, and leave.")
    ] = None,
    list_sessions: Annotated[bool, typer.Option("--list", help="List its sessions.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Show what was said in the session.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Talk with a Gee, within its guardrails. A session is saved after each answer, and can be resumed.

    Each line of input is a message. /history and /ledger show those; /exit or Ctrl-D leaves. Examples:

    \b
      gee chat analyst --session q1-review
      gee chat analyst -m "And for April?" --session q1-review
    """
    from reconciler.cli.chatting import converse, show_history
    from reconciler.locations import find_home
    from reconciler.runtime.features.sessions.session import Session, existing
    from reconciler.runtime.host import open_host

    if list_sessions + history + (message is not None) > 1:
        raise GeeError("--message, --list and --history exclude each other")
    if message is not None and not message.strip():
        raise GeeError("the message is empty")
    with open_host(find_home(home)) as host:
        gee = host.fleet().gee(name)
        if list_sessions:
            _list(gee, output)
        elif history:
            show_history(existing(gee, session_name), output)
        elif output is options.Format.json and not message:
            raise GeeError("-o json needs --message, --list or --history")
        else:
            converse(host, Session(gee, session_name), message, output)


def _list(gee: "AppliedGee", output: options.Format) -> None:
    from reconciler.runtime.features.sessions.session import sessions_of

    talks = [(one.name, turns) for one in sessions_of(gee) if (turns := one.history())]
    rows = [
        {"name": name, "last": turns[-1].time, "turns": len(turns), "opening": shorten(turns[0].text, 60)}
        for name, turns in sorted(talks, key=lambda talk: talk[1][-1].time, reverse=True)
    ]
    if output is options.Format.json:
        show_json(rows)
    elif rows:
        show_table(list(rows[0]), [list(row.values()) for row in rows])
    else:
        note(f"No one has talked with {gee.name} yet.")
