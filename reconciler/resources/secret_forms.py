"""Telling a secret by its name or its form."""

import re
from collections.abc import Sequence
from itertools import pairwise

from reconciler.resources.repos import URL_CREDENTIALS

HIDDEN = "(hidden)"
VARIABLE_REFERENCE = re.compile(r"\$\{\w+\}")
_SECRET_NAME = re.compile(
    r"(?i)secret|pass(w|phrase)|credential|authoriz|cookie|webhook|bearer|connection[_-]?string"
    r"|(api|access|private|signing)[_-]?key|(token|key|auth|pass|pwd|jwt|dsn)([_-]?\d+)?$|^(token|auth)[_-]"
)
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
# Named like a secret, but what follows is not its value: `docker run -e TOKEN`, `--no-auth`, `@acme/secrets`.
_TAKES_NO_VALUE = re.compile(r"(?<!\S)((-e|--env) \w+|--no-[\w-]+|@[\w.-]+/[\w.@-]+)(?!\S)")


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def without_secrets(text: str) -> str:
    """The text, less whatever has the form of a well-known token, or of a password being given."""
    text = _SECRET_VALUE.sub(HIDDEN, URL_CREDENTIALS.sub(HIDDEN + "@", text))
    return _ASSIGNED_SECRET.sub(rf"\1{HIDDEN}", text)


def has_secret_argument(given: Sequence[str]) -> bool:
    """For a command line, or a URL."""
    words = re.split(r"[=\s]+", _TAKES_NO_VALUE.sub("-", " ".join(given)))
    return any(without_secrets(argument) != argument for argument in given) or any(
        is_secret_name(flag.strip("-:").rpartition("?")[2]) and not VARIABLE_REFERENCE.fullmatch(value)
        for flag, value in pairwise(words)
    )
