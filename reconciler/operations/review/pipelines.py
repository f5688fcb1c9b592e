"""Changes to the workflows that review and apply the fleet. They decide which manifests count at all."""

import re
from pathlib import Path

from reconciler.diagnostics import GeeError
from reconciler.git import run_git
from reconciler.resolve.authority.verdicts import Reason

_WORKFLOWS = (".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/")
_ACTION = ".github/actions/gee/"
# Any mention, since it may be run as "$GEE", as `python -m reconciler` or through make.
_RUNS_GEE = r"(^|[^[:alnum:]])gee([^[:alnum:]]|$)|-m +reconciler|--overlay|uses:.*gee"
_WHY = "it decides what is reviewed and applied, so read it yourself"


def changed_pipelines(repository: Path, base: str, proposed: str | None) -> tuple[Reason, ...]:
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
