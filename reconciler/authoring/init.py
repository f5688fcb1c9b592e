"""Starts a fleet repository from `starter/` and one of `templates/`, where `dot-` stands for a dot."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.git import repository_root, run_git
from reconciler.manifest.sources import DEFAULT_PATH, DiskSource
from reconciler.resources.base import NAME, as_name
from reconciler.resources.repos import repo_key
from reconciler.resources.schema import manifest_schema

# gee has no public address, so unless the user names a repository, workflows run a copy kept in theirs.
LOCAL_ACTION = "./.github/actions/gee"
_LOCAL_USE = f"{LOCAL_ACTION} # zizmor: ignore[self-repository] actionlint rejects the $/ form"
_GUARD = f"""\
      - name: Check that gee's source is in this repository
        run: |
          if [ ! -f {LOCAL_ACTION}/action.yml ]; then
            echo "::error::Copy gee's source into {LOCAL_ACTION}, or name its repository in the next step."
            exit 1
          fi
"""
_STARTER = Path(__file__).with_name("starter")
_TEMPLATES = Path(__file__).with_name("templates")
_MARKS = {"--name": "__NAME__", "--branch": "__BRANCH__", "--action": "__ACTION__"}
DEFAULT_TEMPLATE = "analyst"
PLACEHOLDER_REPO = "https://example.com/acme/shop"
_BRANCH = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)
_ACTION = re.compile(r"\w[\w-]*(/[\w.-]+)+@[0-9a-f]{40}", re.ASCII)


class Started(NamedTuple):
    created: list[str]
    kept: list[str]
    """Paths that were there already, and were left as they are."""
    repository: Path
    unused: list[Diagnostic]
    """The options that had no effect, since the file that takes each was kept."""


def start_repository(
    folder: Path,
    *,
    name: str | None = None,
    branch: str | None = None,
    action: str | None = None,
    template: str | None = None,
    repos: Sequence[str] = (),
) -> Started:
    folder = folder.resolve()
    repository = repository_root(folder)
    given = {"--name": name, "--branch": branch, "--action": action, "--template": template}
    name = name or as_name(folder.name) or "fleet"
    branch = branch or _main_branch(repository)
    _check(name, branch, action)
    files, job = dict(_files(name, branch, action)), _template(template or DEFAULT_TEMPLATE, repos)
    wanted, kept = files | job, []
    manifests = folder / DEFAULT_PATH
    if manifests.is_dir() and DiskSource().find(str(manifests)):
        # A starter Fleet and Guardrail would change the fleet that is there.
        files = {path: text for path, text in files.items() if not path.startswith(f"{DEFAULT_PATH}/")}
        kept.append(f"{DEFAULT_PATH}/")
    files |= job if template or not kept else {}
    kept += [path for path in files if os.path.lexists(folder / path)]
    # A template's Tests may not fit a Gee that is there, and would then keep the fleet from being applied.
    files = {
        path: text for path, text in files.items() if path in kept or path.replace("-tests.", ".") not in kept
    }
    created = [path for path in files if path not in kept]
    _refuse_files_in_the_way(folder, created)

    folder.mkdir(parents=True, exist_ok=True)
    if repository is None:
        run_git(folder, "init", "--quiet", f"--initial-branch={branch}")
    for path in created:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with open(folder / path, "x", encoding="utf-8") as file:
            file.write(files[path])
    takers = {option: _files_with(mark) for option, mark in _MARKS.items()} | {"--template": list(job)}
    unused = [
        Diagnostic(
            f"{option} was not written to {path}", "init changes nothing that is there; edit it by hand"
        )
        for option, paths in takers.items()
        for path in paths
        if given[option] and not _holds(folder / path, wanted[path])
    ]
    return Started(created, kept, repository or folder, unused)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def _starter_files() -> Iterator[tuple[str, str]]:
    for file in sorted(path for path in _STARTER.rglob("*") if path.is_file()):
        yield file.relative_to(_STARTER).as_posix().replace("dot-", "."), file.read_text(encoding="utf-8")


def _files_with(mark: str) -> list[str]:
    return [path for path, text in _starter_files() if mark in text]


def _main_branch(repository: Path | None) -> str:
    if repository:
        for ref, prefix in (("refs/remotes/origin/HEAD", "refs/remotes/origin/"), ("HEAD", "refs/heads/")):
            if target := run_git(repository, "symbolic-ref", "--quiet", ref, check=False).text:
                return target.removeprefix(prefix)
    return "main"


def _check(name: str, branch: str, action: str | None) -> None:
    if not NAME.fullmatch(name):
        raise GeeError(f"'{name}' cannot name a Fleet", "use a-z, 0-9 and inner hyphens, at most 63")
    if not _BRANCH.fullmatch(branch):
        remedy = "give --branch a name of letters, digits, and inner . _ - /"
        raise GeeError(f"a workflow cannot follow the branch '{branch}'", remedy)
    if action and not _ACTION.fullmatch(action):
        remedy = "give OWNER/REPO@COMMIT, with all 40 digits: a tag or a branch could be moved"
        raise GeeError(f"'{action}' does not name one commit of gee's repository", remedy)


def _files(name: str, branch: str, action: str | None) -> Iterator[tuple[str, str]]:
    values = {
        # Quoted, since other YAML readers take a name such as `no` or `2026` for something else.
        "__NAME__": json.dumps(name),
        "__BRANCH__": branch,
        "__ACTION__": action or _LOCAL_USE,
        "__GUARD__\n": "" if action else _GUARD,
    }
    for path, text in _starter_files():
        yield path, re.sub("|".join(values), lambda found: values[found[0]], text)
    yield "schemas/gee.schema.json", json.dumps(manifest_schema(), indent=2) + "\n"


def _template(template: str, repos: Sequence[str]) -> dict[str, str]:
    texts = {
        path.name: path.read_text(encoding="utf-8") for path in sorted((_TEMPLATES / template).iterdir())
    }
    if repos and not any("__REPO__" in text for text in texts.values()):
        raise GeeError("--repo needs a --template", "choose triager, reviewer or updater")
    if not all(re.fullmatch(r"https?://[^/@\s]+/\S+", repo) for repo in repos):
        remedy = "write one like https://github.com/acme/shop, with no password or token in it"
        raise GeeError("--repo is not the address of a repository on GitHub or Gitea", remedy)
    urls = ", ".join(map(json.dumps, {repo_key(repo): repo for repo in repos or [PLACEHOLDER_REPO]}.values()))
    return {f"{DEFAULT_PATH}/{name}": text.replace("__REPO__", urls) for name, text in texts.items()}


def _refuse_files_in_the_way(folder: Path, paths: list[str]) -> None:
    for parent in sorted({parent for path in paths for parent in (folder / path).parents}):
        if os.path.lexists(parent) and not parent.is_dir():
            raise GeeError(f"{parent} is not a folder", "move it, or start the repository elsewhere")
