"""`chat --here`: a session in a copy of a repository on this host, whose commits go back to it."""

from dataclasses import dataclass
from pathlib import Path

from reconciler.diagnostics import Forbidden, GeeError
from reconciler.git import run_git
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.agent.tool import Toolkit
from reconciler.runtime.context.run import Run
from reconciler.runtime.state.payloads import Payload
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.folders import folder_of_repo
from reconciler.runtime.workspace.mirror import RepoAtHead
from reconciler.runtime.workspace.publishing import hand_back
from reconciler.text import listing


@dataclass(frozen=True)
class HandedBack(Payload):
    kind = "branch"
    branch: str
    commit: str


def branch_of(gee: str, session: str) -> str:
    return f"gee/{gee}/{session}"


def working_in(repo: str, gee: EffectiveGee, ref: str = "HEAD") -> EffectiveGee:
    """The Gee with this repository alone. Its commits go nowhere else, and it does nothing on the forge."""
    if not gee.guardrails.permissions.repos.allows(repo):
        raise Forbidden(
            f"the guardrails of {gee.name} deny it the repo {repo}", "allow it in `permissions.repos`"
        )
    autonomous = gee.autonomous.model_copy(update={"pr_workflow": "off"})
    return gee.model_copy(
        update={"repos": (RepoAtHead(url=repo, ref=ref),), "autonomous": autonomous, "forge": ()}
    )


def move_in(run: Run, repo: str, session: str) -> None:
    """The session goes on from its own branch, until that is merged or deleted."""
    branch = branch_of(run.gee.name, session)
    merged = run_git(Path(repo), "merge-base", "--is-ancestor", f"refs/heads/{branch}", "HEAD", check=False)
    run.subject.apart = folder_of_repo(f"{repo}/{session}/HEAD")
    run.subject.narrow(lambda gee: working_in(repo, gee, branch if merged.status == 1 else "HEAD"))


def return_commits(kit: Toolkit, session: str) -> None:
    run, branch = kit.run, branch_of(kit.run.gee.name, session)
    try:
        tip = hand_back(kit.workspace, run.gee.spec, branch)
    except (NotPublished, GeeError) as error:
        remedy = f"they are in {kit.workspace.checkouts[0].path} until this chat ends; each answer retries"
        run.trail.problem(
            "hand back", f"its commits did not reach the branch {branch}: {error.args[0]}", remedy
        )
        return
    if tip:
        run.trail.record(HandedBack(branch, tip), f"its commits are on the branch {branch}, at {tip[:8]}")
    if kit.workspace.left_out:
        run.trail.warn(f"not on {branch}, since it has not committed them: {listing(kit.workspace.left_out)}")
