"""One Gee's effective values and their sources, as `explain` prints them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reconciler.report.access import source_text
from reconciler.report.lines import Line
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.provenance import COST_PATHS, Path
from reconciler.resolve.settings import Setting, settings_of
from reconciler.resolve.view import FleetView
from reconciler.resources.call_rules import CallRule
from reconciler.resources.gee import McpServer, SupportingAgent
from reconciler.resources.guardrails import Permission
from reconciler.resources.repos import Repo
from reconciler.resources.triggers import Listening
from reconciler.resources.variables import Credential
from reconciler.text import count, dollars, listing, shorten

# Each section, and the paths that it holds. The longest match wins.
_SECTIONS: dict[Path, str] = {
    (): "Profile",
    **dict.fromkeys([("templates",), ("teams",), ("endeavors",), ("selected_by",), ("policies",)], "Scopes"),
    **dict.fromkeys([("autonomous",), ("runtime",)], "Autonomy"),
    ("guardrails", "permissions"): "Permissions",
    ("guardrails", "call_rules"): "Rules on calls",
    ("guardrails", "ceilings"): "Ceilings",
    ("guardrails", "resource_limits"): "Limits",
    ("pools",): "Shared daily budgets",
    ("monthly_pools",): "Shared monthly budgets",
    ("guardrails", "never_do"): "Never do",
    ("guardrails", "always_do"): "Always do",
    ("guardrails", "protected_paths"): "Protected paths",
    ("objectives",): "Objectives",
    ("triggers",): "Triggers",
    ("repos",): "Repos",
    ("forge",): "Granted on the forge",
    ("forge_labels",): "Labels that it may add",
    ("credentials",): "Credentials",
    ("env",): "Variables",
    ("mcp_servers",): "MCP servers",
    ("supporting_agents",): "Supporting agents",
    ("flights",): "Flights",
    ("swarms",): "Swarms",
    ("files",): "Files",
    ("settings",): "Keys of settings.json",
    ("extra",): "Extra keys of mode.json",
}
_SCOPE_KINDS = {
    "templates": "GeeTemplate",
    "teams": "Team",
    "endeavors": "Endeavor",
    "selected_by": "Guardrail",
    "policies": "Policy",
}
_EXCERPT = 30
# Sources line up in a column. After anything wider, they start on the next line.
_WIDEST = 50


class Explained(NamedTuple):
    name: str
    value: str
    sources: list[str]
    """Empty for a default."""


def explanation_sections(
    fleet: FleetView, gee: EffectiveGee, excerpt: int = _EXCERPT
) -> dict[str, list[Explained]]:
    """By title. Long texts are cut to `excerpt` characters."""
    sections: dict[str, list[Explained]] = {title: [] for title in _SECTIONS.values()}
    for setting in settings_of(fleet, gee):
        if _worth_a_line(setting):
            prefix = max((path for path in _SECTIONS if setting.path[: len(path)] == path), key=len)
            sources = [source_text(fleet, source) for source in setting.sources]
            sections[_SECTIONS[prefix]].append(
                Explained(*_cells(fleet, setting, len(prefix), excerpt), sources)
            )
    return {title: rows for title, rows in sections.items() if rows}


def explanation_lines(fleet: FleetView, gee: EffectiveGee) -> Iterator[Line]:
    replica = f"  a replica of {gee.declared_as}" if gee.name != gee.declared_as else ""
    yield [(f"Gee/{gee.name}", "bold"), replica]
    if gee.labels:
        yield ["  labels     " + ", ".join(f"{key}={value}" for key, value in gee.labels.items())]
    yield ["  teammates  " + (listing(fleet.siblings(gee)) or "none")]
    for title, rows in explanation_sections(fleet, gee).items():
        yield []
        yield [(title, "bold")]
        yield from _section(rows)


def _worth_a_line(setting: Setting) -> bool:
    """Not a switch that nobody touched, nor the second spelling of the cost limit."""
    return setting.path != COST_PATHS[1] and (setting.value is not False or bool(setting.sources))


def _section(rows: list[Explained]) -> Iterator[Line]:
    names = max((len(name) for name, value, _ in rows if value and len(name) < _WIDEST), default=0)
    texts = [f"{name:{names}}  {value}".rstrip() for name, value, _ in rows]
    width = max((len(text) for text in texts if len(text) <= _WIDEST), default=2)
    for text, row in zip(texts, rows, strict=True):
        margin = f"  {text:{width}}  "
        if len(text) > _WIDEST:
            yield [margin]
            margin = " " * (width + 4)
        for source in row.sources or ["default"]:
            yield [margin, (source, "dim")]
            margin = " " * (width + 4)


def _cells(fleet: FleetView, setting: Setting, depth: int, excerpt: int) -> tuple[str, str]:
    (field, *_), value = setting.path, setting.value
    name = ".".join(setting.path[depth:])
    if field in _SCOPE_KINDS:
        return f"{_SCOPE_KINDS[field]}/{name}", ""
    if field == "objectives":
        return name, fleet.objectives[name].priority
    if field == "files":
        return name, "" if "" in value else count(len(value), "file")
    if field in ("settings", "extra"):
        return name, shorten(json.dumps(value, ensure_ascii=False), excerpt)
    if setting.capped_from:
        return name, f"{value} (capped from {setting.capped_from})"
    return name, "" if field in ("guardrails", "forge", "forge_labels") and value == name else _shown(
        value, excerpt
    )


def _shown(value: Any, excerpt: int) -> str:
    match value:
        case Permission():
            opening = {"exclude": "all but ", "only": "only "}.get(value.mode, value.mode)
            return opening + ", ".join(value.items) + (f" but {', '.join(value.but)}" if value.but else "")
        case Credential() | Listening():
            return str(value)
        case CallRule():
            return value.reason or ""
        case Repo():
            return ", ".join(filter(None, (value.ref, value.image and f"in the image {value.image}")))
        case McpServer():
            return value.url or " ".join(value.argv)
        case SupportingAgent():
            only = (f"with only {', '.join(names) or 'its own words'}" for names in value.tool_lists)
            return ", ".join(filter(None, (value.own_model, *only)))
        case float():
            return dollars(value, exact=True)
        case tuple():
            return ", ".join(value) or "none"
        case str() if re.fullmatch(r"\S+@sha256:\w{64}", value):  # Half a digest would name no image.
            return value
        case str():
            return shorten(" ".join(value.split()), excerpt)
    return json.dumps(value)
