"""Verdicts against a notion of "permits" that shares no code with resolution or with the comparison."""

import re
import shutil
from copy import deepcopy
from random import Random

from hypothesis import given, settings

from reconciler.diagnostics import GeeError
from reconciler.resolve.authority.compare import compare
from tests.support.fleets import COMPONENTS, RUNGS, TOOLS, UNLISTED, fleets, listed, names_of, resolved
from tests.support.project import resource

AMOUNTS = (0, 0.5, 1, 3, 5, 10, 12, 20, 50, 200, 1800, 5000, 10**9)
POOLS = ("red", "blue", "launch", "audit", "fleet")
DEFAULTS = {
    "max_cost_usd_per_activation": 5,
    "max_cost_usd_per_day": 20,
    "max_activations_per_hour": 12,
    "max_seconds_per_activation": 1800,
    "max_api_calls_per_activation": None,
}
SETTINGS = {
    "level": ("autonomous",),
    "pr_workflow": ("autonomous",),
    "sandbox": ("runtime",),
    "memory_visibility": (),
}
FILTERS = {
    "agents": ("agents", "available"),
    "skills": ("skills", "bundled"),
    "mcp_servers": ("mcp", "enabled"),
}
RULES = {
    "never_do": ("Guess", "Shout"),
    "always_do": ("Cite", "Test"),
    "protected_paths": (".github/**", "*.lock"),
}


def dig(node, *path):
    for step in path:
        node = node.get(step) if isinstance(node, dict) else None
    return node


class Subject:
    """One Gee, read straight from the documents. Each scope is asked in turn, and any may say no."""

    def __init__(self, documents, document, name):
        def specs(kind):
            return {d["metadata"]["name"]: d["spec"] for d in documents if d["kind"] == kind}

        def layers(spec):
            return [
                layer for base in spec.get("extends", ()) for layer in layers(specs("GeeTemplate")[base])
            ] + [spec]

        def joined(kind, field, teams=()):
            return {
                group: spec
                for group, spec in specs(kind).items()
                if any(group in layer.get(field, ()) for layer in self.layers)
                or names & {*spec.get("gees", ())}
                or {*teams} & {*spec.get("teams", ())}
            }

        def selects(selector):
            return (
                selector == "all"
                or any(
                    {*selector.get(f, ())} & {*mine}
                    for f, mine in (("gees", names), ("teams", teams), ("endeavors", endeavors))
                )
                or (
                    selector.get("labels")
                    and selector["labels"].items() <= document["metadata"]["labels"].items()
                )
            )

        names = {name, document["metadata"]["name"]}
        self.layers = layers(document["spec"])[::-1]
        self.teams = teams = joined("Team", "teams")
        endeavors = joined("Endeavor", "endeavors", teams)
        self.fleet = specs("Fleet").get("acme", {})
        self.groups = teams | endeavors
        self.scopes = [spec.get("guardrails", {}) for spec in self.groups.values()]
        self.scopes += [spec for spec in specs("Guardrail").values() if selects(spec["applies_to"])]

    def own(self, *path, default=None):
        return next((dig(layer, *path) for layer in self.layers if dig(layer, *path) is not None), default)

    def said(self, *path, default=None):
        found = [
            self.own("guardrails", *path, default=default),
            *(dig(scope, *path) for scope in self.scopes),
        ]
        return [value for value in found if value is not None]

    def uses(self):
        for group in ("tools", *FILTERS):
            field = FILTERS.get(group, ("none",))
            for name in (*TOOLS, *COMPONENTS, *UNLISTED):
                answers = [
                    listed(name, p.get("items", ())) == (p["mode"] in ("only", "none"))
                    for p in self.said("permissions", group)
                ]
                if (
                    all(answers)
                    and listed(name, self.own(*field, default=[name]))
                    and not listed(name, self.own(group, "disabled", default=()))
                ):
                    yield group, name

    def amounts(self):
        bounds = {name: self.said("resource_limits", name, default=usual) for name, usual in DEFAULTS.items()}
        cost = "max_cost_usd_per_activation"
        spellings = ("autonomous", "max_cost_per_activation_usd"), ("guardrails", "resource_limits", cost)
        own = (
            [dig(layer, *path) for path in spellings if dig(layer, *path) is not None]
            for layer in self.layers
        )
        bounds[cost] = next(filter(None, own), [5]) + [
            dig(scope, "resource_limits", cost) for scope in self.scopes
        ]
        bounds["skills_a_day"] = self.said("resource_limits", "skill_creation", "max_per_day")
        for group in ("red", "blue", "launch", "audit"):
            bounds[group] = [dig(self.groups, group, "shared_max_cost_usd_per_day")]
        bounds["fleet"] = [self.fleet.get("shared_max_cost_usd_per_day", 200)]
        pools = [cap for pool in POOLS for cap in bounds[pool]]
        flat_out = min(cap for cap in bounds[cost] if cap is not None) * 24
        flat_out *= min(bounds["max_activations_per_hour"])
        bounds["alone"] = [*bounds["max_cost_usd_per_day"], *pools, flat_out]
        for name, caps in bounds.items():
            yield from ((name, n) for n in AMOUNTS if all(cap is None or n <= cap for cap in caps))

    def liberties(self):
        for name, parent in SETTINGS.items():
            caps = [self.own(*parent, name, default=RUNGS[name][0]), *self.said("ceilings", name)]
            yield from ((name, rung) for rung in RUNGS[name][: 1 + min(map(RUNGS[name].index, caps))])
        everywhere = [*self.scopes, *(layer.get("guardrails", {}) for layer in self.layers)]
        for field, rules in RULES.items():
            yield from (
                ("ignore", rule) for rule in rules if not any(rule in s.get(field, ()) for s in everywhere)
            )
        if not any(self.said("resource_limits", "skill_creation", "require_approval")):
            yield "make", "skills"

    def grants(self):
        for urls in (self.own("repos", default=()), *(spec.get("repos", ()) for spec in self.teams.values())):
            yield from (("clone", url) for url in urls)
        for variable in ("TOKEN", "KEY"):
            offers = (
                dig(spec, "credentials", variable)
                for spec in (*self.layers, *self.teams.values(), self.fleet)
            )
            if offer := next(filter(None, offers), None):
                yield variable, offer["secret"]


