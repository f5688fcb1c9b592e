"""The orders for what bounds spend from outside a Gee: pools, models and the budget's day."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from math import inf
from zoneinfo import ZoneInfo

from reconciler.resolve.authority.orders import Difference, Values, wider_if
from reconciler.resolve.authority.sides import Side
from reconciler.resolve.effective import FLEET_POOL
from reconciler.resolve.models import (
    DEFAULT_ENDPOINT,
    Endpoint,
    endpoint_of,
    fleet_prices,
    named_models,
    needed_models,
    usable_models,
)
from reconciler.resources.kinds import Key
from reconciler.resources.specs import ModelAlias, Price
from reconciler.text import dollars

_PUBLISHED = ModelAlias.model_construct()
_CLAMP = ("model_clamp",)


def pools(values: Values) -> Iterator[Difference]:
    (field,) = values.path
    period, days = ("daily", 1) if field == "pools" else ("monthly", 31)
    renamed = values.before.version.renamed
    old_names = {str(renamed.get(Key.parse(pool), pool)): pool for pool in values.old}
    for pool in sorted(old_names.keys() | values.new.keys()):
        old_name = old_names.get(pool, "")
        old, new = values.old.get(old_name, inf), values.new.get(pool, inf)
        if new < old or (new > old and _lets_more_be_spent(values, old_name, days)):
            step = values.step(
                *("no limit" if cap == inf else dollars(cap, exact=True) for cap in (old, new))
            )
            what = f"{period} pool of {'the fleet' if pool == FLEET_POOL else pool} {step}"
            yield Difference(wider_if(new > old), what, (field, pool), True, old_path=(field, old_name))


def _lets_more_be_spent(values: Values, pool: str, days: int) -> bool:
    """Not while their other limits keep its members within the cap that it had."""
    cap, version = values.old[pool], values.before.version
    lower = (other for other, other_cap in values.new.items() if other_cap <= cap)
    if any(all(other in gee.shared_in_a_day for gee in version.successors[pool]) for other in lower):
        return False
    return values.after.gee.daily_spend > 0 and version.reach(pool) * days > cap


def _offsets(zone: str) -> list[timedelta | None]:
    today = datetime.now(UTC)
    return [(today + timedelta(days)).astimezone(ZoneInfo(zone)).utcoffset() for days in range(-1, 366)]


@cache
def _same_clock(first: str, second: str) -> bool:
    return _offsets(first) == _offsets(second)


def budget_day(values: Values) -> Iterator[Difference]:
    """In another zone the day began at another time, so some of today's spend may stop counting."""
    if _same_clock(values.old, values.new):
        return
    moved = any(rule.during for rule in values.after.gee.guardrails.call_rules)
    effects = "today's budgets may start again" + (", and the times of its call rules move" if moved else "")
    what = f"budget day {values.step(values.old, values.new)} ({effects})"
    yield Difference("wider", what, values.path, in_fleet=True)


def models_of(side: Side) -> dict[str, tuple[str, ...]]:
    return usable_models(side.fleet.settings, side.gee)


def _endpoints(side: Side) -> dict[Endpoint, str]:
    """Each with one of the models that is there."""
    if side.blank:
        return {DEFAULT_ENDPOINT: ""}
    settings = side.fleet.settings
    return {endpoint_of(settings, name): name for name in needed_models(settings, side.gee)}


def _providers(values: Values) -> Iterator[Difference]:
    """All that a Gee reads goes to its models' servers, and so do their keys."""
    old, new = _endpoints(values.before), _endpoints(values.after)
    had = {} if values.before.blank else models_of(values.before)
    for endpoint, name in new.items():
        if endpoint in old:
            continue
        what = f"model {name} from {endpoint}"
        if name in had and (before := endpoint_of(values.before.fleet.settings, name)) != endpoint:
            fields = zip(("provider", "base_url", "api_key"), before, endpoint, strict=True)
            changed = next(field for field, was, now in fields if was != now)
            yield Difference("wider", what, (*values.path, name, changed), in_fleet=True)
        elif name in had and name not in named_models(values.after.gee):
            yield Difference("wider", what, ("runtime", "reflection"))
        elif name not in named_models(values.after.gee) and name == values.after.fleet.settings.side_model:
            yield Difference("wider", what, ("side_model",), in_fleet=True)
        else:
            yield Difference(
                "wider", what, _CLAMP if values.before.gee.model_clamp else models_of(values.after)[name]
            )


def _shown(price: Price | None) -> str:
    return f"{dollars(price.input, exact=True)}/{dollars(price.output, exact=True)}" if price else "published"


def models(values: Values) -> Iterator[Difference]:
    """Budgets count tokens at these prices, so a lower one buys more under the same cap."""
    if not (values.old or values.new):
        return
    yield from _providers(values)
    used_before = {} if values.before.blank else models_of(values.before)
    for name, named_at in sorted(models_of(values.after).items()):
        old, new = values.old.get(name, _PUBLISHED), values.new.get(name, _PUBLISHED)
        path = (*values.path, name)
        if name not in used_before:
            # Or else a price could be lowered while no one used it, and be taken up unseen later.
            if new.usd_per_mtok:
                what = f"model {name} at the Fleet's own price, {_shown(new.usd_per_mtok)} a million tokens"
                yield Difference("wider", what, _CLAMP if values.before.gee.model_clamp else named_at)
            continue
        if (old.id or name) != (new.id or name):
            what = f"model {name} is {old.id or name} -> {new.id or name}"
            yield Difference("wider", what, (*path, "id"), in_fleet=True)
        if (was := old.usd_per_mtok) != (now := new.usd_per_mtok):
            raised = was and now and now.input >= was.input and now.output >= was.output
            verb = "raised" if raised else "lowered" if was and now else "set" if now else "removed"
            what = f"price of {name} {verb}: {_shown(was)} -> {_shown(now)} a million tokens"
            yield Difference(wider_if(not raised), what, (*path, "usd_per_mtok"), in_fleet=True)
        yield from _under_other_names(values, name)


def _under_other_names(values: Values, name: str) -> Iterator[Difference]:
    """A model costs the highest price that the Fleet gives it under any name."""
    old, new = (fleet_prices(side.fleet.settings, name) for side in (values.before, values.after))
    for other in sorted(old.keys() - models_of(values.after).keys()):
        was = old[other]
        if not any(now.input >= was.input and now.output >= was.output for now in new.values()):
            what = (
                f"price of {name} lowered: it no longer costs {_shown(was)} a million tokens, as {other} did"
            )
            yield Difference("wider", what, (*values.path, other, "usd_per_mtok"), in_fleet=True)
