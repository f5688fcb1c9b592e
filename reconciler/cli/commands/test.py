import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, progress, show_diagnostics, show_json, show_lines, show_verbatim
from reconciler.diagnostics import GeeError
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
    unreviewed: Annotated[
        bool,
        typer.Option(
            "--unreviewed", help="Take models, repos and limits from --base, as for a pull request."
        ),
    ] = False,
    recorded: Annotated[
        int | None, typer.Option(metavar="N", help="Also rerun N past activations of each Gee that changes.")
    ] = None,
    max_cost: Annotated[float, typer.Option(metavar="USD", help="The most to spend in all.")] = 5,
    jobs: Annotated[int, typer.Option("--jobs", "-j", metavar="N", help="How many to run at once.")] = 12,
    transcripts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each run's transcript in this folder.")
    ] = None,
    from_activation: Annotated[
        str | None,
        typer.Option("--from", metavar="ACTIVATION", help="Only print a Test made of a recording."),
    ] = None,
    report_id: Annotated[
        str | None, typer.Option("--report", metavar="ID", help="Only print a report that the home keeps.")
    ] = None,
    reports: Annotated[
        int | None, typer.Option(metavar="N", help="Only list the newest N reports that the home keeps.")
    ] = None,
    home: options.Home = None,
    output: Annotated[Report, typer.Option("--output", "-o", help="How to print the report.")] = Report.text,
) -> None:
    """Run Gees under the manifests, with a real model, and let nothing out.

    It needs a model's key, and no home. Exits 0 if every Test passes, 1 if one fails or recorded
    work is worse, and 2 if anything could not be run. Examples:

    \b
      gee test
      gee test a-crash-is-a-bug
      gee test --base main --max-cost 1 -o junit
      gee test --recorded 50 --gee triager
      gee test --from 3f9a1c07be42 > manifests/a-crash.yaml
    """
    from reconciler.cli.terminal import ending_on_sigterm
    from reconciler.operations.testing.command import run_tests

    if asked := [value for value in (from_activation, report_id, reports) if value is not None]:
        if asked[1:] or names or gee or base or transcripts or recorded is not None:
            raise GeeError(
                "--from, --report and --reports each stand alone, and run nothing", "give just one"
            )
        with Home(home) as opened:
            _show_stored(opened, from_activation, report_id, reports or 0, output)
        return
    if transcripts:  # Before any money is spent.
        transcripts.mkdir(parents=True, exist_ok=True)
    with Home(home) as opened, ending_on_sigterm(), progress("Testing") as counted:

        def tell(test: "TestResult", done: int, total: int) -> None:
            counted(done, total)
            if not sys.stderr.isatty():
                note(f"[{done}/{total}] {test.name}: {test.status}")

        def tell_rerun(what: str, done: int, total: int) -> None:
            counted(done, total)
            if not sys.stderr.isatty():
                note(f"[{done}/{total}] {what}")

        report = run_tests(
            opened,
            Actor.local(),
            names or (),
            files or (),
            overlays or (),
            gee=gee,
            base=base,
            unreviewed=unreviewed,
            recorded=recorded,
            max_cost=max_cost,
            jobs=jobs,
            progress=tell,
            rerun_progress=tell_rerun,
        )
    show_diagnostics(report.warnings)
    _show(report, output, _save_transcripts(report, transcripts))
    if report.recorded:
        note(f"`gee show ID` prints a run, and `gee test --report {report.id} -o json` has them all.")
    raise typer.Exit(report.exit_status)


def _show_stored(
    home: Home, activation: str | None, report_id: str | None, tail: int, output: Report
) -> None:
    from reconciler.operations.testing.drafting import draft_test
    from reconciler.operations.testing.reports import list_reports, read_report
    from reconciler.report.activity import view_table

    if report_id is not None:
        report = read_report(home, Actor.local(), report_id)
        _show(
            report,
            output,
            {run.id: f"gee show {run.id}" for test in report.tests for run in test.runs if run.id},
        )
    elif output not in (Report.text, Report.json):
        raise GeeError(f"only a report can be printed as {output}", "leave out -o, or use -o json")
    elif activation is not None:
        draft = draft_test(home, Actor.local(), activation)
        show_json(draft.as_json()) if output is Report.json else show_verbatim(draft.as_yaml())
    else:
        rows = list_reports(home, Actor.local(), tail=tail)
        if output is Report.json:
            show_json([row.as_json() for row in rows])
        elif rows:
            show_lines(view_table(rows, "id", "at", "author", "summary"))
        else:
            note("This home has no report of `gee test`.")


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
