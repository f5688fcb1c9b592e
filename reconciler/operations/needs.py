"""The one list of what needs a person, worked out from the present state.

It starts from the few records that show trouble, so its cost follows the trouble and not the fleet.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

from sqlalchemy import Connection

from reconciler.operations.access import Scope, find_scope
from reconciler.operations.objectives import is_visible, is_within, may_read
from reconciler.operations.results import View
from reconciler.operations.sync.health import sync_status
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.rollouts import deciding
from reconciler.runtime.scheduler.decisions import out_of_money
from reconciler.runtime.scheduler.roster import Member
from reconciler.runtime.state import (
    activations,
    approvals,
    hosts,
    need_marks,
    problems,
    pulls,
    requests,
    schedule_state,
    wakeups,
)
from reconciler.runtime.state.lapses import lapsed
from reconciler.runtime.state.objectives import ONLY_A_STATUS, notes_of_each, sightings
from reconciler.runtime.state.pauses import EVERYONE, Pauses
from reconciler.runtime.state.problems import Problem
from reconciler.runtime.state.schedule_state import ScheduleState
from reconciler.text import listing, shorten

Kind = Literal[
    "approval",
    "question",
    "daemon",
    "sync",
    "paused",
    "held",
    "failed",
    "stopped",
    "expired",
    "limited",
    "rollout",
    "problem",
    "blocked",
    "unfinished",
    "review",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""Most pressing first."""
Action = Literal["run", "resume", "reopen", "promote", "undo", "edit", "acknowledge"]
FAILURE_TOPIC = "failure"
_EXPIRED = " expired"


@dataclass(frozen=True)
class Need(View):
    """Work that is waiting, stuck or stopped until a person acts."""

    id: str
    """It names this occurrence: the same trouble in a later activation has another."""
    kind: Kind
    cause: str
    remedy: str
    gee: str | None = None
    since: datetime | None = None
    actions: list[Action] = field(default_factory=list)
    """Those that would deal with it, and that whoever asked may take."""
    activation: str | None = None
    approval: str | None = None
    objective: str | None = None
    url: str | None = None
    acknowledged_by: str | None = None
    """Pausing a Gee by name acknowledges its own troubles too."""


def need_id(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:10]


def gather(scope: Scope, examined: Mapping[str, str], *, only_gees: bool = False) -> list[Need]:
    """With those that are acknowledged.

    Whether a Gee is held depends on its files, so the caller says: `examined` has the reason, or nothing, for
    the Gees that it has looked at. For the others, the daemon's record stands.
    """
    with scope.home.reader().database.read() as connection:
        survey = _Survey(scope, connection)
        found = [
            *survey.decisions(),
            *(() if only_gees else survey.fleet_wide()),
            *survey.held(examined),
            *survey.last_activations(),
            *survey.problems(),
            *survey.blocked(),
            *survey.unfinished(),
            *survey.stranded(),
            *survey.reviews(),
        ]
    return sorted(found, key=lambda need: (KINDS.index(need.kind), need.since or survey.now, need.gee or ""))


def recorded_as_held(scope: Scope) -> list[str]:
    with scope.home.reader().database.read() as connection:
        uids = [uid for uid, state in schedule_state.troubled(connection).items() if state.held]
    return sorted(filter(scope.has, scope.home.fleet().gee_names(uids)))


def is_overtaken(problem: Problem, member: Member, state: ScheduleState, now: datetime) -> bool:
    """A stop at a daily or monthly cap is no problem once that cap has been changed or renewed."""
    return problem.topic == FAILURE_TOPIC and bool(state.cap_label) and not out_of_money(member, state, now)


