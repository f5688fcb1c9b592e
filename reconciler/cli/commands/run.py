from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines, warn
from reconciler.diagnostics import GeeError
from reconciler.operations.home import Home

if TYPE_CHECKING:
    from reconciler.operations.runs import RunPreview

PANEL = options.RUN
SUMMARY = "Run a Gee once, now"


def command(
    name: options.GeeName,
    message: Annotated[
        str, typer.Option("--message", "-m", metavar="TEXT", help="What to do. Default: its objectives.")
    ] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the prompt, tools and limits. Needs no API key.")
    ] = False,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--filename", "-f", metavar="PATH", help="With --dry-run: as if these manifests were applied."
        ),
    ] = None,
    overlays: options.Overlays = None,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Run one activation of a Gee now, within its guardrails.

    If the Gee has one whose approval is decided, that one goes on instead. Exits 2 if it fails, stops at
    a limit, or cannot deliver its result. Examples:

    \b
      gee run analyst --message "Summarise last week's sales"
      gee run analyst --dry-run -f manifests/
    """
    from reconciler.cli.terminal import Terminal, ending_on_sigterm, report_run
    from reconciler.manifest.load import load
    from reconciler.operations import runs

    if (files or overlays) and not dry_run:
        raise GeeError("only what is applied can run", "add --dry-run, or apply the manifests first")
    with Home(home) as opened:
        if dry_run:
            manifests = load(files or (), overlays or ()) if files or overlays else None
            preview = runs.dry_run(opened, Actor.local(), name, message, manifests)
            show_json(preview.as_json()) if output is options.Format.json else _show(preview)
            return
        with ending_on_sigterm():
            result = runs.run(opened, Actor.local(), name, message, Terminal(output))
    if result.status == "idle":
        note(f"{name} is a worker with no open objective, so nothing ran. --message gives it a task.")
    report_run(result, output)


def _show(preview: "RunPreview") -> None:
    from reconciler.report.activity import limit_lines, prompt_text, withheld_lines

    show(prompt_text(preview))
    for line in withheld_lines(preview):
        note(line)
    show_lines(limit_lines(preview))
    if preview.obstacle:
        warn(f"it would not run: {preview.obstacle}")
