"""What will really happen after someone has given a Gee something to do."""

from reconciler.operations import directory, objectives, status
from reconciler.operations.access import Scope

NO_DAEMON = "No daemon is running, so it waits until one is started on the host."


def has_daemon(scope: Scope) -> bool:
    return any(daemon.state == "running" for daemon in status.daemons(scope))


def what_follows(scope: Scope, gee: str) -> str:
    """Read from its state after the action."""
    found = directory.summaries(scope, [gee])
    if not found:
        return "" if gee in scope.home.fleet().gees else f"{gee} was removed, so nothing will run."
    state, reason = found[0].status.state, found[0].status.reason
    obstacles = []
    if found[0].paused:
        obstacles.append(f"{gee} is paused, so nothing happens until it is resumed.")
    elif state in ("held", "limited", "backoff"):
        obstacles.append(f"{gee} cannot start yet: {reason}.")
    elif state == "running":
        return f"{gee} is running."
    elif state != "due":
        return f"{gee} is {state}: {reason}."
    if not has_daemon(scope):
        obstacles.append(NO_DAEMON)
    return " ".join(obstacles) or "The daemon starts it as soon as there is room."


def what_follows_for_objective(scope: Scope, objective: str) -> str:
    gees = objectives.details(scope, objective).assignees
    if len(gees) == 1:
        return what_follows(scope, gees[0])
    if not gees:
        return "It is assigned to no one, so nothing starts."
    if status.under_way(scope)["paused"].issuperset(gees):
        return "Its Gees are paused, so nothing happens until they are resumed."
    return "" if has_daemon(scope) else NO_DAEMON
