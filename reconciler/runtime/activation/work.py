"""An activation's work: open the workspace, brief the Gee, and let it act until it has answered."""

from contextlib import suppress

from reconciler.diagnostics import GeeError
from reconciler.resources.base import Secret
from reconciler.runtime.activation.admission import Ticket, preflight
from reconciler.runtime.activation.features import build_tools
from reconciler.runtime.activation.prompt import Briefing, opening_message, system_prompt
from reconciler.runtime.agent.gate import Gate, NeedsApproval, count_files
from reconciler.runtime.agent.loop import Agent
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.side_calls import optional
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.identity.subconscious import prime
from reconciler.runtime.features.sessions import activity
from reconciler.runtime.limits import spare_bytes
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import encoded, user
from reconciler.runtime.state import activations, receipts, spend
from reconciler.runtime.state.spend import MICRO
from reconciler.runtime.tools.skills import unpack_skills
from reconciler.runtime.workspace.workspace import Workspace, open_workspace
from reconciler.secrets import read_secret

_SMALL_CONVERSATION_BYTES = 20_000


def work(run: Run, ticket: Ticket) -> str:
    host, gee, wake = run.host, run.gee, ticket.wake
    _hide_secrets(run)
    verb = "resume" if ticket.saved else "start"
    run.record(
        verb, f"{wake.trigger}, at revision {run.fleet.revision}", trigger=wake.trigger, message=wake.message
    )
    preflight(host, run.fleet, gee)
    run.check()
    if run.is_chat and not ticket.saved:
        run.conversation = Conversation(**run.masked(vars(run.session.conversation())))
    with (
        open_workspace(
            host.home,
            gee.spec,
            gee.uid,
            host.environ,
            gee_id=gee.gee_id,
            resume=bool(ticket.saved),
            read_only=[unpack_skills(gee)],
            time_left=run.time_left,
            check=run.check,
        ) as workspace,
        run.closing,
    ):
        run.workspace, run.mask = workspace, workspace.mask
        _hide_secrets(run)  # a workspace with no sandbox has read none
        if workspace.unavailable:
            run.record("warning", f"file, shell and Git tools are withheld: {workspace.unavailable}")
        gate = Gate(run, build_tools(run))
        if not ticket.saved:
            _put(run, wake)
        result = _answer(run, gate, workspace)
        while run.is_chat and _has_room(run) and (message := _next_message(run)):
            run.refresh()
            run.record("turn", "the next message", message=message)
            _put(run, Wake(wake.trigger, message))
            result = _answer(run, gate, workspace)
        return result


def _hide_secrets(run: Run) -> None:
    gee, environ = run.gee.spec, run.host.environ
    for credential in gee.credentials.values():
        run.mask.add(read_secret(credential.secret, environ))
    for value in (value for server in gee.mcp_servers for value in server.env.values()):
        if isinstance(value, Secret):
            with suppress(GeeError):  # That server will not start, and the trail will say why.
                run.mask.add(read_secret(value.secret, environ))


def _put(run: Run, wake: Wake) -> None:
    if run.is_chat:
        run.session.note_turn(run.host.clock.now(), "person", run.mask(wake.message))
    run.messages_shown = []
    opening = run.mask(opening_message(Briefing.of(run, wake)))
    run.conversation.ask(prime(run, opening) + opening)
    while run.is_chat and _too_dear(run) and run.conversation.compact():
        run.record("compaction", "the conversation was cut down to fit the budget")


def _too_dear(run: Run) -> bool:
    """A session must not grow until no activation can afford to send it."""
    size = len(encoded(run.conversation.messages))
    return size > max(_SMALL_CONVERSATION_BYTES, spare_bytes(run.fleet, run.gee))


def _answer(run: Run, gate: Gate, workspace: Workspace) -> str:
    agent = Agent(
        gate, lambda: run.masked(system_prompt(Briefing.of(run))), run.conversation, on_line=run.watcher.line
    )
    try:
        result = agent.converse()
    except NeedsApproval:
        count_files(run)
        raise
    finally:
        if run.is_chat:
            _save_chat(run)
        with optional(run, "the activity log"):
            activity.log_work(run, workspace)
    if run.is_chat:
        run.session.note_turn(run.host.clock.now(), "gee", run.mask(result))
    count_files(run)
    return result


def _save_chat(run: Run) -> None:
    """A message that got no reply is left out: were it too long, or refused, every later turn would fail."""
    unheard = run.conversation.messages[-1] == user(run.conversation.task)
    with run.host.database.write() as connection:
        activations.check(connection, run.lease)
        if unheard:
            receipts.remove(connection, run.gee.uid, run.messages_shown)
    if unheard:
        run.record("warning", "that message got no reply, so the session goes on without it")
    else:
        run.session.save(run.masked(vars(run.conversation)))


def _has_room(run: Run) -> bool:
    """A chat's turns share an activation only while each can count on half of every limit."""
    with run.host.database.read() as connection:
        calls, amount = spend.of_activation(connection, run.id)
        actions = activations.get(connection, run.id).actions
    limits = run.limits
    return all(
        most is None or used <= most / 2
        for used, most in (
            (actions, limits.max_actions_per_activation),
            (calls, limits.max_api_calls_per_activation),
            (len(run.files_written), limits.max_files_written_per_activation),
            (run.seconds(), limits.max_seconds_per_activation),
            (amount / MICRO, limits.max_cost_usd_per_activation),
        )
    )


def _next_message(run: Run) -> str | None:
    with run.waiting_for_a_person():
        return run.watcher.listen(run.check)
