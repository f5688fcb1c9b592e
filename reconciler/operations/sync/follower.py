"""Pull mode: the host makes its home follow a branch, a round at a time."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from reconciler.actor import Actor
from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.forge.adapters import connect, connect_if_configured
from reconciler.forge.base import Waiting
from reconciler.forge.records import StatusState
from reconciler.forge.settings import require_forge_settings
from reconciler.home.policy import pinned_policy
from reconciler.home.staging import RevisionOrigin
from reconciler.home.store import Store
from reconciler.home.stored import StoredFleet
from reconciler.home.sync_records import (
    Followed,
    Health,
    read_followed,
    read_health,
    write_followed,
    write_health,
)
from reconciler.manifest.git_source import GitSource
from reconciler.manifest.load import Manifests, load
from reconciler.operations.arguments import check_number, start_of
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.reconcile.apply import Applied, Terms, WideningRefused, converge
from reconciler.operations.reconcile.history import propose_rollback
from reconciler.operations.reconcile.incremental import Reading
from reconciler.operations.reconcile.planning import Proposal, Request, propose
from reconciler.operations.reconcile.policy_binding import NothingToTighten, propose_tightening
from reconciler.operations.reconcile.rollouts import undone_warnings
from reconciler.operations.sync.alerts import report_round
from reconciler.operations.sync.behaviour_comments import BehaviourComments
from reconciler.operations.sync.impact_comments import ImpactComments
from reconciler.operations.sync.pull_requests import PullRequests
from reconciler.operations.sync.signatures import SignatureRefused, check_not_rewound, check_signature
from reconciler.operations.sync.state import (
    MIRROR,
    is_held,
    is_releasing,
    note_applied,
    release,
    sole_follower,
)
from reconciler.operations.testing.command import MOST_RECORDED, check_max_cost
from reconciler.plan.holds import Resources
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.resolve.policy import policy_in, same_policy
from reconciler.resources.repos import Repo
from reconciler.runtime.clock import Clock, stamp
from reconciler.runtime.forges import repository_at
from reconciler.runtime.workspace.mirror import BASE, Mirror
from reconciler.secrets import host_masker
from reconciler.text import one_or_many

State = Literal["synced", "held", "refused", "failed", "unreachable"]
HELD = (
    "the home was rolled back; waiting for a new commit that changes what was undone, or `gee sync --release`"
)


class CommitStatus:
    """It does nothing without a token, or for a repository that is not on the host's forge."""

    def __init__(self, url: str, context: str, environ: Mapping[str, str]) -> None:
        # A rate limit is not waited out: the next round tries again.
        self._forge = connect_if_configured(environ, Waiting(longest_rate_limit=0))
        self._repo = self._forge.name_of(url) if self._forge else None
        self._context = context
        self._said: tuple[str, StatusState, str] | None = None

    def set(self, commit: str, state: StatusState, description: str) -> None:
        if self._forge and self._repo and self._said != (commit, state, description):
            self._forge.repository(self._repo).set_status(commit, state, description, context=self._context)
            self._said = commit, state, description

    def close(self) -> None:
        if self._forge:
            self._forge.close()


@dataclass(frozen=True)
class Target:
    """What a call asks the home to follow. For what it leaves out, the home goes on as it did."""

    url: str | None = None
    status_context: str | None = None
    ref: str | None = None
    paths: Sequence[str] = ()
    overlays: Sequence[str] = ()
    consent: Consent = field(default_factory=Consent)
    impact: str | None = None
    """The period to replay for each open pull request."""
    no_overlay: bool = False
    fail_on_widening: bool | None = None
    signers: str | None = None
    no_signers: bool = False
    test: int | None = None
    """How many past activations of each changed Gee to run for each open pull request."""
    test_max_cost: float = 5

    def over(self, earlier: Followed | None, allowed: Sequence[str] = ()) -> Followed:
        if earlier is None:
            if self.url is None:
                raise GeeError("this home follows no repository yet", "give its URL: `gee sync URL`")
            earlier = Followed(self.url, None, [], [])
        ref = earlier.ref if self.ref is None else self.ref
        repo = _repo(earlier.url if self.url is None else self.url, None if ref == "HEAD" else ref)
        teams = [name for name in allowed if name.startswith("team:")]
        return Followed(
            repo.url,
            repo.ref,
            list(self.paths or earlier.paths),
            list(self.overlays or (() if self.no_overlay else earlier.overlays)),
            self.status_context or earlier.status_context,
            earlier.fail_on_widening if self.fail_on_widening is None else self.fail_on_widening,
            self._signers_over(earlier.signers),
            teams if teams or self.fail_on_widening is not None else list(earlier.own_widening),
        )

    def _signers_over(self, earlier: str | None) -> str | None:
        if self.signers is None:
            return None if self.no_signers else earlier
        if self.no_signers or not self.signers.strip():
            raise GeeError("give either --signers with a file, or --no-signers")
        return os.path.abspath(os.path.expanduser(self.signers))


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


