"""Where things go in the console's two drawings: spend by day, and the fleet's structure."""

import math
from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from statistics import fmean
from typing import NamedTuple

from reconciler.resolve.structure import EVERY_GEE, Structure
from reconciler.resources.kinds import Key
from reconciler.text import count, shorten


class Bar(NamedTuple):
    day: date
    usd: float
    height: float
    """In percent of the chart's."""


class Chart(NamedTuple):
    bars: list[Bar]
    top_usd: float
    cap_usd: float | None
    cap_height: float | None
    """None if the cap is so far above the bars that it would flatten them."""


def chart(spend: Mapping[date, float], cap: float | None) -> Chart:
    highest = max(spend.values())
    in_view = cap is not None and 0 < cap <= 4 * highest
    top = _round_up(max(highest, cap if cap and in_view else 0) or 1)
    bars = [Bar(day, usd, round(100 * usd / top, 2)) for day, usd in spend.items()]
    return Chart(bars, top, cap, round(100 * cap / top, 2) if cap and in_view else None)


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1.2, 1.6, 2, 3, 4, 5, 6, 8, 10, 12) if step * unit > value)


_COLUMNS = ("Guardrail", "Endeavor", "Team", "Gee", "Trigger")
_PAGES = {"Endeavor": "/endeavors", "Team": "/teams", "Gee": "/gees"}
WIDTH, HEIGHT, _ACROSS, _DOWN, _TOP = 150, 30, 206, 42, 28
_MOST_IN_A_COLUMN = 20


class Box(NamedTuple):
    kind: str
    label: str
    title: str
    link: str | None
    x: int
    y: int


class Picture(NamedTuple):
    width: int
    height: int
    headings: list[tuple[str, int]]
    boxes: list[Box]
    lines: list[tuple[str, str]]
    """Each with the kind of the scope that it comes from, and its SVG path."""
    left_out: list[str]
    box_width: int = WIDTH
    box_height: int = HEIGHT


def picture(graph: Structure) -> Picture:
    """Scopes on the left lead to what they hold or bind. Gees that would be drawn alike are drawn once."""
    scopes: dict[Key, set[Key]] = defaultdict(set)
    for scope, member in graph.edges:
        scopes[member].add(scope)
    copies = _drawn_as_one(graph, scopes)
    columns = {kind: keys for kind in _COLUMNS if (keys := [key for key in copies if key.kind == kind])}
    rows = min(max(map(len, columns.values()), default=0), _MOST_IN_A_COLUMN)
    boxes: dict[Key, Box] = {}

    def beside_its_scopes(key: Key) -> tuple[bool, float, Key]:
        placed = [boxes[scope].y for scope in scopes[key] if scope in boxes]
        return not placed and bool(scopes[key]), fmean(placed) if placed else math.inf, key

    for number, keys in enumerate(columns.values()):
        shown = sorted(keys, key=beside_its_scopes)[:_MOST_IN_A_COLUMN]
        for row, key in enumerate(shown):
            y = _TOP + round((row + 0.5) * rows / len(shown) * _DOWN - _DOWN / 2)
            boxes[key] = _box(graph, key, copies[key], 1 + number * _ACROSS, y)
    return Picture(
        width=max(len(columns) - 1, 0) * _ACROSS + WIDTH + 2,
        height=_TOP + rows * _DOWN,
        headings=[(f"{kind}s", 1 + number * _ACROSS) for number, kind in enumerate(columns)],
        boxes=list(boxes.values()),
        lines=[
            (scope.kind, _line(boxes[scope], box))
            for key, box in boxes.items()
            for scope in sorted(scopes[key])
            if scope in boxes
        ],
        left_out=[
            count(missing, f"more {kind}")
            for kind, keys in columns.items()
            if (missing := sum(len(copies[key]) for key in keys if key not in boxes))
        ],
    )


def _drawn_as_one(graph: Structure, scopes: Mapping[Key, set[Key]]) -> dict[Key, list[Key]]:
    """Replicas always. In a large fleet, also any Gees that have the same scopes."""
    large = len({name for key, name in graph.nodes.items() if key.kind == "Gee"}) > _MOST_IN_A_COLUMN
    alike: dict[object, list[Key]] = defaultdict(list)
    for key, manifest in graph.nodes.items():
        if key.kind == "Gee" and key != EVERY_GEE:
            alike["" if large else manifest, frozenset(scopes.get(key, ()))].append(key)
        else:
            alike[key].append(key)
    return {min(keys): keys for keys in alike.values()}


def _box(graph: Structure, key: Key, copies: list[Key], x: int, y: int) -> Box:
    page, title = _PAGES.get(key.kind), key.name
    link = page and f"{page}/{key.name}"
    if key == EVERY_GEE:
        title, link = "every Gee", page
    elif len(copies) > 1 and len(manifests := {graph.nodes[copy] for copy in copies}) == 1:
        title, link = f"{min(manifests)} ×{len(copies)}", f"{page}?q={min(manifests)}"
    elif len(copies) > 1:
        title, link = count(len(copies), "Gee"), None
    return Box(key.kind, shorten(title, 19), title, link, x, y)


def _line(scope: Box, member: Box) -> str:
    start, end = (scope.x + WIDTH, member.x) if scope.x < member.x else (scope.x, member.x + WIDTH)
    middle, high, low = (start + end) // 2, scope.y + HEIGHT // 2, member.y + HEIGHT // 2
    return f"M{start} {high}C{middle} {high} {middle} {low} {end} {low}"
