"""A running activation: what its tools, prompt and side calls share."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resources.specs import Event as Topic
from reconciler.runtime.context.watcher import Watcher
from reconciler.runtime.features.sessions.session import DEFAULT, Session
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.limits import Limits, account_of, limits_of
from reconciler.runtime.llm.budget import Account
from reconciler.runtime.llm.calls import Meter
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import Reply, Request
from reconciler.runtime.llm.prices import Model, find_model, model_name
from reconciler.runtime.notices import Sent, notify
from reconciler.runtime.state import activations, events
from reconciler.runtime.state.activations import Activation, Lease
from reconciler.runtime.state.events import Event, Source
from reconciler.runtime.stops import Cancelled, Stop
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.secrets import Masker, masked

CHAT_SESSION = "chat_session"


@dataclass
class Run:
    """Safe to use from several threads."""

    host: Host
    fleet: AppliedFleet
    gee: AppliedGee
    lease: Lease
    watcher: Watcher
    mask: Masker
    seconds_before: float = 0
    files_written: frozenset[str] = frozenset()
    memo: dict[str, Any] = field(default_factory=dict)
    """JSON values that outlive a wait for approval."""
    conversation: Conversation = field(default_factory=Conversation)
    workspace: Workspace | None = None
    closing: ExitStack = field(default_factory=ExitStack)
    """What its tools have started, to be ended before the workspace is."""
    withheld: list[str] = field(default_factory=list)
    messages_shown: list[str] = field(default_factory=list)
    """The ids of those that came with the latest task."""
    files_logged: set[str] = field(default_factory=set)
    editing: threading.Lock = field(default_factory=threading.Lock)
    _began: float = field(default_factory=time.monotonic)
    _paused_at: float | None = None
    _asking: threading.Lock = field(default_factory=threading.Lock)
    _interruption: Exception | None = None

    @property
    def id(self) -> str:
        return self.lease.activation_id

    @property
    def source(self) -> Source:
        return Source(self.gee.uid, self.gee.name, self.id, self.fleet.revision)

    @property
    def limits(self) -> Limits:
        return limits_of(self.gee.spec)

    @property
    def is_chat(self) -> bool:
        return CHAT_SESSION in self.memo

    @property
    def session(self) -> Session:
        return Session(self.gee, self.memo.get(CHAT_SESSION, DEFAULT))

    def refresh(self) -> None:
        """Take up a revision that was applied meanwhile, so that a tightened guardrail binds at once."""
        fleet = self.host.fleet()
        if fleet.revision != self.fleet.revision:
            gee = find_by_uid(fleet, self.gee.uid, self.gee.name)
            if gee is None:
                raise Cancelled(f"revision {fleet.revision} removed the Gee")
            self.fleet, self.gee = fleet, gee

    def seconds(self) -> float:
        """Running time, without the time spent waiting for a person."""
        return self.seconds_before + (self._paused_at or time.monotonic()) - self._began

    def time_left(self) -> float:
        return max(self.limits.max_seconds_per_activation - self.seconds(), 0)

    @contextmanager
    def waiting_for_a_person(self) -> Iterator[None]:
        with self._asking:
            self._paused_at = paused_at = time.monotonic()
            try:
                yield
            finally:
                self._began += time.monotonic() - paused_at
                self._paused_at = None

    def check(self) -> None:
        """Raise if the activation must not go on. It costs next to nothing."""
        if self._interruption:
            raise self._interruption
        if not self.time_left():
            raise Stop(f"max_seconds_per_activation allows {self.limits.max_seconds_per_activation:,} s")

    def interrupt(self, reason: Exception) -> None:
        """End whatever is running, from another thread."""
        self._interruption = self._interruption or reason
        if self.workspace:
            self.workspace.close()

    def fence(self, connection: Connection) -> Activation:
        """Raise unless this process may still act. Call it in the transaction that records the act."""
        activation = activations.check(connection, self.lease)
        if activation.cancelled_by:
            raise Cancelled(f"cancelled by {activation.cancelled_by}")
        return activation

    def masked(self, value: Any) -> Any:
        """A JSON value with no secret in its text."""
        return masked(value, self.mask)

    def log(self, connection: Connection, kind: str, summary: str, /, **detail: object) -> Event:
        """Add to the audit trail within a transaction. Show the event to the watcher once that is over."""
        now = self.host.clock.now()
        return events.record(connection, self.source, now, kind, self.mask(summary), self.masked(detail))

    def record(self, kind: str, summary: str, /, **detail: object) -> None:
        with self.host.database.write() as connection:
            event = self.log(connection, kind, summary, **detail)
        self.watcher.event(event)

    def withhold(self, why: str) -> None:
        """Tell both people and the model that some tools are missing."""
        self.withheld.append(why)
        self.record("warning", why)

    def notify(self, topic: Topic, text: str) -> Sent:
        about = {"gee": self.gee.name, "activation": self.id}
        sent = notify(self.fleet.settings, self.host.environ, topic, self.mask(text), **about)
        for problem in sent.problems:
            self.record("warning", problem)
        return sent

    def account(self) -> Account:
        self.refresh()
        return account_of(self.fleet, self.gee, self.source, self.lease)

    def model(self, wanted: str | None = None) -> Model:
        """The Gee's own model, or the one wanted; a clamp overrides both."""
        return find_model(self.fleet.settings, model_name(self.gee.spec, wanted))

    def complete(
        self,
        request: Request,
        purpose: str,
        model: str | None = None,
        on_line: Callable[[str], None] = lambda _: None,
    ) -> Reply:
        """Call the model, within every cap."""
        meter = Meter(self.host.database, self.host.clock, self.host.model_client(), self)
        return meter.complete(self.model(model), request, purpose, lambda line: on_line(self.mask(line)))
