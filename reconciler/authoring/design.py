"""Asking a model to design a Gee. It can choose words and a model, and nothing that grants authority."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from reconciler.diagnostics import GeeError
from reconciler.layout.seeds import SYNTHESIS
from reconciler.resolve.models import DEFAULT_ENDPOINT
from reconciler.resources.kinds import API_VERSION, Resource, from_document
from reconciler.runtime.llm.calls import Meter
from reconciler.runtime.llm.messages import (
    Message,
    Part,
    Reply,
    Request,
    Text,
    ToolDefinition,
    ToolOutput,
    user,
)
from reconciler.runtime.llm.prices import Model
from reconciler.text import shorten, visible

ATTEMPTS = 3
TOOL = "SubmitDesign"
_BRIEF = f"""\
You design one AI agent, called a Gee, from its owner's description. It will work unattended, with file, \
shell and git tools, in checkouts of the repositories that its owner gives it.

Write its instructions as a playbook in Markdown: how it starts, decides, checks its work and reports. \
Keep the rules few, and make each one checkable. Give it two to four supporting agents, each a specialist \
to which it can hand a task; it already has one that combines their results. Choose the cheapest model that \
will do the job well. Invent no facts about the owner's systems, and no credentials.

Answer by calling {TOOL} once."""


def _reviewable(text: str) -> str:
    """A person is to read it, in a terminal or a diff, and must see all that the Gee will."""
    if hidden := next((one for one in text if one != "\n" and visible(one) != one), None):
        raise ValueError(f"it holds {visible(hidden)}, a control or invisible character")
    return text


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_reviewable)]
ModelChoice = Literal["haiku", "sonnet", "opus"]


class _Agent(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="Lower-case words joined by hyphens.")
    description: Words = Field(description="When to hand it a task, in one sentence.")
    system_prompt: Words


class _Design(BaseModel):
    model_config = ConfigDict(extra="forbid")

    display_name: Words
    role: Words = Field(description="A job title.")
    mission: Words = Field(description="Its purpose, in one or two sentences.")
    instructions: Words
    rules: Words = Field(description="A Markdown list.")
    model: ModelChoice
    supporting_agents: list[_Agent] = Field(min_length=2, max_length=4)


def design_gee(
    meter: Meter,
    model: Model,
    name: str,
    description: str,
    check: Callable[[Resource], None],
    tell: Callable[[str], None],
) -> Resource:
    """A design that `check` raises nothing for. The model is shown its faults, and may try again."""
    tool = ToolDefinition(TOOL, "Hand in the design.", _Design.model_json_schema())
    messages = [user(f"Name: {name}\n\nDescription:\n{description}")]
    for attempt in range(1, ATTEMPTS + 1):
        reply = meter.complete(model, Request(messages, [_BRIEF], [tool]), "generate")
        if reply.stop_reason == "refusal":
            raise GeeError("the model declined to design this Gee", "reword the description")
        try:
            gee = _as_gee(name, description, reply, model)
            check(gee)
        except ValidationError as error:
            fault = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        except GeeError as error:
            fault = "; ".join(found.message for found in error.diagnostics)
        else:
            return gee
        fault = shorten(" ".join(fault.split()), 600)
        if attempt < ATTEMPTS:
            tell(f"That design cannot be used, so asking again: {fault}")
            messages = [*messages, *_correction(reply, fault)]
    raise GeeError(f"no usable design in {ATTEMPTS} attempts: {fault}", "nothing was written; try again")


def _as_gee(name: str, description: str, reply: Reply, designer: Model) -> Resource:
    if reply.stop_reason != "tool_use" or not reply.calls:
        cut = reply.stop_reason == "max_tokens"
        raise GeeError("the design was cut off at its length limit" if cut else f"{TOOL} was not called")
    spec = _Design.model_validate(reply.calls[0].input).model_dump()
    for agent in spec["supporting_agents"]:
        if agent["name"] in (name, SYNTHESIS["name"]):
            raise GeeError(f"the Gee has an agent named {agent['name']} already")
    spec |= {"description": description, "autonomous": {"level": "none"}}
    if designer.endpoint != DEFAULT_ENDPOINT:  # Such a fleet may have no key for Anthropic's own API.
        spec["model"] = designer.name
    return from_document({"apiVersion": API_VERSION, "kind": "Gee", "metadata": {"name": name}, "spec": spec})


def _correction(reply: Reply, fault: str) -> list[Message]:
    advice = f"{fault}. Put that right, and call {TOOL}."
    results: list[Part] = [ToolOutput(call.id, advice, is_error=True) for call in reply.calls]
    said = [Message("assistant", reply.parts)] if reply.parts else []
    return [*said, Message("user", results or [Text(advice)])]
