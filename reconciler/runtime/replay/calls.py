"""An activation's calls and hosts, judged again by the gate's own `judge`."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic_core import from_json

from reconciler.resolve.access import HostAccess
from reconciler.resolve.authority.fields import as_exposed, judged_fields
from reconciler.resolve.authority.withholding import Exposure
from reconciler.resolve.call_rules import Resolved, binds, catching
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.judge import OUTSIDERS, CallFacts, judge
from reconciler.resolve.patterns import might_cover
from reconciler.resources.call_rules import CallRule
from reconciler.resources.tools import (
    COMMAND_TOOLS,
    EDITING_TOOLS,
    FILE_TOOLS,
    FORGE_TOOLS,
    HARMLESS_TOOLS,
    mcp_server_of,
)

Outcome = Literal["allow", "ask", "deny", "invalid"]
Record = dict[str, Any]
"""An entry of the audit trail, as it is stored. A call also has its time under `at`."""

_MOST_COMMANDS, _LONGEST_REMEMBERED = 5000, 200
_COMMAND_OR_PATH = COMMAND_TOOLS | FILE_TOOLS


class Judges:
    """One `Judge` for all the Gees that would judge alike, so that each kind of call is worked out once."""

    def __init__(self) -> None:
        self._known: dict[object, Judge] = {}
        self._rules: dict[object, _Rules] = {}

    def of(self, gee: EffectiveGee, zone: str = "UTC") -> "Judge":
        servers = tuple((one.name, one.host, bool(one.secrets), str(one.env)) for one in gee.mcp_servers)
        network = gee.runtime.sandbox, any(repo.setup for repo in gee.repos)
        key = gee.model_dump_json(include=judged_fields()), servers, network, len(gee.repos) > 1
        rules = gee.guardrails.call_rules
        when = zone if any(rule.during for rule in rules) else None
        where = tuple(repo.url for repo in gee.repos) if any(rule.repos for rule in rules) else None
        return self._known.setdefault((key, when, where), Judge(gee, zone, self))

    def rules(self, gee: EffectiveGee, tool: str, lifted: tuple[int, ...]) -> "_Rules | None":
        """Without those at the `lifted` places. None if no pattern tells one call from another."""
        rules = [rule for place, rule in enumerate(gee.rules_on(tool)) if place not in lifted]
        if not any(rule.has_patterns for rule in rules):
            return None
        return self._rules.setdefault((tool, repr(rules)), _Rules(rules, tool))


class _Rules:
    def __init__(self, rules: list[CallRule], tool: str) -> None:
        self._rules, self._tool = rules, tool
        by_path = tool in FILE_TOOLS and all(rule.matching for rule in rules)
        self._might_catch = might_cover(one for rule in rules for one in rule.matching) if by_path else None
        self._by_command = lru_cache(_MOST_COMMANDS)(lambda command: self._catching([command], {}, {}))

    def catching(self, record: Record) -> int:
        """An identity for the rule that catches it."""
        subject = record["subject"]
        if self._might_catch and len(subject) == 1 and not self._might_catch(subject[0].lower()):
            return id(None)
        if self._tool in COMMAND_TOOLS and subject and len(subject[0]) <= _LONGEST_REMEMBERED:
            return self._by_command(subject[0])
        return self._catching(subject, record["input"], record.get("resolved", {}))

    def _catching(self, subject: list[str], arguments: dict[str, Any], resolved: Resolved) -> int:
        return id(catching(self._rules, self._tool, subject, arguments, resolved))


class Judge:
    def __init__(self, gee: EffectiveGee, zone: str, among: Judges) -> None:
        self.gee, self._zone, self._among = gee, zone, among
        self._conditional = cache(self._conditional_rules)
        self.counts_files = gee.guardrails.resource_limits.max_files_written_per_activation is not None
        self._rules = cache(partial(among.rules, gee))
        self._outcomes: dict[tuple[object, ...], Outcome] = {}

    def exposed(self, exposure: Exposure) -> "Judge":
        return self._among.of(as_exposed(self.gee, exposure), self._zone)

    def _conditional_rules(self, tool: str) -> list[tuple[int, CallRule]]:
        return [(place, rule) for place, rule in enumerate(self.gee.rules_on(tool)) if rule.is_conditional]

    def _repos(self, record: Record) -> Sequence[str]:
        """An older record has the repository of a forge's tool among its inputs, and of no other tool."""
        recorded: Sequence[str] | None = record.get("repos")
        if recorded is not None:
            return recorded
        urls = [repo.url for repo in self.gee.repos]
        named = {name for names in record.get("resolved", {}).get("repo", ()) for name in names}
        return [url for url in urls if url in named] or urls

    def call(self, record: Record, files_written: int, forge_writes: int) -> Outcome:
        tool, writes, agent, malformed = (
            record["tool"],
            record["writes"],
            record["agent"],
            record["malformed"],
        )
        at, repos, lifted = None, None, tuple[int, ...]()
        if conditional := self._conditional(tool):
            at, repos = datetime.fromtimestamp(record["at"], ZoneInfo(self._zone)), self._repos(record)
            lifted = tuple(place for place, rule in conditional if not binds(rule, tool, at, repos))
        # A command, a path or an input bears on the verdict only through the rule that catches it.
        rules, names = self._rules(tool, lifted), () if tool in _COMMAND_OR_PATH else tuple(record["subject"])
        key = (
            tool,
            writes,
            agent,
            malformed,
            files_written,
            forge_writes,
            names,
            tool == "SendMessage" and OUTSIDERS in record.get("resolved", ()),
            lifted,
            rules and rules.catching(record),
        )
        if (found := self._outcomes.get(key)) is None:
            facts = CallFacts(
                tool, writes, record["subject"], (), files_written, agent, record["input"], forge_writes
            )._replace(resolved=record.get("resolved", {}), repos=repos)
            found = self._outcomes[key] = self._judged(facts, at, malformed)
        return found

    def _judged(self, facts: CallFacts, at: datetime | None, malformed: bool) -> Outcome:
        outcome, _, _, rule = judge(self.gee, facts, at)
        if malformed and (outcome != "deny" or (rule and rule.has_patterns)):
            return "invalid"
        server = mcp_server_of(facts.tool)
        return "deny" if server and all(one.name != server for one in self.gee.mcp_servers) else outcome

    def host(self, record: Record) -> Outcome:
        # A private address or a closed port is for the host to decide, and no manifest changes that.
        if not (record["allowed"] or record["reason"].startswith("`permissions.hosts`")):
            return "invalid"
        return "deny" if HostAccess(self.gee, record["host"]).refusal else "allow"


