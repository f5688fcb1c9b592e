"""An activation's work: open the workspace, brief the Gee, and let it act until it has answered."""

from contextlib import ExitStack

from reconciler.diagnostics import GeeError
from reconciler.resolve.agents import flights_of
from reconciler.runtime.activation.chat import Chat
from reconciler.runtime.activation.disk import disk_watched
from reconciler.runtime.activation.features import Equipment, build_tools, idle_tools
from reconciler.runtime.activation.images import image_for
from reconciler.runtime.activation.prompt import (
    opening_message,
    opening_sections,
    system_prompt,
    system_sections,
)
from reconciler.runtime.activation.readiness import preflight
from reconciler.runtime.agent.briefing import Briefing
from reconciler.runtime.agent.gate import Gate, NeedsApproval, count_files
from reconciler.runtime.agent.loop import Agent
from reconciler.runtime.agent.tool import Toolkit
from reconciler.runtime.context.reach import router_for
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.sessions.session import SessionState
from reconciler.runtime.llm.conversation import Conversation
from reconciler.runtime.llm.messages import Message, ToolCall
from reconciler.runtime.recording import Briefed, FilesChanged, Task
from reconciler.runtime.state import trigger_events
from reconciler.runtime.state.payloads import ActivationStarted, Resumed
from reconciler.runtime.workspace.gee_secrets import gee_secrets
from reconciler.runtime.workspace.mirror import BASE
from reconciler.runtime.workspace.sandboxes import has_host_network
from reconciler.runtime.workspace.workspace import open_workspace


class Launch(State):
    """A person started a flight or a swarm. That is one call of Task, and the Gee itself is not asked."""

    key = "launch"
    launched: bool = False


class Checklist(State):
    """Kept, since after a wait for approval the activation no longer knows all that woke it."""

    key = "checklist"
    shown: bool = True


