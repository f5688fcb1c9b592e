"""Finding Gees, teams and endeavors in the applied fleet, a page at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reconciler.diagnostics import NotFound
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_choice
from reconciler.operations.attention import CONCERNS, concerns
from reconciler.operations.home import Home
from reconciler.operations.results import Page, View
from reconciler.operations.status import GeeStatus, statuses
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.models import model_name
from reconciler.resources import specs
from reconciler.resources.guardrails import LADDERS
from reconciler.resources.kinds import Key
from reconciler.resources.labels import label_filter
from reconciler.runtime.clock import start_of_day
from reconciler.runtime.state import pauses, requests, totals
from reconciler.runtime.state.spend import MICRO


@dataclass(frozen=True)
class GeeSummary(View):
    name: str
    role: str
    description: str
    level: str
    model: str
    teams: list[str]
    endeavors: list[str]
    labels: dict[str, str]
    status: GeeStatus
    paused: bool
    """Its state says so only while it has no activation."""
    requested: str | None
    """The id of a run that has been asked for, and has not started."""


@dataclass(frozen=True)
class Group(View):
    """A team or an endeavor."""

    kind: str
    name: str
    description: str
    teams: list[str]
    gees: int
    today_usd: float
    """What its members of now have spent."""
    daily_cap_usd: float | None
    monthly_cap_usd: float | None


@dataclass(frozen=True)
class GeeSearch:
    text: str = ""
    """Words of its name, role or description, and labels as in `env=prod`."""
    concern: str = ""
    level: str = ""
    team: str = ""
    endeavor: str = ""


def search_gees(scope: Scope, search: GeeSearch, page: int = 1) -> Page[GeeSummary]:
    gees = scope.home.fleet().stored.gees
    names: Iterable[str] = gees if scope.names is None else sorted(scope.names)
    if search.concern:
        check_choice("state", search.concern, CONCERNS)
        names = sorted(concerns(scope)[search.concern])
    if search.level:
        check_choice("level", search.level, LADDERS["level"])
    if search.text or search.level or search.team or search.endeavor:
        matches = _matcher(search)
        names = [name for name in names if name in gees and matches(gees[name])]
    part = Page.of(list(names), page)
    return part.with_items(summaries(scope, part.items))


def _matcher(search: GeeSearch) -> Callable[[EffectiveGee], bool]:
    typed = search.text.split()
    labelled = label_filter(word for word in typed if "=" in word)
    words = [word.casefold() for word in typed if "=" not in word]

    def matches(gee: EffectiveGee) -> bool:
        if (search.team and search.team not in gee.teams) or (
            search.endeavor and search.endeavor not in gee.endeavors
        ):
            return False
        text = f"{gee.name} {gee.display_name or ''} {gee.role or ''} {gee.description or ''}".casefold()
        return (
            all(map(text.__contains__, words))
            and search.level in ("", gee.autonomous.level)
            and labelled(gee.labels)
        )

    return matches


def summary(scope: Scope, name: str) -> GeeSummary:
    return summaries(scope, [scope.gee(name).name])[0]


def summaries(scope: Scope, names: Iterable[str]) -> list[GeeSummary]:
    found, fleet = statuses(scope, names), scope.home.fleet()
    host = scope.home.reader()
    with host.database.read() as connection:
        known, requested = pauses.Pauses(connection, fleet, host.clock.now()), requests.runs(connection)
    return [
        GeeSummary(
            name=gee.name,
            role=gee.role or "",
            description=gee.description or "",
            level=gee.autonomous.level,
            model=model_name(gee),
            teams=list(gee.teams),
            endeavors=list(gee.endeavors),
            labels=gee.labels,
            status=status,
            paused=known.of(applied.uid) is not None,
            requested=requested[applied.uid].id if applied.uid in requested else None,
        )
        for status in found
        if (applied := fleet.gees.get(status.name)) and (gee := applied.spec)
    ]


def group_names(scope: Scope, kind: str) -> list[str]:
    """Of the teams or the endeavors that have a Gee which they may see."""
    members = scope.home.fleet().members
    keys = (key for key in members if key.kind == kind)
    return [key.name for key in keys if scope.uids is None or not scope.uids.isdisjoint(members[key])]


def search_groups(scope: Scope, kind: str, text: str = "", page: int = 1) -> Page[Group]:
    words = text.casefold().split()
    keys = [Key(kind, name) for name in group_names(scope, kind)]
    found = [
        key
        for key in keys
        if all(word in f"{key.name} {_spec(scope.home, key).description}".casefold() for word in words)
    ]
    part = Page.of(found, page)
    return part.with_items(_groups(scope, part.items))


def group(scope: Scope, key: Key) -> Group:
    if key.name not in group_names(scope, key.kind):
        raise NotFound(f"unknown {key.kind} '{key.name}'")
    return _groups(scope, [key])[0]


def _spec(home: Home, key: Key) -> specs.GroupSpec:
    """An endeavor that Gees join need not be declared."""
    fleet = home.fleet().stored
    return fleet.spec(key) if key in fleet.resources else specs.EndeavorSpec()


def _groups(scope: Scope, keys: list[Key]) -> list[Group]:
    home, host = scope.home, scope.home.reader()
    fleet, teams = host.fleet(), set(group_names(scope, "Team"))
    with host.database.read() as connection:
        spent = totals.amount_by_gee(
            connection, totals.Window(start_of_day(host.clock.now(), fleet.settings.timezone))
        )
    found = []
    for key in keys:
        spec, members = _spec(home, key), list(filter(scope.has_uid, fleet.members[key]))
        caps = spec.shared_max_cost_usd_per_day, spec.shared_max_cost_usd_per_month
        within = [name for name in getattr(spec, "teams", ()) if name in teams]
        today = sum(spent[uid] for uid in members) / MICRO
        found.append(Group(key.kind, key.name, spec.description, within, len(members), today, *caps))
    return found
