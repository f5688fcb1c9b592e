"""The hosts that a running Gee may reach, and the record of those that it asks for."""

import threading
from dataclasses import dataclass

from pydantic import Field

from reconciler.diagnostics import GeeError
from reconciler.resolve.access import host_denial
from reconciler.runtime.context.denials import note_denial
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.payloads import Payload
from reconciler.sandbox.network.routes import PORTS, Refused, Router, Target

# Each is an entry in the audit trail, which a scan must not flood.
MOST_HOSTS, MOST_REFUSALS = 10_000, 500


@dataclass(frozen=True)
class HostAsked(Payload):
    kind = "host"
    host: str
    port: int
    allowed: bool
    reason: str


class Hosts(State):
    key = "hosts"
    allowed: list[str] = Field(default_factory=list)
    refused: list[str] = Field(default_factory=list)


_recording = threading.Lock()


def router_for(run: Run) -> Router:
    """It follows the revision that the activation is on, so a host that is taken away closes."""

    def record(target: Target, refusal: str | None) -> None:
        hosts = run.states.of(Hosts)
        known = hosts.refused if refusal else hosts.allowed
        # Only `hosts` at `all` opens other ports, so a list of names would not do for this one.
        needs_all = not refusal and target.port not in PORTS and target not in router.private
        name = str(target) if needs_all else target.host
        with _recording:
            if name in known or (refusal and len(known) > MOST_REFUSALS):
                return
            if not refusal and len(known) >= MOST_HOSTS:
                raise Refused(f"an activation may reach {MOST_HOSTS:,} hosts")
            known.append(name)
        try:
            _record(run, target, refusal)
        except GeeError:
            known.remove(name)
            raise Refused("the audit trail cannot be written") from None

    router = Router(
        run.host.environ,
        lambda host: host_denial(run.fleet.stored, run.gee.spec, host),
        record,
        allows_all=lambda: run.gee.spec.guardrails.permissions.hosts.mode == "all",
        exposed=run.subject.exposed,
    )
    return router


@retried
def _record(run: Run, target: Target, refusal: str | None) -> None:
    summary = f"{target}: " + (f"refused: {refusal}" if refusal else "allowed")
    with run.host.database.write() as connection:
        if refusal:
            note_denial(connection, run, f"the host {target.host}", refusal)
        event = run.trail.log(
            connection, HostAsked(target.host, target.port, not refusal, refusal or ""), summary
        )
    run.trail.watcher.event(event)
