from itertools import product
from random import Random

import pytest

from reconciler.resolve.authority.compare import compare
from reconciler.resolve.authority.spend import largest_total
from reconciler.resolve.authority.verdicts import NO_CHANGE
from tests.support.fleets import resolved
from tests.support.project import gee, limits, resource, team


def fleet(**spec):
    return resource("Fleet", "acme", **spec)


def priced(name, input, output, **alias):
    return fleet(models={name: {"usd_per_mtok": {"input": input, "output": output}, **alias}})


@pytest.mark.parametrize(
    ("before", "after", "verdict", "what"),
    [
        (
            priced("sonnet", 3, 15),
            priced("sonnet", 0, 15),
            "wider",
            "price of sonnet lowered: $3/$15 -> $0/$15",
        ),
        (priced("sonnet", 3, 15), priced("sonnet", 9, 14), "wider", "price of sonnet lowered"),
        (priced("sonnet", 3, 15), priced("sonnet", 4, 15), "narrower", "price of sonnet raised"),
        (fleet(), priced("haiku", 1, 5), "wider", "price of haiku set: published -> $1/$5"),
        (priced("sonnet", 3, 15), fleet(), "wider", "price of sonnet removed"),
        (
            priced("sonnet", 3, 15),
            priced("sonnet", 3, 15, id="opus"),
            "wider",
            "model sonnet is sonnet -> opus",
        ),
        (fleet(), fleet(timezone="Asia/Tokyo"), "wider", "budget day UTC -> Asia/Tokyo"),
        (fleet(shared_max_cost_usd_per_day=10), fleet(), "wider", "daily pool of the fleet $10 -> $200"),
    ],
)
def test_the_fleet_moves_what_a_cap_is_worth(judge, before, after, verdict, what):
    ann = judge([gee("ann"), before], [gee("ann"), after])["ann"]
    (reason,) = ann.reasons
    assert (ann.verdict, reason.why, reason.resource) == (verdict, "Fleet/acme changed", "Fleet/acme")
    assert reason.what.startswith(what)


def test_a_price_counts_only_for_gees_that_can_use_the_model(judge):
    gees = [
        gee("own", model="big"),
        gee("clamped", model_clamp="big"),
        gee("helped", supporting_agents=[{"name": "helper", "model": "big"}]),
        gee("other"),
    ]
    assert set(judge([*gees, priced("big", 9, 9)], [*gees, priced("big", 1, 1)])) == {
        "own",
        "clamped",
        "helped",
    }


def test_a_low_price_cannot_be_slipped_in_by_two_steps(judge):
    free = priced("cheap", 0, 0, id="opus")
    assert judge([gee("ann"), fleet()], [gee("ann"), free]) == {}
    ann = judge([gee("ann"), free], [gee("ann", model="cheap"), free])["ann"]
    assert (ann.verdict, ann.reasons[0].why) == ("wider", "its manifest changed")


def test_lifting_a_clamp_takes_up_the_price_that_it_hid(judge):
    free = priced("cheap", 0, 0, id="opus")
    ann = judge([gee("ann", model="cheap", model_clamp="haiku"), free], [gee("ann", model="cheap"), free])[
        "ann"
    ]
    assert (ann.verdict, ann.reasons[0].why) == ("wider", "its manifest changed")


@pytest.mark.parametrize(
    ("documents", "each", "total"),
    [
        ([gee("w", replicas=3)], 20, 60),
        ([gee("w", replicas=30)], 20, 200),
        (
            [
                gee(
                    "w",
                    replicas=1,
                    guardrails=limits(max_cost_usd_per_activation=0.1, max_activations_per_hour=2),
                )
            ],
            4.8,
            4.8,
        ),
        ([gee("w", replicas=2, guardrails=limits(max_activations_per_hour=0))], 0, 0),
        ([gee("w", replicas=3), gee("x"), team("t", gees=["w"], shared_max_cost_usd_per_day=7)], 7, 27),
        (
            [
                gee("w", replicas=4),
                team("t", gees=["w-1", "w-2"], shared_max_cost_usd_per_day=25),
                resource("Endeavor", "e", teams=["t"], gees=["w-3"], shared_max_cost_usd_per_day=50),
            ],
            20,
            65,
        ),
    ],
)
def test_worst_case_daily_spend(documents, each, total):
    authority = compare(None, resolved(documents))
    assert (authority.gees[0].spend_after, authority.spend_before, authority.spend_after) == (each, 0, total)


