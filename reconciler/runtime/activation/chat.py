"""What an activation does differently when a person is talking with the Gee."""

from typing import Literal

from reconciler.runtime.activation.features import FEATURES
from reconciler.runtime.agent.gate import FilesWritten
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.sessions.session import Session, session_of
from reconciler.runtime.limits import spare_bytes
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import encoded, user
from reconciler.runtime.state import activations, spend
from reconciler.runtime.state.payloads import ChatTurn, Compacted
from reconciler.runtime.state.spend import MICRO

_SMALL_CONVERSATION_BYTES = 20_000


class Chat:
    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def session(self) -> Session:
        return session_of(self._run.gee, self._run.states)

    def note(self, speaker: Literal["person", "gee"], text: str) -> None:
        self.session.note_turn(self._run.host.clock.now(), speaker, self._run.mask(text))

    def fit_to_budget(self, conversation: Conversation) -> None:
        """A session must not grow until no activation can afford to send it."""
        run = self._run
        most = max(_SMALL_CONVERSATION_BYTES, spare_bytes(run.fleet, run.gee))
        while len(encoded(conversation.messages)) > most and conversation.compact():
            run.trail.record(Compacted(), "the conversation was cut down to fit the budget")

    def save(self, conversation: Conversation) -> None:
        """A message that got no reply is left out: were it too long, or refused, later turns would fail."""
        run = self._run
        unheard = conversation.messages[-1] == user(conversation.task)
        with run.host.database.write() as connection:
            activations.check(connection, run.control.lease)
            for feature in FEATURES if unheard else ():
                feature.on_task_unheard(connection, run)
        if unheard:
            run.trail.warn("that message got no reply, so the session goes on without it")
        else:
            self.session.save(conversation, run.mask)

    def next_message(self) -> str | None:
        """None if the activation is to end here."""
        run = self._run
        if not self._has_room():
            return None
        with run.control.clock_stopped():
            message = run.trail.watcher.listen(run.control.check)
        if message:
            run.subject.refresh()
            run.trail.record(ChatTurn(message), "the next message")
        return message

    def _has_room(self) -> bool:
        """Turns share an activation only while each can count on half of every limit."""
        run, limits = self._run, self._run.subject.limits
        with run.host.database.read() as connection:
            calls, amount = spend.of_activation(connection, run.id)
            actions = activations.get(connection, run.id).actions
        return all(
            most is None or used <= most / 2
            for used, most in (
                (actions, limits.max_actions_per_activation),
                (calls, limits.max_api_calls_per_activation),
                (len(run.states.of(FilesWritten).paths), limits.max_files_written_per_activation),
                (run.control.seconds(), limits.max_seconds_per_activation),
                (amount / MICRO, limits.max_cost_usd_per_activation),
            )
        )
