"""Which git commands the Git tool refuses, and which only read."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

_LOSES_WORK = "it can lose work"
_INTERACTIVE = "it needs a person at a terminal"
_RUNS_PROGRAMS = "it starts another program, or writes outside git"


class Rule(NamedTuple):
    valued: str = ""
    """Short options that take a value, which may follow in the same word."""
    loses_work: str = ""
    interactive: str = ""
    runs_programs: str = ""


_HISTORY = Rule("SGOILnUMCBl", runs_programs="--ext-diff --show-signature")
_READING = {
    **dict.fromkeys(("diff", "log", "show", "shortlog", "rev-list", "blame"), _HISTORY),
    **dict.fromkeys(("ls-files", "ls-tree", "rev-parse", "merge-base", "cat-file", "show-ref"), Rule()),
    **dict.fromkeys(("for-each-ref", "check-ignore", "describe"), Rule()),
    "status": Rule("u"),
    "grep": Rule("efABCm", runs_programs="-O --open-files-in-pager"),
}
_FETCH = Rule("jXsoS", runs_programs="--upload-pack")
_WRITING = {
    "add": Rule(interactive="-i -p -e --interactive --patch --edit"),
    "apply": Rule(runs_programs="--unsafe-paths --build-fake-ancestor"),
    "branch": Rule("ut", "-D -M -C -f --force"),
    "checkout": Rule("bBt", "-f -B --force --pathspec-from-file", "-p --patch"),
    "cherry-pick": Rule(),
    "clean": Rule("e", interactive="-i --interactive"),
    "commit": Rule("mFCctuS", interactive="-p --patch --interactive"),
    "fetch": _FETCH._replace(loses_work="-f -u --force --update-head-ok"),
    "merge": Rule(),
    "mv": Rule(loses_work="-f --force"),
    "pull": _FETCH._replace(loses_work="-f --force"),
    "rebase": Rule("sXCSr", interactive="-i --interactive --edit-todo", runs_programs="-x --exec"),
    "reflog": _HISTORY,
    "remote": Rule(),
    "reset": Rule(loses_work="--hard --merge", interactive="-p --patch"),
    "restore": Rule("s", "--pathspec-from-file", "-p --patch"),
    "revert": Rule(),
    "rm": Rule(loses_work="-f --force"),
    "stash": Rule("m", interactive="-p --patch"),
    "switch": Rule("cCt", "-f -C --force --force-create --discard-changes"),
    "tag": Rule("mFun"),
}
_RULES = _READING | _WRITING
_LISTING = re.compile(r"-[arvl]+|--(list|all|remotes|verbose|show-current|(sort|format)=.*)")
_UNSTAGING = ({"--staged"}, {"-S"})
_DRY_CLEAN = re.compile(r"-[ndxXfq]+|--(dry-run|force|quiet)|[^-].*")


def _options(arguments: Sequence[str], valued: str) -> Iterator[str]:
    """Every word that git might take for an option: even `--` can be an option's value."""
    for word in arguments:
        if word.startswith("--"):
            yield word.partition("=")[0]
        elif letters := re.match(r"-(\w+)", word):
            for letter in letters[1]:
                yield f"-{letter}"
                if letter in valued:
                    break


def _among(option: str, listed: str) -> bool:
    """Git accepts any unambiguous start of a long option."""
    return any(name == option or (len(option) > 2 and name.startswith(option)) for name in listed.split())


def _covers_everything(pathspec: str, cwd: str, roots: Sequence[str]) -> bool:
    if pathspec.startswith(":") or re.search(r"[*?\[\\]", pathspec):
        return True
    target = os.path.normpath(os.path.join(cwd, pathspec))
    return any(PurePath(folder).is_relative_to(target) for folder in (cwd, *roots))


def _discards_all(command: str, arguments: Sequence[str], cwd: str, roots: Sequence[str]) -> bool:
    options = {word for word in arguments if word.startswith("-")}
    if command not in ("checkout", "restore") or (command == "restore" and options - {"--"} in _UNSTAGING):
        return False
    paths = (word for word in arguments if word not in options)
    # A name such as pages/[id].tsx is one file.
    return any(_covers_everything(re.sub(r"(?<=/)\[\w+\]", "x", path), cwd, roots) for path in paths)


def _option_refusal(command: str, arguments: Sequence[str]) -> str | None:
    rule = _RULES[command]
    reasons = {
        _LOSES_WORK: rule.loses_work,
        _INTERACTIVE: rule.interactive,
        _RUNS_PROGRAMS: f"{rule.runs_programs} --help",
    }
    for option in _options(arguments, rule.valued):
        for reason, listed in reasons.items():
            if _among(option, listed) or (option == "--output" and reason == _RUNS_PROGRAMS):
                return f"`git {command} {option}` is blocked: {reason}"
    return None


def refusal(command: str, arguments: Sequence[str], cwd: str, roots: Sequence[str]) -> str | None:
    if command == "push":
        return "`git push` is blocked: commits leave only through OpenPullRequest, and never by force"
    # An alias cannot take the name of one of git's own commands, so a list of those shuts aliases out.
    if command not in _RULES:
        return f"`git {command}` is not offered. Start with one of: {', '.join(sorted(_RULES))}"
    if refused := _option_refusal(command, arguments):
        return refused
    if command == "clean" and not _is_dry_run(arguments):
        return f"`git clean` is blocked, except with -n: {_LOSES_WORK}"
    if _discards_all(command, arguments, cwd, roots):
        return f"`git {command}` of a whole tree or a pattern is blocked: {_LOSES_WORK}. Name each file"
    if command in ("fetch", "pull") and any(word.startswith("+") for word in arguments):
        return f"`git {command}` with a forced refspec is blocked: {_LOSES_WORK}"
    if command in ("pull", "rebase") and any(re.fullmatch(r"(--r\w*=|-r)i\w*", word) for word in arguments):
        return f"an interactive rebase is blocked: {_INTERACTIVE}"
    return None


def _is_dry_run(arguments: Sequence[str]) -> bool:
    plain = all(map(_DRY_CLEAN.fullmatch, arguments))
    return plain and not {"-n", "--dry-run"}.isdisjoint(_options(arguments, ""))


def only_reads(command: str, arguments: Sequence[str]) -> bool:
    if command in ("branch", "tag", "remote"):
        patterns = command != "remote" and arguments[:1] in (["--list"], ["-l"])
        return all(_LISTING.fullmatch(word) or (patterns and word[:1] != "-") for word in arguments)
    return command in _READING
