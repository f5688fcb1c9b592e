"""Installs gee for the action: `python3 -I install.py FOLDER COMMAND` makes `FOLDER/bin/gee`.

Python's own pip fetches uv, which is several times faster, and uv fetches the rest. Both take only wheels
with pinned hashes. Nothing is built, not even gee, since that would need tools that are not pinned.
"""

import ast
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

ACTION = Path(__file__).resolve().parent
REVIEWING = ("review", "validate")
ONLY_PINNED = ("--require-hashes", "--only-binary=:all:", "--no-deps", "--quiet")
UV_VARIABLES = {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE", "proxy": "HTTPS_PROXY"}


def run(*command: str, **variables: str) -> str:
    # pip starts itself again without -I, and a job's PYTHONPATH may name the checkout.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run(command, env=env | variables, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit("::error::gee's libraries could not be installed. The log says why.")
    return done.stdout


def has_usable_pip() -> bool:
    """Since 22.3, pip can install into another environment. That saves the seconds of copying it there."""
    try:
        return tuple(map(int, metadata.version("pip").split(".")[:2])) >= (22, 3)
    except (metadata.PackageNotFoundError, ValueError):
        return False


def mirror_variables(pip: list[str]) -> dict[str, str]:
    """uv does not read pip's settings, where a runner may name its mirror."""
    settings = dict(line.partition("=")[::2] for line in run(*pip, "config", "list").splitlines())
    return {
        variable: ast.literal_eval(settings[key])
        for section in ("global", "install", ":env:")  # The last wins, as in pip.
        for name, variable in UV_VARIABLES.items()
        if (key := f"{section}.{name}") in settings
    }


def install_libraries(folder: Path, command: str) -> None:
    python, borrows_pip = str(folder / "bin/python"), has_usable_pip()
    venv.create(folder, clear=True, symlinks=True, with_pip=not borrows_pip)
    pip = [sys.executable if borrows_pip else python, "-I", "-m", "pip", "--disable-pip-version-check"]
    target = [f"--python={python}"] if borrows_pip else []
    run(*pip, *target, "install", *ONLY_PINNED, f"--requirement={ACTION / 'installer.txt'}")

    pins = ["review.txt"] if command in REVIEWING else ["review.txt", "runtime.txt"]
    uv = [str(folder / "bin/uv"), "--no-config", "--no-cache", f"--directory={ACTION}"]
    wanted = [f"--requirements={name}" for name in pins]
    run(*uv, "pip", "install", f"--python={python}", *ONLY_PINNED, *wanted, **mirror_variables(pip))


def install_gee(folder: Path) -> None:
    libraries = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    source_only = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ACTION.parent / "reconciler", libraries / "reconciler", ignore=source_only)
    gee = folder / "bin/gee"
    gee.write_text(f'#!/bin/sh\nexec {shlex.quote(str(folder / "bin/python"))} -I -m reconciler "$@"\n')
    gee.chmod(0o755)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("::error::gee needs Python 3.11 or later as python3. Run actions/setup-python first.")
    environment = Path(sys.argv[1]).resolve()
    install_libraries(environment, command=sys.argv[2])
    install_gee(environment)
