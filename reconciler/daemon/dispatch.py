"""One look at what is due, which hands out jobs while there is room."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from functools import partial

from reconciler.daemon.executors import Executor
from reconciler.diagnostics import GeeError
from reconciler.runtime.features.triggers import children
from reconciler.runtime.folder_moves import being_moved
from reconciler.runtime.gee_code_daemon import gee_code_daemon
from reconciler.runtime.host import Host
from reconciler.runtime.notices import queue_notice
from reconciler.runtime.rollouts.deciding import review_all, review_due
from reconciler.runtime.scheduler import housekeeping
from reconciler.runtime.scheduler.decisions import Wait
from reconciler.runtime.scheduler.heartbeats import GRACE
from reconciler.runtime.scheduler.idle_index import IdleIndex
from reconciler.runtime.scheduler.roster import Member, Roster
from reconciler.runtime.scheduler.situation import Situation
from reconciler.runtime.scheduler.starting import Job, obstacle_here
from reconciler.runtime.scheduler.turns import Turns
from reconciler.runtime.state import activations, changes, events, hosts, schedule_state
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import GeeHeld
from reconciler.text import count, listing

log = logging.getLogger(__name__)
# What is mended on the host, such as a missing secret, changes nothing that is watched.
RECHECK = timedelta(minutes=1)
_RETRY = timedelta(seconds=1)
# For more Gees than this, reading everyone's state is quicker than naming them.
_MANY = 1000


class Dispatcher:
    def __init__(self, host: Host, executor: Executor) -> None:
        self._host, self._executor = host, executor
        self._roster: Roster | None = None
        self.watching_since = self._looked_at = self._look_by = host.clock.now()
        self._idle, self._woke_all_at = IdleIndex(), self._looked_at
        self._seen: tuple[int, int] | None = None
        self._turns = Turns()
        self._obstacles: dict[str, tuple[str, datetime]] = {}
        self._held_since: dict[str, tuple[datetime | None, datetime]] = {}
        """By uid: the Gee's last start, and when it was first found held after that."""
        self._gee_code = "", self._looked_at
        self.held: dict[str, str] = {}
        """Why each Gee that was due could not start, by name."""

    def poll(self) -> None:
        """Look if anything has changed or come due. Otherwise it costs the same for any number of Gees."""
        host, now = self._host, self._host.clock.now()
        try:
            with host.database.read() as connection:
                seen = host.fleet().revision, changes.latest(connection)
        except GeeError:
            # The state may come back from a backup, with its counters where they were long ago.
            self._seen, self._idle, self._woke_all_at = None, IdleIndex(), now - RECHECK
            raise
        if seen != self._seen or not self._looked_at <= now < self._look_by:
            self.look()
            self._seen = seen

    def look(self, passing_over: Collection[str] = ()) -> list[Job]:
        """Returns the jobs that it handed out. Those in `passing_over` get none."""
        host, now = self._host, self._host.clock.now()
        if now - self._looked_at > GRACE:
            self.watching_since = now
        roster, reopening = self._keep_house(now)
        queued = self._executor.queued()
        if not self._looked_at <= now < self._woke_all_at + RECHECK:
            self._idle.wake(roster.members)
            self._woke_all_at = now
        with host.database.read() as connection:
            awake = self._idle.awake(connection, roster, now)
            only = awake if len(awake) < _MANY else None
            situation = Situation(connection, roster.fleet, now, self.watching_since, only)
            running = {activation.gee_uid for activation in activations.with_status(connection, "running")}
            daemons = {
                daemon.name for daemon in hosts.everyone(connection, host.holder) if daemon.state == "running"
            }
        alone = daemons <= {host.holder.name}
        busy = running | set(queued)
        room = roster.fleet.settings.max_concurrent_activations - len(busy)
        self._turns.count_running(roster.members[uid] for uid in busy if uid in roster.members)
        skipped = {*passing_over, *being_moved(host.home)}
        members = [roster.members[uid] for uid in awake - skipped] if room > 0 else []
        members.sort(key=lambda member: member.gee.name)
        look_by = min(now + (_RETRY if skipped or queued else RECHECK), reopening or now + RECHECK)
        jobs, newly_held = [], defaultdict[str, list[Member]](list)
        for member, move in situation.moves(members, self._obstacle, self._turns):
            job = Job(member.gee.uid, member.gee.name, self.watching_since)
            self._idle.judged(job.gee_uid, move)
            self.held.pop(job.gee_name, None)
            if isinstance(move, Wait):
                look_by = min(look_by, move.until or look_by)
                if move.state == "held":
                    self.held[job.gee_name] = move.reason
                    state = situation.schedule_state(member)
                    if move.reason != state.held and (
                        alone or self._no_host_took(job, state.started_at, now)
                    ):
                        newly_held[move.reason].append(member)
            elif job.gee_uid not in queued:
                look_by = min(look_by, now + _RETRY)
                if self._executor.submit(job):
                    jobs.append(job)
                    self._turns.took(member)
                if len(jobs) >= room:
                    break
        self._report_held(roster, newly_held)
        self._looked_at, self._look_by = now, min(look_by, self._woke_all_at + RECHECK)
        if room > 0:
            self._look_by = min(self._look_by, self._idle.next_alarm or look_by)
        return jobs

    def _no_host_took(self, job: Job, started_at: datetime | None, now: datetime) -> bool:
        """Another host may have what this one lacks, so it is given time to start the Gee."""
        since = self._held_since.get(job.gee_uid)
        if since is None or since[0] != started_at:
            since = self._held_since[job.gee_uid] = started_at, now
        return now - since[1] >= RECHECK

    def _keep_house(self, now: datetime) -> tuple[Roster, datetime | None]:
        host = self._host
        while True:
            fleet, before = host.fleet(), self._roster
            roster = before if before and before.fleet.revision == fleet.revision else Roster(fleet, before)
            with host.database.write() as connection:
                # An old revision's idea of who is gone must not undo what a newer one has begun.
                if host.fleet().revision != fleet.revision:
                    continue
                if roster is not before:
                    housekeeping.take_up(connection, roster, now)
                    review_all(connection, host)
                review_due(connection, host)
                housekeeping.expire_run_requests(connection, roster, now)
                children.catch_up(connection, roster.fleet, now)
                housekeeping.release_claims(connection, roster, now)
                reopening = housekeeping.reopen_scheduled(connection, roster.fleet, now)
            if roster is not before:
                self._roster, self._obstacles = roster, {}
                self._idle.wake(roster.changed)
                log.info("revision %s, with %s", fleet.revision, count(len(roster.members), "Gee"))
            return roster, reopening

    def _obstacle(self, member: Member) -> str:
        """An obstacle is remembered for a while, since thousands of Gees can share one."""
        now = self._host.clock.now()
        reason, found_at = self._obstacles.pop(member.gee.uid, ("", now))
        if not reason or now - found_at >= RECHECK:
            reason, found_at = (
                self._other_daemon(now) or obstacle_here(self._host, member.fleet, member.gee),
                now,
            )
            if reason and self._is_overtaken(member):
                return ""  # Starting it decides again, under the new revision.
        if reason:
            self._obstacles[member.gee.uid] = reason, found_at
        return reason

    def _other_daemon(self, now: datetime) -> str:
        """Gee-Code's may have started since ours did."""
        reason, looked_at = self._gee_code
        if not looked_at <= now < looked_at + RECHECK:
            found = gee_code_daemon(self._host.home, self._host.environ)
            reason = f"{found.message}; {found.diagnostics[0].remedy}" if found else ""
            self._gee_code = reason, now
        return reason

    def _is_overtaken(self, member: Member) -> bool:
        """By an apply since this look began. The notice is read first, since it outlasts the old revision."""
        host = self._host
        return member.gee.uid in being_moved(host.home) or host.fleet().revision != member.fleet.revision

    def _report_held(self, roster: Roster, held: Mapping[str, list[Member]]) -> None:
        """Once for each Gee and reason, whichever process sees it, in one post for all who share it."""
        host, fleet = self._host, roster.fleet
        for reason, members in held.items():
            sources = []
            with host.database.write() as connection:
                for gee in (member.gee for member in members):
                    if (state := schedule_state.get(connection, gee.uid)).held != reason:
                        schedule_state.put(connection, [state._replace(held=reason)])
                        source = Source(gee.uid, gee.name, "", fleet.revision)
                        events.record(connection, source, host.clock.now(), GeeHeld(), reason)
                        sources.append(source)
                if sources:
                    names, text = [source.gee_name for source in sources], partial(_are_held, reason)
                    log.warning("%s", text(names))
                    queue_notice(connection, host, sources[0], "held", text, names)


def _are_held(reason: str, names: list[str]) -> str:
    return f"{listing(names)} {'is' if len(names) == 1 else 'are'} held: {reason}"
