"""What a Gee takes from an activation. It comes last, so it spends only what the work has left."""

from contextlib import suppress
from dataclasses import replace

from reconciler.runtime.context.run import Run
from reconciler.runtime.context.side_calls import optional
from reconciler.runtime.features.identity import evolution, subconscious
from reconciler.runtime.features.sessions import activity
from reconciler.runtime.state import activations, growth
from reconciler.runtime.state.activations import Status


def grow(run: Run, status: Status, reason: str, result: str) -> None:
    """One that failed, was cancelled, or was stopped before it acted only joins the track record."""
    with run.host.database.write() as connection:
        ending = replace(
            activations.check(connection, run.lease), status=status, reason=reason, result=result
        )
        growth.count(connection, ending)
    instructive = status == "done" or (status == "stopped" and ending.actions > 0)
    learned: dict[str, str] = {}
    # The work is over, so Ctrl-C now only cuts this short.
    with suppress(KeyboardInterrupt):
        if status != "done":
            with optional(run, "the activity log"):
                activity.log(run, activity.Entry(status, reason))
        if instructive:
            with optional(run, "reflection"):
                learned = evolution.reflect(run, [ending])
        with optional(run, "updating identity.md"):
            with run.host.database.read() as connection:
                activations.check(connection, run.lease)
            evolution.evolve(run, learned, ending)
        if instructive:
            with optional(run, "distillation"):
                subconscious.keep_fresh(run)