def parsed(text: str) -> Record:
    try:
        record: Record = from_json(text, cache_strings="keys")
    except ValueError:  # It is twice as quick as the standard parser, but refuses half a surrogate pair.
        record = json.loads(text)
    return record


def completed(record: Record) -> bool:
    """Fill in what older records of calls lack. False if that took a guess."""
    if "malformed" in record:
        return True
    record["malformed"] = record["verdict"] == "invalid"
    if record.get("writes") is not None:
        return True
    given = record["input"].get("command" if record["tool"] == "Bash" else "file_path")
    record |= {
        "writes": record["tool"] not in HARMLESS_TOOLS,
        "subject": [given] if isinstance(given, str) else [],
    }
    return False


class _Done:
    """The effects so far that limits count."""

    def __init__(self) -> None:
        self.files: set[str] = set()
        self.posts = Counter[str]()

    def add(self, tool: str, files: set[str], posts: int) -> None:
        self.files |= files
        self.posts[tool] += posts


class ActivationReplay:
    """A call that is denied here leaves more room under a limit for those after it."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self._recorded, self._replayed, self._other_files = judge, _Done(), _Done(), 0

    @classmethod
    def started(cls, judge: Judge, start: Record) -> Self:
        exposure = start.get("exposure") or (start.get("strangers_code") and {"strangers_code": True})
        return cls(judge.exposed(Exposure(**exposure)) if exposure else judge)

    def call(self, record: Record) -> Outcome:
        tool = record["tool"]
        if not (record["writes"] and (self.judge.counts_files or tool in FORGE_TOOLS)):
            return self.judge.call(record, 0, 0)
        recorded, replayed = self._recorded, self._replayed
        if tool not in EDITING_TOOLS and tool not in FORGE_TOOLS:
            self._other_files = max(self._other_files, record.get("files_written", 0) - len(recorded.files))
            return self.judge.call(record, len(replayed.files) + self._other_files, 0)
        files = set(record["subject"]) if tool in EDITING_TOOLS else set()
        posts = max(len(record["subject"]), 1) if tool == "Label" else int(tool in FORGE_TOOLS)
        # The recorded counts know of files that a shell wrote, and of posts that failed.
        self._other_files = max(
            self._other_files, record.get("files_written", 0) - len(recorded.files | files)
        )
        failed = recorded.posts[tool] + posts - (record.get("forge_writes") or recorded.posts[tool] + posts)
        written = len(replayed.files | files) + self._other_files
        outcome = self.judge.call(record, written, max(replayed.posts[tool] - failed, 0) + posts)
        if record["verdict"] in ("allowed", "approved"):
            recorded.add(tool, files, posts)
        if outcome == "allow" or (outcome == "ask" and record["verdict"] != "refused"):
            replayed.add(tool, files, posts)
        return outcome
