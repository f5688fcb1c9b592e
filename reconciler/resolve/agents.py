"""The agents, flights and swarms that a Gee has."""

import json
import re
from contextlib import suppress
from functools import cache

from reconciler.resources.agents import BUILT_IN_AGENTS
from reconciler.resources.files import flatten
from reconciler.resources.flights import Flight, Swarm
from reconciler.resources.gee import Profile, SupportingAgent


def flights_of(gee: Profile) -> dict[str, Flight]:
    """Those that it declares, and Gee-Code's own templates among its `files`."""
    found = {}
    for path, blob in flatten(gee.files).items():
        if named := re.fullmatch(r"flights/([^/]+)\.json", path):
            with suppress(ValueError, AttributeError, RecursionError):  # `files` may hold anything.
                known = {
                    key: agent for key, agent in json.loads(blob.data).items() if key in Flight.model_fields
                }
                flight = Flight.model_validate({"name": named[1], **known})
                found[flight.name] = flight
    return found | {flight.name: flight for flight in gee.flights}


def agent_types(plan: Flight | Swarm) -> list[str]:
    members = (plan,) if isinstance(plan, Flight) else plan.clusters
    return list(dict.fromkeys(member.agent_type for member in members))


def named_agents(gee: Profile) -> dict[str, SupportingAgent]:
    """Its supporting agents, and the built-in ones that it declares flights and swarms of."""
    plans: list[Flight | Swarm] = [*gee.flights, *gee.swarms]
    names = sorted({name for plan in plans for name in agent_types(plan)} & BUILT_IN_AGENTS.keys())
    return {name: _built_in(name) for name in names} | {agent.name: agent for agent in gee.supporting_agents}


def agent_named(gee: Profile, name: str) -> SupportingAgent | None:
    own = next((agent for agent in gee.supporting_agents if agent.name == name), None)
    return own or (_built_in(name) if name in BUILT_IN_AGENTS else None)


@cache
def _built_in(name: str) -> SupportingAgent:
    return SupportingAgent(name=name, **BUILT_IN_AGENTS[name])
