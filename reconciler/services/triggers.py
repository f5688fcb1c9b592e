"""Handing a Trigger an event from outside the forge."""

from reconciler.actor import Actor
from reconciler.diagnostics import GeeError, NotFound, suggest
from reconciler.runtime.features.triggers import queue
from reconciler.secrets import host_masker
from reconciler.services.home import Home
from reconciler.services.views import Fired
from reconciler.text import prose

LARGEST_PAYLOAD = queue.LARGEST_PAYLOAD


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
