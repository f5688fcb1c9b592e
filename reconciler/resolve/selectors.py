"""Which of many selectors match a Gee, without trying each on every Gee."""

from collections import defaultdict
from collections.abc import Mapping
from types import MappingProxyType

from reconciler.resolve.outline import AnyGee
from reconciler.resources.specs import Selector

_Fact = tuple[object, ...]


class Selectors:
    """Named selectors, indexed by each thing that is enough for a match.

    `owners` names the Team of each that is written in an owned folder. It matches only that folder's Gees.
    """

    def __init__(
        self, selectors: Mapping[str, Selector], owners: Mapping[str, str | None] = MappingProxyType({})
    ) -> None:
        self._names = list(selectors)
        self._indexes: dict[str | None, dict[_Fact, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._label_keys: set[tuple[str, ...]] = set()
        for position, (selector_name, selector) in enumerate(selectors.items()):
            index = self._indexes[owners.get(selector_name)]
            if isinstance(selector, str):
                index["all",].append(position)
                continue
            for field in ("gees", "teams", "endeavors"):
                for name in getattr(selector, field):
                    index[field, name].append(position)
            if selector.labels:
                self._label_keys.add(tuple(selector.labels))
                index["labels", *selector.labels.items()].append(position)

    def matching(self, gee: AnyGee) -> list[str]:
        """Their names, in the order given."""
        if not self._names:
            return []
        facts: list[_Fact] = [("all",), ("gees", gee.name), ("gees", gee.declared_as)]
        facts += [("teams", name) for name in gee.teams]
        facts += [("endeavors", name) for name in gee.endeavors]
        facts += [("labels", *((key, gee.labels.get(key)) for key in keys)) for keys in self._label_keys]
        indexes = [self._indexes[owner] for owner in {None, gee.owned_by} if owner in self._indexes]
        positions = {position for index in indexes for fact in facts for position in index.get(fact, ())}
        return [self._names[position] for position in sorted(positions)]


def selects(selector: Selector, gee: AnyGee) -> bool:
    return selector == "all" or bool(Selectors({"": selector}).matching(gee))
