"""Which of many selectors match a Gee, without trying each on every Gee."""

from collections import defaultdict
from collections.abc import Mapping

from reconciler.resolve.outline import AnyGee
from reconciler.resources.specs import Selector


class Selectors:
    """Named selectors, indexed by each thing that is enough for a match."""

    def __init__(self, selectors: Mapping[str, Selector]) -> None:
        self._names = list(selectors)
        self._positions: dict[tuple[object, ...], list[int]] = defaultdict(list)
        self._label_keys: set[tuple[str, ...]] = set()
        for position, selector in enumerate(selectors.values()):
            if isinstance(selector, str):
                self._positions["all",].append(position)
                continue
            for field in ("gees", "teams", "endeavors"):
                for name in getattr(selector, field):
                    self._positions[field, name].append(position)
            if selector.labels:
                self._label_keys.add(tuple(selector.labels))
                self._positions["labels", *selector.labels.items()].append(position)

    def matching(self, gee: AnyGee) -> list[str]:
        """Their names, in the order given."""
        facts: list[tuple[object, ...]] = [("all",), ("gees", gee.name), ("gees", gee.declared_as)]
        facts += [("teams", name) for name in gee.teams]
        facts += [("endeavors", name) for name in gee.endeavors]
        facts += [("labels", *((key, gee.labels.get(key)) for key in keys)) for keys in self._label_keys]
        positions = {position for fact in facts for position in self._positions.get(fact, ())}
        return [self._names[position] for position in sorted(positions)]


def selects(selector: Selector, gee: AnyGee) -> bool:
    return selector == "all" or bool(Selectors({"": selector}).matching(gee))
