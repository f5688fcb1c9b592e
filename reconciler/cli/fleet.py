"""What the commands that only read a fleet have in common."""

from collections.abc import Sequence
from pathlib import Path

from reconciler.cli.output import show_diagnostics
from reconciler.diagnostics import GeeError
from reconciler.home.store import UNFINISHED, Store
from reconciler.home.stored import StoredFleet
from reconciler.locations import find_home
from reconciler.resolve.view import FleetView


def warn_if_unfinished(home: Path) -> None:
    if Store(home).unfinished:
        show_diagnostics([UNFINISHED])


def fleet_to_read(home: str | None, files: Sequence[str] | None, overlays: Sequence[str] | None) -> FleetView:
    """The manifests if any are named, else the applied fleet."""
    if files:
        from reconciler.services.reconcile.loading import read_fleet

        return read_fleet(files, overlays).fleet
    if overlays:
        raise GeeError("--overlay needs manifests to merge over", "name them with -f")
    fleet = StoredFleet.current(find_home(home))
    warn_if_unfinished(fleet.home)
    return fleet
