"""Asking the forge what has become of the Gees' pull requests."""

from datetime import timedelta
from functools import partial

from reconciler.cron import next_slot
from reconciler.diagnostics import GeeError
from reconciler.forge.base import Forge, OnRefusal, Repository
from reconciler.forge.errors import Missing, Rejected
from reconciler.forge.records import PullRequest
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.children import parent_of
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.pulls import feedback
from reconciler.runtime.features.pulls.conflicts import TrialMerges
from reconciler.runtime.features.pulls.lifecycle import (
    PullNews,
    PullNotOpened,
    open_on,
    settle,
)
from reconciler.runtime.forges import PollJob, PollReport, repo_comparer, repository_at
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.notices import queue_notice
from reconciler.runtime.state import activations, acts, events, pulls
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.pulls import Pull
from reconciler.text import count

# For this long after closing a pull request, a person who reopens it is noticed.
REOPENING = timedelta(days=7)
_TOPIC = "pull request "


class PullFollower:
    topic_prefixes: tuple[str, ...] = (_TOPIC,)

    def __init__(self, host: Host) -> None:
        self._host = host
        self._merges = TrialMerges(host)

    def jobs(self) -> list[PollJob]:
        with self._host.database.read() as connection:
            followed = pulls.followed(connection, self._host.clock.now() - REOPENING)
        self._merges.keep_only(followed)
        return [
            PollJob(
                f"follow {pull.url or pull.branch}",
                pull.repo,
                [pull.gee_uid],
                [f"{_TOPIC}{pull.id}", _overdue_topic(pull)],
                partial(self._follow, pull),
            )
            for pull in followed
        ]

    def _follow(self, pull: Pull, forge: Forge, report: PollReport) -> None:
        fleet, repository = self._host.fleet(), repository_at(forge, pull.repo)
        gee = find_by_uid(fleet, pull.gee_uid, pull.gee_name)
        source = Source(pull.gee_uid, gee.name if gee else pull.gee_name, "", fleet.revision)
        if gee:
            pull = self._with_current_url(forge, pull, gee)
        if pull.number:
            found = repository.pull_request(pull.number)
        elif opened := self._finish_opening(forge, source, pull, gee):
            found = opened
        else:
            return
        pull = settle(self._host, fleet, source, pull, found)
        if overdue := self._overdue(fleet, pull, found):
            report.problems.append(([pull.gee_uid], _overdue_topic(pull), overdue))
        if pull.state == "open" and gee and _may_push(gee, pull):
            self._collect(repository, source, pull, found, report.errors.append)

    def _with_current_url(self, forge: Forge, pull: Pull, gee: AppliedGee) -> Pull:
        """The manifest may have respelt the repository's URL, or followed a rename."""
        urls = [repo.url for repo in gee.spec.repos]
        if pull.repo in urls:
            return pull
        is_same_repo = repo_comparer(forge)
        if url := next((url for url in urls if is_same_repo(pull.repo, url)), None):
            with self._host.database.write() as connection:
                if not pulls.has_branch(connection, url, pull.branch):
                    acts.move_pull(connection, pull, url)
                    return pulls.change(connection, pull, repo=url)
        return pull

    def _overdue(self, fleet: AppliedFleet, pull: Pull, found: PullRequest) -> GeeError | None:
        """An objective's schedule starts no new round while its pull request is open."""
        key = fleet.keys.get(parent_of(pull.objective_uid) or pull.objective_uid or "")
        spec = fleet.objectives[key.name].spec if key and key.kind == "Objective" else None
        if not (found.is_open and spec and spec.schedule and key) or spec.closed:
            return None
        due = next_slot(spec.schedule, fleet.settings.timezone, found.created_at)
        if due > self._host.clock.now():
            return None
        message = f'objective "{key.name}" has been due since {stamp(due)}, and waits for {pull.url}'
        return GeeError(message, "merge that pull request, or close it")

    def _finish_opening(
        self, forge: Forge, source: Source, pull: Pull, gee: AppliedGee | None
    ) -> PullRequest | None:
        """Open what an activation recorded and did not open, once it is closed, and if the Gee still may."""
        with self._host.database.read() as connection:
            activation = activations.open_for(connection, pull.gee_uid)
        running = activation.id if activation and activation.status == "running" else None
        # A Gee goes from one child straight to the next, and none of those touches this one's branch.
        if running and (running == pull.opened_in or not parent_of(pull.objective_uid)):
            return None
        if gee and _may_push(gee, pull):
            try:
                return open_on(forge, pull, gee)
            except (Missing, Rejected) as error:  # So a forge answers when the push never happened.
                why = error.message
        elif found := repository_at(forge, pull.repo).find_pull_request(pull.branch):
            return found
        else:
            why = "the Gee may no longer open one there"
        with self._host.database.write() as connection:
            if pulls.get(connection, pull.id) == pull:
                pull = pulls.change(connection, pull, state="refused")
                summary = f"{pull.branch} has no pull request: {why}"
                events.record(connection, source, self._host.clock.now(), PullNotOpened.of(pull), summary)
        return None

    def _collect(
        self, repository: Repository, source: Source, pull: Pull, found: PullRequest, on_refusal: OnRefusal
    ) -> None:
        """Comments are kept first, since a token may be able to read them and not the checks."""
        commit, remarks = found.head_commit, repository.remarks(found.number)
        if shortfall := repository.access.shortfall:
            on_refusal(shortfall)
        self._keep(source, pull, feedback.from_remarks(remarks), "comment")
        with self._host.database.read() as connection:
            known = pulls.feedback_keys(connection, pull)
        earlier = feedback.failing_commits(known) - {commit}
        if len(earlier) < feedback.MOST_FAILING_COMMITS:
            failed = repository.failed_checks(commit, on_refusal)
            new = [check for check in failed if feedback.check_key(check, commit) not in known]
            if not pull.exposed:
                new = [check for check in new if not repository.is_strangers_check(commit, check, on_refusal)]
            checks = feedback.from_checks((repository.explained(check, on_refusal) for check in new), commit)
            last = len(earlier) == feedback.MOST_FAILING_COMMITS - 1
            note = "; checks on later commits will not wake the Gee" if last else ""
            self._keep(source, pull, checks, "failed check", note)
        conflict = feedback.from_conflict(found)
        if known.isdisjoint(conflict) and self._merges.conflicts(pull, found):
            self._keep(source, pull, conflict, "conflict")

    def _keep(self, source: Source, pull: Pull, items: feedback.Items, noun: str, note: str = "") -> None:
        if not items:
            return
        with self._host.database.write() as connection:
            known = pulls.feedback_keys(connection, pull)
            if not (new := [key for key in items if key not in known]):
                return
            for key in new:
                pulls.add_feedback(connection, pull, key, items[key])
            if talked_out := pulls.is_talked_out(connection, pull):
                note = f"; after {pulls.MOST_ROUNDS} rounds, only `gee run {source.gee_name}` wakes the Gee"
            summary = f"{pull.url} has {count(len(new), f'new {noun}')}{note}"
            events.record(connection, source, self._host.clock.now(), PullNews.of(pull), summary)
            if talked_out:
                queue_notice(connection, self._host, source, "failure", summary)


def _overdue_topic(pull: Pull) -> str:
    return f"{_TOPIC}{pull.id} overdue"


def _may_push(gee: AppliedGee, pull: Pull) -> bool:
    return not gee.spec.refusal("OpenPullRequest") and pull.repo in (repo.url for repo in gee.spec.repos)
