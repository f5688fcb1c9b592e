"""The fields of the console's forms: what each shows of a resource, and how what is typed in it is read."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, get_args

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.editing.gees import LIMIT_PATHS
from reconciler.resolve.guardrails import own_guardrails
from reconciler.resolve.provenance import LADDER_PATHS, Path, Provenance, item_name, value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.base import Plain
from reconciler.resources.gee import GeeSpec
from reconciler.resources.guardrails import LADDERS
from reconciler.resources.specs import ObjectiveSpec, Priority
from reconciler.text import prose

Answers = Mapping[str, str]
"""The text in each field, by the field's name."""
Kind = Literal["Gee", "Objective"]

TEAMS, REPOS, TEMPLATES, LABELS, MODEL = ("teams",), ("repos",), ("extends",), ("labels",), ("model",)
ASSIGNEES = ("assign", "gees")
HEARTBEATS = ("autonomous", "heartbeat_cron"), ("autonomous", "heartbeat_interval_seconds")
# A label's value may hold a comma, so one ends a label only where another label follows.
_BETWEEN_LABELS = re.compile(r"\n|,(?=\s*[^\s,=:]+\s*[=:])")
_LABEL = re.compile(r"([^=]*)=(.*)|([^:]*):(.*)")


class Field(NamedTuple):
    path: Path
    """Within the spec. Only `labels` is in the metadata."""
    label: str
    form: Literal["line", "text", "number", "names", "labels", "choice"] = "line"
    choices: tuple[str, ...] = ()
    hint: str = ""
    """An example, shown while it is empty."""
    help: str = ""
    rows: int = 1

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def is_unordered(self) -> bool:
        """Whether two people can each add and remove items, and neither undo the other."""
        return self.form == "labels" or (self.form == "names" and self.path != TEMPLATES)

    @property
    def setting(self) -> Path:
        """Fields that make sense only together share one: a permission's two, and the schedule's."""
        if self.path[1:2] == ("permissions",):
            return self.path[:-1]
        return HEARTBEATS[0] if self.path in HEARTBEATS else self.path

    def shown(self, value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, float):
            return f"{value:f}".rstrip("0").removesuffix(".")
        if isinstance(value, dict):
            return "\n".join(key if text is None else f"{key}={text}" for key, text in value.items())
        if isinstance(value, tuple | list):
            return ("\n" if self.path == REPOS else ", ").join(map(item_name, value))
        return str(value) if self.form == "text" else " ".join(str(value).split())

    def value(self, typed: str) -> Any:
        typed = prose(typed).replace("\r", "\n")
        if self.form == "names":
            names = dict.fromkeys(typed.replace(",", " ").split())
            return sorted(names) if self.is_unordered else list(names)
        if self.form == "labels":
            lines = (line.strip().removesuffix(",") for line in _BETWEEN_LABELS.split(typed))
            return dict(map(_label, filter(None, lines)))
        if self.form == "number" and re.fullmatch(r"\$?\d{1,12}(\.\d{1,6})?", typed.strip(), re.ASCII):
            return Plain(typed.strip().removeprefix("$")).typed()
        return (typed if self.form == "text" else typed.strip()) if typed.strip() else None


def _label(line: str) -> tuple[str, str | None]:
    found = _LABEL.fullmatch(line)
    if not found:
        return line, None
    key, text = (part.strip() for part in found.groups() if part is not None)
    return key, text


class Mistakes(GeeError):
    """What is wrong with some fields, by their names."""

    def __init__(self, by_field: Mapping[str, Diagnostic]) -> None:
        self.by_field, self.diagnostics = by_field, tuple(by_field.values())

    @classmethod
    def of(cls, name: str, message: str, remedy: str) -> "Mistakes":
        return cls({name: Diagnostic(message, remedy)})


def _permission(group: str, label: str, example: str) -> Iterator[Field]:
    path, rows = ("guardrails", "permissions", group), 3 if group == "tools" else 1
    yield Field((*path, "mode"), label, "choice", ("all", "only", "exclude", "none"))
    yield Field((*path, "items"), f"{label} to allow or exclude", "names", hint=example, rows=rows)


def _ladder(name: str, label: str, help: str) -> Field:
    return Field(LADDER_PATHS[name], label, "choice", LADDERS[name], help=help)


