"""Finding the pull request that a child of `for_each` already has, so that it opens no second."""

import re
from dataclasses import replace

from reconciler.forge.base import Repository
from reconciler.home.children import parent_of
from reconciler.resources.repos import repo_key
from reconciler.runtime.context.run import Run
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.objectives.objectives import Objective
from reconciler.runtime.forges import repo_comparer
from reconciler.runtime.state import objectives as stored
from reconciler.runtime.state import pulls
from reconciler.runtime.state.pulls import Pull
from reconciler.runtime.workspace.branches import branch_name


def adopt_pull(run: Run, repository: Repository, child_uid: str) -> Pull | None:
    """Give the child the pull request that it would otherwise double, if there is one.

    That is one from before its repository was renamed, its Objective had `for_each` or was made
    again, or records were lost.
    """
    parent_uid = parent_of(child_uid) or ""
    with run.host.database.read() as connection:
        child = objectives.by_uid(connection, run.fleet, child_uid)
        known = pulls.unfinished_under(connection, parent_uid)
    if child is None or any(pull.objective_uid == child_uid for pull in known):
        return None
    is_same_repo = repo_comparer(repository.forge)
    strays = (pull for pull in known if pull.objective_uid not in run.fleet.children[parent_uid])
    found = next((pull for pull in strays if is_same_repo(pull.repo, child.repo)), None)
    if not (found := found or _pull_on_the_forge(run, repository, child)):
        return None
    with run.control.transaction() as connection:
        on_branch = pulls.on_branch(connection, found.branch)
        on_record = (pull for pull in on_branch if repo_key(pull.repo) == repo_key(found.repo))
        record = next(on_record, None) or pulls.add(connection, found)
        stored.put_progress(connection, replace(child.progress, claimed_by=record.gee_uid))
        return pulls.change(connection, record, objective_uid=child_uid)


def _pull_on_the_forge(run: Run, repository: Repository, child: Objective) -> Pull | None:
    """An open one on a Gee's branch for this child. It is `recorded`, so that the next poll follows it."""
    branch = re.compile(branch_name("([^/]+)", child.name) + r"(-\d+)?")
    for pull in repository.open_pull_requests:
        named = branch.fullmatch(pull.head_branch)
        if named and pull.fork_owner is None and repository.is_ours(pull.author):
            is_assignee = named[1] in objectives.assignees(run.fleet, child)
            gee = run.fleet.gees[named[1]] if is_assignee else run.gee
            url = next(repo.url for repo in gee.spec.repos if repo_key(repo.url) == repo_key(child.repo))
            texts = pull.title, pull.body, pull.base_branch, pull.head_commit
            return Pull(gee.uid, named[1], url, pull.head_branch, child.uid, *texts)
    return None
