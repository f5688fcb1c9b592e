"""Keeping our record of a pull request, and its objective, in step with the forge."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from reconciler.forge.client import Forge
from reconciler.forge.records import PullRequest
from reconciler.home.applied import AppliedFleet, AppliedGee
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.forges import name_on
from reconciler.runtime.host import Host
from reconciler.runtime.state import events, pulls
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.state.pulls import Pull

_NEWS = {"open": "opened", "merged": "merged", "closed": "closed without a merge"}
_STATUS = {"open": "in_progress", "merged": "done", "closed": "blocked"}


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
    return forge.open_pull_request(
        name_on(forge, pull.repo),
        head=pull.branch,
        base=pull.base_branch,
        title=pull.title,
        body=pull.body,
        draft=gee.spec.autonomous.pr_workflow != "full",
    )


def settle(host: Host, fleet: AppliedFleet, source: Source, pull: Pull, found: PullRequest) -> Pull:
    """Act on a change of state, once, whichever process sees it first."""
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
        events.record(connection, source, host.clock.now(), PullNews.of(pull), f"{pull.url} was {news}")
        _move_objective(connection, host, fleet, pull, news)
    return pull


def _move_objective(connection: Connection, host: Host, fleet: AppliedFleet, pull: Pull, news: str) -> None:
    known = objectives.everything(connection, fleet)
    objective = next((one for one in known if one.uid == pull.objective_uid), None)
    if objective is None:
        return
    now = host.clock.now()
    objectives.add_note(connection, objective, f"{pull.url} was {news}", pull.gee_name, now)
    # Work in several repos, or by several Gees, ends with its last pull request.
    if objective.is_open and (pull.state == "open" or not pulls.unfinished(connection, objective.uid)):
        objectives.set_status(connection, objective, _STATUS[pull.state], pull.gee_name, now)
