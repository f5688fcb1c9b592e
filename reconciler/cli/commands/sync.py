from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note
from reconciler.locations import LOCK_TIMEOUT, find_home

PANEL = options.RECONCILE


def command(
    url: Annotated[str, typer.Argument(metavar="URL", help="The fleet's repository.", show_default=False)],
    ref: Annotated[
        str | None,
        typer.Option("--ref", metavar="REF", help="A branch, tag or commit. Default: the remote's HEAD."),
    ] = None,
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="Manifests in it. Repeats. Default: manifests/."),
    ] = None,
    overlays: options.Overlays = None,
    interval: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=86_400, help="The pause between rounds.")
    ] = 60,
    once: Annotated[bool, typer.Option("--once", help="Do one round, and exit with its result.")] = False,
    home: options.Home = None,
    allow_mass_prune: options.AllowMassPrune = False,
    adopt: options.Adopt = False,
    fail_on_widening: options.FailOnWidening = False,
    allow_widening: options.AllowWidening = None,
    status_context: Annotated[
        str, typer.Option(metavar="NAME", help="The commit status's name. Give each home its own.")
    ] = "gee/sync",
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Follow a branch: apply it with prune, repair drift, and set the commit's status.

    A bad commit or an unreachable remote leaves the last good revision running.
    After `gee rollback` it waits for a new commit. Examples:

    \b
      gee sync https://git.example.com/acme/fleet.git
      gee sync git@git.example.com:acme/fleet.git --ref production --interval 300
      gee sync /srv/git/fleet.git --once --fail-on-widening
    """
    from reconciler.cli.syncing import exit_status, keep_following, report
    from reconciler.plan.planner import Consent
    from reconciler.services.reconcile.apply import Terms
    from reconciler.services.sync.follower import Target, following

    target = Target(url, status_context, ref, paths or (), overlays or (), Consent(adopt, allow_mass_prune))
    terms = Terms(False, fail_on_widening, allow_widening or (), lock_timeout, note)
    with following(find_home(home), target, terms) as follower:
        if not once:
            keep_following(follower, interval, output)
            return
        result = follower.sync()
    report(result, output)
    raise typer.Exit(exit_status(result))
