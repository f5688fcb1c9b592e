"""Sends an activation's result to the Gee's delivery channels."""

from collections.abc import Callable
from functools import partial

from reconciler.diagnostics import GeeError
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.identity.memory import remember
from reconciler.runtime.notices import result_entries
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
    if channel != "webhook" and not result_entries(run.fleet.settings, channel):
        raise GeeError(
            "gee delivers only to file, memory, webhook, and the channels of `notify` that take `result`"
        )
    sent = run.trail.post_result(f"{run.gee.name} has finished:\n{result}", channel)
    if not sent.delivered:
        raise GeeError("no webhook in the Fleet's `notify` took the event `result`")
    return count(sent.delivered, "webhook") if channel == "webhook" else channel


_LOCAL: dict[str, Callable[[Run, str], str]] = {"file": _to_file, "memory": _to_memory}


def deliver(run: Run, result: str) -> None:
    """A channel that fails is logged. The result is in the audit trail whatever happens here."""
    for channel in run.gee.spec.autonomous.delivery_channels if result.strip() else ():
        with run.host.database.read() as connection:
            run.control.fence(connection)
        try:
            send = _LOCAL.get(channel) or partial(_to_entries, channel)
            run.trail.record(Delivered(channel), f"result sent to {send(run, result)}")
        except (GeeError, OSError) as error:
            why = error.message if isinstance(error, GeeError) else error.strerror
            run.trail.record(NotDelivered(channel), f"the result was not delivered to {channel}: {why}")
