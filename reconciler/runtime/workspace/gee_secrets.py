"""A Gee's secrets. None may be pushed, and none that it could read may outlast its withdrawal."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress

from reconciler.diagnostics import GeeError
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import URL_CREDENTIALS
from reconciler.runtime.workspace.folders import Folders
from reconciler.runtime.workspace.view import passed_variables
from reconciler.secrets import read_secret

_SECRET_NAME = re.compile("TOKEN|SECRET|KEY|PASS|AUTH|CREDENTIAL", re.IGNORECASE)


def gee_secrets(
    gee: EffectiveGee, environ: Mapping[str, str], *, only_readable: bool = False
) -> dict[str, str]:
    """Each value, under the words that name it for a person. The host holds those that are not readable."""
    found = {
        variable: read_secret(one.secret, environ)
        for variable, one in gee.credentials.items()
        if not only_readable or one.hosts is None
    }
    for server in gee.mcp_servers:
        for one in server.secrets:
            if not only_readable or (server.command and one.hosts is None):
                with suppress(GeeError):  # That server will not start, and the trail will say why.
                    found[f"the secret {one.secret}"] = read_secret(one.secret, environ)
    for name, value in passed_variables(environ).items():
        if _SECRET_NAME.search(name) or URL_CREDENTIALS.search(value):
            found.setdefault(name, value)
    return found


def _digests(folders: Folders, secrets: Mapping[str, str]) -> set[str]:
    salted = (f"{folders.root.name}{value}".encode(errors="replace") for value in secrets.values())
    return {hashlib.sha256(data).hexdigest() for data in salted}


def any_withdrawn(folders: Folders, secrets: Mapping[str, str]) -> bool:
    """Whether the Gee could once read one that it now cannot."""
    return not _digests(folders, secrets).issuperset(folders.recall("secrets", []))


def remember(folders: Folders, secrets: Mapping[str, str]) -> None:
    folders.record("secrets", sorted(_digests(folders, secrets)))