@dataclass
class Follower:
    home: Path
    actor: Actor
    target: Followed
    terms: Terms
    environ: Mapping[str, str]
    mirror: Mirror
    status: CommitStatus
    comments: ImpactComments | None = None
    consent: Consent = field(default_factory=Consent)
    """It is for the commit that is the tip at the start, since no one has seen a later one."""
    chose_overlays: bool = False
    tests: BehaviourComments | None = None
    _last_commit: str | None = None
    _held_at: tuple[str, int] | None = None
    """The commit and the revision at which the home was last found to be held."""

    def sync(self, interval: float | None = None) -> Round:
        """One round. What goes wrong is in the result, and leaves the applied revision running.

        `interval` promises another after so many seconds.
        """
        result = Round()
        self._follow(result)
        if result.state != "synced":
            self._repair(result)
        with suppress(GeeError, OSError):  # The round has met the same fault.
            result.diagnostics += undone_warnings(self.home)
        self._set_status(result)
        try:
            self._record(result, interval)
        except (GeeError, OSError) as error:
            result.warn(f"the round was not recorded for `gee status`: {_diagnostics(error)[0].message}")
        self._comment(result)
        self._test(result, finish=interval is None)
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
            if self._last_commit not in (None, result.commit):
                self.consent = Consent()
            self._last_commit = result.commit
            if self.target.signers:
                check_signature(self.mirror, result.commit, self.target.signers)
            result.applied = self._apply(result.commit, result)
            self.consent = Consent()
            running = result.applied.revision or result.applied.proposal.before
            note_applied(self.home, result.commit, running.number)
            result.diagnostics += result.applied.proposal.warnings
        except _RolledBack:
            result.state = "held"
        except (GeeError, OSError) as error:
            refused = isinstance(error, WideningRefused | SignatureRefused)
            result.state = "refused" if refused else "failed" if result.commit else "unreachable"
            result.diagnostics += _diagnostics(error)

    def _apply(self, commit: str, result: Round) -> Applied:
        # The check is part of the proposal, which is made again if a rollback gets the lock first.
        def proposer(home: Path) -> Proposal:
            if self._is_held(commit):
                raise _RolledBack
            with GitSource(self.mirror.path, commit) as source:
                reading = Reading(home, self.target.paths, self.target.overlays, source)
            proposal = self._propose(reading)
            running = proposal.before.revision
            if self.target.signers and running and proposal.plan.changes and self._follows_as_before():
                check_not_rewound(self.mirror, commit, running.commit)
            return proposal

        def keep(proposal: Proposal) -> None:
            result.refused = proposal.plan

        terms = replace(self.terms, refused=keep)
        return converge(self.home, proposer, RevisionOrigin("sync", self.actor.author, commit), terms)

    def _follows_as_before(self) -> bool:
        """False if someone on the host has just chosen another repository or ref."""
        earlier = read_followed(self.home)
        return bool(earlier and (earlier.url, earlier.ref) == (self.target.url, self.target.ref))

    def _load(self, commit: str) -> Manifests:
        with GitSource(self.mirror.path, commit) as source:
            return load(self.target.paths, self.target.overlays, source)

    def _propose(self, manifests: Manifests | Reading) -> Proposal:
        request = Request(manifests, prune=True, consent=self.consent, replace_overlays=self.chose_overlays)
        return propose(self.home, request)

    def _is_held(self, commit: str) -> bool:
        def valid_tip() -> Resources:
            manifests = self._load(commit)
            self._propose(manifests)
            return manifests.resources

        # Loading every manifest in each round of a long hold would tell nothing new.
        now = commit, Store(self.home).current_number()
        if now != self._held_at or is_releasing(self.home):
            self._held_at = now if is_held(self.home, commit, self._declared, valid_tip) else None
        return now == self._held_at

    def _declared(self, commit: str) -> Resources | None:
        try:
            manifests = self._load(commit)
        except GeeError:  # It was applied from another repository, or is gone from this one.
            return None
        return None if manifests.unreadable else manifests.resources

    def _repair(self, result: Round) -> None:
        """Drift is repaired even while the branch cannot be applied: a tampered Gee is held until it is."""
        store = Store(self.home)
        terms = Terms(lock_timeout=self.terms.lock_timeout, tell=self.terms.tell)
        try:
            if running := store.current().revision:
                origin = RevisionOrigin("sync", self.actor.author, running.commit, running.dirty)
                result.applied = converge(self.home, partial(_propose_repair, result), origin, terms)
        except (GeeError, OSError) as error:
            result.diagnostics += [found for found in _diagnostics(error) if found not in result.diagnostics]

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
        try:
            write_health(self.home, health)
        finally:
            for problem in report_round(self.home, self.environ, health, result.applied):
                result.warn(problem)
        # A mistyped branch or path must not displace the one that works.
        was_read = result.state in ("synced", "held") or (result.state == "refused" and result.refused)
        if was_read and read_followed(self.home) != target:
            write_followed(self.home, target)

    def _comment(self, result: Round) -> None:
        try:
            for problem in self.comments.renew(result.commit) if self.comments and result.commit else ():
                result.warn(problem)
        except GeeError as error:
            result.warn(f"pull requests were not given their impact: {error.message}")

    def _test(self, result: Round, finish: bool) -> None:
        try:
            for problem in self.tests.renew(result.commit, finish) if self.tests and result.commit else ():
                result.warn(problem)
        except (GeeError, OSError) as error:
            result.warn(f"pull requests were not tested: {_diagnostics(error)[0].message}")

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


