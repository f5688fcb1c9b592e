from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines, show_views
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home

PANEL = options.MEMORY
SUMMARY = "List, add, keep or delete memories"
command = typer.Typer(
    no_args_is_help=True,
    help="""List, add to or correct what Gees remember.

    Examples:

    \b
      gee memory list analyst
      gee memory list --held
      gee memory add "The fiscal year starts in April"
    """,
)


@command.command("list")
def list_all(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="Only those that it may see.")] = None,
    tail: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="Only the last N.")] = 50,
    held: Annotated[
        bool,
        typer.Option(
            "--held",
            help="Those made from a stranger's words, which no prompt gets until kept.",
        ),
    ] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List memories. The oldest is first. JSON has whole texts. Example: gee memory list analyst"""
    from reconciler.operations import memories
    from reconciler.report.activity import held_memory_text, memory_lines

    with Home(home) as opened:
        found = memories.list_memories(opened, Actor.local(), name, tail=tail, held=held)
    if output is options.Format.json:
        show_views(found)
    elif not found:
        note("No memory is held." if held else "There are no memories.")
    elif held:
        show("\n".join(map(held_memory_text, found)))
        note("`gee memory keep ID` keeps one. The rest expire.")
    else:
        show_lines(memory_lines(found))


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
    """Record a memory. It prints the id. A system memory reaches each Gee whose visibility is not `self`.

    Example: gee memory add "Reports go out on Mondays" --gee analyst
    """
    from reconciler.operations import memories

    with Home(home) as opened:
        added = memories.add(opened, Actor.local(), text, gee=name, category=category)
    show_json(added.as_json()) if output is options.Format.json else show(str(added.id))


@command.command()
def keep(
    number: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="As `list --held` shows it.")],
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Let a held memory into prompts. It prints what it says. Example: gee memory keep 12"""
    from reconciler.operations import memories

    with Home(home) as opened:
        kept = memories.keep(opened, Actor.local(), number)
    show_json(kept.as_json()) if output is options.Format.json else show(kept.text)


@command.command()
def forget(
    number: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=0, max=2**62, help="As `list` shows it.")
    ] = None,
    activation: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of one memory: all that this activation left.")
    ] = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Delete a memory. It prints what it said. Example: gee memory forget 12"""
    from reconciler.operations import memories

    with Home(home) as opened:
        if number is not None and activation is None:
            gone = memories.forget(opened, Actor.local(), number)
            show_json(gone.as_json()) if output is options.Format.json else show(gone.text)
            return
        if number is not None or activation is None:
            raise GeeError("name one memory, or one activation", "give either an ID or --activation ID")
        left = memories.forget_activation(opened, Actor.local(), activation)
    if output is options.Format.json:
        show_views(left)
    elif left:
        show("\n".join(memory.text for memory in left))
    else:
        note("That activation left no memory.")
