"""Reserve the worst case of a call against every cap at once, then settle what it really cost."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.runtime.llm.messages import Request
from reconciler.runtime.llm.prices import US_ONLY, Model
from reconciler.runtime.state import activations, spend
from reconciler.runtime.state.activations import Lease
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.spend import MICRO, Cap
from reconciler.runtime.stops import AtLimit, Cancelled, OutOfBudget
from reconciler.text import count, dollars

# A shorter reply than this would be paid for and be of no use.
MIN_OUTPUT_TOKENS = 256


@dataclass(frozen=True)
class Account:
    """Who pays for a call, and what bounds it."""

    source: Source
    caps: tuple[Cap, ...]
    timezone: str
    max_calls: int | None = None
    lease: Lease | None = None
    groups: str = ""
    """The Gee's teams and endeavors, as a charge records them."""
    waits_for_room: bool = False
    """Whether a call waits for those in flight, rather than start with less room for its reply."""


class Reservation(NamedTuple):
    charge_id: int
    amount: int
    max_tokens: int
    geo: str


def reserve(
    connection: Connection, account: Account, model: Model, request: Request, purpose: str, now: datetime
) -> Reservation | None:
    """None means wait: calls in flight hold what this one needs, and most settle for far less."""
    _check_may_call(connection, account)
    since = {cap: cap.period_start(now, account.timezone) for cap in account.caps}
    ceiling = request.input_ceiling()
    geo = US_ONLY if spend.lately_in(connection, US_ONLY) else ""
    worst_case = cache(partial(model.worst_case, ceiling, geo=geo))
    least = worst_case(min(MIN_OUTPUT_TOKENS, request.max_tokens))
    left = {cap: cap.micros - spend.spent(connection, cap, since[cap]) for cap in account.caps}
    short = [cap for cap in account.caps if left[cap] < least]
    for cap in short:
        if left[cap] + spend.in_flight(connection, cap, since[cap]) < least:
            raise OutOfBudget(
                f"{cap.statement} of which {dollars(max(left[cap], 0) / MICRO)} is left; "
                f"the next call could cost {dollars(least / MICRO)}",
                cap,
                "raise that limit, which is less than this one call could cost" * (0 < cap.micros < least),
            )
    tight = (
        cap for cap in account.caps if account.waits_for_room and left[cap] < worst_case(request.max_tokens)
    )
    if short or any(spend.in_flight(connection, cap, since[cap]) for cap in tight):
        return None
    max_tokens = _affordable(worst_case, request.max_tokens, min(left.values()))
    amount = worst_case(max_tokens)
    source = account.source
    payer = {"activation_id": source.activation_id, "gee_uid": source.gee_uid, "gee_name": source.gee_name}
    payer["groups"] = account.groups
    charge_id = spend.reserve(
        connection, account.caps, amount, now, purpose=purpose, model=model.id, least=least, **payer
    )
    return Reservation(charge_id, amount, max_tokens, geo)


def _check_may_call(connection: Connection, account: Account) -> None:
    if account.lease and (by := activations.check(connection, account.lease).cancelled_by):
        raise Cancelled(f"cancelled by {by}")
    if account.max_calls is not None:
        calls, _ = spend.of_activation(connection, account.source.activation_id)
        if calls >= account.max_calls:
            raise AtLimit(f"max_api_calls_per_activation allows {count(account.max_calls, 'model call')}")


def _affordable(worst_case: Callable[[int], int], wanted: int, budget: int) -> int:
    return wanted if worst_case(wanted) <= budget else bisect_right(range(wanted), budget, key=worst_case) - 1
