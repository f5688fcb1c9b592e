"""A Gee's heartbeat as a series of slots. Pure."""

from datetime import datetime, timedelta
from typing import NamedTuple

from reconciler.cron import latest_slot, next_slot
from reconciler.resolve.effective import EffectiveGee

# A slot that is this late when a scheduler first looks is on time still: `gee tick` runs only now and then.
GRACE = timedelta(minutes=5)


class Cron(NamedTuple):
    expression: str
    zone: str

    def after(self, served: datetime) -> datetime:
        return next_slot(self.expression, self.zone, served)

    def latest(self, served: datetime, now: datetime) -> datetime:
        return latest_slot(self.expression, self.zone, now)


class Interval(NamedTuple):
    """Counted from slot to slot, so neither a late start nor a long run shifts the later ones."""

    seconds: int

    def after(self, served: datetime) -> datetime:
        return served + timedelta(seconds=self.seconds)

    def latest(self, served: datetime, now: datetime) -> datetime:
        return now - (now - served) % timedelta(seconds=self.seconds)


Heartbeat = Cron | Interval


class Slots(NamedTuple):
    due: datetime | None = None
    """It stands for all earlier ones too."""
    coming: datetime | None = None
    """Set if none is due."""


def heartbeat_of(gee: EffectiveGee, fleet_zone: str) -> Heartbeat | None:
    autonomous = gee.autonomous
    if autonomous.level == "none":
        return None
    if autonomous.heartbeat_cron:
        return Cron(autonomous.heartbeat_cron, gee.runtime.timezone or fleet_zone)
    return Interval(autonomous.heartbeat_interval_seconds) if autonomous.heartbeat_interval_seconds else None


def slots(
    heartbeat: Heartbeat | None, served: datetime | None, now: datetime, watching_since: datetime | None
) -> Slots:
    """With `watching_since`, a slot that passed before then was missed, and is skipped."""
    if heartbeat is None:
        return Slots()
    if served is None:
        return Slots(due=now.replace(microsecond=0))
    if (coming := heartbeat.after(served)) > now:
        return Slots(coming=coming)
    latest = heartbeat.latest(served, now)
    if watching_since and latest < watching_since - GRACE:
        return Slots(coming=heartbeat.after(latest))
    return Slots(due=latest)
