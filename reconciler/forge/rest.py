"""The part of GitHub's REST API that Gitea shares. On both, issues and pull requests have one numbering."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Literal
from urllib.parse import quote

from reconciler.forge.base import Forge, Repository, Waiting, WriteAccess, anchor_of
from reconciler.forge.errors import Missing, NotPermitted, Rejected
from reconciler.forge.http import Connection, Json, Query
from reconciler.forge.markers import is_marked_exposed
from reconciler.forge.records import (
    CheckResult,
    FailedCheck,
    Issue,
    IssueComment,
    Item,
    LineComment,
    Post,
    PullCommits,
    PullRequest,
    Reaction,
    Remark,
    Status,
    Verdict,
)
from reconciler.forge.settings import ForgeSettings

ADMINISTERS = ("owner", "admin")
CAN_PUSH = (*ADMINISTERS, "write")
_FAILED = ("failure", "error")
_THUMBS: dict[str, Literal["thumbs_up", "thumbs_down"]] = {
    **dict.fromkeys(("+1", "THUMBS_UP"), "thumbs_up"),
    **dict.fromkeys(("-1", "THUMBS_DOWN"), "thumbs_down"),
}
_MOST_OWN_ISSUES = 1000
parse_time = datetime.fromisoformat


class RestForge(Forge):
    connection_class: ClassVar[type[Connection]]

    def __init__(
        self, settings: ForgeSettings, waiting: Waiting, now: Callable[[], float] = time.time
    ) -> None:
        self.api = self.connection_class(settings, waiting, now=now)
        self.web_url, self.waiting = settings.web_url, waiting
        self._login = ""
        self._cache_file: Path | None = None

    @property
    def login(self) -> str:
        self._login = self._login or self._ask_login()
        return self._login

    def _ask_login(self) -> str:
        return str(self.api.get("/user")["login"])

    def name_of(self, url: str) -> str | None:
        return self.api.settings.repository(url)

    def last_heard(self) -> datetime | None:
        return self.api.answered_at

    def check_pace(self) -> None:
        self.api.check_pace()

    def quota_spent(self) -> int:
        return self.api.quota_spent

    def has_quota_to_spare(self) -> bool:
        return self.api.has_quota_to_spare()

    def cache_in(self, path: Path) -> None:
        self._cache_file = path
        self.api.cache.load(path)

    def close(self) -> None:
        if self._cache_file:
            self.api.cache.save(self._cache_file)
        self.api.close()


class RestWriteAccess(WriteAccess):
    def __init__(self, api: Connection, repo: str) -> None:
        super().__init__(repo)
        self._api = api

    def _has_write_permission(self, login: str) -> bool | None:
        path = f"/repos/{self._repo}/collaborators/{quote(login, safe='')}/permission"
        try:
            # A bot is no user, and the 404 that says so counts against the rate limit, as a 403 does.
            with (
                self._api.remembering(NotPermitted, f"permissions of {self._repo}"),
                self._api.remembering(Missing, f"user {login} of {self._repo}"),
            ):
                return self._api.get(path)["permission"] in CAN_PUSH
        except NotPermitted:
            return None
        except Missing:
            return False


class RestRepository(Repository):
    # The names in which the two differ.
    verdicts: ClassVar[dict[str, Verdict]]
    branch_field: ClassVar[str]
    commit_field: ClassVar[str]
    state_field: ClassVar[str]
    line_field: ClassVar[str]
    author_filter: ClassVar[str]
    brief_commits: ClassVar[Query] = {}

    def __init__(self, forge: RestForge, name: str, access: WriteAccess) -> None:
        super().__init__(forge, name, access)
        self._api, self._path = forge.api, f"/repos/{name}"

    @abstractmethod
    def _listed_comments(self, number: int) -> list[Json]: ...

    @abstractmethod
    def _line_comments(self, number: int, reviews: dict[int, Json]) -> Iterator[tuple[Json, Json]]:
        """Those of these reviews, each with the post whose marker it goes by."""

    @abstractmethod
    def _reactions_to_review(self, number: int, review: Json) -> list[Reaction]: ...

    @abstractmethod
    def _placed(self, line: int) -> Json:
        """The fields that put a review's comment on this line of the new file."""

    @abstractmethod
    def _conflicts(self, pull: Json) -> bool | None:
        """For an open pull request that the forge says cannot be merged."""

    # The repository itself

    def current_name(self) -> str:
        return str(self._api.get(self._path)["full_name"])

    def default_branch(self) -> str:
        return str(self._api.get(self._path)["default_branch"])

    def head_of(self, branch: str) -> str:
        found = self._api.get(f"{self._path}/branches/{quote(branch, safe='')}")
        return str(found["commit"][self.commit_field])

    def first_parents(self, head: str, since: datetime) -> list[str]:
        line, wanted = list[str](), head
        for commit in self._api.stream(f"{self._path}/commits", {"sha": head, **self.brief_commits}):
            if commit["sha"] == wanted:
                line.append(wanted)
                if committed_at(commit) < since or not commit["parents"]:
                    break
                wanted = commit["parents"][0]["sha"]
        return line

    def check_access(self, *, pushes: bool, uses_issues: bool) -> None:
        found = self._api.get(self._path)
        # An app's token is given no `permissions`, or all of them false.
        rights = found.get("permissions") or {}
        if found.get("archived"):
            raise Rejected(f"{self.name} is archived, so nothing can be posted there", "unarchive it")
        if pushes and rights.get("pull") and not rights.get("push"):
            raise NotPermitted(
                f"{self.forge.login} may read {self.name}, but not push to it", "give it write access"
            )
        if uses_issues and found.get("has_issues") is False:
            raise Rejected(f"{self.name} has its issues turned off", "turn them on in its settings")
        if uses_issues:
            self.newest("open", 1)
        next(self._api.stream(f"{self._path}/pulls", {"state": "open"}), None)
        self.failed_checks(quote(found["default_branch"], safe=""))

    # Issues

    def issue(self, item: Item) -> Issue:
        return self.numbered(item.number)

    def numbered(self, number: int) -> Issue:
        return _issue(self._api.get(f"{self._path}/issues/{number}"))

    def changed_since(self, moment: datetime) -> list[Issue]:
        query = {"state": "all", "since": _stamp(moment)}
        return [_issue(issue) for issue in self._api.whole_list(f"{self._path}/issues", query)]

    def newest(self, state: str, most: int) -> list[Issue]:
        listed = self._api.stream(f"{self._path}/issues", {"state": state})
        return [_issue(issue) for issue in islice(listed, most)]

    def comments_since(self, moment: datetime) -> list[IssueComment]:
        listed = self._api.whole_list(f"{self._path}/issues/comments", {"since": _stamp(moment)})
        return [_comment(comment, _item_of(comment)) for comment in listed]

    def comments_on(self, item: Item) -> list[IssueComment]:
        return [_comment(comment, item) for comment in self._listed_comments(item.number)]

    # Pull requests

    def pull_request(self, number: int) -> PullRequest:
        return self._pull_request(self._api.get(f"{self._path}/pulls/{number}"))

    def _pull_request(self, pull: Json) -> PullRequest:
        head, base, source = pull["head"], pull["base"], pull["head"]["repo"] or {}
        from_fork = source.get("id") != base["repo"]["id"]
        unmergeable = pull["state"] == "open" and pull.get("mergeable") is False
        return PullRequest(
            **vars(_issue(pull)),
            merged=bool(pull.get("merged_at")),
            draft=bool(pull.get("draft")),
            head_branch=head[self.branch_field],
            head_commit=head["sha"],
            base_branch=base[self.branch_field],
            base_commit=base["sha"],
            fork_owner=login_of(source.get("owner")) if from_fork else None,
            conflicts=self._conflicts(pull) if unmergeable else False,
        )

    def _listed_commits(self, number: int) -> list[Json]:
        return list(self._api.stream(f"{self._path}/pulls/{number}/commits", self.brief_commits))

    def commits(self, number: int) -> PullCommits:
        return pull_commits(self._listed_commits(number))

    def _listed_reviews(self, number: int) -> list[Json]:
        return self._api.whole_list(f"{self._path}/pulls/{number}/reviews")

    def _submitted_reviews(self, number: int) -> dict[int, Json]:
        # Gitea lists a request for a review among the reviews.
        unsubmitted = ("PENDING", "REQUEST_REVIEW")
        return {
            review["id"]: review
            for review in self._listed_reviews(number)
            if review["state"] not in unsubmitted
        }

    def review_reactions(self, number: int, url: str) -> list[Reaction] | None:
        for review in self._listed_reviews(number):
            if anchor_of(review["html_url"]) == anchor_of(url):
                return self._reactions_to_review(number, review)
        return None

    def _remarks(self, number: int) -> Iterator[Remark]:
        for comment in self._listed_comments(number):
            yield self._remark("comment", comment, comment)
        reviews = self._submitted_reviews(number)
        for review in reviews.values():
            dismissed = review.get("dismissed") or review["state"] == "DISMISSED"
            if not dismissed and (review["body"] or review["state"] in self.verdicts):
                yield self._remark("review", review, review)
        for line, marked in self._line_comments(number, reviews):
            yield self._remark("line", line, marked)

    def _remark(self, kind: Literal["comment", "review", "line"], said: Json, marked: Json) -> Remark:
        return Remark(
            **_post_fields(said),
            id=f"{kind}-{said['id']}",
            kind=kind,
            exposed=is_marked_exposed(marked.get("body") or ""),
            verdict=self.verdicts.get(said.get("state", "")),
            path=said.get("path"),
            line=said.get(self.line_field) or said.get(f"original_{self.line_field}") or None,
        )

    # Commit statuses

    def _latest_statuses(self, commit: str) -> list[Json]:
        with self._api.remembering(NotPermitted, f"statuses of {self.name}"):
            return list(self._api.stream(f"{self._path}/commits/{commit}/status", key="statuses"))

    def _failed_statuses(self, commit: str) -> list[FailedCheck]:
        return [
            FailedCheck(
                f"status-{status['id']}",
                status["context"],
                status["description"] or "",
                status["target_url"] or "",
                at=finished_at(status),
            )
            for status in self._latest_statuses(commit)
            if status[self.state_field] in _FAILED
        ]

    def passed_checks(self, commit: str) -> set[str]:
        try:
            statuses = self._latest_statuses(commit)
        except NotPermitted:
            return set()
        return {status["context"] for status in statuses if status[self.state_field] == "success"}

    def results_of(self, commit: str, check: FailedCheck) -> list[CheckResult]:
        listed = self._api.stream(f"{self._path}/commits/{commit}/statuses")
        return [
            CheckResult(f"status-{status['id']}", status[self.state_field] == "success")
            for status in sorted(listed, key=lambda status: status["id"])
            if status["context"] == check.name and status[self.state_field] in ("success", *_FAILED)
        ]

    def _statuses(self, commit: str) -> list[Status]:
        listed = self._api.stream(f"{self._path}/commits/{commit}/status", key="statuses")
        return [
            Status(status["context"], status[self.state_field], status["description"] or "")
            for status in listed
        ]

    # Writing

    def _create_comment(self, item: Item, body: str) -> IssueComment:
        return _comment(self._api.create(f"{self._path}/issues/{item.number}/comments", {"body": body}), item)

    def _edit_comment(self, comment: IssueComment, body: str) -> None:
        self._api.patch(f"{self._path}/issues/comments/{comment.id}", {"body": body})

    def _create_issue(self, title: str, body: str) -> Post:
        return _issue(self._api.create(f"{self._path}/issues", {"title": title, "body": body}))

    def _own_issues(self) -> Iterable[Post]:
        listed = self._api.stream(
            f"{self._path}/issues", {"state": "all", self.author_filter: self.forge.login}
        )
        return map(_issue, islice(listed, _MOST_OWN_ISSUES))

    def _create_review(self, number: int, commit: str, body: str, lines: Sequence[LineComment]) -> Post:
        comments = [{"path": line.path, "body": line.body, **self._placed(line.line)} for line in lines]
        payload = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": comments}
        return Post(**_post_fields(self._api.create(f"{self._path}/pulls/{number}/reviews", payload)))

    def _reviews(self, number: int) -> list[Post]:
        return [Post(**_post_fields(review)) for review in self._submitted_reviews(number).values()]

    def _create_status(self, commit: str, status: Status, url: str) -> Status:
        link = {"target_url": url} if url else {}
        self._api.create(f"{self._path}/statuses/{commit}", status._asdict() | link)
        return status

    def add_labels(self, item: Item, labels: Sequence[str]) -> None:
        now = self._api.post(f"{self._path}/issues/{item.number}/labels", {"labels": list(labels)})
        present = {label["name"].lower() for label in now}
        if missing := [name for name in labels if name.lower() not in present]:
            raise Rejected(f"{self.name} has no label {', '.join(missing)}", "create it there")


