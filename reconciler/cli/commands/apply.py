from pathlib import Path
from typing import Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import progress
from reconciler.diagnostics import GeeError
from reconciler.locations import LOCK_TIMEOUT
from reconciler.operations.home import Home

PANEL = options.RECONCILE
SUMMARY = "Make the home match the manifests"


def command(
    files: options.Files = None,
    overlays: options.Overlays = None,
    no_overlay: options.NoOverlay = False,
    home: options.Home = None,
    prune: options.Prune = False,
    allow_mass_prune: options.AllowMassPrune = False,
    adopt: options.Adopt = False,
    keep_rollback: Annotated[
        bool, typer.Option("--keep-rollback", help="Refuse to bring back what a rollback undid.")
    ] = False,
    on_drift: Annotated[
        options.OnDrift, typer.Option(help="Undo edits made in the home, keeping their bytes; or refuse.")
    ] = options.OnDrift.repair,
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Apply a plan from `gee diff --save-plan`.")
    ] = None,
    dry_run: options.DryRun = False,
    fail_on_widening: options.FailOnWidening = False,
    allow_widening: options.AllowWidening = None,
    strict: options.Strict = False,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only the summary.")] = False,
    verbose: options.Verbose = False,
    output: options.Output = options.Format.text,
) -> None:
    """Make the home match the manifests, all or nothing. It never prompts.

    Examples:

    \b
      gee apply -f manifests/              lay them over what is applied
      gee apply --prune                    also archive what they lack
      gee apply --overlay production/      with one environment's changes
      gee apply --plan reviewed.plan       exactly what was reviewed
    """
    from reconciler.cli.changes import apply_and_report
    from reconciler.operations.reconcile.apply import Applied, Terms, apply, checkout_of
    from reconciler.operations.reconcile.planning import read_request
    from reconciler.plan.planner import Consent

    consent = Consent(adopt, allow_mass_prune, repair_drift=on_drift == options.OnDrift.repair)
    if plan is None:
        with progress("Reading manifests"):
            request = read_request(
                Home(home),
                files,
                overlays,
                prune=prune,
                strict=strict,
                consent=consent,
                no_overlay=no_overlay,
                keep_rollback=keep_rollback,
            )
    elif files or overlays or no_overlay or prune or strict:
        remedy = "give -f, --overlay, --no-overlay, --prune and --strict to `gee diff --save-plan`"
        raise GeeError("a saved plan already says what to apply", remedy)
    elif keep_rollback:
        raise GeeError("a saved plan already says what to apply", "leave out --keep-rollback")

    def change(opened: Home, actor: Actor, terms: Terms) -> Applied:
        if plan is None:
            return apply(opened, actor, request, terms, checkout_of(files, overlays))
        from reconciler.operations.reconcile.saved_plans import apply_saved

        return apply_saved(opened, actor, plan, consent, terms)

    apply_and_report(
        home,
        change,
        output=output,
        dry_run=dry_run,
        lock_timeout=lock_timeout,
        fail_on_widening=fail_on_widening,
        allow_widening=allow_widening,
        quiet=quiet,
        verbose=verbose,
    )
