"""What a fleet needs to know of a Gee that no edit reaches, and that is therefore not resolved again."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic
from reconciler.manifest.load import Declared
from reconciler.resolve.agents import named_agents
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.files import flatten
from reconciler.resources.kinds import Key
from reconciler.resources.repos import repo_key

NAME_GROUPS = ("skills", "agents", "mcp_servers", "owners", "repos")


class Outline(NamedTuple):
    """All but the last field are as in `EffectiveGee`, so that fleet-wide checks can take either."""

    name: str
    declared_as: str
    labels: dict[str, str]
    teams: Sequence[str]
    endeavors: Sequence[str]
    direct_endeavors: Sequence[str]
    templates: Sequence[str]
    selected_by: Sequence[str]
    policies: Sequence[str]
    triggers: Sequence[str]
    is_prime: bool
    owned_by: str | None
    gee_id: str | None
    memory_visibility: str
    shared_in_a_day: dict[str, float]
    daily_spend: float
    has_rollout: bool
    names: dict[str, list[str]]
    """By group, as `names_in` gives them."""


AnyGee = EffectiveGee | Outline


def names_in(gee: AnyGee, group: str) -> list[str]:
    """Those that any permission in the fleet may be meant for. Owners are all that lies above a repo."""
    if isinstance(gee, Outline):
        return gee.names.get(group, [])
    if group == "repos":
        return [repo.url for repo in gee.repos]
    if group == "owners":
        keys = [repo_key(repo.url) for repo in gee.repos]
        return [key[:at] for key in keys for at, letter in enumerate(key) if letter == "/"]
    if group == "skills":
        return sorted({path.split("/")[1] for path in flatten(gee.files) if re.match("skills/[^/]+/", path)})
    return list(named_agents(gee)) if group == "agents" else [server.name for server in gee.mcp_servers]


def outline_of(gee: AnyGee) -> Outline:
    if isinstance(gee, Outline):
        return gee
    values = {field: getattr(gee, field) for field in Outline._fields[:-1]}
    values["triggers"] = list(gee.triggers)
    return Outline(**values, names={group: names for group in NAME_GROUPS if (names := names_in(gee, group))})


class Summary(NamedTuple):
    """What resolving and checking one Gee's manifest gave."""

    outlines: Sequence[AnyGee]
    """One for each replica."""
    findings: Sequence[Diagnostic]
    """Its warnings and notes."""
    size: int
    """Against the fleet's limit."""
    lists_names: bool
    """Whether its warnings depend on the names that other Gees have."""


class Spared(NamedTuple):
    """The Gees that are as in another version of the fleet, and how to get the whole of one if need be."""

    summaries: Mapping[str, Summary]
    """By the name of the manifest."""
    declared: Callable[[Key], Declared]
    gee: Callable[[str], EffectiveGee]
