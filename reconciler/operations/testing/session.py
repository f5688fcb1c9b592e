"""One use of `gee test`: its scratch folder, its ledger, its threads, and what it leaves on record."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

from pydantic import TypeAdapter

from reconciler.actor import Actor
from reconciler.home.staging import RevisionOrigin
from reconciler.home.store import Store
from reconciler.operations.activations import Transcript, transcript
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import converge
from reconciler.operations.reconcile.planning import Proposal, applied_fleet, propose_fleet
from reconciler.operations.testing.results import TestReport
from reconciler.plan.checking import Checked
from reconciler.plan.planner import Consent
from reconciler.resolve.fleet import ResolvedFleet, successor
from reconciler.runtime.clock import Clock
from reconciler.runtime.llm.clients import Clients
from reconciler.runtime.state import recordings, test_reports
from reconciler.runtime.state.database import open_database
from reconciler.runtime.trials.bench import Bench, Trial
from reconciler.runtime.trials.ledger import Ledger
from reconciler.safe_files import remove_tree

Result = TypeVar("Result")


def has_fleet(home: Home) -> bool:
    return bool(Store(home.path).current_number())


class Session:
    def __init__(self, home: Home, folder: Path, ledger: Ledger, jobs: int) -> None:
        self.ledger, self.is_kept = ledger, ledger.applied() is not None
        self.home, self._folder, self._jobs = home, folder, jobs
        self._benches: list[Bench] = []
        self._is_cancelled = False

    def bench(self, fleet: ResolvedFleet) -> Bench:
        """Applies the fleet to a scratch home."""

        def proposer(scratch: Path) -> Proposal:
            return propose_fleet(applied_fleet(scratch), Checked(fleet, ()), Consent())

        scratch = self._folder / f"fleet-{len(self._benches) + 1}"
        converge(scratch, proposer, RevisionOrigin("apply", "gee test"))
        applied = self.ledger.applied()
        earlier = applied.stored.gees.values() if applied else ()
        renamed = {new.name: old.name for old in earlier if (new := successor(fleet, old))}
        self._benches.append(Bench(scratch, self.ledger, self.home.environ, renamed))
        if self._is_cancelled:
            self.cancel()
        return self._benches[-1]

    def cancel(self) -> None:
        """End what runs and start no more, from any thread."""
        self._is_cancelled = True
        for bench in self._benches:
            bench.cancel()

    def at_once(self, jobs: Sequence[Callable[[], Result]], done: Callable[[int, Result], None]) -> None:
        """`done` is called in this thread, with each job's place and result. Ctrl-C ends them all."""
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                places = {pool.submit(job): place for place, job in enumerate(jobs)}
                for future in as_completed(places):
                    done(places[future], future.result())
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self.cancel()
                raise

    def keep_run(self, bench: Bench, trial: Trial) -> Transcript:
        """In a home, `gee show` then has its transcript and its recording."""
        run_id = trial.outcome.activation_id
        found = transcript(Home.of(trial.host), Actor.local(), run_id)
        if applied := self.ledger.applied():
            with trial.host.database.read() as connection:
                parts = recordings.parts(connection, run_id)
            gee = applied.gees.get(bench.applied_name(trial.gee.name))
            stored = TypeAdapter(Transcript).dump_python(found, mode="json")
            run = test_reports.KeptRun(run_id, self.ledger.report_id, gee.uid if gee else "", stored)
            with self.ledger.database.write() as connection:
                test_reports.add_run(connection, run)
                for number, part in enumerate(parts):
                    recordings.add_part(connection, run_id, number, Clock().now(), part)
        return found

    def close(self) -> None:
        for bench in self._benches:
            bench.homes.close()

    def keep_report(self, report: TestReport) -> None:
        with self.ledger.database.write() as connection:
            test_reports.finish(connection, report.id, report.as_json())


@contextmanager
def open_session(home: Home, author: str, max_cost: float, jobs: int) -> Iterator[Session]:
    """If nothing is applied in the home, it is not touched."""
    with ExitStack() as stack:
        folder = Path(mkdtemp(prefix="gee-test-")).resolve()
        stack.callback(remove_tree, folder)
        if has_fleet(home):
            host = home.writer()
            ledger = Ledger(host.database, host.clients, max_cost, host.fleet)
        else:
            database = stack.enter_context(closing(open_database(folder / "ledger")))
            ledger = Ledger(database, Clients(home.environ), max_cost)
        stack.enter_context(ledger.opened(author))
        yield stack.enter_context(closing(Session(home, folder, ledger, jobs)))
