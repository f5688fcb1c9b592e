"""What the runtime's services return. `as_json` is what a command prints with `-o json`, and is kept stable.

A view holds plain values only, and this module imports nothing heavy.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.home.sync_health import SyncState
from reconciler.runtime.clock import stamp
from reconciler.text import count

Json = dict[str, Any]
Item = TypeVar("Item")
Other = TypeVar("Other")
PAGE_SIZE = 50


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return stamp(value)
    if isinstance(value, View | Diagnostic):
        return value.as_json()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


@dataclass(frozen=True)
class View:
    def as_json(self) -> Any:
        """Every field, unless the view says otherwise."""
        return _plain(vars(self))

    def _only(self, *names: str) -> Json:
        return {name: _plain(getattr(self, name)) for name in names}


@dataclass(frozen=True)
class Problem(View):
    """Something that keeps a Gee from its job."""

    message: str
    remedy: str
    seen_at: datetime


@dataclass(frozen=True)
class Page(Generic[Item]):
    """A part of a long list."""

    items: list[Item]
    number: int
    has_more: bool
    total: int | None = None

    @staticmethod
    def of(everything: Sequence[Item], number: int, size: int = PAGE_SIZE) -> "Page[Item]":
        end = number * size
        return Page(list(everything[end - size : end]), number, len(everything) > end, len(everything))

    def with_items(self, items: list[Other]) -> "Page[Other]":
        return Page(items, self.number, self.has_more, self.total)


# Approvals and runs


@dataclass(frozen=True)
class Approval(View):
    id: str
    gee: str
    activation: str
    status: str
    tool: str
    input: Json
    preview: str
    requested_at: datetime
    expires_at: datetime
    decided_by: str | None
    exposed: bool
    """Whether a stranger's words or code may be behind the call."""


@dataclass(frozen=True)
class RunResult(View):
    """How an activation ended, or that it waits. An idle worker had none, and so has no `id`."""

    id: str | None
    gee: str
    revision: int
    trigger: str
    status: str
    reason: str
    result: str = ""
    approval: Approval | None = None
    actions: int = 0
    model_calls: int = 0
    cost_usd: float = 0
    remedy: str = ""
    session: str | None = None
    problems: list[Problem] = field(default_factory=list)

    def check(self) -> None:
        """Raise unless it finished and delivered its result, waits for approval, or had nothing to do."""
        if self.status == "done" and self.reason:
            raise GeeError(f"{self.gee} finished, but {self.reason}", f"`gee show {self.id}` has the result")
        if self.status not in ("done", "waiting", "idle"):
            raise GeeError(f"{self.gee} did not finish: {self.reason}", self.remedy)

    def as_json(self) -> Json:
        if self.id is None:
            return self._only("id", "gee", "status", "reason")
        return {
            **self._only("id", "gee", "revision", "trigger", "status", "reason", "result"),
            "approval": self.approval and self.approval.id,
            **self._only("actions", "model_calls", "cost_usd"),
            **({"session": self.session} if self.session else {}),
            **(self._only("problems") if self.problems else {}),
        }


@dataclass(frozen=True)
class Decided(View):
    """A recorded decision, and what has become of its activation."""

    approval: Approval
    call: str
    """The call, in a line."""
    activation_status: str
    run: RunResult | None = None
    """Set if the activation went on, in this process or in the daemon."""
    not_resumed: str = ""
    """Why it could not."""

    def as_json(self) -> Json:
        approval = self.approval
        decided = {"decided": {"id": approval.id, "status": approval.status, "by": approval.decided_by}}
        if self.run:
            return self.run.as_json() | decided
        return {"id": approval.activation, "gee": approval.gee, "status": self.activation_status, **decided}


@dataclass(frozen=True)
class RunPreview(View):
    """What an activation would be given."""

    gee: str
    revision: int
    model: str
    level: str
    sandbox: str
    system: str
    message: str
    tools: list[str]
    withheld: dict[str, str]
    limits: dict[str, float | None]
    pools: dict[str, float]
    monthly_pools: dict[str, float]
    obstacle: str | None
    """Why the Gee would not run."""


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

    def as_json(self) -> list[Json]:
        return [run.as_json() for run in self.runs]


