"""The variables that a Gee's processes are given: plain ones, and credentials."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from reconciler.resources.base import Secret, Variable, by_key
from reconciler.resources.hosts import Hosts

CREDENTIAL_REFERENCE = re.compile(r"\$\{(\w+)\}")
# These would change which programs run, what git does, or where traffic goes.
_RESERVED = re.compile(
    r"PATH|HOME|BASH_ENV|(LD|DYLD|GIT)_\w*|(?i:(HTTPS?|ALL|NO|NPM_CONFIG(_HTTPS)?)_PROXY)|NODE_USE_ENV_PROXY"
)


class Credential(Secret):
    """A secret that a Gee uses."""

    hosts: Hosts | None = Field(
        default=None,
        description="Keep it out of the sandbox: the proxy adds it to requests for these hosts alone.",
    )

    def __str__(self) -> str:
        bound = "" if self.hosts is None else f", only for {', '.join(self.hosts) or 'no host'}"
        return f"secret {self.secret}{bound}"


def _not_reserved(name: str) -> str:
    if _RESERVED.fullmatch(name):
        raise ValueError(
            f"gee itself sets {name}\n"
            "`env` may not set PATH, HOME, BASH_ENV, LD_*, DYLD_*, GIT_* or a proxy's variables"
        )
    return name


def _without_nul(value: str) -> str:
    if "\0" in value:
        raise ValueError("a variable cannot hold a NUL character\nremove it")
    return value


Credentials = Annotated[dict[Variable, Credential], AfterValidator(by_key)]
Env = Annotated[
    dict[Annotated[Variable, AfterValidator(_not_reserved)], Annotated[str, AfterValidator(_without_nul)]],
    AfterValidator(by_key),
]


def references(*values: str | Credential) -> set[str]:
    """The credentials that these name, as ${VAR}."""
    return {
        name for value in values if isinstance(value, str) for name in CREDENTIAL_REFERENCE.findall(value)
    }
