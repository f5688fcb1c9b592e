"""An activation that is for an event: taking it, confining the Gee to it, and closing its objective."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from reconciler.diagnostics import GeeError
from reconciler.forge.base import Repository
from reconciler.forge.errors import Unreachable
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.children import parent_of
from reconciler.resolve.effective import EffectiveGee
from reconciler.resources.repos import repo_key
from reconciler.resources.tools import FORGE_TOOLS
from reconciler.runtime.agent.briefing import Briefing, bullets, joined, titled
from reconciler.runtime.agent.feature import Ending, Feature
from reconciler.runtime.agent.tool import Toolkit
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.wake import QUEUED, Wake
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.triggers import children
from reconciler.runtime.features.triggers.access import Answering
from reconciler.runtime.features.triggers.adopting import adopt_pull
from reconciler.runtime.features.triggers.event import Event
from reconciler.runtime.features.triggers.finding import LONGEST_CHECK
from reconciler.runtime.features.triggers.queue import (
    MOST_FAILURES,
    OUTDATED,
    cancel,
    next_event,
    settle_trust,
)
from reconciler.runtime.features.triggers.reading import ReadForge
from reconciler.runtime.features.triggers.writing import Comment, CreateIssue, Label, Review
from reconciler.runtime.forges import ForgeAway, connect_if_any, repository_at
from reconciler.runtime.quoting import CAUTION, quoted
from reconciler.runtime.state import activations, pulls, trigger_events
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state.activations import Activation
from reconciler.runtime.state.objectives import CLOSED, ObjectiveNote, Progress
from reconciler.runtime.state.trigger_events import QueuedEvent
from reconciler.runtime.stops import Cancelled, Stop
from reconciler.runtime.workspace.branches import check_out_pull
from reconciler.runtime.workspace.errors import WorkspaceError
from reconciler.runtime.workspace.folders import Folders, results_folder
from reconciler.safe_files import write_file
from reconciler.sandbox.base import SandboxError
from reconciler.text import count, shorten

# A lost process or a forge that is away says little against the event. With the backoff, this is hours.
MOST_INTERRUPTIONS = 12
LONGEST_SHOWN = 30_000
_ANSWERING = "Your last message ends this work, and is not posted anywhere on the forge."


class RepoTakenAway(Stop):
    """If the repository only has a new URL, the event is taken up again there."""

    status = "interrupted"


class TriggersFeature(Feature):
    tools = (ReadForge, Comment, Label, Review, CreateIssue)
    serves_exposed = lasting = True

    def idle_tools(self, briefing: Briefing) -> dict[str, str]:
        """An event confines posts to its own issue or pull request."""
        event = briefing.states.of(Answering).event
        if not (event and event.repo):
            return {}
        if event.item is None:
            names = Comment.name, Label.name, Review.name
            return dict.fromkeys(names, "its event is about no issue or pull request")
        return {} if event.item.is_pull else {Review.name: "its event is about an issue"}

    def system_sections(self, briefing: Briefing) -> Iterator[str]:
        gee, idle = briefing.gee.spec, self.idle_tools(briefing)
        usable = [tool for tool in FORGE_TOOLS if not (gee.refusal(tool) or tool in idle)]
        limits = gee.guardrails.resource_limits.forge_writes
        lines = [
            f"{name}: at most {getattr(limits, name):,} in an activation"
            for tool, (_, name) in FORGE_TOOLS.items()
            if name and tool in usable
        ]
        if Label.name in usable:
            lines.append(f"The labels that you may add: {', '.join(gee.forge_labels)}")
        yield titled("What you may post on the forge", bullets(lines))
        if briefing.states.of(Answering).is_from_trigger:
            yield titled("Answering an event", _ANSWERING)

    def opening_sections(self, briefing: Briefing) -> Iterator[str]:
        state = briefing.states.of(Answering)
        if (event := state.event) is None or briefing.wake.follow_up:
            yield _origin_of_pull(briefing)
            return
        if event.kind == "objective":
            yield titled(f"Event: {event.title}", children.TASK)
            return
        with briefing.read() as connection:
            entry = trigger_events.of_activation(connection, briefing.activation_id)
        task = _task_for(briefing.fleet, entry) if entry else ""
        quotes = (
            quoted(one.author, **{key: shorten(text, LONGEST_SHOWN) for key, text in one.fields.items()})
            for one in event.quotes
        )
        yield titled(
            f"Event: {event.title}",
            joined([task and f"Your task: {task}", state.checkout_note, "\n".join([CAUTION, *quotes])]),
        )

    def on_admission(
        self, connection: Connection, fleet: AppliedFleet, gee: AppliedGee, wake: Wake, activation_id: str
    ) -> None:
        now = activations.get(connection, activation_id).started_at if wake.trigger in QUEUED else None
        if now and isinstance(found := next_event(connection, fleet, gee, now), Objective):
            if found.parent_uid:
                children.enqueue(connection, found, now)
            entry = trigger_events.of_objective(connection, objectives.claim(connection, found, gee).uid)
            started_at = entry.started_at if entry and entry.started_at and not found.is_free else now
            trigger_events.change(connection, found.uid, activation_id=activation_id, started_at=started_at)
            if entry and settle_trust(connection, fleet, entry).exposed:
                activations.change(connection, activation_id, exposed=True)

    def on_start(self, run: Run) -> None:
        with run.host.database.read() as connection:
            entry = trigger_events.of_activation(connection, run.id)
            event = Event.model_validate(entry.event) if entry else _followed_up(connection, run)
            cause = activations.get(connection, run.id).trigger
        if event is None:
            if cause in QUEUED or run.subject.exposed:
                raise Cancelled("another Gee has taken its event")
            return
        state, subject = run.states.of(Answering), run.subject
        state.event, subject.exposure, subject.apart = event, event.exposure, event.folder_for(run.gee.spec)
        state.is_from_trigger = entry is not None and event.kind != "objective"
        if subject.exposed:
            subject.origin = entry.trigger_uid if entry and not event.repo else repo_key(event.repo)
        if entry and event.repo:
            subject.narrow(partial(_still_reaching, event))
        if state.at_strangers_head:  # After a wait, a server would start from the stranger's files.
            subject.narrow(lambda gee: event.narrowed(gee).model_copy(update={"mcp_servers": ()}))
        else:
            subject.narrow(event.narrowed)

    def before_workspace(self, run: Run) -> Iterable[Path]:
        """An event can wait for long, so before money is spent, the forge is asked if it still stands."""
        state = run.states.of(Answering)
        if state.event is None or state.has_begun:
            return ()
        with run.host.database.read() as connection:
            entry = trigger_events.of_activation(connection, run.id)
        if entry is None:
            return ()
        if parent_of(entry.objective_uid):
            _check_not_proposed(run, entry, state.event)
        elif why := _why_outdated(run, entry, state.event):
            with run.control.transaction() as connection:
                cancel(connection, run.fleet, entry.objective_uid, why, run.host.clock.now())
            raise Cancelled(f"{OUTDATED}: {why}")
        return ()

    def before_task(self, kit: Toolkit, wake: Wake) -> None:
        state, workspace = kit.run.states.of(Answering), kit.workspace
        state.message, state.has_begun = wake.message, True
        if (event := state.event) is None or wake.follow_up or workspace.unavailable:
            return
        if event.is_pull and workspace.checkouts:
            try:
                state.checkout_note = _go_to_head(kit, event)
            except Unreachable as error:
                state.has_begun = False
                raise ForgeAway(error) from None
            state.at_strangers_head = event.strangers_code
        elif event.quotes and len(payload := event.quotes[0].fields.get("payload", "")) > LONGEST_SHOWN:
            write_file(workspace.folders.scratch, "payload", kit.run.mask(payload).encode(errors="replace"))
            state.checkout_note = (
                f"The payload is cut below. All of it is in {workspace.folders.scratch}/payload."
            )

    def before_end(self, run: Run, ending: Ending) -> None:
        state = run.states.of(Answering)
        if state.event and state.refused and ending.activation.status == "done":
            _block(run, "; ".join(f"{tool} failed: {why}" for tool, why in state.refused.items()))
        if state.event and not state.has_begun and ending.activation.status in ("failed", "interrupted"):
            with run.host.database.write() as connection:
                if entry := trigger_events.of_activation(connection, run.id):
                    trigger_events.change(connection, entry.objective_uid, started_at=None)
        folders = Folders(run.host.home, run.gee.uid, run.subject.apart)
        if folders.is_temporary:
            with run.trail.optional("removing its checkout"):
                _keep_output(run, folders)
                folders.discard()

    def on_close(self, connection: Connection, ended: Activation) -> None:
        if not (entry := trigger_events.of_activation(connection, ended.id)):
            return
        progress = stored.progress(connection, [entry.objective_uid])[entry.objective_uid]
        is_child, has_failed = bool(parent_of(entry.objective_uid)), ended.status == "failed"
        # A child's checkout is made only once the forge has answered, so its failure is the repository's.
        if entry.started_at is None and not (is_child and has_failed):
            _put_back(connection, progress, ended)
            return
        waits_for_money = is_child and children.ran_out_of_money(connection, ended)
        entry = replace(
            entry,
            failures=entry.failures + (has_failed or waits_for_money),
            interruptions=entry.interruptions + (ended.status == "interrupted"),
        )
        status, why = _next_status(connection, entry, progress, ended, waits_for_money)
        again = status == "open"
        trigger_events.change(
            connection,
            entry.objective_uid,
            failures=entry.failures * again,
            interruptions=entry.interruptions * again,
            # A blocked or cancelled event may come back, and must then find what was posted for it.
            rounds=entry.rounds + (ended.status == "done" and status not in ("blocked", "cancelled")),
        )
        if status != progress.status:
            stored.put_progress(connection, replace(progress, status=status, updated_at=ended.ended_at))
            note = f"status: {progress.status} -> {status}" + (f" ({why})" if why else "")
            stored.add_note(
                connection,
                entry.objective_uid,
                ObjectiveNote(ended.ended_at or ended.started_at, objectives.SCHEDULER, note),
            )
        if is_child and has_failed:
            children.after_failure(connection, entry, ended)


def _task_for(fleet: AppliedFleet, entry: QueuedEvent) -> str:
    name = fleet.trigger_names.get(entry.trigger_uid)
    return fleet.tasks.get(entry.trigger_uid, fleet.stored.triggers[name].task if name else "")


def _origin_of_pull(briefing: Briefing) -> str:
    """For feedback on an event's pull request, which that event's task still binds."""
    with briefing.read() as connection:
        pull = pulls.followed_up_by(connection, briefing.activation_id) if briefing.activation_id else None
        first = trigger_events.of_objective(connection, pull.objective_uid or "") if pull else None
    if first is None or parent_of(first.objective_uid):
        return ""
    title, task = Event.model_validate(first.event).title, _task_for(briefing.fleet, first)
    return titled("What that pull request is for", joined([f"Event: {title}", task and f"Your task: {task}"]))


def _still_reaching(event: Event, gee: EffectiveGee) -> EffectiveGee:
    """Going on without the event's repository would end as `done`, with nothing posted."""
    urls = [repo.url for repo in gee.repos]
    urls += [url for trigger in gee.triggers.values() for url in trigger.repos]
    if repo_key(event.repo) not in map(repo_key, urls):
        raise RepoTakenAway(f"the applied revision no longer gives it {event.repo}")
    return gee


