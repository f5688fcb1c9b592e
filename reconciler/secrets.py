"""Secrets that the host supplies, and hiding them in text."""

import os
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.masking import Masker
from reconciler.settings import SECRET_PREFIX, VARIABLES, HostSettings, secret_variable
from reconciler.text import prose

_HOST_SECRETS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "GEMINI_API_KEY",
    "OPENROUTER_API_KEY",
    "OPENAI_API_KEY",
    *(name for name, variable in VARIABLES.items() if variable.secret),
)


def read_secret(name: str, environ: Mapping[str, str]) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise GeeError(f"'{name}' is not the name of a secret", "use letters, digits and hyphens")
    variable = secret_variable(name)
    value = environ.get(variable, "")
    if folder := HostSettings(environ).secrets_dir:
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


def is_host_secret(variable: str) -> bool:
    return variable in _HOST_SECRETS or variable.startswith(SECRET_PREFIX)


_obtained: deque[str] = deque(maxlen=16)


def note_host_secret(value: str) -> None:
    """One that the process got while it ran, such as a renewed token. Later maskers hide it."""
    if value not in tuple(_obtained):
        _obtained.append(value)


def host_masker(environ: Mapping[str, str]) -> Masker:
    """Of every secret that the host has, whichever Gee it is for."""
    return Masker([*(value for name, value in environ.items() if is_host_secret(name)), *_filed(environ)])


def _filed(environ: Mapping[str, str]) -> Iterator[str]:
    """One that cannot be read is reported to whoever needs its value."""
    yield from tuple(_obtained)
    if token_file := HostSettings(environ).forge_token_file.strip():
        with suppress(OSError, UnicodeError):
            yield Path(token_file).expanduser().read_text(encoding="utf-8-sig")
    if folder := HostSettings(environ).secrets_dir:
        for path in filter(os.path.isfile, Path(folder).expanduser().glob("*")):
            with suppress(GeeError):
                yield read_secret(path.name, environ)
