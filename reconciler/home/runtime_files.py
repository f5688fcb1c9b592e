"""The files that the runtime keeps in a home, such as identities, sessions and messages."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from reconciler.diagnostics import GeeError
from reconciler.home.applied import AppliedGee
from reconciler.home.live import LiveFiles
from reconciler.layout import paths
from reconciler.safe_files import write_file
from reconciler.text import prose

_NO_LINK = os.O_NOFOLLOW | os.O_NONBLOCK


@dataclass(frozen=True)
class HomeFolder:
    """The files that the runtime keeps in a home. No sandbox can reach them."""

    home: Path
    root: str
    """A folder of the home. It is never made here: if a rename has just moved it, it must stay gone."""

    @classmethod
    def of(cls, gee: AppliedGee) -> Self:
        return cls.named(gee.home, gee.folder.name)

    @classmethod
    def named(cls, home: Path, gee_name: str) -> Self:
        return cls(home, f"{paths.FOLDERS['Gee']}/{gee_name}")

    def path(self, name: str) -> Path:
        return self.home / self.root / name

    def read(self, name: str, last_bytes: int | None = None) -> str:
        """Empty unless it is a regular file. With `last_bytes`, only the whole lines among those."""
        if not self._has_folder(os.path.dirname(name)):
            return ""
        with suppress(OSError), open(os.open(self.path(name), os.O_RDONLY | _NO_LINK), "rb") as file:
            if last_bytes and os.fstat(file.fileno()).st_size > last_bytes:
                file.seek(-last_bytes, os.SEEK_END)
                file.readline()
            return prose((file.read() or b"").decode(errors="replace"))
        return ""

    def names(self, folder: str) -> list[str]:
        return sorted(os.listdir(self.path(folder))) if self._has_folder(folder) else []

    def write(self, name: str, text: str) -> None:
        with self._writing(name):
            write_file(self.path(""), name, f"{text}\n".encode(errors="replace"))

    def append(self, name: str, lines: str, most_bytes: int | None = None) -> None:
        """Whole, whoever else appends. A last line that a crash left unfinished stays on its own.

        A file that has outgrown `most_bytes` first loses its older half.
        """
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | _NO_LINK
        with self._writing(name), open(os.open(self.path(name), flags, 0o600), "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = os.fstat(file.fileno()).st_size
            torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            if most_bytes and size > most_bytes:
                newer = os.pread(file.fileno(), most_bytes // 2, size - most_bytes // 2)
                file.truncate(0)
                file.write(newer.partition(b"\n")[2])
            file.write((b"\n" if torn else b"") + f"{lines}\n".encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())

    def _has_folder(self, folder: str) -> bool:
        return LiveFiles(self.home).is_folder(paths.join(self.root, folder))

    @contextmanager
    def _writing(self, name: str) -> Iterator[None]:
        if not self._has_folder(""):
            raise GeeError(
                f"{self.path('')} is missing, or is a link",
                "if an apply is moving it, try again; otherwise run `gee apply`",
            )
        LiveFiles(self.home).refuse_link(paths.join(self.root, os.path.dirname(name)))
        try:
            for folder in reversed(PurePosixPath(name).parents[:-1]):
                self.path(str(folder)).mkdir(mode=0o700, exist_ok=True)
            yield
        except OSError as error:
            raise GeeError(f"cannot write {self.path(name)}: {error.strerror}") from None
