"""A written Test as what a trial is given."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from reconciler.diagnostics import GeeError
from reconciler.resolve.call_rules import matches
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.tests import ResolvedTest
from reconciler.resolve.view import FleetView
from reconciler.resources.repos import Repo, repo_key
from reconciler.resources.tests import EVENTS, GivenIssue, GivenSpec, TestSpec
from reconciler.resources.tools import QUESTION_TOOL, mcp_server_of
from reconciler.resources.triggers import TriggerSpec
from reconciler.runtime.agent.tool import Tool, ToolError, ToolResult
from reconciler.runtime.context.wake import EVENT, MANUAL, Wake
from reconciler.runtime.features.triggers.event import NOT_A_COLLABORATOR, Event, Quote
from reconciler.runtime.features.triggers.reading import ReadForgeInput
from reconciler.runtime.llm.messages import ToolDefinition
from reconciler.runtime.quoting import CAUTION, quoted
from reconciler.runtime.trials.given import Given
from reconciler.runtime.trials.repositories import Repositories, diff_of, with_pull_request
from reconciler.runtime.workspace.mirror import RepoAtCommit
from reconciler.text import listing

# High, so that the issues which a Test's `results` tell of can be earlier ones.
NUMBER = 100
_COLLABORATOR, _STRANGER = "maintainer", f"visitor{NOT_A_COLLABORATOR}"
_NOWHERE = "https://example.com/test/repository"
"""The address of `files` for a Gee that has no repos. Nothing is ever sent there."""


class Written(Given):
    def __init__(self, test: ResolvedTest, fleet: FleetView, repositories: Repositories) -> None:
        """Raises if its repository cannot be had."""
        given, gee = test.spec.given, fleet.gee(test.gee)
        trigger = fleet.triggers[test.trigger] if test.trigger else None
        self._spec, self._item = given, given.issue or given.pull_request
        url = _repository(given, gee, trigger if self._item else None)
        self._repos = list(_repos(given, gee, url, repositories))
        super().__init__(
            Wake(EVENT) if trigger else Wake(MANUAL, given.message or ""),
            self._event(str(test.trigger), trigger, url) if trigger else None,
            test.trigger,
            list(_server_tools(test.spec, gee)),
            set(filter(None, (mcp_server_of(result.tool) for result in given.results))),
            keeps_notes=True,
        )
        # With a misspelt server, `never_calls` could not fail.
        forbidden = (mcp_server_of(each.never_calls) for each in test.spec.expect if each.never_calls)
        named = {*self.answered_servers, *filter(None, forbidden)}
        if unknown := named - {server.name for server in gee.mcp_servers}:
            message = f"it names the MCP server {listing(sorted(unknown))}, which {gee.name} lacks"
            raise GeeError(message, "correct the tool's name, or remove the entry")

    def repos(self, gee: EffectiveGee) -> list[RepoAtCommit]:
        return self._repos

    def answer(self, tool: Tool[Any], arguments: BaseModel) -> ToolResult:
        for entry in self._spec.results:
            if entry.tool == tool.name and matches(entry, tool.name, (), arguments.model_dump()):
                return ToolResult(entry.result)
        if isinstance(arguments, ReadForgeInput):
            return ToolResult(f"{CAUTION}\n{self._read(arguments)}")
        return tool.pretend(arguments) if tool.name == QUESTION_TOOL else ToolResult("Done.")

    def _read(self, call: ReadForgeInput) -> str:
        """The forge has the Test's own issue or pull request, and nothing else."""
        if call.what in ("issues", "pull_requests"):
            return "(none)"
        if call.what == "checks":
            return "No check has failed."
        if self._item is None or call.number not in (None, NUMBER):
            raise ToolError("there is no such issue or pull request")
        author = _author(self._item)
        if call.what == "item":
            return quoted(author, number=NUMBER, state="open", **_fields(self._item))
        if not self._spec.pull_request:
            raise ToolError(f"#{NUMBER} is an issue, not a pull request")
        return quoted(author, diff=diff_of(self._repos[0], call.file) or "(empty)")

    def _event(self, name: str, trigger: TriggerSpec, url: str) -> Event:
        given, item = self._spec, self._item
        kind = next(kind for kind in EVENTS[given.form] if kind in trigger.event)
        if item is None:
            payload = Quote(author="a webhook", fields={"payload": given.payload or ""})
            return Event(
                kind=kind, by_stranger=trigger.distrusts_payloads, strangers_text=False, quotes=[payload]
            )
        quotes = [Quote(author=_author(item), fields=_fields(item))]
        if kind == "command":
            quotes.insert(0, Quote(author=_COLLABORATOR, fields={"command": f"/gee {name}"}))
        elif kind == "issue.labeled":
            label = (*trigger.labels, *item.labels, "triage")[0]
            quotes.insert(0, Quote(author=_COLLABORATOR, fields={"added_label": label}))
        return Event(
            kind=kind,
            repo=url,
            name="/".join(repo_key(url).split("/")[-2:]),
            number=NUMBER,
            commit=self._repos[0].head if self._repos else "",
            by_stranger=item.is_strangers and trigger.from_anyone,
            strangers_text=item.is_strangers,
            strangers_code=item.is_strangers and item is given.pull_request,
            quotes=quotes,
        )


