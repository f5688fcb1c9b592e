"""A forge in memory, with no HTTP and no git. Its issues and pull requests are numbered apart.

Hand it to a host as `open_forge=memory.connect`. The methods of `MemoryRepo` are what people do there.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import count

from reconciler.forge.base import Forge, Repository, Waiting, WriteAccess, anchor_of
from reconciler.forge.errors import AnswerLost, Missing, Rejected, Unreachable
from reconciler.forge.markers import is_marked_exposed
from reconciler.forge.records import (
    CheckResult,
    FailedCheck,
    FileDiff,
    Issue,
    IssueComment,
    Item,
    Post,
    PullCommits,
    PullRequest,
    Reaction,
    Remark,
    TimelineEvent,
)
from reconciler.forge.settings import repository_name

OWNER = "owner"


class MemoryForge:
    """`clock` has a `now()`."""

    url = "https://forge.invalid"

    def __init__(self, clock, login="bot"):
        self.clock, self.login = clock, login
        self.ids = count(1)
        self.repos = {}
        """By each name that a repository has had."""
        self.is_away = False
        self.answers_to_lose = 0
        """So many of the next posts are made, and seem to fail."""

    def connect(self, waiting=None):
        return _Forge(self, waiting or Waiting(sleep=lambda seconds: None))

    def add_repo(self, name="acme/shop"):
        self.repos[name] = MemoryRepo(self, name)
        return self.repos[name]

    def go_away(self):
        self.is_away = True

    def come_back(self):
        self.is_away = False

    def check_is_up(self):
        if self.is_away:
            raise Unreachable("no answer from forge.invalid", "check the network")


class MemoryRepo:
    def __init__(self, forge, name):
        self.forge, self.name = forge, name
        self.writers = {OWNER, forge.login}
        self.items = {}
        self.comments, self.reviews, self.timelines = defaultdict(list), defaultdict(list), defaultdict(list)
        self.commit_authors, self.diffs = defaultdict(set), defaultdict(list)
        self.reactions = defaultdict(list)
        """By the anchor of a comment or a review."""
        self.statuses = defaultdict(list)
        """For each commit: (id, Status, time), oldest first."""
        self.main = [(self._new_commit(), self._now())]
        self.branch_head = lambda branch: self._new_commit()
        """Replace it to take the heads of Gees' branches from a real repository."""
        self._numbers = {False: count(1), True: count(1)}

    @property
    def url(self):
        return f"{self.forge.url}/{self.name}"

    @property
    def head(self):
        return self.main[-1][0]

    def rename(self, name):
        self.name, self.forge.repos[name] = name, self

    def open_issue(self, by=OWNER, title="It crashes", body=""):
        return self._add(Issue, False, by, title, body)

    def open_pull(
        self, by=OWNER, title="A change", body="", *, branch="change", fork_owner=None, draft=False
    ):
        """It changes the second line of `a.txt`."""
        ends = {"head_branch": branch, "head_commit": self.branch_head(branch), "base_branch": "main"}
        state = {"merged": False, "draft": draft, "base_commit": self.head, "fork_owner": fork_owner}
        item = self._add(PullRequest, True, by, title, body, **ends, **state)
        self.commit_authors[item].add(by)
        self.diffs[item].append(FileDiff("a.txt", "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n one\n+two\n"))
        return item

    def push(self, item, by=OWNER, commit=None):
        self.commit_authors[item].add(by)
        self._change(item, head_commit=commit or self._new_commit())
        self.timelines[item].append(TimelineEvent(next(self.forge.ids), "pushed", by, self._now()))

    def label(self, item, name, by=OWNER):
        if name.lower() not in map(str.lower, self.find(item).labels):
            self._change(item, labels=(*self.find(item).labels, name))
            self.timelines[item].append(TimelineEvent(next(self.forge.ids), "labeled", by, self._now(), name))

    def unlabel(self, item, name, by=OWNER):
        self._change(item, labels=tuple(label for label in self.find(item).labels if label != name))
        self.timelines[item].append(TimelineEvent(next(self.forge.ids), "unlabeled", by, self._now(), name))

    def react(self, item, url, content, by=OWNER):
        if kind := {"+1": "thumbs_up", "-1": "thumbs_down"}.get(content):
            self.reactions[anchor_of(url)].append(Reaction(kind, by))

    def resolve(self, item, url, by=OWNER):
        """The first line comment of the review at `url`."""
        self.reactions[anchor_of(url)].append(Reaction("resolved", by))

    def delete_post(self, item, url):
        for posts in (self.comments[item], self.reviews[item]):
            posts[:] = [post for post in posts if anchor_of(post.url) != anchor_of(url)]

    def comment(self, item, body, by=OWNER):
        self._change(item)
        number, now = next(self.forge.ids), self._now()
        said = {"url": f"{self.find(item).url}#{number}", "author": by, "body": body, "created_at": now}
        self.comments[item].append(IssueComment(**said, id=number, item=item, updated_at=now))
        return self.comments[item][-1]

    def review(self, item, body, by=OWNER, verdict=None, lines=()):
        """`lines` holds (path, line, text)."""
        number = next(self.forge.ids)
        said = {"url": f"{self.find(item).url}#{number}", "author": by, "created_at": self._now()}
        review = Remark(
            **said,
            id=f"review-{number}",
            kind="review",
            body=body,
            verdict=verdict,
            exposed=is_marked_exposed(body),
        )
        self.reviews[item].append(review)
        for path, line, text in lines:
            place = {"path": path, "line": line, "body": text, "verdict": None}
            self.reviews[item].append(
                replace(review, id=f"line-{next(self.forge.ids)}", kind="line", **place)
            )
        return review

    def close(self, item, by=OWNER, closed_as=None):
        self._change(item, is_open=False, closed_as=closed_as)
        self.timelines[item].append(TimelineEvent(next(self.forge.ids), "closed", by, self._now()))

    def reopen(self, item):
        self._change(item, is_open=True, closed_as=None)

    def merge(self, item):
        self.close(item)
        self._change(item, merged=True)
        self.main.append((self._new_commit(), self._now()))

    def delete(self, item):
        del self.items[item]

    def report(self, commit, status):
        self.statuses[commit].append((f"status-{next(self.forge.ids)}", status, self._now()))

    def find(self, item):
        if item not in self.items:
            raise Missing(f"{self.name} has no {item}")
        return replace(
            self.items[item], url=f"{self.url}/{'pulls' if item.is_pull else 'issues'}/{item.number}"
        )

    def _add(self, record, is_pull, by, title, body, **more):
        item, now = Item(next(self._numbers[is_pull]), is_pull), self._now()
        said = {"url": "", "author": by, "title": title, "body": body, "created_at": now, "updated_at": now}
        self.items[item] = record(**said, **item._asdict(), labels=(), is_open=True, **more)
        return item

    def _change(self, item, **fields):
        self.items[item] = replace(self.find(item), updated_at=self._now(), **fields)

    def _new_commit(self):
        return f"{next(self.forge.ids):040x}"

    def _now(self):
        return self.forge.clock.now()


