"""Dismissing a message that the model refuses, which would otherwise fail every activation of its Gee."""

from reconciler.runtime.context.run import Run
from reconciler.runtime.features.comms.briefing import Digest, arrived
from reconciler.runtime.features.comms.mailbox import Party
from reconciler.runtime.features.comms.sending import Post
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.receipts import MODEL_DECLINED


def dismiss_refused(run: Run, taken: Digest | None, ended: Activation) -> None:
    """Only on its second refusal, when it was the one new message in the prompt."""
    if not (taken and taken.suspect and ended.status == "failed" and ended.reason.startswith(MODEL_DECLINED)):
        return
    for message in arrived(run.fleet, run.gee, run.host.clock.now()):
        if message.id != taken.suspect:
            continue
        Post(run.host, run.fleet, Party.gee(run.gee)).dismiss(
            message, "gee, since the model refused it twice"
        )
        news = f"message {message.id} from {message.sender} was dismissed, since the model refused it twice"
        remedy = f"read it with `gee comms list {run.gee.name} --full`, and send it again in other words"
        run.trail.problem(f"message {message.id}", news, remedy)
        with run.control.transaction() as connection:
            run.trail.queue_notice(connection, "failure", f"{run.gee.name}: {news}; {remedy}")
