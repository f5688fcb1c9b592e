"""Giving a Gee clean checkouts."""

from dataclasses import dataclass

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict
from reconciler.operations.arguments import gees_named
from reconciler.operations.home import Home
from reconciler.operations.views import Reset
from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.state import activations, events, problems
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.workspace.workspace import reset_checkouts
from reconciler.text import count


@dataclass(frozen=True)
class CheckoutsReset(Payload):
    kind = "reset"
    by: str
    set_aside: list[str]


def reset(home: Home, actor: Actor, gee: str) -> list[Reset]:
    """Set aside the checkouts of the Gee, or of each of its replicas. Nothing is deleted."""
    host = home.writer()
    fleet, done = host.fleet(), []
    chosen = gees_named(fleet, gee)
    sweep(host)
    # In one transaction, so that no activation is admitted meanwhile.
    with host.database.write() as connection:
        for one in chosen:
            if activation := activations.open_for(connection, one.uid):
                raise Conflict(
                    f"{one.name} has a {activation.status} activation, which needs its checkouts",
                    f"wait until it ends, or run `gee cancel {one.name}`",
                )
        for one in chosen:
            places = reset_checkouts(host.home, one.name, one.uid)
            for problem in problems.by_gee(connection, [one.uid]).get(one.uid, ()):
                if problem.topic.startswith(("repo ", "submodules ")):
                    problems.clear(connection, one.uid, problem.topic)
            if places:
                source = Source(one.uid, one.name, "", fleet.revision)
                summary = f"{count(len(places), 'checkout')} set aside by {actor.name}"
                payload = CheckoutsReset(actor.name, list(map(str, places)))
                events.record(connection, source, host.clock.now(), payload, summary)
            done.append(Reset(one.name, places))
    return done
