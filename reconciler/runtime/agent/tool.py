"""What every tool offers to the model and to the gate."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from reconciler.runtime.llm.messages import Block


class ToolError(Exception):
    """A call that cannot be carried out. The model is told why, and the activation goes on."""


class Denied(ToolError):
    """The tool is allowed, but not the agent or skill that the call names."""


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


class ToolInput(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Input = TypeVar("Input", bound=BaseModel)


class Tool(ABC, Generic[Input]):
    """The gate calls `parse`, asks `writes`, `files` and `preview`, then calls `run`.

    Any of them may raise ToolError. Only `run` changes anything.
    """

    name: str
    description = ""
    input_model: type[Input]

    def definition(self) -> Block:
        schema = self.input_model.model_json_schema()
        return {"name": self.name, "description": self.description, "input_schema": schema}

    def parse(self, arguments: object) -> Input:
        try:
            return self.input_model.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc'])) or 'input'}: {e['msg']}" for e in error.errors())
            raise ToolError(f"bad input for {self.name}: {'; '.join(faults)}") from None

    def writes(self, call: Input) -> bool:
        """Whether this call may change something or reach out. A tool that only reads must say so."""
        return True

    def files(self, call: Input) -> frozenset[str]:
        """The files that this call is known, before it runs, to write."""
        return frozenset()

    def preview(self, call: Input) -> str:
        """The exact command or diff, for an approver."""
        return f"{self.name} {call.model_dump_json(exclude_defaults=True)}"

    @abstractmethod
    def run(self, call: Input) -> ToolResult: ...
