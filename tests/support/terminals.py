"""The real command at a pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from tests.support.forks import Fork, start_gee


@dataclass
class Console:
    process: Fork | subprocess.Popen
    keyboard: int
    unseen: bytes = b""

    def type(self, keys):
        with open(self.keyboard, "wb", closefd=False) as keyboard:
            keyboard.write(keys.encode())

    def wait_for(self, cue):
        """Until it is shown once more; returns what came before. A failure has the command's last words."""
        with suppress(OSError):
            while cue.encode() not in self.unseen and select.select([self.keyboard], [], [], 120)[0]:
                if not (more := os.read(self.keyboard, 4096)):
                    break
                self.unseen += more
        before, found, self.unseen = self.unseen.partition(cue.encode())
        assert found, f"no {cue!r} came, only:\n{before.decode(errors='replace')}"
        return before.decode(errors="replace")

    def answer(self, cue, keys):
        self.wait_for(cue)
        self.type(keys)


@contextmanager
def at_terminal(*arguments):
    keyboard, screen = pty.openpty()
    termios.tcsetwinsize(screen, (24, 80))
    # No terminal is here to answer a line editor that asks where the cursor is.
    environ = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "COLUMNS": "80", "LINES": "24"}
    # A run that a shell has put in the background ignores Ctrl-C, and a child would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = start_gee(arguments, environ, screen, screen)
    signal.signal(signal.SIGINT, before)
    os.close(screen)
    try:
        yield Console(process, keyboard)
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
