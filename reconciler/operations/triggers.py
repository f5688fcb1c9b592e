"""Handing a Trigger an event from outside: from a person, or from a webhook that holds its secret."""

import hmac
import json
from collections.abc import Sequence
from dataclasses import dataclass

from reconciler.actor import Actor
from reconciler.diagnostics import Forbidden, GeeError, NotFound, suggest
from reconciler.operations.home import Home
from reconciler.operations.views import Fired, PollRequested
from reconciler.resources.repos import repo_key
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.state import requests
from reconciler.secrets import host_masker, read_secret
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


@dataclass(frozen=True)
class Delivery:
    """A post to a Trigger's hook."""

    body: bytes
    token: str = ""
    signature: str = ""
    """`sha256=` and the HMAC of the body, as GitHub and Gitea send it."""
    key: str | None = None


def deliver(home: Home, trigger: str, delivery: Delivery) -> Fired | PollRequested:
    """What a forge posts is never believed. It only has a daemon look at the repository sooner."""
    try:
        spec = home.fleet().stored.triggers.get(trigger)
        if spec is None or spec.secret is None:
            raise NotFound("there is no such Trigger with a `secret`")
        secret = read_secret(spec.secret.secret, home.environ).encode(errors="replace")
    except GeeError as error:  # Whatever keeps the sender from being checked is a refusal.
        raise Forbidden(error.message, error.diagnostics[0].remedy) from None
    signed = _same(
        delivery.signature, b"sha256=" + hmac.digest(secret, delivery.body, "sha256").hex().encode()
    )
    if not (signed or _same(delivery.token, secret)):
        raise Forbidden(f"the post has neither the token nor the signature of Trigger/{trigger}")
    if not (signed and spec.forge_events):
        return fire(home, Actor("a webhook"), trigger, delivery.body, delivery.key)
    repos = _concerned(spec.repos, delivery.body)
    with home.writer().database.write() as connection:
        requests.request_polls(connection, repos)
    return PollRequested(trigger, repos)


def _same(given: str, expected: bytes) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected)


def _concerned(repos: Sequence[str], body: bytes) -> list[str]:
    """The repository that the post names, or all of them if that cannot be told."""
    try:
        name = json.loads(body)["repository"]["full_name"].lower()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return list(repos)
    return [url for url in repos if repo_key(url).lower().endswith(f"/{name}")]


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
