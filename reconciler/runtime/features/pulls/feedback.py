"""Which of the things said about a pull request reach its Gee. Each has a key, so it does so once."""

from collections.abc import Iterable
from typing import Any

from reconciler.forge.markers import MARKER
from reconciler.forge.records import FailedCheck, PullRequest, Remark
from reconciler.text import shorten

Items = dict[str, dict[str, Any]]

LONGEST_ITEM = 4_000
MOST_FAILING_COMMITS = 5
_CHECK = "check:"


def _is_for_the_gee(remark: Remark) -> bool:
    # Our own are known by their marker, not their author: the token may be a reviewer's own.
    ours = remark.body.startswith(MARKER)
    return remark.from_collaborator and not ours and bool(remark.body.strip() or remark.verdict != "approved")


def _item(**fields: object) -> dict[str, Any]:
    return {
        name: shorten(value, LONGEST_ITEM) if isinstance(value, str) else value
        for name, value in fields.items()
        if value
    }


def from_remarks(remarks: Iterable[Remark]) -> Items:
    return {
        each.id: _item(
            author=each.author, verdict=each.verdict, path=each.path, line=each.line, text=each.body
        )
        for each in filter(_is_for_the_gee, remarks)
    }


def check_key(check: FailedCheck, commit: str) -> str:
    """A check that is run again on the same commit is not news."""
    return f"{_CHECK}{commit}:{shorten(check.name, 200)}"


def from_checks(checks: Iterable[FailedCheck], commit: str) -> Items:
    return {
        check_key(each, commit): _item(
            failed_check=each.name,
            commit=commit,
            summary=each.summary,
            url=each.url,
            annotations=each.annotations,
            end_of_log=each.log,
        )
        for each in checks
    }


def from_conflict(pull: PullRequest) -> Items:
    advice = f"It cannot be merged. Merge origin/{pull.base_branch} into it, and resolve the conflicts."
    return {f"conflict:{pull.head_commit}": _item(conflicts_with=pull.base_branch, text=advice)}


def failing_commits(keys: Iterable[str]) -> set[str]:
    return {key.split(":")[1] for key in keys if key.startswith(_CHECK)}
