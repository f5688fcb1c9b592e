"""Call rules with `during` and `repos`: when and where they hold, and how the review orders them."""

from datetime import datetime

import pytest
from pydantic import ValidationError

from reconciler.resolve.authority.compare import compare
from reconciler.resolve.call_rules import names_repo
from reconciler.resources.windows import Window, in_zone
from tests.support.fleets import resolved
from tests.support.project import gee

SHOP, DOCS = "https://example.com/acme/shop", "https://example.com/acme/docs"
WEEK = {"from": "2026-03-23", "until": "2026-03-29"}


@pytest.mark.parametrize(
    ("window", "outside", "inside"),
    [
        # Paris goes from UTC+1 to UTC+2 at 01:00 UTC on 29 March, and back on 25 October.
        (WEEK, "03-22T22:59 03-29T22:00", "03-22T23:00 03-29T21:59"),
        ({"from": "2026-03-29T02:30"}, "03-29T00:59", "03-29T01:00"),
        ({"until": "2026-03-29T02:30"}, "03-29T01:00", "03-29T00:59"),
        ({"from": "2026-10-25T02:30"}, "10-25T00:29", "10-25T00:30 10-25T01:10"),
        ({"until": "2026-10-25T02:30"}, "10-25T01:30", "10-25T00:45 10-25T01:29"),
        ({"hours": "9-17"}, "03-28T07:59 03-29T06:59 03-29T15:00", "03-28T08:00 03-29T07:00 03-28T15:59"),
        ({"days": ["sat", "sun"]}, "03-27T22:59 03-29T22:00", "03-27T23:00 03-29T21:59"),
        ({"days": "sun", "hours": "22:00-06:00"}, "03-22T03:00 03-23T05:00", "03-22T21:00 03-23T04:59"),
        ({**WEEK, "days": "mon"}, "03-24T12:00 03-30T12:00", "03-23T12:00"),
    ],
)
def test_it_goes_by_the_clock_on_the_wall(window, outside, inside):
    def holds(utc):
        moment = in_zone(datetime.fromisoformat(f"2026-{utc}Z"), "Europe/Paris")
        return Window.model_validate(window).holds_at(moment)

    assert all(map(holds, inside.split())) and not any(map(holds, outside.split()))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"days": "Fri - Monday"}, "days mon, fri, sat, sun"),
        ({"days": "sat, SUN"}, "days sat, sun"),
        ({"hours": "22-6"}, "hours 22:00-06:00"),
        ({"hours": "09:00-05:00"}, "hours 09:00-05:00"),
        (
            {"from": "2026-12-27", "until": "2026-12-28", "days": "mon"},
            "from 2026-12-27 until 2026-12-28 days mon",
        ),
        ({"days": ["tues", "mon\u2013wed"]}, "days mon, tue, wed"),
        ({"hours": " 9:30 \u2013 24 "}, "hours 09:30-24:00"),
        ({"from": "2026-12-21 9:00:00", "until": "2026-12-21"}, "from 2026-12-21T09:00 until 2026-12-21"),
    ],
)
def test_the_ways_to_write_it(typed, meant):
    assert str(Window.model_validate(typed)) == meant


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ({}, "names no time"),
        ({"hours": "9-5"}, "end it at 17:00 or at 05:00"),
        ({"hours": "12:00-1:30"}, "end it at 13:30 or at 01:30"),
        ({"from": "2026-12-21", "until": "2026-12-25", "days": "sat"}, "would never hold"),
        ({"from": "2026-12-21T17:00", "until": "2026-12-22T09:00", "hours": "9-17"}, "would never hold"),
        ({"from": "2026-12-21", "until": "2026-01-03"}, "ends before it begins"),
        ({"from": "21/12/2026"}, "not a date"),
        ({"from": "2026-12-21T09:00Z"}, "with no zone"),
        ({"until": "2026-02-30"}, "no such time"),
        ({"until": "9999-12-31"}, "leave it out"),
        ({"days": ["weekend"]}, "not a day"),
        ({"hours": "9am-5pm"}, "24-hour"),
        ({"hours": "09:00-09:00"}, "two different times"),
        ({"hours": "09:00-25:00"}, "not a range"),
    ],
)
def test_what_is_refused(typed, said):
    with pytest.raises(ValidationError, match=said):
        Window.model_validate(typed)


