from enum import StrEnum
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines, warn
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home
from reconciler.text import count, listing

PANEL = options.STEER
SUMMARY = "Read or send messages to Gees"
command = typer.Typer()


class Kind(StrEnum):
    message = "message"
    request = "request"
    broadcast = "broadcast"
    bulletin = "bulletin"


@command.callback(invoke_without_command=True)
def overview(context: typer.Context) -> None:
    """List the messages between Gees, send one, or dismiss one.

    Example:

    \b
      gee comms send reviewer "The build is fixed"
    """
    if context.invoked_subcommand is None:
        list_all()


@command.command("list")
def list_all(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Default: everyone's.")] = None,
    tail: Annotated[int, typer.Option(metavar="N", min=1, help="Only the last N.")] = 50,
    full: Annotated[bool, typer.Option("--full", help="Show each text in whole.")] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List messages. The oldest is first, and each request has its status. It marks nothing as read.

    Example:

    \b
      gee comms list reviewer --full
    """
    from reconciler.operations.messages import list_messages
    from reconciler.report.activity import message_lines, message_text

    with Home(home) as opened:
        found = list_messages(opened, Actor.local(), name, tail=tail)
    if found.skipped:
        lines = count(len(found.skipped), "line")
        warn(f"skipped {lines}, unfinished or not in gee's format: {listing(found.skipped, 3)}")
    if found.total > tail:
        note(f"The last {tail:,} of {found.total:,}; --tail shows more.")
    if output is options.Format.json:
        show_json(found.as_json())
    elif not found.messages:
        note("There are no messages.")
    elif full:
        for message in found.messages:
            show(message_text(message))
    else:
        show_lines(message_lines(found.messages))


@command.command()
def send(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[TO] TEXT", help="A Gee, or a broadcast's team; then the text, in quotes."),
    ],
    kind: Annotated[Kind, typer.Option("--type", help="A request stays open until answered.")] = Kind.message,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Send a message. It prints the id. With no recipient it goes to the Gee that has `is_prime`.

    Examples:

    \b
      gee comms send analyst "How did March compare?" --type request
      gee comms send data-team "The warehouse is down until noon" --type broadcast
    """
    from reconciler.operations import messages

    if len(words) > 2:
        raise GeeError("there is more than a recipient and a text", "put the text in quotes")
    to, text = ["", *words][-2:]
    with Home(home) as opened:
        sent = messages.send(opened, Actor.local(), text, to=to, type=kind.value)
    show_json(sent.as_json()) if output is options.Format.json else show(sent.id)
    if sent.acknowledgement:
        note(f"{sent.to}: {sent.acknowledgement}")
    elif sent.woken_by:
        when = {
            "daemon": "the daemon wakes it",
            "objective": "the daemon wakes it if it has an open objective",
            "run": f"at level none, only `gee run {sent.to}` starts it",
        }
        note(f"Sent to {sent.to}; {when[sent.woken_by]}.")
    if sent.missed:
        raise GeeError(f"a copy was not written: {listing(sent.missed, 3)}", "the other copies were sent")


@command.command()
def dismiss(
    name: options.GeeName,
    message_id: Annotated[str, typer.Argument(metavar="ID", help="As `list` shows it.")],
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Keep a message out of a Gee's prompt. Use it for one that makes the Gee fail. A request is declined.

    Example:

    \b
      gee comms dismiss analyst 3f9a01c7b2e4
    """
    from reconciler.operations import messages

    with Home(home) as opened:
        gone = messages.dismiss(opened, Actor.local(), name, message_id)
    if output is options.Format.json:
        show_json(gone.as_json())
    else:
        note(f"{gone.gee} will not be shown this {gone.type} from {gone.sender} again.")
