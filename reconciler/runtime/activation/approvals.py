"""A person's decision on a saved call."""

from dataclasses import replace

from reconciler.diagnostics import Conflict, NotFound
from reconciler.runtime.activation.lifecycle import sweep
from reconciler.runtime.context.watcher import Decision
from reconciler.runtime.host import Host
from reconciler.runtime.llm.headline import headline
from reconciler.runtime.state import activations, acts, approvals, events
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.approvals import ApprovalRow
from reconciler.runtime.state.outcomes import Words
from reconciler.runtime.state.payloads import ApprovalDecided


def decide(host: Host, approval_id: str, decision: Decision) -> tuple[ApprovalRow, Activation]:
    """Record it. The gate judges the call again, under the revision of the day, when it is resumed."""
    sweep(host)
    now, revision = host.clock.now(), host.fleet().revision
    with host.database.write() as connection:
        approval = approvals.get(connection, approval_id)
        if approval is None:
            raise NotFound(f"there is no approval '{approval_id}'")
        if approval.status != "pending":
            raise Conflict(
                f"approval {approval.id} {_fate(approval)}", "`gee approvals` lists those that wait"
            )
        _check_kind(approval, decision)
        status: approvals.Status = "approved" if decision.approved else "denied"
        approvals.mark(
            connection, approval.id, status, decided_by=decision.by, decided_at=now, note=decision.note
        )
        if decision.everything:
            activations.change(connection, approval.activation_id, blanket_approver=decision.by)
        activation = activations.get(connection, approval.activation_id)
        if not decision.approved:
            words = Words(decision.by, decision.note)
            acts.record_denial(connection, activation.source, approval.call_id, approval.tool, words, now)
        rest = ", with the rest of the activation" if decision.everything else ""
        verb = "answered" if decision.answer else status
        events.record(
            connection,
            replace(activation, revision=revision).source,
            now,
            ApprovalDecided(approval.id, verb, decision.by, decision.everything),
            f"{approval.id} {verb} by {decision.by}{rest}: {headline(approval.tool, approval.input)}",
        )
    decided = replace(approval, status=status, decided_by=decision.by, decided_at=now, note=decision.note)
    return decided, activation


def _check_kind(approval: ApprovalRow, decision: Decision) -> None:
    if decision.approved and approval.is_question != bool(decision.answer):
        kind = "a question, which needs an answer" if approval.is_question else "a call, not a question"
        raise Conflict(f"{approval.id} is {kind}", f"run {approval.how_to_decide}")


def _fate(approval: ApprovalRow) -> str:
    if approval.status == "expired":
        return "has expired"
    if approval.status == "withdrawn":
        return "was withdrawn"
    agreed = "answered" if approval.is_question else "approved"
    verb = agreed if approval.status in ("approved", "used") else "denied"
    return f"was already {verb} by {approval.decided_by}"
