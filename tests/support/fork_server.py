"""Runs `gee` in forks of a process that has done the importing, which is most of a short command's time.

Each fork is a process of its own, with its caller's folder, variables and streams. See `forks.py`.
"""

import atexit
import gc
import json
import os
import pkgutil
import select
import signal
import socket
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module

# The first runs the command. Few need the second, which is large.
NOT_IMPORTED = ("reconciler.__main__", "reconciler.runtime.llm.pydantic_ai")


def import_everything():
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # As `main` does.
    gc.disable()
    import pydantic

    import reconciler

    for module in pkgutil.walk_packages(reconciler.__path__, "reconciler."):
        if not module.name.startswith(NOT_IMPORTED):
            import_module(module.name)
    models = [pydantic.BaseModel]
    for model in models:
        models += model.__subclasses__()
        if model.__module__.startswith("reconciler."):
            model.model_rebuild(raise_errors=False)
    for lazily_imported in (
        "genai_prices.data",
        "psycopg",
        "sqlalchemy.dialects.postgresql",
        "typer._adapters",
    ):
        import_module(lazily_imported)
    gc.freeze()
    gc.enable()


def serve(listener):
    """Returns in each fork, with the connection that asked for it. The server ends when its input closes."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with listener:
        while listener in select.select([listener, 0], [], [])[0]:
            caller, _ = listener.accept()
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return caller
            caller.close()
    os._exit(0)


def supervise(caller, pid):
    """Reports how the command ends, and kills it if its caller goes first."""
    ended = threading.Event()

    def kill_when_abandoned():
        with suppress(OSError):
            caller.recv(1)
        if not ended.is_set():
            os.kill(pid, signal.SIGKILL)

    threading.Thread(target=kill_when_abandoned, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    ended.set()
    with suppress(OSError):
        caller.sendall(f"{status}\n".encode())
    os._exit(0)


def read_request(caller):
    _, streams, *_ = socket.recv_fds(caller, 1, 3)
    with caller.makefile() as lines:
        return json.loads(lines.readline()), streams


def become_the_command(request, streams):
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["cwd"])
    os.umask(request["umask"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    tempfile.tempdir = None
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=os.isatty(1))
    sys.argv = ["gee", *request["arguments"]]


def leave(status):
    """As Python does, short of taking each module apart, which would copy all of the server's memory."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    import_everything()
    caller = serve(socket.socket(fileno=int(sys.argv[1])))
    request, streams = read_request(caller)
    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        supervise(caller, pid)
    become_the_command(request, streams)
    with caller:
        caller.sendall(f"{os.getpid()}\n".encode())
    try:
        if sys.argv[1:2] == ["-c"]:
            code, sys.argv = sys.argv[2], ["-c", *sys.argv[3:]]
            exec(code, {"__name__": "__main__"})
            leave(0)
        import_module("reconciler.__main__")
    except SystemExit as leaving:
        leave(leaving.code)
