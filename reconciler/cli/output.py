"""Printing. Results go to standard output, everything else to standard error."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from reconciler.diagnostics import Diagnostic
from reconciler.report.lines import Line, render
from reconciler.text import listing, visible_lines

if TYPE_CHECKING:
    from reconciler.operations.results import View


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        # `gee diff | head` should still exit with the diff's status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def show(text: str) -> None:
    """A result. Control characters in it are shown, not obeyed."""
    _write(sys.stdout, visible_lines(text) + "\n")


def show_markdown(text: str) -> None:
    """For a terminal. A link shows where it leads."""
    from rich.console import Console
    from rich.markdown import Markdown

    rendered = Markdown(visible_lines(text), hyperlinks=False)
    for block in rendered.parsed:
        if block.type == "html_block":
            block.type, block.tag = "code_block", "code"
        for token in block.children or ():
            # Rich would drop HTML, and the parser turns `&#x202e;` into the character itself.
            token.type = "text" if token.type == "html_inline" else token.type
            token.content = visible_lines(token.content)
    Console(no_color=not _wants_colour(sys.stdout)).print(rendered, "")


def show_lines(lines: Iterable[Line]) -> None:
    _write(sys.stdout, render(lines, colour=_wants_colour(sys.stdout)))


def _as_json(value: Any) -> str:
    # GitHub's runner obeys "##[" anywhere in a line; the escape reads back as the same string.
    return json.dumps(value, indent=2, default=str).replace("##[", "#\\u0023[")


def show_json(value: Any) -> None:
    _write(sys.stdout, _as_json(value) + "\n")


def show_views(views: "Iterable[View]") -> None:
    """As one JSON array, which is printed as the views come."""
    opening = "["
    for view in views:
        _write(sys.stdout, opening + f"\n{_as_json(view.as_json())}".replace("\n", "\n  "))
        opening = ","
    _write(sys.stdout, "[]\n" if opening == "[" else "\n]\n")


def show_verbatim(text: str) -> None:
    """A result that its report has already made safe."""
    _write(sys.stdout, text)


def note(text: str) -> None:
    _write(sys.stderr, visible_lines(text) + "\n")


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    lines: list[Line] = []
    for diagnostic in diagnostics:
        head, *remedy = str(diagnostic).split("\n")
        lines += [[(head, "red" if diagnostic.severity == "error" else "yellow")], *([r] for r in remedy)]
    _write(sys.stderr, render(lines, colour=_wants_colour(sys.stderr)))


def show_warnings(warnings: Iterable[Diagnostic]) -> None:
    """What is said of several resources in the manifests is said once."""
    alike: dict[object, list[Diagnostic]] = {}
    for warning in warnings:
        subject, _, said = warning.message.partition(" ")
        is_of_a_resource = warning.location and "/" in subject
        alike.setdefault((said, warning.remedy) if is_of_a_resource else warning, []).append(warning)
    for first, *others in alike.values():
        if len(others) < 2:
            show_diagnostics([first, *others])
            continue
        show_diagnostics([first])
        names = listing(other.message.partition(" ")[0] for other in others)
        note(f"  the same goes for {names}; `gee validate` gives each one's place")


def warn(message: str, remedy: str = "") -> None:
    show_diagnostics([Diagnostic(message, remedy, severity="warning")])


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int, int], None]]:
    """A spinner on a terminal, for work that turns out to take a while. It may be told of a count."""
    description = activity

    def counted(done: int, total: int) -> None:
        nonlocal description
        description = f"{activity} {done:,} of {total:,}"

    if not sys.stderr.isatty():
        yield counted
        return
    from threading import Event, Thread

    finished = Event()

    def spin() -> None:
        if finished.wait(0.4):
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=None)
            while not finished.wait(0.1):
                bar.update(task, description=description)

    spinner = Thread(target=spin, daemon=True)
    spinner.start()
    try:
        yield counted
    finally:
        finished.set()
        spinner.join()
