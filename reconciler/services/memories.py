"""Reading, adding to and correcting what Gees remember."""

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError, NotFound
from reconciler.runtime.features.identity.memory import owners
from reconciler.runtime.state import memories
from reconciler.secrets import host_masker
from reconciler.services.access import scope_of
from reconciler.services.arguments import MAX_TAIL, check_number
from reconciler.services.home import Home
from reconciler.services.views import Memory, MemoryAdded, MemoryForgotten


def list_memories(home: Home, actor: Actor, gee: str | None = None, *, tail: int = 50) -> list[Memory]:
    """Oldest first. With a Gee, only those that it may see."""
    check_number("tail", tail, 1, MAX_TAIL)
    scope, host = scope_of(home, actor), home.reader()
    everyone = owners(host.fleet(), scope.gee(gee) if gee else None)
    # The system's are shown to those who see a Gee that reads them.
    names = {uid: name for uid, name in everyone.items() if scope.has_uid(uid) or (gee and name is None)}
    with host.database.read() as connection:
        found = memories.owned_by(connection, names, tail)
    return [Memory(one.id, one.at, names[one.gee_uid], one.category, one.text) for one in reversed(found)]


def add(
    home: Home, actor: Actor, text: str, *, gee: str | None = None, category: str = "note"
) -> MemoryAdded:
    """With no Gee, it is the system's."""
    if not 0 < len(text.strip()) <= memories.MAX_CHARACTERS:
        raise GeeError(f"a memory has from 1 to {memories.MAX_CHARACTERS:,} characters")
    host = home.writer()
    owner, mask = host.fleet().gee(gee).uid if gee else memories.SYSTEM, host_masker(host.environ)
    with host.database.write() as connection:
        return MemoryAdded(
            memories.add(connection, owner, host.clock.now(), mask(category), mask(text.strip()))
        )


def forget(home: Home, actor: Actor, memory: int) -> MemoryForgotten:
    check_number("a memory's id", memory, 0, 2**62)
    with home.writer().database.write() as connection:
        gone = memories.forget(connection, memory)
    if gone is None:
        raise NotFound(f"there is no memory {memory}", "`gee memory list` shows them")
    return MemoryForgotten(memory, gone.text)
