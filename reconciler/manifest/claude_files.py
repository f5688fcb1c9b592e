"""Claude Code's subagent files and `.mcp.json`, as entries of `supporting_agents` and `mcp_servers`."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from reconciler.diagnostics import GeeError
from reconciler.resources.front_matter import front_matter
from reconciler.resources.secret_forms import has_secret_argument, is_secret_name, without_secrets
from reconciler.text import listing, prose, shorten

Warn = Callable[[str, str], None]
"""It takes a message and a remedy."""

_TRANSPORTS = (None, "stdio", "http", "streamable-http")
_FIELDS = {"command": str, "args": list, "env": dict, "url": str, "headers": dict}
_HARMLESS_KEYS = {"type", "description", "disabled", "$comment"}
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^{}]*))?\}")
_A_SETTING = re.compile(r"(?i)|true|false|none|\d{1,3}")


def subagent(path: str, text: str, warn: Warn) -> dict[str, Any] | None:
    """Without front matter it would have every tool, which a file with a broken one must not get."""
    header = front_matter(prose(text))
    if not header.fields:
        warn(
            f"{path} is left out, since it has no front matter", "start it with name: NAME between --- lines"
        )
        return None
    name = next(iter(header.names("name") or ()), None) and header.text("name").partition(" #")[0]
    name = name or posixpath.splitext(posixpath.basename(path))[0]
    return {"name": _usable(name, "-"), "system_prompt": text}


def _usable(name: str, joiner: str) -> str:
    """Real names have dots and spaces: `awslabs.core-mcp-server`, `Frontend Developer`."""
    return joiner.join(re.findall(r"[A-Za-z0-9-]+(?:_[A-Za-z0-9-]+)*", name)).strip("-") or name


def mcp_servers(path: str, text: str, warn: Warn) -> Iterator[dict[str, Any]]:
    """No message quotes a value, since it may be a secret."""
    try:
        document = json.loads(text, object_pairs_hook=lambda pairs: _each_key_once(path, pairs))
    except (json.JSONDecodeError, RecursionError) as error:
        raise GeeError(
            f"{path} is not JSON: {error}", "JSON has no comments, and no comma before a }"
        ) from None
    servers = document.get("mcpServers") if isinstance(document, dict) else None
    if not isinstance(servers, dict) or not all(isinstance(server, dict) for server in servers.values()):
        raise GeeError(f"{path} lists no MCP servers", 'write {"mcpServers": {"NAME": {"command": "..."}}}')
    for name, server in servers.items():
        what = f"the server '{shorten(name, 70)}' in {path}"
        if server.get("disabled") is True:
            continue
        if server.get("type") not in _TRANSPORTS:
            warn(f"{what} is left out, since its type is neither stdio nor http", "give it one of those")
            continue
        if unknown := sorted(server.keys() - _FIELDS.keys() - _HARMLESS_KEYS):
            warn(f"gee ignores {shorten(listing(unknown), 100)} of {what}", "remove that, or list it by hand")
        yield {"name": _usable(name, "_"), **_fields(what, server)}


def _each_key_once(path: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise GeeError(f"{path} has the key '{shorten(key, 60)}' twice", "keep one")
        mapping[key] = value
    return mapping


def _fields(what: str, server: dict[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for field, shape in _FIELDS.items():
        if (value := server.get(field)) is None:
            continue
        if not isinstance(value, shape):
            expected = {str: "text", list: "a list", dict: "an object"}[shape]
            raise GeeError(f"`{field}` of {what} must be {expected}", "correct it there")
        if isinstance(value, dict):
            fields[field] = {key: _value(what, key, _as_text(what, item)) for key, item in value.items()}
        elif isinstance(value, list):
            fields[field] = [_word(what, _as_text(what, item)) for item in value]
        else:
            fields[field] = _word(what, value)
    if has_secret_argument([fields.get("command", ""), *fields.get("args", ()), fields.get("url", "")]):
        remedy = "pass it in `env` or `headers` as ${VAR}, where VAR is one of the Gee's `credentials`"
        raise GeeError(f"{what} seems to have a secret in its command or URL", remedy)
    return fields


def _as_text(what: str, value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise GeeError(f"an argument, variable or header of {what} is not text", "put it in quotes")
    return value if isinstance(value, str) else json.dumps(value)


def _word(what: str, text: str) -> str:
    """The host's variables are never read, so only a default can stand for one."""

    def default(found: re.Match[str]) -> str:
        if found[2] is None:
            raise GeeError(
                f"{what} has ${{{found[1]}}} in its command or URL, where gee expands nothing",
                f"write the value, or ${{{found[1]}:-DEFAULT}}; a credential goes in `env` or `headers`",
            )
        return found[2]

    return _VARIABLE.sub(default, text)


def _value(what: str, key: str, text: str) -> str:
    """`${VAR}` names one of the Gee's credentials. A default is used, unless it stands for a secret."""

    def expanded(found: re.Match[str]) -> str:
        is_credential = found[2] is None or is_secret_name(found[1]) or is_secret_name(key)
        return f"${{{found[1]}}}" if is_credential else found[2]

    value = _VARIABLE.sub(expanded, text)
    is_literal = not (_VARIABLE.search(value) or _A_SETTING.fullmatch(value) or value.startswith(("/", "./")))
    if without_secrets(value) != value or (is_secret_name(key) and is_literal):
        raise GeeError(
            f"{shorten(key, 60)} of {what} seems to be a secret, which would show in every plan",
            "write ${VAR} in its place, and add VAR to the Gee's `credentials`",
        )
    return value
