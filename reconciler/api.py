"""gee from Python. Names outside this module may change between versions.

    from reconciler import api

    manifests = api.load("manifests/")
    plan = api.plan(manifests, prune=True)
    if not plan.authority.widened():
        api.apply(manifests, prune=True)

Whatever the user can put right is raised as a `GeeError`, whose `diagnostics` say where and what to do.
The runtime is imported by the functions that need it, so that importing this module stays quick.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Literal, ParamSpec, TypeVar

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, Diagnostic, Forbidden, GeeError, NotFound, Unavailable
from reconciler.locations import LOCK_TIMEOUT
from reconciler.manifest import load as reading
from reconciler.manifest.load import Manifests
from reconciler.operations.access import scope_of
from reconciler.operations.arguments import Since, check_choice
from reconciler.operations.declaration import Operation
from reconciler.operations.home import Home
from reconciler.operations.inspection import At, Graph, visible_fleet
from reconciler.operations.listing import Listing, ResourceQuery
from reconciler.operations.observer import Observer
from reconciler.operations.questions import AccessAnswer, Explanation, ToolHolders
from reconciler.operations.reconcile import policy as policies
from reconciler.operations.reconcile.apply import Applied, Checkout, Terms, WideningRefused
from reconciler.operations.reconcile.apply import apply as apply_request
from reconciler.operations.reconcile.planning import Request, diff
from reconciler.operations.results import Json
from reconciler.plan.checking import checked_fleet
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.resolve.policy import read_policy
from reconciler.resolve.view import FleetView
from reconciler.resources.schema import manifest_schema as schema

if TYPE_CHECKING:
    from reconciler import api_views as views
    from reconciler.authoring.proposals import Destination, Proposed
    from reconciler.operations.impact.result import Impact
    from reconciler.operations.sync.follower import Round

__all__ = [
    "Applied",
    "Conflict",
    "Diagnostic",
    "FleetView",
    "Forbidden",
    "GeeError",
    "Manifests",
    "NotFound",
    "Observer",
    "Plan",
    "Unavailable",
    "WideningRefused",
    "acknowledge",
    "activations",
    "add_memory",
    "add_objective_note",
    "answer",
    "applied",
    "apply",
    "approvals",
    "approve",
    "attention",
    "backup",
    "beliefs",
    "can_i",
    "cancel",
    "capture",
    "chat",
    "chat_history",
    "clear_policy",
    "create_objective",
    "daemon_status",
    "delete",
    "deny",
    "dismiss_message",
    "distill",
    "doctor",
    "draft_test",
    "dry_run",
    "explain",
    "export_identity",
    "flight",
    "forget_memories",
    "forget_memory",
    "get",
    "graph",
    "history",
    "identity",
    "identity_history",
    "impact",
    "keep_memory",
    "ledger",
    "list_reports",
    "load",
    "logs",
    "memories",
    "messages",
    "objectives",
    "outcomes",
    "pause",
    "plan",
    "policy",
    "purge",
    "rate",
    "read_report",
    "recording",
    "refresh_identity",
    "reset",
    "reset_beliefs",
    "resolve",
    "restore",
    "resume",
    "review",
    "rollback",
    "rollout_promote",
    "rollout_status",
    "rollout_undo",
    "run",
    "schema",
    "send_message",
    "sessions",
    "set_policy",
    "show",
    "status",
    "subconscious",
    "swarm",
    "sync",
    "test",
    "tick",
    "tighten",
    "trigger",
    "update_objective",
    "usage",
    "validate",
    "views",
    "who_can",
]

PathLike = str | os.PathLike[str]
P = ParamSpec("P")
T = TypeVar("T")
Paths = PathLike | Iterable[PathLike]


def load(*paths: PathLike, overlays: Paths = ()) -> Manifests:
    """Read files and folders, by default manifests/. Their errors are raised by whatever uses them."""
    return reading.load(_paths(paths), _paths(overlays))


def _paths(given: Paths) -> list[str]:
    """A single path is one, not its letters."""
    return [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def validate(manifests: Manifests, *, strict: bool = False) -> tuple[Diagnostic, ...]:
    """The warnings. Errors are raised, all at once."""
    return checked_fleet(manifests, strict).warnings


def resolve(manifests: Manifests, *, strict: bool = False) -> FleetView:
    """The fleet that the manifests make: `.gees[name]` has each Gee's effective values."""
    return checked_fleet(manifests, strict).fleet


