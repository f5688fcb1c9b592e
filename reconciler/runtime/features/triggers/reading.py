"""ReadForge. Only an exposed activation is shown what strangers wrote."""

import math
from typing import Literal, NamedTuple

from pydantic import Field

from reconciler.forge.base import Repository
from reconciler.forge.errors import ForgeError
from reconciler.forge.markers import MARKER, is_marked_exposed
from reconciler.forge.records import FileDiff, Issue, Item, PullRequest
from reconciler.runtime.agent.tool import ToolError
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.triggers.access import ForgeTool, ItemInput
from reconciler.runtime.quoting import CAUTION, is_quoted, quoted
from reconciler.text import count, shorten

MOST_LISTED, MOST_SEARCHED, MOST_COMMENTS, MOST_CHECKS = 50, 300, 50, 5
MOST_FILES = 300
LONGEST_TEXT, PAGE = 6_000, 50_000


class _Comment(NamedTuple):
    author: str
    exposed: bool
    """An exposed activation wrote it."""
    fields: dict[str, object]


class ReadForgeInput(ItemInput):
    what: Literal["item", "diff", "checks", "issues", "pull_requests"] = Field(
        default="item",
        description="item: an issue or pull request, with comments. checks: the logs of those that failed on "
        "a pull request, or else on the default branch. The last two are lists.",
    )
    state: Literal["open", "closed", "all"] = Field(default="open", description="For a list.")
    search: str = Field(default="", description="For a list: words that the title or text must all have.")
    file: str = Field(default="", description="For a diff: only this path.")
    page: int = Field(default=1, ge=1, description="Of a long diff.")


class ReadForge(ForgeTool[ReadForgeInput]):
    name = "ReadForge"
    description = "Read from the forge."
    input_model = ReadForgeInput

    def act(self, call: ReadForgeInput, repository: Repository) -> str:
        event = self.event
        number = call.number or (event.number if event and (call.what != "checks" or event.is_pull) else None)
        if call.what in ("issues", "pull_requests"):
            lines = self._list(call, repository)
        elif call.what == "checks":
            commit = (
                self._readable_pull(repository, number).head_commit
                if number
                else repository.head_of(repository.default_branch())
            )
            lines = _checks(repository, commit, with_strangers=self._run.subject.exposed)
        elif number is None:
            raise ToolError("give the `number` of the issue or pull request")
        elif call.what == "diff":
            pull, diff = self._readable_pull(repository, number), repository.diff(number)
            if repository.pull_request(number).head_commit != pull.head_commit:
                raise ToolError(f"#{number} has just had new commits; ask again")
            lines = _diff_page(diff, call, pull.author)
        else:
            lines = self._item(repository, repository.issue(self.item(number, repository)))
        return "\n".join([CAUTION, *lines] if any(map(is_quoted, lines)) else lines)

    def _hears_strangers(self, item: Item | None = None) -> bool:
        """Even an exposed activation gets only the item that woke it, unless a Trigger lets anyone in."""
        woke_it = bool(item and self.event and self.event.item == item)
        hears_anyone = any(trigger.from_anyone for trigger in self._run.gee.spec.triggers.values())
        return self._run.subject.exposed and (woke_it or hears_anyone)

    def _may_read_comment(self, repository: Repository, comment: _Comment, item: Item) -> bool:
        """On the item that woke it, an exposed activation is shown what its like have already answered."""
        if comment.exposed and not self._hears_strangers(item):
            return False
        return self._hears_strangers() or repository.is_collaborator(comment.author)

    def _may_read_item(self, repository: Repository, issue: Issue) -> bool:
        return self._hears_strangers(issue.item) or not repository.is_strangers(issue)

    def _may_read_code(self, repository: Repository, pull: PullRequest) -> bool:
        return self._hears_strangers(pull.item) or repository.is_from_collaborators(pull)

    def _readable_pull(self, repository: Repository, number: int) -> PullRequest:
        pull = self.pull_request(number, repository)
        # Only as an issue does a migrated one say who wrote it.
        as_issue = repository.issue(pull.item)
        if not (self._may_read_item(repository, as_issue) and self._may_read_code(repository, pull)):
            raise ToolError(f"#{number} holds a stranger's commits, which you are not shown")
        return pull

    def _list(self, call: ReadForgeInput, repository: Repository) -> list[str]:
        words, pulls = call.search.lower().split(), call.what == "pull_requests"
        newest = repository.newest(call.state, MOST_SEARCHED + 1)
        listed = [item for item in newest[:MOST_SEARCHED] if item.is_pull == pulls]
        # Before the search, whose result would tell what a hidden text says.
        readable = [item for item in listed if self._may_read_item(repository, item)]
        found = [
            item for item in readable if all(word in f"{item.title} {item.body}".lower() for word in words)
        ]
        lines = [self._entry(repository, item) for item in found[:MOST_LISTED]] or ["(none)"]
        if len(found) > MOST_LISTED:
            lines.append(f"{len(found) - MOST_LISTED} more; narrow it with `search`.")
        if len(newest) > MOST_SEARCHED:
            lines.append(f"(Only the newest {MOST_SEARCHED} issues and pull requests were searched.)")
        return lines + _left_out(len(listed) - len(readable), "item")

    def _item(self, repository: Repository, issue: Issue) -> list[str]:
        if not self._may_read_item(repository, issue):
            raise ToolError(f"a stranger wrote #{issue.number}, so you are not shown it")
        said = self._remarks(repository, issue) if issue.is_pull else _comments(repository, issue)
        latest = said[-MOST_COMMENTS:]
        shown = [
            quoted(comment.author, **comment.fields)
            for comment in latest
            if self._may_read_comment(repository, comment, issue.item)
        ]
        lines = [self._entry(repository, issue, issue.body)]
        if len(said) > len(latest):
            lines.append(f"({count(len(said) - len(latest), 'earlier comment')} not shown.)")
        return [*lines, *shown, *_left_out(len(latest) - len(shown), "comment")]

    def _remarks(self, repository: Repository, issue: Issue) -> list[_Comment]:
        remarks = repository.remarks(issue.number)
        # Whoever wrote the commits chose their files' names, which `gee diff --comment` quotes, with more.
        reads_code = bool(remarks) and self._may_read_code(repository, repository.pull_request(issue.number))
        return [
            _Comment(
                remark.author,
                remark.exposed or (not reads_code and remark.body.startswith(MARKER)),
                {
                    "verdict": remark.verdict,
                    "path": reads_code and remark.path,
                    "line": remark.line,
                    "text": shorten(remark.body, LONGEST_TEXT),
                },
            )
            for remark in remarks
        ]

    def _entry(self, repository: Repository, issue: Issue, text: str = "") -> str:
        labels = issue.labels if self._run.subject.exposed else repository.collaborators_labels(issue)
        return quoted(
            issue.author,
            number=issue.number,
            title=issue.title,
            state="open" if issue.is_open else "closed",
            labels=", ".join(labels),
            opened=stamp(issue.created_at),
            text=shorten(text, 3 * LONGEST_TEXT),
        )


