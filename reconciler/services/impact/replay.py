"""Replaying a period under two versions of the fleet. The difference between them is the change's impact."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.home.applied import AppliedFleet
from reconciler.home.store import Store
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet, successor
from reconciler.resolve.provenance import value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.guardrails import QUOTAS
from reconciler.runtime.clock import Clock, stamp, start_of_day, start_of_month
from reconciler.runtime.replay.calls import (
    ActivationReplay,
    Judge,
    Judges,
    Outcome,
    completed,
    parsed,
)
from reconciler.runtime.replay.limits import Bounds, LimitReplay
from reconciler.runtime.state import history, totals
from reconciler.runtime.state.totals import Window
from reconciler.services.arguments import Since, period_in_words, start_of
from reconciler.services.home import Home
from reconciler.services.impact.result import GeeImpact, Impact
from reconciler.text import count, listing

_EFFECTS: dict[tuple[Outcome, Outcome], str] = {
    ("allow", "deny"): "newly_denied",
    ("ask", "deny"): "newly_denied",
    ("allow", "ask"): "newly_asked",
    ("deny", "ask"): "newly_asked",
    ("deny", "allow"): "newly_allowed",
    ("ask", "allow"): "no_longer_asked",
}
# No record says what a change to these would have done.
_NOT_REPLAYED = (
    *(("model",), ("model_clamp",), ("repos",), ("credentials",), ("env",), ("triggers",)),
    ("guardrails", "protected_paths"),
    *(("guardrails", "resource_limits", name) for name in QUOTAS),
)


class _Versions(NamedTuple):
    before: EffectiveGee
    after: EffectiveGee | None


def impact(
    home: Home, actor: Actor, period: Since, after: ResolvedFleet, before: FleetView | None = None
) -> Impact:
    """Of going to `after` from `before`, which by default is the applied fleet."""
    since = start_of(period, Clock().now(), "--impact")
    assert since
    result = Impact(period_in_words(period, since))
    if before is None and not Store(home.path).current_number():
        return result
    host = home.reader()
    with host.database.snapshot() as connection:
        replay = _Replay(connection, host.fleet(), before or host.fleet().stored, after, since)
        replay.judge_calls(result)
        replay.apply_limits()
        result.gees = sorted(replay.impacts.values(), key=lambda one: one.gee)
        result.gaps = list(replay.gaps()) if result.gees else []
    return result


def _has_higher_limits(old: Bounds, new: Bounds) -> bool:
    caps = {key: micros for key, _, micros in new.caps}
    pairs = [*zip(old.limits, new.limits, strict=True), *((was, caps.get(key)) for key, _, was in old.caps)]
    return any(was is not None and (now is None or now > was) for was, now in pairs)


class _Replay:
    def __init__(
        self,
        connection: Connection,
        applied: AppliedFleet,
        before: FleetView,
        after: FleetView,
        since: datetime,
    ) -> None:
        self._connection, self._before, self._after, self._since = connection, before, after, since
        self._gees: dict[str, _Versions] = {}
        for name, uid in applied.gee_uids.items():
            ran = applied.stored.gees[name]
            old = successor(before, ran) or ran
            self._gees[uid] = _Versions(old, successor(after, old) or successor(after, ran))
        recorded = history.activations_since(connection, since)
        self._activations = {id: one for id, one in recorded.items() if one.gee_uid in self._gees}
        self.impacts: dict[str, GeeImpact] = {}
        for one in self._activations.values():
            if one.gee_uid not in self.impacts:
                old, new = self._gees[one.gee_uid]
                self.impacts[one.gee_uid] = GeeImpact((new or old).name)
            self.impacts[one.gee_uid].activations += 1
        self._guessed = 0
        self._were_stopped = {one.gee_uid for one in self._activations.values() if one.status == "stopped"}
        self._unseen_hosts: set[str] = set()
        self._ran_commands: set[str] = set()

    def judge_calls(self, result: Impact) -> None:
        differing = self._differing()
        going: dict[str, tuple[str, ActivationReplay, ActivationReplay]] = {}
        for activation, kind, text in history.trail_since(self._connection, self._since):
            if kind == "call" and activation in going:  # Nearly every entry, so it takes the shortest way.
                (uid, was, now), record = going[activation], parsed(text)
                self._guessed += not completed(record)
                if record["tool"] == "Bash":
                    self._ran_commands.add(uid)
                if (old := was.call(record)) != (new := now.call(record)):
                    self._count(uid, old, new, record["tool"])
            elif kind == "host" and activation in going:
                (uid, was, now), record = going[activation], parsed(text)
                self._count(uid, was.judge.host(record), now.judge.host(record), f"host {record['host']}")
            elif kind == "end":
                going.pop(activation, None)
            elif (past := self._activations.get(activation)) is None:
                continue
            elif past.gee_uid in differing:
                uid, record = past.gee_uid, parsed(text)
                self._unseen_hosts.update([] if record.get("hosts_recorded") else [uid])
                was, now = (ActivationReplay.started(one, record) for one in differing[uid])
                going.setdefault(activation, (uid, was, now))
            result.calls += kind in ("call", "host")

    def _differing(self) -> dict[str, tuple[Judge, Judge]]:
        """The Gees whose calls could get another verdict. No other's are parsed."""
        judges = Judges()
        pairs = {
            uid: (judges.of(old), judges.of(new))
            for uid, (old, new) in self._gees.items()
            if new and uid in self.impacts
        }
        return {uid: pair for uid, pair in pairs.items() if pair[0] is not pair[1]}

    def _count(self, uid: str, old: Outcome, new: Outcome, name: str) -> None:
        if effect := _EFFECTS.get((old, new)):
            self.impacts[uid].effects[effect][name] += 1

    def apply_limits(self) -> None:
        before = {uid: Bounds(old, uid) for uid, (old, _) in self._gees.items()}
        after = {uid: Bounds(new, uid) for uid, (_, new) in self._gees.items() if new}
        zones = self._before.settings.timezone, self._after.settings.timezone
        if zones[0] == zones[1] and all(
            uid in after and vars(one) == vars(after[uid]) for uid, one in before.items()
        ):
            return
        old, new = self._opened(before, zones[0]), self._opened(after, zones[1])
        for charge in history.charges_since(self._connection, self._since):
            old.charge(charge)
            new.charge(charge)
        old.finish()
        new.finish()
        for activation, limit in new.stopped.items():
            if activation not in old.stopped:
                self.impacts[self._activations[activation].gee_uid].effects["stopped"][limit] += 1

    def _opened(self, bounds: Mapping[str, Bounds], zone: str) -> LimitReplay:
        replay, since = LimitReplay(bounds, self._activations, zone), self._since
        starts = start_of_day(since, zone), start_of_month(since, zone)
        replay.open_at(
            since, *(totals.amount_by_gee(self._connection, Window(start, since)) for start in starts)
        )
        return replay

    def gaps(self) -> Iterator[str]:
        if (first := history.first_entry(self._connection)) and first > self._since:
            yield f"the records go back only to {stamp(first)}"
        if self._guessed:
            yield f"{count(self._guessed, 'call')} that an earlier gee recorded may be misjudged"
        if self._before.settings.models != self._after.settings.models:
            yield "the Fleet's `models` change, and costs are taken as they were recorded"
        names = defaultdict(list)
        for uid, (old, new) in self._gees.items():
            for gap in self._gaps_of(uid, old, new) if new and old != new else ():
                names[gap].append(new.name if new else "")
        yield from (gap.format(listing(sorted(gees), 5)) for gap, gees in names.items())

    def _gaps_of(self, uid: str, old: EffectiveGee, new: EffectiveGee) -> Iterator[str]:
        if uid not in self.impacts:
            yield "no activation is on record for {}"
            return
        if uid in self._were_stopped and _has_higher_limits(Bounds(old, uid), Bounds(new, uid)):
            yield "what {} would have gone on to do under higher limits, where it was stopped"
        network = [(one.guardrails.permissions.hosts, one.runtime.sandbox) for one in (old, new)]
        if uid in self._unseen_hosts and network[0] != network[1]:
            yield "the hosts that {} reached with no proxy were not recorded"
        most = [one.guardrails.resource_limits.max_files_written_per_activation for one in (old, new)]
        if uid in self._ran_commands and most[0] != most[1]:
            yield "the files that {} wrote through Bash are not wholly on record"
        if changed := [path[-1] for path in _NOT_REPLAYED if value_at(old, path) != value_at(new, path)]:
            yield f"the change to {', '.join(changed)} of {{}} cannot be replayed"
