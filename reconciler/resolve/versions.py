"""What makes up a Gee's version, and which parts of it differ between two fleets."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from reconciler.resolve.authority.fields import versioned_fields
from reconciler.resolve.models import declared, model_id, model_name
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import Key

# These only group other fields, so a change is named by the field inside.
_GROUPS = ("autonomous", "runtime")


class Version(NamedTuple):
    """It holds no name, so a rename makes no version. Nor does a new field that is left at its default."""

    own: dict[str, Any]
    tasks: list[str]
    """Of its Triggers."""
    shared: dict[str, Any]
    """From the Fleet."""

    def differences(self, other: "Version") -> tuple[str, ...]:
        """The names of the fields."""
        ours, theirs = dict(self._by_field()), dict(other._by_field())
        return tuple(sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name)))

    def parts(self) -> Iterator[tuple[str, Any]]:
        """What people change one at a time: `instructions`, `files PATH`, `task DIGEST`."""
        for name, value in self._by_field():
            if name == "files":
                yield from ((f"files {path}", content) for path, content in value.items())
            elif name == "task":
                yield from ((f"task {hashlib.sha256(task.encode()).hexdigest()}", task) for task in value)
            else:
                yield name, value

    def _by_field(self) -> Iterator[tuple[str, Any]]:
        for name, value in self.own.items():
            if name in _GROUPS:
                yield from ((f"{name}.{inner}", each) for inner, each in value.items())
            else:
                yield name, value
        yield "task", self.tasks
        yield from self.shared.items()


def version_of(fleet: FleetView, name: str) -> Version:
    gee, settings = fleet.gees[name], fleet.settings
    own = gee.model_dump(mode="json", include=versioned_fields("Gee"), exclude_defaults=True)
    # A group in which only other fields are set, such as a schedule, is dumped empty.
    own = {name: value for name, value in own.items() if value or name not in _GROUPS}
    # What counts is the model that a name stands for.
    own.pop("model_clamp", None)
    wanted = [None, *(agent.own_model for agent in gee.supporting_agents)]
    models = (model_name(gee, model) for model in wanted)
    own["model"] = [(model_id(settings, model), declared(settings, model).effort) for model in models]
    triggers = (fleet.spec(Key("Trigger", trigger)) for trigger in gee.triggers)
    tasks = (spec.model_dump(include=versioned_fields("Trigger"), exclude_defaults=True) for spec in triggers)
    shared = settings.model_dump(mode="json", include=versioned_fields("Fleet"), exclude_defaults=True)
    return Version(own, sorted({json.dumps(task, sort_keys=True) for task in tasks if task}), shared)
