"""The Git tool."""

import os
import shlex
from pathlib import PurePath

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from reconciler.resolve.git_rules import only_reads, refusal
from reconciler.runtime.agent.tool import ToolError, ToolInput, ToolResult
from reconciler.runtime.tools.in_sandbox import LEFT_OUT, SandboxTool
from reconciler.runtime.workspace.checkouts import trailer_options
from reconciler.sandbox.sandbox import CommandResult, git_settings

_SECONDS = 600
_SETTINGS = {"trailer.ifExists": "addIfDifferent", "safe.bareRepository": "explicit"}
# The co-author lines alone would pass for a message.
_NEEDS_A_MESSAGE = {"GIT_EDITOR": "grep -qvE '^(#|$|Co-Authored-By: )'"}
# Looking into a submodule would start a second git, with that submodule's own settings.
_SHALLOW = ["--ignore-submodules=dirty"]
# With no terminal, shortlog would summarise its empty input.
_READING_OPTIONS = {"status": _SHALLOW, "diff": _SHALLOW, "shortlog": ["--default", "HEAD"]}


class GitInput(ToolInput):
    command: str = Field(description="Such as status or commit.")
    args: str = Field(default="", description="Quoted as for a shell. Nothing is expanded.")
    message: str = Field(default="", description="For commit, merge, tag or stash.")
    path: str = Field(default=".", description="The checkout, if you are not in it.")
    allow_unsafe: SkipJsonSchema[bool] = False
    """Instructions that were written for Gee-Code may ask for it. It has no effect, so it is not offered."""


class Git(SandboxTool[GitInput]):
    name = "Git"
    description = (
        "Run git in a checkout. Commits get their co-author lines. Blocked: push, reset --hard, checkout or "
        "restore of a whole tree, forced forms such as clean -f and branch -D, and interactive flags. Before "
        "a commit, read status, diff, and the log for its style. Add files by name, since -A can take in "
        "secrets. Say what changed and why, then check status."
    )
    input_model = GitInput
    exclusive = True

    def _as_given(self, call: GitInput) -> list[str]:
        try:
            words = [*shlex.split(call.command), *shlex.split(call.args)]
        except ValueError as error:
            raise ToolError(f"cannot split the arguments: {error}") from None
        return (words[1:] if words[:1] == ["git"] else words) or [""]

    def subject(self, call: GitInput) -> list[str]:
        command, *arguments = self._as_given(call)
        return [shlex.join(["git", command, *(["-m", call.message] if call.message else []), *arguments])]

    def repos(self, call: GitInput) -> list[str]:
        return self.repos_at(call.path)

    @property
    def _has_shell(self) -> bool:
        denials = (rule for rule in self.rules_now("Bash") if rule.deny and not rule.has_patterns)
        return not (self.workspace.gee.refusal("Bash") or any(denials))

    def _words(self, call: GitInput) -> list[str]:
        command, *arguments = self._as_given(call)
        roots = [str(checkout.path) for checkout in self.workspace.checkouts]
        if refused := refusal(command, arguments, self.locate(call.path), roots):
            raise ToolError(refused + (". allow_unsafe does not lift this" if call.allow_unsafe else ""))
        if call.message and command not in ("commit", "merge", "tag", "stash"):
            raise ToolError(f"`git {command}` takes no message")
        added = [f"--message={call.message}"] if call.message else []
        if command == "commit":
            added += trailer_options(self.workspace.trailers)
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return [command, *arguments[:end], *added, *arguments[end:]]

    def writes(self, call: GitInput) -> bool:
        command, *arguments = self._words(call)
        return not only_reads(command, arguments)

    def show(self, call: GitInput) -> str:
        return f"# in {self.locate(call.path)}\ngit {shlex.join(self._words(call))}"

    def _environment(self, command: str) -> dict[str, str]:
        # A repo's hook would be a shell for a Gee that is denied one, so it gets only ours.
        ours = {"core.hooksPath": str(self.workspace.folders.hooks)}
        settings = _SETTINGS if self._has_shell else _SETTINGS | ours
        return git_settings(settings) | (_NEEDS_A_MESSAGE if command == "commit" else {})

    def _check_places(self, command: str, arguments: list[str], cwd: str) -> None:
        """Git keeps a patch or a checkout out of `.git`, but not a move, nor whatever starts in there."""
        moved = [
            os.path.join(cwd, word) for word in arguments if command == "mv" and not word.startswith("-")
        ]
        for path in self.workspace.sandbox.call("real_paths", paths=[cwd, *moved]):
            self.check_writable(PurePath(path))

    def _exclusions(self, call: GitInput, cwd: str) -> tuple[list[str], bool]:
        """Pathspecs that leave out what rules keep from Read, and whether there is any such file."""
        if not (rules := self.rules_now("Read")):
            return [], False
        words = self._as_given(call)
        if words[0] in ("fetch", "pull") and any(rule.repos for rule in rules):
            raise ToolError(
                f"`git {words[0]}` could bring in files that a rule on Read keeps in another repo"
            )
        answer = self.workspace.sandbox.call(
            "git_exclusions", git=self.workspace.git, arguments=words, cwd=cwd, hidden=self.hidden(rules)
        )
        return answer["pathspecs"], answer["left_out"]

    def act(self, call: GitInput) -> ToolResult:
        command, *arguments = words = self._words(call)
        sandbox, git = self.workspace.sandbox, self.workspace.git
        cwd, timeout = self.locate(call.path), self.workspace.within(_SECONDS)
        pathspecs, left_out = self._exclusions(call, cwd)
        if only_reads(command, arguments):
            words = [command, *_READING_OPTIONS.get(command, ()), *arguments, *pathspecs]
            done = sandbox.call("read_git", git=git, arguments=words, cwd=cwd, timeout=timeout)
        else:
            self._check_places(command, arguments, cwd)
            self.workspace.guard_git(cwd, has_shell=self._has_shell)
            env = self._environment(command)
            done = sandbox.call("run", argv=[git, *words], cwd=cwd, timeout=timeout, env=env)
        result = self.report(CommandResult(**done), timeout)
        return result._replace(text=f"{result.text}\n{LEFT_OUT}") if left_out else result
