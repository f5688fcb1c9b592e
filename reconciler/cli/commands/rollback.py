from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.locations import LOCK_TIMEOUT

PANEL = options.RECONCILE
SUMMARY = "Go back to an earlier revision"


def command(
    revision: Annotated[
        int | None, typer.Argument(metavar="[N]", help="A revision. Default: the last that differs.")
    ] = None,
    home: options.Home = None,
    adopt: options.Adopt = False,
    dry_run: options.DryRun = False,
    fail_on_widening: options.FailOnWidening = False,
    allow_widening: options.AllowWidening = None,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Apply an earlier revision again, as a new one.

    Renames are undone, and what has been added since is archived. No Gee's identity or memory goes back.
    Examples:

    \b
      gee rollback               undo the last apply
      gee rollback 12 --dry-run  see what going back to 12 would do
    """
    from reconciler.cli.changes import apply_and_report
    from reconciler.operations.reconcile.history import rollback

    apply_and_report(
        home,
        lambda opened, actor, terms: rollback(opened, actor, revision, terms, adopt=adopt),
        output=output,
        dry_run=dry_run,
        lock_timeout=lock_timeout,
        fail_on_widening=fail_on_widening,
        allow_widening=allow_widening,
    )
