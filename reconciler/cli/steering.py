"""What `pause`, `resume` and `cancel` share."""

from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli.options import Format
from reconciler.cli.output import note, show, show_json
from reconciler.diagnostics import GeeError
from reconciler.locations import find_home

if TYPE_CHECKING:
    from reconciler.home.applied import AppliedFleet, AppliedGee

OneGee = Annotated[str | None, typer.Argument(metavar="[GEE]", help="A Gee, or all of its replicas.")]
AllGees = Annotated[bool, typer.Option("--all", help="Every Gee.")]


def named(fleet: "AppliedFleet", name: str) -> "list[AppliedGee]":
    """The Gee, or all the replicas that the name stands for."""
    likely = (fleet.gees[each] for each in fleet.gees if each.rpartition("-")[0] == name)
    return [gee for gee in likely if gee.spec.declared_as == name] or [fleet.gee(name)]


def steer(home: str | None, name: str | None, everyone: bool, output: Format, *, paused: bool) -> None:
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import activations
    from reconciler.services.pauses import set_paused
    from reconciler.text import listing

    if (name is None) != everyone:
        raise GeeError("name one Gee, or give --all")
    with open_host(find_home(home)) as host:
        gees = None if name is None else named(host.fleet(), name)
        set_paused(host, gees, paused=paused)
        names = [gee.name for gee in gees] if gees else list(host.fleet().gees)
        with host.database.read() as connection:
            running = {one.gee_name for one in activations.with_status(connection, "running")}
    if output is Format.json:
        show_json([{"name": each, "paused": paused} for each in names])
    else:
        show(f"{'Paused' if paused else 'Resumed'} {listing(names) if gees else 'every Gee'}.")
    if paused and (busy := [each for each in names if each in running]):
        note(f"Still running: {listing(busy)}. `gee cancel GEE` ends an activation.")
