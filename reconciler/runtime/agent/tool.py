"""What every tool offers to the model and to the gate."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from reconciler.resolve.call_rules import Resolved
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.tools import HARMLESS_TOOLS
from reconciler.runtime.context.run import Run
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.quoting import quoted
from reconciler.runtime.workspace.workspace import Workspace


class ToolError(Exception):
    """A call that cannot be carried out. The model is told why, and the activation goes on."""


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


class ToolInput(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Input = TypeVar("Input", bound=BaseModel)


ToolRunner = Callable[["Tool[Any]", Any], ToolResult]
"""Carries out a call, with its parsed input, once the gate has let it through."""


def run_tool(tool: "Tool[Any]", arguments: Any) -> ToolResult:
    return tool.run(arguments)


@dataclass(frozen=True)
class Toolkit:
    """What an activation's tools are built from, once its workspace is open."""

    run: Run
    workspace: Workspace
    cleanup: ExitStack
    """For what tools have started, which is ended before the workspace is."""
    runner: ToolRunner = run_tool
    delegated: list["Tool[Any]"] = field(default_factory=list)
    """The tools that supporting agents get too."""
    withheld: list[str] = field(default_factory=list)
    editing: threading.Lock = field(default_factory=threading.Lock)
    has_written: threading.Event = field(default_factory=threading.Event)
    """Until a call writes, no search for changed files is needed."""

    def withhold(self, topic: str, why: str, remedy: str) -> None:
        """Tell both people and the model that some tools are missing. `why` may hold a server's own words."""
        self.withheld.append(quoted(topic, withheld=why))
        self.run.trail.problem(topic, why, remedy)


class Tool(ABC, Generic[Input]):
    """The gate calls `parse`, then the methods that tell it about the call, and last of all `run`.

    Any of them may raise ToolError. Only `run` changes anything.
    """

    name: str
    description = ""
    input_model: type[Input]
    exclusive = False
    """Two agents that edit at once would lose one's change, or both take the last file of a limit."""

    @classmethod
    def applies_to(cls, gee: EffectiveGee) -> bool:
        """Whether this Gee has any use for it. Whether it is allowed is for the gate to say."""
        return True

    @classmethod
    def build(cls, kit: Toolkit) -> Self:
        return cls()

    def definition(self) -> ToolDefinition:
        schema, settled = _schema_of(self.input_model), self.settled_inputs()
        offered = {name: field for name, field in schema["properties"].items() if name not in settled}
        required = [name for name in schema.get("required", ()) if name in offered]
        schema = _telling(schema | {"properties": offered, "required": required})
        return ToolDefinition(self.name, self.description, schema)

    def settled_inputs(self) -> Collection[str]:
        """Those that leave this activation no choice. They are not offered, to save tokens."""
        return ()

    def parse(self, arguments: object) -> Input:
        try:
            return self.input_model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc'])) or 'input'}: {e['msg']}" for e in error.errors())
            raise ToolError(f"bad input for {self.name}: {'; '.join(faults)}") from None

    def writes(self, call: Input) -> bool:
        """Whether this call may change something or reach out."""
        return self.name not in HARMLESS_TOOLS

    def subject(self, call: Input) -> Sequence[str]:
        """What the call acts on. It is asked even of a tool that is denied."""
        return ()

    def resolve(self, call: Input) -> Resolved:
        """For rules: what the inputs that have a default, or several spellings, come to in this call."""
        return {}

    def repos(self, call: Input) -> Sequence[str] | None:
        """For rules: the URLs of the repositories that it acts in. None if it could be any of the Gee's."""
        return None

    def forge_writes(self, call: Input) -> int:
        """How many of its kind the activation will have posted, with this call."""
        return 0

    def check(self, call: Input) -> None:
        """Raise if what the call names does not exist."""

    def reads(self, call: Input) -> Sequence[str]:
        """The path whose contents the errors of `rehearse` and `preview` can tell of, as Read's `subject`."""
        return ()

    def rehearse(self, call: Input) -> None:
        """Raise if the call would fail. It is asked only if the Gee could read all that it `reads`."""

    def comparable(self, preview: str) -> str:
        """An approval holds while this stays the same."""
        return preview

    def for_approver(self, preview: str) -> str:
        """As it is shown."""
        return preview

    def files(self, call: Input) -> frozenset[str]:
        """The files that this call is known, before it runs, to write."""
        return frozenset()

    def preview(self, call: Input) -> str:
        """The exact command or diff, for an approver."""
        return f"{self.name} {call.model_dump_json(exclude_defaults=True)}"

    def pretend(self, call: Input) -> ToolResult:
        """In place of `run` where nothing may leave: answer as if it had worked, and count as if it had."""
        return ToolResult("Done.")

    @abstractmethod
    def run(self, call: Input) -> ToolResult: ...


class RunTool(Tool[Input]):
    """A tool that acts on the host, and not in the sandbox."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def build(cls, kit: Toolkit) -> Self:
        return cls(kit.run)


# A call that breaks one of these is refused all the same, and told why.
_SELF_EVIDENT: tuple[tuple[str, object], ...] = (
    *(("minimum", 0), ("minimum", 1), ("minLength", 1), ("minItems", 1), ("pattern", r"\S")),
    *(("maximum", 65535), ("maximum", 10**9), ("default", "."), ("default", "*")),
    *(("additionalProperties", False), ("required", [])),
)
# No call in earnest comes near a bound as high as these.
_FAR_BOUNDS = {"maxLength": 2000, "maxItems": 100}


def _telling(schema: JsonSchemaValue) -> JsonSchemaValue:
    far = [key for key, least in _FAR_BOUNDS.items() if schema.get(key, 0) >= least]
    return {
        key: value
        for key, value in schema.items()
        if key not in ("title", *far) and (key, value) not in _SELF_EVIDENT
    }


class _BriefSchema(GenerateJsonSchema):
    """Every request carries the schemas, so they leave out what tells a model nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # It would be the field's name again.

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        whole = _telling(super().model_schema(schema))
        return whole | {"properties": {name: _telling(field) for name, field in whole["properties"].items()}}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """That a field is optional shows in `required`, so it needs no null and no empty default."""
        if (default := schema.get("default", ...)) is not False and default not in ("", None, []):
            return super().default_schema(schema)
        inner = schema["schema"]
        return self.generate_inner(inner["schema"] if inner["type"] == "nullable" else inner)


@cache
def _schema_of(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema(schema_generator=_BriefSchema)
