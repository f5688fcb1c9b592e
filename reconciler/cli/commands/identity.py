from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, progress, show, show_json, show_table
from reconciler.diagnostics import GeeError
from reconciler.locations import find_home

if TYPE_CHECKING:
    from reconciler.home.applied import AppliedGee
    from reconciler.runtime.context.models import ModelAccess

PANEL = options.WATCH
TEXT = options.Format.text
command = typer.Typer(
    no_args_is_help=True,
    help="""Read or renew a Gee's identity, beliefs and subconscious.

    Examples:

    \b
      gee identity show analyst
      gee identity distill analyst
    """,
)


def _gee(name: str, home: str | None) -> "AppliedGee":
    from reconciler.home.applied import load_applied

    return load_applied(find_home(home)).gee(name)


@contextmanager
def _errand(name: str, home: str | None, activity: str) -> "Iterator[ModelAccess]":
    """For the commands that call a model."""
    from reconciler.runtime.activation.readiness import check_runnable
    from reconciler.runtime.context.models import ModelAccess
    from reconciler.runtime.host import open_host
    from reconciler.runtime.stops import Stop

    with open_host(find_home(home)) as host:
        fleet = host.fleet()
        gee = fleet.gee(name)
        check_runnable(fleet, gee)
        try:
            with progress(activity):
                yield ModelAccess.outside_activation(host, fleet, gee)
        except Stop as stop:
            raise GeeError(f"nothing was changed: {stop}", f"`gee explain {name}` shows its limits") from None


def _print(gee: "AppliedGee", text: str, output: options.Format, **more: object) -> None:
    show_json({"name": gee.name, "text": text, **more}) if output is options.Format.json else show(text)


@command.command("show")
def show_identity(
    name: options.GeeName,
    at: Annotated[int | None, typer.Option(metavar="ID", help="A snapshot, from `history`.")] = None,
    home: options.Home = None,
    output: options.Output = TEXT,
) -> None:
    """Show its identity, with the applied Mission. Example: gee identity show analyst --at 3"""
    from reconciler.runtime import sections
    from reconciler.runtime.features.identity import document

    gee = _gee(name, home)
    parts = document.current(gee) if at is None else document.as_of(gee, at)
    _print(gee, sections.join(parts), output, sections={title: parts[title] for title in parts if title})


@command.command()
def history(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """List its identity's snapshots, and what each changed. Example: gee identity history analyst"""
    from reconciler.runtime.features.identity import document

    entries = document.timeline(_gee(name, home))
    if output is options.Format.json:
        show_json(entries)
    elif entries:
        rows = [[one["id"], one["time"], ", ".join(one["changed"])] for one in entries]
        show_table(["id", "time", "changed"], rows)
    else:
        note(f"The identity of {name} has not evolved yet.")


@command.command()
def refresh(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Evolve its identity now, from its last five activations. Example: gee identity refresh analyst"""
    from reconciler.runtime.activation.features import allowed_tools
    from reconciler.runtime.features.identity import evolution

    with _errand(name, home, f"Reflecting on the work of {name}") as errand:
        evolution.refresh(errand, allowed_tools(errand.subject.gee.spec))
    show_identity(name, None, home, output)


@command.command()
def export(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Print identity, beliefs and subconscious together. Example: gee identity export analyst > a.md"""
    from reconciler.runtime import sections
    from reconciler.runtime.features.identity import document, subconscious

    gee = _gee(name, home)
    parts = {
        "identity": sections.join(document.current(gee)),
        "beliefs": subconscious.beliefs(gee),
        "subconscious": subconscious.read(gee),
    }
    chapters = (
        text if text.startswith("# ") else f"# {title.capitalize()}\n\n{text}"
        for title, text in parts.items()
    )
    _print(gee, "\n\n".join(chapters), output, gee_id=gee.gee_id, **parts)


@command.command()
def distill(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Distil its subconscious now, in four model calls. Example: gee identity distill analyst"""
    from reconciler.runtime.features.identity import subconscious

    with _errand(name, home, f"Distilling the experience of {name}") as errand:
        text = subconscious.distill(errand)
    _print(errand.subject.gee, text, output)


@command.command()
def beliefs(name: options.GeeName, home: options.Home = None, output: options.Output = TEXT) -> None:
    """Show its beliefs. Example: gee identity beliefs analyst"""
    from reconciler.runtime.features.identity import subconscious

    gee = _gee(name, home)
    _print(gee, subconscious.beliefs(gee), output, declared=gee.spec.beliefs is not None)


@command.command("set-beliefs")
def set_beliefs(
    name: Annotated[str | None, typer.Argument(metavar="[GEE]", help="A Gee's name.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every Gee whose manifest declares none.")] = False,
    home: options.Home = None,
    output: options.Output = TEXT,
) -> None:
    """Reset beliefs to the seven default ones. Example: gee identity set-beliefs --all"""
    from reconciler.home.applied import load_applied
    from reconciler.runtime.clock import Clock
    from reconciler.runtime.features.identity.subconscious import reset_beliefs

    if bool(name) == everyone:
        raise GeeError("name one Gee, or give --all")
    fleet = load_applied(find_home(home))
    gees = [fleet.gee(name)] if name else list(fleet.gees.values())
    if name and gees[0].spec.beliefs is not None:
        raise GeeError(f"git owns the beliefs of {name}", "remove `beliefs` from its manifest, and apply")

    def outcome(gee: "AppliedGee") -> str:
        if gee.spec.beliefs is not None:
            return "declared in git"
        return "reset" if reset_beliefs(gee, Clock().now()) else "already the default"

    rows = [{"name": gee.name, "beliefs": outcome(gee)} for gee in gees]
    if output is options.Format.json:
        show_json(rows)
    else:
        show_table(["name", "beliefs"], [list(row.values()) for row in rows])


@command.command("subconscious")
def show_subconscious(
    name: options.GeeName, home: options.Home = None, output: options.Output = TEXT
) -> None:
    """Show its subconscious, and whether it is stale. Example: gee identity subconscious analyst"""
    from reconciler.runtime.features.identity import subconscious
    from reconciler.runtime.host import open_host

    with open_host(find_home(home)) as host:
        gee = host.fleet().gee(name)
        stale = subconscious.staleness(host, gee)
    _print(gee, subconscious.read(gee), output, stale=stale)
    if stale:
        note(f"It is stale: {stale}. The next activation renews it, or `gee identity distill {name}` does.")
