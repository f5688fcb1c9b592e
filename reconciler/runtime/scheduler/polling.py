"""The one poller: it takes each feature's jobs in turn, at the forge's pace, and keeps their problems."""

import time
from collections.abc import Callable, Collection

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.forge.base import Forge
from reconciler.forge.errors import OutOfQuota, Unreachable
from reconciler.runtime.features.outcomes.following import ActFollower
from reconciler.runtime.features.pulls.following import PullFollower
from reconciler.runtime.features.triggers.polling import TriggerWatcher
from reconciler.runtime.forges import PollJob, PollReport, PollSource, connect
from reconciler.runtime.host import Host
from reconciler.runtime.state import problems, requests
from reconciler.runtime.state.location import FORGE_FOLDER
from reconciler.runtime.state.problems import Problem
from reconciler.secrets import host_masker


class ForgePolling:
    """Keep one for as long as the process lives: it remembers the forge's answers and rate limit."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._triggers = TriggerWatcher(host)
        self._sources: list[PollSource] = [PullFollower(host), self._triggers, ActFollower(host)]
        self._forge: Forge | None = None
        self._rounds = 0
        self._last_round: dict[str, int] = {}
        """When each job last had its turn, by its first topic."""
        self.spare_seconds = 0.0
        """What the last poll gave to jobs that can wait. The next is not to come later for that."""

    def poll(self, stopping: Callable[[], bool] = lambda: False) -> list[str]:
        """Returns what went wrong."""
        self._take_requests()
        jobs = [job for source in self._sources for job in source.jobs()]
        self._last_round = {job.topics[0]: self._last_round.get(job.topics[0], 0) for job in jobs}
        self._clear_orphans(jobs)
        return self._run_all(jobs, stopping)

    def poll_requested(self, stopping: Callable[[], bool]) -> list[str]:
        """Only the Triggers' repositories of which a forge's webhook has brought news."""
        if not (repos := self._take_requests()):
            return []
        return self._run_all([job for job in self._triggers.jobs() if job.repo in repos], stopping)

    def close(self) -> None:
        if self._forge:
            self._forge.close()

    def _take_requests(self) -> set[str]:
        with self._host.database.read() as connection:
            if not requests.polls(connection):
                return set()
        with self._host.database.write() as connection:
            return requests.take_polls(connection)

    def _run_all(self, jobs: list[PollJob], stopping: Callable[[], bool]) -> list[str]:
        """Whichever has waited longest goes first, so each gets its turn though every poll is cut short."""
        standing, complaints = self._standing(), []
        self._rounds += 1
        self.spare_seconds = 0.0
        for job in sorted(jobs, key=lambda job: (job.can_wait, self._last_round.get(job.topics[0], 0))):
            if stopping():
                break
            own = [problem for problem in standing if problem.topic in job.topics]
            report = PollReport([problem.topic for problem in own])
            if not self._run(job, report):  # It then knows no better of its other problems.
                own = [problem for problem in own if problem.topic == job.topics[0]]
            error = report.errors[-1] if report.errors else None
            if error:
                failure = GeeError(f"cannot {job.action}: {error.message}", error.diagnostics[0].remedy)
                complaints.append(host_masker(self._host.environ)(failure.message))
                report.problems.append((job.gee_uids, job.topics[0], failure))
            if isinstance(error, OutOfQuota):
                break
            self._last_round[job.topics[0]] = self._rounds
            self._replace_problems(own, self._problems_in(report))
            if isinstance(error, Unreachable):
                break
        return complaints

    def _run(self, job: PollJob, report: PollReport) -> bool:
        """False if it did not get to its end."""
        started = time.monotonic()
        try:
            if not self._forge:
                self._forge = connect(self._host)
                self._forge.cache_in(self._host.home / FORGE_FOLDER / "answers")
            self._forge.check_pace()
            job.run(self._forge, report)
        except DatabaseUnavailable:
            raise
        except GeeError as error:
            report.errors.append(error)
            return False
        finally:
            if job.can_wait:
                self.spare_seconds += time.monotonic() - started
        return True

    def _standing(self) -> list[Problem]:
        prefixes = tuple(prefix for source in self._sources for prefix in source.topic_prefixes)
        with self._host.database.read() as connection:
            by_gee = problems.by_gee(connection)
        return [problem for own in by_gee.values() for problem in own if problem.topic.startswith(prefixes)]

    def _clear_orphans(self, jobs: list[PollJob]) -> None:
        """One that an activation met is for the next activation to clear."""
        kept = {topic for job in jobs for topic in job.topics}
        orphans = [
            problem for problem in self._standing() if problem.topic not in kept and not problem.activation_id
        ]
        self._replace_problems(orphans, [])

    def _problems_in(self, report: PollReport) -> list[Problem]:
        if not report.problems:
            return []
        now, mask = self._host.clock.now(), host_masker(self._host.environ)
        return [
            Problem(uid, topic, mask(error.message), error.diagnostics[0].remedy, now)
            for gee_uids, topic, error in report.problems
            for uid in gee_uids
        ]

    def _replace_problems(self, old: Collection[Problem], new: Collection[Problem]) -> None:
        if old or new:
            with self._host.database.write() as connection:
                for problem in old:
                    problems.clear(connection, problem.gee_uid, problem.topic)
                for problem in new:
                    problems.put(connection, problem)
