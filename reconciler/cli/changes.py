"""What the commands that change a home have in common."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from reconciler.actor import Actor
from reconciler.cli.options import Format
from reconciler.cli.output import note, progress, show_json, show_lines, show_warnings, warn
from reconciler.home.store import overwritten_folder
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Applied, Terms
from reconciler.operations.reconcile.planning import Proposal
from reconciler.report.lines import Line
from reconciler.report.plan import plan_lines, summary_lines


def apply_and_report(
    given_home: str | None,
    change: Callable[[Home, Actor, Terms], Applied],
    *,
    output: Format,
    dry_run: bool,
    lock_timeout: float,
    fail_on_widening: bool,
    allow_widening: Sequence[str] | None,
    quiet: bool = False,
    verbose: bool = False,
) -> None:
    """`change` is the operation to call."""
    opened = Home(given_home)
    home = opened.path
    refused: list[Proposal] = []
    terms = Terms(dry_run, fail_on_widening, allow_widening or (), lock_timeout, note, refused.append)

    brief = sys.stdout.isatty() and not verbose

    def report(applied: Applied, prefix: str = "") -> None:
        show_warnings(applied.proposal.warnings)
        if output == Format.json:
            show_json(applied.as_json())
        else:
            details = [] if quiet else plan_lines(applied.plan, verbose=verbose, brief=brief)
            show_lines([*details, *_outcome(home, applied, prefix)])

    try:
        with opened, progress("Applying") as counted:
            applied = change(opened, Actor.local(), replace(terms, progress=counted))
    finally:
        if refused:
            report(Applied(refused[0]), "Not applied: ")
    if applied.recovered:
        note(f"Finished revision {applied.recovered}, whose apply had been cut short.")
    report(applied, "Dry run: " if dry_run else "")
    if applied.created_home and os.environ.get("CI", "").lower() in ("true", "1"):
        warn(
            f"this apply had to create the home {home}",
            "on a runner that is thrown away it changes nothing; apply where the Gees run, or use `gee sync`",
        )


def _outcome(home: Path, applied: Applied, prefix: str) -> list[Line]:
    if applied.revision is None:
        return summary_lines(applied.plan, prefix=prefix)
    lines = summary_lines(applied.plan, done=True, prefix=f"Revision {applied.revision.number}: ")
    if (kept := home / overwritten_folder(applied.revision.number)).exists():
        lines.append([f"What was overwritten is kept in {kept}"])
    return lines
