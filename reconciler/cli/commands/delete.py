from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.locations import LOCK_TIMEOUT

PANEL = options.RECONCILE
SUMMARY = "Move resources into the archive"


def command(
    resources: Annotated[list[str], typer.Argument(metavar="KIND/NAME...", help="What to remove.")],
    home: options.Home = None,
    dry_run: options.DryRun = False,
    fail_on_widening: options.FailOnWidening = False,
    allow_widening: options.AllowWidening = None,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Move applied resources into the archive. Nothing cascades.

    Applying the same name again restores it, so remove its manifest too. Examples:

    \b
      gee delete gee/analyst
      gee delete team/data objective/q1-sales --dry-run
    """
    from reconciler.cli.changes import apply_and_report
    from reconciler.operations.reconcile.removal import delete

    apply_and_report(
        home,
        lambda opened, actor, terms: delete(opened, actor, resources, terms),
        output=output,
        dry_run=dry_run,
        lock_timeout=lock_timeout,
        fail_on_widening=fail_on_widening,
        allow_widening=allow_widening,
    )
