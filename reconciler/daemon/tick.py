"""One round of the daemon's work, for cron or a timer."""

from dataclasses import dataclass, field

from reconciler.actor import Actor
from reconciler.daemon.executors import Worker
from reconciler.daemon.loop import Shutdown, tick
from reconciler.diagnostics import GeeError
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.results import Json, View
from reconciler.operations.runs import RunResult, run_result
from reconciler.runtime.activation.readiness import scheduled_endpoints
from reconciler.runtime.gee_code_daemon import refuse_beside_gee_code
from reconciler.runtime.llm.access import access_to
from reconciler.text import count


@dataclass(frozen=True)
class Tick(View):
    runs: list[RunResult]
    started: int
    undone: list[str] = field(default_factory=list)
    """What else was due and could not be done, such as starting a Gee that is held."""

    def check(self) -> None:
        """Raise if anything that was due could not be done."""
        faults = list(self.undone)
        if lost := max(self.started - len(self.runs), 0):
            faults.append(f"{count(lost, 'activation')} broke down")
        for run in self.runs:
            try:
                run.check()
            except GeeError as error:
                faults.append(error.message)
        if faults:
            more = f"; and {len(faults) - 3:,} more" if len(faults) > 3 else ""
            raise GeeError("; ".join(faults[:3]) + more, "`gee status` and any warnings above say more")

    def json_form(self) -> list[Json]:
        return [run.json_form() for run in self.runs]


@host_operation
def run_due(home: Home, actor: Actor, shutdown: Shutdown | None = None) -> Tick:
    """Run what is due, each Gee at most once, and wait for it."""
    host = home.writer()
    refuse_beside_gee_code(host.home, host.environ)
    for endpoint in scheduled_endpoints(host.fleet()):
        access_to(endpoint, host.environ)
    runs: list[RunResult] = []
    worker = Worker(host, lambda ticket, outcome: runs.append(run_result(host, ticket, outcome)))
    return Tick(runs, *tick(host, worker, shutdown or Shutdown()))
