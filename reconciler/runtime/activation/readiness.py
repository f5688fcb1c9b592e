"""Whether a Gee can run at all, on any host or on this one. It only reads."""

from typing import Literal

from reconciler.diagnostics import Conflict
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resolve.models import Endpoint, endpoint_of, model_name, needed_models
from reconciler.runtime.activation.disk import check_room
from reconciler.runtime.host import Host
from reconciler.runtime.llm.clients import endpoints_in_use
from reconciler.runtime.llm.prices import find_model
from reconciler.runtime.workspace.sandboxes import host_mode
from reconciler.sandbox.backends import choose_backend
from reconciler.secrets import read_secret

Obstacle = Literal["held", "busy", "waiting", "rate", "slot", "full", "gone", "moving"]


class NotAdmitted(Conflict):
    def __init__(self, obstacle: Obstacle, message: str, remedy: str = "") -> None:
        super().__init__(message, remedy)
        self.obstacle = obstacle


def unsound(gee: AppliedGee) -> str | None:
    """Why its files cannot be trusted. One that cannot be read holds this Gee, and no other."""
    try:
        return gee.tampering()
    except OSError as error:
        return f"cannot read {error.filename or gee.folder}: {error.strerror}"


def check_runnable(fleet: AppliedFleet, gee: AppliedGee) -> None:
    """Raise if no host could run this Gee."""
    check_integrity(gee)
    check_model(fleet, gee)


def check_model(fleet: AppliedFleet, gee: AppliedGee) -> None:
    """Raise if its model has no price."""
    find_model(fleet.settings, model_name(gee.spec))


def preflight(host: Host, fleet: AppliedFleet, gee: AppliedGee) -> None:
    """Raise for whatever this host plainly lacks, before anything is started or used up."""
    check_runnable(fleet, gee)
    check_room(host, gee)
    if gee.spec.repos:  # With no tools to work in them, it would only spend money.
        choose_backend(host_mode(gee.spec), host.environ)
    for name in needed_models(fleet.settings, gee.spec):
        host.clients.check(endpoint_of(fleet.settings, name))
    for credential in gee.spec.credentials.values():
        read_secret(credential.secret, host.environ)


def check_integrity(gee: AppliedGee) -> None:
    if tampering := unsound(gee):
        raise NotAdmitted("held", f"{gee.name} is held: {tampering}", "`gee diff` shows what differs")


def scheduled_endpoints(fleet: AppliedFleet) -> list[Endpoint]:
    """Those of the Gees that a daemon may start."""
    gees = (gee.spec for gee in fleet.gees.values())
    return endpoints_in_use(fleet.settings, (gee for gee in gees if gee.autonomous.level != "none"))
