"""Waiting for a database that is briefly away. Only activations wait: a command says so at once."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import NamedTuple, ParamSpec, TypeVar

from sqlalchemy import exc

from reconciler.diagnostics import Unavailable

P = ParamSpec("P")
T = TypeVar("T")
_PAUSE_SECONDS = 0.25


class _Patience(NamedTuple):
    seconds: float
    over: threading.Event


_patience: ContextVar[_Patience | None] = ContextVar("patience", default=None)


@contextmanager
def waited_out(seconds: float, over: threading.Event) -> Iterator[None]:
    """Within it, this thread waits that long for each outage, or until `over` is set."""
    token = _patience.set(_Patience(seconds, over))
    try:
        yield
    finally:
        _patience.reset(token)


def same_patience() -> Callable[[], object]:
    """The `initializer` for a thread pool whose threads are to wait as this one does."""
    return partial(_patience.set, _patience.get())


def retried(function: Callable[P, T]) -> Callable[P, T]:
    """Call it again if an outage cuts it short. It may have committed, so a repeat must do no harm."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        patience, began = _patience.get(), time.monotonic()
        while True:
            try:
                return function(*args, **kwargs)
            except Unavailable as error:
                if not (patience and _may_pass(error.__cause__)):
                    raise
                if time.monotonic() - began > patience.seconds or patience.over.wait(_PAUSE_SECONDS):
                    raise

    return call


def _may_pass(cause: BaseException | None) -> bool:
    if not isinstance(cause, exc.DBAPIError):
        return isinstance(cause, exc.TimeoutError)
    if isinstance(cause.orig, sqlite3.Error):
        return getattr(cause.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    return cause.connection_invalidated or isinstance(cause, exc.OperationalError)
