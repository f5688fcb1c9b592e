"""What a restore does to the runtime state.

Most of that state records what has happened outside it: a call ran, a comment was posted, a person said no.
Going back cannot undo those, only forget them, and the fleet would then do them again. So whatever is known
of them stays, and where some of it is unknown, nothing runs until a person says so.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain

from sqlalchemy import Connection, select, update

from reconciler.home.applied import AppliedFleet
from reconciler.runtime.activation.lifecycle import close
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.scheduler import housekeeping
from reconciler.runtime.scheduler.decisions import RESTORED
from reconciler.runtime.scheduler.heartbeats import slots
from reconciler.runtime.scheduler.roster import Roster
from reconciler.runtime.state import (
    activations,
    approvals,
    changes,
    events,
    memories,
    outbox,
    pauses,
    problems,
    requests,
    schedule_state,
    transfer,
    trigger_events,
)
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pauses import EVERYONE, Pause, Pauses
from reconciler.runtime.state.payloads import RequestWithdrawn, Warned
from reconciler.runtime.state.problems import Problem
from reconciler.runtime.state.schedule_state import ScheduleState

_EPOCH, _END_OF_TIME = datetime.fromtimestamp(0, UTC), datetime.max.replace(tzinfo=UTC)
# More ids than a fleet can have given to memories in each minute that is not on record.
_IDS_A_MINUTE = 1000


@dataclass
class Restoration:
    """One restore. Its methods write to `backup`, which is a scratch copy."""

    fleet: AppliedFleet
    by: str
    taken_at: datetime | None
    """None if there is no backup, and the state starts afresh."""
    now: datetime
    is_new_home: bool
    paused_before: list[str] | None = None
    """Once it has paused the fleet: the Gees that had a pause of their own, or of a team's."""

    def merge(self, backup: Connection, current: Connection) -> None:
        """Restore over a state that can be read, and leave the result in `current`."""
        _keep_memory_decisions(backup, current)
        if self.taken_at and not self.is_new_home and transfer.continues(current, backup):
            transfer.put_back(backup, current)
            for running in activations.with_status(current, "running"):  # Its prompt has the later memories.
                self._end(current, running, may_have_acted=running.actions > 0)
            changes.note(current)
            return
        transfer.copy_later_spend(current, backup, self.taken_at or _EPOCH)
        if self.taken_at:
            self._cancel_answered_events(backup, current)
            _keep_known_endings(backup, current)
            transfer.add_records(current, backup)
        for uid, pause in pauses.everything(current).items():
            if pause.holds(self.now) and uid != EVERYONE:
                pauses.put(backup, uid, pause)
        self.hold(backup)
        transfer.copy_records(backup, current)

    def hold(self, backup: Connection) -> None:
        """Make the state safe to use when what happened after it is unknown."""
        for activation in activations.with_status(backup, *activations.OPEN):
            self._end(backup, activation, may_have_acted=True)
        # One is left if its activation has ended since, and retention has dropped the record of the answer.
        unanswered = update(approvals.approvals).where(approvals.approvals.c.status.in_(approvals.OPEN))
        backup.execute(unanswered.values(status="withdrawn"))
        queue.cancel_unwanted(backup, self.fleet, self.now)
        self._withdraw_unsent(backup)
        self._skip_schedules(backup)
        labels = {label for gee in self.fleet.gees.values() for label in gee.spec.forge_labels}
        trigger_events.note_lost_labels(backup, labels, self.now)
        if self.taken_at:
            minutes = max(self.now - self.taken_at, timedelta()) // timedelta(minutes=1) + 1
            memories.reserve_ids(backup, memories.highest_id(backup) + minutes * _IDS_A_MINUTE)
        self._pause(backup)

    def _cancel_answered_events(self, backup: Connection, current: Connection) -> None:
        """Of an event that is long closed, only its key is left."""
        for objective in objectives.all_open(backup, self.fleet):
            entry = trigger_events.of_objective(backup, objective.uid)
            if (
                entry
                and trigger_events.seen(current, entry.trigger_uid, [entry.key])
                and not trigger_events.of_objective(current, objective.uid)
            ):
                queue.cancel(backup, self.fleet, objective.uid, "it was taken up after the backup", self.now)

    def _end(self, connection: Connection, activation: Activation, *, may_have_acted: bool) -> None:
        """Work that is `interrupted` is tried again, so any that may have acted is left to a person."""
        if activation.outcome or not may_have_acted:
            ended = activation.cut_short(RESTORED, self.now)
            close(connection, activation, ended.status, ended.reason, self.now)
            return
        close(connection, activation, "cancelled", RESTORED, self.now)
        message = f"a restore cancelled activation {activation.id}, which may have done some of its work"
        remedy = f"`gee show {activation.id}` has its task; give it again if it was not finished"
        problems.put(
            connection, Problem(activation.gee_uid, "restore", message, remedy, self.now, activation.id)
        )

    def _withdraw_unsent(self, backup: Connection) -> None:
        for notice in outbox.due(backup, _END_OF_TIME):
            outbox.remove(backup, notice)
            summary = f"a restore withdrew a notice that may have been sent: {notice.payload.get('text', '')}"
            events.record(backup, notice.source, self.now, Warned(), summary)
        for uid, asked in requests.runs(backup).items():
            requests.take_run(backup, uid)
            source = Source(uid, next(iter(self.fleet.gee_names([uid])), ""), "", self.fleet.revision)
            summary = f"a restore withdrew the run that {asked.by} asked for, which may have taken place"
            events.record(backup, source, self.now, RequestWithdrawn(self.by), summary)

    def _skip_schedules(self, backup: Connection) -> None:
        """Any slot up to now may have been served. A Gee that was paused from its start keeps its first."""
        states, known_pauses, served = (
            schedule_state.everyone(backup),
            Pauses(backup, self.fleet, self.now),
            [],
        )
        for uid, member in Roster(self.fleet).members.items():
            state = member.brought_up_to_date(states.get(uid) or ScheduleState(uid), self.now)
            due = slots(member.heartbeat, state.served, self.now, None).due
            if due and (state.served or not known_pauses.of(uid)):
                served.append(state._replace(served=due))
        schedule_state.put(backup, served)
        housekeeping.skip_scheduled(backup, self.fleet, self.now)

    def _pause(self, backup: Connection) -> None:
        """With no end, even if the fleet had a pause with one."""
        pauses.put(backup, EVERYONE, Pause(True, f"{self.by} (gee restore)", self.now))
        known = Pauses(backup, self.fleet, self.now)
        self.paused_before = sorted(
            name
            for name, uid in self.fleet.gee_uids.items()
            if any(hold.uid != EVERYONE for hold in known.holds_on(uid))
        )


