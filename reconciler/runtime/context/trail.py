"""Telling people what is done for a Gee, with no secret in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.masking import Masker
from reconciler.resources.specs import Event as Topic
from reconciler.runtime.context.subject import Subject
from reconciler.runtime.context.watcher import NOBODY, Watcher
from reconciler.runtime.notices import Sent, post_result, queue_notice, send_queued
from reconciler.runtime.state import events, problems
from reconciler.runtime.state.events import Event
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.payloads import Payload, Skipped, Warned
from reconciler.runtime.state.problems import Problem
from reconciler.runtime.stops import Stop
from reconciler.text import count


@dataclass(frozen=True)
class Mailed(Payload):
    kind = "mail"


@dataclass(frozen=True)
class Trail:
    subject: Subject
    mask: Masker
    watcher: Watcher = NOBODY

    def log(self, connection: Connection, payload: Payload, summary: str) -> Event:
        """Add to the audit trail within a transaction. Show the event to the watcher once that is over."""
        now = self.subject.host.clock.now()
        return events.record(connection, self.subject.source, now, payload, summary, self.mask)

    @retried
    def record(self, payload: Payload, summary: str) -> None:
        with self.subject.host.database.write() as connection:
            event = self.log(connection, payload, summary)
        self.watcher.event(event)

    def warn(self, text: str) -> None:
        self.record(Warned(), text)

    @retried
    def problem(self, topic: str, message: str, remedy: str) -> None:
        """Warn of what keeps the Gee from its job. `status` shows it until an activation does not meet it."""
        with self.subject.host.database.write() as connection:
            self.keep_problem(connection, topic, message, remedy)
            event = self.log(connection, Warned(), message)
        self.watcher.event(event)

    def keep_problem(self, connection: Connection, topic: str, message: str, remedy: str) -> None:
        topic, message, remedy = map(self.mask, (topic, message, remedy))
        subject, now = self.subject, self.subject.host.clock.now()
        problems.put(connection, Problem(subject.gee.uid, topic, message, remedy, now, subject.activation_id))

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """Log what goes wrong, and go on. Whatever must end the activation is met again at its next step."""
        try:
            yield
        except Stop as stop:
            self.record(Skipped(), f"{what}: {stop}")
        except Exception as error:
            why = error.message if isinstance(error, GeeError) else f"{type(error).__name__}: {error}"
            self.warn(f"{what} failed: {why}")

    def queue_notice(self, connection: Connection, topic: Topic, text: str) -> bool:
        """False if no webhook wants it. Otherwise call `send_notices` once the transaction is over."""
        return queue_notice(connection, self.subject.host, self.subject.source, topic, self.mask(text))

    def send_notices(self) -> None:
        """Without waiting for a daemon, since there may be none."""
        for warning in send_queued(self.subject.host, self.subject.activation_id):
            self.watcher.event(warning)

    def post_result(self, text: str, channel: str | None = None) -> Sent:
        """Not through the outbox, since the caller must be told whether it arrived."""
        subject = self.subject
        about = {"gee": subject.gee.name, "activation": subject.activation_id}
        sent = post_result(
            subject.fleet.stored, subject.host.environ, self.mask(text), channel, self._count_mail, **about
        )
        for problem in sent.problems:
            self.warn(problem)
        return sent

    def _count_mail(self) -> None:
        """Before it is sent, so that one whose fate is not known counts too."""
        most = self.subject.gee.spec.guardrails.resource_limits.max_emails_per_activation
        with self.subject.host.database.write() as connection:
            sent = len(events.of_kind(connection, Mailed.kind, [self.subject.activation_id]))
            if most is not None and sent >= most:
                raise GeeError(f"max_emails_per_activation allows {count(most, 'email')}")
            self.log(connection, Mailed(), f"email {sent + 1:,} of this activation")
