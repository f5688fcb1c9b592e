"""Sending: append to the files, then ask for the recipient to be woken."""

import secrets
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.diagnostics import Conflict, Forbidden, GeeError, NotFound, suggest
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resources.kinds import Key
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.comms.mailbox import (
    BULLETIN,
    DIRECT,
    INBOX,
    MAX_CHARACTERS,
    OUTBOX,
    Answer,
    Kind,
    Message,
    Party,
    Reader,
    answers,
    is_closed,
    note_post,
)
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.limits import limits_of
from reconciler.runtime.state import activations, events, wakeups
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.payloads import ActivationStarted
from reconciler.text import count, listing, shorten

_OCCASIONS = {
    "chat": "a conversation with a person",
    "message": "earlier messages",
    "review": "feedback on a pull request",
}


class Draft(NamedTuple):
    text: str
    type: Kind = "message"
    to: str = ""
    reply_to: str | None = None
    status: Answer | None = None
    id: str = ""


@dataclass
class Receipt:
    message: Message
    missed: list[str] = field(default_factory=list)
    """Why some copies were not written."""
    wakes: bool = False
    acknowledgement: str | None = None


@dataclass(frozen=True)
class Post:
    host: Host
    fleet: AppliedFleet
    sender: Party

    def recipients(self, draft: Draft) -> list[Party]:
        """Raises unless the draft can be sent. It changes nothing."""
        _check(draft)
        if draft.type == "bulletin":
            return []
        if draft.type == "broadcast":
            return [Party.gee(self.fleet.gees[name]) for name in self._audience(draft.to)]
        recipient = self._author_of(draft) if draft.reply_to else Party.gee(self._addressee(draft.to))
        if recipient.uid == self.sender.uid:
            raise GeeError("the sender and the recipient are the same", "name another Gee")
        return [recipient]

    def send(self, draft: Draft, hops: int = 0) -> Receipt:
        recipients = self.recipients(draft)
        direct = draft.type in DIRECT
        receipt = Receipt(self._written(draft._replace(to=recipients[0].name) if direct else draft))
        places = [
            *((recipient.folder, INBOX) for recipient in recipients if direct),
            (self.sender.folder, BULLETIN if draft.type == "bulletin" else OUTBOX),
            *((recipient.folder, INBOX) for recipient in recipients if not direct),
        ]
        (folder, name), *copies = places
        if draft.type == "bulletin" and self.sender.uid:
            note_post(self.host.home, self.sender.uid)
        folder.append(name, receipt.message.line())
        for folder, name in copies:
            try:
                folder.append(name, receipt.message.line())
            except GeeError as error:
                receipt.missed.append(error.message)
        # An acceptance calls for nothing yet, and waking costs money.
        if direct and recipients[0].uid and draft.status != "accepted":
            self._rouse(self.fleet.gees[recipients[0].name], receipt, hops)
        return receipt

    def dismiss(self, received: Message, by: str) -> None:
        """Keep a message out of every later prompt. The sender of a request learns that it is declined."""
        draft = Draft(f"Dismissed by {by}.", reply_to=received.id, status="declined")
        if received.type == "request":
            self.send(draft)
        else:
            self.sender.folder.append(OUTBOX, self._written(draft, automatic=True).line())

    def _written(self, draft: Draft, *, automatic: bool = False) -> Message:
        author = {"from": self.sender.name, "from_uid": self.sender.uid, "automatic": automatic}
        stamp = {"id": draft.id or secrets.token_hex(6), "time": self.host.clock.now()}
        text = draft.text.strip().encode(errors="replace").decode()
        return Message.model_validate({**draft._asdict(), **author, **stamp, "text": text})

    def _rouse(self, gee: AppliedGee, receipt: Receipt, hops: int) -> None:
        with self.host.database.write() as connection:
            now = self.host.clock.now()
            receipt.wakes = wakeups.request(connection, gee.uid, wakeups.MESSAGE, now, hops=hops)
            receipt.acknowledgement = _acknowledgement(connection, self.fleet, gee, now)
        if receipt.acknowledgement:
            reply = Draft(receipt.acknowledgement, to=self.sender.name, reply_to=receipt.message.id)
            line = Post(self.host, self.fleet, Party.gee(gee))._written(reply, automatic=True).line()
            try:
                self.sender.folder.append(INBOX, line)
                Party.gee(gee).folder.append(OUTBOX, line)
            except GeeError as error:
                receipt.missed.append(error.message)

    def _addressee(self, name: str) -> AppliedGee:
        if name:
            return self.fleet.gee(name)
        prime = next((gee for gee in self.fleet.gees.values() if gee.spec.is_prime), None)
        if prime is None:
            raise GeeError("no recipient is named, and no Gee has `is_prime`", "name the recipient")
        return prime

    def _audience(self, team: str) -> list[str]:
        """A Gee reaches its own teams. A person reaches any team, or everyone."""
        members = self.fleet.stored.members
        if self.sender.uid:
            gee = self.fleet.gees[self.sender.name]
            teams, names = list(gee.spec.teams), self.fleet.siblings(gee)
        else:
            teams, names = [key.name for key in members if key.kind == "Team"], list(self.fleet.gees)
        if team:
            if team not in teams:
                remedy = suggest(team, teams, f"the teams to choose from: {listing(teams) or 'none'}")
                raise Forbidden(f"{self.sender.name} cannot broadcast to a team '{team}'", remedy)
            names = [name for name in members[Key("Team", team)] if name != self.sender.name]
        if not names:
            raise GeeError("this broadcast would reach no one", "send a message or a bulletin")
        return names

    def _author_of(self, draft: Draft) -> Party:
        reader, folder = Reader(), self.sender.folder
        original = next(
            (received for received in reader.read(folder, INBOX) if received.id == draft.reply_to), None
        )
        if original is None:
            raise NotFound(f"the inbox of {self.sender.name} has no message '{draft.reply_to}'")
        if draft.status and original.type != "request":
            raise GeeError(f"{original.id} is a {original.type}, and only a request has a status")
        statuses = answers(reader.read(folder, OUTBOX))
        if draft.status and is_closed(original, statuses):
            raise Conflict(f"request {original.id} is already {statuses[original.id]}")
        author = Party.person(self.host.home, original.sender)
        if original.sender_uid:
            gee = find_by_uid(self.fleet, original.sender_uid, original.sender)
            author = Party.gee(gee) if gee else author  # So that a removed Gee's request can be closed.
        if draft.to and draft.to not in (author.name, original.sender):
            raise GeeError(f"{original.id} came from {author.name}, so its reply cannot go to {draft.to}")
        return author