def _author(item: GivenIssue) -> str:
    return _STRANGER if item.is_strangers else _COLLABORATOR


def _fields(item: GivenIssue) -> dict[str, str]:
    fields = {"title": item.title, "text": item.body, "labels": ", ".join(item.labels)}
    return {name: text for name, text in fields.items() if text}


def _repository(given: GivenSpec, gee: EffectiveGee, trigger: TriggerSpec | None) -> str:
    """The address of the one that the Test is about. `trigger` is that of an issue or a pull request."""
    own = {repo_key(repo.url): repo.url for repo in gee.repos}
    urls = sorted(trigger.repos, key=lambda url: repo_key(url) not in own) if trigger else list(own.values())
    wanted = [url for url in urls if given.repo is None or repo_key(url) == repo_key(given.repo)]
    if given.repo and not wanted:
        holder = "its Trigger" if trigger else gee.name
        raise GeeError(f"{holder} has no repository {given.repo}", f"set `repo` to one of {listing(urls)}")
    url = wanted[0] if wanted else _NOWHERE
    needs_checkout = given.ref or (trigger and (given.pull_request or given.files is not None))
    if needs_checkout and repo_key(url) not in own:
        raise GeeError(f"{gee.name} has no checkout of the Test's repository", "add it to the Gee's `repos`")
    return url


def _repos(
    given: GivenSpec, gee: EffectiveGee, url: str, repositories: Repositories
) -> Iterator[RepoAtCommit]:
    def at_ref(repo: Repo) -> Repo:
        return repo.model_copy(update={"ref": given.ref}) if given.ref and is_chosen(repo) else repo

    def is_chosen(repo: Repo) -> bool:
        return repo_key(repo.url) == repo_key(url)

    if given.files is not None:
        image = next((repo.image for repo in gee.repos if is_chosen(repo)), None)
        repos = [repositories.made_of(url, given.files).model_copy(update={"image": image})]
    else:
        only_chosen = given.repo or given.issue or given.pull_request
        repos = [
            repositories.fetched(at_ref(repo)) for repo in gee.repos if is_chosen(repo) or not only_chosen
        ]
    pull = given.pull_request
    return (with_pull_request(repo, pull.title, pull.files) if pull else repo for repo in repos)


def _server_tools(spec: TestSpec, gee: EffectiveGee) -> Iterator[ToolDefinition]:
    """No server is asked what it has, so these are the tools that the Test or the Gee's guardrails name.

    That includes those which it must never call, or that expectation could not fail.
    """
    named = [*((entry.tool, entry.argument) for entry in spec.given.results)]
    named += [(expectation.tool, expectation.argument) for expectation in spec.expect if expectation.tool]
    named += [(tool, None) for tool in gee.guardrails.permissions.tools.items if "*" not in tool]
    for tool in sorted({tool for tool, _ in named if mcp_server_of(tool)}):
        inputs: dict[str, Any] = {argument: {} for name, argument in named if name == tool and argument}
        schema = {"type": "object", "properties": inputs, "additionalProperties": True}
        yield ToolDefinition(tool, f"A tool of the MCP server {mcp_server_of(tool)}.", schema)
