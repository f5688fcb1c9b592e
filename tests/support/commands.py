"""Every command that gee has, as Typer knows it."""

import typer

from reconciler.cli.app import build_app


def _walk(group, prefix):
    for name, command in group.commands.items():
        yield f"{prefix}{name}", command
        if hasattr(command, "commands"):
            yield from _walk(command, f"{prefix}{name} ")


def all_commands():
    return dict(_walk(typer.main.get_command(build_app()), ""))


def flags(command):
    shown = (option for option in command.params if not option.hidden)
    return {name for option in shown for name in option.opts if name.startswith("--")}
