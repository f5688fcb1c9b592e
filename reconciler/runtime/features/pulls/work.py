"""Which piece of work a call is about, so that each has one branch and one pull request."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count

from pydantic import Field
from sqlalchemy import Connection

from reconciler.forge.base import Forge
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.home.children import parent_of
from reconciler.resources.repos import repo_identity
from reconciler.runtime.context.run import Run
from reconciler.runtime.context.states import State
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.pulls.lifecycle import settle
from reconciler.runtime.forges import no_forge, repository_at
from reconciler.runtime.state import pulls, trigger_events
from reconciler.runtime.state.objectives import notes
from reconciler.runtime.state.pulls import Pull
from reconciler.runtime.workspace.branches import branch_name, current_branch
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.folders import Checkout
from reconciler.runtime.workspace.mirror import EXPOSED_BRANCH
from reconciler.runtime.workspace.publishing import CheckedCommits
from reconciler.text import listing

_AFRESH = "Start other work from the base: `git switch --create NAME origin/{}`"


class PullsState(State):
    key = "pulls"
    objectives_at_start: list[str] = Field(default_factory=list)
    answering: int | None = None
    """The id of the pull request whose feedback the activation was given."""
    replied: bool = False
    reminded: bool = False


def within_reach(
    connection: Connection, fleet: AppliedFleet, gee: AppliedGee, activation_id: str, exposed: bool
) -> list[Pull]:
    """An exposed activation knows only of its own event's pull requests, and no other knows of those.

    A child's knows only of its own too.
    """
    alike = [pull for pull in pulls.of_gee(connection, gee.uid) if pull.exposed == exposed]
    own = objectives.sole_objective(connection, activation_id)
    if not (exposed or parent_of(own)):
        return alike
    return [pull for pull in alike if pull.objective_uid == own]


class PieceOfWork:
    """A Gee's objectives, and its pull requests in one repo. `forge` is None if the repo is on none."""

    def __init__(self, run: Run, checkout: Checkout, forge: Forge | None) -> None:
        self._run, self._checkout, self._forge = run, checkout, forge
        with run.host.database.read() as connection:
            reachable = within_reach(connection, run.fleet, run.gee, run.id, run.subject.exposed)
            self._pulls = [
                pull for pull in reachable if repo_identity(pull.repo) == repo_identity(checkout.repo.url)
            ]
            self._assigned = objectives.assigned_to(connection, run.fleet, run.gee)
            uids = {one.uid for one in objectives.open_for(connection, run.fleet, run.gee, run.id)}
            self._is_for_a_child = bool(parent_of(objectives.sole_objective(connection, run.id)))
        # A Gee may mark its objective done first, and open the pull request afterwards.
        uids.update(run.states.of(PullsState).objectives_at_start)
        self._objectives = {one.name: one for one in self._assigned if one.uid in uids}

    def objective_of(self, pull: Pull) -> Objective | None:
        return next((one for one in self._assigned if one.uid == pull.objective_uid), None)

    def objective_for(self, title: str, objective_name: str | None) -> Objective | None:
        """That of the record which `pull_for` would give. It asks nothing of the forge."""
        pull = None if objective_name else self._continued(self._live, title)
        return self.objective_of(pull) if pull else self._objective(objective_name)

    @property
    def _live(self) -> list[Pull]:
        return [pull for pull in self._pulls if pull.state not in ("merged", "superseded")]

    def issue_of(self, pull: Pull) -> int | None:
        """The number of the issue whose event it answers."""
        with self._run.host.database.read() as connection:
            entry = trigger_events.of_objective(connection, pull.objective_uid or "")
        return entry.event["number"] if entry else None

    def pull_for(self, title: str, objective_name: str | None) -> Pull:
        """The record to push under, which may not be stored yet. Refuses if its pull request has ended."""
        live = self._live
        pull = None if objective_name else self._continued(live, title)
        if pull is None:
            objective = self._objective(objective_name)
            same = (one for one in live if objective and one.objective_uid == objective.uid)
            pull = next(same, None) or self._new(title, objective)
        if pull.id:
            pull = self._as_it_is_now(pull)
        if pull.state == "merged":
            raise NotPublished(f"{pull.url} has been merged. {_AFRESH.format(pull.base_branch)}")
        if pull.state == "closed":
            raise _closed(pull.url)
        return pull

    def _continued(self, live: Sequence[Pull], title: str) -> Pull | None:
        branch = current_branch(self._checkout)
        current = {None, *(one.uid for one in self._objectives.values())}
        found = [one for one in live if one.branch == branch]
        found += [one for one in live if one.objective_uid in current and _alike(one.title, title)]
        return found[0] if found else None

    def _objective(self, name: str | None) -> Objective | None:
        # Its pull request belongs to its event or its child, by which it is followed up and counted.
        if self._run.subject.exposed or self._is_for_a_child:
            if not self._objectives:
                raise NotPublished("the event that this work is for has been closed. Leave it, and say so")
            name = None
        if name is None and len(self._objectives) <= 1:
            return next(iter(self._objectives.values()), None)
        if name == "" or name in self._objectives:
            return self._objectives.get(name)
        choices = listing([*self._objectives, '"" for none'], most=20)
        raise NotPublished(f"set `objective` to the one that a merge would complete: {choices}")

    def _new(self, title: str, objective: Objective | None) -> Pull:
        gee, repo = self._run.gee, self._checkout.repo.url
        stem = branch_name(gee.name, objective.name if objective else title)
        exposed = self._run.subject.exposed
        ending = EXPOSED_BRANCH if exposed else ""
        names = (stem + ending if number == 1 else f"{stem}-{number}{ending}" for number in count(1))
        branch = next(name for name in names if self._is_free(name, objective))
        objective_uid = objective.uid if objective else None
        return Pull(
            gee.uid, gee.name, repo, branch, objective_uid, title, exposed=exposed, opened_in=self._run.id
        )

    def _is_free(self, branch: str, objective: Objective | None) -> bool:
        repo = self._checkout.repo.url
        with self._run.host.database.read() as connection:
            if pulls.has_branch(connection, repo, branch):
                return False
        # The forge remembers what a new home or database does not.
        found = repository_at(self._forge, repo).find_pull_request(branch) if self._forge else None
        if found and found.state == "closed" and not self._was_retried(objective, found.updated_at):
            raise _closed(found.url)
        return found is None or found.state == "open"

    def _was_retried(self, objective: Objective | None, since: datetime) -> bool:
        """Whether a person or its schedule has reopened it, which makes it new work."""
        with self._run.host.database.read() as connection:
            written = notes(connection, objective.uid) if objective else []
        return any(note.text == "status: blocked -> open" and note.at >= since for note in written)

    def _as_it_is_now(self, pull: Pull) -> Pull:
        run, forge = self._run, self._forge
        if forge is None:
            if pull.number:  # It may have been closed.
                raise no_forge(pull.repo)
            return pull
        repository = repository_at(forge, pull.repo)
        found = (
            repository.pull_request(pull.number) if pull.number else repository.find_pull_request(pull.branch)
        )
        return settle(run.host, run.fleet, run.subject.source, pull, found) if found else pull

    def check_is_separate(self, pull: Pull, proposal: CheckedCommits) -> None:
        """Under another title or objective, the same commits would get a second pull request."""
        mirror = proposal.mirror
        for other in self._pulls:
            if other.id == pull.id or other.state == "superseded":
                continue
            redone = other.state != "merged" and mirror.same_files(other.tip, proposal.head)
            if (redone or other.tip in proposal.commits) and (other.number or mirror.commit(other.branch)):
                where = f"{other.url}, which is {other.state}" if other.number else other.branch
                more = "" if other.ended_at else f"To add to it, call with the title '{other.title}' alone. "
                raise NotPublished(
                    f"this holds the work of {where}. {more}{_AFRESH.format(proposal.base_branch)}"
                )


def claim_for_pull(connection: Connection, run: Run, objective: Objective) -> None:
    """A Gee may reach an objective that it did not wake for. Unclaimed, another would propose it too."""
    for latest in objectives.assigned_to(connection, run.fleet, run.gee):
        if latest.uid == objective.uid and latest.spec.claim == "one":
            holder = objectives.claim(connection, latest, run.gee).progress.claimed_by
            if holder != run.gee.uid:
                raise NotPublished(f"another Gee has claimed {latest.name}. Leave it, and say so")


def _alike(title: str, other: str) -> bool:
    return branch_name("", title) == branch_name("", other)


def _closed(url: str) -> NotPublished:
    return NotPublished(f"a person closed {url}, so this work is not proposed again. Leave it, and say so")
