"""What the tools that act in the sandbox share: masking, a bound on output, and paths."""

import os
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import PurePath
from typing import Any, Self

from reconciler.inside.hidden import rule_paths
from reconciler.resolve.call_rules import names_repo
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.judge import binding_rules
from reconciler.resources.call_rules import CallRule
from reconciler.runtime.agent.tool import Input, Tool, ToolError, Toolkit, ToolResult
from reconciler.runtime.workspace.errors import WorkspaceError
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.sandbox.base import SandboxError
from reconciler.sandbox.limits import KernelLimits
from reconciler.sandbox.sandbox import CommandResult

LONGEST_RESULT = 30_000
LEFT_OUT = "[files that a rule denies or asks about are left out]"
_HEADINGS = ("# in ", "--- ", "+++ ")
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def clip(text: str, dropped: int = 0) -> str:
    if len(text) <= LONGEST_RESULT:
        return text
    half = LONGEST_RESULT // 2 - 50
    return f"{text[:half]}\n[about {len(text) - 2 * half + dropped:,} characters left out]\n{text[-half:]}"


class SandboxTool(Tool[Input]):
    heading_lines = 1
    """How many lines at the start of its preview name a place."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.current_gee: Callable[[], EffectiveGee] = lambda: workspace.gee
        self.local_time: Callable[[], datetime | None] = lambda: None

    @classmethod
    def build(cls, kit: Toolkit) -> Self:
        tool = cls(kit.workspace)
        tool.current_gee = lambda: kit.run.gee.spec  # A rule that is applied meanwhile binds at once.
        tool.local_time = kit.run.subject.local_time
        return tool

    def rules_now(self, tool: str, repos: Sequence[str] | None = None) -> list[CallRule]:
        return binding_rules(self.current_gee(), tool, self.local_time(), repos)

    @abstractmethod
    def act(self, call: Input) -> ToolResult: ...

    def show(self, call: Input) -> str:
        return super().preview(call)

    def preview(self, call: Input) -> str:
        with self.masked_errors():
            return _encodable(self.workspace.mask(self.show(call)))

    def comparable(self, preview: str) -> str:
        return self.workspace.before_renames(preview)

    def for_approver(self, preview: str) -> str:
        """Only its heading is shortened. The command or the diff below stays exact."""
        lines = preview.split("\n")
        for number, line in enumerate(lines[: self.heading_lines]):
            lead = next((lead for lead in _HEADINGS if line.startswith(lead)), "")
            lines[number] = lead + self.workspace.short_name(line.removeprefix(lead))
        return "\n".join(lines)

    def run(self, call: Input) -> ToolResult:
        with self.masked_errors():
            result = self.act(call)
        notes = "".join(f"\n[{note}]" for note in self._limits_met(call, result))
        return result._replace(text=_encodable(clip(self.workspace.mask(result.text + notes))))

    def _limits_met(self, call: Input, result: ToolResult) -> Iterator[str]:
        """Raises for a quota. A command can pass one, and end, between two looks of the watch."""
        sandboxes, limits = self.workspace.sandboxes, self.workspace.gee.guardrails.resource_limits
        yield from (f"gee refused a connection: {why}" for why in sandboxes.router.new_refusals())
        if KernelLimits.of(limits) != KernelLimits() and self.writes(call):
            sandboxes.quotas.look(after_a_call=True)
            with suppress(SandboxError):
                sandboxes.quotas.check_memory(int(self.workspace.sandbox.call("peak_memory")))
            if hint := result.is_error and sandboxes.quotas.explain(result.text):
                yield hint

    @contextmanager
    def masked_errors(self) -> Iterator[None]:
        try:
            yield
        except (ToolError, WorkspaceError, SandboxError) as error:
            raise ToolError(_encodable(clip(self.workspace.mask(str(error))))) from None

    def locate(self, path: str) -> str:
        """Only the text is worked on. Links are followed in the sandbox, never here."""
        if path == "~" or path.startswith("~/"):
            path = str(self.workspace.folders.user_home) + path[1:]
        return os.path.normpath(os.path.join(self.workspace.cwd, self.workspace.after_renames(path)))

    def real_path(self, path: str) -> str:
        with self.masked_errors():
            return str(self.workspace.sandbox.call("real_paths", paths=[self.locate(path)])[0])

    @property
    def _roots(self) -> list[str]:
        return [*(str(checkout.path) for checkout in self.workspace.checkouts), str(self.workspace.output)]

    def path_subject(self, path: str) -> list[str]:
        """Where it leads, and the path as given if that differs, from the top of their checkout."""
        return rule_paths([self.real_path(path), self.locate(path)], self._roots)

    def repos_at(self, path: str) -> list[str]:
        """Those whose checkouts hold the path, as given or where it leads, or lie under it."""
        if not self.workspace.checkouts:
            return []
        places = PurePath(self.real_path(path)), PurePath(self.locate(path))
        return [
            checkout.repo.url
            for checkout in self.workspace.checkouts
            if any(
                place.is_relative_to(checkout.path) or checkout.path.is_relative_to(place) for place in places
            )
        ]

    def _folders_of(self, rule: CallRule) -> list[str]:
        """Those in which the rule holds."""
        if not rule.repos:
            return ["/"]
        checkouts = self.workspace.checkouts
        return [f"{checkout.path}/" for checkout in checkouts if names_repo(rule.repos, checkout.repo.url)]

    def hidden(self, rules: Sequence[CallRule]) -> dict[str, Any]:
        """For the sandbox, which leaves out the files that these rules cover."""
        described = [(rule.matching, rule.exempt, self._folders_of(rule)) for rule in rules]
        return {"roots": self._roots, "rules": described}

    def check_writable(self, path: PurePath) -> None:
        """`path` has had its links followed."""
        workspace, places = self.workspace, self.workspace.writable_places
        inside = [place for place in places if path.is_relative_to(place)]
        # A home may itself lie under /tmp.
        if not inside or (inside == [PurePath("/tmp")] and path.is_relative_to(workspace.folders.home)):
            named = f"{', '.join(map(str, places[:-1]))} or {places[-1]}"
            raise ToolError(f"{path} is outside your workspace; write in {named}")
        # Or a Gee with no shell could run programs through git's hooks and settings.
        if ".git" in str(path).lower().split("/"):
            raise ToolError(f"{path} is among git's own files, which only git's own commands may change")

    def printed(self, outcome: CommandResult) -> str:
        return clip(self.workspace.mask(_COLOURS.sub("", outcome.output)).rstrip("\n"), outcome.dropped)

    def report(self, outcome: CommandResult, timeout: float) -> ToolResult:
        text = self.printed(outcome)
        if outcome.status == 0:
            return ToolResult(text or "(no output)")
        ending = f"exit {outcome.status}" if outcome.status else f"stopped after {timeout:g} s"
        return ToolResult(f"{text}\n[{ending}]".lstrip("\n"), is_error=True)