def applied(home: PathLike | None = None, *, at: At = None) -> FleetView:
    """Now, or `at` a revision or a time."""
    with Home(home) as opened:
        return visible_fleet(scope_of(opened, Actor.local()), at)


def plan(
    manifests: Manifests,
    home: PathLike | None = None,
    *,
    prune: bool = False,
    strict: bool = False,
    adopt: bool = False,
    allow_mass_prune: bool = False,
    no_overlay: bool = False,
) -> Plan:
    """What `apply` would do. `.as_json()` is what `gee diff -o json` prints."""
    request = Request(manifests, prune, strict, Consent(adopt, allow_mass_prune), no_overlay=no_overlay)
    return _call(diff, home, request).plan


def apply(
    manifests: Manifests,
    home: PathLike | None = None,
    *,
    prune: bool = False,
    strict: bool = False,
    adopt: bool = False,
    allow_mass_prune: bool = False,
    repair_drift: bool = True,
    fail_on_widening: bool = False,
    allow_widening: Sequence[str] = (),
    lock_timeout: float = LOCK_TIMEOUT,
    commit: str | None = None,
    dry_run: bool = False,
    no_overlay: bool = False,
    keep_rollback: bool = False,
) -> Applied:
    """The result has the `.plan` and the `.revision`, which is None if nothing had to be written."""
    consent = Consent(adopt, allow_mass_prune, repair_drift)
    request = Request(manifests, prune, strict, consent, no_overlay=no_overlay, keep_rollback=keep_rollback)
    terms = Terms(dry_run, fail_on_widening, allow_widening, lock_timeout)
    return _call(apply_request, home, request, terms, Checkout(commit))


