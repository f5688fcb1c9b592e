"""SendMessage."""

from pydantic import Field

from reconciler.diagnostics import GeeError
from reconciler.resolve.call_rules import Resolved
from reconciler.resolve.judge import outsiders
from reconciler.runtime.agent.tool import RunTool, ToolError, ToolInput, ToolResult
from reconciler.runtime.features.comms.mailbox import MAX_CHARACTERS, Answer, Kind, Party
from reconciler.runtime.features.comms.sending import Draft, Post
from reconciler.runtime.state import wakeups
from reconciler.text import listing


class SendMessageInput(ToolInput):
    text: str = Field(max_length=MAX_CHARACTERS)
    to: str = Field(
        default="",
        description="A Gee's name; default: the prime Gee. For a broadcast, one of your teams; default: all.",
    )
    type: Kind = Field(
        default="message",
        description="A request asks for work. A broadcast reaches your teammates, and a bulletin every Gee.",
    )
    reply_to: str | None = Field(default=None, description="A message's id. The reply goes to its sender.")
    status: Answer | None = Field(default=None, description="For a reply to a request.")


class SendMessage(RunTool[SendMessageInput]):
    name = "SendMessage"
    description = (
        "Write to another Gee, or answer a message or request. A message or request wakes its recipient, "
        "which costs money, so send no mere thanks. Do not wait: an answer comes in a later activation."
    )
    input_model = SendMessageInput

    def settled_inputs(self) -> list[str]:
        """An exposed activation is shown no message to reply to."""
        return ["reply_to", "status"] if self._run.subject.exposed else []

    def _post(self) -> Post:
        return Post(self._run.host, self._run.fleet, Party.gee(self._run.gee))

    def _draft(self, call: SendMessageInput) -> Draft:
        return Draft(
            self._run.mask(call.text), call.type, call.to.strip(), call.reply_to or None, call.status
        )

    def resolve(self, call: SendMessageInput) -> Resolved:
        """Everyone whom it reaches. A broadcast's team, or a replica's pool, names each of its Gees."""
        gees, draft = self._run.fleet.gees, self._draft(call)
        names = [party.name for party in self._post().recipients(draft)]
        if call.type == "bulletin":
            names = [name for name in gees if name != self._run.gee.name]
        team = [draft.to] if call.type == "broadcast" and draft.to else []
        pools = {name: [gees[name].spec.declared_as] for name in names if name in gees}
        apart = outsiders(self._run.gee.spec, (gees[name].spec for name in pools))
        return {"to": [list(dict.fromkeys([name, *pools.get(name, ()), *team])) for name in names], **apart}

    def preview(self, call: SendMessageInput) -> str:
        try:
            recipients = self._post().recipients(self._draft(call))
        except GeeError as error:
            raise ToolError(str(error)) from None
        reply = f", answering {call.reply_to}" if call.reply_to else ""
        status = f" as {call.status}" if call.status else ""
        names = listing(recipient.name for recipient in recipients) or "every Gee"
        return f"Send a {call.type} to {names}{reply}{status}:\n{call.text}"

    def pretend(self, call: SendMessageInput) -> ToolResult:
        self._post().recipients(self._draft(call))  # It raises for one that cannot be written to.
        return ToolResult(f"Sent the {call.type}.")

    def run(self, call: SendMessageInput) -> ToolResult:
        run = self._run
        with run.host.database.read() as connection:
            run.control.fence(connection)
            hops = wakeups.hops_of(connection, run.id) + 1
        receipt = self._post().send(self._draft(call), hops)
        message = receipt.message
        lines = [f"Sent {message.type} {message.id}" + (f" to {message.to}." if message.to else ".")]
        if not receipt.wakes:
            lines.append("It wakes no one, and is read at the next activation.")
        if receipt.acknowledgement and not run.subject.exposed:  # It names the other Gee's task.
            lines.append(f"{message.to} is busy, and answers automatically: {receipt.acknowledgement}")
        return ToolResult("\n".join([*lines, *(f"A copy was not written: {why}" for why in receipt.missed)]))
