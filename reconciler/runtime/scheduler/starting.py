"""From a job to a running activation, on the host that is to run it."""

from datetime import datetime
from typing import NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.activation.admission import Ticket, enter, readmit
from reconciler.runtime.activation.readiness import NotAdmitted, preflight, unsound
from reconciler.runtime.clock import stamp
from reconciler.runtime.context.wake import MANUAL, Wake
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.rollouts.assigning import as_running
from reconciler.runtime.scheduler.decisions import Activate, Resume
from reconciler.runtime.scheduler.roster import Member
from reconciler.runtime.scheduler.situation import Situation
from reconciler.runtime.state import requests, schedule_state


class Job(NamedTuple):
    """A request to start a Gee if it is still due. So one that is late, or comes twice, does no harm."""

    gee_uid: str
    gee_name: str
    watching_since: datetime


def obstacle_here(host: Host, fleet: AppliedFleet, gee: AppliedGee) -> str:
    """Why this host cannot run a Gee; empty if it can."""
    if tampering := unsound(gee):
        return tampering
    try:
        preflight(host, *as_running(host, fleet, gee))
    except GeeError as error:
        return "; ".join(filter(None, (error.message, error.diagnostics[0].remedy)))
    return ""


def start(host: Host, job: Job) -> Ticket | None:
    """Decide again, and take the lease, the slot and any claim in the same transaction."""
    fleet = host.fleet()
    gee = find_by_uid(fleet, job.gee_uid, job.gee_name)
    if gee is None or obstacle_here(host, fleet, gee):
        return None
    member = Member(fleet, gee)
    try:
        with host.database.write() as connection:
            if host.fleet().revision != fleet.revision:
                return None
            if gee.spec.triggers:  # A restore, or a poll that an apply overtook, may have brought some in.
                queue.cancel_unwanted(connection, fleet, host.clock.now())
            situation = Situation(connection, fleet, host.clock.now(), job.watching_since, only=[gee.uid])
            ((_, move),) = situation.moves([member], lambda _: "")
            if isinstance(move, Activate):
                schedule_state.put(connection, [situation.schedule_state(member)])
                asked = requests.take_run(connection, gee.uid) if move.trigger == MANUAL else None
                wake = Wake(
                    move.trigger, asked.message if asked else "", stamp(move.slot) if move.slot else None
                )
                ticket = enter(connection, host, fleet, gee, wake, scheduled=True)
                if ticket.wake.slot:  # A follow-up leaves the heartbeat to the next activation.
                    state = schedule_state.get(connection, gee.uid)
                    schedule_state.put(connection, [state._replace(served=move.slot)])
                return ticket
        return readmit(host, fleet, move.activation, scheduled=True) if isinstance(move, Resume) else None
    except NotAdmitted:
        return None
