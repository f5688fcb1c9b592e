"""Who is acting."""

import getpass
import os
import pwd
import socket
from dataclasses import dataclass
from typing import NamedTuple, Self


class Claims(NamedTuple):
    """What an identity provider says of someone who has signed in."""

    subject: str
    verified_email: str = ""
    groups: frozenset[str] = frozenset()
    note: str = ""
    """Why their address or their groups give them no role, if the provider or the host is the cause."""


@dataclass(frozen=True)
class Actor:
    name: str
    """What the audit trail calls them, as an approver too."""
    login: str = ""
    """The account as their shell's variables name it."""
    ci_user: str = ""
    """Who set off the workflow that this process is part of."""
    claims: Claims | None = None
    """With these, they may do only what the Fleet's `access` gives them. Without, they own the home."""

    @property
    def author(self) -> str:
        """Whom a revision credits. Variables can change it, so it never names an approver."""
        return self.ci_user or self.login or self.name

    @classmethod
    def local(cls) -> Self:
        """The owner of this process. No variable can change their `name`."""
        uid, machine = os.getuid(), socket.gethostname()
        try:
            account = pwd.getpwuid(uid).pw_name
        except KeyError:  # A container's user may have no name.
            account = f"uid-{uid}"
        try:
            login = getpass.getuser()
        except (KeyError, OSError):
            login = str(uid)
        return cls(f"{account}@{machine}", f"{login}@{machine}", os.environ.get("GITHUB_ACTOR", ""))
