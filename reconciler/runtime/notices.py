"""Posts to the Fleet's `notify` webhooks, in a form that Slack accepts."""

import html
import logging
import time
from collections.abc import Mapping
from typing import NamedTuple

import httpx2

from reconciler.diagnostics import GeeError
from reconciler.resources.specs import Event, FleetSpec
from reconciler.secrets import host_masker, read_secret
from reconciler.text import shorten, visible_lines

MAX_TEXT = 3000
_TIMEOUT_SECONDS = 10
_ATTEMPTS = 3
# With these a server says that it did not take the post, so another cannot double it.
_BUSY = (429, 503)

# It names each address that it calls, once ANTHROPIC_LOG turns it on, and a webhook's is a secret.
logging.getLogger("httpx2").disabled = True


class Sent(NamedTuple):
    delivered: int
    problems: list[str]


def notify(settings: FleetSpec, environ: Mapping[str, str], event: Event, text: str, **fields: str) -> Sent:
    """Tell each webhook that wants this event. A webhook that fails is reported, and stops nothing."""
    secrets = sorted({hook.url.secret for hook in settings.notify if event in hook.events})
    if not secrets:
        return Sent(0, [])
    shown = shorten(visible_lines(host_masker(environ)(text)), MAX_TEXT)
    # Escaped and without markup, a model's text can neither mention a channel nor disguise a link.
    payload = {"text": html.escape(shown, quote=False), "mrkdwn": False, "event": event, **fields}
    outcomes = {secret: _post(secret, environ, payload) for secret in secrets}
    problems = [f"the webhook in secret '{secret}': {fault}" for secret, fault in outcomes.items() if fault]
    return Sent(len(secrets) - len(problems), problems)


def _post(secret: str, environ: Mapping[str, str], payload: Mapping[str, object]) -> str | None:
    """What went wrong, in words that never hold the address."""
    try:
        status = _status_of(read_secret(secret, environ).strip(), payload)
    except GeeError as error:
        return error.message
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError):
        return "it is not an http or https address"
    except httpx2.HTTPError as error:
        return f"no answer ({type(error).__name__})"
    return None if httpx2.codes.is_success(status) else f"it answered {status}"


def _status_of(address: str, payload: Mapping[str, object], attempts: int = _ATTEMPTS) -> int:
    """The answer's body is not read, since it may never end."""
    with httpx2.stream("POST", address, json=payload, timeout=_TIMEOUT_SECONDS) as response:
        status, asked = response.status_code, response.headers.get("retry-after", "")
    if status not in _BUSY or attempts == 1:
        return status
    time.sleep(min(float(asked), _TIMEOUT_SECONDS) if asked.isdecimal() else 1)
    return _status_of(address, payload, attempts - 1)