def test_untouched_gees_are_counted_but_never_read_from_the_old_fleet():
    read = []

    class Watched(dict):
        def __getitem__(self, name):
            read.append(name)
            return super().__getitem__(name)

    before = resolved([gee("ann"), gee("w", replicas=3)])
    after = resolved([gee("ann", guardrails=limits(max_cost_usd_per_day=50)), gee("w", replicas=3)])
    before.gees = Watched(before.gees)
    assert compare(before, after, touched=()) is NO_CHANGE
    authority = compare(before, after, touched=["ann"])
    assert (authority.widened(), authority.spend_before, authority.spend_after) == (["ann"], 80, 110)
    assert read == ["ann"]


def pool(name, cap, *members):
    return team(name, gees=list(members), shared_max_cost_usd_per_day=cap)


def test_a_gee_is_wider_exactly_when_the_pools_allow_a_new_way_to_spend():
    """With two families of disjoint pools, whole dollars are enough to try."""
    random, names = Random(2), "abcd"
    gees = [gee(name, guardrails=limits(max_cost_usd_per_day=2)) for name in names]

    def version():
        parts = [part for order in (names, random.sample(names, 4)) for part in (order[:2], order[2:])]
        caps = [(part, random.randrange(1, 7)) for part in parts]
        ways = (dict(zip(names, way, strict=True)) for way in product(range(3), repeat=4))
        allowed = {str(way) for way in ways if all(sum(map(way.get, part)) <= cap for part, cap in caps)}
        return resolved([*gees, *(pool(f"t{n}", cap, *part) for n, (part, cap) in enumerate(caps))]), allowed

    outcomes = set()
    for (before, could), (after, can) in product([version() for _ in range(14)], repeat=2):
        assert bool(compare(before, after).widened()) == bool(can - could)
        outcomes.add((can == could, can <= could))
    assert len(outcomes) == 3


def test_dropping_a_pool_that_straddles_another_never_lowers_the_total():
    caps = {"a": 10, "b": 10, "c": 20, "d": 18}
    gees = [gee(name, guardrails=limits(max_cost_usd_per_day=cap)) for name, cap in caps.items()]
    small, large = pool("small", 15, "a", "b"), pool("large", 45, "b", "c", "d")
    authority = compare(resolved([*gees, small, large]), resolved([*gees, small]))
    assert (authority.spend_before, authority.spend_after) == (53, 53)


@pytest.mark.parametrize(("ring", "least", "most"), [(3, 1.5, 1.5), (75, 37.5, 75)])
def test_a_ring_of_pools_is_exact_while_it_is_small_and_never_too_low(ring, least, most):
    """Each Gee is in two pools of $1, so the best that they can do is 50 cents each."""
    pools = [pool(f"t{n}", 1, f"w-{n + 1}", f"w-{(n + 1) % ring + 1}") for n in range(ring)]
    assert least <= compare(None, resolved([gee("w", replicas=ring), *pools])).spend_after <= most


def test_many_pools_that_nest_are_exact():
    pools = [pool(f"t{n}", 1, f"w-{n + 1}") for n in range(80)]
    documents = [gee("w", replicas=80), *pools, pool("some", 2, "w-1", "w-2", "w-3", "w-4", "w-5")]
    assert compare(None, resolved(documents)).spend_after == 77


def test_the_total_is_the_best_of_every_way_to_spend():
    """With two families of disjoint caps, some best way is in whole dollars, so trying them all finds it."""
    random = Random(1)
    for _ in range(60):
        amounts = [random.randrange(4) for _ in range(5)]
        families = (random.sample(range(5), 5) for _ in range(2))
        caps = [(part, random.randrange(6)) for order in families for part in (order[:2], order[2:])]
        ways = product(*(range(amount + 1) for amount in amounts))
        allowed = (way for way in ways if all(sum(way[n] for n in part) <= cap for part, cap in caps))
        assert largest_total(amounts, caps) == max(map(sum, allowed))
