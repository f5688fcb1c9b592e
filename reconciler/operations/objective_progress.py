"""How far an objective with `for_each` has come in each repository."""

from collections.abc import Sequence
from typing import NamedTuple

from reconciler.operations.access import Scope
from reconciler.operations.objectives import Objective
from reconciler.operations.results import Page
from reconciler.resources.repos import repo_key
from reconciler.runtime.activation.outcome_rows import repo_name
from reconciler.runtime.features.objectives import objectives
from reconciler.runtime.state import pulls
from reconciler.runtime.state.objectives import ONLY_A_STATUS

_ORDER = ("blocked", "in_progress", "open", "cancelled", "done")


class InRepository(NamedTuple):
    child: Objective
    name: str
    pull_requests: list[tuple[str, int, str]]
    """The URL, number and state of each."""
    last_note: str


def by_repository(
    scope: Scope, parent: str, children: Sequence[Objective], page: int = 1
) -> Page[InRepository]:
    """What is stuck comes first. The `children` are those that the scope may see."""
    found = Page.of(sorted(children, key=lambda child: (_ORDER.index(child.status), child.repo or "")), page)
    if not found.items:
        return found.with_items([])
    host, rows = scope.home.reader(), []
    with host.database.read() as connection:
        uids = {child.name: child.uid for child in objectives.find(connection, host.fleet(), parent).children}
        for child in found.items:
            opened = pulls.of_objective(connection, uids[child.id]) if child.id in uids else []
            seen = [
                (pull.url, pull.number, pull.state)
                for pull in opened
                if pull.number and scope.has_uid(pull.gee_uid)
            ]
            said = (note.text for note in reversed(child.notes) if not ONLY_A_STATUS.fullmatch(note.text))
            name = repo_name(repo_key(child.repo or ""))
            rows.append(InRepository(child, name, list(seen), next(said, "")))
    return found.with_items(rows)
