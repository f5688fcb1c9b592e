"""One fleet with all that surrounds it, and a record, kept apart from `gee`'s, of what really happened."""

import json
import os
import re
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Text, select

from reconciler import api
from reconciler.actor import Actor
from reconciler.forge.records import Item
from reconciler.operations.access import scope_of
from reconciler.operations.home import Home
from reconciler.operations.objectives import search
from reconciler.operations.rollouts import rollout_status
from reconciler.runtime.host import Host
from reconciler.runtime.state import objectives, trigger_events
from reconciler.runtime.state.activations import Holder, activations
from reconciler.runtime.state.database import open_database
from tests.simulation import outside
from tests.simulation.daemon import Daemon
from tests.simulation.feedback import Feedback, Work
from tests.simulation.fleet import LIBRARIES, ROLLOUT, TWIN, Settings, manifests, role_of
from tests.simulation.pauses import ExpectedPauses
from tests.simulation.versions import Prompted, Versions
from tests.support.memory_forge import MemoryForge

PERSON = Actor("operator")


@dataclass
class Event:
    name: str
    plan: tuple[str, ...]
    """The tools that the model calls for it."""
    item: Item | None = None
    """None for a webhook's."""
    by_stranger: bool = False
    is_command: bool = False
    is_reply: bool = False
    names_old_trigger: bool = False
    is_owed: bool = True
    """False once it may rightly go unanswered, as when its issue is closed."""
    is_known: bool = False
    """Whether `gee` has had its chance to hear of it."""
    closed_while_blocked: bool = False
    is_finished: bool = False
    """Whether the model has given its last message."""
    may_be_refused: bool = False
    """Whether a rule or a person has stood in the way of its comment."""
    may_be_unrecorded: bool = False
    """Whether the records of a try at it may have been lost."""
    comments: int = 0
    tries: int = 0
    """The activations that got as far as the model, and the kills that may have hit one."""


@dataclass
class Call:
    tool: str
    event: Event | None
    role: str
    activation: str
    decision: str = ""
    in_force: list[Settings] = field(default_factory=list)
    """The revisions under which the gate may have judged it."""


class Start(NamedTuple):
    role: str
    at: datetime
    slot: str | None
    is_resumed: bool
    at_once: int
    settings: Settings
    was_paused: bool


class Charge(NamedTuple):
    role: str
    at: datetime
    activation: str
    micros: int
    in_force: list[Settings]


class Briefed(NamedTuple):
    """The model has been given an event."""

    event: Event
    in_force: list[Settings]


class Heard(NamedTuple):
    """The model has been given the result of a question."""

    call_id: str
    text: str


class Polled:
    """A poll has got to its end."""


class DatabaseLost:
    """And a backup, or an empty state, has taken its place."""


class Arrival(NamedTuple):
    place: str
    text: str
    activation: str
    call: Call | None


class Queued(NamedTuple):
    """What `gee` has on record of an event."""

    status: str
    last_activation: str | None
    """Its status."""


@dataclass
class Ledger:
    """What caps and outcomes are counted from. It is lost with the database, as the manual says."""

    starts: list[Start] = field(default_factory=list)
    charges: list[Charge] = field(default_factory=list)
    feedback: Feedback = field(default_factory=Feedback)

    def copy(self):
        return Ledger(list(self.starts), list(self.charges), self.feedback.copy())


