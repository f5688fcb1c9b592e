"""Notes on a change: what makes a Gee do more, or reach more, inside the same fence."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile

from reconciler.cron import for_croniter
from reconciler.diagnostics import Diagnostic, Location, in_reading_order
from reconciler.resolve.authority.fields import differences
from reconciler.resolve.authority.money import models_of
from reconciler.resolve.authority.sides import Side, Version
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.outline import AnyGee
from reconciler.resolve.provenance import LADDER_PATHS, Path, SpecLocation, value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.gee import DEFAULT_MODEL, Autonomous
from reconciler.resources.kinds import Key
from reconciler.text import listing, shorten

_SECONDS_A_YEAR = 364 * 24 * 3600
_CHEAPEST_FIRST = ("haiku", "sonnet", "opus")
# What one Gee could use by getting another to do the work.
_POWERS = (
    ("guardrails", "permissions", "tools"),
    ("guardrails", "permissions", "hosts"),
    ("guardrails", "call_rules"),
    ("credentials",),
    ("repos",),
    ("forge",),
    ("mcp_servers",),
    *LADDER_PATHS.values(),
)


def change_notes(
    before: FleetView, after: FleetView, moved: Mapping[Key, Key], touched: Collection[str]
) -> tuple[Diagnostic, ...]:
    """`moved` and `touched` are as for `compare`."""
    old, new = Version(before, moved), Version(after, {now: was for was, now in moved.items()})
    earlier = dict(after.outlines)
    alike: dict[str, list[tuple[Side, Path]]] = defaultdict(list)
    for name in sorted(after.gees.keys() & touched):
        if was := before.gees.get(new.other_key(Key("Gee", name)).name):
            earlier[name], now = was, Side(new, after.gees[name])
            for what, path in _busier(Side(old, was), now):
                alike[what].append((now, path))
        else:
            del earlier[name]
    notes = [
        _note(f"{listing(side.gee.name for side, _ in gees)}: {what}", _place(*gees[0]))
        for what, gees in alike.items()
    ]
    return in_reading_order([*notes, *_busier_fleet(new, before), *_new_company(old, new, earlier)])


def _note(message: str, place: Location | None, remedy: str = "") -> Diagnostic:
    return Diagnostic(message, remedy, place, "note")


def _place(side: Side, path: Path) -> Location:
    return (side.provenance.of(path) or [SpecLocation(side.provenance.key, path)])[0].location(side.fleet)


@cache
def _slots_a_year(cron: str | None) -> int:
    from croniter import croniter

    if cron is None:
        return 0
    cron = for_croniter(cron)
    minutes, hours, *_ = croniter(cron).expanded
    a_day = (60 if minutes == ["*"] else len(minutes)) * (24 if hours == ["*"] else len(hours))
    # 364 days hold each day of the week equally often, so moving to another is no change.
    start, end = datetime(2000, 12, 31, 12, tzinfo=UTC), datetime(2001, 12, 31, tzinfo=UTC)
    days = croniter(f"0 0 {cron.split(maxsplit=2)[2]}", start).all_next(datetime)
    return a_day * max(1, sum(1 for _ in takewhile(lambda day: day < end, days)))


def _heartbeat(autonomous: Autonomous) -> tuple[float, str]:
    """How often in a year, and in words."""
    if cron := autonomous.heartbeat_cron:
        return _slots_a_year(cron), f"'{cron}'"
    seconds = autonomous.heartbeat_interval_seconds
    return (_SECONDS_A_YEAR / seconds, f"every {seconds:,}s") if seconds else (0, "none")


def _rank(side: Side, model: str) -> int | None:
    alias = side.fleet.settings.models.get(model)
    name = (alias and alias.id) or model
    return next((rank for rank, family in enumerate(_CHEAPEST_FIRST) if family in name), None)


def _busier(before: Side, after: Side) -> Iterator[tuple[str, Path]]:
    was, now = before.gee, after.gee
    (old_rate, old_beat), (rate, beat) = _heartbeat(was.autonomous), _heartbeat(now.autonomous)
    if rate > old_rate:
        field = "heartbeat_cron" if now.autonomous.heartbeat_cron else "heartbeat_interval_seconds"
        yield f"the heartbeat comes more often, {old_beat} -> {beat}", ("autonomous", field)
    if was.autonomous.worker_mode and not now.autonomous.worker_mode:
        yield (
            "worker_mode is off, so it calls the model with no objective open",
            ("autonomous", "worker_mode"),
        )
    if now.is_prime and not was.is_prime:
        yield "it becomes prime, and gets every unaddressed message", ("is_prime",)
    if {*(was.rules or "").splitlines()} - {*(now.rules or "").splitlines(), ""}:
        yield "some of its `rules` are gone or reworded", ("rules",)
    yield from _dearer_models(before, after)


def _dearer_models(before: Side, after: Side) -> Iterator[tuple[str, Path]]:
    old_main, main = (side.gee.model_clamp or side.gee.model or DEFAULT_MODEL for side in (before, after))
    old_rank, had = _rank(before, old_main), models_of(before)
    for model, path in models_of(after).items():
        rank = _rank(after, model)
        if rank is not None and old_rank is not None and rank <= old_rank:
            continue
        if model == main != old_main:
            yield f"its model may cost more, {old_main} -> {main}", path
        elif model not in had:
            whose = "a supporting agent's" if path[0] == "supporting_agents" else "its side"
            yield f"{whose} model may cost more, {model}", path


def _busier_fleet(new: Version, before: FleetView) -> Iterator[Diagnostic]:
    after = new.fleet
    was, now = (fleet.settings.max_concurrent_activations for fleet in (before, after))
    if now > was:
        place = after.fleet_key and SpecLocation(after.fleet_key, ("max_concurrent_activations",)).location(
            after
        )
        yield _note(f"more Gees may run at once, {was:,} -> {now:,}", place)
    for name, objective in after.objectives.items():
        key = Key("Objective", name)
        old = before.objectives.get(new.other_key(key).name)
        if old and not objective.closed and _slots_a_year(objective.schedule) > _slots_a_year(old.schedule):
            step = " -> ".join(
                f"'{version.schedule}'" if version.schedule else "never" for version in (old, objective)
            )
            yield _note(f"{key} reopens more often, {step}", SpecLocation(key, ("schedule",)).location(after))


def _company(fleet: FleetView, gee: AnyGee) -> list[Key]:
    objectives = fleet.open_objectives(gee) if fleet.objectives else ()
    return [*(Key("Team", name) for name in gee.teams), *(Key("Objective", name) for name in objectives)]


def _new_company(old: Version, new: Version, earlier: Mapping[str, AnyGee]) -> Iterator[Diagnostic]:
    """Members of a team broadcast to each other, and assignees read each other's notes."""
    members: dict[Key, list[str]] = defaultdict(list)
    joiners: dict[Key, list[str]] = defaultdict(list)
    gees = new.fleet.gees
    for name, gee in new.fleet.outlines.items():
        had = {*map(old.other_key, _company(old.fleet, earlier[name]))} if name in earlier else set()
        for group in _company(new.fleet, gee):
            members[group].append(name)
            if group not in had:
                joiners[group].append(name)
    for group, joined in joiners.items():
        names = set(joined)
        everyone = _by_powers(gees[name] for name in members[group])
        settled = _by_powers(gees[name] for name in members[group] if name not in names)
        for alike in _by_powers(gees[name] for name in joined):
            # Where both join, the weaker one's note says it all.
            pairs = [*((alike, other) for other in everyone), *((other, alike) for other in settled)]
            if found := next(filter(None, (_lends(new, weak, strong) for weak, strong in pairs)), None):
                side = Side(new, alike[0])
                place = (
                    _place(side, ("teams", group.name))
                    if group.kind == "Team"
                    else SpecLocation(group, ("assign",)).location(new.fleet)
                )
                remedy = "what one Gee writes there can steer another"
                yield _note(f"{group} now brings together {found}", place, remedy)


def _by_powers(gees: Iterable[EffectiveGee]) -> list[list[EffectiveGee]]:
    alike: dict[str, list[EffectiveGee]] = defaultdict(list)
    for gee in gees:
        alike[repr([value_at(gee, path) for path in _POWERS])].append(gee)
    return list(alike.values())


def _lends(version: Version, weak: list[EffectiveGee], strong: list[EffectiveGee]) -> str | None:
    found = differences(Side(version, weak[0]), Side(version, strong[0]), only=_POWERS)
    if gains := [shorten(difference.what, 60) for difference in found if difference.effect == "wider"]:
        weaker, stronger = (listing((gee.name for gee in gees), 3) for gees in (weak, strong))
        return f"{weaker} and the stronger {stronger}: {listing(gains, 3)}"
    return None