def _check(draft: Draft) -> None:
    if not draft.text.strip():
        raise GeeError("the message is empty")
    if len(draft.text) > MAX_CHARACTERS:
        raise GeeError(f"the message has {len(draft.text):,} characters", f"the most is {MAX_CHARACTERS:,}")
    if draft.status and not draft.reply_to:
        raise GeeError("a status needs reply_to, the id of the request")
    if draft.reply_to and draft.type != "message":
        raise GeeError(f"a reply is a message, not a {draft.type}")
    if draft.type == "bulletin" and draft.to:
        raise GeeError("a bulletin is for everyone", "leave out the recipient")


def _acknowledgement(
    connection: Connection, fleet: AppliedFleet, gee: AppliedGee, now: datetime
) -> str | None:
    busy = gee.spec.autonomous.orchestrator_mode and activations.open_for(connection, gee.uid)
    if not busy:
        return None
    if busy.status == "waiting":
        outlook = "I am waiting for a person's approval"
    else:
        most = limits_of(gee.spec).max_seconds_per_activation
        outlook = f"I stop after {count(-(-most // 60), 'minute')} of work at the latest"
    return (
        f"Received at {stamp(now)}. Since {stamp(busy.started_at)} I have been working on "
        f"{_work(connection, fleet, gee, busy)}, with {count(busy.actions, 'action')} so far. "
        f"{outlook}, and will read your message in my next activation."
    )


def _work(connection: Connection, fleet: AppliedFleet, gee: AppliedGee, busy: Activation) -> str:
    if busy.trigger in _OCCASIONS:
        return _OCCASIONS[busy.trigger]
    trail = events.find(connection, activation_id=busy.id)
    if task := next((start.message for event in trail if (start := event.payload(ActivationStarted))), None):
        return f'the task "{shorten(" ".join(task.split()), 200)}"'
    if mine := objectives.open_for(connection, fleet, gee):
        return f'the objective "{mine[0].spec.title}"'
    return "my heartbeat checklist"
