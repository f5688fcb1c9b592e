"""Runs this tree's `gee` beside another release's, which a benchmark takes on its command line.

    parser = argparse.ArgumentParser()
    beside.add_argument(parser)
    with beside.releases(parser.parse_args().beside) as (ours, theirs):
        subprocess.run([*theirs.gee, "--version"])

Both are copied and compiled, and both run on this interpreter and its libraries, so only their code differs.
"""

import argparse
import compileall
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAST_RELEASE = "07f7426"
_NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".tools", ".*_cache", "__pycache__")
_SCRIPT = """\
import sys
sys.path[0] = {source!r}
from reconciler.cli.main import main
sys.exit(main())
"""


@dataclass(frozen=True)
class Release:
    name: str
    source: Path
    """A scratch copy of its whole tree."""

    @property
    def gee(self) -> list[str]:
        """The start of a command line."""
        return [sys.executable, str(self.source / "gee")]


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--beside",
        default=LAST_RELEASE,
        metavar="REF_OR_FOLDER",
        help="the release to compare with: a git ref, or a checkout (default: %(default)s)",
    )


@contextmanager
def releases(other: str) -> Iterator[tuple[Release, Release]]:
    """This tree as it is now, with its uncommitted edits, and the other release."""
    with tempfile.TemporaryDirectory(prefix="gee-beside-") as folder:
        theirs = _prepare(other, other, Path(folder, "theirs"))
        yield _prepare("this tree", str(ROOT), Path(folder, "ours")), theirs


def _prepare(name: str, ref_or_folder: str, source: Path) -> Release:
    if Path(ref_or_folder, "reconciler").is_dir():
        shutil.copytree(ref_or_folder, source, symlinks=True, ignore=_NOT_SOURCE)
    else:
        archive = source.with_suffix(".tar")
        command = ["git", "archive", f"--output={archive}", "--end-of-options", ref_or_folder]
        if subprocess.run(command, cwd=ROOT, check=False).returncode:
            sys.exit(f"--beside: {ref_or_folder} is neither a checkout of gee nor a ref in this repository")
        shutil.unpack_archive(archive, source, filter="tar")
    compileall.compile_dir(source / "reconciler", quiet=1)
    (source / "gee").write_text(_SCRIPT.format(source=str(source)))
    return Release(name, source)