def _call(
    operation: Operation[P, T],
    home: PathLike | None,
    /,
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """As the owner of this process, with the home open for just this call."""
    with Home(home) as opened:
        return operation(opened, Actor.local(), *args, **kwargs)


def __getattr__(name: str) -> ModuleType:
    if name != "views":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return import_module("reconciler.api_views")


# Asking about `resolve(...)` or `applied(...)`. Each gives what its command prints with `-o json`.


def get(fleet: FleetView, kind: str, name: str | None = None, labels: Sequence[str] = ()) -> list[Json]:
    return list(Listing.of(fleet, ResourceQuery.parse(kind, name, labels)).as_json())


def explain(fleet: FleetView, gee: str) -> Json:
    return dict(Explanation.of(fleet, gee).as_json())


def can_i(
    fleet: FleetView,
    gee: str,
    tool: str | None = None,
    *,
    call: str | None = None,
    host: str | None = None,
    repo: str | None = None,
    at: Since = None,
) -> Json:
    return dict(AccessAnswer.of(fleet, gee, tool, call, host, repo, at).as_json())


def who_can(fleet: FleetView, tool: str, *, at: Since = None) -> list[Json]:
    return list(ToolHolders.of(fleet, tool, at).as_json())


def graph(fleet: FleetView, gees: Sequence[str] = ()) -> Json:
    return dict(Graph.of(fleet, gees).as_json())


# Changing a home, and its history


def rollback(
    revision: int | None = None,
    *,
    adopt: bool = False,
    dry_run: bool = False,
    fail_on_widening: bool = False,
    allow_widening: Sequence[str] = (),
    lock_timeout: float = LOCK_TIMEOUT,
    home: PathLike | None = None,
) -> Applied:
    """Apply an earlier revision again; by default, the last with another fleet."""
    from reconciler.operations.reconcile.history import rollback

    return _call(
        rollback, home, revision, Terms(dry_run, fail_on_widening, allow_widening, lock_timeout), adopt=adopt
    )


def delete(
    resources: Sequence[str],
    *,
    dry_run: bool = False,
    fail_on_widening: bool = False,
    allow_widening: Sequence[str] = (),
    lock_timeout: float = LOCK_TIMEOUT,
    home: PathLike | None = None,
) -> Applied:
    """Archive each KIND/NAME."""
    from reconciler.operations.reconcile.removal import delete

    return _call(delete, home, resources, Terms(dry_run, fail_on_widening, allow_widening, lock_timeout))


def purge(
    name: str, *, dry_run: bool = False, lock_timeout: float = LOCK_TIMEOUT, home: PathLike | None = None
) -> list[views.Archive]:
    """Erase an archive for good. It never asks."""
    from reconciler.operations.reconcile.removal import purge

    return _call(purge, home, name, Terms(dry_run, lock_timeout=lock_timeout))


def history(revision: int | None = None, *, home: PathLike | None = None) -> list[views.RevisionDetails]:
    """The revisions that are kept, oldest first, or just this one."""
    from reconciler.operations.reconcile.history import history

    return _call(history, home, revision)


def test(
    *names: str,
    files: Paths = (),
    overlays: Paths = (),
    gee: str | None = None,
    base: str | None = None,
    unreviewed: bool = False,
    recorded: int | None = None,
    max_cost: float = 5,
    jobs: int = 12,
    progress: Callable[[views.TestResult, int, int], None] | None = None,
    rerun_progress: Callable[[str, int, int], None] | None = None,
    home: PathLike | None = None,
) -> views.TestReport:
    """Run Tests with a real model. `progress` is given each result, how many are done, and of how many."""
    from reconciler.operations.testing.command import run_tests

    return _call(
        run_tests,
        home,
        names,
        _paths(files),
        _paths(overlays),
        gee=gee,
        base=base,
        unreviewed=unreviewed,
        recorded=recorded,
        max_cost=max_cost,
        jobs=jobs,
        progress=progress,
        rerun_progress=rerun_progress,
    )


def draft_test(activation: str, *, home: PathLike | None = None) -> views.DraftTest:
    from reconciler.operations.testing.drafting import draft_test

    return _call(draft_test, home, activation)


def list_reports(*, tail: int = 50, home: PathLike | None = None) -> list[views.ReportRow]:
    from reconciler.operations.testing.reports import list_reports

    return _call(list_reports, home, tail=tail)


def read_report(report: str, *, home: PathLike | None = None) -> views.TestReport:
    from reconciler.operations.testing.reports import read_report

    return _call(read_report, home, report)


def review(
    *paths: PathLike,
    base: str,
    head: str | None = None,
    overlays: Paths = (),
    strict: bool = False,
    allow_mass_prune: bool = False,
    policy: PathLike | None = None,
) -> Plan:
    """As `gee diff --base`, in the repository of the working directory. It uses no home."""
    from reconciler.operations.review.branches import review

    consent = Consent(mass_prune=allow_mass_prune)
    pinned = {} if policy is None else read_policy(os.fspath(policy))
    return review(
        _paths(paths), _paths(overlays), base=base, head=head, strict=strict, consent=consent, policy=pinned
    ).plan


def sync(
    url: PathLike | None = None,
    *,
    ref: str | None = None,
    paths: Paths = (),
    overlays: Paths = (),
    adopt: bool = False,
    allow_mass_prune: bool = False,
    fail_on_widening: bool | None = None,
    allow_widening: Sequence[str] = (),
    signers: PathLike | None = None,
    no_signers: bool = False,
    status_context: str | None = None,
    no_overlay: bool = False,
    release: bool = False,
    impact: str | None = None,
    test: int | None = None,
    test_max_cost: float = 5,
    lock_timeout: float = LOCK_TIMEOUT,
    home: PathLike | None = None,
) -> Round:
    """One round, as `gee sync --once`. What went wrong in it is in the result's `state` and `errors`."""
    from reconciler.operations.sync.follower import Target, following, release_hold

    if release:
        release_hold(Home(home), Actor.local())
    consent = Consent(adopt, allow_mass_prune)
    address, manifests = None if url is None else os.fspath(url), (_paths(paths), _paths(overlays))
    signers_file = None if signers is None else os.fspath(signers)
    target = Target(
        address,
        status_context,
        ref,
        *manifests,
        consent,
        impact,
        no_overlay,
        fail_on_widening,
        signers_file,
        no_signers,
        test,
        test_max_cost,
    )
    terms = Terms(allow_widening=allow_widening, lock_timeout=lock_timeout)
    with Home(home) as opened, following(opened, Actor.local(), target, terms) as follower:
        return follower.sync()


# Evidence, edits and the policy


def impact(
    manifests: Manifests, period: Since, *, prune: bool = False, home: PathLike | None = None
) -> Impact:
    """What applying them would have done to the activations of that period."""
    from reconciler.operations.impact.replay import impact

    return _call(impact, home, period, _call(diff, home, Request(manifests, prune)).fleet)


def tighten(
    gee: str | None = None,
    *,
    since: Since = "30d",
    to: Literal["show", "write", "pr"] = "show",
    paths: Paths = (),
    overlays: Paths = (),
    home: PathLike | None = None,
) -> Proposed:
    from reconciler.authoring.tighten import tighten

    return _call(tighten, home, gee, since, _destination(to, paths, overlays))


def capture(
    gee: str | None = None,
    *,
    to: Literal["show", "write", "pr"] = "write",
    paths: Paths = (),
    overlays: Paths = (),
    home: PathLike | None = None,
) -> Proposed:
    from reconciler.authoring.capture import capture

    return _call(capture, home, gee, _destination(to, paths, overlays))


def _destination(to: Literal["show", "write", "pr"], paths: Paths, overlays: Paths) -> Destination:
    from reconciler.authoring.proposals import Destination

    check_choice("destination", to, ("show", "write", "pr"))
    return Destination(to, _paths(paths), _paths(overlays))


def policy(*, home: PathLike | None = None) -> views.PinnedPolicy:
    return _call(policies.show_policy, home)


def set_policy(
    file: PathLike, *, lock_timeout: float = LOCK_TIMEOUT, home: PathLike | None = None
) -> views.PinnedPolicy:
    return _call(policies.set_policy, home, os.fspath(file), lock_timeout)


def clear_policy(*, lock_timeout: float = LOCK_TIMEOUT, home: PathLike | None = None) -> views.PinnedPolicy:
    return _call(policies.clear_policy, home, lock_timeout)


# Running Gees


def run(
    gee: str, message: str = "", *, observer: Observer | None = None, home: PathLike | None = None
) -> views.RunResult:
    """One activation, in this process. One that fails is a result, whose `check()` raises."""
    from reconciler.operations.runs import run

    return _call(run, home, gee, message, observer)


def flight(
    gee: str, name: str, mission: str, *, observer: Observer | None = None, home: PathLike | None = None
) -> views.RunResult:
    from reconciler.operations.runs import flight

    return _call(flight, home, gee, name, mission, observer)


def swarm(
    gee: str, name: str, mission: str, *, observer: Observer | None = None, home: PathLike | None = None
) -> views.RunResult:
    from reconciler.operations.runs import swarm

    return _call(swarm, home, gee, name, mission, observer)


def dry_run(
    gee: str, message: str = "", *, manifests: Manifests | None = None, home: PathLike | None = None
) -> views.RunPreview:
    from reconciler.operations.runs import dry_run

    return _call(dry_run, home, gee, message, manifests)


def chat(
    gee: str,
    message: str,
    *,
    session: str = "default",
    here: PathLike | None = None,
    observer: Observer | None = None,
    home: PathLike | None = None,
) -> views.RunResult:
    from reconciler.operations.sessions import chat

    return _call(chat, home, gee, message, session, observer, None if here is None else Path(here))


def tick(*, home: PathLike | None = None) -> views.Tick:
    """Run what is due, each Gee at most once."""
    from reconciler.daemon.tick import run_due

    return _call(run_due, home)


def approve(
    approval: str,
    *,
    everything: bool = False,
    resume: bool = True,
    observer: Observer | None = None,
    home: PathLike | None = None,
) -> views.Decided:
    """With `everything`, the rest of that activation too. With `resume`, it goes on, in a daemon or here."""
    from reconciler.operations import decisions

    decided = _call(decisions.approve, home, approval, everything=everything)
    return _call(decisions.resume_activation, home, decided, observer) if resume else decided


def answer(
    approval: str,
    text: str,
    *,
    resume: bool = True,
    observer: Observer | None = None,
    home: PathLike | None = None,
) -> views.Decided:
    from reconciler.operations import decisions

    decided = _call(decisions.answer, home, approval, text)
    return _call(decisions.resume_activation, home, decided, observer) if resume else decided


def deny(
    approval: str,
    reason: str = "",
    *,
    resume: bool = True,
    observer: Observer | None = None,
    home: PathLike | None = None,
) -> views.Decided:
    from reconciler.operations import decisions

    decided = _call(decisions.deny, home, approval, reason)
    return _call(decisions.resume_activation, home, decided, observer) if resume else decided


def cancel(
    gee: str, *, activation: str | None = None, home: PathLike | None = None
) -> list[views.Cancellation]:
    from reconciler.operations.runs import cancel

    return _call(cancel, home, gee, activation)


def attention(
    gee: str | None = None, *, everything: bool = False, home: PathLike | None = None
) -> list[views.Need]:
    from reconciler.operations.attention import list_needs

    return _call(list_needs, home, gee, everything=everything)


def acknowledge(need: str, *, home: PathLike | None = None) -> views.Need:
    from reconciler.operations.attention import acknowledge

    return _call(acknowledge, home, need)


def reset(gee: str, *, home: PathLike | None = None) -> list[views.Reset]:
    from reconciler.operations.runs import reset

    return _call(reset, home, gee)


def trigger(
    name: str, payload: str | bytes = "", *, key: str | None = None, home: PathLike | None = None
) -> views.Fired:
    """Give a Trigger with the event `webhook` one event."""
    from reconciler.operations.triggers import fire

    return _call(fire, home, name, payload, key)


def pause(
    gee: str | None = None,
    *,
    everyone: bool = False,
    team: str | None = None,
    until: Since = None,
    home: PathLike | None = None,
) -> views.PauseChange:
    from reconciler.operations.pauses import pause

    return _call(pause, home, gee, everyone=everyone, team=team, until=until)


def resume(
    gee: str | None = None, *, everyone: bool = False, team: str | None = None, home: PathLike | None = None
) -> views.PauseChange:
    from reconciler.operations.pauses import resume

    return _call(resume, home, gee, everyone=everyone, team=team)


# Watching


def status(gee: str | None = None, *, home: PathLike | None = None) -> views.FleetStatus:
    from reconciler.operations.status import fleet_status

    return _call(fleet_status, home, gee)


def daemon_status(*, home: PathLike | None = None) -> views.DaemonStatus:
    from reconciler.daemon.status import daemon_status

    return _call(daemon_status, home)


def logs(
    gee: str | None = None,
    *,
    since: Since = None,
    tail: int | None = None,
    activation: str | None = None,
    home: PathLike | None = None,
) -> list[views.LogEntry]:
    from reconciler.operations.audit import logs

    return _call(logs, home, gee, since=since, tail=tail, activation=activation)


def activations(
    gee: str | None = None,
    *,
    since: Since = None,
    status: str | None = None,
    tail: int | None = None,
    home: PathLike | None = None,
) -> list[views.Activation]:
    from reconciler.operations.activations import list_activations

    return _call(list_activations, home, gee, since=since, status=status, tail=tail)


def show(activation: str, *, home: PathLike | None = None) -> views.Transcript:
    from reconciler.operations.activations import transcript

    return _call(transcript, home, activation)


def usage(
    gee: str | None = None,
    *,
    since: Since = None,
    until: Since = None,
    month: str | None = None,
    by: str = "gee",
    home: PathLike | None = None,
) -> views.Usage:
    """`month` is YYYY-MM, or empty for this one."""
    from reconciler.operations.usage import usage

    return _call(usage, home, gee, since=since, until=until, month=month, by=by)


def outcomes(
    gee: str | None = None, *, since: Since = None, by: str = "gee", home: PathLike | None = None
) -> views.Outcomes:
    """`by` is gee, team, version, model or repo."""
    from reconciler.operations.outcomes import list_outcomes

    return _call(list_outcomes, home, gee, since=since, by=by)


def rate(activation: str, rating: str, *, note: str = "", home: PathLike | None = None) -> views.Rating:
    """`rating` is good or bad."""
    from reconciler.operations.outcomes import rate

    return _call(rate, home, activation, rating, note=note)


def rollout_status(gee: str | None = None, *, home: PathLike | None = None) -> list[views.RolloutStatus]:
    from reconciler.operations.rollouts import rollout_status

    return _call(rollout_status, home, gee)


def rollout_promote(
    gee: str, *, version: int | None = None, state: str | None = None, home: PathLike | None = None
) -> views.RolloutStatus:
    from reconciler.operations.rollouts import promote

    return _call(promote, home, gee, version, state)


def rollout_undo(
    gee: str, *, version: int | None = None, state: str | None = None, home: PathLike | None = None
) -> views.RolloutStatus:
    from reconciler.operations.rollouts import undo

    return _call(undo, home, gee, version, state)


def approvals(*, everything: bool = False, home: PathLike | None = None) -> list[views.Approval]:
    from reconciler.operations.approvals import list_approvals

    return _call(list_approvals, home, everything=everything)


def doctor(*, online: bool = False, home: PathLike | None = None) -> list[views.Finding]:
    from reconciler.operations.doctor import doctor

    return _call(doctor, home, online)


def backup(
    file: PathLike, *, lock_timeout: float = LOCK_TIMEOUT, home: PathLike | None = None
) -> views.BackedUp:
    from reconciler.operations.backups import backup

    return _call(backup, home, file, lock_timeout)


def restore(
    file: PathLike | None = None,
    *,
    empty: bool = False,
    lock_timeout: float = LOCK_TIMEOUT,
    home: PathLike | None = None,
) -> views.Restored:
    from reconciler.operations.backups import restore

    return _call(restore, home, file, empty=empty, lock_timeout=lock_timeout)


# Objectives and messages


def objectives(
    *,
    status: str | None = None,
    gee: str | None = None,
    parent: str | None = None,
    home: PathLike | None = None,
) -> list[views.Objective]:
    from reconciler.operations.objectives import list_objectives

    return _call(list_objectives, home, status=status, gee=gee, parent=parent)


def create_objective(
    title: str,
    *,
    description: str = "",
    priority: str = "medium",
    assign: Sequence[str] = (),
    claim: str = "all",
    home: PathLike | None = None,
) -> views.Objective:
    from reconciler.operations.objectives import create

    return _call(create, home, title, description=description, priority=priority, assign=assign, claim=claim)


def update_objective(
    name: str,
    *,
    status: str | None = None,
    priority: str | None = None,
    assign: Sequence[str] = (),
    home: PathLike | None = None,
) -> views.Objective:
    from reconciler.operations.objectives import update

    return _call(update, home, name, status=status, priority=priority, assign=assign)


def add_objective_note(name: str, text: str, *, home: PathLike | None = None) -> views.Objective:
    from reconciler.operations.objectives import add_note

    return _call(add_note, home, name, text)


def messages(gee: str | None = None, *, tail: int = 50, home: PathLike | None = None) -> views.Messages:
    from reconciler.operations.messages import list_messages

    return _call(list_messages, home, gee, tail=tail)


def send_message(
    text: str, *, to: str = "", type: str = "message", home: PathLike | None = None
) -> views.Sent:
    from reconciler.operations.messages import send

    return _call(send, home, text, to=to, type=type)


def dismiss_message(gee: str, message: str, *, home: PathLike | None = None) -> views.Dismissed:
    from reconciler.operations.messages import dismiss

    return _call(dismiss, home, gee, message)


# What a Gee keeps


def sessions(gee: str, *, home: PathLike | None = None) -> list[views.SessionSummary]:
    from reconciler.operations.sessions import list_sessions

    return _call(list_sessions, home, gee)


def chat_history(gee: str, session: str = "default", *, home: PathLike | None = None) -> list[views.Turn]:
    from reconciler.operations.sessions import history

    return _call(history, home, gee, session)


def ledger(gee: str, session: str = "default", *, home: PathLike | None = None) -> views.Ledger:
    from reconciler.operations.sessions import ledger

    return _call(ledger, home, gee, session)


def recording(activation: str, *, home: PathLike | None = None) -> views.Recording:
    from reconciler.operations.activations import recording

    return _call(recording, home, activation)


def memories(
    gee: str | None = None, *, tail: int = 50, held: bool = False, home: PathLike | None = None
) -> list[views.Memory]:
    from reconciler.operations.memories import list_memories

    return _call(list_memories, home, gee, tail=tail, held=held)


def add_memory(
    text: str, *, gee: str | None = None, category: str = "note", home: PathLike | None = None
) -> views.MemoryAdded:
    from reconciler.operations.memories import add

    return _call(add, home, text, gee=gee, category=category)


def keep_memory(memory: int, *, home: PathLike | None = None) -> views.Memory:
    from reconciler.operations.memories import keep

    return _call(keep, home, memory)


def forget_memories(activation: str, *, home: PathLike | None = None) -> list[views.MemoryForgotten]:
    from reconciler.operations.memories import forget_activation

    return _call(forget_activation, home, activation)


def forget_memory(memory: int, *, home: PathLike | None = None) -> views.MemoryForgotten:
    from reconciler.operations.memories import forget

    return _call(forget, home, memory)


def identity(gee: str, *, at: int | None = None, home: PathLike | None = None) -> views.Identity:
    from reconciler.operations.identity import show

    return _call(show, home, gee, at=at)


def identity_history(gee: str, *, home: PathLike | None = None) -> list[views.IdentitySnapshot]:
    from reconciler.operations.identity import history

    return _call(history, home, gee)


def export_identity(gee: str, *, home: PathLike | None = None) -> views.IdentityExport:
    from reconciler.operations.identity import export

    return _call(export, home, gee)


def refresh_identity(gee: str, *, home: PathLike | None = None) -> views.Identity:
    from reconciler.operations.identity import refresh

    return _call(refresh, home, gee)


def beliefs(gee: str, *, home: PathLike | None = None) -> views.Beliefs:
    from reconciler.operations.identity import beliefs

    return _call(beliefs, home, gee)


def subconscious(gee: str, *, home: PathLike | None = None) -> views.Subconscious:
    from reconciler.operations.identity import read_subconscious

    return _call(read_subconscious, home, gee)


def distill(gee: str, *, home: PathLike | None = None) -> views.Document:
    from reconciler.operations.identity import distill

    return _call(distill, home, gee)


def reset_beliefs(
    gee: str | None = None, *, everyone: bool = False, home: PathLike | None = None
) -> list[views.BeliefsReset]:
    from reconciler.operations.identity import reset_beliefs

    return _call(reset_beliefs, home, gee, everyone=everyone)
