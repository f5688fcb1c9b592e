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
            messages |= {one.id: one for found in files.values() for one in found}
            if party.uid and files[INBOX]:
                shown, given = receipts.shown(connection, party.uid), answers(files[OUTBOX])
                for one in files[INBOX]:
                    if not (one.automatic or shown.get(one.id) or is_closed(one, given)):
                        unread_by.setdefault(one.id, []).append(party.name)
    ordered = sorted(messages.values(), key=lambda one: one.time)
    statuses = answers(ordered)
    return [
        {
            "id": one.id,
            "time": stamp(one.time),
            "type": one.type,
            "from": one.sender,
            "to": one.to or None,
            "status": statuses.get(one.id, "pending") if one.type == "request" else one.status,
            "reply_to": one.reply_to,
            "unread_by": unread_by.get(one.id, []),
            "text": one.text,
        }
        for one in ordered
    ]
