"""A Gee's secrets. None may be pushed, and none that it could read may outlast its withdrawal."""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress

from reconciler.diagnostics import GeeError
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import URL_CREDENTIALS
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.safe_files import read_file, walk_files, write_file
from reconciler.sandbox.view import passed_variables
from reconciler.secrets import read_secret

_SHORTEST_ERASED, _LARGEST_SEARCHED = 8, 64 * 1024
_SECRET_NAME = re.compile("TOKEN|SECRET|KEY|PASS|AUTH|CREDENTIAL", re.IGNORECASE)


def gee_secrets(
    gee: EffectiveGee, environ: Mapping[str, str], *, only_readable: bool = False
) -> dict[str, str]:
    """Each value, under the words that name it for a person. The host holds those that are not readable."""
    found = {
        variable: read_secret(credential.secret, environ)
        for variable, credential in gee.credentials.items()
        if not only_readable or credential.hosts is None
    }
    for server in gee.mcp_servers:
        for credential in server.secrets:
            if not only_readable or (server.command and credential.hosts is None):
                with suppress(GeeError):  # That server will not start, and the trail will say why.
                    found[f"the secret {credential.secret}"] = read_secret(credential.secret, environ)
    return passed_secrets(environ) | found


def passed_secrets(environ: Mapping[str, str]) -> dict[str, str]:
    """Those of the variables in GEE_SANDBOX_ENV that look like credentials."""
    passed = passed_variables(environ).items()
    return {
        name: value for name, value in passed if _SECRET_NAME.search(name) or URL_CREDENTIALS.search(value)
    }


def _digest(folders: Folders, value: bytes) -> str:
    return hashlib.sha256(folders.root.name.encode() + value).hexdigest()


def _digests(folders: Folders, secrets: Mapping[str, str]) -> set[str]:
    return {_digest(folders, value.encode(errors="replace")) for value in secrets.values()}


def any_withdrawn(folders: Folders, secrets: Mapping[str, str]) -> bool:
    """Whether the Gee could once read one that it now cannot."""
    return not _digests(folders, secrets).issuperset(folders.recall("secrets", []))


def remember(folders: Folders, secrets: Mapping[str, str]) -> None:
    folders.record("secrets", sorted(_digests(folders, secrets)))


def note_copies(folders: Folders, checkout: Checkout, secrets: Mapping[str, str]) -> None:
    """Where a setup has written secrets down, as in .npmrc. Once one is withdrawn, its value is unknown."""
    values = [value.encode(errors="replace") for value in secrets.values() if len(value) >= _SHORTEST_ERASED]
    paths = (
        [path for path, found in walk_files(checkout.path) if found.st_size <= _LARGEST_SEARCHED]
        if values
        else []
    )
    copies = [
        [checkout.name, path, len(value), _digest(folders, value)]
        for path in (*paths, ".git/config")
        for data in [read_file(checkout.path, path, _LARGEST_SEARCHED) or b""]
        for value in values
        if value in data
    ]
    folders.record("copies", copies + [copy for copy in folders.recall("copies", []) if copy not in copies])


def erase_copies(folders: Folders, secrets: Mapping[str, str]) -> None:
    """Of the secrets that are no longer among these. The rest of each file stays."""
    held, copies = _digests(folders, secrets), folders.recall("copies", [])
    for name, path, length, digest in (copy for copy in copies if copy[-1] not in held):
        data = read_file(folders.repos, f"{name}/{path}", _LARGEST_SEARCHED + 1) or b""
        parts = (data[at : at + length] for at in range(len(data) - length + 1))
        value = next((part for part in parts if _digest(folders, part) == digest), None)
        if value and len(data) <= _LARGEST_SEARCHED:
            executable = bool(os.lstat(folders.repos / name / path).st_mode & 0o100)
            write_file(folders.repos, f"{name}/{path}", data.replace(value, b""), executable)
    folders.record("copies", [copy for copy in copies if copy[-1] in held])
