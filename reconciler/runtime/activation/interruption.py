"""What an activation is told of the one before it, if that broke off, so that it need not do it all again."""

import json
from itertools import takewhile

from reconciler.home.applied import AppliedGee
from reconciler.runtime.host import Host
from reconciler.runtime.state import activations, events
from reconciler.text import shorten

MOST_CALLS = 30
_MOST_ACTIVATIONS = 10
_ADVICE = (
    "Your last activation broke off after the calls below, one to a line as JSON. The last may or may not "
    "have taken effect. Check what was done before you do any of it again."
)


def left_unfinished(host: Host, gee: AppliedGee) -> str:
    with host.database.read() as connection:
        ended = (one for one in activations.recent(connection, gee.uid, _MOST_ACTIVATIONS) if one.ended_at)
        broken = list(takewhile(lambda one: one.status in ("interrupted", "failed"), ended))
        trail = [event for one in reversed(broken) for event in events.find(connection, activation_id=one.id)]
    calls = [
        json.dumps(shorten(event.summary, 300), ensure_ascii=False) for event in trail if event.kind == "call"
    ]
    return "\n".join([f"{_ADVICE}\n", *calls[-MOST_CALLS:]]) if calls else ""
