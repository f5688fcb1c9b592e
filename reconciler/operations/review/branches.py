"""A change to manifests, judged against a commit. It needs no home and no secret."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError
from reconciler.git import ObjectReader, run_git
from reconciler.manifest.git_source import GitSource, NotInTree
from reconciler.manifest.load import LoadCache, Manifests, NoResources, load
from reconciler.manifest.sources import DEFAULT_PATH, STDIN, ManifestFile
from reconciler.operations.review.merging import find_commit, merged_tree
from reconciler.plan.checking import checked_beside, checked_fleet
from reconciler.plan.fleets import plan_between
from reconciler.plan.model import Plan
from reconciler.plan.planner import Consent
from reconciler.resolve.authority.verdicts import Reason
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.fleet import ResolvedFleet
from reconciler.resolve.policy import Policy, under_policy
from reconciler.resources.kinds import Key

# Each costs a reading of the whole fleet. The apply's own plan, which reads the archive, has no such limit.
_MOST_COMMITS = 30
_MOST_NAMES = 200
_WORKFLOWS = (".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/")
_ACTION = ".github/actions/gee/"
# Any mention, since it may be run as "$GEE", as `python -m reconciler` or through make.
_RUNS_GEE = r"(^|[^[:alnum:]])gee([^[:alnum:]]|$)|-m +reconciler|--overlay|uses:.*gee"
_WHY = "it decides what is reviewed and applied, so read it yourself"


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

    def __init__(
        self, objects: ObjectReader, tree: str, label: str, folder: str, *, names_from_here: bool = False
    ) -> None:
        super().__init__(Path.cwd(), tree, label=label, objects=objects)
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
    tip, merged, commit = find_commit(here, base), None, None
    recall = LoadCache(drops_documents=True)
    with closing(ObjectReader(here)) as objects:
        if head is None:
            proposed = load(paths, overlays, recall=recall)
            subject = f"the working tree against {tip[:12]}"
        else:
            commit, merged = find_commit(here, head), merged_tree(here, base, head)
            subject = f"{commit[:12]} merged into {tip[:12]}"
            merge = _Tree(objects, merged, f"the merge of {head} into {base}", folder)
            proposed = _proposed(merge, paths, overlays, recall)
        # What is proposed is always checked whole. Only the earlier versions take a shortcut.
        after = checked_fleet(under_policy(proposed, policy), strict)

        def check_earlier(manifests: Manifests) -> ResolvedFleet:
            return checked_beside(under_policy(manifests, policy), after.fleet)

        tree = _Tree(objects, tip, base, folder, names_from_here=head is None)
        before, caveats = _base(tree, base, paths, overlays, recall, check_earlier)

        def fleet_at(earlier: str) -> ResolvedFleet | None:
            try:
                tree = _Tree(objects, earlier, earlier, folder)
                return _base(tree, earlier, paths, overlays, recall, check_earlier)[0]
            except GeeError:  # The first commit has no parent, nor has the oldest of a shallow clone.
                return None

        def find_deleted(names: Collection[str]) -> dict[str, EffectiveGee]:
            if before is None:  # It is not known which Gees are new.
                return {}
            inside = [
                os.path.relpath(_from_the_top(given, folder), folder or ".") for given in (*paths, *overlays)
            ]
            return _deleted_gees(here, tip, inside, names, fleet_at)

        plan = plan_between(before, after.fleet, consent, find_deleted)
    fleet_wide = plan.authority.fleet_wide or _stops_other_teams(plan, before)
    fleet_wide += _changed_pipelines(here, tip, merged)
    plan = replace(plan, authority=replace(plan.authority, fleet_wide=fleet_wide))
    return Review(plan, before, after.fleet, (*caveats, *after.warnings), subject, commit)


def _stops_other_teams(plan: Plan, before: ResolvedFleet | None) -> tuple[Reason, ...]:
    """A Team merges alone, and nobody's changes are applied after one that the apply refuses."""
    if not (plan.blockers and before):
        return ()
    for change in plan.changes:
        gee = before.gees.get(change.key.name) if change.key.kind == "Gee" else None
        key = Key("Gee", gee.declared_as) if gee else change.key
        if key in before.resources and (team := before.owner_of(key)):
            what = f"a change in the folder of Team/{team} that would stop every team's applies"
            place = before.resources[key].at()
            return (Reason("wider", what, plan.blockers[0].message, str(key), place.file, place.line),)
    return ()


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
    tree: _Tree,
    base: str,
    paths: Sequence[str],
    overlays: Sequence[str],
    recall: LoadCache,
    check: Callable[[Manifests], ResolvedFleet],
) -> tuple[ResolvedFleet | None, tuple[Diagnostic, ...]]:
    """A broken base must not block the change that mends it, nor let anything pass as unchanged."""
    try:
        try:
            return check(load(paths, overlays, tree, recall)), ()
        except (NotInTree, NoResources):
            paths, overlays = _with_resources(tree, paths), _with_resources(tree, overlays)
        if paths:
            return check(load(paths, overlays, tree)), ()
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


def _deleted_gees(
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


def _changed_pipelines(repository: Path, base: str, proposed: str | None) -> tuple[Reason, ...]:
    """Between a commit and a tree or, with none, the working tree."""
    top = Path(run_git(repository, "rev-parse", "--show-toplevel", check=False).text or repository)
    sides, watched = [base, *filter(None, [proposed])], [*_WORKFLOWS, _ACTION.rstrip("/")]
    changed = _names(
        top, "diff", "--name-only", "--no-renames", "--ignore-submodules=none", "-z", *sides, "--", *watched
    )
    if proposed is None:
        changed |= _names(top, "ls-files", "--others", "--exclude-standard", "-z", "--", *watched)
    if not changed:
        return ()
    running = set()
    for side in ([base], [proposed] if proposed else ["--untracked"]):
        found = _names(top, "grep", "-lziE", "-e", _RUNS_GEE, *side, "--", *_WORKFLOWS, none_found=1)
        running |= {name.removeprefix(f"{side[0]}:") for name in found}
    workflows = (name for name in sorted(changed) if name.startswith(_WORKFLOWS))
    reasons = [
        Reason("wider", f"a change to the workflow {name}", _WHY, "", name, 1)
        for name in workflows
        if name in running or re.match(r"gee\b", Path(name).name)
    ]
    if action := sorted(name for name in changed if not name.startswith(_WORKFLOWS)):
        reasons.append(Reason("wider", f"a change to the copy of gee in {_ACTION}", _WHY, "", action[0], 1))
    return tuple(reasons)


def _names(top: Path, *args: str, none_found: int = 0) -> set[str]:
    result = run_git(top, *args, check=False)
    if result.status not in (0, none_found):
        raise GeeError(f"git could not compare the workflows: {' '.join(result.stderr.split())}")
    return set(filter(None, result.text.split("\0")))
