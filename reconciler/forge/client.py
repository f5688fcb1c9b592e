"""What `gee` asks of a forge. `repo` is always `owner/name`."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Self
from urllib.parse import quote

from reconciler.forge.checks import OnRefusal, explained, failed_checks, latest_statuses
from reconciler.forge.connection import Connection, Json
from reconciler.forge.errors import ForgeError
from reconciler.forge.feedback import author_of, comments, remarks
from reconciler.forge.permissions import write_access
from reconciler.forge.records import FailedCheck, PullRequest, Remark, StatusState
from reconciler.forge.settings import ForgeSettings
from reconciler.text import shorten, visible

# GitHub's limits, in characters. Gitea's are no lower, but for a title's 255.
LONGEST_BODY = 65_536
LONGEST_TITLE = 255
LONGEST_STATUS = 140


def _raise(error: ForgeError) -> None:
    raise error


class Forge:
    """GitHub or Gitea. Every method may raise `ForgeError`."""

    def __init__(self, connection: Connection) -> None:
        self._api = connection

    @classmethod
    def connect(cls, settings: ForgeSettings) -> Self:
        return cls(Connection(settings))

    def close(self) -> None:
        self._api.close()

    @property
    def settings(self) -> ForgeSettings:
        return self._api.settings

    @property
    def connection(self) -> Connection:
        """For whoever polls: it has the cache and sets the pace."""
        return self._api

    @cached_property
    def login(self) -> str:
        """The account that the token acts as."""
        try:
            return str(self._api.get("/user")["login"])
        except ForgeError as error:
            if error.status != 403 or self.settings.is_gitea:
                raise
        # An app's token, and so the GITHUB_TOKEN of Actions, may not ask for /user.
        with suppress(KeyError, TypeError):
            viewer = self._api.graphql("query { viewer { login } }")["data"]["viewer"]["login"]
            return str(viewer).removesuffix("[bot]") + "[bot]"
        raise ForgeError("the forge won't say whose token this is", "use a user's or an app's token")

    def default_branch(self, repo: str) -> str:
        return str(self._api.get(f"/repos/{repo}")["default_branch"])

    def check_access(self, repo: str) -> None:
        """Read what following a pull request reads. It changes nothing."""
        found = self._api.get(f"/repos/{repo}")
        # An app's token is given no `permissions`, or all of them false.
        rights = found.get("permissions") or {}
        if rights.get("pull") and not rights.get("push"):
            raise ForgeError(f"{self.login} may read {repo}, but not push to it", "give it write access")
        next(iter(self._api.pages(f"/repos/{repo}/pulls", {"state": "open"})), None)
        self.failed_checks(repo, quote(found["default_branch"], safe=""))

    def own_comment(self, repo: str, number: int, marker: str) -> Json | None:
        """The one that starts with `marker`, and that the token's own account wrote."""
        login = self.login.lower()
        ours = (each for each in comments(self._api, repo, number) if author_of(each).lower() == login)
        return next((each for each in ours if (each.get("body") or "").startswith(marker)), None)

    def upsert_comment(self, repo: str, number: int, body: str, *, marker: str) -> str:
        """Make or update our one comment that starts with `marker`, and return its URL."""
        if not marker or not body.startswith(marker):
            raise ValueError("a comment must start with its marker, or it could not be found again")
        path = f"/repos/{repo}/issues/{number}/comments"
        payload = {"body": shorten(body, LONGEST_BODY)}
        find = partial(self.own_comment, repo, number, marker)
        comment = find() or self._api.create(path, payload, find)
        if comment["body"].strip() != payload["body"].strip():
            comment = self._api.patch(f"/repos/{repo}/issues/comments/{comment['id']}", payload)
        return str(comment["html_url"])

    def set_status(
        self, repo: str, commit: str, state: StatusState, description: str, *, context: str, url: str = ""
    ) -> None:
        """Does nothing when the commit already says so: GitHub allows 1,000 for a commit and context."""
        # GitHub refuses a description with a character outside the Basic Multilingual Plane.
        plain = "".join(each if each <= "\uffff" else "?" for each in visible(description))
        payload = {"state": state, "context": context, "description": shorten(plain, LONGEST_STATUS)}

        def find() -> Json | None:
            statuses = latest_statuses(self._api, repo, commit)
            return next((each for each in statuses if payload.items() <= each.items()), None)

        if not find():
            link = {"target_url": url} if url else {}
            self._api.create(f"/repos/{repo}/statuses/{commit}", payload | link, find)

    def open_pull_request(
        self, repo: str, *, head: str, base: str, title: str, body: str, draft: bool
    ) -> PullRequest:
        """The branch's pull request, made if it never had one. A closed one is returned, not replaced."""
        payload: Json = {"head": head, "base": base, "body": shorten(body, LONGEST_BODY)}
        if not self.settings.is_gitea:
            payload["draft"] = draft
        elif draft:
            title = f"WIP: {title}"
        payload["title"] = shorten(" ".join(title.split()), LONGEST_TITLE)

        def find() -> Json | None:
            return next(self._from_branch(repo, head), None)

        try:
            return self._pull_request(find() or self._api.create(f"/repos/{repo}/pulls", payload, find))
        except ForgeError as error:
            # Someone else opened it first: 409 from Gitea, 422 from GitHub.
            if error.status in (409, 422) and (found := find()):
                return self._pull_request(found)
            raise

    def find_pull_request(self, repo: str, head: str) -> PullRequest | None:
        """The open pull request from this branch of `repo` itself, else its newest closed or merged one."""
        return next(map(self._pull_request, self._from_branch(repo, head)), None)

    def pull_request(self, repo: str, number: int) -> PullRequest:
        return self._pull_request(self._api.get(f"/repos/{repo}/pulls/{number}"))

    def remarks(self, repo: str, number: int, on_refusal: OnRefusal | None = None) -> list[Remark]:
        """Comments, submitted reviews and their line comments, oldest first.

        `on_refusal` is told if the token could not prove some author's write access.
        """
        access = write_access(self._api, repo)
        found = remarks(self._api, repo, number, access)
        if on_refusal and access.shortfall:
            on_refusal(access.shortfall)
        return found

    def failed_checks(self, repo: str, commit: str, on_refusal: OnRefusal = _raise) -> list[FailedCheck]:
        """The statuses and check runs whose latest result on this commit is a failure."""
        return failed_checks(self._api, repo, commit, on_refusal)

    def explained(self, repo: str, check: FailedCheck, on_refusal: OnRefusal = _raise) -> FailedCheck:
        """With its annotations and the end of its log. That always costs requests, so ask once."""
        return explained(self._api, repo, check, on_refusal)

    def _from_branch(self, repo: str, head: str) -> Iterator[Json]:
        # Gitea has no filter by head branch.
        narrowed = {} if self.settings.is_gitea else {"head": f"{repo.partition('/')[0]}:{head}"}
        for state in ("open", "closed"):
            for pull in self._api.pages(f"/repos/{repo}/pulls", {"state": state, **narrowed}):
                from_fork = (pull["head"]["repo"] or {}).get("id") != pull["base"]["repo"]["id"]
                if self._branch(pull["head"]) == head and not from_fork:
                    yield pull

    def _branch(self, end: Json) -> str:
        # Once a branch is deleted, only Gitea's `label` still names it.
        return str(end["label" if self.settings.is_gitea else "ref"])

    def _pull_request(self, pull: Json) -> PullRequest:
        return PullRequest(
            number=pull["number"],
            url=pull["html_url"],
            title=pull["title"],
            state="merged" if pull.get("merged_at") else pull["state"],
            draft=bool(pull.get("draft")),
            head_branch=self._branch(pull["head"]),
            head_commit=pull["head"]["sha"],
            base_branch=self._branch(pull["base"]),
            base_commit=pull["base"]["sha"],
            conflicts=self._conflicts(pull),
        )

    def _conflicts(self, pull: Json) -> bool | None:
        # GitHub says null until it has worked it out.
        if pull["state"] != "open" or pull.get("mergeable") is not False:
            return False
        if not self.settings.is_gitea:
            return True
        # Gitea says false for every draft too, and while it is still checking.
        return False if pull.get("merge_base") == pull["base"]["sha"] else None
