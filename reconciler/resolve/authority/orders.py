"""For each sort of value, which way is wider. An order is given two values that differ."""

import json
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from math import inf
from typing import Any, NamedTuple

from reconciler.resolve.authority import globs
from reconciler.resolve.authority.bounds import Binds
from reconciler.resolve.authority.sides import Side
from reconciler.resolve.authority.verdicts import Effect
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.guardrails import DEFAULT_FORGE_WRITES
from reconciler.resolve.provenance import DIRECT, Path
from reconciler.resolve.texting import senders_for
from reconciler.resources.files import Files, flatten
from reconciler.resources.gee import McpServer
from reconciler.resources.guardrails import ANY_NAME, LADDERS, Permission
from reconciler.resources.hosts import host_among
from reconciler.resources.images import ImageName
from reconciler.resources.repos import Repo, repo_identity
from reconciler.resources.tools import FORGE_TOOLS, mcp_server_of
from reconciler.resources.variables import Credential, references
from reconciler.text import dollars, listing, shorten

_LOCAL_CHANNELS = frozenset({"file", "memory"})
# Files here only give a Gee something to do. Any other might be what holds it back.
_ABILITIES = ("skills/", "agents/", "flights/", "swarms/")
_CONTEXT = 25
_NOUNS = {
    "tools": "tool",
    "skills": "skill",
    "agents": "agent",
    "mcp_servers": "permitted MCP server",
    "hosts": "host",
    "repos": "permitted repo",
    "secrets": "permitted secret",
    "models": "permitted model",
}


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
        wider_if(new > old), what, values.path, True, binds=lambda rung: rank(rung) < max(old, new)
    )


def limit(values: Values) -> Iterator[Difference]:
    name = ".".join(values.path[2:] or values.path[1:])
    shown = dollars if "usd" in name else "{:,}".format
    old, new = (inf if value is None else value for value in (values.old, values.new))
    step = values.step(*("no limit" if value == inf else shown(value) for value in (old, new)))
    what = f"{name} {step}"
    yield Difference(wider_if(new > old), what, values.path, True, binds=lambda limit: limit < max(old, new))


def skill_approval(values: Values) -> Iterator[Difference]:
    what = "new skills need approval" if values.new else "new skills need no approval"
    yield Difference(wider_if(values.old), what, values.path, True, binds=bool)


def _rules(values: Values, dropped: Iterable[str], added: Iterable[str]) -> Iterator[Difference]:
    for rule, gone in sorted([*((rule, True) for rule in dropped), *((rule, False) for rule in added)]):
        what = f"{'freed from' if gone else 'bound by'} {values.path[-1]}: {rule}"
        yield Difference(wider_if(gone), what, (*values.path, rule), restriction=True)


def _wording(rule: str) -> str:
    """Without what a tidy-up changes: spacing, the first capital and a full stop."""
    words = " ".join(rule.split()).removesuffix(".")
    return words[:1].lower() + words[1:]


def rules(values: Values) -> Iterator[Difference]:
    """Nothing enforces these, so to add one narrows nothing. It is shown only beside one that goes."""
    old, new = ({_wording(rule): rule for rule in side} for side in (values.old, values.new))
    dropped = [old[wording] for wording in old.keys() - new]
    return _rules(values, dropped, [new[wording] for wording in new.keys() - old] if dropped else ())


def protected_paths(values: Values) -> Iterator[Difference]:
    return _rules(values, _uncovered(values.old, values.new), _uncovered(values.new, values.old))


@lru_cache(maxsize=256)
def _uncovered(entries: tuple[str, ...], by: tuple[str, ...]) -> list[str]:
    return [entry for entry in {*entries} - {*by} if not any(globs.covers(other, entry) for other in by)]


def _all(permission: Permission) -> str:
    return ", ".join(permission.items)


def _but(items: Sequence[str]) -> str:
    return f" but {', '.join(items)}" if items else ""


def goes_with_its_server(tool: str, before: EffectiveGee, after: EffectiveGee) -> bool:
    server = mcp_server_of(tool)
    had, has = (any(declared.name == server for declared in gee.mcp_servers) for gee in (before, after))
    return had and not has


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
            if (
                allowed
                and noun == "tool"
                and not new.is_wildcard(item)
                and values.after.gee.outright_denial(item)
            ):
                continue  # The denial has only moved into a call rule.
            if allowed and noun == "tool" and goes_with_its_server(item, values.before.gee, values.after.gee):
                continue
            inner = new.under(item) if new.is_wildcard(item) else ()
            what = f"{noun} {item}" + _but(
                [exception for exception in inner if new.allows(exception) != allowed]
            )
            yield Difference(wider_if(allowed), what, (*values.path, item), restriction=True)


