"""A scratch fleet, its home and a real daemon process, for the measurements of the daemon."""

import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from reconciler.runtime.host import open_host
from reconciler.runtime.state import activations
from reconciler.runtime.state.activations import Activation

GEE = [sys.executable, "-m", "reconciler"]


def quiet_zone() -> str:
    """One where it is about noon, so that no budget's day ends in the run."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


class Rig:
    def __init__(self, folder: Path, model_env: dict[str, str]) -> None:
        self.folder, self.home, self.log = folder, folder / "home", folder / "daemon.log"
        self.environ = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "GEE_HOME": str(self.home),
            **model_env,
        }
        self.stalled_repo = ""
        self.database_up = threading.Lock()  # Held while the database is down, and by whoever needs it.
        (folder / "manifests").mkdir(parents=True)

    def declare(self, file: str, *documents: dict[str, Any]) -> None:
        (self.folder / "manifests" / f"{file}.yaml").write_text("\n---\n".join(map(json.dumps, documents)))

    def gee(self, *arguments: str) -> None:
        done = subprocess.run([*GEE, *arguments], cwd=self.folder, env=self.environ, capture_output=True)
        if done.returncode:
            sys.exit(f"gee {' '.join(arguments)}: {done.stderr.decode()}")

    def start_daemon(self, **variables: str) -> psutil.Popen:
        with self.log.open("a") as log:
            return psutil.Popen(
                [*GEE, "daemon", "start", "--foreground"], env=self.environ | variables, stderr=log
            )

    def history(self) -> list[Activation]:
        """Those that have ended, oldest first."""
        with open_host(self.home, self.environ) as host, host.database.read() as connection:
            return activations.with_status(
                connection, "done", "stopped", "failed", "cancelled", "interrupted"
            )[::-1]


def megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / 1e6


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])
