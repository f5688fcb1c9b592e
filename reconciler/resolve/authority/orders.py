"""For each sort of value, which way is wider. An order is given two values that differ."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from reconciler.resolve.authority.bounds import Binds
from reconciler.resolve.authority.sides import Side
from reconciler.resolve.authority.verdicts import Effect
from reconciler.resolve.provenance import Path
from reconciler.resources.base import Secret
from reconciler.resources.files import Files, flatten
from reconciler.resources.gee import McpServer
from reconciler.resources.guardrails import ANY_NAME, LADDERS, Permission
from reconciler.resources.repos import Repo
from reconciler.text import dollars, listing

_LOCAL_CHANNELS = frozenset({"file", "memory"})
_NOUNS = {"tools": "tool", "skills": "skill", "agents": "agent", "mcp_servers": "permitted MCP server"}


class Difference(NamedTuple):
    effect: Effect
    what: str
    path: Path
    """Of the effective value, or within the Fleet's spec."""
    restriction: bool = False
    """Whether the value holds the Gee back, rather than gives it something."""
    in_fleet: bool = False
    old_path: Path | None = None
    """Where a rename has changed the path."""
    binds: Binds | None = None
    """For a value that is the lowest of several."""


class Values(NamedTuple):
    """One field, on both sides."""

    path: Path
    old: Any
    new: Any
    before: Side
    after: Side

    def step(self, old: object, new: object) -> str:
        return str(new) if self.before.blank else f"{old} -> {new}"


Order = Callable[[Values], Iterator[Difference]]


def wider_if(wider: bool) -> Effect:
    return "wider" if wider else "narrower"


def ladder(values: Values) -> Iterator[Difference]:
    name = values.path[-1]
    rank = LADDERS[name].index
    old, new = rank(values.old), rank(values.new)
    what = f"{name} {values.step(values.old, values.new)}"
    yield Difference(
        wider_if(new > old), what, values.path, True, binds=lambda one: rank(one) < max(old, new)
    )


def limit(values: Values) -> Iterator[Difference]:
    name = ".".join(values.path[2:] or values.path[1:])
    shown = dollars if "usd" in name else "{:,}".format
    old, new = (inf if value is None else value for value in (values.old, values.new))
    step = values.step(*("no limit" if value == inf else shown(value) for value in (old, new)))
    what = f"{name} {step}"
    yield Difference(wider_if(new > old), what, values.path, True, binds=lambda one: one < max(old, new))


def skill_approval(values: Values) -> Iterator[Difference]:
    what = "new skills need approval" if values.new else "new skills need no approval"
    yield Difference(wider_if(values.old), what, values.path, True, binds=bool)


def rules(values: Values) -> Iterator[Difference]:
    for rule in sorted({*values.old} ^ {*values.new}):
        dropped = rule in values.old
        what = f"{'freed from' if dropped else 'bound by'} {values.path[-1]}: {rule}"
        yield Difference(wider_if(dropped), what, (*values.path, rule), restriction=True)


def _all(permission: Permission) -> str:
    return ", ".join(permission.items)


def _but(items: Sequence[str]) -> str:
    return f" but {', '.join(items)}" if items else ""


def permission(values: Values) -> Iterator[Difference]:
    old: Permission = values.old
    new: Permission = values.new
    noun = _NOUNS[values.path[-1]]
    every = f"every {noun}" + _but([item for item in new.items if item != ANY_NAME])
    if values.before.blank:
        if not new.is_empty:
            what = every if new.open_ended else f"{noun}s: {_all(new)}{_but(new.denied)}"
            yield Difference("wider", what, values.path)
        return
    # Each name is judged as the narrowest listed item over it is, so these few decide for all names.
    if (unlisted := new.allows(ANY_NAME)) != old.allows(ANY_NAME):
        had = f" (had {'none' if old.is_empty else 'only ' + listing(old.items)})" if unlisted else ""
        yield Difference(wider_if(unlisted), every + had, (*values.path, ANY_NAME), restriction=True)
    for item in sorted({*old.items, *old.denied, *new.items, *new.denied} - {ANY_NAME}):
        if (allowed := new.allows(item)) != old.allows(item):
            inner = new.under(item) if new.is_wildcard(item) else ()
            what = f"{noun} {item}" + _but([one for one in inner if new.allows(one) != allowed])
            yield Difference(wider_if(allowed), what, (*values.path, item), restriction=True)


def channels(values: Values) -> Iterator[Difference]:
    for name in sorted(({*values.old} ^ {*values.new}) - _LOCAL_CHANNELS):
        yield Difference(wider_if(name in values.new), f"delivery to {name}", (*values.path, name))


def _unequal(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            yield name, old.get(name), new.get(name)


def repos(values: Values) -> Iterator[Difference]:
    old: Repo | None
    new: Repo | None
    for url, old, new in _unequal(*({repo.url: repo for repo in side} for side in (values.old, values.new))):
        path = (*values.path, url)
        if not (old and new):
            yield Difference(
                wider_if(not old), f"repo {url}" + (f" at {new.ref}" if new and new.ref else ""), path
            )
        elif old.ref != new.ref:
            yield Difference(
                "wider", f"repo {url} at {old.ref or 'HEAD'} -> {new.ref or 'HEAD'}", (*path, "ref")
            )
        if new and new.setup != (old and old.setup):
            command = new.setup or (old and old.setup)
            yield Difference(wider_if(bool(new.setup)), f"setup of {url}: {command}", (*path, "setup"))


def credentials(values: Values) -> Iterator[Difference]:
    for variable, old, new in _unequal(values.old, values.new):
        secrets = " -> ".join(side.secret for side in (old, new) if side)
        what = f"credential {variable} (secret {secrets})"
        yield Difference(wider_if(new is not None), what, (*values.path, variable))


def mcp_servers(values: Values) -> Iterator[Difference]:
    for name, old, new in _unequal(*({one.name: one for one in side} for side in (values.old, values.new))):
        server: McpServer = new or old
        what = f"MCP server {name}: {' '.join((server.command, *server.args))}"
        if secrets := sorted({value.secret for value in server.env.values() if isinstance(value, Secret)}):
            what += f", with secret {listing(secrets)}"
        if old and new:
            changed = (field for field, *_ in _unequal(dict(old), dict(new)))
            what += f" (new {', '.join(changed)})"
        yield Difference(wider_if(new is not None), what, (*values.path, name))


def _what_happened(old: object, new: object) -> str:
    return "added" if old is None else "removed" if new is None else "changed"


def free_mapping(values: Values) -> Iterator[Difference]:
    spelled = ({key: json.dumps(value) for key, value in side.items()} for side in (values.old, values.new))
    for key, old, new in _unequal(*spelled):
        what = f"{values.path[-1]}.{key} {_what_happened(old, new)} (opaque)"
        yield Difference("wider", what, (*values.path, key))


def files(values: Values) -> Iterator[Difference]:
    declared: Files = values.old | values.new
    for name, old, new in _unequal(flatten(values.old), flatten(values.new)):
        entry = next(path for path in reversed(declared) if f"{name}/".startswith(f"{path}/"))
        yield Difference("wider", f"file {name} {_what_happened(old, new)} (opaque)", (*values.path, entry))


def webhooks(values: Values) -> Iterator[Difference]:
    secrets = sorted({hook.url.secret for hook in {*values.old} ^ {*values.new}})
    yield Difference("wider", f"notify changed for {listing(secrets)} (opaque)", values.path, in_fleet=True)
