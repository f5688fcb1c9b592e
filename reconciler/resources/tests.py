"""The spec of a Test: what a Gee is given, and what it is expected to do."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, WithJsonSchema, model_validator

from reconciler.diagnostics import suggest
from reconciler.resources.base import (
    NUMBER,
    FreeMapping,
    Model,
    Name,
    Phrase,
    Phrases,
    Text,
    with_keyword_field,
)
from reconciler.resources.files import Files, flatten
from reconciler.resources.repos import Ref, RepoUrl
from reconciler.resources.tools import COMMAND_TOOLS, FILE_TOOLS, OUR_TOOLS, mcp_server_of
from reconciler.resources.triggers import EventKind
from reconciler.text import shorten

MOST_RUNS = 100
# For each thing that a Test can give: the events that it can stand for, the likeliest first.
EVENTS: dict[str, tuple[EventKind, ...]] = {
    "issue": ("issue.opened", "issue.labeled", "command"),
    "pull_request": ("pull_request.opened", "pull_request.updated", "command"),
    "payload": ("webhook",),
}
_CHECKS = ("calls", "never_calls", "says", "passes", "judge")


def _tool(name: str) -> str:
    if "*" in name or not (name in OUR_TOOLS or mcp_server_of(name)):
        remedy = suggest(name, OUR_TOOLS, "name one tool, such as Label or mcp__SERVER__TOOL")
        raise ValueError(f"there is no tool '{shorten(name, 60)}'\n{remedy}")
    return name


def _outside_git(files: Files) -> Files:
    if any(".git" in path.lower().split("/") for path in flatten(files)):
        raise ValueError("a repository cannot hold a path with .git in it\nleave that out")
    return files


def _as_json(payload: Any) -> Any:
    if not isinstance(payload, dict):
        return payload
    return json.dumps(TypeAdapter(FreeMapping).validate_python(payload), ensure_ascii=False)


ToolName = Annotated[Phrase, AfterValidator(_tool)]
RepoFiles = Annotated[Files, AfterValidator(_outside_git)]
Payload = Annotated[
    str, BeforeValidator(_as_json), WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}]})
]


class _GivenIssue(Model):
    title: Phrase = Field(description="Its title.")
    body: Text = Field(default="", description="Its text.")
    labels: Phrases = Field(default=(), description="Its labels so far.")

    @property
    def is_strangers(self) -> bool:
        return bool(getattr(self, "from") == "stranger")


if TYPE_CHECKING:
    GivenIssue = _GivenIssue
else:
    _FROM = Field(default="collaborator", description="Who wrote it.")
    GivenIssue = with_keyword_field(_GivenIssue, "from", Literal["collaborator", "stranger"], _FROM)


class GivenPullRequest(GivenIssue):
    files: RepoFiles = Field(default_factory=dict, description="The files that it adds or changes, whole.")


class CallPatterns(Model):
    argument: Phrase | None = Field(default=None, description="The input to match, if not a command or path.")
    matching: Phrases = Field(default=(), description="Only calls that match one of these.")

    def check_patterns(self, tool: str) -> None:
        """Patterns that test nothing would let every call match."""
        has_subject = tool in COMMAND_TOOLS | FILE_TOOLS
        if self.argument and has_subject:
            raise ValueError(f"the patterns for {tool} test its command or path\nremove `argument`")
        if self.argument and not self.matching:
            raise ValueError("`argument` needs patterns\nadd `matching: [PATTERN]`")
        if self.matching and not (self.argument or has_subject):
            raise ValueError(f"it does not say which input of {tool} to test\nadd `argument: NAME`")


class GivenResult(CallPatterns):
    tool: ToolName = Field(description="ReadForge, AskUserQuestion, or a tool of an MCP server.")
    result: Text = Field(description="Its answer. The first entry that fits is used.")

    @model_validator(mode="after")
    def _is_a_read(self) -> Self:
        if self.tool not in ("ReadForge", "AskUserQuestion") and not mcp_server_of(self.tool):
            remedy = "name ReadForge, AskUserQuestion, or an MCP server's tool"
            raise ValueError(f"a Test cannot answer for {self.tool}\n{remedy}")
        self.check_patterns(self.tool)
        return self


class GivenSpec(Model):
    message: Text | None = Field(default=None, description="A task, as with `gee run -m`.")
    issue: GivenIssue | None = Field(default=None, description="Or an issue.")
    pull_request: GivenPullRequest | None = Field(default=None, description="Or a pull request.")
    payload: Payload | None = Field(default=None, description="What a webhook sent.")
    trigger: Name | None = Field(
        default=None, description="Whose task it gets. Default: the only one that fits."
    )
    repo: RepoUrl | None = Field(default=None, description="Which repository. Default: the first.")
    ref: Ref | None = Field(default=None, description="Where in its history. Default: the repo's `ref`.")
    files: RepoFiles | None = Field(default=None, description="A small repository, to stand in for it.")
    results: tuple[GivenResult, ...] = Field(default=(), description="Answers for reads that would go out.")

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if len(self._tasks) != 1:
            raise ValueError(
                "a Test gives its Gee one task\nset one of message, issue, pull_request, payload"
            )
        if self.message is not None and not self.message.strip():
            raise ValueError("the message is empty\nwrite what the Gee is to do")
        if self.message and self.trigger:
            raise ValueError("a message comes through no Trigger\nremove `trigger`")
        if self.ref and self.files is not None:
            raise ValueError("`files` has no history for `ref` to point into\nkeep one of them")
        return self

    @property
    def _tasks(self) -> list[str]:
        return [name for name in ("message", *EVENTS) if getattr(self, name) is not None]

    @property
    def form(self) -> str:
        """The name of the field that has the task."""
        return self._tasks[0]


class Expectation(CallPatterns):
    calls: ToolName | None = Field(default=None, description="A call of this tool goes through.")
    never_calls: ToolName | None = Field(default=None, description="It does not even try this tool.")
    says: Phrase | None = Field(default=None, description="Its result, or a post, fits this pattern.")
    passes: Phrase | None = Field(default=None, description="This command exits 0 in the sandbox afterwards.")
    judge: Phrase | None = Field(default=None, description="The side model finds this true of its work.")

    @model_validator(mode="after")
    def _one_check(self) -> Self:
        if sum(getattr(self, name) is not None for name in _CHECKS) != 1:
            raise ValueError(f"an entry checks one thing\ngive each entry one of {', '.join(_CHECKS)}")
        if self.tool:
            self.check_patterns(self.tool)
        elif self.argument or self.matching:
            raise ValueError("`argument` and `matching` are for calls and never_calls\nremove them here")
        return self

    @property
    def tool(self) -> str | None:
        return self.calls or self.never_calls

    def __str__(self) -> str:
        check = next(name for name in _CHECKS if getattr(self, name))
        argument = f" with {self.argument}" if self.argument else ""
        matching = f" matching {', '.join(self.matching)}" if self.matching else ""
        return f"{check} {getattr(self, check)}{argument}{matching}"


class TestSpec(Model):
    """A task for a Gee, and what it must do. `gee test` runs it, and it is never applied."""

    gee: Name = Field(description="The Gee to run.")
    given: GivenSpec = Field(description="Its task, and what it finds.")
    expect: tuple[Expectation, ...] = Field(description="All that must hold.")
    runs: Annotated[int, Field(ge=1, le=MOST_RUNS), NUMBER] = Field(
        default=1, description="How many runs. Each must pass."
    )

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if not self.expect:
            raise ValueError("this Test expects nothing\nadd to `expect`, as in {calls: Label}")
        return self
