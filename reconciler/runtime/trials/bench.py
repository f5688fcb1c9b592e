"""Running trials, several at once. Each has a scratch home of its own, which is thrown away."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from reconciler.diagnostics import NotFound, Unavailable
from reconciler.home.applied import AppliedFleet, AppliedGee, load_applied
from reconciler.home.behaviour import Behaviour
from reconciler.home.stored import StoredFleet
from reconciler.resources.repos import repo_key
from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.execution import Outcome, execute
from reconciler.runtime.agent.feature import Ending, Feature
from reconciler.runtime.clock import Clock
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.triggers import queue
from reconciler.runtime.host import Host
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.recording import Recording, read_recording
from reconciler.runtime.rollouts.assigning import Assignment
from reconciler.runtime.state import events, problems
from reconciler.runtime.state.payloads import Called, CallFinished
from reconciler.runtime.stops import Cancelled
from reconciler.runtime.trials.confinement import ApproveEverything, confined
from reconciler.runtime.trials.given import Given
from reconciler.runtime.trials.ledger import Ledger, Payer
from reconciler.runtime.trials.repositories import Repositories
from reconciler.runtime.trials.scratch import ScratchHomes
from reconciler.sandbox.images.store import ImageStore
from reconciler.secrets import host_masker
from reconciler.settings import PREFIX, HostSettings
from reconciler.text import dollars

_KEPT_SETTINGS = (
    HostSettings.sandbox.name,
    HostSettings.sandbox_read.name,
    HostSettings.sandbox_domains.name,
    HostSettings.private_hosts.name,
    HostSettings.min_free_mb.name,
    HostSettings.max_image_mb.name,
)


class MadeCall(NamedTuple):
    called: Called
    is_error: bool = False
    output: str = ""


@dataclass
class Trial:
    """An activation that has ended. Its scratch home lasts as long as the `with` block that gave it."""

    host: Host
    gee: AppliedGee
    outcome: Outcome
    payer: Payer

    @property
    def cost_usd(self) -> float:
        """With any later call through `host`, such as a judge's."""
        return round(sum(self.payer.costs), 6)

    @cached_property
    def fault(self) -> str:
        """Why it says nothing about the Gee. Empty if it finished, or ran into a limit other than money."""
        outcome = self.outcome
        with self.host.database.read() as connection:
            found = problems.by_gee(connection, [self.gee.uid]).get(self.gee.uid, ())
        for problem in found:
            if problem.topic.startswith("agent "):  # Its model failed, and the Gee went on without it.
                return f"{problem.message}; {problem.remedy}"
        was_answered = any(exchange.stop_reason != "error" for exchange in self.recording.exchanges)
        if outcome.status == "done" or (outcome.status == "stopped" and was_answered and not outcome.cap):
            return ""
        return "; ".join(filter(None, (outcome.reason or outcome.status, outcome.remedy)))

    @cached_property
    def recording(self) -> Recording:
        with self.host.database.read() as connection:
            return read_recording(connection, self.outcome.activation_id) or Recording()

    @cached_property
    def offered(self) -> dict[str, ToolDefinition]:
        return {tool.name: tool for exchange in self.recording.exchanges for tool in exchange.tools}

    @cached_property
    def calls(self) -> list[MadeCall]:
        """Each as the gate saw it, those of supporting agents too."""
        with self.host.database.read() as connection:
            trail = events.find(connection, activation_id=self.outcome.activation_id)
        calls: list[MadeCall] = []
        latest: dict[str, int] = {}
        for event in trail:
            if called := event.payload(Called):
                latest[called.call_id] = len(calls)
                calls.append(MadeCall(called))
            elif (finished := event.payload(CallFinished)) and finished.call_id in latest:
                place = latest.pop(finished.call_id)
                calls[place] = MadeCall(calls[place].called, finished.is_error, finished.output)
        return calls


