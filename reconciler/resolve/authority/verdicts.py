"""The result of comparing two versions of a fleet. It is plain data, and cheap to import."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

from reconciler.text import one_or_many

Effect = Literal["wider", "narrower"]
Verdict = Literal["wider", "mixed", "new", "narrower", "removed", "same"]

WIDENING: tuple[Verdict, ...] = ("wider", "mixed", "new")
# Past this many, new Gees are recorded by name alone: `explain --at` has what each was given.
_MOST_GROUPS = 100


class Reason(NamedTuple):
    effect: Effect
    what: str
    why: str
    resource: str
    """Where the cause is written. The line is in the new version, unless the resource is gone."""
    file: str
    line: int


@dataclass(frozen=True)
class GeeAuthority:
    gee: str
    declared_as: str
    """The manifest's name, which its replicas share."""
    verdict: Verdict
    reasons: tuple[Reason, ...]
    spend_before: float | None
    """The most that it can spend in a day. None where it does not exist."""
    spend_after: float | None
    like: str | None = None
    """For a new replica: a Gee that was there before, and has the same authority."""
    team: str | None = None
    """The Team whose own widening this is: the Gee, and every edit behind its gains, are in its folder."""

    def as_json(self) -> dict[str, Any]:
        return (
            {
                "gee": self.gee,
                "verdict": self.verdict,
                "reasons": [reason._asdict() for reason in self.reasons],
                "max_usd_per_day": {"before": self.spend_before, "after": self.spend_after},
            }
            | ({"like": self.like} if self.like else {})
            | ({"team": self.team} if self.team else {})
        )


@dataclass(frozen=True)
class Authority:
    gees: tuple[GeeAuthority, ...] = ()
    """The Gees that the change touches, by name."""
    spend_before: float | None = None
    """The most that the whole fleet can spend in a day. None when nothing was compared."""
    spend_after: float | None = None
    fleet_wide: tuple[Reason, ...] = ()
    """Widenings that belong to no one Gee, so that naming Gees cannot allow them."""

    def widened(self, allowed: Iterable[str] = ()) -> list[str]:
        """The Gees that gain authority, but for those allowed to. A manifest's name covers its replicas.

        `team:NAME` allows the widenings that are that Team's own, and `team:*` those of every Team.
        """
        exempt = {name.removeprefix("Gee/") for name in one_or_many(allowed)}
        return [
            entry.gee
            for entry in self.gees
            if entry.verdict in WIDENING
            and exempt.isdisjoint((entry.gee, entry.declared_as))
            and not (entry.team and exempt & {f"team:{entry.team}", "team:*"})
        ]

    def as_json(self) -> list[dict[str, Any]]:
        return [entry.as_json() for entry in self.gees]

    def in_groups(self) -> list[tuple[str, list[str], list[tuple[str, str, str]]]]:
        """For a revision's record: each verdict and its reasons, with the Gees that share them."""
        alike: dict[tuple[str, tuple[tuple[str, str, str], ...]], list[str]] = {}
        if self.fleet_wide:
            alike["wider", tuple(reason[:3] for reason in self.fleet_wide)] = []
        for entry in sorted(self.gees, key=lambda entry: get_args(Verdict).index(entry.verdict)):
            unlisted = entry.verdict == "new" and len(alike) > _MOST_GROUPS
            reasons = () if unlisted else tuple(reason[:3] for reason in entry.reasons)
            if entry.verdict != "same":
                alike.setdefault((entry.verdict, reasons), []).append(entry.gee)
        return [(verdict, gees, list(reasons)) for (verdict, reasons), gees in alike.items()]

    def with_gees_from(self, other: "Authority", names: Iterable[str]) -> "Authority":
        """These Gees as `other` judged them. One that `other` does not list is left out."""
        taken = set(names)
        gees = [entry for entry in self.gees if entry.gee not in taken]
        gees += [entry for entry in other.gees if entry.gee in taken]
        return replace(self, gees=tuple(sorted(gees, key=lambda entry: entry.gee)))


NO_CHANGE = Authority()


def verdict_of(reasons: Iterable[Reason]) -> Verdict:
    effects = {reason.effect for reason in reasons}
    return "mixed" if len(effects) > 1 else effects.pop() if effects else "same"
