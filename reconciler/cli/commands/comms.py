from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_table, warn
from reconciler.diagnostics import GeeError
from reconciler.text import count, listing, shorten

PANEL = options.WATCH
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
    """List messages, oldest first, with each request's status. It marks nothing as read.

    Example:

    \b
      gee comms list reviewer --full
    """
    from reconciler.cli.preview import indented
    from reconciler.locations import find_home
    from reconciler.runtime.features.comms.listing import list_messages
    from reconciler.runtime.features.comms.mailbox import Reader
    from reconciler.runtime.host import open_host

    reader = Reader()
    with open_host(find_home(home)) as host:
        found = list_messages(host, reader, host.fleet().gee(name) if name else None)
    if reader.skipped:
        lines = count(len(reader.skipped), "line")
        warn(f"skipped {lines}, unfinished or not in gee's format: {listing(reader.skipped, 3)}")
    if len(found) > tail:
        note(f"The last {tail:,} of {len(found):,}; --tail shows more.")
    found, columns = found[-tail:], ["id", "time", "type", "from", "to", "status"]
    if output is options.Format.json:
        show_json(found)
    elif not found:
        note("There are no messages.")
    elif full:
        for one in found:
            show(", ".join(f"{key} {one[key]}" for key in columns if one[key]) + f"\n{indented(one['text'])}")
    else:
        rows = [
            [*map(one.get, columns), listing(one["unread_by"], 2), shorten(" ".join(one["text"].split()), 60)]
            for one in found
        ]
        show_table([*columns, "unread by", "text"], rows)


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
    """Send a message, and print its id. With no recipient it goes to the prime Gee.

    Examples:

    \b
      gee comms send analyst "How did March compare?" --type request
      gee comms send data-team "The warehouse is down until noon" --type broadcast
    """
    from reconciler.locations import find_home
    from reconciler.runtime.features.comms.mailbox import Party
    from reconciler.runtime.features.comms.sending import Draft, Post
    from reconciler.runtime.host import open_host, operator
    from reconciler.secrets import host_masker

    if len(words) > 2:
        raise GeeError("there is more than a recipient and a text", "put the text in quotes")
    to, text = ["", *words][-2:]
    with open_host(find_home(home)) as host:
        fleet = host.fleet()
        if not to and text in fleet.gees:
            raise GeeError(f"there is no text for {text}", f'write: gee comms send {text} "TEXT"')
        post = Post(host, fleet, Party.person(host.home, operator()))
        receipt = post.send(Draft(host_masker(host.environ)(text), kind.value, to))
    message = receipt.message
    for why in receipt.missed:
        warn(f"a copy was not written: {why}")
    if output is options.Format.json:
        show_json({"id": message.id, "to": message.to or None, "acknowledgement": receipt.acknowledgement})
    else:
        show(message.id)
    if receipt.acknowledgement:
        note(f"{message.to}: {receipt.acknowledgement}")
    elif receipt.wakes:
        autonomous = fleet.gees[message.to].spec.autonomous
        when = "the daemon wakes it" + (" if it has an open objective" if autonomous.worker_mode else "")
        if autonomous.level == "none":
            when = f"at level none, only `gee run {message.to}` starts it"
        note(f"Sent to {message.to}; {when}.")


@command.command()
def dismiss(
    name: options.GeeName,
    message_id: Annotated[str, typer.Argument(metavar="ID", help="As `list` shows it.")],
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Keep a message out of a Gee's prompt, such as one that makes it fail. A request is declined.

    Example:

    \b
      gee comms dismiss analyst 3f9a01c7b2e4
    """
    from reconciler.locations import find_home
    from reconciler.runtime.features.comms.briefing import arrived
    from reconciler.runtime.features.comms.mailbox import Party
    from reconciler.runtime.features.comms.sending import Post
    from reconciler.runtime.host import open_host, operator

    with open_host(find_home(home)) as host:
        fleet = host.fleet()
        gee = fleet.gee(name)
        message = next((one for one in arrived(fleet, gee, host.clock.now()) if one.id == message_id), None)
        if message is None:
            raise GeeError(f"{name} has received no message '{message_id}'", "`gee comms list` shows the ids")
        Post(host, fleet, Party.gee(gee)).dismiss(message, operator())
    if output is options.Format.json:
        show_json({"id": message.id, "gee": gee.name})
    else:
        note(f"{gee.name} will not be shown this {message.type} from {message.sender} again.")
