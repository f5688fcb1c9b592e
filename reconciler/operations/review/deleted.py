"""Gees that a branch once had. A review has no home, so git's history stands in for the archive."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from reconciler.git import run_git
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet

# Each costs a reading of the whole fleet. The apply's own plan, which reads the archive, has no such limit.
_MOST_COMMITS = 30
_MOST_NAMES = 200


def deleted_gees(
    repository: Path,
    tip: str,
    paths: Sequence[str],
    names: Collection[str],
    fleet_at: Callable[[str], ResolvedFleet | None],
) -> dict[str, EffectiveGee]:
    """Those of these names, which `tip` lacks, each as it was before the commit that removed it."""
    missing = set(names)
    found: dict[str, EffectiveGee] = {}
    if not missing:
        return {}
    declared = sorted(missing | {re.sub(r"-[0-9]+$", "", name) for name in missing})
    name = f"({'|'.join(declared)})([^[:alnum:]_-]|$)" if len(declared) <= _MOST_NAMES else ""
    replicas = "|replicas" if len(declared) > len(missing) else ""
    search = "--first-parent", "--no-patch", "--format=%H", f"-Gname[\"']? *: *[\"']?{name}{replicas}"
    log = run_git(repository, "--literal-pathspecs", "log", *search, f"-n{_MOST_COMMITS}", tip, "--", *paths)
    for commit in log.text.split():
        before = fleet_at(f"{commit}^")
        if before and (removed := missing & before.gees.keys()):
            missing -= removed
            renamed = _former_names(fleet_at(commit))
            gees = (before.gees[name] for name in removed)
            found |= {gee.name: gee for gee in gees if gee.declared_as not in renamed}
        if not missing:
            break
    return found


def _former_names(fleet: ResolvedFleet | None) -> set[str | None]:
    """A rename takes the history along, and leaves none under the old name."""
    declared = fleet.resources.items() if fleet else ()
    return {gee.resource.metadata.renamed_from for key, gee in declared if key.kind == "Gee"}