class World:
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "home"
        self.clock = outside.FakeClock()
        self.forge = MemoryForge(self.clock)
        self.repo = self.forge.add_repo()
        for name in LIBRARIES:
            self.forge.add_repo(name)
        self._store_comment, self.repo.comment = self.repo.comment, self._comment
        self._store_label, self.repo.label = self.repo.label, self._label
        self.feedback = Feedback()
        """All that there ever was."""
        self.model, self.webhook = outside.ScriptedModel(self), outside.Webhook(self)
        self.settings, self.revisions = Settings(), {}
        self.events, self.calls, self.ledger = {}, {}, Ledger()
        self.pauses, self.backups = ExpectedPauses(), []
        self.versions, self.prompts = Versions(), {}
        """By activation, the prompt that the triager was given."""
        self._allowed_prompts = {}
        self.approvals = {}
        """Those that wait for a person, by id."""
        self.settled_approvals = set()
        self.poll_failed = None
        """None if that is not known."""
        self.last_done = {}
        """By role, when the latest activation began that got to its end."""
        self.running = None
        self.is_at_rest = False
        """Whether, in this step, the daemon has looked and found nothing to start."""
        self.news = []
        """What has happened in this step."""
        self.seen, self.tally = Counter(), Counter()
        self._in_force, self._is_briefed, self._queue = [], False, None

    @contextmanager
    def opened(self):
        with outside.replaced(self):
            self.apply(self.settings)
            with closing(open_database(self.path)) as database:
                holder = Holder("simulated", lease_seconds=3600)
                self.host = Host(
                    self.path, dict(os.environ), database, self.model, self.clock, holder, self.forge.connect
                )
                self.home, self.daemon = Home.of(self.host), Daemon(self, self.host)
                yield self

    def begin_step(self):
        self.news, self.is_at_rest, self._queue = [], False, None
        self.clock.sleep(2)

    def new(self, kind):
        return [fact for fact in self.news if isinstance(fact, kind)]

    def event_in(self, text):
        """A command's event quotes its issue too, which is the older of the two."""
        numbers = [int(number) for number in re.findall(r"event-(\d+)", text)]
        return self.events[f"event-{max(numbers)}"] if numbers else None

    # What people do

    def do(self, operation, *arguments, **options):
        return operation(self.home, PERSON, *arguments, **options)

    def shown(self, status=""):
        """The open objectives, as the console lists them."""
        return search(scope_of(self.home, PERSON), status=status, size=100).items

    def add_event(self, plan, **facts):
        event = Event(f"event-{len(self.events)}", plan, **facts)
        event.is_owed = not event.by_stranger or self.settings.admits == "anyone"
        self.events[event.name] = event
        return event

    def rollout(self):
        """As `gee` shows it. A decision that it has made by itself is taken over, if it had the figures."""
        (shown,) = self.do(rollout_status, self.settings.declared_as("triager"))
        if self.versions.state == "canary" and shown.state != "canary" and shown.reason:
            new, old = (side.accepted + side.rejected for side in shown.sides)
            assert new >= ROLLOUT["outcomes"] if shown.state == "stable" else min(new, old) >= 5, shown
            self.versions.decided(shown.state)
            self.tally[f"canaries that became {shown.state}"] += 1
        return shown

    def notice_decision(self):
        if self.versions.state == "canary":
            self.rollout()

    def apply(self, settings):
        self.notice_decision()
        file = self.folder / "fleet.yaml"
        file.write_text("\n---\n".join(map(json.dumps, manifests(settings, self.settings))))
        self.now_applied(api.apply(api.load(file), self.path, prune=True), settings)

    def now_applied(self, applied, settings):
        if applied.revision:
            self.revisions[applied.revision.number] = settings
            self.versions.applied(settings.gees["triager"], applied.revision.command == "rollback")
        for role in self.settings.gees.keys() - settings.gees.keys():
            self._forget(role)
        self.tally["campaigns ended"] += bool(self.settings.libraries and not settings.libraries)
        for event in self.events.values():  # The Gee that an unread reply is for may be gone.
            event.is_owed &= event.is_known or not event.is_reply
        if settings.trigger != self.settings.trigger:
            self._excuse_commands()
        if settings.repo_url != self.settings.repo_url:  # Only a poll can tell that it is the same.
            for event in self.events.values():
                event.is_known &= event.item is None
        self.settings = settings
        self._in_force.append(settings)
        if settings.admits != "anyone":
            for event in self.events.values():
                event.is_owed &= not event.by_stranger

    def _excuse_commands(self):
        """A command that has not been read yet may name a Trigger that is no longer there."""
        for event in self.events.values():
            event.is_owed &= event.is_known or not event.is_command
            event.names_old_trigger = event.is_command

    def decided(self, approval, verdict):
        if named := re.search(r"call-\d+", approval.preview):
            call = self.calls[named[0]]
        else:  # A label has no room for its call's name.
            call = next(
                call
                for call in self.calls.values()
                if (call.tool, call.activation) == ("Label", approval.activation)
            )
        call.decision = verdict
        if verdict == "deny" and not approval.is_question:
            for feedback in (self.feedback, self.ledger.feedback):
                feedback.denied.add(call.activation)
        if call.event and (call.tool, verdict) == ("Comment", "deny"):
            call.event.may_be_refused = True
        self.approvals.pop(approval.id, None)
        self.settled_approvals.add(approval.id)

    def records_lost(self, kept_events):
        """The forge is read again, but nothing else remembers a webhook's event."""
        self.poll_failed = None
        self.pauses.lose()
        self.tally["losses"] += 1
        self.versions.counts_are_whole = False
        self.settled_approvals.update(self.approvals)
        self.approvals, self.last_done = {}, {}
        for event in self.events.values():
            event.closed_while_blocked, event.may_be_unrecorded = False, True
            event.is_known &= event.item is None  # Only a poll can tell that an old URL is the same.
            if event.name not in kept_events:
                event.is_owed &= event.item is not None and not (event.names_old_trigger or event.is_reply)

    def _forget(self, role):
        """A Gee that comes back under this name may be a new one."""
        self.pauses.forget(role)
        self.drop_approvals(role)
        for ledger in (self.ledger, *(backup.ledger for backup in self.backups)):
            ledger.starts = [start for start in ledger.starts if start.role != role]
            ledger.charges = [
                charge._replace(role="") if charge.role == role else charge for charge in ledger.charges
            ]

    def drop_approvals(self, role):
        self.approvals = {key: row for key, row in self.approvals.items() if role_of(row.gee_name) != role}
        if self.running and role_of(self.running.gee.name) == role:
            self._is_dropped = True  # It may have begun to wait, and not have said so yet.

    # What the daemon and the stand-ins report

    def polled(self, complaints):
        self.news += [] if self.forge.is_away else [Polled()]
        self.poll_failed = self.forge.is_away
        assert self.poll_failed or not complaints, complaints
        if not self.poll_failed:
            for event in self.events.values():
                event.is_known = True

    def admitted(self, ticket, at_once):
        role, is_resumed = role_of(ticket.gee.name), ticket.saved is not None
        start = Start(
            role,
            self.clock.now(),
            ticket.wake.slot,
            is_resumed,
            at_once,
            self.settings,
            self.pauses.holds(role, self.clock.now()),
        )
        self.news.append(start)
        if not is_resumed:
            self.ledger.starts.append(start)
            self.notice_decision()
            self._allowed_prompts[ticket.lease.activation_id] = (
                self.versions.running,
                set(self.versions.undone),
            )

    @contextmanager
    def watching(self, ticket):
        self.running, self._is_briefed = ticket, ticket.saved is not None
        self._in_force = [self.revisions[ticket.fleet.revision], self.settings]
        self._admitted_under = self._in_force[0]
        self._began_at, self._is_dropped = self.clock.now(), False
        try:
            yield
        finally:
            self.running = None

    def ended(self, outcome):
        self.tally[f"activations {outcome.status}"] += 1
        if outcome.approval and outcome.approval.id not in self.settled_approvals and not self._is_dropped:
            self.approvals[outcome.approval.id] = outcome.approval
        if outcome.status == "done" and not self.running.saved:
            self.last_done[role_of(self.running.gee.name)] = self._began_at

    def killed(self, tickets):
        self.tally["kills"] += 1
        self.poll_failed = None
        self.is_at_rest = False
        for ticket in tickets:
            with self.host.database.read() as connection:
                entry = trigger_events.of_activation(connection, ticket.lease.activation_id)
            if entry and (event := self.event_in(str(entry.event))):
                event.tries += 1

    def model_asked(self, event, system):
        if role_of(self.running.gee.name) in ("triager", TWIN) and not self._is_briefed:
            activation, prompt = self.running.lease.activation_id, int(re.search(r"Prompt (\d+)", system)[1])
            running, undone = self._allowed_prompts[activation]
            # A retry goes on with the version that an earlier attempt had, which a kill may have hidden.
            earlier = {settings.gees["triager"].prompt for settings in self.revisions.values()}
            self.prompts[activation] = prompt
            meanwhile = {settings.gees["triager"].prompt for settings in self._in_force[1:]} - undone
            if self.settings.gees["triager"].rolls_out and self._admitted_under.gees["triager"].rolls_out:
                meanwhile = set()
            self.news.append(
                Prompted(prompt, running | meanwhile | (earlier - undone if self._is_retry() else set()))
            )
        if event and not self._is_briefed:
            event.tries += 1
            self.news.append(Briefed(event, [self._admitted_under]))
        self._is_briefed = True

    def _is_retry(self):
        with self.host.database.read() as connection:
            entry = trigger_events.of_activation(connection, self.running.lease.activation_id)
        return bool(entry.failures or entry.interruptions)

    def model_heard(self, outputs):
        questions = (output for output in outputs if self.calls[output.call_id].tool == "AskUserQuestion")
        self.news += [Heard(output.call_id, output.text) for output in questions]

    def model_billed(self, micros):
        role, activation = role_of(self.running.gee.name), self.running.lease.activation_id
        charge = Charge(role, self.clock.now(), activation, micros, list(self._in_force))
        self.ledger.charges.append(charge)
        self.news.append(charge)
        self._note_refusals()

    def model_called(self, tool, event):
        call_id = f"call-{len(self.calls)}"
        role, activation = role_of(self.running.gee.name), self.running.lease.activation_id
        self.calls[call_id] = Call(tool, event, role, activation)
        self._in_force = [self.settings]
        return call_id

    def model_finished(self, event):
        if event:
            event.is_finished = True
            # A retry records what an earlier try left, unless it is kept from making the same calls.
            if not event.may_be_unrecorded and (event.tries == 1 or not event.may_be_refused):
                self.ledger.feedback.work += [work for work in self.feedback.work if work.event == event.name]

    def _note_refusals(self):
        role, activation = role_of(self.running.gee.name), self.running.lease.activation_id
        if any(role in each.gees and each.gees[role].denies == "Comment" for each in self._in_force):
            for call in self.calls.values():
                if call.activation == activation and call.event:
                    call.event.may_be_refused = True

    def attempted(self, text):
        """Returns the call that is being carried out, if any. The outbox may try again much later."""
        named = re.search(r"This is (call-\d+)", text)
        # A request for approval quotes the call, and is not the call.
        call = self.calls[named[1]] if named and " waits for " not in text else None
        if call and not call.in_force:
            call.in_force = list(self._in_force)
        return call

    def arrived(self, place, text, activation=""):
        call = self.attempted(text)
        self.tally[f"posts to the {place}"] += 1
        self.news.append(Arrival(place, text, activation, call))
        return call

    def _comment(self, item, body, by):
        if by != self.forge.login:
            return self._store_comment(item, body, by)
        self.daemon.reach_boundary()
        self.forge.check_is_up()
        comment = self._store_comment(item, body, by)
        event = self.arrived("forge", body).event
        event.comments += 1
        self.feedback.work.append(Work(event.name, item, self.clock.now(), "ignored", comment.url))
        self.daemon.reach_boundary()
        return comment

    def _label(self, item, name, by):
        self.daemon.reach_boundary()
        self.forge.check_is_up()
        if name not in self.repo.find(item).labels:
            self._store_label(item, name, by)
            running = self.running.lease.activation_id
            event = next(call.event for call in self.calls.values() if call.activation == running)
            self.feedback.work.append(Work(event.name, item, self.clock.now(), "accepted"))
        self.daemon.reach_boundary()

    # What `gee` has on record

    @property
    def queue(self):
        """By the event's name."""
        if self._queue is None:
            self._queue = self.queue_now()
        return self._queue

    def queue_now(self):
        with self.host.database.read() as connection:
            rows = connection.execute(_QUEUE).all()
        return {self.event_in(text).name: Queued(*rest) for text, *rest in rows}


_inbox, _progress = trigger_events.inbox, objectives.objective_progress
_QUEUE = (
    select(_inbox.c.event.cast(Text), _progress.c.status, activations.c.status)
    .join_from(_inbox, _progress, _progress.c.uid == _inbox.c.objective_uid)
    .outerjoin(activations, activations.c.id == _inbox.c.activation_id)
    .where(_inbox.c.event.cast(Text).contains("event-"))
)
