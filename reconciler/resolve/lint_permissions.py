"""Permissions that do not bind as they read: an item that names nothing, or a denial with a way round."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple

from reconciler.diagnostics import Diagnostic, FieldPath, nearest, suggest
from reconciler.manifest.load import Declared
from reconciler.resolve.call_rules import names_repo, repo_names
from reconciler.resolve.guardrails import FILTERS
from reconciler.resolve.models import ALIASES, names_a_place
from reconciler.resolve.outline import names_in
from reconciler.resolve.provenance import Provenance, value_at
from reconciler.resolve.scopes import guardrails_path, scope_guardrails, scope_keys
from reconciler.resolve.view import FleetView
from reconciler.resources.base import as_name
from reconciler.resources.guardrails import Permission
from reconciler.resources.kinds import GUARDRAIL_KINDS, Key
from reconciler.resources.repos import repo_key
from reconciler.resources.tools import KNOWN_TOOLS, is_known_tool, mcp_server_of
from reconciler.settings import SECRET_PREFIX
from reconciler.text import listing, shorten

_MOST_FOR_A_LIST = 50
_RULE_REPOS = "repos of a call rule"
_NOUNS = {"skills": "skill", "agents": "supporting agent", "mcp_servers": "MCP server"}
# A tool, and those that can do all of its work. `lint` speaks of Bash.
_STAND_INS = {"Edit": ("MultiEdit", "Write"), "MultiEdit": ("Edit", "Write")}
# And those that can do much of it. Denying it alone can make sense, so this is only advice.
_OVERLAPS = {"Write": ("Edit", "MultiEdit", "Git"), "Read": ("Grep", "Git", "Bash")}


class _List(NamedTuple):
    resource: Key
    group: str
    path: FieldPath
    items: tuple[str, ...]


def permission_warnings(key: Key, declared: Declared, names: "Names") -> Iterator[Diagnostic]:
    for listed in _lists(key, declared.resource.spec):
        faults = ((item, fault) for item in listed.items if (fault := _fault(listed, item, names)))
        for item, (message, remedy) in islice(faults, _MOST_FOR_A_LIST):
            yield Diagnostic(message, remedy, declared.at((*listed.path, item)), "warning")
    yield from _agents_tools(key, declared)


def lists_names(key: Key, spec: Any) -> bool:
    """Whether its warnings can depend on the skills, agents, servers and repos of other Gees."""
    return any(
        listed.group in (*_NOUNS, "repos", _RULE_REPOS)
        or any(item.startswith("mcp__") for item in listed.items)
        for listed in _lists(key, spec)
    )


def _agents_tools(key: Key, declared: Declared) -> Iterator[Diagnostic]:
    for agent in getattr(declared.resource.spec, "supporting_agents", ()):
        for item in {item for names in agent.tool_lists for item in names}:
            meant = nearest(item, KNOWN_TOOLS, 0.75)
            # Claude Code has tools that gee lacks, and a file that names one still does what it can.
            if "(" in item or (meant and not _could_name_a_tool(item)):
                yield Diagnostic(
                    f"'{shorten(item, 60)}' grants nothing to the agent {agent.name} of {key}",
                    "name the whole tool, and limit its calls with `call_rules`"
                    if "(" in item
                    else f"did you mean '{meant}'?",
                    declared.at(("spec", "supporting_agents", agent.name)),
                    "warning",
                )
        for item in agent.disallowed_tools:
            meant = nearest(item.partition("(")[0], KNOWN_TOOLS, 0.75)
            if meant and agent.may_use(meant) and not _could_name_a_tool(item.partition("(")[0]):
                message = f"'{shorten(item, 60)}' denies nothing to the agent {agent.name} of {key}"
                place = declared.at(("spec", "supporting_agents", agent.name))
                yield Diagnostic(message, f"did you mean '{meant}'?", place, "warning")


def idle_denials(provenance: Provenance) -> Iterator[Diagnostic]:
    return _ways_round(provenance, _STAND_INS, "warning")


def partial_denials(provenance: Provenance) -> Iterator[Diagnostic]:
    return _ways_round(provenance, _OVERLAPS, "note")


def _lists(key: Key, spec: Any) -> Iterator[_List]:
    if key.kind in GUARDRAIL_KINDS or hasattr(spec, "guardrails"):
        permissions = scope_guardrails(key, spec).permissions
        for rule in scope_guardrails(key, spec).call_rules:
            yield _List(
                key, "tools", (*guardrails_path(key), "call_rules", rule.name, rule.effect), rule.tools
            )
            if rule.repos:
                yield _List(
                    key, _RULE_REPOS, (*guardrails_path(key), "call_rules", rule.name, "repos"), rule.repos
                )
        for group in ("tools", *_NOUNS, "repos", "secrets", "models"):
            if items := getattr(permissions, group).items:
                yield _List(key, group, (*guardrails_path(key), "permissions", group, "items"), items)
    for group, path, _ in FILTERS if key.kind in ("Gee", "GeeTemplate") else ():
        if items := value_at(spec, path):
            yield _List(key, group, ("spec", *path), items)


def _fault(listed: _List, item: str, names: "Names") -> tuple[str, str] | None:
    shown = shorten(item, 60)
    if listed.group == _RULE_REPOS:
        return _unknown_repo(item, names)
    if "*" in item[:-1]:
        return f"the * inside '{shown}' is no wildcard", "a * stands for the rest of a name, so it goes last"
    if listed.group in ("repos", "secrets", "models"):
        return _near_miss(listed, item, names)
    if listed.group != "tools":
        meant = names.meant(listed.resource, listed.group, item.removeprefix("mcp__"), item)
        if meant := [name for name in meant if not Permission.among(listed.items, name)]:
            return f"'{shown}' names no {_NOUNS[listed.group]}", f"did you mean '{meant[0]}'?"
        return None
    if not _could_name_a_tool(item):
        otherwise = "an MCP server's tools are mcp__SERVER__TOOL, or mcp__SERVER__* for them all"
        hint = suggest(item.rstrip("*"), KNOWN_TOOLS, otherwise)
        return f"unknown tool '{shown}'", otherwise if item.startswith("mcp_") else hint
    return _wrong_server(listed, item, names) if item.startswith("mcp__") else None


def _unknown_repo(item: str, names: "Names") -> tuple[str, str] | None:
    """A mistyped name would leave a freeze with nothing to hold."""
    urls = names.under(None, "repos")
    if any(names_repo((item,), url) for url in urls):
        return None
    known = sorted({name for url in urls for name in repo_names(url)})
    remedy = suggest(item, known, "write the URL, `owner/name` or name of one of their `repos`")
    return f"no Gee has the repo '{shorten(item, 60)}', so the rule holds nothing back there", remedy


def _near_miss(listed: _List, item: str, names: "Names") -> tuple[str, str] | None:
    """An item that can never match. One that is denied is in no Gee, so the Gees cannot tell of a typo."""
    shown = shorten(item, 60)
    if listed.group == "secrets" and re.search(r"[^a-z0-9*-]", item):
        meant = as_name(item.removeprefix(SECRET_PREFIX))
        return f"'{shown}' is not a secret's name", f"write the NAME of {{secret: NAME}}, such as '{meant}'"
    if listed.group == "repos" and not re.search(r"^[^/]*[.:~]|^/|^\*$|^localhost", item):
        return f"'{shown}' is not a repository's URL", "write it with its host: https://example.com/acme/site"
    if listed.group == "repos" and not item.endswith("*") and repo_key(item) in names.owners:
        return (
            f"'{shown}' is no repository, so it covers none",
            f"write {shown.rstrip('/')}/* for all under it",
        )
    if listed.group == "models" and names_a_place(item):
        remedy = (
            "write the model's own id, such as claude-opus-* or gpt-5; the Fleet's `models` say where it runs"
        )
        return f"'{shown}' has a cloud's or a router's prefix, which a permission does not go by", remedy
    if listed.group == "models" and item not in names.models:
        stem = item.lower().removesuffix("*")
        if aliases := [alias for alias in ALIASES if alias == stem or _is_a_typo(stem, alias)]:
            return (
                f"'{shown}' names no model",
                f"write {aliases[0]}, or claude-{aliases[0]}-* for every version",
            )
    return None


def _could_name_a_tool(item: str) -> bool:
    if not Permission.is_wildcard(item):
        return is_known_tool(item)
    return item.startswith("mcp__") or any(Permission.covers(item, tool) for tool in (*KNOWN_TOOLS, "mcp__*"))


def _wrong_server(listed: _List, item: str, names: "Names") -> tuple[str, str] | None:
    written = item.removeprefix("mcp__")
    if server := mcp_server_of(item):
        tool = written.removeprefix(f"{server}__")
        meant = [f"mcp__{name}__{tool}" for name in names.meant(listed.resource, "mcp_servers", server)]
    else:
        # A wildcard that begins within the server's name, or that has one _ after it for two.
        servers = sorted(names.under(listed.resource, "mcp_servers"))
        if any(Permission.covers(item, f"mcp__{name}__*") for name in servers):
            return None
        meant = [
            f"mcp__{name}__{written[len(name) + 1 :]}" for name in servers if written.startswith(f"{name}_")
        ]
        meant += [f"mcp__{name}__*" for name in names.meant(listed.resource, "mcp_servers", written)]
    if meant := [name for name in meant if not Permission.among(listed.items, name)]:
        return f"'{shorten(item, 60)}' names no MCP server's tool", f"did you mean '{meant[0]}'?"
    return None


class Names:
    """The skills, agents and servers that Gees declare, by each resource that bears on those Gees."""

    def __init__(self, fleet: FleetView) -> None:
        self._fleet = fleet
        self.models = {*ALIASES, *fleet.settings.models}
        self._found: dict[str, dict[Key | None, set[str]]] = {}

    @cached_property
    def owners(self) -> set[str]:
        """All that lies above a repo of the fleet's, such as its organisation."""
        return {name for gee in self._fleet.outlines.values() for name in names_in(gee, "owners")}

    def under(self, resource: Key | None, group: str) -> set[str]:
        """With None, in the whole fleet."""
        if group not in self._found:
            found = self._found[group] = defaultdict(set)
            for gee in self._fleet.outlines.values():
                if names := names_in(gee, group):
                    templates = (Key("GeeTemplate", name) for name in gee.templates)
                    for key in (None, Key("Gee", gee.declared_as), *templates, *scope_keys(gee)):
                        found[key].update(names)
        return self._found[group][resource]

    def meant(self, resource: Key, group: str, item: str, written: str = "") -> list[str]:
        """What an item that names nothing was probably meant for. Denying what no Gee has yet is no fault."""
        names = self.under(resource, group)
        if any(Permission.among((written or item,), name) for name in names):
            return []
        exists = item in self.under(None, group)
        return sorted(
            name
            for name in names
            if Permission.among((_loosely(item),), _loosely(name)) or (not exists and _is_a_typo(item, name))
        )


