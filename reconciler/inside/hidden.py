"""The files that call rules keep from a Gee, which the tools that read many files leave out."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any

from .globs import covers_path


def rule_paths(paths: Iterable[str], roots: Sequence[str]) -> list[str]:
    """As rules see them: from the top of their checkout, or else absolute."""

    def within(path: str) -> str:
        root = next((root for root in roots if f"{path}/".startswith(f"{root}/")), None)
        return path if root is None else str(PurePath(path[len(root) + 1 :]))

    return list(dict.fromkeys(map(within, paths)))


def _fits(pattern: str, path: str, ignore_case: bool) -> bool:
    """A path outside the checkouts is absolute, and so is a pattern for it."""
    return covers_path(
        pattern, path.lstrip("/") if pattern.startswith("/") else path, ignore_case=ignore_case
    )


def catches_path(matching: Sequence[str], exempt: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a rule covers the file with these names. `matching` needs one of them, and `except` all."""
    if matching and not any(_fits(pattern, name, True) for pattern in matching for name in names):
        return False
    return not all(any(_fits(pattern, name, False) for pattern in exempt) for name in names)


class Hidden:
    def __init__(self, request: dict[str, Any]) -> None:
        self._roots, self._rules = request["roots"], request["rules"]
        self.met = False
        """Whether a file has been left out."""

    def covers(self, path: str) -> bool:
        if not self._rules:
            return False
        places = os.path.realpath(path), os.path.normpath(path)
        names = rule_paths(places, self._roots)
        covered = any(
            catches_path(matching, exempt, names)
            for matching, exempt, folders in self._rules
            if any(f"{place}/".startswith(tuple(folders)) for place in places)
        )
        self.met |= covered
        return covered
