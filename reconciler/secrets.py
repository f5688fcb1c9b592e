"""Secrets that the host supplies, and hiding them in text."""

import base64
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from reconciler.diagnostics import GeeError
from reconciler.text import prose

MASK = "[masked]"
_HOST_SECRETS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "GEE_FORGE_TOKEN",
    "GITHUB_TOKEN",
    "GEE_DATABASE_URL",
)
# Hiding "1" or "}" wherever it stands would ruin every result, and the gaps would give it away.
_SHORTEST = 4
_SHORTEST_PART = 8


def read_secret(name: str, environ: Mapping[str, str]) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise GeeError(f"'{name}' is not the name of a secret", "use letters, digits and hyphens")
    variable = "GEE_SECRET_" + name.upper().replace("-", "_")
    value = environ.get(variable, "")
    if folder := environ.get("GEE_SECRETS_DIR"):
        try:
            with suppress(FileNotFoundError):
                value = Path(folder, name).expanduser().read_text(encoding="utf-8")
        except (OSError, UnicodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise GeeError(f"cannot read the secret '{name}' in {folder}: {reason}") from None
    value = prose(value)
    if not value or "\0" in value:
        fault = "holds a NUL character" if value else "has no value on this host"
        raise GeeError(f"the secret '{name}' {fault}", f"set {variable}, or write $GEE_SECRETS_DIR/{name}")
    return value


def _spellings(value: str) -> Iterator[str]:
    yield from (value, value.strip(), json.dumps(value)[1:-1])
    data = value.encode(errors="surrogateescape")
    yield from (quote(data, safe=""), quote(data), quote_plus(data))
    parts = [line.strip() for line in value.splitlines()]
    # In base64, the text depends on where the value starts, and its ends depend on its neighbours.
    for offset in range(3):
        whole = data[offset : len(data) - (len(data) - offset) % 3]
        parts.append(base64.b64encode(whole).decode())
    yield from (part for part in parts if len(part) >= _SHORTEST_PART)


class Masker:
    """Hides values as they are, line by line, and as JSON, URLs and base64 spell them."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._hidden: list[str] = []
        self.add(*values)

    def add(self, *values: str) -> None:
        new = (one for value in values if len(value.strip()) >= _SHORTEST for one in _spellings(value))
        self._hidden = sorted({*self._hidden, *new}, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        present = [re.escape(hidden) for hidden in self._hidden if hidden in text]
        return re.sub("|".join(present), MASK, text) if present else text


def is_host_secret(variable: str) -> bool:
    return variable in _HOST_SECRETS or variable.startswith("GEE_SECRET_")


def host_masker(environ: Mapping[str, str]) -> Masker:
    """Of every secret that the host has, whichever Gee it is for."""
    return Masker([*(value for name, value in environ.items() if is_host_secret(name)), *_filed(environ)])


def _filed(environ: Mapping[str, str]) -> Iterator[str]:
    """One that cannot be read is reported to whoever needs its value."""
    if folder := environ.get("GEE_SECRETS_DIR"):
        for path in filter(os.path.isfile, Path(folder).expanduser().glob("*")):
            with suppress(GeeError):
                yield read_secret(path.name, environ)


# A database's user may well be called "user", and a conversation must survive that.
_FRAME = frozenset({"role", "type", "id", "call_id", "tool_use_id", "name", "provider"})


def masked(value: Any, mask: Callable[[str], str], *, ours: bool = True) -> Any:
    """Keys and framing are left alone where they are ours, which is everywhere but in a tool's input."""
    if isinstance(value, list | tuple):
        return [masked(item, mask, ours=ours) for item in value]
    if not isinstance(value, dict):
        return mask(value) if isinstance(value, str) else value
    if not ours:
        return {mask(key): masked(item, mask, ours=False) for key, item in value.items()}
    return {
        key: item if key in _FRAME and isinstance(item, str) else masked(item, mask, ours=key != "input")
        for key, item in value.items()
    }
