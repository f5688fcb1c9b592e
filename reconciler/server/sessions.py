"""Who is signed in. Sessions are kept in memory, so signing out or a restart really ends them."""

import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass, field

from reconciler.actor import Actor
from reconciler.server.submissions import Submissions

LIFETIME_SECONDS = 12 * 3600
_MOST_FOR_ONE_PERSON = 20


def same(given: str, expected: str) -> bool:
    return bool(expected) and hmac.compare_digest(
        given.encode(errors="replace"), expected.encode(errors="replace")
    )


@dataclass
class Session:
    actor: Actor
    csrf: str = field(default_factory=secrets.token_urlsafe)
    ends_at: float = field(default_factory=lambda: time.time() + LIFETIME_SECONDS)
    notice: str = ""
    """What the next page says of the last action."""
    submissions: Submissions = field(default_factory=Submissions)

    @property
    def is_over(self) -> bool:
        return time.time() >= self.ends_at

    def end(self) -> None:
        self.ends_at = 0


class Sessions:
    """Use it only on the event loop."""

    def __init__(self) -> None:
        self._by_digest: dict[bytes, Session] = {}

    def begin(self, actor: Actor, replacing: Session | None = None) -> str:
        """Returns the value for the cookie. The forms in that person's other tabs go on working."""
        session = Session(actor)
        if replacing:
            replacing.end()
            if replacing.actor == actor:
                session.csrf, session.submissions = replacing.csrf, replacing.submissions
        own = [
            known
            for known in self._by_digest.values()
            if known.actor.name == actor.name and not known.is_over
        ]
        for oldest in own[: 1 - _MOST_FOR_ONE_PERSON]:
            oldest.end()
        self._by_digest = {digest: known for digest, known in self._by_digest.items() if not known.is_over}
        cookie = secrets.token_urlsafe()
        self._by_digest[_digest(cookie)] = session
        return cookie

    def current(self) -> list[Session]:
        """This one may be called from any thread."""
        return [session for session in self._by_digest.copy().values() if not session.is_over]

    def find(self, cookie: str) -> Session | None:
        session = self._by_digest.get(_digest(cookie))
        return None if session is None or session.is_over else session


def _digest(cookie: str) -> bytes:
    return hashlib.sha256(cookie.encode(errors="replace")).digest()