def _loosely(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.casefold())


def _is_a_typo(first: str, second: str) -> bool:
    """One letter wrong, missing or swapped. Not one that tells `shard-a` from `shard-b`, or a digit."""
    marks = [re.findall(r"\d|(?<![^\W_])[^\W_](?![^\W_])", name) for name in (first, second)]
    if min(len(first), len(second)) < 5 or abs(len(first) - len(second)) > 1 or marks[0] != marks[1]:
        return False
    for _ in ("start", "end"):
        while first and first[-1:] == second[-1:]:
            first, second = first[:-1], second[:-1]
        first, second = first[::-1], second[::-1]
    return max(len(first), len(second)) == 1 or (len(first) == 2 and first == second[::-1])


def _ways_round(
    provenance: Provenance, others: Mapping[str, tuple[str, ...]], severity: Literal["warning", "note"]
) -> Iterator[Diagnostic]:
    """Only for a tool that is denied by name: an `only` list says what it means."""
    tools, fleet = provenance.gee.guardrails.permissions.tools, provenance.fleet
    for tool, candidates in others.items():
        if tools.allows(tool) or not (allowed := listing(filter(tools.allows, candidates))):
            continue
        for source in provenance.denying("tools", tool):
            if source.value(fleet).open_ended:
                share = "the same" if severity == "warning" else "much of the same"
                message = f"{source.resource} denies {tool}, but {allowed} can do {share}"
                yield Diagnostic(message, f"deny {allowed} too", source.location(fleet), severity)