LIMITS = {
    "max_cost_usd_per_activation": "Dollars in an activation",
    "max_cost_usd_per_day": "Dollars in a day",
    "max_actions_per_activation": "Tool calls in an activation",
    "max_seconds_per_activation": "Seconds in an activation",
    "max_activations_per_hour": "Activations in an hour",
}
_GROUPS = {
    "tools": ("Tools", "Read, Grep, Write"),
    "hosts": ("Hosts", "api.example.com"),
    "skills": ("Skills", ""),
    "agents": ("Agents", ""),
    "mcp_servers": ("MCP servers", ""),
}
_LEVELS = (
    "none runs only when a person starts it. supervised asks before every call, semi-autonomous "
    "before each change, and autonomous never."
)
_SANDBOXES = "sealed has no network, networked reaches its hosts, and unconfined has no sandbox."
_CRON = "In cron's form: minute, hour, day, month and weekday, in the Fleet's time zone."
_WITH_COMMAS = "Names, with commas between them."
_REPO_EXAMPLE = "https://github.com/acme/shop"
SECTIONS: dict[Kind, dict[str, list[Field]]] = {
    "Gee": {
        "Job": [
            Field(("role",), "Role", hint="Release manager"),
            Field(MODEL, "Model", help="An alias, or a model's id."),
            Field(TEMPLATES, "Templates", "names", help="They give whatever the Gee does not set itself."),
            Field(TEAMS, "Teams", "names", help=_WITH_COMMAS),
            Field(LABELS, "Labels", "labels", hint="env=prod", help="One NAME=VALUE on each line.", rows=2),
            Field(
                ("mission",), "Mission", "text", help="What it is for. It cannot change this itself.", rows=5
            ),
            Field(("instructions",), "Instructions", "text", help="How it should go about its work.", rows=5),
        ],
        "Code": [
            Field(REPOS, "Repositories", "names", hint=_REPO_EXAMPLE, help="One URL on each line.", rows=2),
            _ladder("pr_workflow", "Pull requests", "Whether it may open them, and in what state."),
            _ladder("sandbox", "Sandbox", _SANDBOXES),
        ],
        "Autonomy": [
            Field(HEARTBEATS[0], "Schedule", hint="0 8 * * mon", help=_CRON),
            Field(HEARTBEATS[1], "Or seconds between wakes", "number", hint="3600"),
            _ladder("level", "Level", _LEVELS),
        ],
        "Limits": [Field(LIMIT_PATHS[name], label, "number") for name, label in LIMITS.items()],
        "Permissions": [field for group, words in _GROUPS.items() for field in _permission(group, *words)],
    },
    "Objective": {
        "Work": [
            Field(("title",), "Title"),
            Field(("priority",), "Priority", "choice", get_args(Priority)),
            Field(ASSIGNEES, "Gees", "names", help=_WITH_COMMAS),
            Field(("schedule",), "Reopen at", hint="0 8 * * mon", help=_CRON),
            Field(("closed",), "Closed", "choice", ("", "done", "cancelled")),
            Field(("description",), "Description", "text", rows=5),
        ]
    },
}
FIELDS: dict[Kind, list[Field]] = {
    kind: [field for fields in sections.values() for field in fields] for kind, sections in SECTIONS.items()
}
Values = dict[Field, Any]


def declared_values(fleet: FleetView, kind: Kind, name: str) -> Values:
    """What its manifest and templates say, before any other scope."""
    if kind == "Objective":
        return {field: value_at(fleet.objectives[name], field.path) for field in FIELDS[kind]}
    gee = fleet.gees[name]
    return _of_gee(Provenance(fleet, gee).own_spec, teams=gee.teams, mission=gee.mission, labels=gee.labels)


def default_values(kind: Kind) -> Values:
    if kind == "Gee":
        return _of_gee(GeeSpec())
    return {field: value_at(ObjectiveSpec.model_construct(title=""), field.path) for field in FIELDS[kind]}


def _of_gee(spec: GeeSpec, **instead: Any) -> Values:
    limits = {"resource_limits": own_guardrails(spec).resource_limits}
    spec = spec.model_copy(update={"guardrails": spec.guardrails.model_copy(update=limits)})
    return {field: instead.get(field.name, value_at(spec, field.path)) for field in FIELDS["Gee"]}


def as_answers(values: Values) -> dict[str, str]:
    return {field.name: field.shown(value) for field, value in values.items()}
