"""Reading, adding to and correcting what Gees remember. Each change by a person is audited."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from reconciler.diagnostics import Conflict, GeeError, NotFound
from reconciler.operations.access import Scope
from reconciler.operations.arguments import MAX_TAIL, check_number
from reconciler.operations.declaration import operation
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.runtime.features.identity.memory import owners
from reconciler.runtime.state import activations, events, memories
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE
from reconciler.runtime.state.payloads import Payload
from reconciler.secrets import host_masker

Change = Literal["added", "kept", "forgotten"]


@dataclass(frozen=True)
class Memory(View):
    id: int
    time: datetime
    gee: str | None
    """None for the system's."""
    category: str
    text: str
    activation: str | None
    """The one that made it."""
    person: str | None
    """Who added it, or who kept it."""
    held: bool


@dataclass(frozen=True)
class MemoryAdded(View):
    id: int


@dataclass(frozen=True)
class MemoryForgotten(View):
    id: int
    text: str


@dataclass(frozen=True)
class MemoryChanged(Payload):
    """Without the text, so that what is forgotten does not live on in the trail."""

    kind = "memory"
    memory: int
    change: Change
    by: str


@operation("viewer")
def list_memories(
    scope: Scope, gee: str | None = None, *, tail: int = 50, held: bool = False
) -> list[Memory]:
    """Oldest first. With a Gee, only those that it may see. With `held`, those that wait to be kept."""
    check_number("tail", tail, 1, MAX_TAIL)
    host = scope.home.reader()
    named = scope.gee(gee) if gee else None
    everyone = {named.uid: named.name} if named and held else owners(host.fleet(), named)
    # The system's are shown to those who see a Gee that reads them.
    uids = [uid for uid, name in everyone.items() if scope.has_uid(uid) or (gee and name is None)]
    with host.database.read() as connection:
        return _views(scope.home, memories.owned_by(connection, uids, tail, held=held)[::-1])


def visible_among(scope: Scope, connection: Connection, ids: Collection[int]) -> list[Memory]:
    """Oldest first, without those that have been forgotten."""
    found = memories.with_ids(connection, ids)[::-1]
    shown = [memory for memory in found if memory.gee_uid == memories.SYSTEM or scope.has_uid(memory.gee_uid)]
    return _views(scope.home, shown)


@operation("operator")
def add(scope: Scope, text: str, *, gee: str | None = None, category: str = "note") -> MemoryAdded:
    """With no Gee, it is the system's."""
    if not 0 < len(text.strip()) <= memories.MAX_CHARACTERS:
        raise GeeError(f"a memory has from 1 to {memories.MAX_CHARACTERS:,} characters")
    if gee is None:
        scope.check_whole("adding a system memory")
    host = scope.home.writer()
    owner, mask = memories.SYSTEM if gee is None else scope.gee(gee).uid, host_masker(host.environ)
    memory = memories.MemoryRow(
        owner, host.clock.now(), mask(category), mask(text.strip()), person=scope.actor.name
    )
    with host.database.write() as connection:
        number = memories.add(connection, memory)
        _audit(scope, connection, owner, number, "added")
    return MemoryAdded(number)


@operation("operator")
def keep(scope: Scope, memory: int) -> Memory:
    """Let a held memory into the Gee's prompts."""
    with scope.home.writer().database.write() as connection:
        found = _find(scope, connection, memory)
        if not found.held:
            raise Conflict(f"memory {memory} is not held", "`gee memory list --held` shows those that are")
        memories.keep(connection, memory, scope.actor.name)
        _audit(scope, connection, found.gee_uid, memory, "kept")
        return _views(scope.home, memories.with_ids(connection, [memory]))[0]


@operation("operator")
def forget(scope: Scope, memory: int) -> MemoryForgotten:
    with scope.home.writer().database.write() as connection:
        return _forget(scope, connection, [_find(scope, connection, memory)])[0]


@operation("operator")
def forget_activation(scope: Scope, activation: str) -> list[MemoryForgotten]:
    """Every memory that one activation left, held or not. Oldest first."""
    wanted = activation.strip().lower()
    with scope.home.writer().database.write() as connection:
        known = wanted.isascii() and wanted.isalnum()
        left = memories.left_by(connection, wanted)[::-1] if known else []
        record = activations.find(connection, wanted) if known else None
        owner = left[0].gee_uid if left else record and record.gee_uid
        if not (owner and scope.has_uid(owner)):
            raise NotFound(f"there is no activation '{activation}'", "`gee activations` lists them")
        return _forget(scope, connection, left)


def _find(scope: Scope, connection: Connection, number: int) -> memories.MemoryRow:
    check_number("a memory's id", number, 0, 2**62)
    for memory in memories.with_ids(connection, [number]):
        if scope.has_uid(memory.gee_uid):
            return memory
    raise NotFound(f"there is no memory {number}", "`gee memory list` shows them, and `--held` the held ones")


def _forget(
    scope: Scope, connection: Connection, found: Sequence[memories.MemoryRow]
) -> list[MemoryForgotten]:
    memories.forget(connection, [memory.id for memory in found])
    for memory in found:
        _audit(scope, connection, memory.gee_uid, memory.id, "forgotten")
    return [MemoryForgotten(memory.id, memory.text) for memory in found]


def _audit(scope: Scope, connection: Connection, owner: str, number: int, change: Change) -> None:
    host, by = scope.home.writer(), scope.actor.name
    fleet = host.fleet()
    name = next(iter(fleet.gee_names([owner])), EVERYONE)
    source = Source(owner or EVERYONE, name, "", fleet.revision)
    summary = f"memory {number} {change} by {by}"
    events.record(connection, source, host.clock.now(), MemoryChanged(number, change, by), summary)


def _views(home: Home, found: Sequence[memories.MemoryRow]) -> list[Memory]:
    names = owners(home.fleet(), None) if found else {}
    return [
        Memory(
            id=memory.id,
            time=memory.at,
            gee=names.get(memory.gee_uid, "a removed Gee"),
            category=memory.category,
            text=memory.text,
            activation=memory.activation_id,
            person=memory.person,
            held=memory.held,
        )
        for memory in found
    ]
