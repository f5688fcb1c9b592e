"""Running a test under each kind of sandbox."""

import os

from tests.support.programs import require

PROGRAMS = {"bubblewrap": ["bwrap"], "srt": ["srt", "bwrap", "socat", "rg"]}


def use_backend(name, monkeypatch):
    for program in PROGRAMS[name]:
        require(program)
    if name == "srt":  # Root is refused srt, and the tests must also run in a container.
        monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setenv("GEE_SANDBOX", name)
    return name


def plant(path, text="private"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