def test_a_repo_goes_by_any_of_its_names():
    for name in ("shop", "Acme/Shop", "acme/*", "shop.git", f"{SHOP}/", "git@example.com:acme/shop.git"):
        assert names_repo((name,), SHOP) and names_repo((name,), "ssh://git@example.com/acme/shop.git"), name
    for name in ("hop", "acme", "other/shop", "https://example.org/acme/shop"):
        assert not names_repo((name,), SHOP), name


def freeze(during=None, repos=(), tool="OpenPullRequest"):
    return {"deny": [tool], "repos": list(repos)} | ({"during": during} if during else {})


@pytest.mark.parametrize(
    ("tighter", "looser"),
    [
        ([freeze(WEEK)], []),
        ([freeze()], [freeze(WEEK)]),
        ([freeze(WEEK)], [freeze(WEEK | {"until": "2026-03-28"})]),
        ([freeze({"from": "2026-03-23"})], [freeze({"from": "2026-03-23T00:01"})]),
        ([freeze(WEEK)], [freeze(WEEK | {"days": "mon-fri"})]),
        ([freeze({"hours": "18-9"})], [freeze({"hours": "19-24"}), freeze({"hours": "0-9"})]),
        ([freeze()], [freeze({"until": "2026-03-22"}), freeze({"from": "2026-03-24"})]),
        ([freeze()], [freeze(repos=["shop", "docs"])]),
        ([freeze(repos=["acme/*"])], [freeze(repos=[SHOP])]),
        ([freeze(repos=["shop"])], [freeze(repos=["shpo"])]),
        ([freeze(repos=["elsewhere"], tool="*")], []),
        (
            [freeze(WEEK, ["shop", "docs"])],
            [freeze(WEEK, ["shop"]), freeze(WEEK | {"days": "mon"}, ["docs"])],
        ),
    ],
)
def test_holding_for_less_time_or_in_fewer_repos_is_wider(tighter, looser):
    assert (verdict(tighter, looser), verdict(looser, tighter)) == ("wider", "narrower")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([freeze({"days": "sat-sun"})], [freeze({"days": "sat"}), freeze({"days": "sun"})]),
        ([freeze(WEEK)], [freeze(WEEK | {"until": "2026-03-25"}), freeze(WEEK | {"from": "2026-03-26"})]),
        ([freeze(WEEK, ["shop", "docs"])], [freeze(WEEK, [SHOP]), freeze(WEEK, ["acme/docs"])]),
        ([freeze(), freeze(WEEK)], [freeze()]),
        ([freeze(WEEK, ["elsewhere"])], []),
    ],
)
def test_splitting_or_respelling_is_no_change(first, second):
    assert verdict(first, second) == verdict(second, first) == "same"


def test_a_moved_window_is_mixed_and_the_reason_shows_both():
    moved = entry([freeze(WEEK)], [freeze({"from": "2026-03-24", "until": "2026-03-30"})])
    assert moved.verdict == "mixed"
    assert moved.reasons[0].what == (
        "freed from the rule: deny OpenPullRequest from 2026-03-23 until 2026-03-29, "
        "which is now: deny OpenPullRequest from 2026-03-24 until 2026-03-30"
    )


def entry(*versions):
    spec = {"repos": [SHOP, DOCS], "autonomous": {"pr_workflow": "draft"}}
    fleets = (resolved([gee("ann", guardrails={"call_rules": rules}, **spec)]) for rules in versions)
    (found,) = compare(*fleets).gees
    return found


def verdict(before, after):
    return entry(before, after).verdict
