"""The fake of GitHub, with issues, labels, reviews and the times at which things happen."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from tests.support.github import REPO, FakeGitHub, Violation, _check

_LINE_COMMENT = {"path": str, "body": str, "line": int, "side": {"LEFT", "RIGHT"}, "position": int}


def now(seconds=0):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


class GitHubWithIssues(FakeGitHub):
    """As on GitHub, issues and pull requests share their numbers, and a list of issues holds both."""

    def __init__(self, login="bot"):
        super().__init__(login)
        self.head = "a" * 40
        self.history = [self._commit(self.head, "2026-01-01T00:00:00Z")]
        self.events, self.commits, self.files = defaultdict(list), defaultdict(list), defaultdict(list)
        self.reactions, self.resolvers = defaultdict(list), {}
        """Each by the id of a comment, a review or a line comment."""

    def _commit(self, sha, at, *parents):
        return {
            "sha": sha,
            "commit": {"committer": {"date": at}},
            "parents": [{"sha": one} for one in parents],
        }

    def merge_into_main(self, commit, *merged):
        self.history[:0] = [self._commit(commit, now(), self.head, *merged)]
        self.history[1:1] = [self._commit(one, now(), self.head) for one in merged]
        self.head = commit

    def _about(self, login, body, labels, at):
        times = dict.fromkeys(("created_at", "updated_at"), at or now())
        return {"user": {"login": login}, "body": body, "labels": [{"name": one} for one in labels], **times}

    def add_issue(self, login, title="It crashes", body=None, labels=(), at=None):
        issue = self.add_pull(title=title, **self._about(login, body, labels, at))
        del issue["head"]
        issue["html_url"] = issue["html_url"].replace("/pull/", "/issues/")
        return issue

    def add_proposal(self, login, fork=False, at=None, **fields):
        """`fork` is its owner, or True for the author."""
        pull = self.add_pull(fork=fork, **self._about(login, None, (), at), **fields)
        pull["head"]["repo"]["owner"] = {"login": login if fork is True else fork or "acme"}
        self.push(pull, pull["head"]["sha"], login, pull["created_at"])
        return pull

    def push(self, pull, commit, author, at=None):
        pull["head"]["sha"], pull["updated_at"] = commit, at or now()
        made = {
            "sha": commit,
            "author": author and {"login": author},
            "commit": {"committer": {"date": at or now()}},
        }
        self.commits[pull["number"]].append(made)

    def happen(self, number, login, event, **more):
        self.pulls[number - 1]["updated_at"] = now()
        entry = {"id": next(self._ids), "event": event, "actor": {"login": login}, "created_at": now()}
        self.events[number].append(entry | more)

    def label(self, number, login, name):
        self.pulls[number - 1]["labels"].append({"name": name})
        self.happen(number, login, "labeled", label={"name": name})

    def add_comment(self, number, login, body):
        self.pulls[int(number) - 1]["updated_at"] = now()
        times = dict.fromkeys(("created_at", "updated_at"), now())
        place = f"{self.url}/repos/{REPO}/issues/{number}"
        return self._said(self.comments, number, login, body, issue_url=place, **times)

    def _as_issue(self, item):
        issue = {key: value for key, value in item.items() if key not in ("head", "base")}
        return issue | ({"pull_request": {"url": item["html_url"]}} if "head" in item else {})

    def _newest_first(self):
        return [item for item in reversed(self.pulls) if item["number"] not in self.deleted]

    def _get_pull(self, number):
        status, pull = super()._get_pull(number)
        return (status, pull) if "head" in pull else (404, {"message": "Not Found"})

    def _list_pulls(self, query):
        wanted = query.get("state", "open"), query.get("head")
        pulls = (one for one in self._newest_first() if "head" in one and wanted[0] in (one["state"], "all"))
        return 200, [one for one in pulls if wanted[1] in (None, one["head"]["label"])]

    def _list_issues(self, query):
        return 200, [
            self._as_issue(one)
            for one in self._newest_first()
            if query.get("state", "open") in (one["state"], "all")
            and one["updated_at"] >= query.get("since", "")
            and query.get("creator") in (None, one["user"]["login"])
        ]

    def _get_issue(self, number):
        if int(number) in self.deleted:
            return 410, {"message": "This issue was deleted"}
        return (
            (200, self._as_issue(self.pulls[int(number) - 1]))
            if self._exists(number)
            else (404, {"message": "Not Found"})
        )

    def _create_issue(self, title, body=None):
        return 201, self.add_issue(self.login, title, body)

    def _list_repo_comments(self, query):
        return 200, [
            one
            for item in self._newest_first()[::-1]
            for one in self.comments[item["number"]]
            if one["updated_at"] >= query["since"]
        ]

    def _list_issue_events(self, number, query):
        return 200, self.events[int(number)]

    def _add_labels(self, number, labels):
        if not labels:
            raise Violation("at least one label is required")
        for name in labels:
            if name.lower() not in (label["name"].lower() for label in self.pulls[int(number) - 1]["labels"]):
                self.label(int(number), self.login, name)
        return 200, self.pulls[int(number) - 1]["labels"]

    def _list_commits(self, number, query):
        return 200, self.commits[int(number)][:250]

    def _list_files(self, number, query):
        return 200, self.files[int(number)]

    def _create_review(self, number, event, body, commit_id, comments=()):
        if commit_id not in (commit["sha"] for commit in self.commits[int(number)]):
            return 422, {
                "message": "Unprocessable Entity",
                "errors": ["commit is not part of the pull request"],
            }
        for one in comments:
            _check(one, _LINE_COMMENT, ("path", "body"))
            patches = (file["patch"] for file in self.files[int(number)] if file["filename"] == one["path"])
            hunks = re.findall(r"^@@ \S+ \+(\d+),(\d+) @@", "".join(patches), re.MULTILINE)
            if not any(0 <= one["line"] - int(start) < int(size) for start, size in hunks):
                return 422, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}
        lines = [(one["path"], one["line"], one["body"]) for one in comments]
        self.add_review(number, self.login, body, {"COMMENT": "COMMENTED"}[event], lines)
        self.reviews[int(number)][-1]["commit_id"] = commit_id
        return 200, self.reviews[int(number)][-1]

    def _list_repo_commits(self, query):
        for commits in self.commits.values():
            if commits and commits[-1]["sha"] == query["sha"]:
                return 200, commits[::-1]
        return 200, self.history[[one["sha"] for one in self.history].index(query["sha"]) :]

    def _get_branch(self, branch):
        return 200, {"name": branch, "commit": {"sha": self.head}}

    def _list_reactions(self, comment, query):
        return 200, self.reactions[int(comment)]

    def _graphql(self, query, variables=None):
        """A page holds one thread, however many are asked for."""
        if variables is None:
            return super()._graphql(query)
        ((number, review),) = (
            (number, review)
            for number, reviews in self.reviews.items()
            for review in reviews
            if review["node_id"] == variables["review"]
        )
        lines, start = self.line_comments[number], int(variables["after"] or 0)
        own = [self._node(line) for line in lines if line["pull_request_review_id"] == review["id"]]
        threads = {
            "nodes": [self._thread(line) for line in lines[start : start + 1]],
            "pageInfo": {"hasNextPage": start + 1 < len(lines), "endCursor": str(start + 1)},
        }
        node = self._node(review) | {"comments": {"nodes": own}, "pullRequest": {"reviewThreads": threads}}
        return 200, {"data": {"node": node}}

    def _node(self, post):
        names = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN", "heart": "HEART"}
        reactions = [given | {"content": names[given["content"]]} for given in self.reactions[post["id"]]]
        return {"id": post["node_id"], "reactions": {"nodes": reactions}}

    def _thread(self, line):
        resolver = self.resolvers.get(line["id"])
        state = {"isResolved": bool(resolver), "resolvedBy": resolver and {"login": resolver}}
        return state | {"comments": {"nodes": [{"id": line["node_id"]}]}}