def _put_back(connection: Connection, progress: Progress, ended: Activation) -> None:
    """The Gee never got as far as the event, as when its repository is out of reach. That is no attempt.

    The event goes to the back of the queue, so that it holds up none from another repository.
    """
    if progress.status == "open" and not pulls.unfinished(connection, progress.uid):
        stored.put_progress(connection, replace(progress, claimed_by=None, updated_at=ended.ended_at))


def _why_outdated(run: Run, entry: QueuedEvent, event: Event) -> str | None:
    forge = connect_if_any(run.host, run.control) if event.repo else None
    if forge is None:
        return None
    with closing(forge):
        repository = repository_at(forge, event.repo)
        try:
            if event.item:
                is_gone = repository.is_gone(event.item, event.item_created_at)
                return "it was deleted, or moved elsewhere" if is_gone else None
            return "its check has passed since" if _has_passed(repository, entry, event) else None
        except Unreachable as error:
            raise ForgeAway(error) from None


def _check_not_proposed(run: Run, entry: QueuedEvent, event: Event) -> None:
    forge = connect_if_any(run.host, run.control)
    if forge is None:
        return
    with closing(forge):
        try:
            name = forge.name_of(event.repo)
            pull = adopt_pull(run, forge.repository(name), entry.objective_uid) if name else None
        except Unreachable as error:
            raise ForgeAway(error) from None
    if pull:
        raise Cancelled(f"{children.ALREADY_PROPOSED}: {pull.url or pull.branch}")


