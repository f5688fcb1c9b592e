"""Secrets that people have written straight into a home's files. None may reach a plan or a manifest."""

import re
from typing import Any

from reconciler.resources.secret_forms import HIDDEN, VARIABLE_REFERENCE, is_secret_name, without_secrets

_NUMERIC_SECRET = re.compile(r"(?i)(secret|passw(or)?d|passcode|(^|_)pin)$")


def masked(value: Any, path: tuple[str, ...] = ()) -> Any:
    """A live JSON value, fit to show. `path` is the keys that lead to it."""
    if isinstance(value, dict):
        return {key: masked(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [masked(item, path) for item in value]
    if type(value) is int and value > 999 and path and _NUMERIC_SECRET.search(path[-1]):
        return HIDDEN
    if not isinstance(value, str) or not value or VARIABLE_REFERENCE.fullmatch(value):
        return value
    # A server's variables and arguments hold secrets under any name.
    hidden = any(step in ("env", "args", "headers") or is_secret_name(step) for step in path)
    return HIDDEN if hidden else without_secrets(value)
