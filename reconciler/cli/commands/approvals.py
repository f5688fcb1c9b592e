from typing import TYPE_CHECKING, Annotated, Any

import typer

from reconciler.cli import options
from reconciler.cli.output import note, show, show_json, show_lines

if TYPE_CHECKING:
    from reconciler.runtime.state.approvals import Approval

PANEL = options.WATCH


def command(
    everything: Annotated[
        bool, typer.Option("--all", help="Also those that are decided or expired.")
    ] = False,
    home: options.Home = None,
    output: options.Output = options.Format.text,
) -> None:
    """List the calls that wait for approval, each with its exact command or diff.

    Example:

    \b
      gee approvals
    """
    from reconciler.cli.preview import indented
    from reconciler.locations import find_home
    from reconciler.runtime.activation.lifecycle import sweep
    from reconciler.runtime.host import open_host
    from reconciler.runtime.state import approvals

    with open_host(find_home(home)) as host:
        sweep(host)
        with host.database.read() as connection:
            found = list(
                map(_as_json, (approvals.everything if everything else approvals.pending)(connection))
            )
    if output is options.Format.json:
        show_json(found)
        return
    for one in found:
        by = f" by {one['decided_by']}" if one["decided_by"] else ""
        state = f"expires {one['expires_at']}" if one["status"] == "pending" else one["status"] + by
        show_lines([[(one["id"], "bold"), f"  {one['gee']}  {one['tool']}  ", (state, "dim")]])
        show(indented(one["preview"]) + "\n")
    waiting = any(one["status"] == "pending" for one in found)
    note("Decide with `gee approve ID` or `gee deny ID`." if waiting else "Nothing waits for approval.")


def _as_json(approval: "Approval") -> dict[str, Any]:
    from reconciler.runtime.clock import stamp

    return {
        "id": approval.id,
        "gee": approval.gee_name,
        "activation": approval.activation_id,
        "status": approval.status,
        "tool": approval.tool,
        "input": approval.input,
        "preview": approval.preview,
        "requested_at": stamp(approval.requested_at),
        "expires_at": stamp(approval.expires_at),
        "decided_by": approval.decided_by,
    }
