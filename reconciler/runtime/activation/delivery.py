"""Sends an activation's result to the Gee's delivery channels."""

from collections.abc import Callable
from functools import partial

from reconciler.diagnostics import GeeError
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.identity.memory import remember
from reconciler.runtime.notices import Sent, result_entries
from reconciler.runtime.state import memories
from reconciler.runtime.state.payloads import Delivered, NotDelivered
from reconciler.runtime.workspace.folders import results_folder
from reconciler.safe_files import write_file
from reconciler.text import count, shorten


def _to_file(run: Run, result: str) -> str:
    name = f"{run.host.clock.now():%Y%m%dT%H%M%SZ}-{run.id}.md"
    path = f"{results_folder(run.subject.exposed)}/{name}"
    write_file(run.gee.folder, path, f"{result}\n".encode(errors="replace"))
    return str(run.gee.folder / path)


def _to_memory(run: Run, result: str) -> str:
    with run.host.database.write() as connection:
        text = shorten(result, memories.MAX_CHARACTERS)
        remember(connection, run.subject, memories.RESULT, text)
    return "memory"


def _to_entries(channel: str, run: Run, result: str) -> str:
    entries = result_entries(run.fleet.stored, run.gee.name, channel)
    if channel == "webhook":
        entries += result_entries(run.fleet.stored, run.gee.name, "")
        if not entries:
            raise GeeError("no webhook in the Fleet's `notify` took the event `result`")
    if not entries:
        raise GeeError(
            "gee delivers only to file, memory, webhook, and the channels of `notify` that take `result`"
        )
    sent = run.trail.send_result(f"{run.gee.name} has finished:\n{result}", entries)
    if not sent.delivered:
        raise _NotSent(sent)
    return count(sent.delivered, "webhook") if channel == "webhook" else channel


class _NotSent(GeeError):
    def __init__(self, sent: Sent) -> None:
        super().__init__("; ".join(sent.problems))
        self.sent = sent


_LOCAL: dict[str, Callable[[Run, str], str]] = {"file": _to_file, "memory": _to_memory}


def deliver(run: Run, result: str) -> str:
    """Returns why no channel took the result; empty if any did. It is in the audit trail either way."""
    channels = run.gee.spec.autonomous.delivery_channels if result.strip() else ()
    failures, tell = [], True
    for channel in channels:
        with run.host.database.read() as connection:
            run.control.fence(connection)
        try:
            send = _LOCAL.get(channel) or partial(_to_entries, channel)
            run.trail.record(Delivered(channel), f"result sent to {send(run, result)}")
        except (GeeError, OSError) as error:
            why = error.message if isinstance(error, GeeError) else error.strerror
            failures.append(f"the result was not delivered to {channel}: {why}")
            run.trail.record(NotDelivered(channel), failures[-1])
            sent = error.sent if isinstance(error, _NotSent) else Sent(0, 0, [])
            # A result that is retried may yet arrive, and a notice of a withheld mail would be one more mail.
            tell = tell and not (sent.retrying or sent.withheld)
            if sent.retrying:
                continue
            remedy = f"mend that channel, or `delivery_channels`; `gee show {run.id}` has the result"
            with run.control.transaction() as connection:
                run.trail.keep_problem(connection, f"delivery {channel}", failures[-1], remedy)
    if not failures or len(failures) < len(channels):
        return ""
    if tell:
        with run.control.transaction() as connection:
            run.trail.queue_notice(connection, "failure", f"{run.gee.name} finished, but {failures[0]}")
    return "; ".join(failures)