def _has_passed(repository: Repository, entry: QueuedEvent, event: Event) -> bool:
    """By the check's newest result on the default branch."""
    name = event.quotes[0].fields.get("failed_check")
    head = repository.head_of(repository.default_branch())
    for commit in repository.first_parents(head, entry.at - LONGEST_CHECK):
        if any(check.name == name for check in repository.failed_checks(commit, lambda refusal: None)):
            return False
        if name in repository.passed_checks(commit):
            return True
        if commit == event.commit:
            break
    return False


def _followed_up(connection: Connection, run: Run) -> Event | None:
    """A follow-up is confined as its child was or, if it is exposed, as for an event on its pull request."""
    pull = pulls.followed_up_by(connection, run.id)
    if pull and parent_of(pull.objective_uid):
        return children.event_for(pull.repo)
    if pull is None or not run.subject.exposed:
        return None
    first = trigger_events.of_objective(connection, pull.objective_uid or "")
    return Event(
        kind="pull_request.updated",
        repo=pull.repo,
        number=pull.number,
        by_stranger=first is None or Event.model_validate(first.event).by_stranger,
        strangers_text=True,
    )


def _keep_output(run: Run, folders: Folders) -> None:
    """Files that the Gee left as its results outlive the folders that it worked in."""
    output = folders.root / "output"
    if output.is_dir() and any(output.iterdir()):
        kept = run.gee.folder / results_folder(run.subject.exposed)
        kept.mkdir(exist_ok=True)
        output.rename(kept / run.id)


