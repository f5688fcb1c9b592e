"""What Gees have run: a row for each activation, or one of them in full."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import get_args

from pydantic import TypeAdapter
from sqlalchemy import Connection

from reconciler.diagnostics import NotFound
from reconciler.home.applied import AppliedFleet
from reconciler.operations.access import Scope
from reconciler.operations.arguments import MAX_TAIL, Since, check_choice, check_number, start_of
from reconciler.operations.audit import DEFAULT_TAIL, LogEntry, log_entry, recorded_uids
from reconciler.operations.declaration import operation
from reconciler.operations.memories import Memory, visible_among
from reconciler.operations.results import PAGE_SIZE, Json, Page, View
from reconciler.operations.triggers import Cause, cause_of
from reconciler.runtime.activation.outcome_rows import PastVersions
from reconciler.runtime.features.identity.feature import MemoriesGiven
from reconciler.runtime.features.pulls.lifecycle import PullNews
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.recording import read_recording
from reconciler.runtime.state import (
    activations,
    events,
    outcomes,
    test_reports,
    totals,
    trigger_events,
)
from reconciler.runtime.state.activations import OPEN, Search, Status
from reconciler.runtime.state.lapses import lapsed, shown_as_ended
from reconciler.runtime.state.payloads import ModelReplied
from reconciler.runtime.state.spend import MICRO

STATUSES: tuple[str, ...] = get_args(Status)


@dataclass(frozen=True)
class Activation(View):
    id: str
    gee: str
    trigger: str
    status: str
    reason: str
    started_at: datetime
    ended_at: datetime | None
    revision: int
    model_calls: int
    actions: int
    cost_usd: float
    denied: int
    """The calls and hosts that its guardrails refused."""
    pull_request: str | None
    """The last of `pull_requests`."""
    pull_requests: list[str]
    exposed: bool
    """Whether a stranger caused its work, or wrote what that is about."""
    outcome: str | None
    """accepted, rejected, pending or ignored. None if it has no act and no rating."""
    version: int | None
    item: str | None
    """The issue or pull request that it was for, as `owner/name#12`."""
    reserved_usd: float = field(default=0, kw_only=True)
    """The most that its calls in flight could cost. It is not in `cost_usd`."""

    @property
    def is_open(self) -> bool:
        return self.status in ("running", "waiting")


@dataclass(frozen=True)
class TranscriptJson(Activation):
    result: str
    events: list[LogEntry]
    cause: Cause | None
    memories: list[Memory]


@dataclass(frozen=True)
class Transcript(View):
    activation: Activation
    result: str
    events: list[LogEntry]
    cause: Cause | None
    memories: list[Memory]
    """Those that its prompt was given, and that have not been forgotten since."""

    def json_form(self) -> TranscriptJson:
        return TranscriptJson(**vars(self.activation), **self._only("result", "events", "cause", "memories"))


@dataclass(frozen=True)
class Recording(View):
    """All that an activation was given, said and did, with secrets masked."""

    activation: str
    tasks: list[Json]
    briefings: list[Json]
    exchanges: list[Json]
    calls: list[Json]
    files: list[Json]


@dataclass(frozen=True)
class Tally(View):
    """What ran in some period."""

    statuses: dict[str, int]
    denied: int
    cost_usd: float
    reserved_usd: float


@operation("viewer")
def list_activations(
    scope: Scope,
    gee: str | None = None,
    *,
    since: Since = None,
    status: str | None = None,
    tail: int | None = None,
) -> list[Activation]:
    """What has run, oldest first."""
    if tail is not None:
        check_number("tail", tail, 1, MAX_TAIL)
    return _search(
        scope, _uids_named(scope, gee), since, status, tail or (None if since else DEFAULT_TAIL), 0
    )[::-1]


def page_of_activations(
    scope: Scope,
    gee: str | None = None,
    *,
    since: Since = None,
    status: str | None = None,
    page: int = 1,
    size: int = PAGE_SIZE,
    denied: bool = False,
) -> Page[Activation]:
    """Newest first. `gee` may be a part of a name. `denied` keeps those that guardrails refused something."""
    try:
        uids = _uids_named(scope, gee)
    except NotFound:
        part, known = (gee or "").casefold(), scope.home.fleet().gee_uids
        uids = {uid for name, uid in known.items() if part in name and scope.has(name)}
    found = _search(scope, uids, since, status, size + 1, (page - 1) * size, denied)
    return Page(found[:size], page, len(found) > size)


def _uids_named(scope: Scope, gee: str | None) -> Collection[str] | None:
    gees = scope.home.fleet().gees
    if gee and f"{gee}-1" in gees and gee not in gees:
        return {replica.uid for replica in scope.gees_named(gee)}
    return recorded_uids(scope, gee)


def _search(
    scope: Scope,
    uids: Collection[str] | None,
    since: Since,
    status: str | None,
    most: int | None,
    skip: int,
    denied: bool = False,
) -> list[Activation]:
    host = scope.home.reader()
    if status is not None:
        check_choice("status", status, STATUSES)
    with host.database.read() as connection:
        ended = _lapsed(host, connection)
        # One that has lapsed is still open in the database.
        statuses = status and {status, *(OPEN if any(row.status == status for row in ended.values()) else ())}
        wanted = Search(uids, start_of(since, host.clock.now()), statuses or None, denied)
        found = [ended.get(row.id, row) for row in activations.search(connection, wanted, most, skip)]
        return _views(host, connection, [row for row in found if status in (None, row.status)])


@operation("viewer")
def transcript(scope: Scope, activation: str) -> Transcript:
    """One activation, or one run of a Test, with its events."""
    with scope.home.reader().database.read() as connection:
        if run := _test_run(scope, connection, activation):
            return TypeAdapter(Transcript).validate_python(run.transcript)
    return part_of_transcript(scope, activation)


def part_of_transcript(
    scope: Scope, activation: str, *, after: int = 0, first: int | None = None
) -> Transcript:
    """`after` and `first` choose a part of its events."""
    host = scope.home.reader()
    with host.database.read() as connection:
        found = _find(scope, connection, activation)
        found = _lapsed(host, connection).get(found.id, found)
        trail = events.find(connection, activation_id=found.id, after=after, first=first)
        cause = cause_of(scope.home, trigger_events.of_activation(connection, found.id))
        view = _views(host, connection, [found])[0]
        recalls = events.of_kind(connection, MemoriesGiven.kind, [found.id])
        given = visible_among(scope, connection, [n for event in recalls for n in event.detail["memories"]])
        return Transcript(view, found.result, list(map(log_entry, trail)), cause, given)


@operation("viewer")
def recording(scope: Scope, activation: str) -> Recording:
    """Every request, reply and tool result of one activation, whole.

    It needs the role over every Gee, since a prompt can hold other Gees' roles and memories.
    """
    with scope.home.reader().database.read() as connection:
        found = _test_run(scope, connection, activation) or _find(scope, connection, activation)
        scope.check_whole("reading a recording, whose prompts tell of other Gees,")
        recorded = read_recording(connection, found.id)
    if recorded is None:
        raise NotFound(f"activation {found.id} has no recording", "`gee show` has what its trail kept")
    return Recording(found.id, **asdict(recorded))


def _test_run(scope: Scope, connection: Connection, run_id: str) -> test_reports.KeptRun | None:
    wanted = run_id.strip().lower()
    run = test_reports.find_run(connection, wanted) if re.fullmatch(r"\w+", wanted, re.ASCII) else None
    return run if run and scope.has_uid(run.gee_uid) else None


def _find(scope: Scope, connection: Connection, activation: str) -> activations.Activation:
    wanted = activation.strip().lower()
    found = activations.find(connection, wanted) if re.fullmatch(r"\w+", wanted, re.ASCII) else None
    if found is None or not scope.has_uid(found.gee_uid):
        raise NotFound(
            f"there is no activation '{activation}'", "`gee activations` lists those that are kept"
        )
    return found


def last_words(scope: Scope, activation: str) -> str:
    """What the model said in its latest reply, which is its reason for a call that waits."""
    with scope.home.reader().database.read() as connection:
        trail = events.find(connection, gee_uids=scope.uids, activation_id=activation, last=20)
    replies = filter(None, (event.payload(ModelReplied) for event in reversed(trail)))
    return next((reply.text for reply in replies), "")


def start_of_last(scope: Scope, activation: str, entries: int) -> int:
    """The `after` that leaves only so many of its entries."""
    with scope.home.reader().database.read() as connection:
        trail = events.find(connection, gee_uids=scope.uids, activation_id=activation, last=entries)
    return trail[0].id - 1 if trail else 0


def denials(scope: Scope, activation: str) -> list[LogEntry]:
    """The calls and hosts that its guardrails refused."""
    with scope.home.reader().database.read() as connection:
        wanted = [_find(scope, connection, activation).id]
        found = [event for kind in ("call", "host") for event in events.of_kind(connection, kind, wanted)]
    return [
        log_entry(event)
        for event in found
        if event.detail.get("verdict") == "denied" or event.detail.get("allowed") is False
    ]


def tally(scope: Scope, since: Since) -> Tally:
    host = scope.home.reader()
    start = start_of(since, host.clock.now())
    assert start
    with host.database.read() as connection:
        counts, denied = activations.tally(connection, start, scope.uids)
        for row in lapsed(connection, host.holder, host.clock.now()):
            if scope.has_uid(row.gee_uid) and row.started_at >= start:
                counts.update({activations.get(connection, row.id).status: -1, row.status: 1})
        charged = totals.amount(connection, totals.Window(start, None, scope.uids))
        in_flight = totals.reserved_by_gee(connection, start)
    reserved = sum(amount for uid, amount in in_flight.items() if scope.has_uid(uid))
    return Tally(+counts, denied, max(charged - reserved, 0) / MICRO, reserved / MICRO)


def _lapsed(host: Host, connection: Connection) -> dict[str, activations.Activation]:
    return shown_as_ended(connection, host.fleet(), host.holder, host.clock.now())


def _name_now(fleet: AppliedFleet, uid: str, name_then: str) -> str:
    gee = find_by_uid(fleet, uid, name_then)
    return gee.name if gee else name_then


def _views(host: Host, connection: Connection, found: Sequence[activations.Activation]) -> list[Activation]:
    fleet, ids = host.fleet(), [row.id for row in found]
    costs, reserved = totals.by_activation(connection, ids), totals.reserved_by_activation(connection)
    urls: dict[str, list[str]] = {activation_id: [] for activation_id in ids}
    for event in events.of_kind(connection, PullNews.kind, ids):
        if (url := event.detail.get("url")) and url not in urls[event.activation_id]:
            urls[event.activation_id].append(url)
    own = outcomes.with_ids(connection, ids)
    openers = outcomes.with_ids(connection, {row.counts_with for row in own.values() if row.counts_with})
    counted = {key: openers.get(row.counts_with or "", row) for key, row in own.items()}
    past = PastVersions(connection, fleet)
    return [
        Activation(
            id=row.id,
            gee=_name_now(fleet, row.gee_uid, row.gee_name),
            trigger=row.trigger,
            status=row.status,
            reason=row.reason,
            started_at=row.started_at,
            ended_at=row.ended_at,
            revision=row.revision,
            model_calls=costs.get(row.id, (0, 0))[0],
            actions=row.actions,
            cost_usd=max(costs.get(row.id, (0, 0))[1] - reserved[row.id], 0) / MICRO,
            reserved_usd=reserved[row.id] / MICRO,
            denied=row.denied,
            pull_request=urls[row.id][-1] if urls[row.id] else None,
            pull_requests=urls[row.id],
            exposed=row.exposed,
            outcome=counted[row.id].outcome if row.id in own else None,
            version=own[row.id].version or past.of(row.gee_uid, row.revision) if row.id in own else None,
            item=own[row.id].item if row.id in own else None,
        )
        for row in found
    ]