@host_operation
@contextmanager
def following(home: Home, actor: Actor, target: Target, terms: Terms) -> Iterator[Follower]:
    path, environ = home.path, home.environ
    if target.impact is not None:
        start_of(target.impact, Clock().now(), "--impact")
    if target.test is not None:
        check_number("--test", target.test, 1, MOST_RECORDED)
        check_max_cost("--test-max-cost", target.test_max_cost)
    earlier = read_followed(path)
    allowed = list(one_or_many(terms.allow_widening))
    followed = target.over(earlier, allowed)
    mirror = Mirror(path / MIRROR, _repo(followed.url, followed.ref), environ)
    terms = replace(
        terms, fail_on_widening=followed.fail_on_widening, allow_widening=[*allowed, *followed.own_widening]
    )
    with ExitStack() as stack:
        status = stack.enter_context(closing(CommitStatus(followed.url, followed.status_context, environ)))
        comments, tests = None, None
        if target.impact is not None or target.test is not None:
            forge = stack.enter_context(
                closing(connect(require_forge_settings(environ), Waiting(longest_rate_limit=0)))
            )
            repo, manifests = repository_at(forge, followed.url).name, (followed.paths, followed.overlays)
            pulls = PullRequests(home, forge, repo, mirror, *manifests, followed.status_context)
            if target.impact is not None:
                comments = ImpactComments(pulls, actor, target.impact)
            if target.test is not None:
                tests = stack.enter_context(
                    closing(BehaviourComments(pulls, target.test, target.test_max_cost))
                )
        stack.enter_context(sole_follower(path))
        # The rest replaces what is remembered only once a round has shown that it works.
        kept = (earlier or followed)._replace(
            fail_on_widening=followed.fail_on_widening,
            signers=followed.signers,
            own_widening=followed.own_widening,
        )
        write_followed(path, kept._replace(status_context=followed.status_context))
        if remembered := _remembered(target, followed, allowed):
            terms.tell(f"As this home was last synced: {shlex.join(remembered)}")
        chose_overlays = bool(target.overlays) or target.no_overlay
        yield Follower(
            path,
            actor,
            followed,
            terms,
            environ,
            mirror,
            status,
            comments,
            target.consent,
            chose_overlays,
            tests,
        )


def _remembered(target: Target, followed: Followed, allowed: Sequence[str]) -> list[str]:
    """The arguments that the call left out, and that the home supplied."""
    words = [] if target.url else [followed.url]
    if followed.ref and not target.ref:
        words += ["--ref", followed.ref]
    for path in () if target.paths else followed.paths:
        words += ["-f", path]
    for overlay in () if target.overlays else followed.overlays:
        words += ["--overlay", overlay]
    if followed.fail_on_widening and not target.fail_on_widening:
        words.append("--fail-on-widening")
    for team in (team for team in followed.own_widening if team not in allowed):
        words += ["--allow-widening", team]
    if followed.signers and not target.signers:
        words += ["--signers", followed.signers]
    return words


def _propose_repair(result: Round, home: Path) -> Proposal:
    """It takes up a tighter policy too, or a branch that stays broken would keep that from binding."""
    applied = StoredFleet.current(home)
    number, in_force = applied.snapshot.number, policy_in(applied.resources)
    try:
        proposal = propose_tightening(home)
    except (NothingToTighten, GeeError):
        proposal = propose_rollback(home, number, policy=in_force)
    if not same_policy(policy_in(proposal.fleet.resources), pinned_policy(home)):
        result.warn(
            "part of the pinned policy is not in force until the branch is applied", "see `gee policy show`"
        )
    return proposal


@host_operation
def release_hold(home: Home, actor: Actor) -> bool:
    """Let the next round apply the branch in spite of a rollback. Returns whether a `sync` is running."""
    return release(home.path)


def _repo(url: str, ref: str | None) -> Repo:
    # Git runs in the mirror, where a relative path would mean something else.
    url = os.path.abspath(url) if os.path.exists(url) else url
    try:
        return Repo(url=url, ref=ref)
    except ValidationError as error:
        first = error.errors()[0]
        message, _, remedy = first["msg"].removeprefix("Value error, ").partition("\n")
        raise GeeError(f"{'URL' if first['loc'][0] == 'url' else '--ref'}: {message}", remedy) from None


def _diagnostics(error: GeeError | OSError) -> tuple[Diagnostic, ...]:
    return error.diagnostics if isinstance(error, GeeError) else (Diagnostic(str(error)),)
