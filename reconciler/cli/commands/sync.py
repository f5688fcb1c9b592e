import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show_diagnostics, show_json, show_lines
from reconciler.locations import LOCK_TIMEOUT
from reconciler.operations.home import Home

if TYPE_CHECKING:
    from reconciler.operations.sync.follower import Follower, Round

PANEL = options.RECONCILE
SUMMARY = "Keep the home in step with a git branch"


def command(
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="The fleet's repository.", show_default=False)
    ] = None,
    ref: Annotated[
        str | None,
        typer.Option("--ref", metavar="REF", help="A branch, tag or commit. At first: the remote's HEAD."),
    ] = None,
    paths: Annotated[
        list[str] | None,
        typer.Option(
            "--filename",
            "-f",
            "--path",
            metavar="PATH",
            help="Manifests in it. Repeats. At first: manifests/.",
        ),
    ] = None,
    overlays: options.Overlays = None,
    no_overlay: options.NoOverlay = False,
    interval: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=86_400, help="The pause between rounds.")
    ] = 60,
    once: Annotated[bool, typer.Option("--once", help="Do one round, and exit with its result.")] = False,
    release: Annotated[
        bool, typer.Option("--release", help="Apply the branch even though it was rolled back.")
    ] = False,
    home: options.Home = None,
    allow_mass_prune: options.AllowMassPrune = False,
    adopt: options.Adopt = False,
    fail_on_widening: Annotated[
        bool | None,
        typer.Option(
            "--fail-on-widening/--no-fail-on-widening",
            help="Refuse a commit by which a Gee gains authority.",
            show_default=False,
        ),
    ] = None,
    allow_widening: options.AllowWidening = None,
    signers: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Refuse a commit that no key in this allowed-signers file signed."),
    ] = None,
    no_signers: Annotated[bool, typer.Option("--no-signers", help="Stop asking for signatures.")] = False,
    status_context: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The commit status's name, one for each home. At first: gee/sync."),
    ] = None,
    impact: Annotated[
        str | None,
        typer.Option(metavar="PERIOD", help="Comment on each pull request with a replay of this period."),
    ] = None,
    test: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Test each pull request, with N past activations of each Gee that changes."
        ),
    ] = None,
    test_max_cost: Annotated[
        float, typer.Option(metavar="USD", help="The most that --test spends on one commit.")
    ] = 5,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Follow a branch: apply it with prune, repair drift, and set the commit's status.

    The home remembers the URL, --ref, -f, --overlay, --status-context, --signers, --fail-on-widening
    and each --allow-widening team:NAME.
    A bad commit or an unreachable remote leaves the last good revision running.
    After `gee rollback` it waits until a commit changes what was undone. Examples:

    \b
      gee sync https://git.example.com/acme/fleet.git
      gee sync git@git.example.com:acme/fleet.git --ref production --interval 300
      gee sync /srv/git/fleet.git --once --fail-on-widening
    """
    from reconciler.operations.reconcile.apply import Terms
    from reconciler.operations.sync.follower import Target, following, release_hold
    from reconciler.plan.planner import Consent

    consent = Consent(adopt, allow_mass_prune)
    target = Target(
        url,
        status_context,
        ref,
        paths or (),
        overlays or (),
        consent,
        impact,
        no_overlay,
        fail_on_widening,
        signers,
        no_signers,
        test,
        test_max_cost,
    )
    terms = Terms(allow_widening=allow_widening or (), lock_timeout=lock_timeout, tell=note)
    if release and release_hold(Home(home), Actor.local()):
        note("Released. The `gee sync` that is running applies the branch in its next round.")
        return
    with Home(home) as opened, following(opened, Actor.local(), target, terms) as follower:
        if not once:
            _keep_following(follower, interval, output)
            return
        result = follower.sync()
    _report(result, output)
    raise typer.Exit(3 if result.state == "refused" else 2 if result.errors else 0)


def _report(result: "Round", output: options.Format) -> None:
    from reconciler.report.sync import round_lines

    show_diagnostics(result.diagnostics)
    show_json(result.as_json()) if output is options.Format.json else show_lines(round_lines(result))


def _keep_following(follower: "Follower", interval: float, output: options.Format) -> None:
    """Until Ctrl-C or SIGTERM. A round that changes nothing and brings no news is not reported."""
    from reconciler.cli.terminal import ending_on_sigterm

    last = None
    with suppress(KeyboardInterrupt), ending_on_sigterm():
        while True:
            result = follower.sync(interval)
            news = result.state, result.commit, result.diagnostics
            if news != last or (result.applied and result.applied.revision):
                _report(result, output)
            last = news
            time.sleep(interval)
    follower.stop()
