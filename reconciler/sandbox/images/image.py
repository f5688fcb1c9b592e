"""An unpacked image. Its links mean places in the image, so the host never follows one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from reconciler.sandbox.view import USUAL_ROOTS

_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_MOST_LINKS = 40


@dataclass(frozen=True)
class Image:
    root: Path
    env: Mapping[str, str]
    size: int
    """In bytes."""

    @property
    def path(self) -> list[str]:
        """Without the relative entries that would find a checkout's programs."""
        return [entry for entry in self.env.get("PATH", _USUAL_PATH).split(":") if entry.startswith("/")]

    def which(self, program: str) -> str | None:
        """As a sandbox would find it."""
        return next(filter(self.has_program, (f"{folder}/{program}" for folder in self.path)), None)

    def has_program(self, path: str) -> bool:
        file = self._resolve(path)
        return bool(file and os.path.isfile(file) and os.access(file, os.X_OK))

    @property
    def has_certificate_authorities(self) -> bool:
        """Slim images have none, and then not even the git that is lent to them could use HTTPS."""
        return any(map(os.path.isfile, filter(None, map(self._resolve, USUAL_ROOTS))))

    def _resolve(self, path: str) -> Path | None:
        """Where a path in the image is on the host. None for a loop of links."""
        here, steps, links = self.root, list(PurePosixPath(path).parts), 0
        while steps:
            step = steps.pop(0)
            if step.startswith("/"):
                here = self.root
            elif step == "..":
                here = here if here == self.root else here.parent
            elif not os.path.islink(here / step):
                here = here / step
            elif (links := links + 1) > _MOST_LINKS:
                return None
            else:
                steps[:0] = PurePosixPath(os.readlink(here / step)).parts
        return here
