"""One tool, host or limit that a Gee asks for, and the edit that gives it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self

from reconciler.diagnostics import Diagnostic, Forbidden, GeeError, suggest
from reconciler.editing.draft import Draft
from reconciler.editing.edit import Edit
from reconciler.editing.gees import LIMIT_PATHS, add_guardrail, guardrail_keys, own_key, set_own_limit
from reconciler.editing.splicing import tidied
from reconciler.resolve.access import HostAccess
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.guardrails import own_guardrails
from reconciler.resolve.provenance import Provenance, SpecLocation, value_at
from reconciler.resolve.scopes import guardrails_path
from reconciler.resources.base import Plain
from reconciler.resources.guardrails import Permission
from reconciler.resources.hosts import canonical_host
from reconciler.resources.kinds import Key
from reconciler.resources.tools import FORGE_TOOLS, OUR_TOOLS, mcp_server_of
from reconciler.text import listing, shorten

FORMS = "`tool NAME`, `host NAME` or `limit NAME VALUE`"


class Wish(NamedTuple):
    kind: Literal["tool", "host", "limit"]
    name: str
    value: float = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        """Only a name that passes these checks reaches a manifest."""
        words = [word for word in re.split(r"[\s=]+|(?<=[a-z]):", text.strip()) if word]
        kind = (
            words.pop(0).lower() if len(words) > 1 and words[0].lower() in ("tool", "host", "limit") else None
        )
        name, *rest = words or [""]
        if kind in (None, "limit") and name in LIMIT_PATHS and len(rest) == 1:
            if re.fullmatch(r"\$?\d{1,9}(\.\d{1,6})?" if "usd" in name else r"\d{1,9}", rest[0], re.ASCII):
                return cls("limit", name, Plain(rest[0].removeprefix("$")).typed())
        elif kind in (None, "tool") and not rest and re.fullmatch(r"[\w-]{1,128}", name, re.ASCII):
            if name in OUR_TOOLS or mcp_server_of(name):
                return cls("tool", name)
        elif kind in (None, "host") and not rest and "*" not in name:
            try:
                return cls("host", canonical_host(name))
            except ValueError:
                pass
        remedy = suggest(name, {*OUR_TOOLS, *LIMIT_PATHS} - {name})
        raise GeeError(f"'{shorten(text, 80)}' is not one tool, host or limit: write {FORMS}", remedy)

    def __str__(self) -> str:
        return f"{self.kind} {self.name}" + (f" {self.value}" if self.kind == "limit" else "")

    def level_in(self, gee: EffectiveGee) -> object:
        """The Gee's limit, or whether its guardrails allow the tool or the host."""
        if self.kind == "limit":
            return value_at(gee, LIMIT_PATHS[self.name])
        return getattr(gee.guardrails.permissions, f"{self.kind}s").allows(self.name)

    def obstacle(self, gee: EffectiveGee) -> str | None:
        """Why the Gee lacks it, or None if it has it."""
        if self.kind == "limit":
            most = value_at(gee, LIMIT_PATHS[self.name])
            return None if most is None or most >= self.value else f"{self.name} is {most:g}"
        return gee.refusal(self.name) if self.kind == "tool" else HostAccess(gee, self.name).refusal


def granting(draft: Draft, name: str, wish: Wish) -> Edit:
    """To this Gee alone: each scope in the way is changed, and its other Gees are held to what they had."""
    gee = draft.fleet.gee(name)
    provenance = Provenance(draft.fleet, gee)
    if wish.kind == "limit":
        changed = _raise_limit(draft, provenance, wish)
    else:
        changed = _permit(draft, provenance, f"{wish.kind}s", wish.name)
    if wish.name in FORGE_TOOLS and FORGE_TOOLS[wish.name][0] not in gee.forge:
        draft.set(own_key(gee), ("forge",), [*gee.forge, FORGE_TOOLS[wish.name][0]])
    if wish.name == "OpenPullRequest" and provenance.own_spec.autonomous.pr_workflow == "off":
        draft.set(own_key(gee), ("autonomous", "pr_workflow"), "draft")
    shared = [source for source in changed if source.resource in provenance.scopes]
    for source in shared:
        # No Guardrail could hold back the Gees that its folder declares later.
        if source.resource == Key("Team", gee.owned_by or ""):
            raise Forbidden(
                f"a person must decide how to give {name} the {wish}, since it is beyond its Team's bounds",
                f"{source.resource} sets them, at {source.location(draft.fleet)}",
            )
    # The Guardrail that holds the others goes beside the first, and in a folder it would reach only that.
    shared.sort(key=lambda source: bool(draft.fleet.owner_of(source.resource)))
    held = list(_hold_the_others(draft, gee, wish, shared)) if shared else []
    edit = draft.finish([name])
    if others := edit.plan.authority.widened([gee.declared_as]):
        raise Forbidden(
            f"a person must decide how to give {name} the {wish}, since other Gees would gain authority",
            f"give it by hand; the others are {listing(others)}",
        )
    if obstacle := wish.obstacle(edit.after.gee(name)):
        raise Forbidden(f"a person must decide how to give {name} the {wish}, since {obstacle}")
    return replace(edit, warnings=[*held, *edit.warnings])


