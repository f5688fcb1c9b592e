"""Telling people what is done for a Gee, with no secret in it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.masking import Masker
from reconciler.resources.specs import Event as Topic
from reconciler.resources.specs import Notification
from reconciler.runtime.apprise_notices import is_mail
from reconciler.runtime.context.subject import Subject
from reconciler.runtime.context.watcher import NOBODY, Watcher
from reconciler.runtime.notices import Sent, queue_notice, send_queued, send_result
from reconciler.runtime.recording import Entry, Recorder
from reconciler.runtime.state import events, problems
from reconciler.runtime.state.events import TrailEvent
from reconciler.runtime.state.outages import retried
from reconciler.runtime.state.outbox import Notice
from reconciler.runtime.state.payloads import Payload, Skipped, Warned
from reconciler.runtime.state.problems import Problem
from reconciler.runtime.stops import Stop
from reconciler.secrets import read_secret
from reconciler.text import count


@dataclass(frozen=True)
class Mailed(Payload):
    kind = "mail"


@dataclass(frozen=True)
class Trail:
    subject: Subject
    mask: Masker
    watcher: Watcher = NOBODY
    recorder: Recorder | None = None
    """None outside an activation."""

    def add_to_recording(self, entry: Entry) -> None:
        """It is stored with the trail's next entry."""
        if self.recorder:
            self.recorder.add(entry)

    def save_recording(self, connection: Connection) -> None:
        if self.recorder:
            self.recorder.save(connection, self.subject.host.clock.now())

    def log(self, connection: Connection, payload: Payload, summary: str) -> TrailEvent:
        """Add to the audit trail within a transaction. Show the event to the watcher once that is over."""
        now = self.subject.host.clock.now()
        self.save_recording(connection)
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

    def queue_notice(self, connection: Connection, topic: Topic, text: str, **more: str) -> bool:
        """False if no webhook wants it. It is sent when the activation ends or waits, if no daemon has."""
        subject = self.subject
        return queue_notice(connection, subject.host, subject.source, topic, self.mask(text), (), **more)

    def send_notices(self) -> None:
        """The first attempt at each, without waiting for a daemon, since there may be none."""

        def is_new(notice: Notice) -> bool:
            return notice.source.activation_id == self.subject.activation_id and not notice.attempts

        with suppress(DatabaseUnavailable):  # They stay in the outbox.
            for warning in send_queued(self.subject.host, is_new):
                self.watcher.event(warning)

    def send_result(self, text: str, entries: Sequence[Notification]) -> Sent:
        allowed, refusals = [], []
        for secret, entry in {entry.url.secret: entry for entry in entries}.items():
            try:
                if self._may_be_mail(secret):
                    self._count_mail()
            except DatabaseUnavailable:
                raise
            except GeeError as error:
                refusals.append(f"the webhook in secret '{secret}': {error.message}")
            else:
                allowed.append(entry)
        sent = send_result(self.subject.host, self.subject.source, allowed, self.mask(text))
        sent = sent._replace(problems=sent.problems + refusals, withheld=len(refusals))
        for problem in sent.problems:
            self.warn(problem)
        return sent

    def _may_be_mail(self, secret: str) -> bool:
        entries = self.subject.fleet.settings.notify
        if any(entry.channel in ("email", "mail") for entry in entries if entry.url.secret == secret):
            return True
        try:
            return is_mail(read_secret(secret, self.subject.host.environ).strip())
        except GeeError:  # The process that has the secret will send it, and must not pass the limit.
            return self.subject.gee.spec.guardrails.resource_limits.max_emails_per_activation is not None

    def _count_mail(self) -> None:
        """Before it is sent, so that one whose fate is not known counts too."""
        most = self.subject.gee.spec.guardrails.resource_limits.max_emails_per_activation
        with self.subject.host.database.write() as connection:
            sent = len(events.of_kind(connection, Mailed.kind, [self.subject.activation_id]))
            if most is not None and sent >= most:
                raise GeeError(f"max_emails_per_activation allows {count(most, 'email')}")
            self.log(connection, Mailed(), f"email {sent + 1:,} of this activation")
