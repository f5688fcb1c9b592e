"""Bringing a checkout up to date from its mirror. Every git command here runs in the sandbox."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reconciler.diagnostics import GeeError
from reconciler.runtime.workspace.folders import Checkout, Folders
from reconciler.safe_files import write_file
from reconciler.sandbox.sandbox import Sandbox

# Python keeps no bytecode for a script, and compiling this one would take longer than most of its steps.
_BOOT = "import sys; sys.path.append(sys.argv[1]); from inside.checkout import main; main(*sys.argv[2:])"
# Gee-Code's state, and the caches that a test run fills whether or not the repo thought to ignore them.
NOT_WORK = """
/.gee/*
!/.gee/gee.md
!/.gee/skills/
__pycache__/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
node_modules/
.coverage
.coverage.*
.nyc_output/
.tox/
.nox/
.eslintcache
.DS_Store
nohup.out
"""


class Report(BaseModel):
    """What a step of `inside/checkout.py` found. The Gee can shape it, so no guardrail rests on it."""

    held: str = ""
    """The work that kept the checkout from moving, in words."""
    behind: int = 0
    changed: list[str] = []
    untracked: list[str] = []
    displaced: list[str] = []
    """Where untracked files went whose place a tracked file took."""
    stale_submodules: list[str] = []


class Unreadable(GeeError):
    """Git failed in a checkout, for a reason that a new one may not have."""


def run_step(sandbox: Sandbox, checkout: Checkout, step: str, **arguments: object) -> Report:
    program = (*sandbox.programs.python, "-ISB", "-Xutf8", "-c", _BOOT, str(sandbox.programs.inside.parent))
    outcome = sandbox.script('exec "$@"', checkout.path, *program, step, json.dumps(arguments))
    if outcome.status == 0:
        with suppress(ValidationError, ValueError):
            # A file's name need not be UTF-8.
            plain = json.dumps(json.loads(outcome.output), ensure_ascii=False).encode(errors="replace")
            return Report.model_validate_json(plain)
    said = " ".join(outcome.output[-600:].split()) if outcome.status is not None else "it took too long"
    message = f"cannot update the checkout of {checkout.repo.url}: {said}"
    if outcome.status is None or "No space left" in said or "quota exceeded" in said:
        raise GeeError(message, f"check the disk that holds {checkout.path}")
    raise Unreadable(
        message, "`gee reset GEE` sets the checkout aside, and the next activation makes a new one"
    )


def refresh(sandbox: Sandbox, checkout: Checkout) -> Report:
    """Move to the repo's `ref`, unless that would lose changes or commits that were never published."""
    mirror = checkout.mirror
    where = {"mirror": str(mirror.path), "url": checkout.repo.url, "branch": mirror.base_branch() or ""}
    return run_step(sandbox, checkout, "refresh", not_work=NOT_WORK, **where)


def set_aside(folders: Folders, checkout: Path) -> Path:
    """Start again in an empty folder, and keep the whole of the old one. Returns where."""
    place = folders.place_aside(checkout.name)
    checkout.rename(place)
    checkout.mkdir()
    return place


def trailer_options(trailers: Sequence[str]) -> list[str]:
    return [f"--trailer={trailer}" for trailer in trailers]


def install_co_author_hook(folders: Folders, checkouts: Sequence[Checkout], trailers: Sequence[str]) -> None:
    """So that merges, reverts and commits made in the shell name their co-authors too."""
    command = ["git", "interpret-trailers", "--in-place", "--if-exists=addIfDifferent"]
    # A merge's message has no last line end, and the lines would join its subject.
    hook = f"""#!/bin/sh
grep -q '^[^#]' "$1" || exit 0
[ -z "$(tail -c 1 "$1")" ] || echo >>"$1"
exec {shlex.join([*command, *trailer_options(trailers)])} "$1"
"""
    write_file(folders.hooks, "prepare-commit-msg", hook.encode(), executable=True)
    for checkout in checkouts:
        with suppress(OSError):  # The Gee put something else there. The Git tool adds the lines itself.
            write_file(checkout.path, ".git/hooks/prepare-commit-msg", hook.encode(), executable=True)
