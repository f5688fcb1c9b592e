"""Skill, and the skills that it loads: those that are applied or committed, never what lies on disk."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import Field

from reconciler.diagnostics import suggest
from reconciler.home.applied import AppliedGee
from reconciler.resolve.call_rules import Resolved
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.files import Blob, flatten
from reconciler.resources.front_matter import front_matter
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import RunTool, Tool, ToolError, ToolInput, Toolkit, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.runtime.workspace.guidance import MOST_SKILLS, SKILL_FILE, CommittedSkill, skills_in
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.safe_files import remove_tree, write_file
from reconciler.text import listing, shorten

MAIN = SKILL_FILE


def skills_of(gee: EffectiveGee) -> dict[str, dict[str, Blob]]:
    """The files of each skill that it may load."""
    found: dict[str, dict[str, Blob]] = {}
    for path, blob in sorted(flatten(gee.files).items()):
        if inside := re.fullmatch("skills/([^/]+)/(.+)", path):
            found.setdefault(inside[1], {})[inside[2]] = blob
    allowed = gee.guardrails.permissions.skills.allows
    return {name: files for name, files in found.items() if MAIN in files and allowed(name)}


class _Committed(NamedTuple):
    """A skill of a repository's."""

    checkout: Checkout
    skill: CommittedSkill

    def read(self, path: str) -> Blob:
        if path == MAIN:
            return Blob.of(self.skill.instructions.encode())
        return Blob.of(self.checkout.mirror.git("cat-file", "blob", self.skill.objects[path]).stdout)


def _committed_skills(workspace: Workspace) -> dict[str, _Committed]:
    """Where two repositories have a skill of one name, the first wins."""
    found: dict[str, _Committed] = {}
    for checkout in reversed(workspace.checkouts):
        found |= {name: _Committed(checkout, skill) for name, skill in skills_in(checkout.mirror).items()}
    return dict(sorted(found.items())[:MOST_SKILLS])


def _folder(gee: AppliedGee) -> Path:
    return Folders(gee.home, gee.uid).root / "skills"


def _unpack(gee: AppliedGee) -> Path:
    """A folder with only the skills that it may load, for its sandbox to read."""
    folder = _folder(gee)
    remove_tree(folder)
    for name, files in () if gee.spec.refusal(Skill.name) else skills_of(gee.spec).items():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path, blob in files.items():
            write_file(folder, f"{name}/{path}", blob.data, blob.executable)
    return folder


def _summary(main: Blob) -> str:
    return shorten(front_matter(main.text or "").text("description"), 1024)


class SkillInput(ToolInput):
    skill: str
    file: str = Field(default=MAIN, description="Another of the skill's text files, by its path.")


class Skill(RunTool[SkillInput]):
    name = "Skill"
    input_model = SkillInput

    def __init__(self, run: Run, workspace: Workspace) -> None:
        super().__init__(run)
        self._workspace, self._committed = workspace, _committed_skills(workspace)

    def names(self) -> list[str]:
        gee = self._run.gee.spec
        return sorted({*skills_of(gee), *filter(gee.guardrails.permissions.skills.allows, self._committed)})

    def _files(self, skill: str, wanted: str | None = None) -> dict[str, Blob]:
        """The Gee's own skill comes before a repository's."""
        if own := skills_of(self._run.gee.spec).get(skill):
            return own
        committed = self._committed[skill]
        return {path: committed.read(path) for path in committed.skill.objects if wanted in (None, path)}

    @classmethod
    def build(cls, kit: Toolkit) -> Self:
        return cls(kit.run, kit.workspace)

    @classmethod
    def applies_to(cls, gee: EffectiveGee) -> bool:
        return bool(skills_of(gee))

    def definition(self) -> ToolDefinition:
        menu = (f"- {name}: {_summary(self._files(name, MAIN)[MAIN])}" for name in self.names())
        opening = "Load a skill's instructions, before you start a task that it covers. Your skills:"
        return replace(super().definition(), description="\n".join([opening, *menu]))

    def subject(self, call: SkillInput) -> list[str]:
        return [call.skill]

    def check(self, call: SkillInput) -> None:
        if call.skill not in (skills := self.names()):
            raise ToolError(f"there is no skill named {call.skill}. {suggest(call.skill, skills)}".strip())

    def _file_named(self, call: SkillInput) -> str:
        name = posixpath.normpath(call.file.replace("\\", "/"))
        return name if name in self._files(call.skill, name) else name.rpartition(f"skills/{call.skill}/")[2]

    def resolve(self, call: SkillInput) -> Resolved:
        self.check(call)
        return {"file": [[self._file_named(call)]]}

    def run(self, call: SkillInput) -> ToolResult:
        run = self._run
        self.check(call)
        files = self._files(call.skill)
        name = self._file_named(call)
        if name not in files or (text := files[name].text) is None:
            readable = (path for path, blob in files.items() if blob.text is not None)
            raise ToolError(f"{call.skill} has no text file {call.file}; it has {listing(readable, 50)}")
        if name != MAIN or len(files) == 1:
            return ToolResult(text)
        folder = _folder(run.gee) / call.skill
        visible = not self._workspace.unavailable and folder.exists()
        where = f", read-only in {folder}" if visible else ""
        if call.skill not in skills_of(run.gee.spec):
            checkout, skill = self._committed[call.skill]
            where = f", in {checkout.path}/{skill.folder}"
            if self._workspace.folders.is_temporary:
                where = ", to be read with this tool alone, since a pull request can change the checkout's"
        return ToolResult(f"{text}\n\n[This skill's files{where}: {listing(files, 100)}]")


class SkillsFeature(Feature):
    tools = (Skill,)
    delegated = serves_exposed = True

    def build_tools(self, kit: Toolkit) -> Iterable[Tool[Any]]:
        return [tool] if (tool := Skill.build(kit)).names() else []

    def before_workspace(self, run: Run) -> list[Path]:
        return [_unpack(run.gee)]
