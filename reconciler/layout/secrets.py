"""Secrets that people have written straight into a home's files. None may reach a plan or a manifest."""

import re
from typing import Any

from reconciler.resources.repos import URL_CREDENTIALS

HIDDEN = "(hidden)"
VARIABLE_REFERENCE = re.compile(r"\$\{\w+\}")
_SECRET_NAME = re.compile(
    r"(?i)secret|pass(w|phrase)|credential|authoriz|cookie|webhook|bearer|connection[_-]?string"
    r"|(api|access|private|signing)[_-]?key|(token|key|auth|pass|pwd|jwt|dsn)([_-]?\d+)?$|^(token|auth)[_-]"
)
_NUMERIC_SECRET = re.compile(r"(?i)(secret|passw(or)?d|passcode|(^|_)pin)$")
_SECRET_VALUE = re.compile(
    r"\b(sk-[\w-]{16,}|[sr]k_(live|test)_\w{10,}|gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}"
    r"|xox[abprs]-[\w-]{10,}|AKIA[0-9A-Z]{16}|AIza[\w-]{30,})"
    r"|(?<=Bearer )[\w.~+/=-]{16,}|(?<=hooks\.slack\.com/services/)\S+"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(-----END [A-Z ]*-----)?"
    r"|(?<![\w-])eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}"
)
# As in a script, a header or a URL's query. The digit tells a value from the name of a variable.
_ASSIGNED_SECRET = re.compile(
    r"(?i)((?:secret|passw(?:or)?d|token|(?:api|access|secret)[_-]?key)[\"']?[ \t]{0,8}[=:][ \t]{0,8}[\"']?)"
    r"(?=[a-z_+/~-]{0,200}\d)[\w+/~-]{8,}+={0,2}(?![(\[]|\.\w+\()"
)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def without_secrets(text: str) -> str:
    """The text, less whatever has the form of a well-known token, or of a password being given."""
    text = _SECRET_VALUE.sub(HIDDEN, URL_CREDENTIALS.sub(HIDDEN + "@", text))
    return _ASSIGNED_SECRET.sub(rf"\1{HIDDEN}", text)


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
