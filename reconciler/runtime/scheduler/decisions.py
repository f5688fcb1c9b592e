"""What to do next about one Gee, and why. Pure: the daemon acts on it, and `status` shows it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from reconciler.backoff import Backoff
from reconciler.runtime.clock import stamp
from reconciler.runtime.context.wake import CHILD, MANUAL, cause_for
from reconciler.runtime.features.triggers.children import Held
from reconciler.runtime.scheduler.heartbeats import Slots, slots
from reconciler.runtime.scheduler.roster import Member
from reconciler.runtime.state.activations import HOUR, Activation
from reconciler.runtime.state.pauses import Hold
from reconciler.runtime.state.pulls import REVIEW
from reconciler.runtime.state.schedule_state import ScheduleState
from reconciler.runtime.state.wakeups import GRANT, MESSAGE
from reconciler.text import count, listing

_BACKOFF = Backoff(first=60, longest=2 * 3600)
FREE_INTERRUPTIONS = 2
RESTORED = "the state was restored from a backup"

State = Literal["running", "waiting", "paused", "held", "manual", "backoff", "limited", "idle"]


class OpenObjective(NamedTuple):
    """One of a Gee's open objectives."""

    name: str
    stage: Literal["new", "begun", "in review", "blocked"]
    pull_requests: Sequence[str] = ()
    """Those that it waits for."""


class Facts(NamedTuple):
    state: ScheduleState
    watching_since: datetime
    """Since when some scheduler has been looking without a gap."""
    activation: Activation | None = None
    decided: bool = False
    """Whether a person has answered what that activation waits for."""
    hold: Hold | None = None
    resumed_at: datetime | None = None
    """When its last pause ended."""
    obstacle: str = ""
    has_message: bool = False
    has_feedback: bool = False
    tasks: Sequence[OpenObjective] = ()
    starts: Sequence[datetime] = ()
    """Those of the last hour, oldest first."""
    event: str | Held | None = None
    """The objective of the event that it would take next."""
    requested_by: str | None = None
    """Who has asked for a run now."""
    has_grant: bool = False
    dependents: Sequence[str] = ()
    """Its objectives that wait for others."""


class Activate(NamedTuple):
    trigger: str
    reason: str
    slot: datetime | None = None
    """The heartbeat that it serves, whatever the trigger."""


class Resume(NamedTuple):
    activation: Activation
    reason: str = "its approval is decided"


class Wait(NamedTuple):
    state: State
    reason: str
    until: datetime | None = None
    """When time alone will make it due."""


Move = Activate | Resume | Wait


def next_move(gee: Member, facts: Facts, now: datetime) -> Move:
    activation = facts.activation
    if activation and activation.status == "running":
        since = f"{activation.trigger}, since {stamp(activation.started_at)}"
        return Wait("running", f"{since}, on {activation.host}")
    if activation and not facts.decided:
        return Wait("waiting", activation.reason)
    if facts.hold:
        return Wait("paused", str(facts.hold), facts.hold.pause.until)
    if facts.obstacle:
        return Wait("held", facts.obstacle)
    if activation:
        return Resume(activation)
    if facts.requested_by:  # As with `gee run`, neither its level nor a backoff stands in the way.
        return _rate(gee, facts.starts) or Activate(MANUAL, f"{facts.requested_by} asked for a run")
    if gee.spec.autonomous.level == "none":
        return Wait("manual", f"its level is none, so it runs only on `gee run {gee.gee.name}` or in a chat")
    wanted = _wanted(gee, facts, now)
    brake = out_of_money(gee, facts.state, now) or _backoff(facts.state, now) or _rate(gee, facts.starts)
    if brake is None:
        return wanted
    if isinstance(wanted, Activate):
        return brake
    return brake._replace(until=brake.until and wanted.until and max(brake.until, wanted.until))