def login_of(user: Json | None) -> str:
    """Empty when the account has been deleted."""
    return str((user or {}).get("login", ""))


def author_of(post: Json) -> str:
    """Gitea credits what it has migrated to whoever ran the migration, who is usually a collaborator."""
    return "" if post.get("original_author") else login_of(post.get("user"))


def thumbs_among(reactions: Iterable[Json]) -> list[Reaction]:
    return [
        Reaction(_THUMBS[reaction["content"]], author_of(reaction))
        for reaction in reactions
        if reaction["content"] in _THUMBS
    ]


def committed_at(commit: Json) -> datetime:
    return parse_time(commit["commit"]["committer"]["date"])


def finished_at(result: Json) -> datetime | None:
    stamp = result.get("completed_at") or result.get("updated_at")
    return parse_time(stamp) if stamp else None


def pull_commits(commits: list[Json]) -> PullCommits:
    authors = {login_of(commit["author"]) for commit in commits} - {""}
    return PullCommits(authors, max(map(committed_at, commits), default=None))


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _time_of(post: Json, *fields: str) -> datetime:
    """The first of these that it has. A review that is still a draft has no time."""
    stamp = next(filter(None, map(post.get, fields)), None)
    return parse_time(stamp) if stamp else datetime.fromtimestamp(0, UTC)