class _Survey:
    def __init__(self, scope: Scope, connection: Connection) -> None:
        host = scope.home.reader()
        self._scope, self._connection = scope, connection
        self._operating = find_scope(scope.home, scope.actor, "operator")
        self._fleet, self.now = host.fleet(), host.clock.now()
        self._acknowledged = need_marks.current(connection, "acknowledged", self.now)
        self._pauses = Pauses(connection, self._fleet, self.now)
        self._has_daemon = any(known.state == "running" for known in hosts.everyone(connection, host.holder))
        self._states = schedule_state.troubled(connection)
        self._problems = problems.by_gee(connection)
        ended = lapsed(connection, host.holder, self.now)
        self._ended = {activation.id for activation in ended}
        for activation in ended:
            uid = activation.gee_uid
            self._states[uid] = self._states.get(uid, ScheduleState(uid)).after(activation)
        still_open = activations.with_status(connection, *activations.OPEN)
        self._busy = {activation.gee_uid for activation in still_open if activation.id not in self._ended}
        self._busy |= requests.runs(connection).keys()
        self._objectives = objectives.all_open(connection, self._fleet)
        self._begun = self._begun_objectives()

    def _name(self, uid: str | None) -> str | None:
        """None for a Gee that is gone, or is not theirs to see."""
        key = self._fleet.keys.get(uid or "")
        return key.name if key and key.kind == "Gee" and self._scope.has(key.name) else None

    def _begun_objectives(self) -> dict[str, list[objectives.Objective]]:
        """By Gee: those that it has worked on, and could go on with."""
        workable = {
            objective.uid: objective
            for objective in self._objectives
            if objective.status != "blocked"
            and not (objective.has_own_activation or objective.waits_for or objective.is_free)
        }
        found: dict[str, list[objectives.Objective]] = {}
        pairs = sightings(self._connection) - pulls.in_review(self._connection) if workable else set()
        for gee_uid, uid in sorted(pairs):
            if uid in workable and self._name(gee_uid):
                found.setdefault(gee_uid, []).append(workable[uid])
        return found

    def _unfinished_by(self, name: str) -> list[str]:
        gee = self._fleet.gees[name]
        begun = self._begun.get(gee.uid, ())
        return [objective.name for objective in begun if objectives.is_assigned(self._fleet, objective, gee)]

    def _need(
        self,
        kind: Kind,
        occurrence: Sequence[object],
        cause: str,
        remedy: str,
        actions: Sequence[Action],
        *,
        may_act: bool,
        paused_by: str | None = None,
        **about: Any,
    ) -> Need:
        found = need_id(kind, *occurrence)
        by = self._acknowledged.get(found, paused_by)
        offered: list[Action] = [*actions] if by else [*actions, "acknowledge"]
        return Need(
            found, kind, cause, remedy, actions=offered if may_act else [], acknowledged_by=by, **about
        )

    def _of_gee(
        self,
        kind: Kind,
        uid: str,
        occurrence: Sequence[object],
        cause: str,
        remedy: str,
        actions: Sequence[Action],
        **about: Any,
    ) -> Need:
        name, own = self._fleet.keys[uid].name, self._pauses.holding(uid)
        if uid in self._busy or self._pauses.of(uid):  # A run would be refused, and a resume lift the pause.
            actions = [action for action in actions if action not in ("run", "resume")]
        return self._need(
            kind,
            (uid, *occurrence),
            cause,
            remedy,
            actions,
            may_act=self._operating is not None and self._operating.has(name),
            paused_by=own.by if own and kind not in ("rollout", "review") else None,
            gee=name,
            **about,
        )

    def decisions(self) -> Iterator[Need]:
        """They cannot be acknowledged, only decided."""
        for row in approvals.pending(self._connection):
            if row.activation_id in self._ended or not (name := self._name(row.gee_uid)):
                continue
            subject = row.input.get("command") or row.input.get("file_path") or row.preview
            if row.is_question:  # Its preview has the options too.
                subject = row.input.get("question") or subject
            opening = "it asks" if row.is_question else f"it wants to use {shorten(row.tool, 60)}"
            yield Need(
                row.id,
                "question" if row.is_question else "approval",
                f"{opening}: {shorten(str(subject), 140)}",
                f"{'answer' if row.is_question else 'decide'} with {row.how_to_decide}",
                gee=name,
                since=row.requested_at,
                activation=row.activation_id,
                approval=row.id,
            )

    def fleet_wide(self) -> Iterator[Need]:
        may_act = self._operating is not None and self._operating.is_whole
        if not self._has_daemon:
            cause = "No daemon is running, so nothing runs on schedule, and decisions wait"
            yield self._need("daemon", (), cause, "run `gee daemon start`", (), may_act=may_act)
        if (sync := sync_status(self._scope)) and not sync.in_sync:
            cause = f"The home is not in sync with {sync.ref or 'its branch'}: {sync.reason}"
            remedy = "mend that in git, or where `gee sync` runs; until then, no merge takes effect"
            bad_commit = sync.commit if sync.state in ("refused", "failed") else None
            occurrence: Sequence[object] = sync.state, sync.since, bad_commit
            yield self._need("sync", occurrence, cause, remedy, (), may_act=may_act, since=sync.since)
        if (pause := self._pauses.holding(EVERYONE)) and not pause.until:
            cause, remedy = f"{pause.by} paused the whole fleet, with no end", "run `gee resume --all`"
            occurrence = pause.serial, pause.at
            yield self._need("paused", occurrence, cause, remedy, ["resume"], may_act=may_act, since=pause.at)

    def held(self, examined: Mapping[str, str]) -> Iterator[Need]:
        recorded = {
            name: state.held
            for uid, state in self._states.items()
            if state.held and self._has_daemon and uid not in self._busy and not self._pauses.of(uid)
            if (name := self._name(uid))
        }
        for name, reason in {**recorded, **examined}.items():
            if reason and (uid := self._fleet.gee_uids.get(name)):
                remedy = "it starts by itself once that is mended"
                state = self._states.get(uid) or schedule_state.get(self._connection, uid)
                yield self._of_gee("held", uid, [reason, state.started_at], reason, remedy, ())

    def last_activations(self) -> Iterator[Need]:
        """Those that did not finish, unless another has been started or asked for since."""
        for uid, state in self._states.items():
            name = self._name(uid)
            if name and uid not in self._busy and (need := self._ending(name, state)):
                yield need

    def _ending(self, name: str, state: ScheduleState) -> Need | None:
        uid = state.gee_uid
        causes = (known for known in self._problems.get(uid, ()) if _tells_of(known, state))
        met = min(causes, key=lambda known: known.topic != FAILURE_TOPIC, default=None)
        mend, again = met.remedy if met else "", f"run `gee run {name}`"

        def need(kind: Kind, cause: str, remedy: str, *actions: Action) -> Need:
            about = {"since": state.ended_at, "activation": met.activation_id if met else None}
            return self._of_gee(kind, uid, [state.ended_at], cause, remedy, actions, **about)

        if state.cap_label:
            wait = out_of_money(Member(self._fleet, self._fleet.gees[name]), state, self.now)
            if wait is None:
                return None
            remedy = mend or f"raise that cap, or wait for it to renew at {wait.until:%Y-%m-%d %H:%M} UTC"
            own_cap = state.cap_label == "max_cost_usd_per_day"
            cause = f"its last activation was stopped: {state.reason}"
            return need("limited", cause, remedy, "edit") if own_cap else need("limited", cause, remedy)
        if state.status == "stopped":
            cause, mend = f"its last activation was stopped: {state.reason}", mend or "raise that limit"
            if unfinished := self._unfinished_by(name):
                cause += f"; it has not finished {listing(unfinished, 3)}"
                return need("stopped", cause, f"{mend}, and run `gee resume {name}`", "resume", "edit")
            own = self._pauses.rows.get(uid)
            if own and not own.paused and state.ended_at and own.at >= state.ended_at:
                return None
            return need("stopped", cause, f"{mend}, and {again}", "run", "edit")
        if state.status in ("failed", "interrupted"):
            how = "failed" if state.status == "failed" else "was interrupted"
            cause = f"its last activation {how}: {state.reason}"
            return need("failed", cause, mend or f"mend the cause, and {again}", "run")
        if state.status == "cancelled" and state.reason.endswith(_EXPIRED):
            return need(
                "expired", f"{state.reason}, so its work was not done", f"to be asked anew, {again}", "run"
            )
        return None

    def problems(self) -> Iterator[Need]:
        rollouts = set[str]()
        for uid, known in self._problems.items():
            for problem in known if self._name(uid) else ():
                message, remedy = problem.message, problem.remedy
                occurrence = problem.topic, problem.activation_id or message
                about = {"since": problem.seen_at, "activation": problem.activation_id or None}
                if problem.topic == deciding.TOPIC and message not in rollouts:  # Replicas share one.
                    rollouts.add(message)
                    choices: list[Action] = ["promote", "undo"]
                    actions = [action for action in choices if f"gee rollout {action}" in remedy]
                    yield self._of_gee("rollout", uid, occurrence, message, remedy, actions, **about)
                elif problem.topic != deciding.TOPIC and not self._is_an_ending(problem):
                    remedy = remedy or "it clears once an activation no longer meets it"
                    yield self._of_gee("problem", uid, occurrence, message, remedy, (), **about)

    def _is_an_ending(self, problem: Problem) -> bool:
        """`last_activations` speaks for those, unless a later one was cancelled before it could tell."""
        state = self._states.get(problem.gee_uid)
        if problem.topic != FAILURE_TOPIC:
            return state is not None and _tells_of(problem, state)
        return problem.gee_uid in self._busy or (state is not None and not _ended_quietly(state))

    def blocked(self) -> Iterator[Need]:
        """Objectives, events and children alike."""
        found = [
            objective
            for objective in self._objectives
            if objective.status == "blocked" and is_visible(self._scope, self._fleet, objective)
        ]
        notes = notes_of_each(self._connection, [objective.uid for objective in found]) if found else {}
        viewer = self._scope.as_viewer()
        for objective in found:
            readable = [note for note in notes.get(objective.uid, ()) if may_read(viewer, note.author)]
            said = [note.text for note in readable if not ONLY_A_STATUS.fullmatch(note.text)]
            place = f" in {objective.repo}" if objective.repo else ""
            cause = f"{shorten(objective.spec.title, 100)} is blocked{place}"
            yield self._need(
                "blocked",
                (objective.uid, objective.progress.updated_at),
                f"{cause}: {shorten(said[-1], 200)}" if said else cause,
                f"clear what is in the way, and run `gee objective update {objective.name} --status open`",
                ["reopen"],
                may_act=self._operating is not None and is_within(self._operating, self._fleet, objective),
                gee=self._name(objective.progress.claimed_by),
                since=objective.progress.updated_at,
                objective=objective.name,
            )

    def unfinished(self) -> Iterator[Need]:
        """Objectives that a Gee left half done, when nothing will wake it for them."""
        idle = self._begun.keys() - self._busy
        idle -= {uid for uid, state in self._states.items() if not _ended_quietly(state)}
        names = [
            name
            for name in self._fleet.gee_names(idle)
            if not Member(self._fleet, self._fleet.gees[name]).heartbeat
        ]
        if not names:
            return
        uids = [self._fleet.gee_uids[name] for name in names]
        states = schedule_state.everyone(self._connection, uids)
        woken = {wakeup.gee_uid for wakeup in wakeups.pending(self._connection)} | pulls.waking(
            self._connection
        )
        for name, uid in zip(names, uids, strict=True):
            if uid not in woken and (unfinished := self._unfinished_by(name)):
                ended_at = states[uid].ended_at if uid in states else None
                cause = f"it has not finished {listing(unfinished, 3)}, and nothing is scheduled to wake it"
                remedy = f"run `gee run {name}`, give it a heartbeat, or close the objective"
                about = {"since": ended_at, "objective": unfinished[0]}
                yield self._of_gee("unfinished", uid, [ended_at], cause, remedy, ["run"], **about)

    def stranded(self) -> Iterator[Need]:
        """Objectives that depend on a cancelled one, and so never start. A parent speaks for its children."""
        waiting = [
            objective
            for objective in self._objectives
            if objective.waits_for and not objective.parent_uid
            if is_visible(self._scope, self._fleet, objective)
        ]
        awaited = {name for objective in waiting for name in objective.waits_for}
        if not awaited:
            return
        cancelled, viewer = (
            objectives.cancelled_among(self._connection, self._fleet, awaited),
            self._scope.as_viewer(),
        )
        for objective in waiting:
            needed = next((cancelled[name] for name in objective.waits_for if name in cancelled), None)
            if needed is None:
                continue
            may_see = is_visible(viewer, self._fleet, needed)
            name = needed.name if may_see else "another objective"
            remedy = "take that out of its `depends_on`, or cancel this one too"
            if may_see and not needed.spec.closed:
                remedy = f"run `gee objective update {name} --status open`, {remedy}"
            yield self._need(
                "unfinished",
                (objective.uid, needed.uid, needed.progress.updated_at),
                f"{shorten(objective.spec.title, 100)} waits for {name}, which was cancelled",
                remedy,
                (),
                may_act=self._operating is not None and is_within(self._operating, self._fleet, objective),
                since=needed.progress.updated_at,
                objective=objective.name,
            )

    def reviews(self) -> Iterator[Need]:
        for pull in pulls.still_open(self._connection):
            if self._name(pull.gee_uid):
                cause = f"its pull request waits for review: {shorten(pull.title, 100)}"
                about = {"url": pull.url, "activation": pull.opened_in}
                remedy = "merge it, close it, or comment on it"
                yield self._of_gee("review", pull.gee_uid, (pull.url, pull.tip), cause, remedy, (), **about)


def _tells_of(problem: Problem, state: ScheduleState) -> bool:
    """Whether it is why the last activation ended. A stop may have recorded it under a topic of its own."""
    may_be_why = problem.topic == FAILURE_TOPIC or (state.status == "stopped" and bool(state.reason))
    return may_be_why and state.reason in problem.message


def _ended_quietly(state: ScheduleState) -> bool:
    """Otherwise its ending is on the list already, or the daemon will take the work up again."""
    return state.status in ("", "done", "cancelled") and not state.reason.endswith(_EXPIRED)
