"""What the commands that only read a fleet have in common."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from reconciler.cli.output import note, show_diagnostics
from reconciler.diagnostics import GeeError
from reconciler.home.policy import pinned_policy
from reconciler.home.store import UNFINISHED, Store
from reconciler.home.stored import StoredFleet
from reconciler.locations import find_home
from reconciler.resolve.view import FleetView


def warn_if_unfinished(home: Path) -> None:
    if Store(home).unfinished:
        show_diagnostics([UNFINISHED])


def fleet_to_read(
    home: str | None, files: Sequence[str] | None, overlays: Sequence[str] | None, at: str | None = None
) -> FleetView:
    """The manifests if any are named, else the applied fleet, now or `at` some time."""
    if at is not None:
        if files or overlays:
            raise GeeError("--at reads the home's history", "leave out -f and --overlay")
        return _earlier_fleet(home, at)
    if files:
        from reconciler.plan.checking import read_fleet

        return read_fleet(files, overlays, policy=pinned_policy(find_home(home))).fleet
    if overlays:
        raise GeeError("--overlay needs manifests to merge over", "name them with -f")
    fleet = StoredFleet.current(find_home(home))
    warn_if_unfinished(fleet.home)
    return fleet


def fleet_and_time(
    home: str | None, files: Sequence[str] | None, overlays: Sequence[str] | None, at: str | None
) -> tuple[FleetView, datetime]:
    """For a question whose answer depends on the time, which can be put to manifests too."""
    from reconciler.operations.home import Home
    from reconciler.operations.inspection import moment_of, revision_named

    is_only_a_time = files and revision_named(at) is None
    return fleet_to_read(home, files, overlays, None if is_only_a_time else at), moment_of(at, Home(home))


def _earlier_fleet(home: str | None, at: str) -> FleetView:
    from reconciler.operations.home import Home
    from reconciler.operations.inspection import fleet_at

    fleet = fleet_at(Home(home), at)
    revision = fleet.snapshot.revision
    assert revision
    note(f"As of revision {revision.number}, applied at {revision.time}.")
    return fleet
