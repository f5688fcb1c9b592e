"""One repository's issues and pull requests: what has happened to them, and writing on them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import Literal
from urllib.parse import quote

from reconciler.forge.checks import OnRefusal, may_quote_strangers
from reconciler.forge.client import Forge
from reconciler.forge.connection import Json
from reconciler.forge.errors import ForgeError
from reconciler.forge.feedback import author_of, comments, remarks
from reconciler.forge.markers import PostMarker, is_marked_exposed
from reconciler.forge.permissions import write_access
from reconciler.forge.records import (
    FailedCheck,
    Happening,
    Issue,
    IssueComment,
    LineComment,
    Proposal,
    Remark,
)

_time = datetime.fromisoformat
_DRAFT_TITLE = re.compile(r"(?i)\s*(WIP:|\[WIP\])")
_GITHUB_HAPPENINGS: dict[str, Literal["labeled", "ready", "pushed"]] = {
    "labeled": "labeled",
    "ready_for_review": "ready",
    "head_ref_force_pushed": "pushed",
}
_MOST_SEARCHED = 1000
_MOST_COMMITS_LISTED = 250  # By GitHub, for a pull request.
_BRIEF = {"verification": "false", "files": "false"}


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _issue(item: Json) -> Issue:
    return Issue(
        number=item["number"],
        url=item["html_url"],
        title=item["title"],
        body=item.get("body") or "",
        author=author_of(item),
        labels=tuple(label["name"] for label in item.get("labels") or ()),
        is_open=item["state"] == "open",
        is_pull=bool(item.get("pull_request") or item.get("head")),
        created_at=_time(item["created_at"]),
        updated_at=_time(item["updated_at"]),
    )


def _comment(item: Json) -> IssueComment:
    number = int((item["issue_url"] or item["pull_request_url"]).rpartition("/")[2])
    times = _time(item["created_at"]), _time(item["updated_at"])
    return IssueComment(item["id"], number, author_of(item), item.get("body") or "", item["html_url"], *times)


def _proposal(pull: Json) -> Proposal:
    head, source = pull["head"], pull["head"]["repo"] or {}
    in_place = source.get("id") == pull["base"]["repo"]["id"]
    fork_owner = None if in_place else (source.get("owner") or {}).get("login", "")
    return Proposal(
        _issue(pull), bool(pull.get("draft")), head["sha"], head["ref"], pull["base"]["ref"], fork_owner
    )


def _gitea_happening(entry: Json) -> Happening | None:
    known = entry["id"], author_of(entry), _time(entry["created_at"])
    if entry["type"] == "label" and entry["body"] == "1" and entry["label"]:
        return Happening(known[0], "labeled", *known[1:], entry["label"]["name"])
    if entry["type"] == "change_title" and _DRAFT_TITLE.match(entry["old_title"]):
        return Happening(known[0], "ready", *known[1:])
    return Happening(known[0], "pushed", *known[1:]) if entry["type"] == "pull_push" else None


def _github_happening(entry: Json) -> Happening | None:
    if entry["event"] not in _GITHUB_HAPPENINGS:
        return None
    actor, label = (entry["actor"] or {}).get("login", ""), (entry.get("label") or {}).get("name", "")
    return Happening(
        entry["id"], _GITHUB_HAPPENINGS[entry["event"]], actor, _time(entry["created_at"]), label
    )


class Repository:
    """It remembers who may write, so keep one only for a short while. Every method may raise `ForgeError`."""

    def __init__(
        self, forge: Forge, name: str, is_exposed_pull: Callable[[int, str], bool] = lambda *_: False
    ) -> None:
        """`is_exposed_pull` says, from a number and a branch, whether an exposed activation pushed there."""
        self.forge, self.name, self._is_exposed_pull = forge, name, is_exposed_pull
        self._api, self._path, self._is_gitea = forge.connection, f"/repos/{name}", forge.settings.is_gitea
        self.access = write_access(self._api, name)

    # Whose words are a stranger's

    def is_collaborator(self, login: str) -> bool:
        """The token's own account counts, though the forge lists no app among the collaborators."""
        return bool(login) and (self.is_ours(login) or self.access.is_proven(login))

    def is_exposed_work(self, issue: Issue, branch: str = "") -> bool:
        """Whether an exposed activation made this issue or pull request."""
        return is_marked_exposed(issue.body) or (
            issue.is_pull and self._is_exposed_pull(issue.number, branch)
        )

    def is_strangers(self, issue: Issue) -> bool:
        return self.is_exposed_work(issue) or not self.is_collaborator(issue.author)

    def collaborators_labels(self, issue: Issue) -> tuple[str, ...]:
        """Its labels, less those that a stranger added: who may triage may be able to name one."""
        history = self.history(issue.number) if issue.labels else ()
        adders = {entry.label: entry.actor for entry in history if entry.kind == "labeled"}
        return tuple(name for name in issue.labels if self.is_collaborator(adders.get(name, issue.author)))

    def is_from_collaborators(self, proposal: Proposal) -> bool:
        """Whether its commits are free of any stranger's say."""
        branch = proposal.head_branch if proposal.fork_owner is None else ""
        return not self.is_exposed_work(proposal.issue, branch) and self.is_pushed_by_collaborators(proposal)

    def is_pushed_by_collaborators(self, proposal: Proposal) -> bool:
        """Whether only they can have pushed its commits, and the forge knows of no other author of one."""
        owners = [] if proposal.fork_owner is None else [proposal.fork_owner]
        if not all(map(self.is_collaborator, [proposal.issue.author, *owners])):
            return False
        commits = list(self._commits(proposal.issue.number))
        if not self._is_gitea and len(commits) >= _MOST_COMMITS_LISTED:
            return False
        authors = {(commit["author"] or {}).get("login") for commit in commits}
        return all(map(self.is_collaborator, filter(None, authors)))

    def is_strangers_check(self, commit: str, check: FailedCheck, on_refusal: OnRefusal) -> bool:
        """For a commit that is no stranger's."""
        return may_quote_strangers(self._api, self.name, commit, check, self.is_collaborator, on_refusal)

    def is_ours(self, login: str) -> bool:
        return login.lower() == self.forge.login.lower()

    # Reading

    def changed_since(self, moment: datetime) -> list[Issue]:
        """Issues and pull requests. Newest first, so one that arrives meanwhile pushes none out of sight."""
        order = {} if self._is_gitea else {"sort": "created", "direction": "desc"}
        found = self._api.pages(f"{self._path}/issues", {"state": "all", "since": _stamp(moment), **order})
        return list(map(_issue, found))

    def newest(self, state: str, most: int) -> list[Issue]:
        return list(map(_issue, islice(self._api.pages(f"{self._path}/issues", {"state": state}), most)))

    def issue(self, number: int) -> Issue:
        return _issue(self._api.get(f"{self._path}/issues/{number}"))

    def comments_since(self, moment: datetime) -> list[IssueComment]:
        return list(
            map(_comment, self._api.pages(f"{self._path}/issues/comments", {"since": _stamp(moment)}))
        )

    def comments_on(self, number: int) -> list[IssueComment]:
        return list(map(_comment, comments(self._api, self.name, number)))

    def remarks_on(self, number: int) -> list[Remark]:
        return remarks(self._api, self.name, number, self.access)

    def history(self, number: int) -> list[Happening]:
        path, read = ("timeline", _gitea_happening) if self._is_gitea else ("events", _github_happening)
        return list(filter(None, map(read, self._api.pages(f"{self._path}/issues/{number}/{path}"))))

    @cached_property
    def open_proposals(self) -> list[Proposal]:
        return list(map(_proposal, self._api.pages(f"{self._path}/pulls", {"state": "open"})))

    def proposal(self, number: int) -> Proposal:
        return _proposal(self._api.get(f"{self._path}/pulls/{number}"))

    def _commits(self, number: int) -> Iterator[Json]:
        return self._api.pages(f"{self._path}/pulls/{number}/commits", _BRIEF if self._is_gitea else {})

    def last_committed(self, number: int) -> datetime | None:
        """By the commits' own word, since GitHub keeps no record of an ordinary push."""
        return max((_time(one["commit"]["committer"]["date"]) for one in self._commits(number)), default=None)

    def diff(self, number: int) -> str:
        if self._is_gitea:
            return self._api.get_text(f"{self._path}/pulls/{number}.diff")
        return "".join(
            f"--- a/{one.get('previous_filename') or one['filename']}\n+++ b/{one['filename']}\n"
            f"{one.get('patch') or '(binary, or too large for the forge to show)'}\n"
            for one in self._api.pages(f"{self._path}/pulls/{number}/files")
        )

    def default_head(self) -> tuple[str, str]:
        """The default branch, and its latest commit."""
        branch = self.forge.default_branch(self.name)
        commit = self._api.get(f"{self._path}/branches/{quote(branch, safe='')}")["commit"]
        return branch, commit["id" if self._is_gitea else "sha"]

    def line_of_commits(self, head: str, since: datetime) -> list[str]:
        """`head` and its first parents, newest first, back to the one that was the head at that time."""
        query = {"sha": head} | ({**_BRIEF, "stat": "false"} if self._is_gitea else {})
        line, wanted = list[str](), head
        for one in self._api.pages(f"{self._path}/commits", query):
            if one["sha"] == wanted:
                line.append(wanted)
                made = _time(one["commit"]["committer"]["date"])
                if made < since or not one["parents"]:
                    break
                wanted = one["parents"][0]["sha"]
        return line

    # Writing. Each text starts with a marker, by which it is found again instead of being posted twice.

    def _ours(self, items: Iterable[Json], marker: PostMarker) -> Json | None:
        marked = (one for one in items if marker.starts(one.get("body") or ""))
        return next((one for one in marked if self.is_ours(author_of(one))), None)

    def _post_once(
        self, path: str, payload: Json, marker: PostMarker, among: Json | None = None
    ) -> tuple[str, bool]:
        """Returns its URL, and whether it was there already."""

        def find() -> Json | None:
            if path.endswith("/comments"):
                return self._ours(comments(self._api, self.name, int(path.split("/")[-2])), marker)
            listed = self._api.pages(self._path + path, among)
            return self._ours(islice(listed, _MOST_SEARCHED) if among else listed, marker)

        found = find()
        made = found or self._api.create(
            self._path + path, payload | {"body": f"{marker}\n\n{payload['body']}"}, find
        )
        return made["html_url"], bool(found)

    def comment(self, number: int, body: str, marker: PostMarker) -> tuple[str, bool]:
        return self._post_once(f"/issues/{number}/comments", {"body": body}, marker)

    def create_issue(self, title: str, body: str, marker: PostMarker) -> tuple[str, bool]:
        own = {"state": "all", "created_by" if self._is_gitea else "creator": self.forge.login}
        return self._post_once("/issues", {"title": title, "body": body}, marker, own)

    def review(
        self, number: int, commit: str, body: str, lines: Sequence[LineComment], marker: PostMarker
    ) -> tuple[str, bool]:
        """It only comments: it neither approves nor blocks."""
        placed = [
            {"path": one.path, "body": one.body}
            | ({"new_position": one.line} if self._is_gitea else {"line": one.line, "side": "RIGHT"})
            for one in lines
        ]
        payload = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": placed}
        return self._post_once(f"/pulls/{number}/reviews", payload, marker)

    def unusable_labels(self, labels: Iterable[str]) -> list[str]:
        """Those that `add_labels` would fail on. An organization's labels serve all its repositories."""
        if not self._is_gitea:
            return []
        known = {one["name"] for one in self._api.pages(f"{self._path}/labels")}
        with suppress(ForgeError):  # The owner may be a person.
            known |= {one["name"] for one in self._api.pages(f"/orgs/{self.name.partition('/')[0]}/labels")}
        return sorted({*labels} - known)

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        """GitHub makes a label that the repository lacks. Gitea passes over it."""
        now = {
            one["name"].lower()
            for one in self._api.post(f"{self._path}/issues/{number}/labels", {"labels": [*labels]})
        }
        if missing := [name for name in labels if name.lower() not in now]:
            raise ForgeError(f"{self.name} has no label {', '.join(missing)}", "create it there", status=422)


def lines_in(diff: str) -> set[tuple[str, int]]:
    """Each path and line that a diff shows on its new side. A review can comment on only these."""
    found, path, left = set[tuple[str, int]](), "", 0
    for text in diff.split("\n"):
        if left:
            left -= not text.startswith(("-", "\\"))
        elif text.startswith("+++ b/"):
            path = text.removeprefix("+++ b/").removesuffix("\t")
        elif hunk := re.match(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@", text):
            start, left = int(hunk[1]), int(hunk[2] or 1)
            found.update((path, line) for line in range(start, start + left))
    return found