def _wanted(gee: Member, facts: Facts, now: datetime) -> Activate | Wait:
    """All causes come to one activation, which is named for the most pressing."""
    worker, tasks = gee.spec.autonomous.worker_mode, facts.tasks
    resting = worker and all(task.stage in ("in review", "blocked") for task in tasks)
    beat = Slots() if resting else _slots(gee, facts, now)
    if facts.has_feedback:
        return Activate(REVIEW, "feedback on a pull request", beat.due)
    if facts.has_grant:
        return Activate(GRANT, "it now has the authority that it asked for", beat.due)
    if facts.has_message and (tasks or not worker):
        return Activate(MESSAGE, "a message", beat.due)
    if new := [task.name for task in tasks if task.stage == "new"]:
        return Activate("objective", f"objective {listing(new, 3)}", beat.due)
    begun = [task.name for task in tasks if task.stage == "begun"]
    if begun and facts.state.cap_label:  # `out_of_money` holds it back for as long as that cap does.
        return Activate("objective", f"objective {listing(begun, 3)}, cut short by a budget", beat.due)
    if beat.due:
        return Activate("heartbeat", f"the heartbeat of {stamp(beat.due)}", beat.due)
    if isinstance(facts.event, str):  # Last, so that a flood of events keeps no other work waiting.
        cause = cause_for(facts.event)
        return Activate(cause, f"{'objective' if cause == CHILD else 'the event'} {facts.event}")
    if facts.event:
        return Wait(
            "limited", facts.event.reason, min(filter(None, (facts.event.until, beat.coming)), default=None)
        )
    if beat.coming:
        return Wait("idle", "until its next heartbeat", beat.coming)
    return Wait("idle", _why_idle(gee, facts, begun))


def _why_idle(gee: Member, facts: Facts, begun: Sequence[str]) -> str:
    """When nothing is scheduled, so that only a person can set the Gee going."""
    name = gee.gee.name
    if begun:
        unfinished = f"{_objectives(begun)} unfinished"
        if facts.state.status == "stopped":
            return f"{unfinished}: {facts.state.reason}; raise that limit, and run `gee resume {name}`"
        return f"{unfinished}, and nothing is scheduled to resume the work; run `gee run {name}`"
    if blocked := [task.name for task in facts.tasks if task.stage == "blocked"]:
        reopen = f"gee objective update {blocked[0]} --status open"
        return f"{_objectives(blocked)} blocked; clear what its notes say is in the way, then run `{reopen}`"
    if in_review := [task.name for task in facts.tasks]:
        urls = listing((url for task in facts.tasks for url in task.pull_requests), 5)
        return f"{_objectives(in_review)} in review; merge {urls or 'the pull request'}, or comment on it"
    if facts.dependents:
        return f"{_objectives(facts.dependents)} held by `depends_on`; `gee objective list` shows by what"
    if gee.spec.triggers:
        return f"until Trigger {listing(gee.spec.triggers, 3)} has an event"
    if gee.spec.autonomous.worker_mode:
        return "no open objective"
    return f"it has no heartbeat and no objective; give it one, or run `gee run {name}`"


def _objectives(names: Sequence[str]) -> str:
    quoted = listing((f'"{name}"' for name in names), 3)
    return f"objective {quoted} is" if len(names) == 1 else f"objectives {quoted} are"


def _slots(gee: Member, facts: Facts, now: datetime) -> Slots:
    since = None
    if gee.spec.runtime.missed_runs == "skip":
        since = max(facts.watching_since, facts.resumed_at or facts.watching_since)
    return slots(gee.heartbeat, facts.state.served, now, since)


def out_of_money(gee: Member, last: ScheduleState, now: datetime) -> Wait | None:
    """Changing the cap ends the wait."""
    if last.status != "stopped" or last.ended_at is None:
        return None
    for cap in gee.budget_caps() if last.cap_label else ():
        renewed = cap.period_end(last.ended_at, gee.budget_zone)
        if (cap.name, cap.micros) == (last.cap_label, last.cap_micros) and now < renewed:
            return Wait("limited", last.reason, renewed)
    return None


def _backoff(last: ScheduleState, now: datetime) -> Wait | None:
    """A lost process says little against the Gee, so its work is taken over at once, unless that recurs.

    After a restore it waits, so that the person has time to check the result, or to undo it.
    """
    lost_process = last.status == "interrupted" and last.reason != RESTORED
    if last.ended_at is None or last.failures <= (FREE_INTERRUPTIONS if lost_process else 0):
        return None
    until = last.ended_at + timedelta(seconds=_BACKOFF.after(last.failures))
    if now < until:
        return Wait("backoff", f"{count(last.failures, 'failure')} in a row: {last.reason}", until)
    return None


def _rate(gee: Member, starts: Sequence[datetime]) -> Wait | None:
    most = gee.most_an_hour
    if len(starts) < most:
        return None
    reason = f"max_activations_per_hour allows {count(most, 'activation')}"
    return Wait("limited", reason, starts[-most] + HOUR if most else None)
