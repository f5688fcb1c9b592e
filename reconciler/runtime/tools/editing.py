"""Write, Edit and MultiEdit."""

import re
from abc import abstractmethod
from difflib import unified_diff
from pathlib import PurePath
from typing import NamedTuple, TypeVar

from pydantic import Field

from reconciler.runtime.agent.tool import ToolError, ToolInput, ToolResult
from reconciler.runtime.tools.in_sandbox import SandboxTool


class FileInput(ToolInput):
    file_path: str = Field(description="Absolute, or relative to the working directory.")


Call = TypeVar("Call", bound=FileInput)


class FileChange(NamedTuple):
    path: str
    before: str | None
    after: str

    def diff(self) -> str:
        old_name = "/dev/null" if self.before is None else self.path
        lines = unified_diff(_lines(self.before or ""), _lines(self.after), old_name, self.path)
        text = "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
        )
        return text or f"{self.path}: {'a new, empty file' if self.before is None else 'no change'}"


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


class EditingTool(SandboxTool[Call]):
    exclusive = True

    @abstractmethod
    def rewrite(self, call: Call, text: str | None) -> str: ...

    def _change(self, call: Call) -> FileChange:
        if call.file_path.endswith("/"):
            raise ToolError(f"{call.file_path} names a folder; Write makes the folders that a file needs")
        found = self.workspace.sandbox.call("read_text", path=self.locate(call.file_path))
        self._check_place(PurePath(found["path"]))
        return FileChange(found["path"], found["text"], self.rewrite(call, found["text"]))

    def _check_place(self, path: PurePath) -> None:
        workspace = self.workspace
        places = [
            *(checkout.path for checkout in workspace.checkouts),
            workspace.output,
            workspace.folders.scratch,
        ]
        temporary = path.is_relative_to("/tmp") and not path.is_relative_to(workspace.folders.home)
        if not temporary and not any(map(path.is_relative_to, places)):
            raise ToolError(
                f"{path} is outside your workspace; write in {', '.join(map(str, places))} or /tmp"
            )
        # Or a Gee with no shell could run programs through git's hooks and settings.
        if ".git" in str(path).lower().split("/"):
            raise ToolError(f"{path} is one of git's own files; use the Git tool")

    def subject(self, call: Call) -> list[str]:
        return self.path_subject(call.file_path)

    def files(self, call: Call) -> frozenset[str]:
        with self.masked_errors():
            return frozenset({self._change(call).path})

    def show(self, call: Call) -> str:
        return self._change(call).diff()

    def act(self, call: Call) -> ToolResult:
        change = self._change(call)
        self.workspace.sandbox.call("write_text", path=change.path, text=change.after)
        self.workspace.changes.paths.add(change.path)
        return ToolResult(f"{'Created' if change.before is None else 'Updated'} {change.path}")


class WriteInput(FileInput):
    content: str = Field(description="The whole text of the file.")


class Write(EditingTool[WriteInput]):
    name = "Write"
    description = "Create a text file, with its folders, or replace all of its content."
    input_model = WriteInput

    def rewrite(self, call: WriteInput, text: str | None) -> str:
        return call.content


class Replacement(ToolInput):
    old_string: str = Field(min_length=1, description="The exact text to replace, without line numbers.")
    new_string: str
    replace_all: bool = Field(default=False, description="Replace every match; otherwise there must be one.")

    def apply(self, text: str | None) -> str:
        if text is None:
            raise ToolError("the file does not exist; use Write to create it")
        old, new = self.old_string, self.new_string
        # Read shows no line ends, so the model cannot know to type them.
        if "\r\n" in text and (old not in text or text.count("\r\n") == text.count("\n")):
            old, new = (re.sub(r"\r?\n", "\r\n", each) for each in (old, new))
        if old == new:
            raise ToolError("old_string and new_string are the same")
        matches = text.count(old)
        if matches == 0:
            raise ToolError("old_string is not in the file; Read it again, and mind the indentation")
        if matches > 1 and not self.replace_all:
            raise ToolError(f"old_string is in the file {matches} times; add context, or set replace_all")
        return text.replace(old, new)


class EditInput(Replacement, FileInput):
    pass


class Edit(EditingTool[EditInput]):
    name = "Edit"
    description = "Replace exact text in a file. It fails unless there is one match, or replace_all is set."
    input_model = EditInput

    def rewrite(self, call: EditInput, text: str | None) -> str:
        return call.apply(text)


class MultiEditInput(FileInput):
    edits: list[Replacement] = Field(min_length=1, description="Each works on the result of the one before.")


class MultiEdit(EditingTool[MultiEditInput]):
    name = "MultiEdit"
    description = "Make several replacements in one file: all of them, or none if one fails."
    input_model = MultiEditInput

    def rewrite(self, call: MultiEditInput, text: str | None) -> str:
        for number, edit in enumerate(call.edits, 1):
            try:
                text = edit.apply(text)
            except ToolError as error:
                raise ToolError(f"edit {number}: {error}. Nothing was changed") from None
        return text or ""
