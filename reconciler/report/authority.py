"""Who gains authority, and why: the block at the top of every plan."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from reconciler.report.lines import Line, Style
from reconciler.report.wording import plain_reason
from reconciler.resolve.authority.verdicts import Authority, GeeAuthority, Reason, Verdict
from reconciler.text import count, dollars, listing, shorten

_MARKS: dict[Verdict, tuple[str, Style]] = {
    "wider": ("!", "red"),
    "mixed": ("!", "red"),
    "new": ("+", "yellow"),
    "narrower": ("-", "green"),
    "removed": ("-", "green"),
    "same": ("=", "dim"),
}
_MOST_NEW_GROUPS = 20
_WIDEST_COLUMN = 44
LONGEST_LINE = 400
# Reasons that differ only in `item` share a line, which is spelt as beside the pattern.
_LISTS = {
    re.compile(r"repo (?P<base>\S*/)(?P<item>[\w.-]+)(?P<rest>( at \S+)?)"): "repos in {base}{rest}: {items}",
    re.compile(r"setup of (?P<base>\S*/)(?P<item>[\w.-]+)(?P<rest>: .*)"): "setup of {items} in {base}{rest}",
    re.compile(r"forge label (?P<item>[^,]+)"): "forge labels: {items}",
    re.compile(r"forge (?P<item>\w+)"): "forge: {items}",
}
# Well under LONGEST_LINE: a longer list goes on in another line, so that no item is ever cut off.
_LONGEST_LIST = 160

Placed = tuple[Reason, str]


class Group(NamedTuple):
    """Gees with the same change. Their reasons differ at most in where each is written."""

    gees: list[GeeAuthority]

    @property
    def verdict(self) -> Verdict:
        return self.gees[0].verdict

    @property
    def like(self) -> str | None:
        return self.gees[0].like

    @property
    def team(self) -> str | None:
        return self.gees[0].team

    def names(self) -> list[str]:
        return [change.gee for change in self.gees]

    def reasons(self) -> list[Placed]:
        """Each with its place. A new replica is like another Gee, so what it has is not listed again."""
        return [] if self.like else _as_lists(self._placed())

    def _placed(self) -> Iterator[Placed]:
        for alike in zip(*(change.reasons for change in self.gees), strict=True):
            first, *others = dict.fromkeys(f"{reason.file}:{reason.line}" for reason in alike)
            yield alike[0], first + (f" and {count(len(others), 'other place')}" if others else "")

    def spend(self) -> str:
        if self.verdict == "same":
            return ""
        first = self.gees[0]
        if len(amounts := {change.spend_after or 0 for change in self.gees}) > 1:
            return f"between {dollars(min(amounts))} and {dollars(max(amounts))} each, as before"
        return spend_step(first.spend_before, first.spend_after) + (" each" if len(self.gees) > 1 else "")


def _as_lists(reasons: Iterable[Placed]) -> list[Placed]:
    """Repos, labels and forge grants with one cause go on one line, where the first of them stood."""
    lines: list[Placed] = []
    growing: dict[object, tuple[int, list[str]]] = {}
    for reason, place in reasons:
        if match := next(filter(None, (pattern.fullmatch(reason.what) for pattern in _LISTS)), None):
            shared = match.groupdict()
            item = shared.pop("item")
            cause = reason.effect, reason.why, reason.resource, reason.file, match.re, *shared.values()
            index, items = growing.get(cause, (0, []))
            what = _LISTS[match.re].format(items=", ".join([*items, item]), **shared)
            if items and len(what) <= _LONGEST_LIST:
                items.append(item)
                top, top_place = min(lines[index], (reason, place), key=lambda placed: placed[0].line)
                lines[index] = top._replace(what=what), top_place
                continue
            growing[cause] = len(lines), [item]
        lines.append((reason._replace(what=plain_reason(reason.what)), place))
    return lines


def spend_step(before: float | None, after: float | None) -> str:
    if after is None:
        return f"{dollars(before or 0)} -> $0"
    old, new = dollars(before or 0, exact=True), dollars(after, exact=True)
    return new if before in (None, after) else f"{old} -> {new}"


def _natural(gee: GeeAuthority) -> tuple[str, int, str]:
    return gee.declared_as, len(gee.gee), gee.gee


def groups(authority: Authority) -> list[Group]:
    """What needs a reviewer's eye comes first."""
    alike: dict[object, Group] = {}
    for gee in sorted(authority.gees, key=_natural):
        reasons = tuple((reason.effect, reason.what, reason.why) for reason in gee.reasons)
        spend = None if gee.spend_before == gee.spend_after else (gee.spend_before, gee.spend_after)
        change = None if gee.verdict == "same" else (gee.verdict, reasons, spend, gee.like, gee.team)
        alike.setdefault(change, Group([])).gees.append(gee)
    return sorted(alike.values(), key=lambda group: get_args(Verdict).index(group.verdict))


def sign(reason: Reason) -> str:
    return "+" if reason.effect == "wider" else "-"


def _heading(verdict: Verdict, names: list[str]) -> Line:
    mark, style = _MARKS[verdict]
    return ["  ", (f"{mark} {verdict:<8}", style), " ", (listing(names), "bold")]


def _group_lines(group: Group) -> Iterator[Line]:
    yield _heading(group.verdict, group.names())
    if group.team:
        yield ["      ", (f"Team/{group.team}'s own, from its folder and within its bounds", "yellow")]
    if group.like:
        yield ["      ", (f"like {group.like}", "yellow")]
    reasons = group.reasons()
    width = max((len(r.what) for r, _ in reasons if len(r.what) <= _WIDEST_COLUMN), default=0)
    for reason, place in reasons:
        style: Style = "red" if reason.effect == "wider" else "green"
        what = f"{sign(reason)} {shorten(reason.what, LONGEST_LINE):<{width}}"
        yield ["      ", (what, style), f"   {reason.why} ", (f"({place})", "dim")]
    if spend := group.spend():
        yield [f"      worst-case daily spend {spend}"]


def authority_lines(authority: Authority) -> list[Line]:
    """Nothing when no one's authority is touched. Every widening of an existing Gee is spelled out."""
    if not (authority.gees or authority.fleet_wide):
        return []
    everything = groups(authority)
    new = [group for group in everything if group.verdict == "new"]
    unlisted = [name for group in new[_MOST_NEW_GROUPS:] for name in group.names()]
    skipped = {id(group) for group in new[_MOST_NEW_GROUPS:]}
    lines: list[Line] = [[("Authority", "bold")]]
    if authority.fleet_wide:
        lines.append(_heading("wider", ["the fleet"]))
    for reason in authority.fleet_wide:
        what = f"{sign(reason)} {shorten(reason.what, LONGEST_LINE)}"
        lines.append(
            ["      ", (what, "red"), f"   {reason.why} ", (f"({reason.file}:{reason.line})", "dim")]
        )
    if not authority.gees:
        return lines
    for group in everything:
        if id(group) not in skipped:
            lines += _group_lines(group)
        elif group is new[-1]:
            lines += [_heading("new", unlisted), [("      -o json lists what each of these gets", "dim")]]
    step = spend_step(authority.spend_before, authority.spend_after)
    return [*lines, [f"  The fleet's worst-case daily spend: {step}"]]
