"""Who is signed in, and ending their sessions."""

import logging
from collections import Counter

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.operations.access import find_scope, scope_of
from reconciler.server.answers import done, page
from reconciler.server.context import CurrentCaller, Typed, console_of
from reconciler.server.sessions import Session
from reconciler.text import count

log = logging.getLogger(__name__)
router = APIRouter()


def _person(session: Session) -> str:
    """A name can change between sign-ins, and `sub` cannot."""
    return session.actor.claims.subject if session.actor.claims else session.actor.name


@router.get("/sessions")
def sessions(request: Request, caller: CurrentCaller) -> Response:
    operating = find_scope(*caller, "operator")
    may_end = operating is not None and operating.is_whole
    shown = [
        known for known in console_of(request).sessions.current() if may_end or known.actor == caller.actor
    ]
    names = {_person(session): session.actor.name for session in shown}
    return page(request, "sessions.html", names=names, counts=Counter(map(_person, shown)), may_end=may_end)


@router.post("/sessions/end")
def end_sessions(request: Request, caller: CurrentCaller, person: Typed = "") -> Response:
    scope_of(*caller, "operator").check_whole("ending someone's sessions")
    ended = [session for session in console_of(request).sessions.current() if _person(session) == person]
    for session in ended:
        session.end()
        log.info("%s ended a session of %s", caller.actor.name, session.actor.name)
    return done(request, f"Ended {count(len(ended), 'session')}.", "/sessions")
