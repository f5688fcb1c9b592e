"""Keeping git from showing the text of hidden files. It still lists their names.

Commands that take a pathspec are given one that leaves those files out. Other ways to them are refused.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from .hidden import Hidden
from .reading_git import ask, stand_in

_HISTORY_OPTIONS = "-L --follow --full-diff --no-index --recurse-submodules --submodule"
# They reach past a pathspec, or print a diff and take none.
_REFUSED_OPTIONS = {
    **dict.fromkeys(("diff", "log", "show"), _HISTORY_OPTIONS),
    "grep": "--no-index --recurse-submodules",
    "rebase": "--show-current-patch",
    "cat-file": "--batch --batch-command",
    **dict.fromkeys(("status", "commit"), "-v --verbose"),
}
_PRINTS_NO_TEXT = re.compile(
    r"[^-].*|--|-n?\d*|--(oneline|graph|all|follow|reverse|first-parent|(no-)?merges|name-only|name-status"
    r"|(short|num)?stat|decorate|abbrev-commit|(format|pretty|date|since|until|author|grep|max-count|skip)=.*)",
    re.DOTALL,
)
_MERGING = ("merge", "pull", "rebase", "cherry-pick", "revert")
_ONLY_NAMES = ("ls-tree", "rev-parse", "check-ignore")


def _refuse(what: str) -> ValueError:
    return ValueError(f"{what} could show a file that a rule keeps from you, so it was not run")


def _check_options(command: str, arguments: Sequence[str]) -> None:
    for word in arguments:
        name = word.partition("=")[0]
        for refused in _REFUSED_OPTIONS.get(command, "").split():
            # Git takes the start of a long option, and short ones run together.
            long = len(name) > 2 and refused.startswith(name)
            if long or (len(refused) == 2 and re.match(f"-[a-zA-Z]*{refused[1]}", word)):
                raise _refuse(f"`git {command} {refused}`")
        if command in _MERGING and "subtree" in word:
            raise _refuse("a subtree merge")


def _values(word: str) -> list[str]:
    """All that git might take for the value that is attached to an option."""
    if word.startswith("--"):
        return [word.partition("=")[2]]
    letters = re.match("-[a-zA-Z]*", word)
    return [word[at:] for at in range(2, letters.end() + 1)] if letters else []


class _Repository:
    def __init__(self, git: str, cwd: str, env: dict[str, str], hidden: Hidden) -> None:
        self._git, self._cwd, self._env, self._hidden = git, cwd, env, hidden
        self._top = env["GIT_WORK_TREE"]

    def _ask(self, *arguments: str) -> str:
        return ask(self._git, self._cwd, *arguments, env=self._env)

    def _hides(self, path: str) -> bool:
        return self._hidden.covers(os.path.join(self._top, path))

    def _type_of(self, name: str) -> str:
        try:
            found = self._ask("rev-parse", "-q", "--verify", "--end-of-options", name).strip()
            return self._ask("cat-file", "-t", f"{found}^{{}}").strip()
        except ValueError:
            return ""

    def check_object(self, name: str) -> None:
        """A tree, or a file's object by its id, has lost the path that rules go by."""
        kind = self._type_of(name)
        if kind not in ("blob", "tree"):
            return
        named = re.fullmatch(r"(?::[0-3]|([^:]*)):(.+)", name, re.DOTALL)
        if kind == "tree" or not named or (named[1] and self._type_of(named[1]) != "commit"):
            raise _refuse(f"{name}, which is not of the form COMMIT:FILE,")
        if self._hides(os.path.join(self._cwd, named[2]) if re.match(r"\.\.?/", named[2]) else named[2]):
            raise _refuse(name)

    def check_file(self, word: str) -> None:
        if os.path.isfile(path := os.path.join(self._cwd, word)) and self._hides(path):
            raise _refuse(word)

    def hidden_places(self) -> list[str]:
        """Of all the files that it has ever had. A folder stands for its files, if all are hidden."""
        listed = self._ask("ls-files", "-zco", "--full-name", ":/")
        history = ("--all", "--reflog", "-m", "--root", "--no-renames", "--name-only", "--format=", "-z")
        paths = set(f"{listed}\0{self._ask('log', *history)}".split("\0")) - {""}
        hidden = set(filter(self._hides, paths))
        shown = {str(folder) for path in paths - hidden for folder in PurePosixPath(path).parents}

        def widest(path: str) -> str:
            folders = map(str, reversed(PurePosixPath(path).parents[:-1]))
            return next((folder for folder in folders if folder not in shown), path)

        return sorted(set(map(widest, hidden)))

    def check_paths(self, words: Sequence[str], *, folders: bool) -> None:
        """With `folders`, one that holds a hidden file is refused too."""
        places = [os.path.join(self._top, place) for place in self.hidden_places()]
        for word in words:
            path = os.path.realpath(os.path.join(self._cwd, word))
            within = any(f"{path}/".startswith(f"{place}/") for place in places)
            if within or (folders and any(place.startswith(f"{path}/") for place in places)):
                raise _refuse(word)


def _words_and_values(arguments: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each with whether it may be an option's value."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        yield word, before.startswith("-") and before != "--"
        yield from ((value, True) for value in _values(word) if value)


def _exclusions(git: str, arguments: list[str], cwd: str, hidden: Hidden) -> list[str]:
    command, *rest = arguments
    plain = all(map(_PRINTS_NO_TEXT.fullmatch, rest))
    lists_commits = command == "reflog" or (command == "stash" and rest[:1] in (["show"], ["list"]))
    if command == "apply" or (lists_commits and not plain):
        raise _refuse(f"`git {' '.join(arguments)}`")
    if command in _ONLY_NAMES or (command == "log" and plain):
        return []
    _check_options(command, rest)
    with stand_in(git, cwd) as env:
        repository = _Repository(git, cwd, env, hidden)
        for word, is_value in _words_and_values(rest):
            for name in {word, *re.split(r"\.\.\.?", word)} - {""}:
                repository.check_object(name.removeprefix("^"))
            if is_value:
                repository.check_file(word)
        positional = [word for word in rest if word == "-" or not word.startswith("-") or "--" in rest]
        if command == "blame":
            repository.check_paths(positional, folders=False)
        elif command == "mv":
            repository.check_paths([word for word in positional if word != "--"][:-1], folders=True)
        elif command in ("diff", "log", "show", "grep"):
            places = repository.hidden_places()
            # With two paths and no more, `diff` would compare files outside the repository.
            spare = [".git"] * 3 if places or command == "diff" else []
            return [f":(top,literal,exclude){place}" for place in (*spare, *places)]
    return []


def git_exclusions(git: str, arguments: list[str], cwd: str, hidden: dict[str, Any]) -> dict[str, Any]:
    """The pathspecs to add to a command. The first are spare, since a last option may take them."""
    rules = Hidden(hidden)
    pathspecs = _exclusions(git, arguments, cwd, rules)
    return {"pathspecs": pathspecs, "left_out": bool(pathspecs) and rules.met}
