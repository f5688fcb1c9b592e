"""What people say about a pull request, where GitHub and Gitea differ most."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal

from reconciler.forge.connection import Connection, Json
from reconciler.forge.markers import is_marked_exposed
from reconciler.forge.permissions import WriteAccess
from reconciler.forge.records import Remark

_VERDICTS: dict[str, Literal["approved", "changes_requested"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REQUEST_CHANGES": "changes_requested",
}
# Gitea lists a request for a review among the reviews.
_UNSUBMITTED = ("PENDING", "REQUEST_REVIEW")


def author_of(item: Json) -> str:
    """Empty when the account has been deleted, or was on another forge.

    Gitea credits what it has migrated to whoever ran the migration, who is usually a collaborator.
    """
    if item.get("original_author"):
        return ""
    return str((item.get("user") or {}).get("login", ""))


def comments(api: Connection, repo: str, number: int) -> Iterable[Json]:
    path = f"/repos/{repo}/issues/{number}/comments"
    # Gitea returns all the comments, whichever page is asked for.
    return api.get(path) or () if api.settings.is_gitea else api.pages(path)


def remarks(api: Connection, repo: str, number: int, access: WriteAccess) -> list[Remark]:
    found = [
        Remark(
            id=f"{kind}-{item['id']}",
            kind=kind,
            author=author_of(item),
            from_collaborator=not exposed and access.is_proven(author_of(item)),
            body=item.get("body") or "",
            url=item["html_url"],
            created_at=datetime.fromisoformat(item.get("submitted_at") or item["created_at"]),
            verdict=_VERDICTS.get(item.get("state", "")),
            path=item.get("path"),
            line=_line(api, item),
            exposed=exposed,
        )
        for kind, item, exposed in _everything_said(api, repo, number)
    ]
    return sorted(found, key=lambda remark: remark.created_at)


def _everything_said(
    api: Connection, repo: str, number: int
) -> Iterator[tuple[Literal["comment", "review", "line"], Json, bool]]:
    """Each with whether an exposed activation wrote it. A line comment goes by its review's marker."""
    pull = f"/repos/{repo}/pulls/{number}"
    yield from (("comment", each, _is_exposed(each)) for each in comments(api, repo, number))
    reviews = api.pages(f"{pull}/reviews")
    submitted = {review["id"]: review for review in reviews if review["state"] not in _UNSUBMITTED}
    for review in submitted.values():
        dismissed = review.get("dismissed") or review["state"] == "DISMISSED"
        if not dismissed and (review["body"] or review["state"] in _VERDICTS):
            yield "review", review, _is_exposed(review)
    if api.settings.is_gitea:
        for review in submitted.values():
            lines = api.get(f"{pull}/reviews/{review['id']}/comments") if review["comments_count"] else ()
            yield from (("line", each, _is_exposed(review)) for each in lines)
        return
    for line in api.pages(f"{pull}/comments"):
        # One whose review is a draft, or is newer than our list, is left for the next reading.
        if (review_id := line["pull_request_review_id"]) is None or review_id in submitted:
            yield "line", line, _is_exposed(submitted.get(review_id, line))


def _is_exposed(item: Json) -> bool:
    return is_marked_exposed(item.get("body") or "")


def _line(api: Connection, item: Json) -> int | None:
    # On GitHub `position` counts lines of the diff, not of the file.
    key = "position" if api.settings.is_gitea else "line"
    return item.get(key) or item.get(f"original_{key}") or None