def hosts(values: Values) -> Iterator[Difference]:
    """Beside the names, it matters whether the mode is `all`: any other opens only the web's ports."""
    yield from permission(values)
    if (direct := values.new.mode == "all") != (values.old.mode == "all"):
        what = "every port, and the host's own network if GEE_PRIVATE_HOSTS is *"
        yield Difference(wider_if(direct), what, (*values.path, DIRECT), restriction=True)


def granted(noun: str) -> Order:
    """For a list of which each item is a power."""

    def order(values: Values) -> Iterator[Difference]:
        for name in sorted({*values.old} ^ {*values.new}):
            yield Difference(wider_if(name in values.new), f"{noun} {name}", (*values.path, name))

    return order


def forge_labels(values: Values) -> Iterator[Difference]:
    """To a forge, a label in another case is the same label."""
    kept = {*map(str.lower, values.old)} & {*map(str.lower, values.new)}
    return (found for found in granted("forge label")(values) if found.path[-1].lower() not in kept)


def forge_grants(values: Values) -> Iterator[Difference]:
    """A new grant names its limit, unless that is the default. No other line would."""
    limits = values.after.gee.guardrails.resource_limits.forge_writes
    limit_names: dict[str, str | None] = dict(FORGE_TOOLS.values())
    for found in granted("forge")(values):
        name = limit_names[found.path[-1]]
        if found.effect == "wider" and name and (most := getattr(limits, name)) != DEFAULT_FORGE_WRITES[name]:
            yield found._replace(what=f"{found.what}, up to {most or 0:,} in an activation")
        else:
            yield found


def while_it_has(power: Callable[[EffectiveGee], object], order: Order) -> Order:
    """For a restriction on one power. Taking both away together widens nothing."""

    def unless_both_go(values: Values) -> Iterator[Difference]:
        both_go = power(values.before.gee) and not power(values.after.gee)
        return (found for found in order(values) if not (both_go and found.effect == "wider"))

    return unless_both_go


def reaches_hosts(gee: EffectiveGee) -> bool:
    remote = any(server.url for server in gee.mcp_servers)
    return gee.runtime.sandbox != "sealed" or remote or any(repo.setup for repo in gee.repos)


def may_request(values: Values) -> Iterator[Difference]:
    yield Difference(wider_if(values.new), "may ask for authority, by a pull request", values.path)


def may_ask(values: Values) -> Iterator[Difference]:
    yield Difference(wider_if(values.new), "may ask people questions", values.path)


def may_edit_ci(values: Values) -> Iterator[Difference]:
    yield Difference(wider_if(values.new), "may push changes to CI configuration", values.path)


def forge_writes(values: Values) -> Iterator[Difference]:
    """Only under a grant that stays. Without one the limit holds nothing back, and its default is absent."""
    grant = next(grant for grant, name in FORGE_TOOLS.values() if name == values.path[-1])
    if grant in values.before.gee.forge and grant in values.after.gee.forge:
        yield from limit(values)


def channels(values: Values) -> Iterator[Difference]:
    for name in sorted(({*values.old} ^ {*values.new}) - _LOCAL_CHANNELS):
        yield Difference(wider_if(name in values.new), f"delivery to {name}", (*values.path, name))


