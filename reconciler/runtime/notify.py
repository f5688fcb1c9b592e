"""Posts to the Fleet's `notify` webhooks, in a form that Slack accepts."""

import html
from collections.abc import Mapping
from typing import NamedTuple

import httpx2

from reconciler.diagnostics import GeeError
from reconciler.resources.specs import Event, FleetSpec
from reconciler.runtime.workspace.secrets import host_masker, read_secret
from reconciler.text import shorten, visible_lines

MAX_TEXT = 3000
_TIMEOUT_SECONDS = 10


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
        response = httpx2.post(read_secret(secret, environ).strip(), json=payload, timeout=_TIMEOUT_SECONDS)
    except GeeError as error:
        return error.message
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
        return "it is not an http or https address"
    except httpx2.HTTPError as error:
        return f"no answer ({type(error).__name__})"
    return None if response.is_success else f"it answered {response.status_code}"
