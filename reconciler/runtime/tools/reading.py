"""Read, Glob and Grep."""

from typing import Literal

from pydantic import Field

from reconciler.resolve.call_rules import catching
from reconciler.resources.call_rules import CallRule
from reconciler.runtime.agent.tool import Input, ToolInput, ToolResult
from reconciler.runtime.tools.file_text import shown_line
from reconciler.runtime.tools.in_sandbox import LEFT_OUT, LONGEST_RESULT, SandboxTool
from reconciler.text import shorten


class ReadInput(ToolInput):
    file_path: str
    offset: int = Field(default=1, ge=0, description="The first line.")
    limit: int = Field(default=2000, ge=1, description="How many lines.")


class Read(SandboxTool[ReadInput]):
    name = "Read"
    description = "Read a text file, with line numbers. A long file comes in parts."
    input_model = ReadInput

    def subject(self, call: ReadInput) -> list[str]:
        return self.path_subject(call.file_path)

    def repos(self, call: ReadInput) -> list[str]:
        return self.repos_at(call.file_path)

    def act(self, call: ReadInput) -> ToolResult:
        first = max(call.offset, 1)
        path = self.locate(call.file_path)
        found = self.workspace.sandbox.call("read_lines", path=path, skip=first - 1, limit=call.limit)
        if not found["lines"]:
            return ToolResult("(empty file)" if first == 1 else f"(the file ends before line {first})")
        shown: list[str] = []
        room = LONGEST_RESULT - 100
        for number, line in enumerate(found["lines"], first):
            row = f"{number}\t{shown_line(line, self.workspace.mask)}"
            if (room := room - len(row) - 1) < 0:
                break
            shown.append(row)
        if found["more"] or len(shown) < len(found["lines"]):
            shown.append(f"[more follows: use offset={first + len(shown)}]")
        return ToolResult("\n".join(shown))


def _listed(lines: list[str], limit: int, left_out: bool) -> ToolResult:
    shown = lines[:limit] or ["(no matches)"]
    if len(lines) > limit:
        shown.append(f"[only the first {limit} are shown: narrow the search]")
    if left_out:
        shown.append(LEFT_OUT)
    return ToolResult("\n".join(shown))


class SearchTool(SandboxTool[Input]):
    def rules_on_search(self, call: Input) -> list[CallRule]:
        """Its own and those on Read, but for one that asked about this very call, which a person approved."""
        own = self.rules_now(self.name)
        subject, judged = (
            (self.subject(call), self.rules_now(self.name, self.repos(call))) if own else ((), [])
        )
        approved = [rule for rule in judged if rule.ask and catching([rule], self.name, subject, {})]
        return [rule for rule in (*own, *self.rules_now("Read")) if rule not in approved]


class GlobInput(ToolInput):
    pattern: str = Field(min_length=1, description="Such as **/*.py or src/*.{ts,tsx}.")
    path: str = Field(default=".", description="A folder.")


class Glob(SearchTool[GlobInput]):
    name = "Glob"
    description = "Find files by name. What git ignores is left out, unless you search inside it."
    input_model = GlobInput
    most = 200

    def subject(self, call: GlobInput) -> list[str]:
        return self.path_subject(call.path)

    def repos(self, call: GlobInput) -> list[str]:
        return self.repos_at(call.path)

    def act(self, call: GlobInput) -> ToolResult:
        answer = self.workspace.sandbox.call(
            "glob",
            pattern=call.pattern,
            folder=self.locate(call.path),
            git=self.workspace.git,
            limit=self.most + 1,
            hidden=self.hidden(self.rules_on_search(call)),
        )
        return _listed(list(map(self.workspace.from_cwd, answer["found"])), self.most, answer["left_out"])


class GrepInput(ToolInput):
    pattern: str = Field(description="A Python regular expression, matched against each line.")
    path: str = Field(default=".", description="A file or folder.")
    glob: str = Field(default="*", description="Which files, as in *.py or !*.md.")
    output_mode: Literal["content", "files_with_matches", "count"] = "content"
    ignore_case: bool = False
    context: int = Field(default=0, ge=0, le=50, description="Lines around each match.")
    head_limit: int = Field(default=200, ge=1, le=2000, description="The most lines to show.")


class Grep(SearchTool[GrepInput]):
    name = "Grep"
    description = "Search the text of files, except binary ones, those over 4 MiB, and what git ignores."
    input_model = GrepInput

    def subject(self, call: GrepInput) -> list[str]:
        return self.path_subject(call.path)

    def repos(self, call: GrepInput) -> list[str]:
        return self.repos_at(call.path)

    def act(self, call: GrepInput) -> ToolResult:
        answer = self.workspace.sandbox.call(
            "grep",
            pattern=call.pattern,
            path=self.locate(call.path),
            names=call.glob,
            ignore_case=call.ignore_case,
            mode=call.output_mode,
            context=call.context,
            git=self.workspace.git,
            limit=call.head_limit + 1,
            hidden=self.hidden(self.rules_on_search(call)),
        )
        return _listed([self._line(*found) for found in answer["found"]], call.head_limit, answer["left_out"])

    def _line(self, place: str, before: str, rest: str) -> str:
        """A long line is shown from just before its match. It is masked first, so no cut splits a secret."""
        mask = self.workspace.mask
        line = mask(before + rest)
        # They part where the match starts, or else at a secret that the match is in.
        pairs = list(zip(line, mask(before), strict=False))
        match = next((at for at, (whole, part) in enumerate(pairs) if whole != part), len(pairs))
        shown = f"...{line[match - 100 :]}" if match > 400 else line
        return mask(self.workspace.from_cwd(place)) + shorten(shown, 800)
