"""The fleet's structure as cards: one for each team, with its Gees and what binds or wakes them.

Lines between boxes cannot be followed in a fleet of any size, so each relation is written beside its names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reconciler.operations.results import Page
from reconciler.resolve.structure import EVERY_GEE, Structure
from reconciler.resources.kinds import Key

_CARDS_ON_A_PAGE = 24


class Alike(NamedTuple):
    """Gees that have the same scopes, besides those of their team."""

    gees: list[tuple[str, int]]
    """Each manifest's name, with its number of replicas, or 0 if it has none."""
    guardrails: list[str]
    triggers: list[str]
    endeavors: list[str]
    other_teams: list[str]


class Card(NamedTuple):
    team: str
    """Empty for the Gees that are in none."""
    size: int
    endeavors: list[str]
    guardrails: list[str]
    """Those that bind the team, or one of its endeavors."""
    groups: list[Alike]


class Board(NamedTuple):
    bind_all: list[str]
    cards: Page[Card]
    unused: list[str]
    """The guardrails, Triggers and endeavors that reach nothing."""


def board(graph: Structure, text: str = "", page: int = 1) -> Board:
    """With `text`, only the Gees that have it in their name, or in that of a scope that reaches them."""
    above: dict[Key, list[Key]] = defaultdict(list)
    for scope, member in graph.edges:
        above[member].append(scope)
    wanted = text.strip().lower()

    def matches(key: Key) -> bool:
        return wanted in key.name.lower() or any(map(matches, above.get(key, ())))

    members: dict[str, list[Key]] = {
        key.name: [] for key in graph.nodes if key.kind == "Team" and matches(key)
    }
    every_gee_matches = matches(EVERY_GEE)
    for key in graph.nodes:
        if key.kind == "Gee" and key != EVERY_GEE and (every_gee_matches or matches(key)):
            for team in [scope.name for scope in above[key] if scope.kind == "Team"] or [""]:
                members.setdefault(team, []).append(key)

    def by_endeavor(team: str) -> tuple[bool, bool, list[str], str]:
        endeavors = _names(above[Key("Team", team)], "Endeavor")
        return not team, not endeavors, endeavors, team

    teams = Page.of(sorted(members, key=by_endeavor), page, _CARDS_ON_A_PAGE)
    used = {scope for scope, _ in graph.edges}
    unused = [str(key) for key in graph.nodes if key.kind not in ("Gee", "Team") and key not in used]
    cards = [_card(graph, above, team, members[team]) for team in teams.items]
    return Board(_names(above[EVERY_GEE], "Guardrail"), teams.with_items(cards), sorted(unused))


def _card(graph: Structure, above: dict[Key, list[Key]], team: str, gees: Sequence[Key]) -> Card:
    def guardrails_among(scopes: Sequence[Key]) -> list[str]:
        of_endeavors = (over for scope in scopes if scope.kind == "Endeavor" for over in above[scope])
        return _names([*scopes, *of_endeavors], "Guardrail")

    alike: dict[frozenset[Key], list[Key]] = defaultdict(list)
    for gee in gees:
        alike[frozenset(above[gee])].append(gee)
    groups = []
    for scopes, keys in alike.items():
        replicas = Counter(graph.nodes[key] for key in keys if graph.nodes[key] != key.name)
        singles = {key.name: 0 for key in keys if graph.nodes[key] == key.name}
        groups.append(
            Alike(
                gees=sorted({**singles, **replicas}.items()),
                guardrails=guardrails_among(list(scopes)),
                triggers=_names(scopes, "Trigger"),
                endeavors=_names(scopes, "Endeavor"),
                other_teams=[name for name in _names(scopes, "Team") if name != team],
            )
        )
    groups.sort(key=lambda group: (sum(map(len, group[1:])), group.gees))
    own = above[Key("Team", team)]
    return Card(team, len(gees), _names(own, "Endeavor"), guardrails_among(own), groups)


def _names(keys: Iterable[Key], kind: str) -> list[str]:
    return sorted({key.name for key in keys if key.kind == kind})
