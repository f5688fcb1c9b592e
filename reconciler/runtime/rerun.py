"""Running a recorded activation again, under other manifests, with nothing let out.

It is the one real activation, in a scratch home, with other parts handed in: the prompt's account of the
past, the repositories and the answers to reads all come from the recording.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from reconciler.diagnostics import Conflict, NotFound
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import Repo, repo_key
from reconciler.resources.tools import mcp_server_of
from reconciler.resources.variables import references
from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.execution import Outcome, execute
from reconciler.runtime.activation.features import FEATURES, Equipment
from reconciler.runtime.agent.briefing import Briefing
from reconciler.runtime.agent.feature import Feature
from reconciler.runtime.agent.tool import Tool, Toolkit, ToolResult
from reconciler.runtime.clock import Clock
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.context.watcher import Decision, Watcher
from reconciler.runtime.features.identity.feature import IdentityFeature
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.host import Host
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.recording import Recording, Task, read_recording
from reconciler.runtime.state import activations
from reconciler.runtime.state.approvals import Question
from reconciler.runtime.state.database import open_database
from reconciler.runtime.state.pulls import REVIEW
from reconciler.runtime.tools.mcp_servers import Arguments, RemoteMcpFeature
from reconciler.runtime.tools.sandboxed import SANDBOXED_TOOLS
from reconciler.runtime.workspace.folders import Folders
from reconciler.runtime.workspace.mirror import RepoAsRecorded
from reconciler.settings import PREFIX, HostSettings

NOT_ON_RECORD = "This is a rerun of recorded work, and the answer to this call is not on record."
_STAY_INSIDE = {*(tool.name for tool in SANDBOXED_TOOLS), "Skill", "Task"}
_SANDBOX_SETTINGS = (
    HostSettings.sandbox.name,
    HostSettings.sandbox_read.name,
    HostSettings.sandbox_domains.name,
    HostSettings.private_hosts.name,
)


class Rerun(NamedTuple):
    outcome: Outcome
    recording: Recording


def rerun(host: Host, activation_id: str, scratch_home: Path, gee_name: str) -> Rerun:
    """`scratch_home` has the manifests to try applied. `host` is only read, and lends its model clients."""
    with host.database.read() as connection:
        original, recording = (
            activations.find(connection, activation_id),
            read_recording(connection, activation_id),
        )
    if not (original and recording and recording.tasks):
        raise NotFound(f"activation {activation_id} has no recording of a task")
    task = recording.tasks[0]
    if task.trigger in ("chat", REVIEW) or (original.exposed and not task.event):
        raise Conflict(f"activation {activation_id} went on from earlier work, so it cannot be run alone")
    event = Event.model_validate(task.event) if task.event else None
    repos = list(_repos_as_recorded(host, original.gee_uid, task, event))
    equipment = Equipment([*_features(recording), _Confinement(repos)], _RecordedAnswers(recording))
    with _scratch_host(host, scratch_home, task.at) as scratch:
        fleet = scratch.fleet()
        if event:
            _offer(scratch, task, event)
        ticket = admit(scratch, fleet, fleet.gee(gee_name), Wake(task.trigger, task.message))
        outcome = execute(scratch, ticket, _ApproveEverything(), equipment=equipment)
        with scratch.database.read() as connection:
            return Rerun(outcome, read_recording(connection, outcome.activation_id) or Recording())


class _ClockFrom(Clock):
    def __init__(self, start: datetime) -> None:
        self._behind = super().now() - start

    def now(self) -> datetime:
        return super().now() - self._behind


@contextmanager
def _scratch_host(host: Host, home: Path, start: datetime) -> Iterator[Host]:
    """With none of the host's secrets, it has no forge, no webhook and no other database to reach."""
    environ = {
        name: value
        for name, value in host.environ.items()
        if name in _SANDBOX_SETTINGS or not name.startswith((PREFIX, "GITHUB_"))
    }
    with closing(open_database(home)) as database:
        yield Host(home, environ, database, host.clients, _ClockFrom(start))


def _offer(scratch: Host, task: Task, event: Event) -> None:
    fleet = scratch.fleet()
    if task.event_trigger not in fleet.stored.triggers:
        raise NotFound(f"these manifests have no Trigger '{task.event_trigger}', whose event this was")
    with scratch.database.write() as connection:
        queue.add(connection, fleet, task.event_trigger, "rerun", event, scratch.clock.now())


