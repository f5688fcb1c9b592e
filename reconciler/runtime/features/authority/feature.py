"""Telling a Gee what has become of its requests, and waking it when one is granted."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection

from reconciler.editing.requests import Wish
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.agent.briefing import Briefing, bullets, titled
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Toolkit
from reconciler.runtime.context.wake import QUEUED, Wake
from reconciler.runtime.features.authority.tool import Asking, AuthorityRequested, RequestAuthority
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.quoting import quoted
from reconciler.runtime.state import activations, events, trigger_events, wakeups
from reconciler.runtime.state import authority_requests as requests
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.authority_requests import AuthorityRequest
from reconciler.runtime.state.events import Source


class AuthorityFeature(Feature):
    tools = (RequestAuthority,)
    from_records = True

    def system_sections(self, briefing: Briefing) -> Iterator[str]:
        if not briefing.gee.spec.refusal(RequestAuthority.name):
            with briefing.read() as connection:
                asked = requests.find(connection, "open", "closed", gee_uid=briefing.gee.uid)
            lines = (
                f"{request.what}: {'declined' if request.state == 'closed' else 'not granted so far'}"
                for request in asked[-10:]
            )
            yield titled("What you have asked for", bullets(lines))

    def opening_sections(self, briefing: Briefing) -> Iterator[str]:
        if briefing.wake.brings_a_task:
            return
        with briefing.read() as connection:
            granted = requests.find(connection, "granted", gee_uid=briefing.gee.uid)
        for request in granted:
            quote = quoted(
                briefing.gee.name, reason=request.why, **({"task": request.task} if request.task else {})
            )
            yield titled(
                f"You now have the {request.what}", f"Go on with the work that you asked for it in.\n{quote}"
            )

    def before_task(self, kit: Toolkit, wake: Wake) -> None:
        run, asking = kit.run, kit.run.states.of(Asking)
        asking.task = wake.message
        if wake.brings_a_task:
            return
        with run.host.database.read() as connection:
            granted = requests.find(connection, "granted", gee_uid=run.gee.uid)
        if granted:
            asking.task = granted[-1].task
            with run.control.transaction() as connection:
                for request in granted:
                    requests.change(connection, request.branch, told_in=run.id)

    def on_close(self, connection: Connection, ended: Activation) -> None:
        if not ended.stopped_before_acting:
            for request in requests.find(connection, "granted", gee_uid=ended.gee_uid):
                if request.told_in == ended.id:
                    requests.change(connection, request.branch, state="told")


def wake_the_granted(connection: Connection, fleet: AppliedFleet, now: datetime) -> None:
    """It goes by what is applied, so it does not matter who merged what, or how."""
    for request in requests.find(connection, "open", "merged"):
        gee = find_by_uid(fleet, request.gee_uid, "")
        if gee and not Wish.parse(request.what).obstacle(gee.spec):
            granted, source = (
                AuthorityRequested(request.what, request.url, "granted"),
                Source(gee.uid, gee.name, "", fleet.revision),
            )
            events.record(connection, source, now, granted, f"it now has the {request.what}")
            _go_on(connection, fleet, gee, request, now)


def _go_on(
    connection: Connection, fleet: AppliedFleet, gee: AppliedGee, request: AuthorityRequest, now: datetime
) -> None:
    """An event is reopened, since its text may reach only an activation that is confined to it."""
    asked_in = activations.find(connection, request.activation_id)
    if asked_in is None or asked_in.trigger in QUEUED:
        entry = trigger_events.of_activation(connection, request.activation_id)
        event = entry and objectives.by_uid(connection, fleet, entry.objective_uid)
        reopened = [event] if event and event.status in ("done", "blocked") else []
        requests.change(connection, request.branch, state="told")
    else:
        assigned = objectives.assigned_to(connection, fleet, gee)
        blocked = (
            objective
            for objective in assigned
            if objective.status == "blocked" and not objective.has_own_activation
        )
        reopened = [
            objective
            for objective in blocked
            if (objective.progress.updated_at or now) >= asked_in.started_at
        ]
        requests.change(connection, request.branch, state="granted")
        wakeups.request(connection, gee.uid, wakeups.GRANT, now)
    for objective in reopened:
        objectives.set_status(connection, objective, "open", objectives.SCHEDULER, now)
