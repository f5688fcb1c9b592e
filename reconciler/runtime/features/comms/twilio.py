"""Twilio's side of a text: the signature on one that comes in, and sending one out."""

import hmac
from base64 import b64encode
from collections.abc import Mapping, Sequence
from urllib.parse import quote

import httpx2

from reconciler.diagnostics import Unavailable
from reconciler.runtime.state.texts import Thread
from reconciler.text import shorten

# Twilio takes 1,600 UTF-16 units.
_LONGEST = 1600


def is_signed(token: str, url: str, fields: Sequence[tuple[str, str]], signature: str) -> bool:
    signed = url + "".join(name + value for name, value in sorted(set(fields)))
    expected = b64encode(hmac.digest(token.encode(), signed.encode(errors="replace"), "sha1"))
    return hmac.compare_digest(expected, signature.encode(errors="replace"))


def fitted(text: str) -> str:
    text = shorten(text.encode(errors="replace").decode(), _LONGEST)
    while len(text.encode("utf-16-le")) > 2 * _LONGEST:
        text = shorten(text, len(text) - 10)
    return text


def send(thread: Thread, token: str, text: str, environ: Mapping[str, str]) -> None:
    """One attempt, since a second could double it."""
    api = environ.get("GEE_TWILIO_URL", "").strip().rstrip("/") or "https://api.twilio.com"
    url = f"{api}/2010-04-01/Accounts/{quote(thread.account, safe='')}/Messages.json"
    form = {"From": thread.number, "To": thread.sender, "Body": fitted(text)}
    try:
        answer = httpx2.post(url, data=form, auth=(thread.account, token), timeout=15)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unavailable(f"Twilio gave no answer ({type(error).__name__})") from None
    if not answer.is_success:
        raise Unavailable(
            f"Twilio answered {answer.status_code}: {shorten(' '.join(answer.text.split()), 300)}"
        )
