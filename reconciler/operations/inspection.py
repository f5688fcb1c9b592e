"""The applied fleet as an actor may see it, now or as it once was, and its graph."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from reconciler.diagnostics import GeeError, NotFound
from reconciler.home.store import Store
from reconciler.home.stored import StoredFleet
from reconciler.operations.access import Scope
from reconciler.operations.arguments import Since, start_of
from reconciler.operations.declaration import operation
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.resolve.lazy import Lazy
from reconciler.resolve.outline import AnyGee
from reconciler.resolve.structure import GraphJson, Structure, structure
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key
from reconciler.runtime.clock import Clock, stamp
from reconciler.text import one_or_many

At = Since | int
"""A revision's number, a time, or a span that counts back from now."""


@dataclass(frozen=True)
class Graph(View):
    structure: Structure

    @classmethod
    def of(cls, fleet: FleetView, gees: Sequence[str] = ()) -> Self:
        """With `gees`, only those and their scopes. A replicated Gee's name stands for its replicas."""
        whole, names = structure(fleet), set(one_or_many(gees))
        if not names:
            return cls(whole)
        replicas = [gee for gee in fleet.gees.values() if gee.declared_as in names]
        others = map(fleet.gee, sorted(names - {gee.declared_as for gee in replicas}))
        return cls(whole.above(Key("Gee", gee.name) for gee in (*replicas, *others)))

    def json_form(self) -> GraphJson:
        return self.structure.as_json()


@operation("viewer")
def graph(scope: Scope, gees: Sequence[str] = ()) -> Graph:
    """Endeavors, teams, Gees and guardrails. With `gees`, only those and their scopes."""
    return Graph.of(visible_fleet(scope), gees) if gees else Graph(visible_structure(scope))


class _Part(FleetView):
    """Only some of its Gees. Its resources are all there, for the sources of values, so never list those."""

    def __init__(self, whole: StoredFleet, scope: Scope) -> None:
        uids, rows = scope.uids or (), whole.rows.items()
        names = [key.name for key, row in rows if row.uid in uids and key.kind == "Gee"]
        self._whole, self.resources, self.gees = (
            whole,
            whole.resources,
            Lazy(lambda: names, whole.gees.__getitem__),
        )
        self.members = Lazy(
            lambda: whole.members, lambda key: tuple(filter(self.gees.__contains__, whole.members[key]))
        )

    def gee_id(self, name: str) -> str:
        return self._whole.gee_id(name)

    def open_objectives(self, gee: AnyGee) -> list[str]:
        return self._whole.open_objectives(gee)


def visible_fleet(scope: Scope, at: At = None) -> FleetView:
    whole = scope.home.fleet().stored if at is None else fleet_at(scope.home, at)
    return whole if scope.is_whole else _Part(whole, scope)


def visible_structure(scope: Scope, within: Key | None = None) -> Structure:
    """The Gees that they may see, or those of a team or an endeavor, and every scope that reaches them."""
    fleet = scope.home.fleet()
    if within:
        members = fleet.gee_names(fleet.members.get(within, ()))
        scope = replace(scope, names=frozenset(filter(scope.has, members)))
    if scope.names is None:
        return fleet.structure
    return structure(_Part(fleet.stored, scope)).above(Key("Gee", name) for name in scope.names)


def revision_named(at: At) -> int | None:
    number = re.fullmatch(r"r?(\d{1,9})", str(at).strip(), re.ASCII)
    return int(number[1]) if number else None


def moment_of(at: At, home: Home | None = None) -> datetime:
    """Now, by default. A revision stands for the time at which it was applied to the `home`."""
    now = Clock().now()
    if home and (number := revision_named(at)) is not None:
        return datetime.fromisoformat(Store(home.path).revision(number).time)
    moment = start_of(str(at) if isinstance(at, int) else at, now, "--at") or now
    if not 1970 <= moment.year < 3000:
        raise GeeError(f"--at is in the year {moment.year}", "give a time such as 2026-03-16T09:00")
    return moment


def fleet_at(home: Home, at: At) -> StoredFleet:
    store = Store(home.path)
    if (named := revision_named(at)) is not None:
        return StoredFleet(store.at(named))
    moment = moment_of(at)
    kept = [number for number in store.numbers() if number <= home.fleet().revision]
    for revision in map(store.revision, reversed(kept)):
        if datetime.fromisoformat(revision.time) <= moment:
            return StoredFleet(store.at(revision.number))
    oldest = store.revision(kept[0])
    why = "nothing had been applied" if oldest.number == 1 else "no revision is kept"
    raise NotFound(f"{why} at {stamp(moment)}", f"the oldest is revision {oldest.number}, of {oldest.time}")
