"""The messages between Gees, and a person's part in them."""

from dataclasses import dataclass
from typing import Literal, TypedDict, cast, get_args

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError, NotFound
from reconciler.home.applied import AppliedGee
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_choice, check_number
from reconciler.operations.declaration import host_operation, operation
from reconciler.operations.home import Home
from reconciler.operations.results import Json, View
from reconciler.resources.kinds import Key
from reconciler.runtime.features.comms import listing
from reconciler.runtime.features.comms.briefing import arrived
from reconciler.runtime.features.comms.mailbox import Kind, Party, Reader
from reconciler.runtime.features.comms.sending import Draft, Post
from reconciler.secrets import host_masker

MessageJson = TypedDict(
    "MessageJson",
    {
        "id": str,
        "time": str,
        "type": str,
        "from": str,
        "to": str | None,
        "status": str | None,
        "reply_to": str | None,
        "unread_by": list[str],
        "text": str,
    },
)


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

    def json_form(self) -> MessageJson:
        fields = {"from" if key == "sender" else key: value for key, value in vars(self).items()}
        return cast(MessageJson, fields)


@dataclass(frozen=True)
class Messages(View):
    messages: list[Message]
    """The last of them, oldest first."""
    total: int
    skipped: list[str]
    """The places of lines that are torn, or are not gee's."""

    def json_form(self) -> list[Message]:
        return self.messages


class SentJson(TypedDict):
    id: str
    to: str | None
    acknowledgement: str | None


@dataclass(frozen=True)
class Sent(View):
    id: str
    to: str | None
    acknowledgement: str | None
    missed: list[str]
    """Why some copies were not written."""
    woken_by: Literal["daemon", "objective", "run"] | None
    """What starts the recipient: the daemon, the daemon once it has an objective, or only `gee run`."""

    def json_form(self) -> SentJson:
        return SentJson(id=self.id, to=self.to, acknowledgement=self.acknowledgement)


@dataclass(frozen=True)
class Dismissed(View):
    id: str
    gee: str
    type: str
    sender: str

    def json_form(self) -> Json:
        return self._only("id", "gee")


@operation("viewer")
def list_messages(scope: Scope, gee: str | None = None, *, tail: int = 50) -> Messages:
    """What one Gee sent and received, or everything. Nothing is marked as read."""
    check_number("tail", tail, 1)
    host, reader = scope.home.reader(), Reader()
    names = [gee] if gee else scope.names
    found = listing.list_messages(
        host, reader, None if names is None else list(map(scope.gee, sorted(names)))
    )
    last = [Message(sender=fields.pop("from"), **fields) for fields in found[-tail:]]
    return Messages(last, len(found), reader.skipped)


@operation("operator")
def send(scope: Scope, text: str, *, to: str = "", type: str = "message") -> Sent:
    """`to` is a Gee, by default the prime one, or else a broadcast's team."""
    host = scope.home.writer()
    check_choice("type of message", type, get_args(Kind))
    fleet = host.fleet()
    _check_audience(scope, type, to)
    if not to and text in fleet.gees:
        raise GeeError(f"there is no text for {text}", f'write: gee comms send {text} "TEXT"')
    post = Post(host, fleet, Party.person(host.home, scope.actor.name))
    receipt = post.send(Draft(host_masker(host.environ)(text), cast(Kind, type), to))
    message = receipt.message
    woken_by = _woken_by(fleet.gees[message.to]) if receipt.wakes else None
    return Sent(message.id, message.to or None, receipt.acknowledgement, receipt.missed, woken_by)


def _check_audience(scope: Scope, type: str, to: str) -> None:
    if scope.is_whole:
        return
    if type == "bulletin" or not to:
        scope.check_whole("a message with no named recipient")
    elif type != "broadcast":
        scope.gee(to)
    elif not (team := scope.home.fleet().stored.members.get(Key("Team", to))) or not all(
        map(scope.has, team)
    ):
        raise scope.refusal("a broadcast needs the role operator over each member of the team")


def _woken_by(gee: AppliedGee) -> Literal["daemon", "objective", "run"]:
    autonomous = gee.spec.autonomous
    return "run" if autonomous.level == "none" else "objective" if autonomous.worker_mode else "daemon"


@host_operation
def dismiss(home: Home, actor: Actor, gee: str, message: str) -> Dismissed:
    """Keep a message out of the Gee's prompt. A request is declined."""
    host = home.writer()
    fleet = host.fleet()
    applied = fleet.gee(gee)
    found = next(
        (received for received in arrived(fleet, applied, host.clock.now()) if received.id == message), None
    )
    if found is None:
        raise NotFound(f"{gee} has received no message '{message}'", "`gee comms list` shows the ids")
    Post(host, fleet, Party.gee(applied)).dismiss(found, actor.name)
    return Dismissed(found.id, applied.name, found.type, found.sender)
