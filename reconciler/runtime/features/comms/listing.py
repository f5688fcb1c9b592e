"""Messages as people see them."""

from typing import Any

from reconciler.home.applied import AppliedGee
from reconciler.layout.paths import COMMS_FILES
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.comms.mailbox import (
    INBOX,
    OUTBOX,
    Message,
    Party,
    Reader,
    answers,
    is_closed,
)
from reconciler.runtime.host import Host
from reconciler.runtime.state import receipts


def list_messages(host: Host, reader: Reader, gees: list[AppliedGee] | None) -> list[dict[str, Any]]:
    """What these Gees sent and received, or everything; oldest first."""
    everyone = [*map(Party.gee, host.fleet().gees.values() if gees is None else gees)]
    if gees is None:
        everyone.append(Party.person(host.home))
    messages: dict[str, Message] = {}
    unread_by: dict[str, list[str]] = {}
    with host.database.read() as connection:
        for party in everyone:
            files = {name: reader.read(party.folder, name) for name in COMMS_FILES}
            messages |= {message.id: message for found in files.values() for message in found}
            if party.uid and files[INBOX]:
                shown, given = receipts.shown(connection, party.uid), answers(files[OUTBOX])
                for message in files[INBOX]:
                    if not (message.automatic or shown.get(message.id) or is_closed(message, given)):
                        unread_by.setdefault(message.id, []).append(party.name)
    ordered = sorted(messages.values(), key=lambda message: message.time)
    statuses = answers(ordered)
    return [
        {
            "id": message.id,
            "time": stamp(message.time),
            "type": message.type,
            "from": message.sender,
            "to": message.to or None,
            "status": statuses.get(message.id, "pending") if message.type == "request" else message.status,
            "reply_to": message.reply_to,
            "unread_by": unread_by.get(message.id, []),
            "text": message.text,
        }
        for message in ordered
    ]
