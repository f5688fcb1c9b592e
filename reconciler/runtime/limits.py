"""The limits that bind a Gee's activations, as the runtime reads them."""

import math
from typing import NamedTuple

from reconciler.home.applied import AppliedFleet, AppliedGee, Pool
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.models import model_name
from reconciler.runtime.llm.budget import Account
from reconciler.runtime.llm.prices import find_model
from reconciler.runtime.state.activations import Lease
from reconciler.runtime.state.events import Source
from reconciler.runtime.state.spend import Cap, spell_groups


class Limits(NamedTuple):
    """Under their names in manifests. None means no limit."""

    max_actions_per_activation: int
    max_api_calls_per_activation: int | None
    max_files_written_per_activation: int | None
    max_seconds_per_activation: int
    max_activations_per_hour: int
    max_cost_usd_per_activation: float
    max_cost_usd_per_day: float


def limits_of(gee: EffectiveGee) -> Limits:
    limits = gee.guardrails.resource_limits
    # Resolution always sets the last four. Were one missing, nothing would run.
    return Limits(
        gee.autonomous.max_actions_per_activation,
        limits.max_api_calls_per_activation,
        limits.max_files_written_per_activation,
        limits.max_seconds_per_activation or 0,
        limits.max_activations_per_hour or 0,
        limits.max_cost_usd_per_activation or 0,
        limits.max_cost_usd_per_day or 0,
    )


def budget_caps(fleet: AppliedFleet, gee: AppliedGee) -> tuple[Cap, ...]:
    """Those that outlast an activation: the Gee's own daily cap, then those of its pools."""
    return (own_cap(gee), *map(pool_cap, fleet.pools(gee)))


def own_cap(gee: AppliedGee) -> Cap:
    return Cap("gee", gee.uid, "max_cost_usd_per_day", limits_of(gee.spec).max_cost_usd_per_day)


def pool_cap(pool: Pool) -> Cap:
    return Cap("pool", pool.uid, pool.label, pool.cap, pool.members, pool.monthly)


def account_of(fleet: AppliedFleet, gee: AppliedGee, source: Source, lease: Lease | None = None) -> Account:
    limits = limits_of(gee.spec)
    own = Cap(
        "activation", source.activation_id, "max_cost_usd_per_activation", limits.max_cost_usd_per_activation
    )
    caps, groups = (own, *budget_caps(fleet, gee)), spell_groups(fleet.groups(gee))
    return Account(source, caps, fleet.settings.timezone, limits.max_api_calls_per_activation, lease, groups)


def spare_bytes(fleet: AppliedFleet, gee: AppliedGee) -> float:
    """How much input a quarter of its tightest cap is sure to pay for. More would crowd out the work."""
    micros = min(cap.micros for cap in account_of(fleet, gee, Source(gee.uid, gee.name, "", 0)).caps)
    sample = 100_000
    price = find_model(fleet.settings, model_name(gee.spec)).worst_case(sample, 0)
    return micros / 4 * sample / price if price else math.inf
