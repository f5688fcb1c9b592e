"""What every route is given: the server's shared state, and who is asking."""

import secrets
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from fastapi import Depends, Form, Query, Request
from pydantic import AfterValidator

from reconciler.actor import Actor
from reconciler.operations.access import Scope, scope_of
from reconciler.operations.home import Home
from reconciler.server.sessions import Session, Sessions
from reconciler.server.settings import Settings
from reconciler.text import prose

API = "/api/v1"


@dataclass
class Console:
    home: Home
    settings: Settings
    sessions: Sessions = field(default_factory=Sessions)
    link_token: str = field(default_factory=secrets.token_urlsafe)
    """It signs in whoever started the server, unless there is an identity provider."""
    signing_key: str = field(default_factory=secrets.token_urlsafe)
    """For the cookie of a sign-in that is under way."""
    stopping: bool = False

    @property
    def sign_in_link(self) -> str | None:
        return None if self.settings.provider else f"{self.settings.url}/login?token={self.link_token}"


class Caller(NamedTuple):
    """The first two arguments of every operation, so a page writes `operation(*caller, ...)`."""

    home: Home
    actor: Actor

    @property
    def scope(self) -> Scope:
        """The Gees that they may see."""
        return scope_of(self.home, self.actor)


def console_of(request: Request) -> Console:
    console: Console = request.state.console
    return console


def session_of(request: Request) -> Session:
    """The guard has put it there. A bearer token gets one that lasts for this request."""
    session: Session = request.state.session
    return session


async def caller_of(request: Request) -> Caller:
    return Caller(console_of(request).home, session_of(request).actor)


CurrentCaller = Annotated[Caller, Depends(caller_of)]
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
EntryId = Annotated[int, Query(ge=0, le=2**62)]
Typed = Annotated[str, Form(), AfterValidator(prose)]
"""A field of a form. Browsers send CRLF for each line end."""
