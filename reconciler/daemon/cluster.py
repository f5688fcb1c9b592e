"""Several machines: each daemon takes jobs from a DBOS queue of its own, and any daemon may add to it.

A job ends once its activation has begun. From there the lease keeps watch, and not DBOS, whose way to
recover is to run a step again.
"""

import logging
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from reconciler.daemon.executors import Worker
from reconciler.daemon.faults import survived
from reconciler.diagnostics import GeeError
from reconciler.runtime.activation.readiness import check_runnable
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.rollouts.assigning import as_running
from reconciler.runtime.scheduler.starting import Job, obstacle_here
from reconciler.runtime.state import activations, hosts
from reconciler.runtime.state.database import shared_time

_APPLICATION = "gee"
_WORKFLOW = "start"
# Of a job's arguments, and not of gee, so that hosts can be upgraded one at a time.
_VERSION = "1"
_POLL_SECONDS = 0.2
# A living host takes a job within a poll. A dead one keeps its lease for much longer.
_TAKE_SECONDS = 1.5
_KEPT = timedelta(minutes=10)


def _queue(host_name: str) -> str:
    return f"host-{host_name}"


class ClusterExecutor:
    def __init__(self, host: Host, worker: Worker) -> None:
        self._host, self._worker, self._name = host, worker, host.holder.name
        self._load = Counter({self._name: 0})
        self._passed_over: set[str] = set()
        engine, serializer = host.database.engine, DBOSPortableJSONSerializer()
        # Unlike DBOS itself, the client can give up on a database that is away, so the daemon can still stop.
        self._client = DBOSClient(
            system_database_engine=engine,
            serializer=serializer,
            application_name=_APPLICATION,
            retry_connection_errors=False,
        )
        # What DBOS logs of an outage, many times a second, the daemon logs once.
        logging.getLogger("dbos").addHandler(logging.NullHandler())
        logging.getLogger("dbos").propagate = False
        with host.database.failures():
            DBOS(
                config={
                    "name": _APPLICATION,
                    "system_database_url": engine.url.render_as_string(),
                    "system_database_engine": engine,
                    "serializer": serializer,
                    "application_version": _VERSION,
                    "executor_id": self._name,
                    "use_listen_notify": False,
                }
            )

            @DBOS.workflow(name=_WORKFLOW)
            def start(gee_uid: str, gee_name: str, watching_since: str, sender: str) -> None:
                self._take(Job(gee_uid, gee_name, datetime.fromisoformat(watching_since)), sender)

            DBOS.listen_queues([_queue(self._name)])
            DBOS.launch()
            self._register()

    def _register(self) -> None:
        self._client.register_queue(_queue(self._name), polling_interval_sec=_POLL_SECONDS)

    def queued(self) -> Collection[str]:
        """A job is lost if its host has gone silent, or does not take it promptly. Its Gee is due again.

        DBOS drops one that it had just dequeued when the database went away.
        """
        with self._host.database.read() as connection:
            present = hosts.everyone(connection, self._host.holder)
            running = activations.with_status(connection, "running")
            late_ms = (shared_time(connection) - _TAKE_SECONDS) * 1000  # Postgres stamps the jobs.
        open_for_work = {self._name, *(daemon.name for daemon in present if daemon.state == "running")}
        with self._host.database.failures():
            jobs = self._client.list_queued_workflows(queue_name=list(map(_queue, open_for_work)))
        waiting = [job for job in jobs if (job.created_at or 0) > late_ms]
        untaken = [job for job in jobs if (job.created_at or 0) <= late_ms and job.status == "ENQUEUED"]
        # A host gets no more jobs until it has taken those.
        stuck = {job.queue_name for job in untaken} - {_queue(self._name)}
        busy = Counter(_queue(activation.host) for activation in running) + Counter(
            job.queue_name for job in waiting
        )
        self._load = Counter(
            {name: busy[_queue(name)] for name in open_for_work if _queue(name) not in stuck}
        )
        self._passed_over = {job.input["args"][0] for job in untaken if job.input}
        return {job.input["args"][0] for job in waiting if job.input}

    def submit(self, job: Job) -> bool:
        """To the host with the least to do. This one is certainly awake, so it wins a tie or a retry."""
        target = min(self._load, key=lambda name: (self._load[name], name != self._name, name))
        if job.gee_uid in self._passed_over:
            target = self._name
        self._load[target] += 1
        if target == self._name:
            return self._worker.take(job)
        self._enqueue(job, target, self._name)
        return True

    def _enqueue(self, job: Job, target: str, sender: str) -> None:
        options: EnqueueOptions = {
            "workflow_name": _WORKFLOW,
            "queue_name": _queue(target),
            "app_version": _VERSION,
        }
        with self._host.database.failures():
            self._client.enqueue(options, job.gee_uid, job.gee_name, job.watching_since.isoformat(), sender)

    def _take(self, job: Job, sender: str) -> None:
        """What this host cannot run, for want of a secret, say, goes back to the one that found it could."""
        with survived(f"starting {job.gee_name}"):
            if not self._worker.take(job) and sender != self._name and self._only_here(job):
                self._enqueue(job, sender, sender)

    def _only_here(self, job: Job) -> bool:
        """Whether the job was declined for a reason of this host's, and not because no host would run it."""
        fleet = self._host.fleet()
        gee = find_by_uid(fleet, job.gee_uid, job.gee_name)
        if gee is None:
            return False
        try:
            check_runnable(*as_running(self._host, fleet, gee))
        except GeeError:
            return False
        return not self._worker.accepting or bool(obstacle_here(self._host, fleet, gee))

    def tidy(self) -> None:
        """Queues go too, since containers bring ever new names. A host that lost its own makes it again."""
        # Under the write lock, so that a host which is just joining lists itself before this, or after it.
        with self._host.database.write() as connection:
            known = {self._name, *(daemon.name for daemon in hosts.everyone(connection, self._host.holder))}
            for name in {queue.name for queue in self._client.list_queues()} - set(map(_queue, known)):
                self._client.delete_queue(name)
            cutoff = datetime.fromtimestamp(shared_time(connection), UTC) - _KEPT
        with self._host.database.failures():
            self._register()
            old = self._client.list_workflows(
                end_time=cutoff.isoformat(),
                limit=10_000,
                load_input=False,
                load_output=False,
            )
            self._client.delete_workflows([job.workflow_id for job in old])

    def close(self) -> None:
        DBOS.destroy(destroy_registry=True)
        self._client.destroy()
