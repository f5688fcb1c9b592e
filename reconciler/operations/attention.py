"""Reading the list of what needs a person, acknowledging an entry, and telling people of it."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from reconciler.diagnostics import Conflict, NotFound
from reconciler.operations.access import Scope
from reconciler.operations.declaration import operation
from reconciler.operations.needs import FAILURE_TOPIC, Need, gather, need_id, recorded_as_held
from reconciler.operations.status import needs_of, statuses, under_way
from reconciler.resources.specs import Event
from reconciler.runtime.host import Host
from reconciler.runtime.notices import queue_once
from reconciler.runtime.state import events, need_marks, problems
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE
from reconciler.runtime.state.payloads import Acknowledged
from reconciler.settings import console_link_base
from reconciler.text import listing

CONCERNS = ("waiting", "running", "problem", "held", "failing", "limited", "paused")
_CONCERN_OF = {"held": "held", "failed": "failing", "limited": "limited"}
# Reading a Gee's files takes about a millisecond. In a larger fleet, the daemon reports who is held.
_MOST_EXAMINED = 60
_MOST_CHECKED_AGAIN = 10


@operation("viewer")
def list_needs(scope: Scope, gee: str | None = None, *, everything: bool = False) -> list[Need]:
    """What needs a person, most pressing first. `everything` includes what has been acknowledged."""
    if gee is None:
        found = all_needs(scope)
    else:
        found = needs_of(scope, statuses(scope, [replica.name for replica in scope.gees_named(gee)]))
    return [need for need in found if everything or not need.acknowledged_by]


def all_needs(scope: Scope) -> list[Need]:
    names = scope.home.fleet().gee_uids if scope.names is None else scope.names
    suspects = names if len(names) <= _MOST_EXAMINED else recorded_as_held(scope)[:_MOST_CHECKED_AGAIN]
    examined = statuses(scope, suspects) if suspects else []
    return gather(scope, {gee.name: gee.why_held for gee in examined})


def find_need(scope: Scope, wanted: str) -> Need:
    for need in all_needs(scope.as_viewer()):
        if need.id == wanted.strip().lower():
            return need
    raise NotFound(
        f"'{wanted}' is not on the list: it has been dealt with, or has changed",
        "`gee attention` shows what needs a person now",
    )


@operation("operator")
def acknowledge(scope: Scope, need: str) -> Need:
    """Take an entry off the list until it happens again, or for a week if it is still so."""
    found = find_need(scope, need)
    if found.approval:
        raise Conflict(f"{found.id} waits for a decision, so it cannot be acknowledged", found.remedy)
    if found.acknowledged_by:
        return found
    if "acknowledge" not in found.actions:
        raise scope.refusal("it needs the role operator over each Gee that the entry is about")
    host, by = scope.home.writer(), scope.actor.name
    fleet, now = host.fleet(), host.clock.now()
    uid = fleet.gee_uids[found.gee] if found.gee else EVERYONE
    with host.database.write() as connection:
        need_marks.put(connection, "acknowledged", found.id, by, now)
        source = Source(uid, found.gee or EVERYONE, "", fleet.revision)
        events.record(connection, source, now, Acknowledged(by), f"{by} acknowledged: {found.cause}")
    return replace(found, acknowledged_by=by, actions=found.actions[:-1])


def concerns(scope: Scope) -> dict[str, set[str]]:
    """For each of CONCERNS, the Gees that it is true of."""
    found = {concern: set[str]() for concern in CONCERNS} | under_way(scope)
    for need in all_needs(scope):
        if need.gee and need.kind in _CONCERN_OF:
            found[_CONCERN_OF[need.kind]].add(need.gee)
        if need.gee and need.kind in ("problem", "rollout", "failed", "stopped"):
            found["problem"].add(need.gee)
    return found


def expect_a_daemon(host: Host) -> None:
    """Once one has started, its absence is news again, whoever acknowledged the last."""
    with host.database.write() as connection:
        need_marks.remove(connection, "acknowledged", need_id("daemon"))


def announce(scope: Scope) -> None:
    """Queue a notice of each entry that people have not been told of, with all the Gees that share it.

    Those who take `attention` hear of them all. Those who take `failure` hear of the ones that no other
    event tells of, so that by default no Gee is stuck unnoticed.
    """
    entries = scope.home.fleet().settings.notify
    attending = any("attention" in entry.events for entry in entries)
    if not (attending or any("failure" in entry.events for entry in entries)):
        return
    host = scope.home.writer()
    fleet, now = host.fleet(), host.clock.now()
    found = gather(scope, {})
    with host.database.read() as connection:
        untold = _without_an_event(connection, found)
        # A problem that each activation meets again is told once. `gee tick` needs no daemon.
        keyed = {
            need_id(need.gee, need.cause) if need.kind == "problem" else need.id: need
            for need in found
            if need.kind != "daemon" and not need.acknowledged_by and (attending or need.id in untold)
        }
        if keyed.keys() <= need_marks.current(connection, "told", now).keys():
            return
    link = f"{console}/attention" if (console := console_link_base(host.environ)) else ""
    with host.database.write() as connection:
        alike: dict[tuple[str, str, bool], list[Need]] = defaultdict(list)
        for key in keyed.keys() - need_marks.current(connection, "told", now).keys():
            need = keyed[key]
            need_marks.put(connection, "told", key, "", now)
            alike[need.cause, need.remedy, need.id in untold].append(need)
        for (*_, is_untold), needs in sorted(alike.items()):
            names = sorted({need.gee for need in needs if need.gee and need.gee in fleet.gee_uids})
            uid, name = (fleet.gee_uids[names[0]], names[0]) if names else (EVERYONE, EVERYONE)
            source, wording = Source(uid, name, "", fleet.revision), partial(_notice, needs[0], link)
            topics: list[Event] = ["attention", "failure"] if is_untold else ["attention"]
            queue_once(connection, host, source, topics, wording, names, {"link": link})


def _without_an_event(connection: Connection, needs: list[Need]) -> set[str]:
    """The ids of those that sent no notice of their own as they happened."""
    told = {
        (problem.activation_id, problem.message)
        for known in problems.by_gee(connection).values()
        for problem in known
        if problem.topic == FAILURE_TOPIC or problem.topic.startswith(problems.DISMISSED_MESSAGE)
    }
    return {
        need.id
        for need in needs
        if need.kind in ("problem", "unfinished") and (need.activation, need.cause) not in told
    }


def _notice(need: Need, link: str, names: list[str]) -> str:
    cause = f"{listing(names)}: {need.cause}" if names else need.cause
    return "\n".join(filter(None, [cause, need.remedy, need.url, link]))
