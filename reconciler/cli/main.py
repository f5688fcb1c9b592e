"""The entry point: turns every outcome into an exit status."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache

from reconciler.settings import HostSettings


@lru_cache
def _command_line(name: str | None) -> Callable[..., object]:
    """Calling Typer's application itself would build each option and its validator again every time."""
    from typer.main import get_command

    from reconciler.cli.app import build_app

    return get_command(build_app(name))


def _dispatch(arguments: Sequence[str]) -> None:
    name = arguments[0] if arguments else None
    if name == "diff":
        from reconciler.cli.shortcut import report_if_settled

        if report_if_settled(arguments[1:]):
            return
    _command_line(name)(args=list(arguments), prog_name="gee")


def run(arguments: Sequence[str]) -> int:
    from reconciler.cli.output import show_diagnostics
    from reconciler.diagnostics import Diagnostic, GeeError

    try:
        _dispatch(arguments)
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else 2
    except GeeError as error:
        show_diagnostics(error.diagnostics)
        return getattr(error, "exit_status", 2)
    except Exception as error:
        if HostSettings(os.environ).debug:
            import traceback

            traceback.print_exc()
        if isinstance(error, OSError) and error.strerror:
            where = f"{error.filename}: " if error.filename else ""
            show_diagnostics([Diagnostic(where + error.strerror)])
        else:
            remedy = "this is a bug in gee; GEE_DEBUG=1 shows where it happened"
            show_diagnostics([Diagnostic(f"internal error: {type(error).__name__}: {error}", remedy)])
    else:
        return 0
    return 2


def main() -> None:
    # A fleet is millions of small objects with no cycles, and looking for some took half of the time.
    gc.set_threshold(100_000, 50, 100)
    # Looking through every installed package for pydantic's plugins is a tenth of a small diff.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # Closed, as by `<&-`.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = run(sys.argv[1:])
    gc.freeze()  # Or Python searches for cycles once more on its way out.
    sys.exit(status)
