"""Flights and swarms: work that several agents do together."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Self

from pydantic import Field, model_validator

from reconciler.resources.base import NUMBER, ComponentName, Model, Phrase, Phrases, Prose, by_name

MOST_COPIES, MOST_CLUSTERS = 32, 32
Copies = Annotated[int, Field(ge=1, le=MOST_COPIES), NUMBER]


class Flight(Model):
    """Copies of one agent that do the same task at once."""

    name: ComponentName = Field(description="Names its file under flights/.")
    agent_type: Phrase = Field(description="A supporting or built-in agent.")
    count: Copies = Field(default=3, description="How many copies.")
    task_template: Prose = Field(default="{mission}", description="Their task, with {mission} filled in.")
    synthesis_enabled: bool = Field(default=True, description="Combine their answers.")


class Cluster(Model):
    name: ComponentName = Field(description="Its name within the swarm.")
    agent_type: Phrase = Field(description="A supporting or built-in agent.")
    count: Copies = Field(default=1, description="How many copies.")
    task_template: Prose | None = Field(default=None, description="Their task. Default: a planner writes it.")
    depends_on: Phrases = Field(default=(), description="Earlier clusters, whose results it sees.")


def in_dependency_order(needs: Mapping[str, Sequence[str]]) -> list[str]:
    """Raises ValueError for a cycle."""
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise ValueError(f"these depend on each other in a cycle: {cycle}\nremove one `depends_on`") from None


class Swarm(Model):
    """Clusters of agents that build on each other's results."""

    name: ComponentName = Field(description="Names its file under swarms/.")
    clusters: Annotated[tuple[Cluster, ...], Field(min_length=1, max_length=MOST_CLUSTERS)] = Field(
        description="They run one after another, each after those that it depends on."
    )

    @model_validator(mode="after")
    def _can_be_ordered(self) -> Self:
        names = [cluster.name for cluster in by_name(self.clusters)]
        for cluster in self.clusters:
            for unknown in (name for name in cluster.depends_on if name not in names):
                remedy = f"name one of {', '.join(names)}"
                raise ValueError(f"{cluster.name} depends on '{unknown}', which is no cluster here\n{remedy}")
        self.in_order()
        return self

    def in_order(self) -> list[Cluster]:
        clusters = {cluster.name: cluster for cluster in self.clusters}
        return [
            clusters[name]
            for name in in_dependency_order({n: cluster.depends_on for n, cluster in clusters.items()})
        ]