@dataclass(frozen=True)
class Cancellation(View):
    name: str
    activation: str | None
    """None if the Gee had none to cancel."""
    withdrawn: bool = False
    """Whether a run that was asked for in the console will now not start."""

    def as_json(self) -> Json:
        return self._only("name", "activation", *["withdrawn"] * self.withdrawn)


@dataclass(frozen=True)
class RunRequested(View):
    gee: str
    by: str
    daemon_running: bool
    """If not, the request waits for one."""


@dataclass(frozen=True)
class Reset(View):
    name: str
    set_aside: list[Path]
    """Where its checkouts now are."""


@dataclass(frozen=True)
class PauseChange(View):
    names: list[str]
    paused: bool
    running: list[str]
    """Those of them that have a running activation, which goes on."""

    def as_json(self) -> list[Json]:
        return [{"name": name, "paused": self.paused} for name in self.names]


@dataclass(frozen=True)
class Fired(View):
    trigger: str
    objective: str | None
    """None for a duplicate of an event that is no longer kept."""
    duplicate: bool

    def as_json(self) -> Json:
        return {"name": self.trigger, "objective": self.objective, "duplicate": self.duplicate}


@dataclass(frozen=True)
class PollRequested(View):
    name: str
    repos: list[str]


# The record


@dataclass(frozen=True)
class LogEntry(View):
    id: int
    time: datetime
    gee: str
    activation: str
    revision: int
    kind: str
    summary: str
    detail: Json

    def as_json(self) -> Json:
        return self._only("id", "time", "gee", "activation", "revision", "kind", "summary") | self.detail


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
    exposed: bool
    """Whether a stranger caused its work, or wrote what that is about."""

    @property
    def is_open(self) -> bool:
        return self.status in ("running", "waiting")


@dataclass(frozen=True)
class Quote(View):
    """Text from outside, such as an issue's title and body."""

    author: str
    fields: dict[str, str]


@dataclass(frozen=True)
class Cause(View):
    """What set off a Trigger."""

    title: str
    url: str | None
    quotes: list[Quote]


@dataclass(frozen=True)
class Transcript(View):
    activation: Activation
    result: str
    events: list[LogEntry]
    cause: Cause | None
    memories: list["Memory"]
    """Those that its prompt was given, and that have not been forgotten since."""

    def as_json(self) -> Json:
        return {**self.activation.as_json(), **self._only("result", "events", "cause", "memories")}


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


@dataclass(frozen=True)
class PullRequest(View):
    gee: str
    title: str
    url: str


# Spend


@dataclass(frozen=True)
class UsageRow(View):
    name: str
    calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: float
    unsettled_usd: float
    """The part of the cost that is a worst case, for calls in flight or broken off."""


@dataclass(frozen=True)
class GeeUsage(UsageRow):
    models: list[str]
    max_cost_usd_per_day: float | None


@dataclass(frozen=True)
class PoolUsage(View):
    name: str
    today_usd: float
    cap_usd: float


@dataclass(frozen=True)
class MonthlyPoolUsage(View):
    name: str
    month_usd: float
    cap_usd: float


@dataclass(frozen=True)
class Budget(View):
    """One cap, and how much of it is used."""

    name: str
    """`Fleet`, or KIND/NAME."""
    monthly: bool
    spent_usd: float
    cap_usd: float

    @property
    def share(self) -> float:
        return min(self.spent_usd / self.cap_usd, 1) if self.cap_usd else 1


@dataclass(frozen=True)
class Usage(View):
    since: datetime
    timezone: str
    total_usd: float
    gees: list[GeeUsage]
    pools: list[PoolUsage]
    monthly_pools: list[MonthlyPoolUsage]
    until: datetime | None
    by: str
    rows: list[UsageRow]
    """Grouped as `by` says. A Gee in two teams counts in both."""
    records_since: datetime | None = None
    """Set if `since` is earlier than the records are kept for, so that the figures may be too low."""