class Bench:
    """For one version of a fleet. Two can share a ledger, as when one is the control for the other."""

    def __init__(
        self, home: Path, ledger: Ledger, environ: Mapping[str, str], applied_names: Mapping[str, str] = {}
    ) -> None:
        """`home` is a scratch home with the manifests applied, and the trials' folders go beside it.

        `applied_names` has the real home's name for each Gee that the manifests keep, under any name.
        """
        self.fleet, self.ledger = load_applied(home), ledger
        self._environ, self._applied_names = environ, applied_names
        self._oversight = _Oversight(environ)
        self.repositories = Repositories(home.parent / "repositories", environ, self._oversight.check)
        self.homes = ScratchHomes(home)
        real = ImageStore(Path(HostSettings(environ).home).expanduser())
        self._images = real if real.folder.is_dir() else ImageStore(home)

    def cancel(self) -> None:
        """End the trials that are running, from another thread, and start no more."""
        self._oversight.cancel()

    def check_may_start(self) -> None:
        self._oversight.check()
        if self.ledger.is_spent:
            most = dollars(self.ledger.max_cost.usd, exact=True)
            message = f"not run, since --max-cost is {most}, and that is used up"
            raise Unavailable(message, "raise --max-cost, or run fewer Tests")

    def applied_name(self, gee_name: str) -> str:
        return self._applied_names.get(gee_name, gee_name)

    @contextmanager
    def trial(
        self,
        gee_name: str,
        given: Given,
        features: Sequence[Feature] = (),
        behaviour: Behaviour | None = None,
    ) -> Iterator[Trial]:
        """Raises if it cannot start. Whatever goes wrong after that is in the outcome.

        `behaviour` is another version to run in place of the bench's, as in a rollout.
        """
        self.check_may_start()
        spec = self.fleet.gee(gee_name).spec
        settings = behaviour.settings_over(self.fleet.settings) if behaviour else self.fleet.settings
        payer = Payer(self.ledger, settings, spec, self.applied_name(gee_name), self._environ)
        with self._scratch_host(gee_name, payer, given.at) as host:
            fleet = host.fleet()
            _offer_event(host, given, fleet.gee(gee_name))
            ticket = admit(host, fleet, fleet.gee(gee_name), given.wake)
            if behaviour:
                ticket = replace(ticket, assignment=Assignment(behaviour=behaviour))
            equipment = confined(given, [*features, self._oversight])
            yield Trial(host, ticket.gee, execute(host, ticket, ApproveEverything(), None, equipment), payer)

    @contextmanager
    def _scratch_host(self, gee_name: str, payer: Payer, start: datetime | None) -> Iterator[Host]:
        """With none of the host's secrets, it has no forge, no webhook and no other database to reach."""
        environ = {
            name: value
            for name, value in self._environ.items()
            if name in _KEPT_SETTINGS or not name.startswith((PREFIX, "GITHUB_"))
        }
        with self.homes.for_gee(gee_name) as (home, database):
            self._images.share_with(home)
            stored = StoredFleet(self.fleet.stored.snapshot, self.fleet.stored)
            stored.home = home
            clock = _ClockFrom(start) if start else Clock()
            yield _ScratchHost(home, environ, database, payer, clock, _fleet=AppliedFleet(stored))


class _ScratchHost(Host):
    """Its home has only one Gee's folder. The revision is read from the bench's."""

    def fleet(self) -> AppliedFleet:
        assert self._fleet
        return self._fleet


class _ClockFrom(Clock):
    def __init__(self, start: datetime) -> None:
        self._behind = super().now() - start

    def now(self) -> datetime:
        return super().now() - self._behind


def _offer_event(host: Host, given: Given, gee: AppliedGee) -> None:
    if given.event is None:
        return
    if given.event.kind == "objective":
        _claim_child(host, given.trigger, given.event.repo, gee)
        return
    if given.trigger not in host.fleet().stored.triggers:
        raise NotFound(f"these manifests have no Trigger '{given.trigger}', whose event this was")
    with host.database.write() as connection:
        queue.add(connection, host.fleet(), given.trigger, "trial", given.event, host.clock.now())


def _claim_child(host: Host, parent: str | None, repo: str, gee: AppliedGee) -> None:
    """So that the Gee takes that one, and not the first of its siblings."""
    fleet = host.fleet()
    with host.database.write() as connection:
        for child in objectives.children(connection, fleet):
            is_meant = fleet.keys[child.parent_uid or ""].name == parent and repo_key(child.repo) == repo_key(
                repo
            )
            if is_meant and child.is_open and objectives.is_assigned(fleet, child, gee):
                objectives.claim(connection, child, gee)
                return
    raise NotFound(f"these manifests give {gee.name} no Objective '{parent}' for {repo}, whose work this was")


class _Oversight(Feature):
    """Lets the bench cancel what runs, and hides the secrets that a scratch host does not know of."""

    serves_exposed = True

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._mask, self._cancelled = host_masker(environ), threading.Event()
        self._running: dict[str, Run] = {}

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("interrupted at the terminal")

    def cancel(self) -> None:
        self._cancelled.set()
        for run in list(self._running.values()):
            run.control.interrupt(Cancelled("interrupted at the terminal"))

    def on_start(self, run: Run) -> None:
        run.mask.include(self._mask)
        self._running[run.id] = run
        self.check()

    def before_end(self, run: Run, ending: Ending) -> None:
        self._running.pop(run.id, None)
