"""Answers the host's requests, one JSON object a line, until the host goes away."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import confinement, files, git_settings, hidden_in_git, loopback, ports, processes, reading_git, search

OPERATIONS: dict[str, Callable[..., object]] = {
    operation.__name__: operation
    for operation in (
        confinement.hand_over_port,
        confinement.peak_memory,
        confinement.set_limits,
        confinement.forwarded_proxy_port,
        files.is_folder,
        files.read_lines,
        files.read_text,
        files.real_paths,
        files.write_text,
        git_settings.guard_git,
        hidden_in_git.git_exclusions,
        loopback.close_loopback,
        loopback.connect_to_loopback,
        loopback.finish_sending_to_loopback,
        loopback.receive_from_loopback,
        loopback.send_to_loopback,
        ports.kill_port,
        ports.wait_for_port,
        processes.configure,
        processes.has_ended,
        processes.jobs,
        processes.output,
        processes.read_line,
        processes.run,
        processes.send,
        processes.shell,
        processes.start,
        processes.stop,
        reading_git.read_git,
        search.glob,
        search.grep,
    )
}
_replying = threading.Lock()


def _answer(request: dict[str, Any]) -> None:
    try:
        reply = {"result": OPERATIONS[request["operation"]](**request["arguments"])}
    except Exception as error:  # The host waits for a reply, whatever went wrong.
        reply = {"error": str(error) or type(error).__name__}
    with _replying:
        print(json.dumps({"id": request["id"], **reply}), flush=True)


def serve() -> None:
    # A Gee that stops its own programs by name must not stop this one. Children don't inherit a handler.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        for line in sys.stdin:
            threading.Thread(target=_answer, args=(json.loads(line),), daemon=True).start()
    finally:
        processes.stop_all()
        os._exit(0)
