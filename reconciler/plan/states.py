"""What a plan starts from: the fleet as last applied, and the home as it is now."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from reconciler.layout.units import Unit
from reconciler.plan.model import Archived
from reconciler.plan.records import LiveFile, Row
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key


class Baseline(NamedTuple):
    fleet: FleetView
    rows: Mapping[Key, Row]
    unit: Callable[[Key], Unit]


class Live(Protocol):
    """Paths are within the home."""

    def read(self, path: str) -> LiveFile | None: ...

    def exists(self, path: str) -> bool:
        """Whether anything is there, or in the way of it."""

    def archives(self) -> Sequence[Archived]:
        """Oldest first."""

    def archived_unit(self, archived: Archived) -> Unit: ...