def _comments(repository: Repository, issue: Issue) -> list[_Comment]:
    return [
        _Comment(
            comment.author, is_marked_exposed(comment.body), {"text": shorten(comment.body, LONGEST_TEXT)}
        )
        for comment in repository.comments_on(issue.item)
    ]


def _left_out(number: int, noun: str) -> list[str]:
    return [f"(Left out: {count(number, noun)} by strangers.)"] if number else []


def _diff_page(files: list[FileDiff], call: ReadForgeInput, author: str) -> list[str]:
    """A diff of several pages starts with its list of files, and has the smallest first."""
    if call.file and not (files := [file for file in files if file.path == call.file]):
        raise ToolError(
            "the pull request does not change that `file`; leave it out to see those that it does"
        )
    lines = []
    if len(files) > 1 and sum(len(file.text) for file in files) > PAGE:
        files = sorted(files, key=lambda file: len(file.text))
        if call.page == 1:
            largest = files[-MOST_FILES:]
            sizes = "\n".join(f"{file.path} ({len(file.text):,} characters)" for file in largest)
            cut = f", of which these are the largest {len(largest)}" if len(largest) < len(files) else ""
            lines += [f"(It changes {len(files)} files{cut}. Set `file` to see one alone.)"]
            lines += [quoted(author, files=sizes)]
    text = "".join(file.text for file in files)
    lines.append(quoted(author, diff=text[(call.page - 1) * PAGE : call.page * PAGE] or "(empty)"))
    if len(text) > PAGE:
        lines.append(f"(Page {call.page} of {math.ceil(len(text) / PAGE)}.)")
    return lines


def _checks(repository: Repository, commit: str, *, with_strangers: bool) -> list[str]:
    """Without `with_strangers`, those that a stranger may have set off are left out."""
    refusals: list[ForgeError] = []
    found = repository.failed_checks(commit, refusals.append)
    failed = [
        check
        for check in found
        if with_strangers or not repository.is_strangers_check(commit, check, refusals.append)
    ]
    explained = [repository.explained(check, refusals.append) for check in failed[:MOST_CHECKS]]
    lines = [
        quoted(
            "the forge",
            failed_check=check.name,
            summary=shorten(check.summary, LONGEST_TEXT),
            annotations=check.annotations,
            end_of_log=check.log,
            url=check.url,
        )
        for check in [*explained, *failed[MOST_CHECKS:]]
    ]
    unread = [f"(Some could not be read: {error.message})" for error in refusals[:1]]
    lines += _left_out(len(found) - len(failed), "check")
    return lines + unread or [f"No check has failed on {commit[:8]}."]
