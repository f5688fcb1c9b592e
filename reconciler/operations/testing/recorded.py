"""Running recorded activations again under a new version, with the one at work as a control."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

from sqlalchemy import Connection, func, select

from reconciler.diagnostics import Conflict, GeeError
from reconciler.home.applied import AppliedFleet
from reconciler.home.behaviour import Behaviour
from reconciler.home.versions import version_digest
from reconciler.manifest.load import Manifests
from reconciler.operations.testing.comparison import Case, Result, compare
from reconciler.operations.testing.conduct import Conduct, Feedback, conduct_of, feedback_on
from reconciler.operations.testing.controls import Promoted, promoted_in_place
from reconciler.operations.testing.results import ComparedRun, Comparison, RecordedResult
from reconciler.operations.testing.session import Session
from reconciler.operations.testing.written import in_words
from reconciler.resolve.fleet import ResolvedFleet, successor
from reconciler.resources.kinds import Key
from reconciler.runtime.activation.outcome_rows import PastVersions
from reconciler.runtime.host import Host
from reconciler.runtime.recording import read_recording
from reconciler.runtime.state import acts
from reconciler.runtime.state.activations import activations
from reconciler.runtime.state.outcomes import outcomes
from reconciler.runtime.state.pulls import REVIEW
from reconciler.runtime.state.recordings import recordings
from reconciler.runtime.state.spend import MICRO, charges
from reconciler.runtime.stops import Stop
from reconciler.runtime.trials.bench import Bench
from reconciler.runtime.trials.recorded import Recorded

RerunProgress = Callable[[str, int, int], None]
"""Hears what is being run, how many are done, and of how many."""

# A rerun makes none of these calls, so with them the record would always look dearer.
_NOT_RERUN = ("priming", "reflection", "distillation", "integration")


@dataclass
class _Work:
    """A past activation, and its runs so far."""

    id: str
    gee_uid: str
    item: str | None
    outcome: str | None
    feedback: Feedback = field(default_factory=Feedback)
    runs: dict[str, ComparedRun] = field(default_factory=dict)
    conduct: dict[str, Conduct] = field(default_factory=dict)
    """As `runs`, by `recorded`, `new` and `control`."""
    skipped: str = ""
    """Why it can never be run again, which is no fault."""
    error: str = ""

    def add(self, side: str, run_id: str, conduct: Conduct, cost_usd: float) -> None:
        self.conduct[side] = conduct
        self.runs[side] = ComparedRun(run_id, sorted(map(str, conduct)), cost_usd)

    def as_comparison(self, result: Result) -> Comparison:
        why = self.error or self.skipped
        if result == "unknown" and not why:
            why = "the control did not repeat the record either"
        runs = (self.runs.get(side) for side in ("recorded", "new", "control"))
        return Comparison(
            self.id, self.gee_uid, self.item, self.outcome, result, why, bool(self.error), *runs
        )


class Reruns:
    def __init__(
        self, session: Session, host: Host, fleet: ResolvedFleet, bench: Bench, progress: RerunProgress | None
    ) -> None:
        """`bench` has `fleet`, which is the new version. `host` has the applied one, and the records."""
        self._session, self._host, self._applied = session, host, host.fleet()
        self._fleet, self._bench, self._progress = fleet, bench, progress

    def of_gee(self, declared_as: str, most: int) -> RecordedResult:
        """By the name of its new manifest. Replicas count together."""
        new_names = {
            name: new.name
            for name, gee in self._applied.stored.gees.items()
            if (new := successor(self._fleet, gee)) and new.declared_as == declared_as
        }
        uids = [self._applied.gee_uids[name] for name in new_names]
        promoted = self._promoted_control(new_names)
        with self._host.database.read() as connection:
            # A canary's own work would be `same` under it, and hide what it does to the promoted version's.
            left_out = promoted.applied_version if promoted else None
            work = _past_work(connection, self._applied, uids, most, left_out)
        self._run_all("new", self._bench, [each for each in work if not each.skipped], declared_as)

        def run_controls(places: Sequence[int]) -> Mapping[int, Conduct | None]:
            if places:
                behaviour = self._on_bench(promoted.behaviour) if promoted else None
                chosen = [work[place] for place in places]
                self._run_all("control", self._control, chosen, declared_as, behaviour)
            return {place: work[place].conduct.get("control") for place in places}

        cases = [
            Case(each.conduct.get("recorded", frozenset()), each.feedback, each.conduct.get("new"))
            for each in work
        ]
        results, verdict = compare(cases, run_controls)
        comparisons = list(map(_Work.as_comparison, work, results))
        number = promoted.version.number if promoted else None
        return RecordedResult(declared_as, verdict, comparisons, promoted_version=number)

    def _promoted_control(self, new_names: Mapping[str, str]) -> Promoted | None:
        """None if the control is the applied version, as it also is for a revert to the promoted one."""
        for name, new_name in new_names.items():
            promoted = promoted_in_place(self._host, name)
            if promoted and promoted.version.digest != version_digest(self._fleet, new_name):
                return promoted
        return None

    def _on_bench(self, behaviour: Behaviour) -> Behaviour:
        """Its tasks go by uid, and the scratch home has uids of its own."""
        keys, uids = self._applied.keys, self._control.fleet.uids
        tasks = {uids[keys[uid]]: task for uid, task in behaviour.tasks.items() if keys.get(uid) in uids}
        return replace(behaviour, tasks=tasks)

    @cached_property
    def _control(self) -> Bench:
        fleet = ResolvedFleet(Manifests(dict(self._applied.stored.resources)))
        fleet.keep_gees_of(self._applied.stored)
        return self._session.bench(fleet)

    def _run_all(
        self, side: str, bench: Bench, work: Sequence[_Work], gee: str, behaviour: Behaviour | None = None
    ) -> None:
        ended = []

        def done(place: int, _: None) -> None:
            ended.append(place)
            if self._progress:
                self._progress(f"{gee}: {'control' if side == 'control' else 'rerun'}", len(ended), len(work))

        self._session.at_once([partial(self._run, side, bench, each, behaviour) for each in work], done)

    def _run(self, side: str, bench: Bench, work: _Work, behaviour: Behaviour | None) -> None:
        gee = self._applied.stored.gees[self._applied.keys[work.gee_uid].name]
        if side == "new":
            gee = successor(self._fleet, gee) or gee
        try:
            bench.check_may_start()
            try:
                given = Recorded(self._host, work.id)
            except Conflict:
                work.skipped = "it went on from earlier work, so it cannot be run alone"
                return
            given.trigger = given.trigger and self._name_now(given, given.trigger, side)
            with bench.trial(gee.name, given, behaviour=behaviour) as trial:
                self._session.keep_run(bench, trial)
                if trial.fault:
                    work.error = trial.fault
                else:
                    work.add(side, trial.outcome.activation_id, conduct_of(trial.recording), trial.cost_usd)
        except (GeeError, Stop, OSError) as error:
            work.error = in_words(error)

    def _name_now(self, given: Recorded, name: str, side: str) -> str:
        """Its Trigger or Objective may have been renamed since, or be renamed by the change."""
        key = Key("Objective" if given.event and given.event.kind == "objective" else "Trigger", name)
        key = self._applied.keys.get(self._applied.uids.get(key, ""), key)
        return (self._fleet.renames.get(key, key) if side == "new" else key).name


def _past_work(
    connection: Connection,
    fleet: AppliedFleet,
    gee_uids: Sequence[str],
    most: int,
    left_out_version: int | None,
) -> list[_Work]:
    """Those with a recording first, and of them those that people judged. Otherwise the newest."""
    column = activations.c
    is_recorded = select(recordings.c.part).where(recordings.c.activation_id == column.id).exists()
    is_judged = func.coalesce(outcomes.c.outcome, "").in_(("accepted", "rejected"))
    query = (
        select(column.id, column.gee_uid, outcomes.c.item, outcomes.c.outcome, outcomes.c.rating)
        .add_columns(outcomes.c.version, column.revision)
        .outerjoin_from(activations, outcomes, outcomes.c.activation_id == column.id)
        .where(column.gee_uid.in_(gee_uids), column.trigger.not_in(("chat", REVIEW)))
        .where((column.status == "done") | ((column.status == "stopped") & is_judged))
        .order_by(is_recorded.desc(), is_judged.desc(), column.started_at.desc())
        .limit(None if left_out_version else most)
    )
    past = PastVersions(connection, fleet)
    rows = (
        row
        for row in connection.execute(query).all()
        if not left_out_version or left_out_version != (row.version or past.of(row.gee_uid, row.revision))
    )
    found = []
    for activation_id, gee_uid, item, outcome, rating, *_ in islice(rows, most):
        found.append(work := _Work(activation_id, gee_uid, item, outcome))
        recording = read_recording(connection, activation_id)
        if recording and recording.tasks:
            work.feedback = feedback_on(recording, acts.of_activation(connection, activation_id), rating)
            work.add(
                "recorded", activation_id, conduct_of(recording), _cost_of_work(connection, activation_id)
            )
        else:
            work.skipped = "it has no recording"
    return found


def _cost_of_work(connection: Connection, activation_id: str) -> float:
    own = charges.c.activation_id == activation_id, charges.c.purpose.not_in(_NOT_RERUN)
    return int(connection.scalar(select(func.sum(charges.c.amount)).where(*own)) or 0) / MICRO
