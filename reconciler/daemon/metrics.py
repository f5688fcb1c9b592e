"""The daemon's metrics, for Prometheus. They are read from the state at each scrape."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from reconciler.actor import Actor
from reconciler.daemon.executors import Worker
from reconciler.diagnostics import GeeError
from reconciler.home.sync_records import SyncState
from reconciler.operations.home import Home
from reconciler.operations.outcomes import list_outcomes
from reconciler.operations.status import fleet_status
from reconciler.operations.usage import usage
from reconciler.runtime.host import Host
from reconciler.runtime.scheduler.decisions import State
from reconciler.runtime.state import activations, hosts
from reconciler.runtime.state.outcomes import Outcome


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _counted(found: Iterable[str], possible: Iterable[str]) -> dict[str, int]:
    """A zero is a sample too: an alert cannot tell a missing series from a broken scrape."""
    return dict.fromkeys(possible, 0) | Counter(found)


class _Fleet(Collector):
    def __init__(self, host: Host, worker: Worker) -> None:
        self._home, self._actor, self._worker = Home.of(host), Actor.local(), worker
        self._scraping = threading.Lock()

    def collect(self) -> Iterator[Metric]:
        outcomes = CounterMetricFamily(
            "gee_activations", "Activations that left this daemon", labels=["status"]
        )
        for status in get_args(activations.Status):
            if status != "running":
                outcomes.add_metric([status], self._worker.outcomes[status])
        yield outcomes
        try:
            with self._scraping:
                shared = list(self._shared())
        except GeeError:
            shared = []
        yield GaugeMetricFamily("gee_state_up", "Whether the home and the database answer", int(bool(shared)))
        yield from shared

    def _shared(self) -> Iterator[Metric]:
        status, spent = fleet_status(self._home, self._actor), usage(self._home, self._actor)
        yield GaugeMetricFamily("gee_revision", "The applied revision", status.revision)
        yield GaugeMetricFamily(
            "gee_concurrency_limit", "max_concurrent_activations", status.max_concurrent_activations
        )
        yield GaugeMetricFamily("gee_spent_today_usd", "Spend since the Fleet's midnight", spent.total_usd)
        gees = _counted((gee.state for gee in status.gees), ("due", *get_args(State)))
        yield _gauge("gee_gees", "Gees in each state", "state", gees)
        daemons = _counted((host.state for host in status.hosts), get_args(hosts.State))
        yield _gauge("gee_hosts", "Daemons in each state", "state", daemons)
        running = dict.fromkeys((host.name for host in status.hosts), 0) | status.running_by_host
        yield _gauge("gee_running_activations", "Activations running on each host", "host", running)
        yield _gauge(
            "gee_pool_spent_usd", "A pool's spend today", "pool", {p.name: p.today_usd for p in spent.pools}
        )
        yield _gauge(
            "gee_pool_cap_usd", "A pool's daily cap", "pool", {p.name: p.cap_usd for p in spent.pools}
        )
        monthly = usage(self._home, self._actor, month="").monthly_pools if self._has_monthly_pools() else []
        yield _gauge(
            "gee_pool_month_spent_usd",
            "A pool's spend this month",
            "pool",
            {p.name: p.month_usd for p in monthly},
        )
        yield _gauge(
            "gee_pool_month_cap_usd", "A pool's monthly cap", "pool", {p.name: p.cap_usd for p in monthly}
        )
        yield from self._outcomes()
        if sync := status.sync:
            yield GaugeMetricFamily(
                "gee_in_sync", "Whether the home is in sync with its branch", sync.in_sync
            )
            states = _counted([sync.state], get_args(SyncState))
            yield _gauge("gee_sync_state", "1 for the state that `gee sync` is in", "state", states)
            yield GaugeMetricFamily(
                "gee_sync_checked_timestamp_seconds",
                "The time of its last round",
                sync.checked_at.timestamp(),
            )

    def _outcomes(self) -> Iterator[Metric]:
        """Gauges, since an outcome can be corrected."""
        rows = list_outcomes(self._home, self._actor).rows
        family = GaugeMetricFamily("gee_outcomes", "Activations with each outcome", labels=["gee", "outcome"])
        for row in rows:
            for outcome in get_args(Outcome):
                family.add_metric([row.name, outcome], getattr(row, outcome))
        yield family
        costs = {row.name: row.cost_usd for row in rows}
        yield _gauge("gee_outcomes_cost_usd", "All that a Gee's activations have spent", "gee", costs)

    def _has_monthly_pools(self) -> bool:
        return any(gee.spec.monthly_pools for gee in self._home.fleet().gees.values())


@contextmanager
def serving(address: tuple[str, int], host: Host, worker: Worker) -> Iterator[int]:
    """Yields the port, which the system chooses if 0 was asked for."""
    registry = CollectorRegistry()
    registry.register(_Fleet(host, worker))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(address[1], address[0], registry)
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "that is no host's name"
        raise GeeError(
            f"cannot serve metrics at {address[0]}:{address[1]}: {cause}", "change --metrics"
        ) from None
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
