"""The adapter for GitHub and GitHub Enterprise Server."""

from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

import httpx2

from reconciler.forge.base import OnRefusal, Repository, raise_refusal
from reconciler.forge.errors import ForgeError, NotPermitted, Unreachable
from reconciler.forge.github_checks import GitHubChecks
from reconciler.forge.http import Connection, Json
from reconciler.forge.records import (
    CheckResult,
    FailedCheck,
    FileDiff,
    IssueComment,
    Item,
    PullCommits,
    PullRequest,
    Reaction,
    TimelineEvent,
    TimelineKind,
    Verdict,
)
from reconciler.forge.rest import (
    RestForge,
    RestRepository,
    RestWriteAccess,
    committed_at,
    login_of,
    parse_time,
    pull_commits,
    thumbs_among,
)

_MOST_COMMITS_LISTED = 250
_TIMELINE: dict[str, TimelineKind] = {
    "labeled": "labeled",
    "unlabeled": "unlabeled",
    "closed": "closed",
    "ready_for_review": "ready",
    "head_ref_force_pushed": "pushed",
}
# REST tells neither of reactions to a review, nor of which threads are resolved.
_REVIEW_REACTIONS = """
query ($review: ID!, $after: String) {
  node(id: $review) {
    ... on PullRequestReview {
      reactions(first: 100) { nodes { content user { login } } }
      comments(first: 50) { nodes { id reactions(first: 100) { nodes { content user { login } } } } }
      pullRequest {
        reviewThreads(first: 50, after: $after) {
          nodes { isResolved resolvedBy { login } comments(first: 1) { nodes { id } } }
          pageInfo { hasNextPage endCursor }
        }
      }
    }
  }
}"""


class GitHubConnection(Connection):
    headers: ClassVar = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    page_size = 100
    first_page: ClassVar = {"per_page": page_size}

    def next_page(self, url: httpx2.URL, link: str | None, size: int) -> httpx2.URL | None:
        if link:
            return url.join(link)
        if size < self.page_size:
            return None
        # A full page keeps its ETag when another follows it, so a cached one lacks the link.
        if "after" in url.params:  # Only GitHub can make the next cursor, so this page is never cached.
            self.cache.drop(str(url))
            return None
        return url.copy_set_param("page", int(url.params.get("page", 1)) + 1)


def _graphql_url(api: Connection) -> httpx2.URL:
    return httpx2.URL(api.settings.api_url.removesuffix("/v3") + "/graphql")


class GitHub(RestForge):
    connection_class = GitHubConnection

    def _ask_login(self) -> str:
        with suppress(NotPermitted):
            return super()._ask_login()
        # An app's token, and so the GITHUB_TOKEN of Actions, may not ask for /user.
        graphql = _graphql_url(self.api)
        with suppress(KeyError, TypeError):
            viewer = self.api.post_to(graphql, {"query": "query { viewer { login } }"})["data"]["viewer"]
            return str(viewer["login"]).removesuffix("[bot]") + "[bot]"
        raise Unreachable("the forge won't say whose token this is", "use a user's or an app's token")

    def repository(self, name: str) -> Repository:
        return GitHubRepository(self, name)


class GitHubWriteAccess(RestWriteAccess):
    """`author_association` is no proof: it counts members who may only read."""

    remedy = (
        "give the token's account the Write role on the repository, "
        "and an App or a fine-grained token the permission Metadata: read"
    )

    def _can_push(self, login: str) -> bool | None:
        return self._has_write_permission(login)


