"""The adapter for Gitea."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar

import httpx2

from reconciler.forge.base import LONGEST_TITLE, OnRefusal, Repository, anchor_of, raise_refusal
from reconciler.forge.errors import ForgeError, Missing, NotPermitted
from reconciler.forge.http import Connection, Json
from reconciler.forge.records import (
    FailedCheck,
    FileDiff,
    IssueComment,
    Item,
    LabelCheck,
    PullRequest,
    Reaction,
    TimelineEvent,
    TimelineKind,
    Verdict,
)
from reconciler.forge.rest import (
    ADMINISTERS,
    CAN_PUSH,
    RestForge,
    RestRepository,
    RestWriteAccess,
    author_of,
    login_of,
    parse_time,
    thumbs_among,
)
from reconciler.text import shorten

_DRAFT_TITLE = re.compile(r"(?i)\s*(WIP:|\[WIP\])")


class GiteaConnection(Connection):
    page_size = 50
    # Without `page`, some lists come whole, and the second page would repeat them.
    first_page: ClassVar = {"limit": page_size, "page": 1}

    def next_page(self, url: httpx2.URL, link: str | None, size: int) -> httpx2.URL | None:
        """Some lists have no link and each site caps the page size, so only an empty page is the end."""
        return url.copy_set_param("page", int(url.params["page"]) + 1) if size else None


class Gitea(RestForge):
    connection_class = GiteaConnection

    def repository(self, name: str) -> Repository:
        return GiteaRepository(self, name, GiteaWriteAccess(self.api, name))


class GiteaRepository(RestRepository):
    verdicts: ClassVar[dict[str, Verdict]] = {"APPROVED": "approved", "REQUEST_CHANGES": "changes_requested"}
    branch_field = "label"  # Once a branch is deleted, `ref` stops naming it.
    commit_field = "id"
    state_field = "status"
    line_field = "position"
    author_filter = "created_by"
    brief_commits: ClassVar = {"verification": "false", "files": "false", "stat": "false"}

    def _listed_comments(self, number: int) -> list[Json]:
        # They all come, whichever page is asked for.
        return self._api.get(f"{self._path}/issues/{number}/comments") or []

    def timeline(self, item: Item) -> list[TimelineEvent]:
        entries = self._api.whole_list(f"{self._path}/issues/{item.number}/timeline")
        return [event for event in map(_timeline_event, entries) if event]

    def comment_reactions(self, comment: IssueComment) -> list[Reaction]:
        return self._thumbs_on(comment.id)

    def _thumbs_on(self, comment_id: int | str) -> list[Reaction]:
        return thumbs_among(self._api.get(f"{self._path}/issues/comments/{comment_id}/reactions") or ())

    def _reactions_to_review(self, number: int, review: Json) -> list[Reaction]:
        """Its summary and its line comments are all comments. Only its URL has the summary's id."""
        reactions = self._thumbs_on(anchor_of(review["html_url"]).removeprefix("issuecomment-"))
        for line, _ in self._line_comments(number, {review["id"]: review}):
            reactions += self._thumbs_on(line["id"])
            if line.get("resolver"):
                reactions.append(Reaction("resolved", login_of(line["resolver"])))
        return reactions

    def failed_checks(self, commit: str, on_refusal: OnRefusal = raise_refusal) -> list[FailedCheck]:
        try:
            return self._failed_statuses(commit)
        except NotPermitted as error:
            on_refusal(error)
            return []

    # Pull requests

    def _pull_requests(self, *, is_open: bool, head: str | None = None) -> Iterable[PullRequest]:
        """There is no filter by branch, and the closed ones can be very many."""
        path = f"{self._path}/pulls"
        if is_open:
            return map(self._pull_request, self._api.whole_list(path, {"state": "open"}))
        return map(self._pull_request, self._api.stream(path, {"state": "closed"}))

    def _conflicts(self, pull: Json) -> bool | None:
        """Gitea says the same of every draft, and while it is still checking."""
        return False if pull.get("merge_base") == pull["base"]["sha"] else None

    def diff(self, number: int) -> list[FileDiff]:
        whole = self._api.get_text(f"{self._path}/pulls/{number}.diff")
        return [FileDiff(_path_of(text), text) for text in re.split(r"(?m)^(?=diff --git )", whole) if text]

    def _line_comments(self, number: int, reviews: dict[int, Json]) -> Iterator[tuple[Json, Json]]:
        for review in reviews.values():
            if review["comments_count"]:
                for line in self._api.get(f"{self._path}/pulls/{number}/reviews/{review['id']}/comments"):
                    yield line, review

    def _placed(self, line: int) -> Json:
        return {"new_position": line}

    def _create_pull_request(self, head: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        title = shorten(f"WIP: {title}", LONGEST_TITLE) if draft else title
        payload = {"head": head, "base": base, "title": title, "body": body}
        return self._pull_request(self._api.create(f"{self._path}/pulls", payload))

    # Labels. Gitea passes over one that does not exist, or that is spelt in another case.

    def add_labels(self, item: Item, labels: Sequence[str]) -> None:
        known, _ = self._labels()
        by_lower = {name.lower(): name for name in known}
        super().add_labels(
            item, [name if name in known else by_lower.get(name.lower(), name) for name in labels]
        )

    def check_labels(self, labels: Iterable[str]) -> LabelCheck:
        known, doubt = self._labels()
        lower = {name.lower() for name in known}
        return LabelCheck(sorted({name for name in labels if name.lower() not in lower}), doubt)

    def _labels(self) -> tuple[list[str], ForgeError | None]:
        """The repository's and its organization's, with why the latter could not be read."""
        names = [label["name"] for label in self._api.whole_list(f"{self._path}/labels")]
        owner = self.name.partition("/")[0]
        try:
            return names + [label["name"] for label in self._api.whole_list(f"/orgs/{owner}/labels")], None
        except (Missing, NotPermitted):
            if _teams_of(self._api, self.name) == []:
                return names, None
        message = f"the forge token may not read the labels of the organization {owner}"
        return names, NotPermitted(message, "give it the scope read:organization")


def _timeline_event(entry: Json) -> TimelineEvent | None:
    actor, at = author_of(entry), parse_time(entry["created_at"])
    if entry["type"] == "label" and entry["label"]:
        kind: TimelineKind = "labeled" if entry["body"] == "1" else "unlabeled"
        return TimelineEvent(entry["id"], kind, actor, at, entry["label"]["name"])
    if entry["type"] in ("close", "merge_pull"):
        return TimelineEvent(entry["id"], "closed", actor, at)
    if entry["type"] == "change_title" and _DRAFT_TITLE.match(entry["old_title"]):
        return TimelineEvent(entry["id"], "ready", actor, at)
    return TimelineEvent(entry["id"], "pushed", actor, at) if entry["type"] == "pull_push" else None


def _path_of(diff: str) -> str:
    """Of one file's diff. Unless the file was renamed, its first line has the same path twice."""
    header = diff.partition("\n@@ ")[0]
    if renamed := re.search(r"(?m)^(?:rename|copy) to (.*)$", header):
        return _unquoted(renamed[1])
    both = header.partition("\n")[0].removeprefix("diff --git ")
    return _unquoted(both[len(both) // 2 + 1 :]).removeprefix("b/")


def _unquoted(path: str) -> str:
    """Git quotes a path with unusual characters as C would."""
    if not path.startswith('"'):
        return path
    return codecs.decode(path[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")


def _teams_of(api: Connection, repo: str) -> list[Json] | None:
    """Those with any access to the repository. Empty if a person owns it; None if some are not shown."""
    try:
        teams: list[Json] = api.get(f"/repos/{repo}/teams") or []
    except (NotPermitted, Missing):
        return None
    except ForgeError as error:
        if error.status == 405:
            return []
        raise
    return teams if any(team["permission"] == "owner" for team in teams) else None


class GiteaWriteAccess(RestWriteAccess):
    """No one request tells.

    The assignees are all who can push and, in an organization, the members of its other teams too. A
    person's permission is told only to administrators, and leaves out what a team grants. A team's members
    are told only to each other and to the organization's owners.
    """

    remedy = (
        "give the token the scope read:organization, and add its account to the organization's Owners; or "
        "add it to each team that can push, and give it admin permission on the repository"
    )

    def __init__(self, api: Connection, repo: str) -> None:
        super().__init__(api, repo)
        self._members: dict[int, set[str] | None] = {}

    def _can_push(self, login: str) -> bool | None:
        if login not in self._assignees:
            return False
        if self._teams is None:
            return self._has_write_permission(login) or None
        pushing = [team for team in self._teams if _pushes(team)]
        others = [team for team in self._teams if not _pushes(team)]
        if self._is_in(others, login) is False:  # Then only write access can have made them an assignee.
            return True
        permitted = self._has_write_permission(login)
        if permitted is False:  # It would have told of an owner or an administrator.
            pushing = [team for team in pushing if team["permission"] not in ADMINISTERS]
        answers = permitted, self._is_in(pushing, login)
        if True in answers:
            return True
        return None if None in answers else False

    def _people_to_try(self, own_login: str) -> list[str]:
        return sorted(self._assignees - {own_login.lower()})

    @cached_property
    def _assignees(self) -> set[str]:
        return {user["login"].lower() for user in self._api.get(f"/repos/{self._repo}/assignees")}

    @cached_property
    def _teams(self) -> list[Json] | None:
        return _teams_of(self._api, self._repo)

    def _is_in(self, teams: list[Json], login: str) -> bool | None:
        lists = [self._members_of(team["id"]) for team in teams]
        if any(login in members for members in lists if members):
            return True
        return None if None in lists else False

    def _members_of(self, team: int) -> set[str] | None:
        if team not in self._members:
            try:
                users = self._api.whole_list(f"/teams/{team}/members")
                self._members[team] = {user["login"].lower() for user in users}
            except (NotPermitted, Missing):
                self._members[team] = None
        return self._members[team]


def _pushes(team: Json) -> bool:
    units: dict[str, Any] = team.get("units_map") or {}
    return team["permission"] in ADMINISTERS or units.get("repo.code") in CAN_PUSH
