"""What `approve` and `deny` share: record the decision, then let the activation go on."""

from reconciler.cli.live import carry_out
from reconciler.cli.options import Format
from reconciler.cli.output import note, show_json, warn
from reconciler.diagnostics import GeeError
from reconciler.locations import find_home
from reconciler.runtime.activation.admission import readmit
from reconciler.runtime.activation.approvals import decide
from reconciler.runtime.context.watcher import Decision
from reconciler.runtime.host import open_host
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.state import activations


def decide_and_resume(
    home: str | None, approval_id: str, decision: Decision, resume: bool, output: Format
) -> None:
    with open_host(find_home(home)) as host:
        approval, activation = decide(host, approval_id, decision)
        call = headline(approval.tool, approval.input)
        note(f"{approval.status.capitalize()} for {approval.gee_name}: {call}")
        decided = {"decided": {"id": approval.id, "status": approval.status, "by": decision.by}}
        try:
            ticket = readmit(host, host.fleet(), activation) if resume else None
        except GeeError as error:
            ticket = None
            warn(f"the decision is recorded, but the activation was not resumed: {error.message}")
        if ticket:
            carry_out(host, ticket, output, **decided)
            return
        with host.database.read() as connection:
            status = activations.get(connection, activation.id).status
        if status == "waiting":
            note(f"The daemon, or `gee run {approval.gee_name}`, takes it from here.")
        if output is Format.json:
            show_json({"id": activation.id, "gee": approval.gee_name, "status": status, **decided})