def _block(run: Run, why: str) -> None:
    now = run.host.clock.now()
    with run.control.transaction() as connection:
        for objective in objectives.open_for(connection, run.fleet, run.gee, run.id):
            objectives.add_note(connection, objective, why, objectives.SCHEDULER, now)
            objectives.set_status(connection, objective, "blocked", objectives.SCHEDULER, now)


def _next_status(
    connection: Connection, entry: QueuedEvent, progress: Progress, ended: Activation, waits_for_money: bool
) -> tuple[str, str]:
    """With why. Back at `open` it keeps its claim, so the same Gee tries again after its backoff."""
    if progress.status in (*CLOSED, "blocked"):  # The Gee, or a person, has said so.
        return progress.status, ""
    if parent_of(progress.uid) and (found := children.status_by_pull(connection, progress.uid, ended)):
        return found
    if ended.status == "done":
        if pulls.is_in_review(connection, entry.objective_uid):
            return "in_progress", "its pull request is in review"
        unopened = pulls.unfinished(connection, entry.objective_uid)
        return ("blocked", "its pull request was not opened") if unopened else ("done", "")
    if ended.status in ("stopped", "cancelled") and not waits_for_money:
        return "blocked", f"{ended.status}: {ended.reason}"
    if entry.failures >= MOST_FAILURES or entry.interruptions >= MOST_INTERRUPTIONS:
        return "blocked", f"{count(entry.failures + entry.interruptions, 'attempt')} failed: {ended.reason}"
    return "open", ended.reason


def _go_to_head(kit: Toolkit, event: Event) -> str:
    checkout = kit.workspace.checkouts[0]
    try:
        check_out_pull(kit.workspace, checkout, event.number or 0, event.commit)
    except (WorkspaceError, SandboxError) as error:
        raise GeeError(f"cannot check out {event.name}#{event.number}: {error}") from None
    whose = " A stranger wrote it." if event.strangers_code else ""
    return f"{checkout.path} is at the pull request's head, {event.commit}, and is removed afterwards.{whose}"