def _post_fields(post: Json) -> dict[str, Any]:
    return {
        "url": post["html_url"],
        "author": author_of(post),
        "body": post.get("body") or "",
        "created_at": _time_of(post, "submitted_at", "created_at"),
    }


def _issue(issue: Json) -> Issue:
    reason = issue.get("state_reason") if issue["state"] == "closed" else None
    return Issue(
        **_post_fields(issue),
        number=issue["number"],
        is_pull=bool(issue.get("pull_request") or issue.get("head")),
        title=issue["title"],
        labels=tuple(label["name"] for label in issue.get("labels") or ()),
        is_open=issue["state"] == "open",
        updated_at=_time_of(issue, "updated_at"),
        closed_as=reason if reason in ("completed", "not_planned") else None,
    )


def _item_of(comment: Json) -> Item:
    """The address of its page ends in `/issues/7`, `/pull/7` or `/pulls/7`, and an anchor."""
    number = (comment["issue_url"] or comment["pull_request_url"]).rpartition("/")[2]
    return Item(int(number), is_pull=f"/issues/{number}#" not in comment["html_url"])


def _comment(comment: Json, item: Item) -> IssueComment:
    updated_at = _time_of(comment, "updated_at")
    return IssueComment(**_post_fields(comment), id=comment["id"], item=item, updated_at=updated_at)
