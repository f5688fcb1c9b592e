"""Asking the forge what has become of the Gees' pull requests."""

from collections.abc import Callable
from datetime import timedelta

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.forge.checks import OnRefusal
from reconciler.forge.client import Forge
from reconciler.forge.errors import ForgeError, QuotaLow, RateLimited
from reconciler.forge.issues import Repository
from reconciler.forge.records import PullRequest
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.features.pulls import feedback
from reconciler.runtime.features.pulls.conflicts import TrialMerges
from reconciler.runtime.features.pulls.lifecycle import (
    PullNews,
    PullNotOpened,
    open_on,
    settle,
)
from reconciler.runtime.forges import PolledForge, is_away, name_on
from reconciler.runtime.host import find_by_uid
from reconciler.runtime.notices import queue_notice
from reconciler.runtime.state import activations, events, problems, pulls
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.problems import Problem
from reconciler.runtime.state.pulls import Pull
from reconciler.secrets import host_masker
from reconciler.text import count

# For this long after closing a pull request, a person who reopens it is noticed.
REOPENING = timedelta(days=7)
_TOPIC = "pull request "


class Follower:
    def __init__(self, forge: PolledForge) -> None:
        self._host, self._forge = forge.host, forge
        self._last_tried = 0
        self._merges = TrialMerges(forge.host)

    def poll(self, stopping: Callable[[], bool] = lambda: False) -> list[str]:
        """Returns what went wrong. Nothing depends on one poll: the next finds whatever it missed.

        What a dead activation left half opened is finished only once that activation has been closed.
        """
        host = self._host
        with host.database.read() as connection:
            followed = pulls.followed(connection, host.clock.now() - REOPENING)
            known = [one for many in problems.by_gee(connection).values() for one in many]
        self._merges.keep_only(followed)
        # A pull request whose turn does not come keeps the problem that it had.
        topics = {_topic(pull) for pull in followed}
        standing = {one.topic: one for one in known if one.topic.startswith(_TOPIC)}
        current = {topic: one for topic, one in standing.items() if topic in topics}
        mask, complaints = host_masker(host.environ), []
        # Each gets its turn, even if a rate limit cuts every poll short.
        for pull in sorted(followed, key=lambda one: one.id <= self._last_tried):
            if stopping():
                break
            errors: list[GeeError] = []
            try:
                self._follow(host.fleet(), pull, errors.append)
            except DatabaseUnavailable:
                raise
            except (QuotaLow, RateLimited) as error:
                complaints.append(f"cannot follow {pull.url or pull.branch}: {error.message}")
                break
            except GeeError as error:
                errors.append(error)
            self._last_tried = pull.id
            current.pop(_topic(pull), None)
            if errors:
                last = errors[-1]
                complaints.append(mask(f"cannot follow {pull.url or pull.branch}: {last.message}"))
                said = complaints[-1], last.diagnostics[0].remedy
                current[_topic(pull)] = Problem(pull.gee_uid, _topic(pull), *said, host.clock.now())
                if is_away(last):
                    break
        self._record(standing, current)
        return complaints

    def _record(self, before: dict[str, Problem], after: dict[str, Problem]) -> None:
        if before != after:
            with self._host.database.write() as connection:
                for gone in before.keys() - after.keys():
                    problems.clear(connection, before[gone].gee_uid, gone)
                for problem in after.values():
                    problems.put(connection, problem)

    def _follow(self, fleet: AppliedFleet, pull: Pull, on_refusal: OnRefusal) -> None:
        forge = self._forge.paced()
        gee = find_by_uid(fleet, pull.gee_uid, pull.gee_name)
        source = Source(pull.gee_uid, gee.name if gee else pull.gee_name, "", fleet.revision)
        if pull.number:
            found = forge.pull_request(name_on(forge, pull.repo), pull.number)
        elif opened := self._finish_opening(forge, source, pull, gee):
            found = opened
        else:
            return
        pull = settle(self._host, fleet, source, pull, found)
        if pull.state == "open" and gee and _may_push(gee, pull):
            self._collect(forge, source, pull, found, on_refusal)

    def _finish_opening(
        self, forge: Forge, source: Source, pull: Pull, gee: AppliedGee | None
    ) -> PullRequest | None:
        """Open what an activation recorded and did not open, as far as the Gee still may."""
        with self._host.database.read() as connection:
            activation = activations.open_for(connection, pull.gee_uid)
        if activation and activation.status == "running":
            return None
        if gee and _may_push(gee, pull):
            try:
                return open_on(forge, pull, gee)
            except ForgeError as error:
                # So a forge answers when the push never happened.
                if error.status not in (404, 422):
                    raise
                why = error.message
        elif found := forge.find_pull_request(name_on(forge, pull.repo), pull.branch):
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
        self, forge: Forge, source: Source, pull: Pull, found: PullRequest, on_refusal: OnRefusal
    ) -> None:
        """Comments are kept first, since a token may be able to read them and not the checks."""
        repo, commit = name_on(forge, pull.repo), found.head_commit
        remarks = forge.remarks(repo, found.number, on_refusal)
        self._keep(source, pull, feedback.from_remarks(remarks), "comment")
        with self._host.database.read() as connection:
            known = pulls.feedback_keys(connection, pull)
        earlier = feedback.failing_commits(known) - {commit}
        if len(earlier) < feedback.MOST_FAILING_COMMITS:
            failed = forge.failed_checks(repo, commit, on_refusal)
            new = [each for each in failed if feedback.check_key(each, commit) not in known]
            if not pull.exposed:
                repository = Repository(forge, repo)
                new = [each for each in new if not repository.is_strangers_check(commit, each, on_refusal)]
            checks = feedback.from_checks((forge.explained(repo, each, on_refusal) for each in new), commit)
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


def _topic(pull: Pull) -> str:
    return f"{_TOPIC}{pull.id}"


def _may_push(gee: AppliedGee, pull: Pull) -> bool:
    return not gee.spec.refusal("OpenPullRequest") and pull.repo in (repo.url for repo in gee.spec.repos)