def _keep_known_endings(backup: Connection, current: Connection) -> None:
    """Restoring an older backup has blocked what was open in it, and this one may know that it was finished.

    The block is the later record, so joining the two would keep it, and a retry would post again.
    """
    inbox = trigger_events.inbox
    rounds = select(inbox.c.objective_uid, inbox.c.rounds)
    present = {row.objective_uid: row.rounds for row in current.execute(rounds)}
    finished = [uid for uid, number in backup.execute(rounds) if number > present.get(uid, number)]
    for progress in stored.progress(backup, finished).values():
        stored.put_progress(current, progress)
    for problem in chain.from_iterable(problems.by_gee(current).values()):
        known = activations.find(backup, problem.activation_id) if problem.topic == "restore" else None
        if known and known.status == "done":
            problems.clear(current, problem.gee_uid, problem.topic)


def _keep_memory_decisions(backup: Connection, current: Connection) -> None:
    """Memories go back to the backup's, except that what a person has since kept or forgotten stays so."""
    table, newest = memories.memories, memories.highest_id(backup)
    present = {row.id: row for row in current.execute(select(table))}
    texts = {(row.gee_uid, row.text) for row in present.values()}
    trail = current.execute(select(events.events).where(events.events.c.kind == "memory"))
    forgotten = [entry for entry in trail if entry.detail.get("change") == "forgotten"]
    forgotten_at = {(entry.gee_uid, entry.detail["memory"]): entry.at for entry in forgotten}
    forgot_newer = {owner for owner, number in forgotten_at if number > newest}
    for row in backup.execute(select(table)).all():
        owner, same = row.gee_uid or EVERYONE, present.get(row.id)
        if same and (same.at, same.text) == (row.at, row.text):
            if row.held and not same.held:
                memories.keep(backup, row.id, same.person)
        elif forgotten_at.get((owner, row.id), _EPOCH) >= row.at:
            memories.forget(backup, [row.id])
        elif owner in forgot_newer and (row.gee_uid, row.text) not in texts:
            # Saying a thing again gives it a new id, which may be the one that was forgotten.
            backup.execute(update(table).where(table.c.id == row.id).values(held=True))
    memories.reserve_ids(backup, max(newest, memories.highest_id(current)))
