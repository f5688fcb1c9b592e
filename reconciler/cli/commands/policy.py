from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.actor import Actor
from reconciler.cli import options
from reconciler.cli.output import note, show, show_diagnostics, show_json, show_verbatim
from reconciler.locations import LOCK_TIMEOUT
from reconciler.operations.home import Home
from reconciler.text import listing

if TYPE_CHECKING:
    from reconciler.operations.reconcile.policy import PinnedPolicy

PANEL = options.RECONCILE
SUMMARY = "Pin guardrails that no pull request can lift"
command = typer.Typer(
    no_args_is_help=True,
    help="""Pin Guardrails and the fleet's budget in the home, where no pull request can lift them.

    They bind at once, and in every later apply, sync and rollback. Examples:

    \b
      gee policy set policy.yaml
      gee policy show
    """,
)


@command.command("set")
def set_(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Guardrails, with `applies_to: all`, and a Fleet.")
    ],
    home: options.Home = None,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Pin this policy. It replaces any earlier one. Example: gee policy set policy.yaml"""
    from reconciler.operations.reconcile.policy import set_policy

    pinned = set_policy(Home(home), Actor.local(), file, lock_timeout)
    names = listing(document["metadata"]["name"] for document in (*pinned.guardrails, *pinned.budgets))
    made = f" Revision {pinned.revision} has what it tightens." if pinned.revision else ""
    show_json(pinned.as_json()) if output is options.Format.json else show(f"Pinned {names}.{made}")
    _advise(pinned)
    if pinned.conflicts:
        raise typer.Exit(2)


@command.command("show")
def show_(home: options.Home = None, output: options.Output = options.Format.text) -> None:
    """Print the pinned policy. `set` takes this YAML. Example: gee policy show"""
    from reconciler.manifest.write import to_yaml
    from reconciler.operations.reconcile.policy import show_policy

    pinned = show_policy(Home(home), Actor.local())
    if output is options.Format.json:
        show_json(pinned.as_json())
    elif pinned.guardrails or pinned.budgets:
        note(f"Pinned by {pinned.pinned_by} at {pinned.pinned_at}.")
        show_verbatim(to_yaml([*pinned.guardrails, *pinned.budgets]))
    else:
        note("No policy is pinned.")
    _advise(pinned)


@command.command()
def clear(
    home: options.Home = None,
    lock_timeout: options.LockTimeout = LOCK_TIMEOUT,
    output: options.Output = options.Format.text,
) -> None:
    """Unpin the policy. The next plan shows who gains authority. Example: gee policy clear"""
    from reconciler.operations.reconcile.policy import clear_policy

    pinned = clear_policy(Home(home), Actor.local(), lock_timeout)
    show_json(pinned.as_json()) if output is options.Format.json else show("No policy is pinned.")
    _advise(pinned)


def _advise(pinned: "PinnedPolicy") -> None:
    show_diagnostics(pinned.warnings)
    show_diagnostics(
        conflict._replace(message=f"an apply would refuse: {conflict.message}", severity="warning")
        for conflict in pinned.conflicts
    )
    if pinned.conflicts:
        note("Not all of it is in force. Change those manifests, and apply them.")
    elif not pinned.in_force:
        note("What is not yet in force takes effect at the next `gee apply`, or round of `gee sync`.")