def _repos_as_recorded(host: Host, gee_uid: str, task: Task, event: Event | None) -> Iterator[RepoAsRecorded]:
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
        yield RepoAsRecorded(url=url, ref=ref, source=str(source.path), base=base, head=head)


class _Confinement(Feature):
    """It comes last, so it narrows whatever an event has left of the Gee."""

    serves_exposed = True

    def __init__(self, repos: Iterable[RepoAsRecorded]) -> None:
        self._repos = {repo_key(repo.url): repo for repo in repos}

    def on_start(self, run: Run) -> None:
        run.subject.narrow(self._narrowed)

    def _narrowed(self, gee: EffectiveGee) -> EffectiveGee:
        recorded = ((repo, self._repos.get(repo_key(repo.url))) for repo in gee.repos)
        servers = gee.mcp_servers
        return gee.model_copy(
            update={
                "repos": tuple(
                    then.model_copy(update={"setup": now.setup}) for now, then in recorded if then
                ),
                "runtime": gee.runtime.model_copy(update={"sandbox": "sealed"}),
                "autonomous": gee.autonomous.model_copy(update={"delivery_channels": ()}),
                "credentials": {},
                "mcp_servers": tuple(
                    server
                    for server in servers
                    if server.url or not (server.secrets or references(*server.env.values()))
                ),
            }
        )


def _features(recording: Recording) -> Iterator[Feature]:
    for feature in FEATURES:
        if isinstance(feature, RemoteMcpFeature):
            yield _RecordedServers(recording)
        else:
            yield _AsRecorded(feature, recording) if feature.from_records else feature


class _AsRecorded(Feature):
    """A feature's tools, with the sections that it wrote at the time, and none of its hooks."""

    def __init__(self, feature: Feature, recording: Recording) -> None:
        self._feature, self._recording = feature, recording
        self.tools, self.serves_exposed = feature.tools, feature.serves_exposed
        self.needs_sandbox, self.delegated = feature.needs_sandbox, feature.delegated

    @property
    def name(self) -> str:
        return self._feature.name

    def system_sections(self, briefing: Briefing) -> list[str]:
        return [briefed.sections.get(self.name, "") for briefed in self._recording.briefings[:1]]

    def opening_sections(self, briefing: Briefing) -> list[str]:
        return [self._recording.tasks[0].sections.get(self.name, "")]

    def preface(self, run: Run, opening: str) -> str:
        return self._recording.tasks[0].preface if isinstance(self._feature, IdentityFeature) else ""


class _RecordedTool(Tool[Arguments]):
    input_model = Arguments

    def __init__(self, definition: ToolDefinition) -> None:
        self.name, self._definition = definition.name, definition

    def definition(self) -> ToolDefinition:
        return self._definition

    def run(self, call: Arguments) -> ToolResult:
        return ToolResult(NOT_ON_RECORD, is_error=True)


class _RecordedServers(Feature):
    """Remote MCP servers' tools, as they were offered. No server is called."""

    delegated = serves_exposed = True

    def __init__(self, recording: Recording) -> None:
        self._offered = {tool.name: tool for exchange in recording.exchanges for tool in exchange.tools}

    def build_tools(self, kit: Toolkit) -> Iterator[_RecordedTool]:
        remote = {server.name for server in kit.run.gee.spec.mcp_servers if server.url}
        return (_RecordedTool(tool) for name, tool in self._offered.items() if mcp_server_of(name) in remote)


class _RecordedAnswers:
    """Runs what stays in the sandbox. A read gets its recorded answer, and any other call is only noted."""

    def __init__(self, recording: Recording) -> None:
        self._calls = [call for call in recording.calls if call.verdict in ("allowed", "approved")]

    def __call__(self, tool: Tool[Any], arguments: BaseModel) -> ToolResult:
        if tool.name == "ReadForge" or isinstance(tool, _RecordedTool):
            same = (
                call for call in self._calls if call.tool == tool.name and tool.parse(call.input) == arguments
            )
            answers = (ToolResult(call.result, call.is_error) for call in same)
            return next(answers, ToolResult(NOT_ON_RECORD, is_error=True))
        if tool.name in _STAY_INSIDE or mcp_server_of(tool.name):
            return tool.run(arguments)
        return tool.pretend(arguments)


class _ApproveEverything(Watcher):
    """Nothing leaves, so a call that would wait goes ahead, with the verdict `approved`."""

    def ask(self, question: Question) -> Decision:
        return Decision(True, "a rerun")
