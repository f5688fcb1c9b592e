from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_table, warn
from reconciler.diagnostics import GeeError

if TYPE_CHECKING:
    from reconciler.runtime.activation.dry_run import DryRun

PANEL = options.RUN


def command(
    name: options.GeeName,
    message: Annotated[
        str, typer.Option("--message", "-m", metavar="TEXT", help="What to do. Default: its objectives.")
    ] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the prompt, tools and limits. Needs no API key.")
    ] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """Run one activation of a Gee now, within its guardrails.

    If the Gee has one whose approval is decided, that one goes on instead. Exits 2 if it fails or stops at
    a limit. Example:

    \b
      gee run analyst --message "Summarise last week's sales"
    """
    from dataclasses import asdict

    from reconciler.cli.live import carry_out
    from reconciler.locations import find_home
    from reconciler.runtime.activation.admission import admit, readmit
    from reconciler.runtime.activation.dry_run import dry_run_of
    from reconciler.runtime.activation.lifecycle import sweep
    from reconciler.runtime.activation.readiness import preflight
    from reconciler.runtime.context.wake import Wake
    from reconciler.runtime.features.objectives.objectives import open_for
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state.approvals import resumable
    from reconciler.runtime.state.pulls import awaiting

    with open_host(find_home(home)) as host:
        fleet, wake = host.fleet(), Wake(message=message.strip())
        gee = fleet.gee(name)
        if dry_run:
            rehearsal = dry_run_of(host, fleet, gee, wake)
            show_json(asdict(rehearsal)) if output is options.Format.json else _show(rehearsal)
            return
        sweep(host)
        with host.database.read() as connection:
            waiting = next((one for one in resumable(connection) if one.gee_uid == gee.uid), None)
            idle = gee.spec.autonomous.worker_mode and not open_for(connection, fleet, gee)
            idle = idle and gee.uid not in awaiting(connection)
        if waiting and wake.message:
            raise GeeError(
                f"{name} has an activation to finish first", f"run `gee run {name}` with no message"
            )
        if waiting:
            carry_out(host, readmit(host, fleet, waiting), output)
        elif idle and not wake.message:
            note(f"{name} is a worker with no open objective, so nothing ran. --message gives it a task.")
            if output is options.Format.json:
                show_json({"id": None, "gee": name, "status": "idle", "reason": "no open objective"})
        else:
            preflight(host, fleet, gee)
            carry_out(host, admit(host, fleet, gee, wake), output)


def _show(rehearsal: "DryRun") -> None:
    show(f"=== System prompt ===\n{rehearsal.system}\n\n=== First message ===\n{rehearsal.message}\n")
    show(f"=== Tools ===\n{', '.join(rehearsal.tools) or 'none'}")
    for tool, reason in rehearsal.withheld.items():
        note(f"withheld: {tool}, since {reason}")
    show("\n=== Limits ===")
    settings = {key: getattr(rehearsal, key) for key in ("revision", "model", "level", "sandbox")}
    pools = {f"daily pool of {label}": cap for label, cap in rehearsal.pools.items()}
    show_table(["setting", "value"], {**settings, **rehearsal.limits, **pools}.items())
    if rehearsal.obstacle:
        warn(f"it would not run: {rehearsal.obstacle}")
