"""Twilio's signature on a text that comes in."""

import hmac
from base64 import b64encode
from collections.abc import Sequence


def is_signed(token: str, url: str, fields: Sequence[tuple[str, str]], signature: str) -> bool:
    signed = url + "".join(name + value for name, value in sorted(set(fields)))
    expected = b64encode(hmac.digest(token.encode(), signed.encode(errors="replace"), "sha1"))
    return hmac.compare_digest(expected, signature.encode(errors="replace"))
