"""Pull mode: the host makes its home follow a branch, a round at a time."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from reconciler.actor import Actor
from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.forge.client import Forge
from reconciler.forge.connection import Connection
from reconciler.forge.settings import require_forge_settings
from reconciler.home.policy import pinned_policy
from reconciler.home.staging import Origin
from reconciler.home.store import Store
from reconciler.home.stored import StoredFleet
from reconciler.home.sync_health import Health, read_health, write_health
from reconciler.manifest.git_source import GitSource
from reconciler.manifest.load import Manifests, load
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.resolve.policy import policy_in, same_policy
from reconciler.resources.repos import Repo
from reconciler.runtime.clock import Clock, stamp
from reconciler.runtime.forges import name_on
from reconciler.runtime.notices import drift_wording, notify
from reconciler.runtime.workspace.mirror import BASE, Mirror
from reconciler.secrets import host_masker
from reconciler.services.arguments import start_of
from reconciler.services.home import Home
from reconciler.services.reconcile.apply import Applied, Terms, WideningRefused, check_widening, converge
from reconciler.services.reconcile.history import propose_rollback
from reconciler.services.reconcile.incremental import Reading
from reconciler.services.reconcile.planning import Proposal, Request, propose
from reconciler.services.sync.commit_status import CommitStatus
from reconciler.services.sync.impact_comments import ImpactComments
from reconciler.services.sync.state import MIRROR, note_tip, release, sole_follower

State = Literal["synced", "held", "refused", "failed", "unreachable"]
HELD = (
    "the home was rolled back; waiting for a new commit that changes the manifests, or `gee sync --release`"
)


@dataclass(frozen=True)
class Target:
    """What a home follows."""

    url: str
    status_context: str
    ref: str | None = None
    paths: Sequence[str] = ()
    overlays: Sequence[str] = ()
    consent: Consent = field(default_factory=Consent)
    impact: str | None = None
    """The period to replay for each open pull request."""


@dataclass
class Round:
    state: State = "synced"
    commit: str | None = None
    """The branch's tip; None if it could not be fetched."""
    applied: Applied | None = None
    """Unless the state is `synced`, this is only a repair of the revision that was already running."""
    refused: Plan | None = None
    """What the tip would have done, if it got as far as a plan."""
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]

    @property
    def reason(self) -> str:
        """Why the home is not in sync, in a line."""
        if self.state in ("synced", "held"):
            return HELD if self.state == "held" else ""
        return str(self.errors[0]).partition("\n")[0]

    def as_json(self) -> dict[str, Any]:
        done = self.applied.as_json() if self.applied else Plan().as_json() | {"revision": None}
        facts = {"state": self.state, "commit": self.commit, "revision": done["revision"]}
        refused = self.refused and self.refused.as_json()
        return facts | done | {"refused": refused, "errors": list(map(str, self.errors))}

    def warn(self, message: str, remedy: str = "") -> None:
        self.diagnostics.append(Diagnostic(message, remedy, severity="warning"))


class _RolledBack(Exception):
    pass


