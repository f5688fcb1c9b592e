"""Handing a Trigger an event, and showing the event that set one off."""

from dataclasses import dataclass
from typing import TypedDict

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError, NotFound, suggest
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.state.trigger_events import QueuedEvent
from reconciler.secrets import host_masker
from reconciler.text import prose

LARGEST_PAYLOAD = queue.LARGEST_PAYLOAD


class FiredJson(TypedDict):
    name: str
    objective: str | None
    duplicate: bool


@dataclass(frozen=True)
class Fired(View):
    trigger: str
    objective: str | None
    """None for a duplicate of an event that is no longer kept."""
    duplicate: bool

    def json_form(self) -> FiredJson:
        return FiredJson(name=self.trigger, objective=self.objective, duplicate=self.duplicate)


@dataclass(frozen=True)
class Quote(View):
    """Text from outside, such as an issue's title and body."""

    author: str
    fields: dict[str, str]


@dataclass(frozen=True)
class Cause(View):
    """What set off a Trigger."""

    title: str
    url: str | None
    quotes: list[Quote]


@host_operation
def fire(home: Home, actor: Actor, trigger: str, payload: bytes | str, key: str | None = None) -> Fired:
    """An event counts once: by its key or, without one, by its payload for five minutes."""
    text = _as_text(payload.encode(errors="replace") if isinstance(payload, str) else payload)
    host = home.writer()
    fleet, now, name = host.fleet(), host.clock.now(), trigger.removeprefix("Trigger/")
    triggers = fleet.stored.triggers
    if name not in triggers:
        raise NotFound(
            f"there is no Trigger '{name}'", suggest(name, triggers, "`gee get triggers` lists them")
        )
    if "webhook" not in triggers[name].event:
        raise GeeError(f"Trigger/{name} takes its events from the forge", "add `webhook` to its `event`")
    text = host_masker(host.environ)(text)
    with host.database.write() as connection:
        objective, is_new = queue.add_webhook(connection, fleet, name, text, key, actor.name, now)
    return Fired(name, objective, not is_new)


def _as_text(payload: bytes) -> str:
    if len(payload) > LARGEST_PAYLOAD:
        raise GeeError("the payload is over 1 MiB", "send a summary, and say where the rest is")
    try:
        text = prose(payload.decode("utf-8-sig"))
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise GeeError("the payload is not UTF-8 text", "send JSON or plain text, saved as UTF-8")
    return text


def cause_of(home: Home, entry: QueuedEvent | None) -> Cause | None:
    if entry is None or not entry.event["quotes"]:  # A child of an Objective has none.
        return None
    event, mask = Event.model_validate(entry.event), host_masker(home.environ)
    quotes = [
        Quote(quote.author, {name: mask(text) for name, text in quote.fields.items()})
        for quote in event.quotes
    ]
    return Cause(
        event.title, next((quote.fields["url"] for quote in quotes if "url" in quote.fields), None), quotes
    )
