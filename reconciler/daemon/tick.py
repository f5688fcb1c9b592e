"""One round of the daemon's work, for cron or a timer."""

from reconciler.actor import Actor
from reconciler.daemon.executors import Worker
from reconciler.daemon.loop import Shutdown, tick
from reconciler.operations.home import Home
from reconciler.operations.runs import run_result
from reconciler.operations.views import RunResult, Tick
from reconciler.runtime.activation.readiness import scheduled_endpoints
from reconciler.runtime.gee_code_daemon import refuse_beside_gee_code
from reconciler.runtime.llm.access import access_to


def run_due(home: Home, actor: Actor, shutdown: Shutdown | None = None) -> Tick:
    """Run what is due, each Gee at most once, and wait for it."""
    host = home.writer()
    refuse_beside_gee_code(host.home, host.environ)
    for endpoint in scheduled_endpoints(host.fleet()):
        access_to(endpoint, host.environ)
    runs: list[RunResult] = []
    worker = Worker(host, lambda ticket, outcome: runs.append(run_result(host, ticket, outcome)))
    return Tick(runs, *tick(host, worker, shutdown or Shutdown()))