class Work:
    def __init__(self, run: Run, wake: Wake, resumed: Conversation | None, equipment: Equipment) -> None:
        self.run, self._wake, self._resuming = run, wake, resumed is not None
        self._chat = Chat(run) if run.states.of(SessionState).chat else None
        self.features, self._runner = equipment.features, equipment.runner
        self.conversation = resumed or Conversation()

    def do(self) -> str:
        """Returns the last answer."""
        run, wake, chat = self.run, self._wake, self._chat
        if wake.repo:
            run.states.of(SessionState).repo = wake.repo
        for feature in self.features:
            feature.on_start(run)
        launching = wake.plan or run.states.of(Launch).launched
        if launching:  # A template among its `files` gives it agents only when a person starts that.
            run.subject.narrow(lambda gee: gee.model_copy(update={"flights": (*flights_of(gee).values(),)}))
        run.mask.add(*gee_secrets(run.gee.spec, run.host.environ).values())
        exposure = run.subject.exposure
        begun = (Resumed if self._resuming else ActivationStarted)(
            wake.trigger,
            wake.message,
            not has_host_network(run.gee.spec, run.host.environ, run.subject.exposed),
            bool(exposure and exposure.strangers_code),
            exposure._asdict() if exposure else None,
        )
        how = ", exposed to a stranger" if exposure else ""
        run.trail.record(begun, f"{wake.trigger}{how}, at revision {run.fleet.revision}")
        preflight(run.host, run.fleet, run.gee)
        run.control.check()
        if chat and not self._resuming:
            self.conversation = chat.session.conversation(run.mask)
        with ExitStack() as cleanup:
            cleanup.enter_context(disk_watched(run))
            kit = self._open(cleanup)
            gate = Gate(kit, build_tools(kit, self.features))
            if launching:
                return self._launch(kit, gate)
            if not self._resuming:
                self._put(kit, wake)
            result = self._answer(kit, gate)
            while not chat and (more := self._follow_up(kit, result)):
                self.conversation.ask(more)
                result = self._answer(kit, gate)
            while chat and (message := chat.next_message()):
                self._put(kit, Wake(wake.trigger, message))
                result = self._answer(kit, gate)
            return result

    def _launch(self, kit: Toolkit, gate: Gate) -> str:
        if plan := self._wake.plan:
            self.run.states.of(Launch).launched = True
            self.conversation.ask(self._wake.message)
            asked = ToolCall("launch", "Task", {plan[0]: plan[1], "mission": self._wake.message})
            self.conversation.messages.append(Message("assistant", [asked]))
        try:
            answer, failed = gate.call(self.conversation.unanswered()[0])
        except NeedsApproval:
            count_files(kit)
            raise
        finally:
            self._after_task(kit)
        count_files(kit)
        for checkout in kit.workspace.checkouts:
            if kit.workspace.changes.in_checkout(checkout):
                self.run.trail.warn(
                    f"its agents' changes are in {checkout.path}, and nothing was pushed; "
                    f"`gee run {self.run.gee.name} -m` can ask the Gee to open a pull request with them"
                )
        if failed:
            raise GeeError(answer, "`gee logs` shows what its agents did")
        for line in answer.splitlines():
            self.run.trail.watcher.line(line)
        return answer

    def _after_task(self, kit: Toolkit) -> None:
        for feature in self.features:
            feature.after_task(kit)
        workspace = kit.workspace
        if workspace.checkouts and kit.has_written.is_set():
            with kit.run.trail.optional("recording the changed files"):
                kit.run.trail.add_to_recording(FilesChanged(workspace.changes.by_repo()))

    def _follow_up(self, kit: Toolkit, answer: str) -> str | None:
        return next(filter(None, (feature.after_answer(kit, answer) for feature in self.features)), None)

    def _open(self, cleanup: ExitStack) -> Toolkit:
        run = self.run
        opening = open_workspace(
            run.host.home,
            run.gee.spec,
            run.gee.uid,
            run.host.environ,
            gee_id=run.gee.gee_id,
            resume=self._resuming,
            read_only=[folder for feature in self.features for folder in feature.before_workspace(run)],
            time_left=run.control.time_left,
            check=run.control.check,
            mask=run.mask,
            problem=run.trail.problem,
            on_interrupt=run.control.on_interrupt,
            apart=run.subject.apart,
            router=router_for(run),
            current=lambda: run.gee.spec,
            watched_by=run.control.watched_by,
            image=cleanup.enter_context(image_for(run)),
        )
        workspace = cleanup.enter_context(opening)
        if workspace.unavailable:
            message = f"file, shell and Git tools are withheld: {workspace.unavailable}"
            run.trail.problem("sandbox", message, "`gee doctor` says what this host lacks")
        return Toolkit(run, workspace, cleanup, self._runner)

    def _put(self, kit: Toolkit, wake: Wake) -> None:
        """Set the Gee a task."""
        run = self.run
        run.states.of(Checklist).shown = wake.is_for_checklist
        if self._chat:
            self._chat.note("person", wake.message)
        for feature in self.features:
            feature.before_task(kit, wake)
        briefing = Briefing.of(kit, wake)
        with briefing.in_one_read() as reading:
            sections = opening_sections(reading, self.features)
            opening = run.mask(opening_message(reading, sections))
        preface = "".join(feature.preface(run, opening) for feature in self.features)
        run.trail.add_to_recording(_task_of(kit, briefing, preface, sections))
        self.conversation.ask(preface + opening)
        if self._chat:
            self._chat.fit_to_budget(self.conversation)

    def _answer(self, kit: Toolkit, gate: Gate) -> str:
        run, conversation = self.run, self.conversation

        def brief() -> list[str]:
            briefing = Briefing.of(kit, task=conversation.task)
            with briefing.in_one_read() as reading:
                sections = system_sections(reading, self.features)
                gate.idle = idle_tools(reading, self.features)
            run.trail.add_to_recording(Briefed(sections))
            for feature in self.features:
                feature.after_briefing(run)
            parts = system_prompt(briefing, self.features, sections, run.states.of(Checklist).shown)
            return list(map(run.mask, parts))

        try:
            result = Agent(gate, brief, conversation, on_line=run.trail.watcher.line).converse()
        except NeedsApproval:
            count_files(kit)
            raise
        finally:
            if self._chat:
                self._chat.save(conversation)
            self._after_task(kit)
        if self._chat:
            self._chat.note("gee", result)
        count_files(kit)
        return result


def _task_of(kit: Toolkit, briefing: Briefing, preface: str, sections: dict[str, str]) -> Task:
    with briefing.read() as connection:
        entry = trigger_events.of_activation(connection, briefing.activation_id)
    mirrors = {checkout.repo.url: checkout.mirror for checkout in kit.workspace.checkouts}
    source = briefing.fleet.keys.get(entry.trigger_uid) if entry else None
    return Task(
        at=briefing.now,
        trigger=briefing.wake.trigger,
        message=briefing.wake.message,
        commits={url: commit for url, mirror in mirrors.items() if (commit := mirror.commit(BASE))},
        branches={url: branch for url, mirror in mirrors.items() if (branch := mirror.base_branch())},
        preface=preface,
        sections=sections,
        event=entry.event if entry else None,
        event_trigger=source.name if source else None,
    )
