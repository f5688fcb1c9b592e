"""Keeping our record of a pull request, and its objective, in step with the forge."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from reconciler.forge.base import Forge
from reconciler.forge.errors import Missing
from reconciler.forge.markers import marked_pull_body
from reconciler.forge.records import PullRequest
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.resources.repos import repo_identity
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.blocked import report_blocked
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.forges import repository_at
from reconciler.runtime.host import Host, find_by_uid
from reconciler.runtime.state import activations, acts, events, pulls
from reconciler.runtime.state.activations import OPEN, Activation
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.pulls import Pull

_ENDED = ("merged", "closed")
_NEWS = {"open": "opened", "merged": "merged", "closed": "closed without a merge"}


@dataclass(frozen=True)
class PullNews(Payload):
    kind = "pull_request"
    url: str
    repo: str
    branch: str
    state: str

    @classmethod
    def of(cls, pull: Pull) -> Self:
        return cls(pull.url, pull.repo, pull.branch, pull.state)


class PullNotOpened(PullNews):
    kind = "warning"


def open_on(forge: Forge, pull: Pull, gee: AppliedGee) -> PullRequest:
    """The branch's pull request, which is made only if it never had one."""
    return repository_at(forge, pull.repo).open_pull_request(
        head=pull.branch,
        base=pull.base_branch,
        title=pull.title,
        body=marked_pull_body(pull.body, exposed=pull.exposed),
        draft=gee.spec.autonomous.pr_workflow != "full",
    )


def settle(host: Host, fleet: AppliedFleet, source: Source, pull: Pull, found: PullRequest) -> Pull:
    """Act on a change of state, once, whichever process sees it first."""
    if pull.number and found.head_branch != pull.branch:
        raise Missing(
            f"{pull.url} is no longer the pull request from {pull.branch}, as its repository was replaced"
        )
    if found.state == pull.state:
        return pull
    with host.database.write() as connection:
        stored = pulls.get(connection, pull.id)
        if stored.state != pull.state:
            return stored
        ended_at = None if found.state == "open" else host.clock.now()
        news = "reopened" if (pull.state, found.state) == ("closed", "open") else _NEWS[found.state]
        pull = pulls.change(
            connection, pull, state=found.state, number=found.number, url=found.url, ended_at=ended_at
        )
        acts.record_pull(connection, pull, host.clock.now())
        events.record(connection, source, host.clock.now(), PullNews.of(pull), f"{pull.url} was {news}")
        _move_objective(connection, host, fleet, source, pull, news)
    return pull


def _move_objective(
    connection: Connection, host: Host, fleet: AppliedFleet, source: Source, pull: Pull, news: str
) -> None:
    known = objectives.everything(connection, fleet)
    objective = next((one for one in known if one.uid == pull.objective_uid), None)
    if objective is None or objective.spec.for_each:
        return
    now = host.clock.now()
    objectives.add_note(connection, objective, f"{pull.url} was {news}", pull.gee_name, now)
    status = "in_progress" if pull.state == "open" else _final_status(connection, fleet, objective)
    if objective.is_open and status:
        objectives.set_status(connection, objective, status, pull.gee_name, now)
        if status == "blocked" and objective.status != "blocked":
            report_blocked(connection, host, source, objective)


def conclude_objectives(connection: Connection, host: Host, fleet: AppliedFleet, ending: Activation) -> None:
    """For pull requests that were merged while the activation that opened them was still at work."""
    own = pulls.of_gee(connection, ending.gee_uid)
    uids = {pull.objective_uid for pull in own if pull.opened_in == ending.id and pull.state == "merged"}
    for objective in objectives.all_open(connection, fleet) if uids else ():
        if (
            objective.uid in uids
            and not objective.spec.for_each
            and (status := _final_status(connection, fleet, objective))
        ):
            objectives.set_status(connection, objective, status, ending.gee_name, host.clock.now())
            # An event is reported as its activation closes.
            if status == "blocked" and objective.status != "blocked" and not objective.has_own_activation:
                report_blocked(connection, host, ending.source, objective)


def _final_status(connection: Connection, fleet: AppliedFleet, objective: Objective) -> str | None:
    """What its pull requests make of an objective. None while one is open, or more may follow."""
    if pulls.unfinished(connection, objective.uid):
        return None
    ended = [pull for pull in pulls.of_objective(connection, objective.uid) if pull.state in _ENDED]
    last = ended[-1]
    opener = activations.find(connection, last.opened_in or "")
    # One that ended before the last was begun belongs to an earlier try, which was reopened since.
    current = [pull for pull in ended if opener and pull.ended_at and pull.ended_at >= opener.started_at] or [
        last
    ]
    if any(pull.state == "closed" for pull in current):
        return "blocked"
    gee = find_by_uid(fleet, last.gee_uid, last.gee_name)
    touched = {repo_identity(pull.repo) for pull in current}
    untouched = {repo_identity(repo.url) for repo in gee.spec.repos} - touched if gee else ()
    if objective.has_own_activation or not untouched or last.opened_in is None:
        return "done"
    # Only the Gee knows whether its other repos need a change, so it must have finished its work.
    status = opener and (opener.outcome or opener.status)
    if status in OPEN:
        return None
    return "done" if status == "done" else "open"
