"""Chat sessions, and their continuity ledgers."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, GeeError
from reconciler.git import run_git
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.observer import Observer
from reconciler.operations.results import View
from reconciler.operations.runs import RunResult, carry_out
from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.readiness import NotAdmitted, preflight
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.sessions.here import branch_of, working_in
from reconciler.runtime.features.sessions.session import DEFAULT, LEDGER, Session, existing, sessions_of
from reconciler.runtime.host import Host
from reconciler.runtime.rollouts.assigning import as_running
from reconciler.text import shorten


@dataclass(frozen=True)
class SessionSummary(View):
    name: str
    last: str
    turns: int
    opening: str


@dataclass(frozen=True)
class Turn(View):
    time: str
    speaker: Literal["person", "gee"]
    text: str


@dataclass(frozen=True)
class Ledger(View):
    name: str
    """The session's."""
    gee: str
    path: Path
    text: str


@host_operation
def chat(
    home: Home,
    actor: Actor,
    gee: str,
    message: str,
    session: str = DEFAULT,
    observer: Observer | None = None,
    here: Path | None = None,
) -> RunResult:
    """Say something. The activation goes on for as long as the observer's `listen` has more to say.

    With `here`, the Gee works in a copy of the repository that holds that folder.
    """
    if not message.strip():
        raise GeeError("the message is empty")
    host, repo = home.writer(), _repository(here, branch_of(gee, session))
    try:
        ready = _ready(host, gee, session, repo)
        ticket = admit(host, host.fleet(), ready.gee, Wake("chat", message.strip(), repo=repo))
    except NotAdmitted as refusal:
        raise Conflict(refusal.message, refusal.diagnostics[0].remedy) from None
    return carry_out(host, actor, ticket, observer, session)


@host_operation
def prepare_chat(
    home: Home, actor: Actor, gee: str, session: str = DEFAULT, here: Path | None = None
) -> list[Turn]:
    """The history. It raises, before anything is typed, for whatever would keep the Gee from answering."""
    return _turns(_ready(home.writer(), gee, session, _repository(here, branch_of(gee, session))))


def _repository(folder: Path | None, branch: str) -> str:
    if folder is None:
        return ""
    found = run_git(folder, "rev-parse", "--show-toplevel", "--verify", "HEAD", check=False)
    if found.status:
        raise GeeError(
            f"{folder} is in no git repository with a commit", "run it in one, or leave out --here"
        )
    if run_git(folder, "check-ref-format", f"refs/heads/{branch}", check=False).status:
        raise GeeError(f"git cannot name a branch {branch}", "choose another --session")
    return found.text.rpartition("\n")[0]


def _ready(host: Host, gee: str, name: str, repo: str) -> Session:
    fleet = host.fleet()
    session = Session(applied := fleet.gee(gee), name)
    fleet, applied = as_running(host, fleet, applied)
    preflight(host, fleet, replace(applied, spec=working_in(repo, applied.spec)) if repo else applied)
    session.conversation()  # It raises if it is damaged.
    return session


@host_operation
def list_sessions(home: Home, actor: Actor, gee: str) -> list[SessionSummary]:
    """Those in which something was said, the latest first."""
    found = (
        SessionSummary(session.name, turns[-1].time, len(turns), shorten(turns[0].text, 60))
        for session in sessions_of(home.fleet().gee(gee))
        if (turns := session.history())
    )
    return sorted(found, key=lambda session: session.last, reverse=True)


@host_operation
def history(home: Home, actor: Actor, gee: str, session: str = DEFAULT) -> list[Turn]:
    return _turns(existing(home.fleet().gee(gee), session))


def _turns(session: Session) -> list[Turn]:
    return [Turn(turn.time, turn.speaker, turn.text) for turn in session.history()]


@host_operation
def ledger(home: Home, actor: Actor, gee: str, session: str = DEFAULT) -> Ledger:
    found = existing(home.fleet().gee(gee), session)
    return Ledger(found.name, gee, found.path(LEDGER), found.read(LEDGER))


@host_operation
def ledger_file(home: Home, actor: Actor, gee: str, session: str = DEFAULT, *, create: bool) -> Path:
    """For an editor. It is not read, so one that cannot be read can still be mended."""
    found = existing(home.fleet().gee(gee), session)
    if create and not os.path.lexists(found.path(LEDGER)):
        found.write(LEDGER, "")
    return found.path(LEDGER)
