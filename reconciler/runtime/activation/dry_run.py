"""What an activation would be given, with no key, no network and no change to the Gee."""

from dataclasses import dataclass

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resolve.models import model_name
from reconciler.runtime.activation.features import FEATURES, availability, idle_tools
from reconciler.runtime.activation.prompt import (
    opening_message,
    opening_sections,
    system_prompt,
    system_sections,
)
from reconciler.runtime.activation.readiness import check_runnable
from reconciler.runtime.agent.briefing import Briefing
from reconciler.runtime.context.states import States
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.host import Host
from reconciler.runtime.limits import limits_of
from reconciler.runtime.llm.prices import find_model
from reconciler.runtime.workspace.sandboxes import host_mode
from reconciler.runtime.workspace.workspace import repo_guidance
from reconciler.sandbox.backends import why_unavailable
from reconciler.secrets import host_masker


@dataclass(frozen=True)
class DryRun:
    gee: str
    revision: int
    model: str
    level: str
    sandbox: str
    system: str
    message: str
    tools: list[str]
    withheld: dict[str, str]
    limits: dict[str, float | None]
    pools: dict[str, float]
    monthly_pools: dict[str, float]
    obstacle: str | None
    """Why the Gee would not run."""


def dry_run_of(
    host: Host, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, *, applied: bool = True
) -> DryRun:
    """Unless it is `applied`, its files in the home are not expected to match."""
    spec, mask = gee.spec, host_masker(host.environ)
    checkouts = "".join(f"\n- {repo.url}" for repo in spec.repos)
    workspace = (
        "(Described here once it is open. A repo's guidance shows above once it is fetched.)" + checkouts
    )
    guidance, now = repo_guidance(host.home, spec, gee.uid, host.environ), host.clock.now()
    briefing = Briefing(
        fleet, gee, host.database.read, now, wake, wake.message, workspace, guidance, States()
    )
    allowed = availability(spec, why_unavailable(host_mode(spec), host.environ))
    idle = idle_tools(briefing, FEATURES)
    tools = {name: refusal or idle.get(name) for name, refusal in allowed.items()}
    system = system_prompt(briefing, FEATURES, system_sections(briefing, FEATURES), wake.is_for_checklist)
    return DryRun(
        gee=gee.name,
        revision=fleet.revision,
        model=model_name(spec),
        level=spec.autonomous.level,
        sandbox=spec.runtime.sandbox,
        system=mask("\n\n".join(system)),
        message=mask(opening_message(briefing, opening_sections(briefing, FEATURES))),
        tools=[name for name, reason in tools.items() if reason is None],
        withheld={name: reason for name, reason in tools.items() if reason},
        limits=limits_of(spec)._asdict(),
        pools=spec.pools,
        monthly_pools=spec.monthly_pools,
        obstacle=_obstacle(fleet, gee, applied),
    )


def _obstacle(fleet: AppliedFleet, gee: AppliedGee, applied: bool) -> str | None:
    try:
        check_runnable(fleet, gee) if applied else find_model(fleet.settings, model_name(gee.spec))
    except GeeError as error:
        return error.message
    return None