class _Forge(Forge):
    def __init__(self, memory, waiting):
        self.memory, self.web_url, self.waiting = memory, memory.url, waiting

    @property
    def login(self):
        self.memory.check_is_up()
        return self.memory.login

    def name_of(self, url):
        root = f"{self.web_url}/"
        return repository_name(url.removeprefix(root)) if url.startswith(root) else None

    def repository(self, name):
        return _Repository(self, name, _WriteAccess(self.memory, name))

    def last_heard(self):
        return self.memory.clock.now()

    def check_pace(self):
        pass

    def cache_in(self, path):
        pass

    def close(self):
        pass


def _reach(memory, name):
    memory.check_is_up()
    if name not in memory.repos:
        raise Missing(f"there is no repository {name}")
    return memory.repos[name]


class _WriteAccess(WriteAccess):
    remedy = ""

    def __init__(self, memory, name):
        super().__init__(name)
        self._memory = memory

    def _can_push(self, login):
        return login in _reach(self._memory, self._repo).writers


class _Repository(Repository):
    @property
    def _repo(self):
        return _reach(self.forge.memory, self.name)

    def _newest_first(self):
        return [self._repo.find(item) for item in reversed(self._repo.items)]

    def _answer(self, made):
        memory = self.forge.memory
        if memory.answers_to_lose:
            memory.answers_to_lose -= 1
            raise AnswerLost(Unreachable("no answer from forge.invalid"))
        return made

    def current_name(self):
        return self._repo.name

    def default_branch(self):
        self.current_name()
        return "main"

    def head_of(self, branch):
        return self._repo.head

    def first_parents(self, head, since):
        line = []
        for commit, at in reversed(self._repo.main):
            if line or commit == head:
                line.append(commit)
                if at < since:
                    break
        return line

    def check_access(self, *, pushes, uses_issues):
        self.current_name()

    def issue(self, item):
        return self._repo.find(item)

    def numbered(self, number):
        return self.issue(Item(number, is_pull=Item(number, False) not in self._repo.items))

    def changed_since(self, moment):
        return [issue for issue in self._newest_first() if not issue.is_pull and issue.updated_at >= moment]

    def newest(self, state, most):
        wanted = (
            issue for issue in self._newest_first() if state in ("all", "open" if issue.is_open else "closed")
        )
        return list(wanted)[:most]

    def comments_since(self, moment):
        comments = (comment for item in self._repo.items for comment in self._repo.comments[item])
        return [comment for comment in comments if comment.updated_at >= moment]

    def comments_on(self, item):
        return list(self._repo.comments[self.issue(item).item])

    def timeline(self, item):
        return list(self._repo.timelines[self.issue(item).item])

    def comment_reactions(self, comment):
        return list(self._repo.reactions[anchor_of(comment.url)])

    def review_reactions(self, number, url):
        if any(anchor_of(review.url) == anchor_of(url) for review in self._reviews(number)):
            return list(self._repo.reactions[anchor_of(url)])
        return None

    def pull_request(self, number):
        return self.issue(Item(number, True))

    def _pull_requests(self, *, is_open, head=None):
        return [pull for pull in self._newest_first() if pull.is_pull and pull.is_open == is_open]

    def commits(self, number):
        pull = self.pull_request(number)
        pushes = (entry.at for entry in self.timeline(pull.item) if entry.kind == "pushed")
        return PullCommits(set(self._repo.commit_authors[pull.item]), max(pushes, default=pull.created_at))

    def diff(self, number):
        return list(self._repo.diffs[self.pull_request(number).item])

    def _remarks(self, number):
        for comment in self.comments_on(Item(number, True)):
            said = {field: getattr(comment, field) for field in Post.__dataclass_fields__}
            yield Remark(
                **said, id=f"comment-{comment.id}", kind="comment", exposed=is_marked_exposed(comment.body)
            )
        yield from self._repo.reviews[Item(number, True)]

    def _latest(self, commit):
        return {
            status.context: (name, status, at) for name, status, at in self._repo.statuses[commit]
        }.values()

    def failed_checks(self, commit, on_refusal=None):
        return [
            FailedCheck(name, status.context, status.description, "", at=at)
            for name, status, at in self._latest(commit)
            if status.state in ("failure", "error")
        ]

    def passed_checks(self, commit):
        return {status.context for status in self._statuses(commit) if status.state == "success"}

    def results_of(self, commit, check):
        return [
            CheckResult(name, status.state == "success")
            for name, status, _ in self._repo.statuses[commit]
            if status.context == check.name and status.state != "pending"
        ]

    def _statuses(self, commit):
        return [status for _, status, _ in self._latest(commit)]

    def _create_comment(self, item, body):
        return self._answer(self._repo.comment(item, body, self.forge.login))

    def _edit_comment(self, comment, body):
        comments = self._repo.comments[comment.item]
        comments[comments.index(comment)] = replace(
            comment, body=body, updated_at=self.forge.memory.clock.now()
        )

    def _create_issue(self, title, body):
        return self._answer(self.issue(self._repo.open_issue(self.forge.login, title, body)))

    def _own_issues(self):
        return self._newest_first()

    def _create_review(self, number, commit, body, lines):
        placed = [(line.path, line.line, line.body) for line in lines]
        return self._answer(self._repo.review(Item(number, True), body, self.forge.login, lines=placed))

    def _reviews(self, number):
        return [remark for remark in self._remarks(number) if remark.kind == "review"]

    def _create_pull_request(self, head, base, title, body, draft):
        if (earlier := self.find_pull_request(head)) and earlier.is_open:
            raise Rejected(f"{head} has a pull request already")
        item = self._repo.open_pull(self.forge.login, title, body, branch=head, draft=draft)
        return self._answer(self.issue(item))

    def _create_status(self, commit, status, url):
        self._repo.report(commit, status)
        return self._answer(status)

    def add_labels(self, item, labels):
        for name in labels:
            self._repo.label(item, name, self.forge.login)
