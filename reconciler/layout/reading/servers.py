"""The parts of mode.json that hold secrets: MCP servers and credentials."""

import re
from hashlib import sha256
from typing import Any

from pydantic import ValidationError

from reconciler.layout.reading.folder import Folder
from reconciler.resources.base import MAX_NAME_LENGTH, VARIABLE, Secret, as_name
from reconciler.resources.gee import McpServer
from reconciler.resources.secret_forms import (
    VARIABLE_REFERENCE,
    has_secret_argument,
    is_secret_name,
    without_secrets,
)

# A variable's value is taken for a secret unless its name or its form says otherwise.
_PLAIN_NAME = re.compile(
    r"(?i)(^|_)(level|mode|env|dir|path|root|home|host|port|region|lang|tz|debug|timeout)$"
)
_PLAIN_VALUE = re.compile(r"(?i)|true|false|\d{1,5}|https?://[\w.:-]+/?")
_OURS = re.compile(r"\$\{GEE_SECRET_([A-Z0-9_]+)\}")


def _reference(folder: Folder, what: str, *name_parts: str) -> dict[str, str]:
    whole = "-".join(name_parts)
    # Cut to a name's length, it must still differ from any other.
    cut = f"{whole[:54]}-{sha256(whole.encode()).hexdigest()[:8]}"
    name = as_name(whole if len(whole) <= MAX_NAME_LENGTH else cut)
    folder.notes.append(f"{what} became {{secret: {name}}}: set {Secret(secret=name).variable} on the host")
    return {"secret": name}


def _is_plain(variable: str, value: str) -> bool:
    if VARIABLE_REFERENCE.fullmatch(value.removeprefix("Bearer ")):
        return True
    harmless = _PLAIN_NAME.search(variable) or _PLAIN_VALUE.fullmatch(value)
    return bool(harmless) and not is_secret_name(variable) and without_secrets(value) == value


def read_servers(gee: str, folder: Folder, given: Any) -> list[dict[str, Any]] | None:
    """All or none, since git would own the whole list."""
    if not given:
        return None
    try:
        servers = [McpServer.model_validate(server) for server in given]
    except (ValidationError, TypeError):
        folder.leave(
            "mcp_servers", "gee knows only a list of {name, command, args, env} or {name, url, headers}"
        )
        return None
    if any(has_secret_argument([server.url] if server.url else server.argv) for server in servers):
        folder.leave("mcp_servers", "an argument seems to hold a secret; pass it in `env` instead")
        return None
    documents = [server.model_dump(mode="json", exclude_defaults=True) for server in servers]
    for server in documents:
        values = server.get("env") or server.get("headers", {})
        for variable, value in values.items():
            if ours := isinstance(value, str) and _OURS.fullmatch(value):
                values[variable] = {"secret": as_name(ours[1])}
            elif isinstance(value, str) and not _is_plain(variable, value):
                what = f"{variable} of the MCP server {server['name']}"
                values[variable] = _reference(folder, what, gee, server["name"], variable)
    return documents


def read_credentials(gee: str, folder: Folder, given: Any) -> dict[str, Any] | None:
    if not given:
        return None
    if not isinstance(given, dict) or not all(VARIABLE.fullmatch(name) for name in given):
        folder.leave("'credentials' in mode.json", "gee knows only a mapping of variables")
        return None
    folder.leave(
        "'credentials' in mode.json", "it holds the values; remove it once Gee-Code needs it no more"
    )
    return {name: _reference(folder, f"the credential {name}", gee, name) for name in given}
