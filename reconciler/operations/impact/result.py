"""The result of a replay, and its wording. It holds counts and names, and never a call's input."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from reconciler.markdown import code_span
from reconciler.text import count, listing, shorten

EFFECTS = {
    "newly_denied": "denied",
    "newly_asked": "needs approval",
    "stopped": "stopped",
    "newly_allowed": "now allowed",
    "no_longer_asked": "no more approval",
}
_MOST_NAMES, _MOST_GAPS = 6, 10
# In bytes. With the verdicts of a review, it must stay within the size of a comment.
_ROOM = 6000


@dataclass
class GeeImpact:
    gee: str
    activations: int = 0
    effects: dict[str, Counter[str]] = field(default_factory=lambda: {name: Counter() for name in EFFECTS})
    """For each of EFFECTS: how often each tool, host or limit was concerned."""

    def total(self, effect: str) -> int:
        return self.effects[effect].total()

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        for effect, names in self.effects.items():
            if names:
                yield effect, [f"{shorten(name, 100)} ×{times:,}" for name, times in names.most_common()]


@dataclass
class Impact:
    period: str
    """As a sentence ends with it."""
    gees: list[GeeImpact] = field(default_factory=list)
    """Each that has an activation on record."""
    calls: int = 0
    gaps: list[str] = field(default_factory=list)
    """What there was no record of, in sentences."""
    unknown: list[str] = field(default_factory=list)
    """The parts of the change that could not be judged, in a word or two each."""

    @property
    def affected(self) -> list[GeeImpact]:
        return [gee for gee in self.gees if any(gee.effects.values())]

    @property
    def breaks_anything(self) -> bool:
        return any(
            gee.total(effect) for gee in self.gees for effect in ("newly_denied", "newly_asked", "stopped")
        )

    @property
    def headline(self) -> str:
        if not self.gees:
            return f"There is no record of any activation {self.period}, so the impact is unknown"
        forms = {
            "newly_denied": ("denied {} by {}", "call"),
            "newly_asked": ("held {} by {} for approval", "call"),
            "stopped": ("stopped {} of {}", "activation"),
            "newly_allowed": ("allowed {} by {}", "denied call"),
            "no_longer_asked": ("spared {} by {} an approval", "call"),
        }
        parts = []
        for effect, (form, noun) in forms.items():
            if totals := [total for gee in self.gees if (total := gee.total(effect))]:
                parts.append(form.format(count(sum(totals), noun), count(len(totals), "Gee")))
        unknown = f"The impact is unknown for {listing(self.unknown, _MOST_NAMES)}"
        if not parts and self.unknown:
            return f"{unknown}. No call or limit on record {self.period} gets another verdict"
        if not parts:
            return f"This would have changed nothing that is on record {self.period}"
        effects = f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
        return f"This would have {effects} {self.period}" + (f". {unknown}" if self.unknown else "")

    @property
    def basis(self) -> str:
        activations = count(sum(gee.activations for gee in self.gees), "activation")
        return f"Replayed {count(self.calls, 'call')} in {activations} of {count(len(self.gees), 'Gee')}."

    def as_json(self) -> dict[str, Any]:
        counted = ("newly_denied", "newly_asked", "newly_allowed", "stopped")
        return {
            "impact": [
                {
                    "gee": gee.gee,
                    "activations": gee.activations,
                    **{name: gee.total(name) for name in counted},
                }
                for gee in self.gees
            ],
            "impact_details": {
                "summary": self.headline,
                "calls": self.calls,
                "gees": {gee.gee: gee.effects for gee in self.affected},
                "unknown": self.gaps,
            },
        }

    def as_markdown(self) -> str:
        blocks, affected = [f"## {self.headline}"], self.affected
        rows = [
            f"- {code_span(gee.gee)}, {EFFECTS[effect]}: {listing(map(code_span, names), _MOST_NAMES)}"
            for gee in affected
            for effect, names in gee.rows()
        ]
        fitting = sum(size <= _ROOM for size in accumulate(len(row.encode()) for row in rows))
        if fitting < len(rows):
            rows[fitting:] = [f"- ... and {len(rows) - fitting:,} more, which `gee diff --impact` shows"]
        gaps = [f"> - Unknown: {code_span(gap)}" for gap in self.gaps[:_MOST_GAPS]]
        if len(self.gaps) > _MOST_GAPS:
            gaps.append(f"> - ... and {len(self.gaps) - _MOST_GAPS:,} more, which `gee diff --impact` shows")
        blocks += ["\n".join(rows), "\n".join(gaps), self.basis if self.gees else ""]
        return "\n\n".join(filter(None, blocks)) + "\n"
