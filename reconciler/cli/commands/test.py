import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, progress, show_diagnostics, show_json, show_lines, show_verbatim
from reconciler.operations.home import Home

if TYPE_CHECKING:
    from reconciler.operations.testing.results import TestReport, TestResult, TestRun

PANEL = options.RECONCILE
SUMMARY = "Run Tests of how Gees behave, with a real model"


class Report(StrEnum):
    text = "text"
    json = "json"
    junit = "junit"
    markdown = "markdown"


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME...]", help="Tests to run. Default: all.")
    ] = None,
    files: options.Files = None,
    overlays: options.Overlays = None,
    gee: Annotated[str | None, typer.Option("--gee", metavar="GEE", help="Only this Gee's Tests.")] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Only Tests that changed since, or whose Gee did.")
    ] = None,
    max_cost: Annotated[float, typer.Option(metavar="USD", help="The most to spend in all.")] = 5,
    jobs: Annotated[int, typer.Option("--jobs", "-j", metavar="N", help="How many to run at once.")] = 12,
    transcripts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each run's transcript in this folder.")
    ] = None,
    home: options.Home = None,
    output: Annotated[Report, typer.Option("--output", "-o", help="How to print the report.")] = Report.text,
) -> None:
    """Run Gees under the manifests, with a real model, and let nothing out.

    It needs a model's key, and no home. Exits 0 if every Test passes, 1 if one fails, and 2 if anything
    could not be run. Examples:

    \b
      gee test
      gee test a-crash-is-a-bug
      gee test --base main --max-cost 1 -o junit
    """
    from reconciler.cli.terminal import ending_on_sigterm
    from reconciler.operations.testing.command import run_tests

    if transcripts:  # Before any money is spent.
        transcripts.mkdir(parents=True, exist_ok=True)
    with Home(home) as opened, ending_on_sigterm(), progress("Testing") as counted:

        def tell(test: "TestResult", done: int, total: int) -> None:
            counted(done, total)
            if not sys.stderr.isatty():
                note(f"[{done}/{total}] {test.name}: {test.status}")

        report = run_tests(
            opened,
            Actor.local(),
            names or (),
            files or (),
            overlays or (),
            gee=gee,
            base=base,
            max_cost=max_cost,
            jobs=jobs,
            progress=tell,
        )
    show_diagnostics(report.warnings)
    _show(report, output, _save_transcripts(report, transcripts))
    raise typer.Exit(report.exit_status)


def _save_transcripts(report: "TestReport", folder: Path | None) -> dict[str | None, str]:
    """Returns where each run's can be read. Without a home or a folder, they go in a temporary one."""
    from tempfile import mkdtemp

    from reconciler.report.tests import transcript_text

    runs = [(test.name, run) for test in report.tests for run in test.runs if run.transcript]
    if not runs or (report.is_kept and folder is None):
        if runs:
            note("`gee show ID` prints a run's transcript, and -o json has each ID.")
        return {run.id: f"gee show {run.id}" for _, run in runs}
    folder = folder or Path(mkdtemp(prefix="gee-transcripts-"))
    places: dict[str | None, str] = {}
    for name, run in runs:
        file = folder / f"{name}-{run.id}.txt"
        file.write_text(transcript_text(run), encoding="utf-8")
        places[run.id] = str(file)
    note(f"The transcripts are in {folder}")
    return places


def _show(report: "TestReport", output: Report, places: dict[str | None, str]) -> None:
    from reconciler.report.tests import report_junit, report_lines, report_markdown

    def where(run: "TestRun") -> str:
        return places.get(run.id, "")

    if output is Report.text:
        show_lines(report_lines(report, where))
        return
    if output is Report.json:
        show_json(report.as_json())
    else:
        show_verbatim((report_junit if output is Report.junit else report_markdown)(report, where))
    note(f"{report.summary}.")
