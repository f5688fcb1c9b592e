"""Calling a model for a Gee, within its caps."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

from sqlalchemy import Connection

from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resolve.models import may_call, model_name
from reconciler.runtime.context.control import Control
from reconciler.runtime.context.subject import Subject
from reconciler.runtime.context.trail import Trail
from reconciler.runtime.host import Host
from reconciler.runtime.limits import account_of
from reconciler.runtime.llm.budget import Account
from reconciler.runtime.llm.calls import Meter
from reconciler.runtime.llm.messages import Reply, Request
from reconciler.runtime.llm.prices import Model, find_model
from reconciler.runtime.state.payloads import Payload
from reconciler.secrets import host_masker


@dataclass(frozen=True)
class ModelAccess:
    subject: Subject
    trail: Trail
    control: Control | None = None

    @classmethod
    def outside_activation(cls, host: Host, fleet: AppliedFleet, gee: AppliedGee) -> Self:
        """For a command's calls. They have the limits of one activation, and need no lease."""
        subject = Subject(host, fleet, gee, secrets.token_hex(6))
        return cls(subject, Trail(subject, host_masker(host.environ)))

    def find(self, wanted: str | None = None) -> Model:
        """The Gee's own model, or the one wanted; a clamp overrides both."""
        settings, gee = self.subject.fleet.settings, self.subject.gee.spec
        name = model_name(gee, wanted)
        # An apply has checked the Gee's own models. A side call's may be one that its guardrails deny.
        allowed = name if may_call(settings, gee, name) else model_name(gee)
        return find_model(settings, allowed, bool(gee.policies), self.subject.host.environ)

    def complete(
        self,
        request: Request,
        purpose: str,
        model: str | None = None,
        on_line: Callable[[str], None] = lambda _: None,
    ) -> Reply:
        host = self.subject.host
        meter = Meter(host.database, host.clock, host.clients, self)
        return meter.complete(self.find(model), request, purpose, lambda line: on_line(self.trail.mask(line)))

    # What the meter asks of its caller.

    def account(self) -> Account:
        subject = self.subject
        subject.refresh()
        return account_of(
            subject.fleet, subject.gee, subject.source, self.control.lease if self.control else None
        )

    def check(self) -> None:
        if self.control:
            self.control.check()

    def time_left(self) -> float:
        return self.control.time_left() if self.control else math.inf

    def log(self, connection: Connection, payload: Payload, summary: str) -> Callable[[], None]:
        return partial(self.trail.watcher.event, self.trail.log(connection, payload, summary))

    def exchanged(self, purpose: str, model_id: str, request: Request, reply: Reply | None) -> None:
        if self.trail.recorder:
            self.trail.recorder.add_exchange(purpose, model_id, request, reply)
