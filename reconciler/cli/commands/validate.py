from enum import StrEnum
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, progress, show, show_diagnostics, show_json, show_verbatim
from reconciler.diagnostics import GeeError

PANEL = options.AUTHOR
SUMMARY = "Check manifests for mistakes"


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"


def command(
    files: options.Files = None,
    overlays: options.Overlays = None,
    policy: options.PolicyFile = None,
    strict: options.Strict = False,
    output: Annotated[
        Format, typer.Option("--output", "-o", help="github prints annotations for a workflow's log.")
    ] = Format.text,
) -> None:
    """Check manifests, and report every problem at once.

    It needs no home. Exit status: 0 valid, 2 not. Examples:

    \b
      gee validate
      gee validate -f manifests/ --overlay production/ --strict
      gee validate -o github
    """
    from reconciler.plan.checking import read_fleet
    from reconciler.report.findings import annotation, findings_json, summary
    from reconciler.resolve.policy import read_policy

    try:
        with progress("Reading manifests"):
            pinned = None if policy is None else read_policy(policy)
            fleet, diagnostics = read_fleet(files, overlays, strict, pinned)
            diagnostics += fleet.all_notes()
    except GeeError as error:
        fleet, diagnostics = None, error.diagnostics
    if output is Format.json:
        show_json(findings_json(fleet, diagnostics))
    else:
        if output is Format.github:
            show_verbatim("".join(map(annotation, diagnostics)))
        else:
            show_diagnostics(diagnostics)
        (show if fleet else note)(summary(fleet, diagnostics))
    if fleet is None:
        raise typer.Exit(2)
