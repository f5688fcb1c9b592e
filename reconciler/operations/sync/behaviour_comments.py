"""`sync --test`: tests each head of a collaborator's pull request once, and posts the counts."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import NamedTuple

from reconciler.diagnostics import GeeError
from reconciler.forge.base import Repository
from reconciler.forge.records import PullRequest, StatusState
from reconciler.markdown import code_span
from reconciler.operations.sync.pull_requests import PullRequests, first_error
from reconciler.operations.testing.command import DEFAULT_JOBS, run_selection
from reconciler.operations.testing.counts import counts_markdown
from reconciler.operations.testing.results import TestReport
from reconciler.operations.testing.selection import select_unreviewed
from reconciler.operations.testing.session import Session, has_fleet, open_session
from reconciler.runtime.state.pauses import EVERYONE, Pauses
from reconciler.settings import console_link_base

_STATES: dict[int, StatusState] = {0: "success", 1: "failure", 2: "error"}
_RUNNING = "<!-- running -->"
_AGAIN = "To run the tests again, delete this comment."


class _Job(NamedTuple):
    pull: PullRequest
    about: str
    session: Session
    report: Future[TestReport]


class BehaviourComments:
    """Tests take minutes, so they run beside the rounds, one pull request at a time, and delay no apply.

    The comment names its head before any money is spent, so that no restart spends it again.
    """

    def __init__(self, pulls: PullRequests, most_recorded: int, max_cost: float) -> None:
        self._pulls, self._most_recorded, self._max_cost = pulls, most_recorded, max_cost
        self._marker = pulls.marker("test")
        self._worker = ThreadPoolExecutor(1)
        self._job: _Job | None = None

    def renew(self, tip: str, finish: bool) -> Iterator[str]:
        """Yields what went wrong. With `finish`, no round follows, so it waits for every test."""
        repository = self._pulls.repository()
        self._post_result(repository)
        for pull in self._pulls.open_in(repository) if self._may_spend() else ():
            if self._job:
                return
            try:
                yield from self._start_if_due(repository, pull, tip)
                if finish:
                    self._post_result(repository, timeout=None)
            except GeeError as error:
                yield f"{pull.url} has no up-to-date test report: {error.message}"

    def close(self) -> None:
        if self._job:
            self._job.session.cancel()
        self._worker.shutdown()

    def _may_spend(self) -> bool:
        if not has_fleet(self._pulls.home):
            return False
        host = self._pulls.home.writer()
        with host.database.read() as connection:
            return not Pauses(connection, host.fleet(), host.clock.now()).holding(EVERYONE)

    def _start_if_due(self, repository: Repository, pull: PullRequest, tip: str) -> Iterator[str]:
        comment, about = repository.own_comment(pull.number, self._marker), self._pulls.about(pull, tip)
        if comment and _head_mark(pull) in comment.body:
            if _RUNNING in comment.body:
                self._post(repository, pull, "error", "The tests were cut short", f"{_AGAIN}\n\n{about}")
        elif repository.is_from_collaborators(pull):
            self._start(repository, pull, tip, about)
        elif repository.access.is_unknown(pull.author) and (lack := repository.access.shortfall):
            yield f"{pull.url} was not tested: {lack.message}; {repository.access.remedy}"

    def _start(self, repository: Repository, pull: PullRequest, tip: str, about: str) -> None:
        home = self._pulls.home
        self._pulls.fetch(pull)
        try:
            proposed = self._pulls.merged(pull, tip)
        except GeeError as error:
            details = f"{first_error(error)}\n\n{about}"
            self._post(repository, pull, "error", "This change could not be tested", details)
            return
        selection = select_unreviewed(proposed, self._pulls.at_tip(tip), home.fleet().stored)
        author = f"{pull.author}, in {self._pulls.repo}#{pull.number}"
        with ExitStack() as stack:
            session = stack.enter_context(open_session(home, author, self._max_cost, DEFAULT_JOBS))
            self._post(repository, pull, "pending", "The tests are running", f"{_RUNNING}\n{about}")
            opened = stack.pop_all()

        def run() -> TestReport:
            with opened:
                return run_selection(session, selection, self._most_recorded)

        self._job = _Job(pull, about, session, self._worker.submit(run))

    def _post_result(self, repository: Repository, timeout: float | None = 0) -> None:
        """If the forge is away, the job keeps its result for the next round."""
        job = self._job
        if job is None or not wait([job.report], timeout).done:
            return
        if error := job.report.exception():
            # Its words are for the host's log, since they could quote a recording.
            self._post(
                repository, job.pull, "error", "The tests could not be run", f"{_AGAIN}\n\n{job.about}"
            )
            self._job = None
            raise GeeError(f"testing {job.pull.url} failed: {error}") from error
        report, base = job.report.result(), console_link_base(self._pulls.home.environ)
        url = f"{base}/tests/{report.id}" if base else ""
        where = (
            f"[Read the runs]({url})"
            if url
            else f"On the host: {code_span(f'gee test --report {report.id}')}"
        )
        blocks = counts_markdown(report), f"{where}.", _AGAIN if report.exit_status == 2 else "", job.about
        details = "\n\n".join(filter(None, blocks))
        self._post(repository, job.pull, _STATES[report.exit_status], report.outline, details, url)
        self._job = None

    def _post(
        self,
        repository: Repository,
        pull: PullRequest,
        state: StatusState,
        title: str,
        text: str,
        url: str = "",
    ) -> None:
        """The comment comes last, since it is what says that this is done."""
        repository.set_status(pull.head_commit, state, title, context=f"{self._pulls.context}/test", url=url)
        body = f"{self._marker}\n{_head_mark(pull)}\n\n## {title}\n\n{text}\n"
        repository.upsert_comment(pull.number, body, marker=self._marker)


def _head_mark(pull: PullRequest) -> str:
    return f"<!-- head {pull.head_commit} -->"