@dataclass(frozen=True)
class Follower:
    home: Path
    actor: Actor
    target: Target
    terms: Terms
    environ: Mapping[str, str]
    mirror: Mirror
    status: CommitStatus
    comments: ImpactComments | None = None

    def sync(self, interval: float | None = None) -> Round:
        """One round. What goes wrong is in the result, and leaves the applied revision running.

        `interval` promises another after so many seconds.
        """
        result = Round()
        self._follow(result)
        if result.state != "synced":
            self._repair(result)
        self._notify_drift(result)
        self._set_status(result)
        try:
            self._record(result, interval)
        except (GeeError, OSError) as error:
            result.warn(f"the round was not recorded for `gee status`: {_diagnostics(error)[0].message}")
        self._comment(result)
        return result

    def stop(self) -> None:
        """Take back the promise of another round."""
        if health := read_health(self.home):
            write_health(self.home, health._replace(interval=0))

    def _follow(self, result: Round) -> None:
        try:
            self.mirror.fetch()
            result.commit = self.mirror.commit(BASE)
            assert result.commit
            result.applied = self._apply(result.commit, result)
            result.diagnostics += result.applied.proposal.warnings
        except _RolledBack:
            result.state = "held"
        except (GeeError, OSError) as error:
            refused = isinstance(error, WideningRefused)
            result.state = "refused" if refused else "failed" if result.commit else "unreachable"
            result.diagnostics += _diagnostics(error)

    def _apply(self, commit: str, result: Round) -> Applied:
        # The check is part of the proposal, which is made again if a rollback gets the lock first.
        def proposer(home: Path) -> Proposal:
            if note_tip(home, commit, partial(self._repeats, commit)):
                raise _RolledBack
            with GitSource(self.mirror.path, commit) as source:
                reading = Reading(home, self.target.paths, self.target.overlays, source)
            return self._propose(reading)

        def keep(proposal: Proposal) -> None:
            result.refused = proposal.plan

        terms = replace(self.terms, refused=keep)
        return converge(self.home, proposer, Origin("sync", self.actor.author, commit), terms)

    def _load(self, commit: str) -> Manifests:
        with GitSource(self.mirror.path, commit) as source:
            return load(self.target.paths, self.target.overlays, source)

    def _propose(self, manifests: Manifests | Reading) -> Proposal:
        return propose(self.home, Request(manifests, prune=True, consent=self.target.consent))

    def _repeats(self, commit: str, others: Collection[str]) -> bool:
        """Raises if the commit is invalid: a typo, and then its correction, must not end a hold."""
        manifests = self._load(commit)
        for other in others:
            with suppress(GeeError):  # Applied from elsewhere, or itself invalid.
                if _meaning(self._load(other)) == _meaning(manifests):
                    return True
        self._propose(manifests)
        return False

    def _repair(self, result: Round) -> None:
        """Drift is repaired even while the branch cannot be applied: a tampered Gee is held until it is."""
        store = Store(self.home)
        terms = Terms(lock_timeout=self.terms.lock_timeout, tell=self.terms.tell)
        try:
            if running := store.current().revision:
                origin = Origin("sync", self.actor.author, running.commit, running.dirty)
                result.applied = converge(self.home, partial(_propose_repair, result), origin, terms)
        except (GeeError, OSError) as error:
            result.diagnostics += [found for found in _diagnostics(error) if found not in result.diagnostics]

    def _notify_drift(self, result: Round) -> None:
        applied = result.applied
        if applied and applied.revision and applied.plan.drifted:
            number = str(applied.revision.number)
            text = f"gee sync repaired drift in {{}}. `gee history {number}` shows what was overwritten."
            wording, about = drift_wording(applied.plan.drifted, text)
            sent = notify(applied.proposal.fleet, self.environ, "drift", wording, about, revision=number)
            for problem in sent.problems:
                result.warn(f"the drift was not reported to {problem}")

    def _record(self, result: Round, interval: float | None) -> None:
        earlier, now, target = read_health(self.home), stamp(Clock().now()), self.target
        health = Health(
            state=result.state,
            reason=host_masker(self.environ)(result.reason),
            url=self.mirror.repo.url,
            ref=target.ref,
            paths=list(target.paths),
            overlays=list(target.overlays),
            commit=result.commit,
            revision=Store(self.home).current_number(),
            checked_at=now,
            since=earlier.since if earlier and earlier.state == result.state else now,
            interval=interval,
        )
        write_health(self.home, health)
        if health.revision and health.news != (earlier.news if earlier else ("synced",)):
            self._notify_health(result, health)

    def _notify_health(self, result: Round, health: Health) -> None:
        text = (
            f"The home is not in sync with its branch: {health.reason}"
            if health.reason
            else "The home is in sync again."
        )
        fields = {"state": health.state, "commit": health.commit or "", "revision": str(health.revision)}
        for problem in notify(
            StoredFleet.current(self.home), self.environ, "sync", text, (), **fields
        ).problems:
            result.warn(f"the state of the sync was not reported to {problem}")

    def _comment(self, result: Round) -> None:
        try:
            for problem in self.comments.renew(result.commit) if self.comments and result.commit else ():
                result.warn(problem)
        except GeeError as error:
            result.warn(f"pull requests were not given their impact: {error.message}")

    def _set_status(self, result: Round) -> None:
        if result.commit is None:
            return
        try:
            if result.state == "synced":
                self.status.set(result.commit, "success", "applied")
            else:
                self.status.set(result.commit, "failure", result.reason)
        except GeeError as error:
            result.warn(f"the commit's status was not set: {error.message}")


@contextmanager
def following(home: Home, actor: Actor, target: Target, terms: Terms) -> Iterator[Follower]:
    path, environ = home.path, home.environ
    mirror = Mirror(path / MIRROR, _repo(target), environ)
    with ExitStack() as stack:
        status, comments = (
            stack.enter_context(closing(CommitStatus(target.url, target.status_context, environ))),
            None,
        )
        if target.impact is not None:
            start_of(target.impact, Clock().now(), "--impact")
            forge = stack.enter_context(
                closing(Forge(Connection(require_forge_settings(environ), longest_wait=0)))
            )
            manifests = mirror, target.paths, target.overlays
            comments = ImpactComments(
                home,
                actor,
                forge,
                name_on(forge, target.url),
                *manifests,
                target.impact,
                target.status_context,
            )
        stack.enter_context(sole_follower(path))
        yield Follower(path, actor, target, terms, environ, mirror, status, comments)


def _propose_repair(result: Round, home: Path) -> Proposal:
    """It takes up a tighter policy too, or a branch that stays broken would keep that from binding."""
    applied = StoredFleet.current(home)
    number, in_force = applied.snapshot.number, policy_in(applied.resources)
    try:
        if not same_policy(in_force, pinned_policy(home)):
            proposal = propose_rollback(home, number)
            check_widening(proposal.plan)
            return proposal
    except GeeError as error:
        result.warn(f"the pinned policy is not in force until the branch is applied: {error.message}")
    return propose_rollback(home, number, policy=in_force)


def _meaning(manifests: Manifests) -> object:
    """Without comments, layout, or which file holds what."""
    return {key: declared.resource for key, declared in manifests.resources.items()}


def release_hold(home: Home, actor: Actor) -> bool:
    """Let the next round apply the branch in spite of a rollback. Returns whether a `sync` is running."""
    return release(home.path)


def _repo(target: Target) -> Repo:
    # Git runs in the mirror, where a relative path would mean something else.
    url = os.path.abspath(target.url) if os.path.exists(target.url) else target.url
    try:
        return Repo(url=url, ref=target.ref)
    except ValidationError as error:
        first = error.errors()[0]
        message, _, remedy = first["msg"].removeprefix("Value error, ").partition("\n")
        raise GeeError(f"{'URL' if first['loc'][0] == 'url' else '--ref'}: {message}", remedy) from None


def _diagnostics(error: GeeError | OSError) -> tuple[Diagnostic, ...]:
    return error.diagnostics if isinstance(error, GeeError) else (Diagnostic(str(error)),)
