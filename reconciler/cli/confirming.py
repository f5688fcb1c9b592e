"""Asking a person at a terminal before a command goes on."""

import sys

from reconciler.cli.output import note


def is_at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def agrees(question: str) -> bool:
    note(f"{question} Type yes to go on.")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
