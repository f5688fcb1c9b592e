"""A change to `notify` is wider when a Gee's results can go somewhere new."""

import pytest

from tests.support.project import gee, resource


def fleet(channels, delivery, event="result"):
    """`channels` is like "a:finance b:", for two secrets of which the second has no channel."""
    pairs = (entry.split(":") for entry in channels.split())
    notify = [
        {"url": {"secret": secret}, "events": [event]} | ({"channel": channel} if channel else {})
        for secret, channel in pairs
    ]
    return [
        gee("ann", autonomous={"delivery_channels": [delivery]}),
        resource("Fleet", "acme", notify=notify),
    ]


@pytest.mark.parametrize(
    ("before", "after", "delivery", "verdict"),
    [
        ("a:finance", "a:", "file", "wider"),
        ("a:finance", "a:webhook", "webhook", "wider"),
        ("a:finance", "a:customers", "file", "wider"),
        ("a:finance b:customers", "a:customers b:finance", "file", "wider"),
        ("a:email", "a:letters", "file", "wider"),
        ("a:finance", "a:finance a:", "file", "wider"),
        ("a: b:finance", "a:finance b:finance", "file", "wider"),
        ("a:", "a:finance", "finance", "wider"),
        ("a:", "a:finance", "file", "narrower"),
        ("a:finance a:", "a:finance", "file", "narrower"),
        ("a:", "a: a:finance", "file", None),
        ("a:", "a:webhook", "webhook", None),
    ],
)
def test_a_change_of_channel(judge, before, after, delivery, verdict):
    found = judge(fleet(before, delivery), fleet(after, delivery)).get("ann")
    assert (found and found.verdict) == verdict


def test_a_channel_routes_only_results(judge):
    assert judge(fleet("a:finance", "file", "failure"), fleet("a:", "file", "failure")) == {}


def test_the_plan_names_both_channels(project):
    project.apply(*fleet("a:finance", "file"))
    project.declare(*fleet("a:", "file"))
    said = project.gee("diff", "--fail-on-widening").expect(3).out
    assert "+ notify a of results: channel finance -> no channel" in said and "Fleet/acme changed" in said
