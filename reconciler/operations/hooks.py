"""Posts from outside: webhooks, and texts from Twilio. They have no actor, so each checks its own secret."""

import hmac
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl

from reconciler.actor import Actor
from reconciler.diagnostics import Forbidden, GeeError, NotFound
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.operations.triggers import Fired, fire
from reconciler.resources.repos import repo_key
from reconciler.runtime.apprise_notices import TWILIO_LONGEST
from reconciler.runtime.features.comms import texting, twilio
from reconciler.runtime.notices import fitted
from reconciler.runtime.state import requests
from reconciler.runtime.state.texts import Thread
from reconciler.secrets import read_secret

_MOST_FIELDS = 200


@dataclass(frozen=True)
class PollRequested(View):
    name: str
    repos: list[str]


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


def receive_text(home: Home, url: str, body: bytes, signature: str) -> str:
    """`url` is the one that Twilio posted to. Returns what to text back at once, if anything."""
    try:
        if not (sms := home.fleet().settings.sms):
            raise NotFound("the Fleet has no `sms`")
        token = read_secret(sms.auth_token.secret, home.environ).strip()
        pairs = parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=_MOST_FIELDS)
    except GeeError as error:  # Whatever keeps the sender from being checked is a refusal.
        raise Forbidden(error.message) from None
    except ValueError:
        raise Forbidden("the post is not one of Twilio's forms") from None
    if not twilio.is_signed(token, url, pairs, signature):
        raise Forbidden(f"it is not signed for {url} with the Fleet's `sms.auth_token`")
    fields = dict(pairs)
    thread = Thread(*(fields.get(name, "") for name in ("AccountSid", "From", "To")))
    if thread.sender not in sms.senders:
        raise Forbidden(f"{thread.sender} is not among the Fleet's `sms.senders`")
    if not re.fullmatch("[A-Za-z0-9]{1,64}", sid := fields.get("MessageSid", "")):
        raise Forbidden("it has no MessageSid")
    if not (text := fields.get("Body", "").replace("\0", "").strip()):
        return "Only words reach a Gee, and this text had none."
    try:
        return fitted(texting.receive(home.writer(), sid, thread, text), TWILIO_LONGEST)
    except NotFound as error:
        return f"Sorry, {error.message}: {error.diagnostics[0].remedy}."
