"""Read, Glob and Grep."""

from typing import Literal

from pydantic import Field

from reconciler.runtime.agent.tool import ToolInput, ToolResult
from reconciler.runtime.tools.file_text import shown_line
from reconciler.runtime.tools.in_sandbox import LONGEST_RESULT, SandboxTool
from reconciler.text import shorten


class ReadInput(ToolInput):
    file_path: str = Field(description="Absolute, or relative to the working directory.")
    offset: int = Field(default=1, ge=0, description="The first line to show, counted from 1.")
    limit: int = Field(default=2000, ge=1, description="How many lines.")


class Read(SandboxTool[ReadInput]):
    name = "Read"
    description = "Read a text file, with line numbers. A long file comes in parts: use offset for the next."
    input_model = ReadInput

    def subject(self, call: ReadInput) -> list[str]:
        return self.path_subject(call.file_path)

    def act(self, call: ReadInput) -> ToolResult:
        first = max(call.offset, 1)
        path = self.locate(call.file_path)
        found = self.workspace.sandbox.call("read_lines", path=path, skip=first - 1, limit=call.limit)
        if not found["lines"]:
            return ToolResult("(empty file)" if first == 1 else f"(the file ends before line {first})")
        shown: list[str] = []
        room = LONGEST_RESULT - 100
        for number, line in enumerate(found["lines"], first):
            row = f"{number:>6}\t{shown_line(line, self.workspace.mask)}"
            if (room := room - len(row) - 1) < 0:
                break
            shown.append(row)
        if found["more"] or len(shown) < len(found["lines"]):
            shown.append(f"[more follows: use offset={first + len(shown)}]")
        return ToolResult("\n".join(shown))


def _listed(lines: list[str], limit: int) -> ToolResult:
    more = [f"[only the first {limit} are shown: narrow the search]"] if len(lines) > limit else []
    return ToolResult("\n".join(lines[:limit] + more) or "(no matches)")


class GlobInput(ToolInput):
    pattern: str = Field(min_length=1, description="Such as **/*.py or src/*.{ts,tsx}.")
    path: str = Field(default=".", description="The folder to search.")


class Glob(SandboxTool[GlobInput]):
    name = "Glob"
    description = "Find files by name. What git ignores is left out, unless you search inside it."
    input_model = GlobInput
    most = 200

    def subject(self, call: GlobInput) -> list[str]:
        return self.path_subject(call.path)

    def act(self, call: GlobInput) -> ToolResult:
        found = self.workspace.sandbox.call(
            "glob",
            pattern=call.pattern,
            folder=self.locate(call.path),
            git=self.workspace.git,
            limit=self.most + 1,
        )
        return _listed(found, self.most)


class GrepInput(ToolInput):
    pattern: str = Field(description="A regular expression in Python's syntax, matched against each line.")
    path: str = Field(default=".", description="The file or folder to search.")
    glob: str = Field(
        default="*", description="Only files with such a name, as in *.py; or all but those, as in !*.md."
    )
    output_mode: Literal["content", "files_with_matches", "count"] = "content"
    ignore_case: bool = False
    context: int = Field(default=0, ge=0, le=50, description="Lines to show around each match.")
    head_limit: int = Field(default=200, ge=1, le=2000, description="The most lines to show.")


class Grep(SandboxTool[GrepInput]):
    name = "Grep"
    description = (
        "Search the text of files. It leaves out binary files, those over 4 MiB, and what git ignores."
    )
    input_model = GrepInput

    def subject(self, call: GrepInput) -> list[str]:
        return self.path_subject(call.path)

    def act(self, call: GrepInput) -> ToolResult:
        found = self.workspace.sandbox.call(
            "grep",
            pattern=call.pattern,
            path=self.locate(call.path),
            names=call.glob,
            ignore_case=call.ignore_case,
            mode=call.output_mode,
            context=call.context,
            git=self.workspace.git,
            limit=call.head_limit + 1,
        )
        return _listed([shorten(self.workspace.mask(line), 800) for line in found], call.head_limit)