def _hold_the_others(
    draft: Draft, asker: EffectiveGee, wish: Wish, shared: list[SpecLocation]
) -> Iterator[Diagnostic]:
    """A scope cannot make an exception for one Gee, so a new Guardrail binds the rest in its place."""
    before, loosened = draft.fleet, draft.finish().after
    gainers: dict[object, list[str]] = defaultdict(list)
    for name, old in before.gees.items():
        if old.declared_as != asker.declared_as and wish.level_in(old) != wish.level_in(loosened.gees[name]):
            gainers[wish.level_in(old)].append(name)
    keys = (key for key in guardrail_keys(f"hold {wish.name}") if key not in before.resources)
    for (level, names), key in zip(gainers.items(), keys, strict=False):
        manifests = {name: before.gees[name].declared_as for name in names}
        whole = {
            manifest for manifest in {*manifests.values()} if manifests.keys() >= {*before.replicas[manifest]}
        }
        listed = {manifest if manifest in whole else name for name, manifest in manifests.items()}
        rule: dict[str, Any] = (
            {"resource_limits": {wish.name: tidied(level)}}
            if wish.kind == "limit"
            else {"permissions": {f"{wish.kind}s": {"mode": "exclude", "items": [wish.name]}}}
        )
        description = f"Only {asker.declared_as} asked for the {wish}."
        spec = {"description": description, "applies_to": {"gees": sorted(listed)}, **rule}
        add_guardrail(draft, key, spec, shared[0].location(before))
        scopes = listing(str(source.resource) for source in shared)
        yield Diagnostic(
            f"this loosens {scopes}, so {key} takes its place for {listing(sorted(listed))}", severity="note"
        )


def _permit(draft: Draft, provenance: Provenance, group: str, name: str) -> list[SpecLocation]:
    """Returns what stood in the way. What a template denies is overridden on the Gee."""
    for source in (sources := provenance.denying(group, name)):
        denying: Permission = source.value(draft.fleet)
        key = provenance.key if source.resource in provenance.layers else source.resource
        if denying.open_ended:
            rest = [item for item in denying.items if item != name]
            # With no list at all, `hosts` would give more than this one host.
            widest = (
                {"mode": "only", "items": ["*"]} if group == "hosts" else {"mode": "exclude", "items": []}
            )
            draft.set(key, source.path, {"mode": "exclude", "items": rest} if rest else widest)
        else:
            draft.set(key, source.path, {"mode": "only", "items": [*denying.items, name]})
    return sources


def _raise_limit(draft: Draft, provenance: Provenance, wish: Wish) -> list[SpecLocation]:
    """Returns the other scopes' limits that stood in the way."""
    raised = []
    path, own = LIMIT_PATHS[wish.name], provenance.own_spec
    own_limit = value_at(own.model_copy(update={"guardrails": own_guardrails(own)}), path)
    if own_limit is not None and own_limit < wish.value:
        set_own_limit(draft, provenance.gee, wish.name, wish.value)
    for key in provenance.scopes if path[0] == "guardrails" else ():
        source = SpecLocation(key, (*guardrails_path(key)[1:], *path[1:]))
        if (most := source.value(draft.fleet)) is not None and most < wish.value:
            draft.set(key, source.path, wish.value)
            raised.append(source)
    return raised
