"""Which child of an Objective a Gee may take, and how a child follows its pull request."""

from datetime import timedelta

from reconciler import api
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.features.triggers import children
from reconciler.runtime.host import open_host
from reconciler.runtime.state import pulls
from tests.support.activations import objective, talker

ALL = {"repos": "all"}
A, B, C = (f"https://git.invalid/acme/{name}" for name in "abc")


def updater(name, *repos, **spec):
    return talker(name, repos=list(repos), autonomous={"worker_mode": True}, **spec)


def taken(project):
    """The child that each Gee gets in one look at the fleet."""
    with open_host(project.home) as host, host.database.read() as connection:
        fleet, found = host.fleet(), {}
        queue = children.ChildQueue(
            connection, fleet, objectives.all_open(connection, fleet), host.clock.now()
        )
        for name, gee in sorted(fleet.gees.items()):
            if isinstance(child := queue.next_for(gee), objectives.Objective):
                queue.reserve(child)
                found[name] = child.name
        return found


def test_one_look_hands_out_no_more_children_than_may_have_pull_requests(project):
    project.apply(updater("fixer", A, B, C, replicas=3), objective(for_each=ALL, max_open_pull_requests=2))
    assert taken(project) == {"fixer-1": "fix-it.a", "fixer-2": "fix-it.b"}


def test_a_child_goes_only_to_an_assignee_that_has_its_repository(project):
    task = objective(for_each=ALL, assign={"gees": ["bob", "cat"]})
    project.apply(updater("ann", A, B), updater("bob", B), updater("cat", A), task)
    assert taken(project) == {"bob": "fix-it.b", "cat": "fix-it.a"}


def test_children_wait_for_what_their_parent_depends_on(project):
    project.apply(updater("fixer", A), objective("first"), objective(for_each=ALL, depends_on=["first"]))
    assert taken(project) == {}
    api.update_objective("first", status="done")
    assert taken(project) == {"fixer": "fix-it.a"}


def test_a_child_catches_up_with_a_pull_request_of_this_round_only(project, clock):
    project.apply(updater("fixer", A, B, C), objective(for_each=ALL))
    endings = {"fix-it.a": ("merged", 1), "fix-it.b": ("closed", 1), "fix-it.c": ("merged", -1)}
    with open_host(project.home) as host, host.database.write() as connection:
        fleet, now = host.fleet(), clock.now()
        for child in objectives.children(connection, fleet):
            objectives.set_status(connection, child, "in_progress", "fixer", now)
            state, days_later = endings[child.name]
            pull = pulls.Pull(fleet.gee("fixer").uid, "fixer", child.repo, "branch", child.uid, "Fix")
            ended_at = now + timedelta(days=days_later)
            pulls.change(connection, pulls.add(connection, pull), state=state, ended_at=ended_at)
        children.catch_up(connection, fleet, now + timedelta(days=2))
    assert [child.status for child in api.objectives(parent="fix-it")] == ["done", "blocked", "in_progress"]
