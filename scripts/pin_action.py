"""Pins what the action installs to the newest releases that pyproject.toml allows. It needs uv.

    python -m scripts.pin_action

In `action/`, `installer.txt` is uv, `review.txt` is what `review` and `validate` need, and `runtime.txt`
is the rest.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from itertools import product
from pathlib import Path

ROOT = Path(__file__).parents[1]
UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
NOT_FOR_REVIEW = {
    *("alembic", "anthropic", "cryptography", "filelock", "h11"),
    *("prompt-toolkit", "psutil", "ruamel.yaml", "sqlalchemy"),
}
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
PLATFORMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-apple-darwin", "aarch64-apple-darwin")
# Since 49, it has no wheel for Intel Macs.
BY_PLATFORM = [
    "cryptography<49; sys_platform == 'darwin' and platform_machine == 'x86_64'",
    "cryptography>=49; sys_platform != 'darwin' or platform_machine != 'x86_64'",
]
HEADING = "# Written by scripts/pin_action.py. To renew it, run `make pins`.\n"


def name_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def compile_pins(requirements: Iterable[str], constraints: Iterable[str], *flags: str) -> list[str]:
    """Each pin, with the lines of its hashes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wanted.txt").write_text("\n".join(requirements))
        Path(folder, "constraints.txt").write_text("\n".join(constraints))
        command = [UV, "pip", "compile", "wanted.txt", "--constraints=constraints.txt", "--quiet"]
        command += ["--no-config", "--no-header", "--no-annotate", "--only-binary=:all:", *flags]
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"No pins were written: uv failed with {' '.join(flags)}")
    return re.findall(r"(?m)^\w.*\n(?: .*\n)*", done.stdout)


def main() -> None:
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    dependencies.append("uv")
    everywhere = ("--universal", f"--python-version={PYTHONS[0]}")
    pins = compile_pins(dependencies + BY_PLATFORM, [], *everywhere, "--generate-hashes")
    versions = [pin.partition(" \\\n")[0] for pin in pins]
    for python, platform in product(PYTHONS, PLATFORMS):  # Each must have a wheel of every pin.
        compile_pins(dependencies, versions, f"--python-version={python}", f"--python-platform={platform}")

    wanted = [dependency for dependency in dependencies if name_of(dependency) not in NOT_FOR_REVIEW]
    for_review = set(map(name_of, compile_pins(wanted, versions, *everywhere)))
    files = {
        "installer.txt": [pin for pin in pins if name_of(pin) == "uv"],
        "review.txt": [pin for pin in pins if name_of(pin) in for_review - {"uv"}],
        "runtime.txt": [pin for pin in pins if name_of(pin) not in for_review],
    }
    for name, listed in files.items():
        (ROOT / "action" / name).write_text(HEADING + "".join(listed))


if __name__ == "__main__":
    main()
