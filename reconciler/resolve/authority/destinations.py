"""Where a Gee's results, and notices about it, are sent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reconciler.resolve.authority.orders import Difference, Values, wider_if
from reconciler.resolve.authority.sides import Side
from reconciler.resolve.selectors import selects
from reconciler.resources.specs import Notification
from reconciler.text import listing

# The channel that stands for the entries that have none.
_UNNAMED = "webhook"


def notify(values: Values) -> Iterator[Difference]:
    if values.before.blank:
        return
    old, new = _events(values.old, values.before), _events(values.new, values.after)
    for wider, these, those in ((True, new, old), (False, old, new)):
        for secret in sorted(these):
            if events := these[secret] - those.get(secret, set()):
                what = f"notify {secret} of {listing(sorted(events))}"
                yield Difference(wider_if(wider), what, values.path, in_fleet=True)
    yield from _rerouted(values)


def _events(entries: Sequence[Notification], side: Side) -> dict[str, set[str]]:
    """By each entry's secret. `sync` is about no one Gee."""
    found: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        selected = selects(entry.gees, side.gee)
        found[entry.url.secret] |= {event for event in entry.events if selected or event == "sync"}
    return found


def _channels(entries: Sequence[Notification], side: Side) -> dict[str, set[str]]:
    """By secret: the channels on which this Gee's results reach it."""
    found = defaultdict(set)
    for entry in entries:
        if "result" in entry.events and selects(entry.gees, side.gee):
            found[entry.url.secret].add(entry.channel or _UNNAMED)
    return found


def _rerouted(values: Values) -> Iterator[Difference]:
    """An address that got results before may now get those that were meant for another, or for none."""
    old, new = _channels(values.old, values.before), _channels(values.new, values.after)
    in_use = {entry.channel for entry in values.old} | {*values.after.gee.autonomous.delivery_channels}
    for secret in sorted(old.keys() & new.keys()):
        if old[secret] != new[secret]:
            gained = new[secret] - old[secret]
            # A fresh name for an address that took whatever named no channel sends it nothing new.
            only_named = _UNNAMED in old[secret] and gained.isdisjoint(in_use)
            if only_named and old[secret] < new[secret]:
                continue
            what = f"notify {secret} of results: {_named(old[secret])} -> {_named(new[secret])}"
            yield Difference(wider_if(bool(gained) and not only_named), what, values.path, in_fleet=True)


def _named(channels: set[str]) -> str:
    return listing("no channel" if name == _UNNAMED else f"channel {name}" for name in sorted(channels))
