"""A change to manifests, judged against a commit. It needs no home and no secret."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.git import run_git
from reconciler.manifest.git_source import GitSource, NotInTree
from reconciler.manifest.load import LoadCache, Manifests, NoResources, load
from reconciler.manifest.sources import DEFAULT_PATH, STDIN, ManifestFile
from reconciler.operations.review.deleted import deleted_gees
from reconciler.operations.review.merging import find_commit, merged_tree
from reconciler.operations.review.pipelines import changed_pipelines
from reconciler.plan.checking import checked_fleet
from reconciler.plan.fleets import plan_between
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import Policy, under_policy


class Review(NamedTuple):
    plan: Plan
    before: ResolvedFleet | None
    """None when the base has no manifests, or none that can be read."""
    after: ResolvedFleet
    warnings: tuple[Diagnostic, ...]
    subject: str
    """What was compared, by commit."""
    head: str | None


class _Tree(GitSource):
    """It takes paths as they were typed, in any folder of the repository."""

    def __init__(self, tree: str, label: str, folder: str, *, names_from_here: bool = False) -> None:
        super().__init__(Path.cwd(), tree, label=label)
        self._folder, self._names_from_here = folder, names_from_here

    def find(self, given: str) -> list[ManifestFile]:
        found = super().find(_from_the_top(given, self._folder))
        if not self._names_from_here:
            return found
        return [file._replace(name=os.path.relpath(file.name, self._folder or ".")) for file in found]


def review(
    paths: Sequence[str],
    overlays: Sequence[str],
    *,
    base: str,
    head: str | None,
    strict: bool,
    consent: Consent,
    policy: Policy,
) -> Review:
    """The tip of `base` against the working tree or, with `head`, against the merge of the two."""
    paths, here = paths or [DEFAULT_PATH], Path.cwd()
    folder = _folder_in_repository(here)
    for given in (*paths, *overlays):
        _from_the_top(given, folder)
    tip, recall, merged, commit = find_commit(here, base), LoadCache(), None, None
    if head is None:
        after = checked_fleet(under_policy(load(paths, overlays, recall=recall), policy), strict)
        subject = f"the working tree against {tip[:12]}"
    else:
        commit, merged = find_commit(here, head), merged_tree(here, base, head)
        subject = f"{commit[:12]} merged into {tip[:12]}"
        with _Tree(merged, f"the merge of {head} into {base}", folder) as merge:
            after = checked_fleet(under_policy(_proposed(merge, paths, overlays, recall), policy), strict)
    with _Tree(tip, base, folder, names_from_here=head is None) as tree:
        before, caveats = _base(tree, base, paths, overlays, recall, policy)

    def fleet_at(earlier: str) -> ResolvedFleet | None:
        try:
            with _Tree(earlier, earlier, folder) as tree:
                return _base(tree, earlier, paths, overlays, recall, policy)[0]
        except GeeError:  # The first commit has no parent, nor has the oldest of a shallow clone.
            return None

    def find_deleted(names: Collection[str]) -> dict[str, EffectiveGee]:
        if before is None:  # It is not known which Gees are new.
            return {}
        inside = [
            os.path.relpath(_from_the_top(given, folder), folder or ".") for given in (*paths, *overlays)
        ]
        return deleted_gees(here, tip, inside, names, fleet_at)

    plan = plan_between(before, after.fleet, consent, find_deleted)
    fleet_wide = (*plan.authority.fleet_wide, *changed_pipelines(here, tip, merged))
    plan = replace(plan, authority=replace(plan.authority, fleet_wide=fleet_wide))
    return Review(plan, before, after.fleet, (*caveats, *after.warnings), subject, commit)


def _folder_in_repository(here: Path) -> str:
    found = run_git(here, "rev-parse", "--show-prefix", check=False)
    if found.status:
        raise GeeError(
            f"--base needs a git repository, and git says: {' '.join(found.stderr.split())}",
            "run it in the fleet's repository, or leave out --base to compare with the home",
        )
    return found.text


def _from_the_top(given: str, folder: str) -> str:
    if given == STDIN:
        raise GeeError("standard input has no version in git to compare with", "give -f a file or a folder")
    relative = os.path.relpath(os.path.realpath(given)) if os.path.isabs(given) else given
    path = os.path.normpath(os.path.join(folder, relative))
    if path.split("/")[0] == "..":
        raise GeeError(f"{given} is outside this git repository", "run gee in the repository that holds it")
    return path


def _proposed(merge: _Tree, paths: Sequence[str], overlays: Sequence[str], recall: LoadCache) -> Manifests:
    try:
        return load(paths, overlays, merge, recall)
    except (NotInTree, NoResources) as error:
        raise GeeError(
            error.message,
            "check -f, and that the manifests are committed; empty input never means 'remove everything'",
        ) from None


def _base(
    tree: _Tree, base: str, paths: Sequence[str], overlays: Sequence[str], recall: LoadCache, policy: Policy
) -> tuple[ResolvedFleet | None, tuple[Diagnostic, ...]]:
    """A broken base must not block the change that mends it, nor let anything pass as unchanged."""
    try:
        try:
            return checked_fleet(under_policy(load(paths, overlays, tree, recall), policy)).fleet, ()
        except (NotInTree, NoResources):
            paths, overlays = _with_resources(tree, paths), _with_resources(tree, overlays)
        if paths:
            return checked_fleet(under_policy(load(paths, overlays, tree), policy)).fleet, ()
        problem, detail = f"{base} has no manifests there yet", ""
    except GeeError as error:
        first = next(found for found in error.diagnostics if found.severity == "error")
        problem = f"the manifests of {base} are not valid"
        detail = f"{first.location}: {first.message}" if first.location else first.message
    return None, (Diagnostic(f"{problem}, so everything counts as new", detail, severity="warning"),)


def _with_resources(tree: _Tree, paths: Sequence[str]) -> list[str]:
    def holds_any(path: str) -> bool:
        try:
            load([path], source=tree)
        except (NotInTree, NoResources):
            return False
        return True

    return [path for path in paths if holds_any(path)]
