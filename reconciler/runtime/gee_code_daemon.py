"""Gee-Code's own daemon, which would activate every Gee a second time."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from reconciler.diagnostics import GeeError

_PROGRAM = re.compile(r"gee[-_]code(\.\w+)*")
_LAUNCHER = re.compile(r"(python|pypy|node|bash|sh|dash)[\d.]*|-\w*", re.IGNORECASE)
_PASSING = {"stop", "status", "logs", "--help", "-h"}


def is_daemon_command(argv: Sequence[str]) -> bool:
    """`gee-code daemon start`, however it was launched; but not a command that only mentions it."""
    words = [os.path.basename(word) for word in (argv[0].split() if len(argv) == 1 else argv)]
    while words and _LAUNCHER.fullmatch(words[0]):
        del words[0]
    if not words or not _PROGRAM.fullmatch(words[0]):
        return False
    return "daemon" in (*words[0].split("."), *words[1:]) and not _PASSING.intersection(words)


def _is_this_users(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.uids().real == os.getuid()
    return False


def _has_other_gees(process: psutil.Process, home: Path, environ: Mapping[str, str]) -> bool:
    with suppress(psutil.Error, KeyError):
        theirs = Path(process.environ()["HOME"]).resolve()
        return theirs != Path(environ["HOME"]).resolve() and (theirs / ".gee-code").resolve() != home
    return False


def refuse_beside_gee_code(home: Path, environ: Mapping[str, str]) -> None:
    if found := gee_code_daemon(home, environ):
        raise found


def gee_code_daemon(home: Path, environ: Mapping[str, str]) -> GeeError | None:
    for process in psutil.process_iter(["cmdline"]):
        is_daemon = is_daemon_command(process.info["cmdline"] or ())
        if is_daemon and _is_this_users(process) and not _has_other_gees(process, home, environ):
            return GeeError(
                f"Gee-Code's own daemon is running (process {process.pid}), and both would activate each Gee",
                "run `gee-code daemon stop` first",
            )
    return None
