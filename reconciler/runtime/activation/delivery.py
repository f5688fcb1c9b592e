"""Sends an activation's result to the Gee's delivery channels."""

from collections.abc import Callable

from reconciler.diagnostics import GeeError
from reconciler.runtime.context.run import Run
from reconciler.runtime.state import memories
from reconciler.runtime.state.payloads import Delivered, NotDelivered
from reconciler.safe_files import write_file
from reconciler.text import count, shorten


def _to_file(run: Run, result: str) -> str:
    name = f"{run.host.clock.now():%Y%m%dT%H%M%SZ}-{run.id}.md"
    write_file(run.gee.folder, f"output/{name}", f"{result}\n".encode(errors="replace"))
    return str(run.gee.folder / "output" / name)


def _to_memory(run: Run, result: str) -> str:
    with run.host.database.write() as connection:
        text = shorten(result, memories.MAX_CHARACTERS)
        memories.add(connection, run.gee.uid, run.host.clock.now(), memories.RESULT, text)
    return "memory"


def _to_webhook(run: Run, result: str) -> str:
    delivered = run.trail.post_result(f"{run.gee.name} has finished:\n{result}").delivered
    if not delivered:
        raise GeeError("no webhook in the Fleet's `notify` took the event `result`")
    return count(delivered, "webhook")


CHANNELS: dict[str, Callable[[Run, str], str]] = {
    "file": _to_file,
    "memory": _to_memory,
    "webhook": _to_webhook,
}


def deliver(run: Run, result: str) -> None:
    """A channel that fails is logged. The result is in the audit trail whatever happens here."""
    for channel in run.gee.spec.autonomous.delivery_channels if result.strip() else ():
        with run.host.database.read() as connection:
            run.control.fence(connection)
        try:
            if channel not in CHANNELS:
                raise GeeError(f"gee delivers only to {', '.join(CHANNELS)}")
            run.trail.record(Delivered(channel), f"result sent to {CHANNELS[channel](run, result)}")
        except (GeeError, OSError) as error:
            why = error.message if isinstance(error, GeeError) else error.strerror
            run.trail.record(NotDelivered(channel), f"the result was not delivered to {channel}: {why}")
