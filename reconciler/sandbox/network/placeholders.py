"""Credentials that are bound to hosts. The sandbox has a placeholder, which the proxy swaps for the value."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress

# Hiding a value that may be an ordinary word would damage downloads, and show the Gee which word it is.
_NEVER_BY_CHANCE = 16


def placeholder(gee_uid: str, secret: str) -> str:
    """The same at each activation, since a setup may write it into a file. It opens nothing by itself."""
    return "gee-placeholder-" + hashlib.sha256(f"{gee_uid}/{secret}".encode()).hexdigest()[:24]


class Swap:
    """For one request, and the reply to it."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {name.encode(): value.encode() for name, value in values.items()}
        self._hidden = {value for value in self._values.values() if len(value) >= _NEVER_BY_CHANCE}
        self._held = b""

    def header(self, value: bytes) -> bytes:
        scheme, _, encoded = value.partition(b" ")
        if scheme.lower() == b"basic":
            with suppress(ValueError):
                login = b64decode(encoded.strip(), validate=True)
                if (filled := self._filled(login)) != login:
                    self._hidden.add(b64encode(filled))
                    return scheme + b" " + b64encode(filled)
        return self._filled(value)

    def _filled(self, text: bytes) -> bytes:
        for stand_in, value in self._values.items():
            text = text.replace(stand_in, value)
        return text

    def hide(self, text: bytes) -> bytes:
        """For a server that repeats what it was sent. The length stays, so Content-Length is still right."""
        for value in self._hidden:
            text = text.replace(value, b"*" * len(value))
        return text

    def hide_in_stream(self, chunk: bytes) -> bytes:
        """It holds back an ending that might be the start of a value, until `rest` or the next chunk."""
        text = self.hide(self._held + chunk)
        starts = (
            size for value in self._hidden for size in range(1, len(value)) if text.endswith(value[:size])
        )
        cut = len(text) - max(starts, default=0)
        self._held = text[cut:]
        return text[:cut]

    def rest(self) -> bytes:
        return self._held
