"""What a home remembers of each unit, and what is found on its disk. It imports nothing heavy."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

EXECUTABLE_MARK = "x"


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


class Row(NamedTuple):
    """One unit, as last applied."""

    uid: str
    content: str
    """The digest of the serialized unit."""
    declared_by: str
    """KIND/NAME of its manifest. Empty for an endeavor that nobody declared."""
    files: dict[str, str]
    """Each owned file's digest, by its path in the unit's root, and a mark if it must be executable."""
    gee_id: str = ""
    agent: str = ""
    kept: dict[str, Any] | None = None
    """The keys of guardrails.json that are not ours, and were not added by tampering."""
    outsiders: Sequence[str] = ()
    """KIND/NAME of the members that a team or endeavor had at adoption, and that gee does not manage."""
    formerly: str = ""
    """The name that its manifest had before its last rename."""


class LiveFile(NamedTuple):
    data: bytes
    mode: int = 0
    oddity: str = ""
    """What stands there, if not a regular file."""

    @property
    def executable(self) -> bool:
        return bool(self.mode & 0o100)

    @property
    def digest(self) -> str:
        return self.oddity or digest(self.data)


def untouched(live: LiveFile | None, recorded: str) -> bool:
    if live is None:
        return False
    if recorded.endswith(EXECUTABLE_MARK):
        return live.executable and live.digest == recorded[:-1]
    return live.digest == recorded
