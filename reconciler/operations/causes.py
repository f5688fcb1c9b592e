"""The event that an activation or an objective is for, as a person is shown it."""

from reconciler.operations.home import Home
from reconciler.operations.views import Cause, Quote
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.state.trigger_events import QueuedEvent
from reconciler.secrets import host_masker


def cause_of(home: Home, entry: QueuedEvent | None) -> Cause | None:
    if entry is None:
        return None
    event, mask = Event.model_validate(entry.event), host_masker(home.environ)
    quotes = [
        Quote(one.author, {name: mask(text) for name, text in one.fields.items()}) for one in event.quotes
    ]
    return Cause(
        event.title, next((one.fields["url"] for one in quotes if "url" in one.fields), None), quotes
    )
