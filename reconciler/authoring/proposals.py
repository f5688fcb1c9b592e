"""Where an edit is made: in the working tree, or in a pull request on the branch that the home follows."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.editing.draft import Draft
from reconciler.editing.edit import Edit
from reconciler.home.policy import pinned_policy
from reconciler.manifest.sources import DiskSource
from reconciler.operations.home import Home
from reconciler.runtime.fleet_repository import fleet_repository


class Destination(NamedTuple):
    how: Literal["show", "write", "pr"]
    paths: Sequence[str] = ()
    overlays: Sequence[str] = ()


@dataclass
class Proposed:
    edit: Edit
    title: str
    introduction: str
    """For a pull request, in Markdown."""
    findings: list[Diagnostic] = field(default_factory=list)
    """What was left as it is, and why."""
    shortfall: str = ""
    """What was asked for and could not be done. The command then fails, though it makes the rest."""
    written: bool = False
    pull_request: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "files": [one.name for one in self.edit.files],
            "diff": "\n".join(one.diff() for one in self.edit.files),
            "authority": self.edit.plan.authority.as_json(),
            "reaches": self.edit.reaches,
            "diagnostics": [one.as_json() for one in (*self.edit.warnings, *self.findings)],
            "complete": not self.shortfall,
            "written": self.written,
            "pull_request": self.pull_request,
        }


def carry_out(home: Home, destination: Destination, make: Callable[[Draft], Proposed]) -> Proposed:
    if destination.how == "pr":
        if destination.paths or destination.overlays:
            raise GeeError("--pr edits the manifests that `gee sync` follows", "leave out -f and --overlay")
        with fleet_repository(home.path, home.environ) as repository:
            proposed = make(repository.draft())
            if proposed.edit.files:
                proposed.pull_request = repository.propose(
                    proposed.edit, proposed.title, proposed.introduction
                ).url
        return proposed
    overlays = destination.overlays or _applied_overlays(home)
    proposed = make(Draft(DiskSource(), destination.paths, overlays, pinned_policy(home.path)))
    if destination.how == "write" and proposed.edit.files:
        proposed.edit.write()
        proposed.written = True
    return proposed


def _applied_overlays(home: Home) -> Sequence[str]:
    """Without them, an edit could go to a value that an overlay hides."""
    overlays = home.fleet().stored.snapshot.overlays
    for overlay in overlays:
        if not os.path.exists(overlay):
            message = f"this home was applied with the overlay {shlex.quote(overlay)}, which is not here"
            raise GeeError(message, "run this where the apply was run, or name it with --overlay")
    return overlays
