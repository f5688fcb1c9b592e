"""An Objective with a child in each of several repositories, which the triager and the helper share."""

from types import SimpleNamespace

from reconciler.operations import objectives
from tests.simulation.fleet import LIBRARIES, MOST_OPEN, OBJECTIVE

PROPOSE = "OpenPullRequest"


def open_pulls(world):
    """Each with its repository."""
    repos = (world.forge.repos[name] for name in LIBRARIES)
    return [(repo, item) for repo in repos for item, pull in repo.items.items() if pull.is_open]


def children(world):
    return world.do(objectives.list_objectives, parent=OBJECTIVE) if world.settings.libraries else []


def proposer(world):
    """In place of the commits that a sandbox would hand over. The rest of OpenPullRequest is real."""

    def push():
        world.daemon.reach_boundary()
        world.forge.check_is_up()

    def propose(workspace, gee, checkout, branch, *more):
        commit = f"{next(world.forge.ids):040x}"
        return SimpleNamespace(
            mirror=SimpleNamespace(same_files=lambda *commits: False),
            base_branch="main",
            head=commit,
            tip=commit,
            commits=[commit],
            patches=lambda: "",
            push=push,
        )

    return propose


def no_library_has_two_pull_requests(world):
    names = [repo.name for repo, _ in open_pulls(world)]
    if len(set(names)) < len(names):
        yield f"pull requests are open in {names}"


def few_pull_requests_are_open(world):
    """Those whose records were lost, or whose Objective was removed, cannot be counted."""
    if (
        len(found := open_pulls(world)) > MOST_OPEN
        and not world.tally["losses"] + world.tally["campaigns ended"]
    ):
        yield f"{len(found)} pull requests are open"


def a_child_is_done_only_by_a_merge(world):
    for child in children(world):
        repo = world.forge.repos[child.repo.removeprefix(f"{world.forge.url}/")]
        if child.status == "done" and not any(pull.merged for pull in repo.items.values()):
            yield f"{child.id} is done, and nothing was merged there"