# Status


@dataclass(frozen=True)
class LastResult(View):
    status: str
    reason: str
    time: datetime


@dataclass(frozen=True)
class GeeStatus(View):
    name: str
    state: str
    reason: str
    next_run: datetime | None
    activation: str | None
    """The one that is running or waiting."""
    host: str | None
    last_result: LastResult | None
    spent_today_usd: float
    max_cost_usd_per_day: float
    problems: list[Problem]


@dataclass(frozen=True)
class GeeSummary(View):
    name: str
    role: str
    description: str
    level: str
    model: str
    teams: list[str]
    endeavors: list[str]
    labels: dict[str, str]
    status: GeeStatus
    paused: bool
    """Its state says so only while it has no activation."""
    requested: bool
    """Whether a run has been asked for, and has not started."""


@dataclass(frozen=True)
class Group(View):
    """A team or an endeavor."""

    kind: str
    name: str
    description: str
    teams: list[str]
    gees: int
    today_usd: float
    """What its members of now have spent."""
    daily_cap_usd: float | None
    monthly_cap_usd: float | None


@dataclass(frozen=True)
class HostStatus(View):
    """A daemon, with the Gees that it is running."""

    name: str
    state: str
    pid: int
    version: str
    started_at: datetime
    running: list[str]


@dataclass(frozen=True)
class SyncStatus(View):
    """Whether the home is in step with its branch, as of the last round of `gee sync`."""

    state: SyncState
    reason: str
    url: str
    ref: str | None
    commit: str | None
    checked_at: datetime
    since: datetime
    """When it came to this state."""

    @property
    def in_sync(self) -> bool:
        return self.state == "synced"


@dataclass(frozen=True)
class FleetStatus(View):
    revision: int
    now: datetime
    max_concurrent_activations: int
    gees: list[GeeStatus]
    """Those that were asked for. The rest is about the whole fleet."""
    states: dict[str, int]
    hosts: list[HostStatus]
    running_by_host: dict[str, int]
    """Activations, whether or not a daemon runs them."""
    sync: SyncStatus | None
    """None if the home follows no branch."""

    def as_json(self) -> list[Json]:
        return [gee.as_json() for gee in self.gees]


@dataclass(frozen=True)
class DaemonStatus(View):
    running: bool
    """Whether this host has a daemon."""
    pid: int | None
    hosts: list[HostStatus]
    sync: SyncStatus | None


@dataclass(frozen=True)
class Finding(View):
    name: str
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class BackedUp(View):
    file: Path
    taken_at: datetime
    revision: int
    records: int
    files: int


@dataclass(frozen=True)
class Restored(View):
    """`file` and `taken_at` are None if the state was started afresh."""

    file: Path | None
    taken_at: datetime | None
    database: str
    files: bool
    """Whether the home's files were put back too."""
    replaced: Path | None
    """Where the state that it replaced is kept."""
    paused: bool
    """Whether it paused every Gee, because not all that happened after the backup is on record."""
    paused_before: list[str]
    """If so, the Gees that had a pause of their own."""


# Objectives and messages


@dataclass(frozen=True)
class Note(View):
    time: datetime
    author: str
    text: str


@dataclass(frozen=True)
class Objective(View):
    id: str
    title: str
    status: str
    priority: str
    claim: str
    claimed_by: str | None
    source: Literal["command", "event", "git"]
    notes: list[Note]
    waits_for: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ObjectiveDetails(View):
    objective: Objective
    description: str
    assignees: list[str]
    may_change: bool
    cause: Cause | None


@dataclass(frozen=True)
class Message(View):
    id: str
    time: str
    type: str
    sender: str
    to: str | None
    status: str | None
    reply_to: str | None
    unread_by: list[str]
    text: str

    def as_json(self) -> Json:
        return {"from" if key == "sender" else key: value for key, value in asdict(self).items()}


