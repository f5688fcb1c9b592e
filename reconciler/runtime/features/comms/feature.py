"""Messages in an activation: each task comes with those that are unread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import Field
from sqlalchemy import Connection

from reconciler.runtime.agent.briefing import Briefing, joined, titled
from reconciler.runtime.agent.feature import Ending, Feature
from reconciler.runtime.agent.tool import Toolkit
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.comms import texting
from reconciler.runtime.features.comms.briefing import Digest, arrived, digest
from reconciler.runtime.features.comms.mailbox import Party
from reconciler.runtime.features.comms.sending import Post
from reconciler.runtime.features.comms.tool import SendMessage
from reconciler.runtime.state import receipts, texts, wakeups
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.problems import DISMISSED_MESSAGE
from reconciler.runtime.state.receipts import MODEL_DECLINED
from reconciler.text import count


@dataclass(frozen=True)
class MessagesRead(Payload):
    kind = "comms"
    messages: Sequence[str]


class Inbox(State):
    key = "comms"
    taken: Digest | None = Field(default=None, exclude=True)
    """What came with the latest task."""


class CommsFeature(Feature):
    tools = (SendMessage,)
    from_records = True
    serves_exposed = True

    def idle_tools(self, briefing: Briefing) -> dict[str, str]:
        """A person's message can be answered too."""
        if len(briefing.fleet.gees) > 1 or arrived(briefing.fleet, briefing.gee, briefing.now):
            return {}
        return {SendMessage.name: "there is no other Gee, and no message to answer"}

    def opening_sections(self, briefing: Briefing) -> Iterator[str]:
        """A dry run has taken nothing, and shows what it would take."""
        if briefing.exposed:
            return
        taken = briefing.states.of(Inbox).taken or digest(
            briefing.fleet, briefing.gee, briefing.read, briefing.now, briefing.wake
        )
        texted = any(message_id.startswith(texts.MESSAGE_PREFIX) for message_id in taken.shown)
        yield titled("Messages", joined([taken.text, texting.GUIDANCE if texted else ""]))

    def before_task(self, kit: Toolkit, wake: Wake) -> None:
        run = kit.run
        if run.subject.exposed:
            return
        taken = run.states.of(Inbox).taken = digest(
            run.fleet, run.gee, run.host.database.read, run.host.clock.now(), wake
        )
        if not (taken.shown or taken.backlog):
            return
        with run.control.transaction() as connection:
            if taken.shown:
                receipts.add(connection, run.gee.uid, taken.shown, run.id)
            if taken.backlog:
                # Their wake-up is used up. The next is a hop further, so a backlog cannot keep a Gee running.
                hops = wakeups.hops_of(connection, run.id) + 1
                wakeups.request(connection, run.gee.uid, wakeups.MESSAGE, run.host.clock.now(), hops=hops)
        if taken.shown:
            run.trail.record(MessagesRead(taken.shown), f"read {count(len(taken.shown), 'message')}")

    def before_end(self, run: Run, ending: Ending) -> None:
        with run.trail.optional("texting the answer"):
            texting.answer(run, ending.activation)
        with run.trail.optional("dismissing a refused message"):
            _dismiss_refused(run, run.states.of(Inbox).taken, ending.activation)

    def on_task_unheard(self, connection: Connection, run: Run) -> None:
        if taken := run.states.of(Inbox).taken:
            receipts.remove(connection, run.gee.uid, taken.shown)


def _dismiss_refused(run: Run, taken: Digest | None, ended: Activation) -> None:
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
        run.trail.problem(DISMISSED_MESSAGE + message.id, news, remedy)
        with run.control.transaction() as connection:
            run.trail.queue_notice(connection, "failure", f"{run.gee.name}: {news}; {remedy}")
