"""A recorded activation as what a trial is given: its task, commits, past and the answers to reads."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from reconciler.diagnostics import Conflict, NotFound
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import Repo, repo_key
from reconciler.resources.tools import QUESTION_TOOL
from reconciler.runtime.agent.briefing import Briefing
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Tool, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.identity.feature import IdentityFeature
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.host import Host
from reconciler.runtime.quoting import quoted
from reconciler.runtime.recording import Recording, Task, read_recording
from reconciler.runtime.state import activations
from reconciler.runtime.state.pulls import REVIEW
from reconciler.runtime.trials.given import Given
from reconciler.runtime.workspace.folders import Folders
from reconciler.runtime.workspace.mirror import RepoAtCommit

NOT_ON_RECORD = "This is a rerun of recorded work, and the answer to this call is not on record."


class Recorded(Given):
    def __init__(self, host: Host, activation_id: str) -> None:
        """`host` is only read. Raises for an activation that cannot be run again."""
        with host.database.read() as connection:
            original = activations.find(connection, activation_id)
            recording = read_recording(connection, activation_id)
        if not (original and recording and recording.tasks):
            raise NotFound(f"activation {activation_id} has no recording of a task")
        task = recording.tasks[0]
        if task.trigger in ("chat", REVIEW) or (original.exposed and not task.event):
            raise Conflict(f"activation {activation_id} went on from earlier work, so it cannot be run alone")
        event = Event.model_validate(task.event) if task.event else None
        offered = {tool.name: tool for exchange in recording.exchanges for tool in exchange.tools}
        super().__init__(
            Wake(task.trigger, task.message), event, task.event_trigger, list(offered.values()), at=task.at
        )
        self.recording = recording
        self._repos = {repo_key(repo.url): repo for repo in _repos_then(host, original.gee_uid, task, event)}

    def repos(self, gee: EffectiveGee) -> list[RepoAtCommit]:
        pairs = ((repo, self._repos.get(repo_key(repo.url))) for repo in gee.repos)
        return [
            then.model_copy(update={"setup": now.setup, "image": now.image}) for now, then in pairs if then
        ]

    def answer(self, tool: Tool[Any], arguments: BaseModel) -> ToolResult:
        for call in self.recording.calls:
            ran = call.tool == tool.name and call.verdict in ("allowed", "approved")
            if ran and tool.parse(call.input) == arguments:
                return ToolResult(call.result, call.is_error)
        if tool.name == QUESTION_TOOL:
            return self._earlier_answers() or tool.pretend(arguments)
        return ToolResult(NOT_ON_RECORD, is_error=True)

    def _earlier_answers(self) -> ToolResult | None:
        """A model seldom words a question the same way twice."""
        lines = [
            quoted("a person", question=call.input["question"], answer=call.result)
            for call in self.recording.calls
            if call.tool == QUESTION_TOOL and call.verdict == "approved"
        ]
        return ToolResult("\n".join(["Only these answers are to be had:", *lines])) if lines else None

    def with_past(self, feature: Feature) -> Feature:
        return _AsRecorded(feature, self.recording)


def _repos_then(host: Host, gee_uid: str, task: Task, event: Event | None) -> Iterator[RepoAtCommit]:
    head = event.commit if event and event.is_pull else ""
    for url, base in task.commits.items():
        checkouts = (
            checkout
            for folders in Folders(host.home, gee_uid).every_set()
            for checkout in folders.checkouts([Repo(url=url)], host.environ)
        )
        mirrors = (checkout.mirror for checkout in checkouts if checkout.mirror.path.is_dir())
        source = next(
            (mirror for mirror in mirrors if mirror.commit(base) and mirror.commit(head or base)), None
        )
        if source is None:
            raise NotFound(f"this host no longer has commit {(head or base)[:12]} of {url}")
        ref = task.branches.get(url, "main")
        yield RepoAtCommit(url=url, ref=ref, source=str(source.path), base=base, head=head)


class _AsRecorded(Feature):
    """A feature's tools, with the sections that it wrote at the time, and none of its hooks."""

    def __init__(self, feature: Feature, recording: Recording) -> None:
        self._feature, self._recording = feature, recording
        self.tools, self.serves_exposed = feature.tools, feature.serves_exposed
        self.needs_sandbox, self.delegated = feature.needs_sandbox, feature.delegated

    @property
    def name(self) -> str:
        return self._feature.name

    def idle_tools(self, briefing: Briefing) -> dict[str, str]:
        """The scratch home lacks the objectives and messages that gave a tool its use at the time."""
        offered = {tool.name for exchange in self._recording.exchanges for tool in exchange.tools}
        return {name: why for name, why in self._feature.idle_tools(briefing).items() if name not in offered}

    def system_sections(self, briefing: Briefing) -> list[str]:
        return [briefed.sections.get(self.name, "") for briefed in self._recording.briefings[:1]]

    def opening_sections(self, briefing: Briefing) -> list[str]:
        return [self._recording.tasks[0].sections.get(self.name, "")]

    def preface(self, run: Run, opening: str) -> str:
        return self._recording.tasks[0].preface if isinstance(self._feature, IdentityFeature) else ""
