"""Posts from outside: webhooks, and texts from Twilio. They have no actor, so each checks its own secret."""

import hmac
import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from reconciler.actor import Actor
from reconciler.diagnostics import Forbidden, GeeError, NotFound
from reconciler.operations.home import Home
from reconciler.operations.results import View
from reconciler.operations.triggers import Fired, fire
from reconciler.resources.repos import repo_key
from reconciler.runtime.apprise_notices import TWILIO_LONGEST
from reconciler.runtime.features.comms import texting
from reconciler.runtime.notices import fitted
from reconciler.runtime.state import requests
from reconciler.runtime.state.texts import Thread
from reconciler.secrets import read_secret

_MOST_FIELDS = 200
_FORGE_SIGNATURE = "x-hub-signature-256"
# By these headers a sender says that it only tries out, or sets up, the hook.
_PINGS = {("x-github-event", "ping"), ("sentry-hook-resource", "installation")}


@dataclass(frozen=True)
class PollRequested(View):
    name: str
    repos: list[str]


@dataclass(frozen=True)
class Delivery:
    """A post to a Trigger's hook."""

    body: bytes
    token: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    """With their names in lower case."""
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
    signed_in = _signature_headers(delivery, secret)
    if not (signed_in or _same(delivery.token, secret)):
        raise Forbidden(f"the post has neither the token nor the signature of Trigger/{trigger}")
    if not _PINGS.isdisjoint(delivery.headers.items()):
        return PollRequested(trigger, [])
    # A header's name is not signed, so the body too is asked whether a forge sent it.
    from_forge = _FORGE_SIGNATURE in signed_in or (signed_in and _is_a_forges(delivery.body))
    if not (from_forge and spec.forge_events):
        return fire(home, Actor("a webhook"), trigger, delivery.body, delivery.key)
    repos = _concerned(spec.repos, delivery.body)
    with home.writer().database.write() as connection:
        requests.request_polls(connection, repos)
    return PollRequested(trigger, repos)


def _signature_headers(delivery: Delivery, secret: bytes) -> list[str]:
    """Those that hold the body's HMAC-SHA256. Each sender has its own name for the header, and its own form.

    It is in hex or base64, perhaps after a label such as `sha256=`, and perhaps in a list.
    """
    digest = hmac.digest(secret, delivery.body, "sha256")
    forms = digest.hex().encode(), b64encode(digest)
    return [
        name
        for name, value in delivery.headers.items()
        if "signature" in name or "hmac" in name
        if any(
            _same(re.sub(r"^[\w-]{1,12}=", "", given.strip()), form)
            for given in value.split(",")
            for form in forms
        )
    ]


def _is_a_forges(body: bytes) -> bool:
    try:
        return {"repository", "sender"}.issubset(json.loads(body).keys())
    except (ValueError, AttributeError, RecursionError):
        return body.startswith(b"payload=")  # A forge can send its JSON as a form.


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
    if not texting.is_signed_by_twilio(token, url, pairs, signature):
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