def permitted(documents):
    """Each Gee's name, and all that it may do."""
    actions = {}
    for document in (d for d in documents if d["kind"] == "Gee"):
        name, replicas = document["metadata"]["name"], document["spec"].get("replicas")
        for one in [name] if replicas is None else [f"{name}-{n + 1}" for n in range(replicas)]:
            subject = Subject(documents, document, one)
            actions[one] = {*subject.uses(), *subject.amounts(), *subject.liberties(), *subject.grants()}
    return actions


def telling(what, which):
    """A pattern for the reason that would tell of this gain."""
    if what == "tools" or what in FILTERS:
        noun = "permitted MCP server" if what == "mcp_servers" else what[:-1]
        wildcards = "|".join(which[:length] for length in (1, 2))
        return rf"^{noun} {which}$|^{noun} ({wildcards})\*|^every {noun}"
    if what in ("ignore", "clone"):
        return re.escape(which)
    if what == "alone":
        return "^daily pool of |^max_(cost|activations)"
    return {"make": "need no approval", "skills_a_day": "max_per_day"}.get(what, f"^(credential )?{what} ")


def version(documents):
    return resolved(documents), permitted(documents)


def check(before, after):
    (old, may), (new, may_now) = before, after
    verdicts = {one.gee: one for one in compare(old, new).gees}
    for name in may.keys() | may_now.keys():
        verdict = verdicts[name].verdict if name in verdicts else "same"
        if name not in may or name not in may_now:
            assert verdict == ("removed" if name in may else "new")
            continue
        gained, lost = may_now[name] - may[name], may[name] - may_now[name]
        # Room in a pool counts only if its members can use it, which test_money.py works out.
        room = {action for action in gained if action[0] in POOLS}
        gained -= room
        widened = verdict in ("wider", "mixed")
        assert bool(gained) <= widened <= bool(gained or room), (name, gained, verdicts.get(name))
        wider = [one.what for one in verdicts[name].reasons if one.effect == "wider"] if gained else []
        for action in gained:
            assert any(re.search(telling(*action), what) for what in wider), (name, action, wider)
        lost -= {("ignore", rule) for rule in (*RULES["never_do"], *RULES["always_do"])}  # Not enforced.
        assert verdict != "same" or not lost, (name, lost)
        assert verdict != "narrower" or verdicts[name].spend_after <= verdicts[name].spend_before
    return [reason for one in verdicts.values() if one.verdict != "new" for reason in one.reasons]


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for step, child in children:
        yield (*path, step)
        yield from places(child, (*path, step))


def without(documents, path):
    node = edited = [deepcopy(one) if n == path[0] else one for n, one in enumerate(documents)]
    for step in path[:-1]:
        node = node[step]
    del node[path[-1]]
    return edited


@settings(max_examples=30)
@given(fleets(), fleets())
def test_a_gee_is_wider_exactly_when_it_may_do_something_new(before, after):
    one, other = version(before), version(after)
    check(one, other)
    check(other, one)


@settings(max_examples=60)
@given(fleets())
def test_so_is_it_after_any_one_line_is_removed_or_put_back(whole):
    """With one edit, the resource that every reason must name is known."""
    fleet = version(whole)
    optional = [
        path
        for path in places(whole)
        if len(path) == 1 or len(path) > 3 or path[1:2] == ("spec",) != path[1:]
    ]
    for path in Random(len(optional)).sample(optional, min(len(optional), 12)):
        try:
            smaller = version(without(whole, path))
        except GeeError:
            continue
        if not any("is not declared" in warning.message for warning in smaller[0].problems):
            reasons = check(fleet, smaller) + check(smaller, fleet)
            edited = f"{whole[path[0]]['kind']}/{whole[path[0]]['metadata']['name']}"
            assert {reason.resource for reason in reasons} <= {edited}
            assert not [reason for reason in reasons if "version of gee" in reason.why]
            assert "extends" in path or not [reason for reason in reasons if "another order" in reason.why]


@settings(max_examples=15)
@given(before=fleets(), after=fleets())
def test_a_home_gives_the_same_verdicts_and_causes_as_a_review(project, before, after):
    """There the old fleet is read back from a revision, and only where the planner says that it differs."""
    if names_of(before, "Fleet") and not names_of(after, "Fleet"):
        after = [*after, resource("Fleet", "acme")]
    shutil.rmtree(project.home, ignore_errors=True)
    project.apply(*before)
    project.commit()
    in_the_home = project.diff(*after, flags=["--prune"])["authority"]
    assert in_the_home == project.diff(flags=["--base", "HEAD"])["authority"]
