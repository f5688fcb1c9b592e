"""Asking the forge about each act, ever less often, with what time and quota the other polling leaves."""

from collections import defaultdict
from datetime import datetime, timedelta
from functools import partial

from reconciler.diagnostics import GeeError
from reconciler.forge.base import Forge, Repository
from reconciler.forge.errors import Unreachable
from reconciler.runtime.features.outcomes.judging import (
    IGNORED_AFTER,
    LABEL_KEPT_AFTER,
    Judgement,
    judge,
    unchanged,
)
from reconciler.runtime.forges import PollJob, PollReport
from reconciler.runtime.host import Host
from reconciler.runtime.state import acts, requests
from reconciler.runtime.state.acts import HOUR, Act

# GitHub allows 5,000. The act that passes this is finished, so it leaves room below a tenth.
HOURLY_REQUESTS = 400
MOST_IN_A_POLL = 50
LONGEST_POLL = timedelta(seconds=3)
# Under a day, after which the cache drops an answer, and asking again is no longer free.
LONGEST_WAIT = timedelta(hours=20)
PULL_REOPENING = timedelta(days=90)
_TOPIC = "outcomes in "


class ActFollower:
    topic_prefixes: tuple[str, ...] = (_TOPIC,)

    def __init__(self, host: Host) -> None:
        self._host = host
        self._stop_at: datetime | None = None

    def jobs(self) -> list[PollJob]:
        database, now = self._host.database, self._host.clock.now()
        self._stop_at = None
        self._record_old_pulls()
        with database.read() as connection:
            due = acts.due(connection, now, MOST_IN_A_POLL)
        by_repo = defaultdict(list)
        for act in due:
            by_repo[act.repo].append(act)
        return [
            PollJob(
                f"follow outcomes in {repo}",
                repo,
                sorted({act.gee_uid for act in waiting}),
                [_TOPIC + repo],
                partial(self._follow, repo, waiting),
                can_wait=True,
            )
            for repo, waiting in by_repo.items()
        ]

    def _record_old_pulls(self) -> None:
        with self._host.database.read() as connection:
            unrecorded = acts.unrecorded_pulls(connection)
        if unrecorded:
            with self._host.database.write() as connection:
                for pull in acts.unrecorded_pulls(connection):
                    acts.record_pull(connection, pull, self._host.clock.now())

    def _follow(self, repo: str, waiting: list[Act], forge: Forge, report: PollReport) -> None:
        name = forge.name_of(repo)
        repository = forge.repository(name) if name else None
        for act in waiting:
            if not self._may_ask(forge):
                return
            self._check(forge, repository, act, report)

    def _may_ask(self, forge: Forge) -> bool:
        now = self._host.clock.now()
        self._stop_at = self._stop_at or now + LONGEST_POLL
        if now >= self._stop_at or not forge.has_quota_to_spare():
            return False
        with self._host.database.read() as connection:
            if requests.polls(connection):  # A webhook has brought news of an event.
                return False
            return acts.requests_in_last_hour(connection, now) < HOURLY_REQUESTS

    def _check(self, forge: Forge, repository: Repository | None, act: Act, report: PollReport) -> None:
        """`repository` is None if the home has changed to another forge."""
        now, spent_before = self._host.clock.now(), forge.quota_spent()
        try:
            judgement = judge(repository, act, now) if repository else unchanged(act, now)
            due_at = next_check(act, judgement, now)
        except Unreachable:
            raise  # The act stays due, however long that lasts.
        except GeeError as error:
            report.errors.append(error)
            judgement = unchanged(act, now)
            # The refusal may pass, so the last check is tried again for as long as the act was followed.
            is_last_try = now - act.at >= 2 * IGNORED_AFTER
            due_at = next_check(act, judgement, now) or (None if is_last_try else now + LONGEST_WAIT)
        spent = forge.quota_spent() - spent_before + (act.requests if now - act.checked_at < HOUR else 0)
        with self._host.database.write() as connection:
            if acts.find(connection, act.id) == act:  # Otherwise there is newer news of it.
                acts.change(connection, act, now, **judgement._asdict(), due_at=due_at, requests=spent)


def next_check(act: Act, judgement: Judgement, now: datetime) -> datetime | None:
    """After a quarter of its age. One with an outcome is still followed: people change their minds."""
    soonest = now + min((now - act.at) / 4, LONGEST_WAIT)
    if act.kind != "pull_request":
        deadlines = [act.at + wait for wait in (LABEL_KEPT_AFTER, IGNORED_AFTER) if act.at + wait > now]
        return min(soonest, *deadlines) if deadlines else None
    if judgement.outcome == "pending":  # The follower of pull requests reports a merge or a closing at once.
        return now + LONGEST_WAIT
    age = now - (act.decided_at or now) if judgement.outcome == act.outcome else timedelta()
    if judgement.outcome == "accepted" or age >= PULL_REOPENING:
        return None
    return now + min(age / 4, LONGEST_WAIT)
