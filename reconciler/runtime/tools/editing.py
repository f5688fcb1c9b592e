"""Write, Edit and MultiEdit."""

from abc import abstractmethod
from difflib import unified_diff
from pathlib import PurePath
from typing import NamedTuple, TypeVar

from pydantic import Field

from reconciler.resolve.call_rules import catching
from reconciler.runtime.agent.tool import ToolError, ToolInput, ToolResult
from reconciler.runtime.tools.file_text import keep_unchanged, replaced, split_lines, where_shown
from reconciler.runtime.tools.in_sandbox import SandboxTool


class FileInput(ToolInput):
    file_path: str


Call = TypeVar("Call", bound=FileInput)


class FileChange(NamedTuple):
    path: str
    before: str | None
    after: str

    def diff(self) -> str:
        old_name = "/dev/null" if self.before is None else self.path
        lines = unified_diff(split_lines(self.before or ""), split_lines(self.after), old_name, self.path)
        text = "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
        )
        return text or f"{self.path}: {'a new, empty file' if self.before is None else 'no change'}"


class EditingTool(SandboxTool[Call]):
    exclusive = True
    heading_lines = 2

    @abstractmethod
    def rewrite(self, call: Call, text: str | None) -> str: ...

    def _change(self, call: Call) -> FileChange:
        if call.file_path.endswith("/"):
            raise ToolError(f"{call.file_path} names a folder; Write makes the folders that a file needs")
        found = self.workspace.sandbox.call("read_text", path=self.locate(call.file_path))
        self.check_writable(PurePath(found["path"]))
        return FileChange(found["path"], found["text"], self.rewrite(call, found["text"]))

    def subject(self, call: Call) -> list[str]:
        return self.path_subject(call.file_path)

    def repos(self, call: Call) -> list[str]:
        return self.repos_at(call.file_path)

    def files(self, call: Call) -> frozenset[str]:
        return frozenset({self.real_path(call.file_path)})

    def reads(self, call: Call) -> list[str]:
        return self.subject(call)

    def rehearse(self, call: Call) -> None:
        with self.masked_errors():
            self._change(call)

    def show(self, call: Call) -> str:
        return self._change(call).diff()

    def act(self, call: Call) -> ToolResult:
        change = self._change(call)
        self.workspace.sandbox.call("write_text", path=change.path, text=change.after)
        self.workspace.changes.paths.add(change.path)
        verb = "Created" if change.before is None else "Updated"
        return ToolResult(f"{verb} {self.workspace.from_cwd(change.path)}")


class WriteInput(FileInput):
    content: str


class Write(EditingTool[WriteInput]):
    name = "Write"
    description = "Create a text file, with its folders, or replace all of its content."
    input_model = WriteInput

    def rewrite(self, call: WriteInput, text: str | None) -> str:
        if text is None:
            return call.content
        # Keeping what Read cuts or masks can fail, and the failure would tell of a file that it may not read.
        rules = self.rules_now("Read", self.repos(call))
        rule = catching(rules, "Read", self.subject(call), {}) if rules else None
        return call.content if rule and rule.deny else keep_unchanged(text, call.content, self.workspace.mask)


class Replacement(ToolInput):
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False

    def apply(self, text: str | None) -> str:
        if text is None:
            raise ToolError("the file does not exist; use Write to create it")
        if self.old_string == self.new_string:
            raise ToolError("old_string and new_string are the same")
        pattern = where_shown(self.old_string)
        matches = len(pattern.findall(text))
        if matches == 0:
            raise ToolError("old_string is not in the file; Read it again, and mind the indentation")
        if matches > 1 and not self.replace_all:
            raise ToolError(f"old_string is in the file {matches} times; add context, or set replace_all")
        if "\r\n" in self.old_string:  # It spells its line ends out, and may be changing them.
            return pattern.sub(lambda _: self.new_string, text)
        return pattern.sub(lambda found: replaced(found[0], self.new_string, text), text)


class EditInput(Replacement, FileInput):
    pass


class Edit(EditingTool[EditInput]):
    name = "Edit"
    description = (
        "Replace text in a file. old_string is exact, without line numbers, and must occur once unless "
        "replace_all."
    )
    input_model = EditInput

    def rewrite(self, call: EditInput, text: str | None) -> str:
        return call.apply(text)


class MultiEditInput(FileInput):
    edits: list[Replacement] = Field(min_length=1)


class MultiEdit(EditingTool[MultiEditInput]):
    name = "MultiEdit"
    description = "Replace several exact texts in one file, in order: all, or none if one fails."
    input_model = MultiEditInput

    def rewrite(self, call: MultiEditInput, text: str | None) -> str:
        for number, edit in enumerate(call.edits, 1):
            try:
                text = edit.apply(text)
            except ToolError as error:
                raise ToolError(f"edit {number}: {error}. Nothing was changed") from None
        return text or ""