class GitHubRepository(RestRepository):
    verdicts: ClassVar[dict[str, Verdict]] = {
        "APPROVED": "approved",
        "CHANGES_REQUESTED": "changes_requested",
    }
    branch_field = "ref"
    commit_field = "sha"
    state_field = "state"
    line_field = "line"
    author_filter = "creator"

    def __init__(self, forge: GitHub, name: str) -> None:
        super().__init__(forge, name, GitHubWriteAccess(forge.api, name))
        self._checks = GitHubChecks(forge.api, name)

    def _listed_comments(self, number: int) -> list[Json]:
        return self._api.whole_list(f"{self._path}/issues/{number}/comments")

    def timeline(self, item: Item) -> list[TimelineEvent]:
        """GitHub keeps no record of an ordinary push."""
        return [
            TimelineEvent(
                entry["id"],
                _TIMELINE[entry["event"]],
                login_of(entry["actor"]),
                parse_time(entry["created_at"]),
                (entry.get("label") or {}).get("name", ""),
            )
            for entry in self._api.whole_list(f"{self._path}/issues/{item.number}/events")
            if entry["event"] in _TIMELINE
        ]

    def comment_reactions(self, comment: IssueComment) -> list[Reaction]:
        return thumbs_among(self._api.whole_list(f"{self._path}/issues/comments/{comment.id}/reactions"))

    # Pull requests

    def _reactions_to_review(self, number: int, review: Json) -> list[Reaction]:
        pages = list(self._review_pages(review["node_id"]))
        lines = {line["id"]: line for line in pages[0]["comments"]["nodes"]}
        reactions = []
        for post in (pages[0], *lines.values()):
            reactions += thumbs_among(post["reactions"]["nodes"])
        for page in pages:
            for thread in page["pullRequest"]["reviewThreads"]["nodes"]:
                is_its_own = any(first["id"] in lines for first in thread["comments"]["nodes"])
                if is_its_own and thread["isResolved"]:
                    reactions.append(Reaction("resolved", login_of(thread["resolvedBy"])))
        return reactions

    def _review_pages(self, node_id: str) -> Iterator[Json]:
        """The review, once for each page of its pull request's threads."""
        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            asked = {"query": _REVIEW_REACTIONS, "variables": {"review": node_id, "after": page["endCursor"]}}
            answer = self._api.post_to(_graphql_url(self._api), asked)
            if errors := answer.get("errors"):  # They come with the status 200.
                raise ForgeError(f"GitHub would not tell of a review: {errors[0].get('message')}")
            yield answer["data"]["node"]
            page = answer["data"]["node"]["pullRequest"]["reviewThreads"]["pageInfo"]

    def _pull_requests(self, *, is_open: bool, head: str | None = None) -> list[PullRequest]:
        query = {"state": "open" if is_open else "closed"}
        if head:
            query["head"] = f"{self.name.partition('/')[0]}:{head}"
        return [self._pull_request(pull) for pull in self._api.whole_list(f"{self._path}/pulls", query)]

    def _conflicts(self, pull: Json) -> bool:
        return True

    def commits(self, number: int) -> PullCommits:
        listed = self._listed_commits(number)
        if len(listed) < _MOST_COMMITS_LISTED:
            return pull_commits(listed)
        # The newest are the ones left out.
        from_head = self._api.stream(f"{self._path}/commits", {"sha": self.pull_request(number).head_commit})
        return pull_commits(listed)._replace(last_committed=committed_at(next(from_head)), complete=False)

    def diff(self, number: int) -> list[FileDiff]:
        return [
            FileDiff(
                file["filename"],
                f"--- a/{file.get('previous_filename') or file['filename']}\n+++ b/{file['filename']}\n"
                f"{file.get('patch') or '(binary, or too large for the forge to show)'}\n",
            )
            for file in self._api.stream(f"{self._path}/pulls/{number}/files")
        ]

    def _line_comments(self, number: int, reviews: dict[int, Json]) -> Iterator[tuple[Json, Json]]:
        for line in self._api.whole_list(f"{self._path}/pulls/{number}/comments"):
            # One whose review is a draft, or is newer than our list, is left for the next reading.
            if (review_id := line["pull_request_review_id"]) is None or review_id in reviews:
                yield line, reviews.get(review_id, line)

    def _placed(self, line: int) -> Json:
        return {"line": line, "side": "RIGHT"}

    def _create_pull_request(self, head: str, base: str, title: str, body: str, draft: bool) -> PullRequest:
        payload = {"head": head, "base": base, "title": title, "body": body, "draft": draft}
        return self._pull_request(self._api.create(f"{self._path}/pulls", payload))

    # Checks are commit statuses, and check runs.

    def failed_checks(self, commit: str, on_refusal: OnRefusal = raise_refusal) -> list[FailedCheck]:
        failed = []
        for source in (self._failed_statuses, self._checks.failed):
            try:
                failed += source(commit)
            except NotPermitted as error:
                on_refusal(error)
        return failed

    def passed_checks(self, commit: str) -> set[str]:
        return super().passed_checks(commit) | self._checks.passed(commit)

    def results_of(self, commit: str, check: FailedCheck) -> list[CheckResult]:
        if check.check_run or check.job:
            return self._checks.results_of(commit, check)
        return super().results_of(commit, check) if check.id.startswith("status-") else []

    def explained(self, check: FailedCheck, on_refusal: OnRefusal = raise_refusal) -> FailedCheck:
        return self._checks.explained(check, on_refusal)

    def is_strangers_check(
        self, commit: str, check: FailedCheck, on_refusal: OnRefusal = raise_refusal
    ) -> bool:
        return self._checks.may_quote_strangers(commit, check, self.is_collaborator, on_refusal)
