from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_table
from reconciler.diagnostics import GeeError
from reconciler.locations import find_home
from reconciler.text import shorten

PANEL = options.WATCH
command = typer.Typer(
    no_args_is_help=True,
    help="""List, add to or correct what Gees remember.

    Examples:

    \b
      gee memory list analyst
      gee memory add "The fiscal year starts in April"
    """,
)


@command.command("list")
def list_all(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Only those that it may see.")] = None,
    tail: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="Only the last N.")] = 50,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List memories, oldest first. JSON has each text in whole. Example: gee memory list analyst"""
    from reconciler.runtime.features.identity.memory import described, owners
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import memories

    with open_host(find_home(home)) as host, host.database.read() as connection:
        fleet = host.fleet()
        names = owners(fleet, fleet.gee(name) if name else None)
        found = [described(one, names) for one in reversed(memories.owned_by(connection, names, tail))]
    if output is options.Format.json:
        show_json(found)
    elif found:
        rows = [
            [one["id"], one["time"], one["gee"] or "(system)", one["category"], shorten(one["text"], 80)]
            for one in found
        ]
        show_table(["id", "time", "gee", "category", "text"], rows)
    else:
        note("There are no memories.")


@command.command()
def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="One fact, in quotes.")],
    name: Annotated[
        str | None, typer.Option("--gee", metavar="GEE", help="Whose it is. Default: the system's.")
    ] = None,
    category: Annotated[str, typer.Option(metavar="WORD", help="Such as preference or decision.")] = "note",
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Record a memory, and print its id. A system memory reaches each Gee whose visibility is not `self`.

    Example: gee memory add "Reports go out on Mondays" --gee analyst
    """
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import memories
    from reconciler.secrets import host_masker

    if not 0 < len(text.strip()) <= memories.MAX_CHARACTERS:
        raise GeeError(f"a memory has from 1 to {memories.MAX_CHARACTERS:,} characters")
    with open_host(find_home(home)) as host:
        owner, mask = host.fleet().gee(name).uid if name else memories.SYSTEM, host_masker(host.environ)
        with host.database.write() as connection:
            number = memories.add(connection, owner, host.clock.now(), mask(category), mask(text.strip()))
    show_json({"id": number}) if output is options.Format.json else show(str(number))


@command.command()
def forget(
    number: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="As `list` shows it.")],
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Delete a memory, and print what it said. Example: gee memory forget 12"""
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import memories

    with open_host(find_home(home)) as host, host.database.write() as connection:
        memory = memories.forget(connection, number)
    if memory is None:
        raise GeeError(f"there is no memory {number}", "`gee memory list` shows them")
    show_json({"id": number, "text": memory.text}) if output is options.Format.json else show(memory.text)
