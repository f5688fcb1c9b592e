"""What people say about a pull request, where GitHub and Gitea differ most."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal
from urllib.parse import quote

from reconciler.forge.connection import Connection, Json
from reconciler.forge.errors import ForgeError
from reconciler.forge.records import Remark

_VERDICTS: dict[str, Literal["approved", "changes_requested"]] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REQUEST_CHANGES": "changes_requested",
}
# Gitea lists a request for a review among the reviews.
_UNSUBMITTED = ("PENDING", "REQUEST_REVIEW")


def author_of(item: Json) -> str:
    """Empty when the account has been deleted."""
    return str((item.get("user") or {}).get("login", ""))


def comments(api: Connection, repo: str, number: int) -> Iterable[Json]:
    path = f"/repos/{repo}/issues/{number}/comments"
    # Gitea returns all the comments, whichever page is asked for.
    return api.get(path) or () if api.settings.is_gitea else api.pages(path)


def remarks(api: Connection, repo: str, number: int) -> list[Remark]:
    said = list(_everything_said(api, repo, number))
    trusted = writers(api, repo, {author_of(item) for _, item in said} - {""})
    found = [
        Remark(
            id=f"{kind}-{item['id']}",
            kind=kind,
            author=author_of(item),
            from_collaborator=author_of(item) in trusted,
            body=item.get("body") or "",
            url=item["html_url"],
            created_at=datetime.fromisoformat(item.get("submitted_at") or item["created_at"]),
            verdict=_VERDICTS.get(item.get("state", "")),
            path=item.get("path"),
            line=_line(api, item),
        )
        for kind, item in said
    ]
    return sorted(found, key=lambda remark: remark.created_at)


def _everything_said(
    api: Connection, repo: str, number: int
) -> Iterator[tuple[Literal["comment", "review", "line"], Json]]:
    pull = f"/repos/{repo}/pulls/{number}"
    yield from (("comment", each) for each in comments(api, repo, number))
    reviews = list(api.pages(f"{pull}/reviews"))
    submitted = [review for review in reviews if review["state"] not in _UNSUBMITTED]
    for review in submitted:
        dismissed = review.get("dismissed") or review["state"] == "DISMISSED"
        if not dismissed and (review["body"] or review["state"] in _VERDICTS):
            yield "review", review
    if api.settings.is_gitea:
        for review in submitted:
            if review["comments_count"]:
                yield from (("line", each) for each in api.get(f"{pull}/reviews/{review['id']}/comments"))
    else:
        drafts = {review["id"] for review in reviews if review["state"] in _UNSUBMITTED}
        lines = api.pages(f"{pull}/comments")
        yield from (("line", each) for each in lines if each["pull_request_review_id"] not in drafts)


def _line(api: Connection, item: Json) -> int | None:
    # On GitHub `position` counts lines of the diff, not of the file.
    key = "position" if api.settings.is_gitea else "line"
    return item.get(key) or item.get(f"original_{key}") or None


def writers(api: Connection, repo: str, logins: set[str], *, proven: bool = False) -> set[str]:
    """Those who may push. GitHub's `author_association` would count members who may only read.

    Gitea tells only a repository's administrators. For others, its assignees are the nearest list, though
    that also has the members of teams that may only read. With `proven`, the list is not enough.
    """
    if not (logins and api.settings.is_gitea):
        return _with_write_permission(api, repo, logins)
    assignees = logins & {user["login"] for user in api.get(f"/repos/{repo}/assignees")}
    try:
        with api.remembering(403, f"permissions of {repo}"):
            return _with_write_permission(api, repo, assignees)
    except ForgeError as error:
        if error.status != 403:
            raise
        return set() if proven else assignees


def _with_write_permission(api: Connection, repo: str, logins: set[str]) -> set[str]:
    return {login for login in logins if _permission(api, repo, login) in ("owner", "admin", "write")}


def _permission(api: Connection, repo: str, login: str) -> str:
    try:
        # A reviewer such as Copilot is no user, and the 404 that says so counts against the rate limit.
        with api.remembering(404, f"user {login} of {repo}"):
            path = f"/repos/{repo}/collaborators/{quote(login, safe='')}/permission"
            return str(api.get(path)["permission"])
    except ForgeError as error:
        if error.status == 404:
            return "none"
        raise
