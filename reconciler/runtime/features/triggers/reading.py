"""ReadForge. What strangers wrote is left out, unless it woke the Gee or a Trigger lets anyone in."""

from typing import Literal

from pydantic import Field

from reconciler.forge.errors import ForgeError
from reconciler.forge.issues import Repository
from reconciler.forge.records import Issue
from reconciler.runtime.agent.tool import ToolError
from reconciler.runtime.clock import stamp
from reconciler.runtime.features.triggers.access import ForgeTool, ItemInput
from reconciler.runtime.quoting import CAUTION, quoted
from reconciler.text import count, shorten

MOST_LISTED, MOST_SEARCHED, MOST_COMMENTS, MOST_CHECKS = 50, 300, 50, 5
LONGEST_TEXT, PAGE = 6_000, 50_000


class ReadForgeInput(ItemInput):
    what: Literal["item", "diff", "checks", "issues", "pull_requests"] = Field(
        default="item",
        description="item: an issue or pull request, with its comments. checks: those that failed on a pull "
        "request, or else on the default branch, with the ends of their logs. The last two are lists.",
    )
    state: Literal["open", "closed", "all"] = Field(default="open", description="For a list.")
    search: str = Field(default="", description="For a list: words that the title or text must all have.")
    page: int = Field(default=1, ge=1, description="Of a long diff.")


class ReadForge(ForgeTool[ReadForgeInput]):
    name = "ReadForge"
    description = "Read issues, pull requests, diffs, comments and the logs of failed checks."
    input_model = ReadForgeInput

    def act(self, call: ReadForgeInput, repository: Repository) -> str:
        event = self.event
        number = call.number or (event.number if event and (call.what != "checks" or event.is_pull) else None)
        if call.what in ("issues", "pull_requests"):
            lines = self._list(call, repository)
        elif call.what == "checks":
            lines = _checks(
                repository, self._head(repository, number) if number else repository.default_head()[1]
            )
        elif number is None:
            raise ToolError("give the `number` of the issue or pull request")
        elif call.what == "diff":
            self._head(repository, number)
            lines = _page(repository.diff(number), call.page, repository.issue(number).author)
        else:
            lines = self._item(repository, repository.issue(number))
        return "\n".join([CAUTION, *lines])

    @property
    def _hears_anyone(self) -> bool:
        return any(trigger.from_anyone for trigger in self._run.gee.spec.triggers.values())

    def _may_read(self, repository: Repository, author: str, number: int | None = None) -> bool:
        woke_it = number and self.event and self.event.number == number
        return bool(woke_it or self._hears_anyone or repository.is_collaborator(author))

    def _head(self, repository: Repository, number: int) -> str:
        if not repository.issue(number).is_pull:
            raise ToolError(f"#{number} is an issue, not a pull request")
        proposal = repository.proposal(number)
        if not (self._may_read(repository, "", number) or repository.is_from_collaborators(proposal)):
            raise ToolError(f"#{number} holds a stranger's commits, which you are not shown")
        return proposal.head_commit

    def _list(self, call: ReadForgeInput, repository: Repository) -> list[str]:
        words, pulls = call.search.lower().split(), call.what == "pull_requests"
        listed = [one for one in repository.newest(call.state, MOST_SEARCHED) if one.is_pull == pulls]
        # Before the search, whose result would tell what a hidden text says.
        readable = [one for one in listed if self._may_read(repository, one.author, one.number)]
        found = [one for one in readable if all(word in f"{one.title} {one.body}".lower() for word in words)]
        lines = [_entry(one) for one in found[:MOST_LISTED]] or ["(none)"]
        lines += [f"{len(found) - MOST_LISTED} more; narrow it with `search`."] * (len(found) > MOST_LISTED)
        return lines + _left_out(len(listed) - len(readable), "item")

    def _item(self, repository: Repository, issue: Issue) -> list[str]:
        if not self._may_read(repository, issue.author, issue.number):
            raise ToolError(f"a stranger wrote #{issue.number}, so you are not shown it")
        said: list[tuple[str, dict[str, object]]]
        if issue.is_pull:
            remarks = repository.forge.remarks(repository.name, issue.number)
            said = [
                (
                    one.author,
                    {
                        "verdict": one.verdict,
                        "path": one.path,
                        "line": one.line,
                        "text": shorten(one.body, LONGEST_TEXT),
                    },
                )
                for one in remarks
            ]
        else:
            said = [
                (one.author, {"text": shorten(one.body, LONGEST_TEXT)})
                for one in repository.comments_on(issue.number)
            ]
        latest = said[-MOST_COMMENTS:]
        shown = [quoted(author, **fields) for author, fields in latest if self._may_read(repository, author)]
        earlier = [f"({count(len(said) - len(latest), 'earlier comment')} not shown.)"] * (
            len(said) > len(latest)
        )
        return [_entry(issue, issue.body), *earlier, *shown, *_left_out(len(latest) - len(shown), "comment")]


def _entry(issue: Issue, text: str = "") -> str:
    state, labels = "open" if issue.is_open else "closed", ", ".join(issue.labels)
    about = {"title": issue.title, "state": state, "labels": labels, "opened": stamp(issue.created_at)}
    return quoted(issue.author, number=issue.number, **about, text=shorten(text, 3 * LONGEST_TEXT))


def _left_out(number: int, noun: str) -> list[str]:
    return [f"(Left out: {count(number, noun)} by strangers.)"] if number else []


def _page(diff: str, page: int, author: str) -> list[str]:
    pages = -(-len(diff) // PAGE)
    more = [f"(Page {page} of {pages}.)"] if pages > 1 else []
    return [quoted(author, diff=diff[(page - 1) * PAGE : page * PAGE] or "(empty)"), *more]


def _checks(repository: Repository, commit: str) -> list[str]:
    refusals: list[ForgeError] = []
    forge, name = repository.forge, repository.name
    failed = forge.failed_checks(name, commit, refusals.append)
    told = [forge.explained(name, one, refusals.append) for one in failed[:MOST_CHECKS]] + failed[
        MOST_CHECKS:
    ]
    lines = [
        quoted(
            "the forge",
            failed_check=one.name,
            summary=shorten(one.summary, LONGEST_TEXT),
            annotations=one.annotations,
            end_of_log=one.log,
            url=one.url,
        )
        for one in told
    ]
    unread = [f"(Some could not be read: {error.message})" for error in refusals[:1]]
    return lines + unread or [f"No check has failed on {commit[:8]}."]