def _unequal(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            yield name, old.get(name), new.get(name)


def _step(old: str, new: str) -> str:
    """Long texts start near their first difference, which would otherwise be cut off."""
    start = next((at for at, pair in enumerate(zip_longest(old, new)) if pair[0] != pair[1]), 0)
    cut = start - _CONTEXT if start > 2 * _CONTEXT else 0
    return " -> ".join(shorten(("..." if cut else "") + text[cut:], 6 * _CONTEXT) for text in (old, new))


def _repo_pairs(values: Values) -> Iterator[tuple[Repo | None, Repo | None]]:
    """A URL that is only spelled another way is the same repo."""
    old, new = ({repo.url: repo for repo in side} for side in (values.old, values.new))
    gone = {repo_identity(url): url for url in old if url not in new}
    for url in [url for url in new if url not in old]:
        if was := gone.pop(repo_identity(url), None):
            old[url] = old.pop(was)
    return ((was, now) for _, was, now in _unequal(old, new))


def repos(values: Values) -> Iterator[Difference]:
    for old, new in _repo_pairs(values):
        either = new or old
        assert either
        url, old_url = either.url, (old or either).url

        def found(wider: bool, what: str, *field: str, urls: tuple[str, str] = (url, old_url)) -> Difference:
            path, old_path = ((*values.path, each, *field) for each in urls)
            return Difference(wider_if(wider), what, path, old_path=old_path)

        if not (old and new):
            yield found(not old, f"repo {url}" + (f" at {new.ref}" if new and new.ref else ""))
        elif old.ref != new.ref:
            yield found(True, f"repo {url} at {old.ref or 'HEAD'} -> {new.ref or 'HEAD'}", "ref")
        if new and new.setup != (was := old.setup if old else None):
            command = _step(was, new.setup) if was and new.setup else new.setup or was
            yield found(bool(new.setup), f"setup of {url}: {command}", "setup")
        if new and (step := _image_step(old.image if old else None, new.image)):
            yield found(bool(new.image), f"image of {url}: {step}", "image")


def _image_step(old: str | None, new: str | None) -> str:
    """Whole, so that a reviewer can check the digest. Empty if only the tag differs, which is not used."""
    if old and new:
        return "" if ImageName.parse(old) == ImageName.parse(new) else f"{old} -> {new}"
    return new or old or ""


def image(values: Values) -> Iterator[Difference]:
    """Its programs run with all that the Gee has, as a `setup` does."""
    if step := _image_step(values.old, values.new):
        yield Difference(wider_if(bool(values.new)), f"image {step}", values.path)


def credentials(values: Values) -> Iterator[Difference]:
    dropped = [values.old[variable] for variable in values.old.keys() - values.new.keys()]
    added = [values.new[variable] for variable in values.new.keys() - values.old.keys()]
    for variable, old, new in _unequal(values.old, values.new):
        path = (*values.path, variable)
        if (old is None and new in dropped) or (new is None and old in added):
            continue  # The same credential, under another name.
        if old and new and old.secret == new.secret:
            yield from _rebound(f"credential {variable} (secret {new.secret})", old, new, (*path, "hosts"))
        else:
            step = " -> ".join(str(side).removeprefix("secret ") for side in (old, new) if side)
            yield Difference(wider_if(new is not None), f"credential {variable} (secret {step})", path)


def _rebound(named: str, old: Credential, new: Credential, path: Path) -> Iterator[Difference]:
    if old.hosts is None or new.hosts is None:
        readable = new.hosts is None
        yield Difference(wider_if(readable), f"{named} readable in the sandbox", path, restriction=True)
        return
    for wider, these, those in ((True, new.hosts, old.hosts), (False, old.hosts, new.hosts)):
        if differing := [host for host in these if not host_among(those, host)]:
            yield Difference(
                wider_if(wider), f"{named} sent to {', '.join(differing)}", path, restriction=True
            )


def env(values: Values) -> Iterator[Difference]:
    """Any change may be a widening: a variable can switch a safeguard on as well as off."""
    for name, old, new in _unequal(values.old, values.new):
        step = shorten(_shown(new), 150) if old is None else _step(_shown(old), _shown(new))
        with_its_credential = new is None and references(old) - values.after.gee.credentials.keys()
        yield Difference(wider_if(not with_its_credential), f"env {name}: {step}", (*values.path, name))


def _shown(value: object) -> str:
    if isinstance(value, Credential):
        return str(value)
    if isinstance(value, tuple):
        return shlex.join(value) or "none"
    return "unset" if value is None else str(value) or "empty"


def _server_changes(old: McpServer, new: McpServer) -> Iterator[str]:
    for field, was, now in _unequal(dict(old), dict(new)):
        if isinstance(was, dict) and isinstance(now, dict):
            yield from (f"{field} {key} {_step(*map(_shown, both))}" for key, *both in _unequal(was, now))
        else:
            yield f"{field} {_step(_shown(was), _shown(now))}"


def mcp_servers(values: Values) -> Iterator[Difference]:
    for name, old, new in _unequal(
        *({item.name: item for item in side} for side in (values.old, values.new))
    ):
        path = (*values.path, name)
        if old and new:
            for change in _server_changes(old, new):
                yield Difference("wider", f"MCP server {name}: {change}", path)
            continue
        server: McpServer = new or old
        what = f"MCP server {name}: {shorten(server.url or ' '.join(server.argv), 250)}"
        if secrets := sorted({credential.secret for credential in server.secrets}):
            what += f", with secret {listing(secrets)}"
        yield Difference(wider_if(new is not None), what, path)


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
        if new is None and name.startswith(_ABILITIES):
            yield Difference("narrower", f"file {name} removed", (*values.path, entry))
        else:
            yield Difference(
                "wider", f"file {name} {_what_happened(old, new)} (opaque)", (*values.path, entry)
            )


def retention(default: int) -> Order:
    """With less kept, what a Gee did can be checked for less long."""

    def order(values: Values) -> Iterator[Difference]:
        old, new = values.old or default, values.new or default
        if old != new:
            what = f"retention {values.step(old, new)} {values.path[-1]}"
            yield Difference(wider_if(new < old), what, values.path, in_fleet=True)

    return order


def texts(values: Values) -> Iterator[Difference]:
    old = set() if values.before.blank else {*senders_for(values.old, values.before.gee)}
    new = {*senders_for(values.new, values.after.gee)}
    for number in sorted(old ^ new):
        yield Difference(wider_if(number in new), f"texts from {number}", values.path, in_fleet=True)
    if old & new and (was := values.old.auth_token.secret) != (now := values.new.auth_token.secret):
        yield Difference("wider", f"texts are signed with {was} -> {now}", values.path, in_fleet=True)
