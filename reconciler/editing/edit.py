"""A change to manifests that has passed every check, and writing it to disk."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from reconciler.diagnostics import Conflict, Diagnostic, Unavailable
from reconciler.plan.model import Plan
from reconciler.resolve.fleet import ResolvedFleet


class FileChange(NamedTuple):
    name: str
    path: str
    before: bytes | None
    """None for a new file."""
    after: bytes

    def diff(self) -> str:
        old, new = (data.decode(errors="replace").splitlines() for data in (self.before or b"", self.after))
        earlier = "/dev/null" if self.before is None else f"a/{self.name}"
        return "\n".join(unified_diff(old, new, earlier, f"b/{self.name}", lineterm=""))


@dataclass(frozen=True)
class Edit:
    files: list[FileChange]
    before: ResolvedFleet
    after: ResolvedFleet
    plan: Plan
    reaches: list[str]
    """The others that it changes, as through a template, a team or a shared include."""
    warnings: list[Diagnostic]
    """Those that the manifests did not have before."""
    intent: str = ""
    """A digest of the values that it sets. Unlike `digest`, it is the same whatever else the files hold."""

    @property
    def digest(self) -> str:
        return sha256(repr([(one.name, one.before, one.after) for one in self.files]).encode()).hexdigest()

    def write(self) -> None:
        """All of the files, or none."""
        for one in self.files:
            if (Path(one.path).read_bytes() if os.path.lexists(one.path) else None) != one.before:
                raise Conflict(
                    f"{one.name} changed while it was being edited", "nothing was written; try again"
                )
        drafts = {one: Path(one.path).with_name(f".{Path(one.path).name}.gee-edit") for one in self.files}
        try:
            for one, draft in drafts.items():
                draft.write_bytes(one.after)
                if one.before is not None:
                    open(one.path, "ab").close()  # A rename would go past a file that is read-only.
                    shutil.copymode(one.path, draft)
            for one, draft in drafts.items():
                draft.replace(one.path)
        except OSError as error:
            raise Unavailable(f"cannot write {one.name}: {error.strerror}", "nothing was written") from None
        finally:
            for draft in drafts.values():
                with suppress(OSError):
                    draft.unlink()
