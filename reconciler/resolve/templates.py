"""A Gee's own spec: its templates in order, then itself."""

from collections.abc import Mapping
from typing import Any

from reconciler.diagnostics import Diagnostic
from reconciler.manifest.limits import MAX_NESTING
from reconciler.manifest.load import Declared
from reconciler.manifest.merge import merge
from reconciler.resources.gee import GeeSpec
from reconciler.resources.kinds import Key


class Templates:
    def __init__(self, resources: Mapping[Key, Declared]) -> None:
        self.resources = resources
        self.problems: list[Diagnostic] = []
        self._expanded: dict[Key, tuple[dict[str, Any], tuple[str, ...]]] = {}
        self._depth: dict[Key, int] = {}

    def own_spec(self, key: Key) -> tuple[GeeSpec, tuple[str, ...]]:
        """The spec, and the templates behind it, weakest first."""
        spec = self.resources[key].resource.spec
        if not spec.extends:
            return spec, ()
        document, lineage = self._expand(key, ())
        return GeeSpec.model_validate(document["spec"]), lineage

    def check(self, template: Key) -> None:
        """Find cycles in a template that nothing extends."""
        self._expand(template, ())

    def _expand(self, key: Key, above: tuple[Key, ...]) -> tuple[dict[str, Any], tuple[str, ...]]:
        if key in self._expanded:
            return self._expanded[key]
        spec = self.resources[key].resource.spec
        document: dict[str, Any] = {}
        lineage: list[str] = []
        for name in spec.extends:
            parent = Key("GeeTemplate", name)
            if parent in self.resources and self._may_follow((*above, key), parent):
                inherited, ancestors = self._expand(parent, (*above, key))
                self._depth[key] = max(self._depth.get(key, 0), self._depth.get(parent, 0) + 1)
                document = merge(document, inherited)
                lineage += [*ancestors, name]
        document = merge(document, {"spec": spec.model_dump(mode="json", exclude_unset=True)})
        result = document, tuple(reversed(dict.fromkeys(reversed(lineage))))
        if key.kind == "GeeTemplate":
            self._expanded[key] = result
        return result

    def _may_follow(self, chain: tuple[Key, ...], parent: Key) -> bool:
        if parent in chain:
            cycle = " -> ".join(key.name for key in (*chain[chain.index(parent) :], parent))
            message, remedy = f"templates extend each other in a cycle: {cycle}", "remove one `extends`"
        elif len(chain) + self._depth.get(parent, 0) > MAX_NESTING:
            message, remedy = f"templates are nested more than {MAX_NESTING} deep", "flatten them"
        else:
            return True
        place = self.resources[chain[-1]].at(("spec", "extends", parent.name))
        self.problems.append(Diagnostic(message, remedy, place))
        return False
