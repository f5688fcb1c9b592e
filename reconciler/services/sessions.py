"""Chat sessions, and their continuity ledgers."""

import os
from pathlib import Path

from reconciler.actor import Actor
from reconciler.diagnostics import Conflict, GeeError
from reconciler.runtime.activation.admission import admit
from reconciler.runtime.activation.readiness import NotAdmitted, preflight
from reconciler.runtime.context.wake import Wake
from reconciler.runtime.features.sessions.session import DEFAULT, LEDGER, Session, existing, sessions_of
from reconciler.runtime.host import Host
from reconciler.services.home import Home
from reconciler.services.observer import Observer
from reconciler.services.runs import carry_out
from reconciler.services.views import Ledger, RunResult, SessionSummary, Turn
from reconciler.text import shorten


def chat(
    home: Home, actor: Actor, gee: str, message: str, session: str = DEFAULT, observer: Observer | None = None
) -> RunResult:
    """Say something. The activation goes on for as long as the observer's `listen` has more to say."""
    if not message.strip():
        raise GeeError("the message is empty")
    host = home.writer()
    try:
        ready = _ready(host, gee, session)
        ticket = admit(host, host.fleet(), ready.gee, Wake("chat", message.strip()))
    except NotAdmitted as refusal:
        raise Conflict(refusal.message, refusal.diagnostics[0].remedy) from None
    return carry_out(host, actor, ticket, observer, session)


def prepare_chat(home: Home, actor: Actor, gee: str, session: str = DEFAULT) -> list[Turn]:
    """The history. It raises, before anything is typed, for whatever would keep the Gee from answering."""
    return _turns(_ready(home.writer(), gee, session))


def _ready(host: Host, gee: str, name: str) -> Session:
    fleet = host.fleet()
    session = Session(fleet.gee(gee), name)
    preflight(host, fleet, session.gee)
    session.conversation()  # It raises if it is damaged.
    return session


def list_sessions(home: Home, actor: Actor, gee: str) -> list[SessionSummary]:
    """Those in which something was said, the latest first."""
    found = (
        SessionSummary(one.name, turns[-1].time, len(turns), shorten(turns[0].text, 60))
        for one in sessions_of(home.fleet().gee(gee))
        if (turns := one.history())
    )
    return sorted(found, key=lambda one: one.last, reverse=True)


def history(home: Home, actor: Actor, gee: str, session: str = DEFAULT) -> list[Turn]:
    return _turns(existing(home.fleet().gee(gee), session))


def _turns(session: Session) -> list[Turn]:
    return [Turn(turn.time, turn.speaker, turn.text) for turn in session.history()]


def ledger(home: Home, actor: Actor, gee: str, session: str = DEFAULT) -> Ledger:
    found = existing(home.fleet().gee(gee), session)
    return Ledger(found.name, gee, found.path(LEDGER), found.read(LEDGER))


def ledger_file(home: Home, actor: Actor, gee: str, session: str = DEFAULT, *, create: bool) -> Path:
    """For an editor. It is not read, so one that cannot be read can still be mended."""
    found = existing(home.fleet().gee(gee), session)
    if create and not os.path.lexists(found.path(LEDGER)):
        found.write(LEDGER, "")
    return found.path(LEDGER)
