from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines, warn
from reconciler.services.home import Home

if TYPE_CHECKING:
    from reconciler.services.views import RunPreview

PANEL = options.RUN


def command(
    name: options.GeeName,
    message: Annotated[
        str, typer.Option("--message", "-m", metavar="TEXT", help="What to do. Default: its objectives.")
    ] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the prompt, tools and limits. Needs no API key.")
    ] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Run one activation of a Gee now, within its guardrails.

    If the Gee has one whose approval is decided, that one goes on instead. Exits 2 if it fails or stops at
    a limit. Example:

    \b
      gee run analyst --message "Summarise last week's sales"
    """
    from reconciler.cli.terminal import Terminal, ending_on_sigterm, report_run
    from reconciler.services import runs

    with Home(home) as opened:
        if dry_run:
            preview = runs.dry_run(opened, Actor.local(), name, message)
            show_json(preview.as_json()) if output is options.Format.json else _show(preview)
            return
        with ending_on_sigterm():
            result = runs.run(opened, Actor.local(), name, message, Terminal(output))
    if result.status == "idle":
        note(f"{name} is a worker with no open objective, so nothing ran. --message gives it a task.")
    report_run(result, output)


def _show(preview: "RunPreview") -> None:
    from reconciler.report.activity import limit_lines, prompt_text

    show(prompt_text(preview))
    for tool, reason in preview.withheld.items():
        note(f"withheld: {tool}, since {reason}")
    show_lines(limit_lines(preview))
    if preview.obstacle:
        warn(f"it would not run: {preview.obstacle}")