@dataclass(frozen=True)
class Messages(View):
    messages: list[Message]
    """The last of them, oldest first."""
    total: int
    skipped: list[str]
    """The places of lines that are torn, or are not gee's."""

    def as_json(self) -> list[Json]:
        return [message.as_json() for message in self.messages]


@dataclass(frozen=True)
class Sent(View):
    id: str
    to: str | None
    acknowledgement: str | None
    missed: list[str]
    """Why some copies were not written."""
    woken_by: Literal["daemon", "objective", "run"] | None
    """What starts the recipient: the daemon, the daemon once it has an objective, or only `gee run`."""

    def as_json(self) -> Json:
        return self._only("id", "to", "acknowledgement")


@dataclass(frozen=True)
class Dismissed(View):
    id: str
    gee: str
    type: str
    sender: str

    def as_json(self) -> Json:
        return self._only("id", "gee")


# What a Gee keeps


@dataclass(frozen=True)
class SessionSummary(View):
    name: str
    last: str
    turns: int
    opening: str


@dataclass(frozen=True)
class Turn(View):
    time: str
    speaker: Literal["person", "gee"]
    text: str


@dataclass(frozen=True)
class Ledger(View):
    name: str
    """The session's."""
    gee: str
    path: Path
    text: str


@dataclass(frozen=True)
class Memory(View):
    id: int
    time: datetime
    gee: str | None
    """None for the system's."""
    category: str
    text: str
    activation: str | None
    """The one that made it."""
    person: str | None
    """Who added it, or who kept it."""
    held: bool


@dataclass(frozen=True)
class MemoryAdded(View):
    id: int


@dataclass(frozen=True)
class MemoryForgotten(View):
    id: int
    text: str


@dataclass(frozen=True)
class Document(View):
    """A text of a Gee's."""

    name: str
    text: str


@dataclass(frozen=True)
class Identity(Document):
    sections: dict[str, str]


@dataclass(frozen=True)
class IdentityExport(Document):
    gee_id: str
    identity: str
    beliefs: str
    subconscious: str


@dataclass(frozen=True)
class Beliefs(Document):
    declared: bool
    """Whether its manifest sets them."""


@dataclass(frozen=True)
class Subconscious(Document):
    stale: str | None
    """Why it is, if it is."""


@dataclass(frozen=True)
class IdentitySnapshot(View):
    id: int
    time: str
    changed: list[str]


@dataclass(frozen=True)
class BeliefsReset(View):
    name: str
    beliefs: Literal["reset", "already the default", "declared in git"]


# Revisions and archives


@dataclass(frozen=True)
class RevisionSummary(View):
    id: int
    time: str
    author: str
    command: str
    commit: str | None
    dirty: bool
    counts: dict[str, int]


@dataclass(frozen=True)
class RevisionDetails(RevisionSummary):
    changes: list[Json] = field(repr=False)
    overwritten: list[str]
    """Where the bytes are that it replaced, and that git could not give back."""


@dataclass(frozen=True)
class Gain(View):
    """Gees whose authority a revision changed in the same way. With no Gees, it is about the whole fleet."""

    verdict: str
    gees: list[str]
    reasons: list[tuple[str, str, str]]
    """Each is `wider` or `narrower`, what, and why."""


@dataclass(frozen=True)
class Archive(View):
    kind: str
    name: str
    uid: str
    archived: str
    revision: int
    """The one that archived it."""

    def as_json(self) -> Json:
        return self._only("kind", "name", "uid", "archived")


@dataclass(frozen=True)
class PinnedPolicy(View):
    guardrails: list[Json]
    """As manifests. Empty if none is pinned."""
    pinned_by: str | None
    pinned_at: str | None
    in_force: bool
    """Whether the applied revision is under just this policy."""
    conflicts: list[Diagnostic]
    """What the applied fleet's manifests must change before they can be applied under it."""
    warnings: list[Diagnostic]
