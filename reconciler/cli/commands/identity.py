from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, progress, show, show_json, show_lines, show_views
from reconciler.operations.home import Home

if TYPE_CHECKING:
    from reconciler.operations.identity import Document

PANEL = options.MEMORY
SUMMARY = "Read or renew a Gee's identity"
TEXT = options.Format.text
command = typer.Typer(
    no_args_is_help=True,
    help="""Read or renew a Gee's identity (its account of itself), beliefs (its values) and subconscious
    (the lessons that it has drawn from its work).

    Examples:

    \b
      gee identity show analyst
      gee identity distill analyst
    """,
)


def _print(document: "Document", output: options.Format) -> None:
    show_json(document.as_json()) if output is options.Format.json else show(document.text)


@command.command("show")
def show_identity(
    name: options.GeeName,
    at: Annotated[int | None, typer.Option(metavar="ID", help="A snapshot, from `history`.")] = None,
    home: options.Home = None,
    output: options.Output = TEXT,
) -> None:
    """Show its identity, with the applied Mission. Example: gee identity show analyst --at 3"""
    from reconciler.operations import identity

    with Home(home) as opened:
        document = identity.show(opened, Actor.local(), name, at=at)
    _print(document, output)


@command.command()
def history(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """List the changes to its identity. Example: gee identity history analyst"""
    from reconciler.operations import identity
    from reconciler.report.activity import snapshot_lines

    with Home(home) as opened:
        found = identity.history(opened, Actor.local(), name)
    if output is options.Format.json:
        show_views(found)
    elif found:
        show_lines(snapshot_lines(found))
    else:
        note(f"The identity of {name} has not evolved yet.")


@command.command()
def refresh(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Update its identity now. It uses the last five activations. Example: gee identity refresh analyst"""
    from reconciler.operations import identity

    with Home(home) as opened, progress(f"Reflecting on the work of {name}"):
        document = identity.refresh(opened, Actor.local(), name)
    _print(document, output)


@command.command()
def export(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Print identity, beliefs and subconscious together. Example: gee identity export analyst > a.md"""
    from reconciler.operations import identity

    with Home(home) as opened:
        document = identity.export(opened, Actor.local(), name)
    _print(document, output)


@command.command()
def distill(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Rewrite its subconscious now. It takes four model calls. Example: gee identity distill analyst"""
    from reconciler.operations import identity

    with Home(home) as opened, progress(f"Distilling the experience of {name}"):
        document = identity.distill(opened, Actor.local(), name)
    _print(document, output)


@command.command()
def beliefs(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Show its beliefs. Example: gee identity beliefs analyst"""
    from reconciler.operations import identity

    with Home(home) as opened:
        document = identity.beliefs(opened, Actor.local(), name)
    _print(document, output)


@command.command("set-beliefs")
def set_beliefs(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="A Gee's name.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every Gee whose manifest declares none.")] = False,
    home: options.Home = None,
    output: options.Output = TEXT,
) -> None:
    """Reset beliefs to the seven default ones. Example: gee identity set-beliefs --all"""
    from reconciler.operations import identity
    from reconciler.report.activity import view_table

    with Home(home) as opened:
        reset = identity.reset_beliefs(opened, Actor.local(), name, everyone=everyone)
    show_views(reset) if output is options.Format.json else show_lines(view_table(reset, "name", "beliefs"))


@command.command("subconscious")
def show_subconscious(
    name: options.GeeName, home: options.Home = None, output: options.Output = TEXT
) -> None:
    """Show the lessons that it drew from its work. Example: gee identity subconscious analyst"""
    from reconciler.operations import identity

    with Home(home) as opened:
        document = identity.read_subconscious(opened, Actor.local(), name)
    _print(document, output)
    if stale := document.stale:
        note(f"It is stale: {stale}. The next activation renews it, or `gee identity distill {name}` does.")
