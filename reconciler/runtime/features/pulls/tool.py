"""OpenPullRequest."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import NamedTuple, Self

from pydantic import Field

from reconciler.diagnostics import DatabaseUnavailable, GeeError
from reconciler.forge.base import Forge
from reconciler.forge.errors import Unreachable
from reconciler.forge.markup import safe_title
from reconciler.resolve.call_rules import Resolved, repo_names
from reconciler.resolve.effective import EffectiveGee
from reconciler.runtime.agent.tool import ToolError, ToolInput, Toolkit, ToolResult
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.features.pulls import wording
from reconciler.runtime.features.pulls.lifecycle import open_on, settle
from reconciler.runtime.features.pulls.replies import cost_so_far, reply_on
from reconciler.runtime.features.pulls.work import PieceOfWork, PullsState, claim_for_pull
from reconciler.runtime.forges import ForgeAway, connect_if_any, no_forge
from reconciler.runtime.state import problems, pulls, trigger_events
from reconciler.runtime.state.pulls import Pull
from reconciler.runtime.tools.in_sandbox import SandboxTool
from reconciler.runtime.workspace.errors import NotPublished
from reconciler.runtime.workspace.publishing import CheckedCommits, find_checkout, propose
from reconciler.runtime.workspace.workspace import Workspace
from reconciler.text import count

LONGEST_PREVIEW = 200_000
_NO_CHANGE = "Your checkout has no change against the base, so nothing was pushed or opened."


class OpenPullRequestInput(ToolInput):
    title: str = Field(pattern=r"\S")
    body: str = Field(
        default="", description="What changed, why, and how you checked it. Shown as plain text."
    )
    objective: str | None = Field(
        default=None,
        description="Leave it out if this is the work of your event, or of your only objective. Otherwise, "
        'the id of the objective that a merge completes, or "" for none.',
    )
    repo: str = Field(default="", description="The checkout's folder name.")


class _Intent(NamedTuple):
    pull: Pull
    objective: Objective | None
    proposal: CheckedCommits | None


class OpenPullRequest(SandboxTool[OpenPullRequestInput]):
    name = "OpenPullRequest"
    description = (
        "Push the commits at your checkout's HEAD, and open a pull request for them. Commit first. If this "
        "work has a pull request already, the commits are added to it, and the body becomes a comment. Start "
        "each separate piece of work from the base branch."
    )
    input_model = OpenPullRequestInput

    def __init__(self, run: Run, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._run = run
        self._shown: tuple[OpenPullRequestInput, str | None] | None = None

    @classmethod
    def build(cls, kit: Toolkit) -> Self:
        return cls(kit.run, kit.workspace)

    @classmethod
    def applies_to(cls, gee: EffectiveGee) -> bool:
        return bool(gee.repos)

    def settled_inputs(self) -> list[str]:
        return ["repo"] if len(self.workspace.checkouts) == 1 else []

    def resolve(self, call: OpenPullRequestInput) -> Resolved:
        checkout, title = find_checkout(self.workspace, call.repo), safe_title(call.title)
        resolved = {"repo": [[checkout.name, *repo_names(checkout.repo.url)]]}
        if title != call.title:
            resolved["title"] = [[title]]
        with suppress(NotPublished):
            work = PieceOfWork(self._run, checkout, None)
            objective = work.objective_for(safe_title(self._run.mask(call.title)), call.objective)
            resolved["objective"] = [[objective.name if objective else ""]]
        return resolved

    def repos(self, call: OpenPullRequestInput) -> list[str]:
        return [find_checkout(self.workspace, call.repo).repo.url]

    def reads(self, call: OpenPullRequestInput) -> list[str]:
        """Its refusals tell what the checkout holds."""
        return ["."]

    def show(self, call: OpenPullRequestInput) -> str:
        self._shown = call, None
        with self._forge_of(call) as forge:
            pull, objective, proposal = self._plan(call, forge)
        self._shown = call, proposal and proposal.head
        if proposal is None:
            raise ToolError(_NO_CHANGE)
        draft = "draft " * (self._run.gee.spec.autonomous.pr_workflow == "draft")
        patches = proposal.patches()
        if len(patches) > LONGEST_PREVIEW:
            rest = f"see `git log -p {proposal.head}` in {proposal.mirror.path}"
            patches = f"{patches[:LONGEST_PREVIEW]}\n[cut: {rest}]"
        lines = [
            f"Push {count(len(proposal.commits), 'commit')} to {pull.branch} of {pull.repo}",
            f"Comment on {pull.url}"
            if pull.number
            else f"Open a {draft}pull request into {proposal.base_branch}",
            f"Objective: {objective.name if objective else 'none'}",
            f"Title: {call.title}\n\n{call.body}\n{patches}",
        ]
        return "\n".join(lines)

    def act(self, call: OpenPullRequestInput) -> ToolResult:
        shown, self._shown = self._shown, None
        with self._forge_of(call) as forge:
            pull, objective, proposal = self._plan(call, forge)
            if proposal is None:
                return ToolResult(_NO_CHANGE)
            if shown and shown[0] == call and shown[1] != proposal.head:
                raise ToolError("HEAD has moved since it was shown for approval; call again")
            pull = self._record(call, pull, objective, proposal)
            proposal.push()
            untracked = ", ".join(self.workspace.left_out)
            left_out = f" These untracked files were not pushed: {untracked}" if untracked else ""
            try:
                if pull.number and forge:
                    said = self._update(forge, call, pull, proposal)
                else:
                    said = self._open(forge, pull)
            except DatabaseUnavailable:
                raise
            except GeeError as error:
                self._report(pull.repo, error)
                raise ToolError(f"your commits are on {pull.branch}, but {_said(error)}") from None
        with self._run.host.database.write() as connection:
            problems.clear(connection, self._run.gee.uid, f"publish {pull.repo}")
        return ToolResult(said + left_out)

    def pretend(self, call: OpenPullRequestInput) -> ToolResult:
        """The commits meet every check. With none, it is an error, so that no Test takes it for a push."""
        with self.masked_errors():
            pull, _, proposal = self._plan(call, None)
        if proposal is None:
            raise ToolError(_NO_CHANGE)
        return ToolResult(f"The pull request is open, from {pull.branch}. Reviews will wake you.")

    def _report(self, repo: str, error: GeeError) -> None:
        remedy = (
            error.diagnostics[0].remedy or "check the repository's rules, and what the forge token may do"
        )
        self.workspace.problem(
            f"publish {repo}", f"it could not open a pull request: {error.message}", remedy
        )

    @contextmanager
    def _forge_of(self, call: OpenPullRequestInput) -> Iterator[Forge | None]:
        """None if the repo is not on this host's forge."""
        host, repo = self._run.host, find_checkout(self.workspace, call.repo).repo
        try:
            forge = connect_if_any(host, self._run.control)
            with closing(forge) if forge else nullcontext():
                yield forge if forge and forge.name_of(repo.url) else None
        except DatabaseUnavailable:
            raise
        except GeeError as error:
            self._report(repo.url, error)
            with host.database.read() as connection:
                if isinstance(error, Unreachable) and trigger_events.of_activation(connection, self._run.id):
                    raise ForgeAway(error) from None  # Or the event would end as done, with nothing opened.
            raise ToolError(f"{_said(error)}. Your commits are kept in the checkout") from None

    def _plan(self, call: OpenPullRequestInput, forge: Forge | None) -> _Intent:
        run, checkout = self._run, find_checkout(self.workspace, call.repo)
        work = PieceOfWork(run, checkout, forge)
        pull = work.pull_for(safe_title(run.mask(call.title)), call.objective)
        proposal = propose(
            self.workspace, run.gee.spec, checkout, pull.branch, [pull.gee_name], work.issue_of(pull)
        )
        if proposal:
            work.check_is_separate(pull, proposal)
        return _Intent(pull, work.objective_of(pull), proposal)

    def _record(
        self, call: OpenPullRequestInput, pull: Pull, objective: Objective | None, proposal: CheckedCommits
    ) -> Pull:
        """With all that is needed to open the pull request, should this process die after the push."""
        run = self._run
        values = {"tip": proposal.tip}
        if not pull.number:
            values |= {
                "state": "recorded",
                "base_branch": proposal.base_branch,
                "title": safe_title(run.mask(call.title)),
                "body": wording.description(
                    run.mask(call.body), run.gee, objective, run.id, cost_so_far(run)
                ),
            }
        run.control.check()
        with run.control.transaction() as connection:
            if objective and not pull.number:
                claim_for_pull(connection, run, objective)
            return pulls.change(connection, pull if pull.id else pulls.add(connection, pull), **values)

    def _open(self, forge: Forge | None, pull: Pull) -> str:
        run = self._run
        if forge is None:
            with run.host.database.write() as connection:
                pulls.change(connection, pull, state="refused")
            raise no_forge(pull.repo)
        pull = settle(run.host, run.fleet, run.subject.source, pull, open_on(forge, pull, run.gee))
        advice = " Leave its objective open: the merge closes it." if pull.objective_uid else ""
        return f"{pull.url} is {pull.state}, from {pull.branch}. Reviews will wake you.{advice}"

    def _update(self, forge: Forge, call: OpenPullRequestInput, pull: Pull, proposal: CheckedCommits) -> str:
        run = self._run
        if not proposal.commits and run.states.of(PullsState).answering != pull.id:
            return f"{pull.url} already has this work, so nothing was pushed."
        reply_on(run, forge, pull, call.body)
        return f"{pull.url} has your comment, and {count(len(proposal.commits), 'new commit')}."


def _said(error: GeeError) -> str:
    return "; ".join(filter(None, (error.message, error.diagnostics[0].remedy)))
