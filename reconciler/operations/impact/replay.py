"""Replaying a period under two versions of the fleet. The difference between them is the change's impact."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from reconciler.actor import Actor
from reconciler.home.applied import AppliedFleet
from reconciler.home.store import Store
from reconciler.operations.arguments import Since, period_in_words, start_of
from reconciler.operations.declaration import host_operation
from reconciler.operations.home import Home
from reconciler.operations.impact.result import GeeImpact, Impact
from reconciler.operations.impact.unknown import changed_fields, unknown_in_gee, unknown_in_shared
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet, successor
from reconciler.resolve.view import FleetView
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
from reconciler.runtime.replay.usage import is_on_other_port
from reconciler.runtime.state import history, totals
from reconciler.runtime.state.totals import Window
from reconciler.text import count, listing

_EFFECTS: dict[tuple[Outcome, Outcome], str] = {
    ("allow", "deny"): "newly_denied",
    ("ask", "deny"): "newly_denied",
    ("allow", "ask"): "newly_asked",
    ("deny", "ask"): "newly_asked",
    ("deny", "allow"): "newly_allowed",
    ("ask", "allow"): "no_longer_asked",
}


class _Unknown(NamedTuple):
    topics: tuple[str, ...]
    """For the headline."""
    sentence: str


_GEES = "<gees>"
_NOT_ON_RECORD = _Unknown(("Gees with no records",), f"no activation is on record for {_GEES}")
_NEW = _Unknown(("new Gees",), f"what {_GEES} would have done, being new")
_HIGHER_LIMITS = _Unknown(
    ("higher limits",), f"what {_GEES} would have gone on to do under higher limits, where it was stopped"
)
_UNSEEN_HOSTS = _Unknown(("hosts",), f"the hosts that {_GEES} reached with no proxy were not recorded")
_UNSEEN_FILES = _Unknown(
    ("max_files_written_per_activation",),
    f"the files that {_GEES} wrote through Bash are not wholly on record",
)
_OTHER_PORTS = _Unknown(("ports",), f"{_GEES} reached ports that a list of hosts leaves to GEE_PRIVATE_HOSTS")
_HIDDEN_FILES = _Unknown(
    ("rules on Read",), f"which files the searches and Git calls of {_GEES} would have shown"
)
# They go ahead, and leave out the files that a rule on Read covers.
_SHOWING_FILES = {"Grep", "Glob", "Git"}


class _Versions(NamedTuple):
    before: EffectiveGee
    after: EffectiveGee | None


@host_operation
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
        result.period = period_on_record(connection, period, since)
        replay = _Replay(connection, host.fleet(), before or host.fleet().stored, after, since)
        replay.judge_calls(result)
        replay.apply_limits()
        result.gees = sorted(replay.impacts.values(), key=lambda gee_impact: gee_impact.gee)
        if result.gees:
            replay.note_unknowns(result)
    return result


def period_on_record(connection: Connection, period: Since, since: datetime) -> str:
    """In words. It begins with the records, if they do not go back as far as was asked."""
    first = history.first_entry(connection)
    return period_in_words(first, first) if first and first > since else period_in_words(period, since)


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
        self._activations = {
            id: activation for id, activation in recorded.items() if activation.gee_uid in self._gees
        }
        self.impacts: dict[str, GeeImpact] = {}
        for activation in self._activations.values():
            if activation.gee_uid not in self.impacts:
                old, new = self._gees[activation.gee_uid]
                self.impacts[activation.gee_uid] = GeeImpact((new or old).name)
            self.impacts[activation.gee_uid].activations += 1
        self._guessed = 0
        self._were_stopped = {
            activation.gee_uid for activation in self._activations.values() if activation.status == "stopped"
        }
        self._unseen_hosts: set[str] = set()
        self._on_other_ports: set[str] = set()
        self._called: dict[str, set[str]] = defaultdict(set)

    def judge_calls(self, result: Impact) -> None:
        differing = self._differing()
        going: dict[str, tuple[str, ActivationReplay, ActivationReplay]] = {}
        for activation, kind, text, at in history.trail_since(self._connection, self._since):
            if kind == "call" and activation in going:  # Nearly every entry, so it takes the shortest way.
                (uid, was, now), record = going[activation], parsed(text)
                record["at"] = at
                self._guessed += not completed(record)
                self._called[uid].add(record["tool"])
                if (old := was.call(record)) != (new := now.call(record)):
                    self._count(uid, old, new, record["tool"])
            elif kind == "host" and activation in going:
                (uid, was, now), record = going[activation], parsed(text)
                self._count(uid, was.judge.host(record), now.judge.host(record), f"host {record['host']}")
                if is_on_other_port(record):
                    self._on_other_ports.add(uid)
            elif kind == "end":
                going.pop(activation, None)
            elif (past := self._activations.get(activation)) is None:
                continue
            elif past.gee_uid in differing:
                uid, record = past.gee_uid, parsed(text)
                self._unseen_hosts.update([] if record.get("hosts_recorded") else [uid])
                was, now = (ActivationReplay.started(version, record) for version in differing[uid])
                going.setdefault(activation, (uid, was, now))
            result.calls += kind in ("call", "host")

    def _differing(self) -> dict[str, tuple[Judge, Judge]]:
        """The Gees whose calls could get another verdict. No other's are parsed."""
        judges = Judges()
        pairs = {
            uid: (
                judges.of(old, self._before.settings.timezone),
                judges.of(new, self._after.settings.timezone),
            )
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
            uid in after and vars(gee) == vars(after[uid]) for uid, gee in before.items()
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

    def note_unknowns(self, result: Impact) -> None:
        if (first := history.first_entry(self._connection)) and first > self._since:
            result.gaps.append(f"the records go back only to {stamp(first)}")
        gees: dict[_Unknown, list[str]] = defaultdict(list)
        for unknown, name in self._unknown_of_gees():
            gees[unknown].append(name)
        unknowns = [
            (topics, sentence.replace(_GEES, listing(sorted(names), 5)))
            for (topics, sentence), names in gees.items()
        ]
        if shared := list(unknown_in_shared(self._before, self._after)):
            unknowns.append((tuple(shared), f"the change to {listing(shared, 10)} cannot be replayed"))
        if self._guessed:
            calls = f"{count(self._guessed, 'call')} that an earlier gee recorded"
            unknowns.append(((calls,), f"{calls} may be misjudged"))
        result.unknown = list(dict.fromkeys(topic for topics, _ in unknowns for topic in topics))
        result.gaps += [sentence for _, sentence in unknowns]

    def _unknown_of_gees(self) -> Iterator[tuple[_Unknown, str]]:
        on_record = {self._gees[uid].before.name: uid for uid in self.impacts}
        # With `--base`, the home may have Gees that the earlier commit lacks, and the other way round.
        pairs = {old.name: (old, new) for old, new in self._gees.values()}
        for name in self._before.gees.keys() - pairs.keys():
            pairs[name] = self._before.gees[name], successor(self._after, self._before.gees[name])
        for name, (old, new) in pairs.items():
            if name not in on_record:
                if new is None or any(changed_fields(old, new)):
                    yield _NOT_ON_RECORD, (new or old).name
            elif new:
                yield from ((unknown, new.name) for unknown in self._unknown_of(on_record[name], old, new))
        for name in self._after.gees.keys() - {new.name for _, new in pairs.values() if new}:
            yield _NEW, name

    def _unknown_of(self, uid: str, old: EffectiveGee, new: EffectiveGee) -> Iterator[_Unknown]:
        if fields := tuple(unknown_in_gee(old, new)):
            yield _Unknown(fields, f"the change to {', '.join(fields)} of {_GEES} cannot be replayed")
        if uid in self._were_stopped and _has_higher_limits(Bounds(old, uid), Bounds(new, uid)):
            yield _HIGHER_LIMITS
        network = [(gee.guardrails.permissions.hosts, gee.runtime.sandbox) for gee in (old, new)]
        if uid in self._unseen_hosts and network[0] != network[1]:
            yield _UNSEEN_HOSTS
        most = [gee.guardrails.resource_limits.max_files_written_per_activation for gee in (old, new)]
        if "Bash" in self._called[uid] and most[0] != most[1]:
            yield _UNSEEN_FILES
        if uid in self._on_other_ports and network[0][0].mode == "all" != network[1][0].mode:
            yield _OTHER_PORTS
        if self._called[uid] & _SHOWING_FILES and old.rules_on("Read") != new.rules_on("Read"):
            yield _HIDDEN_FILES
