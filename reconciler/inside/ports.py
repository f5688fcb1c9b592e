"""Servers on the sandbox's loopback."""

import glob
import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

from .processes import sessions

_LISTENING = "0A"


def _answers(port: int) -> bool:
    for address in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((address, port), timeout=1):
            return True
    return False


def wait_for_port(port: int, timeout: float, listening: bool = True) -> bool:
    deadline = time.monotonic() + timeout
    while _answers(port) != listening:
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)
    return True


def _listeners(port: int) -> set[int]:
    if not os.path.isdir("/proc/net"):
        listed = subprocess.run(["lsof", "-t", f"-iTCP:{port}", "-sTCP:LISTEN"], capture_output=True)
        return set(map(int, listed.stdout.split()))
    sockets = set()
    for table in glob.glob("/proc/net/tcp*"):
        with open(table) as rows:
            for fields in map(str.split, rows):
                if fields[3] == _LISTENING and fields[1].endswith(f":{port:04X}"):
                    sockets.add(f"socket:[{fields[9]}]")
    found = set()
    for descriptor in glob.glob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.readlink(descriptor) in sockets:
                found.add(_own_number(descriptor.split("/")[2]))
    return found


def _own_number(process: str) -> int:
    """Under srt, /proc may number processes as an outer namespace does."""
    with open(f"/proc/{process}/status") as status:
        return int(next((row for row in status if row.startswith("NSpid:")), process).split()[-1])


def kill_port(port: int, sees_only_its_own: bool) -> list[int]:
    """Stop the Gee's own processes on the port, and never anyone else's."""
    stopped = set()
    for number in (signal.SIGTERM, signal.SIGKILL):
        for pid in _listeners(port):
            with suppress(OSError):
                if sees_only_its_own or os.getsid(pid) in sessions:
                    os.kill(pid, number)
                    stopped.add(pid)
        if not stopped or wait_for_port(port, timeout=3, listening=False):
            break
    return sorted(stopped)
