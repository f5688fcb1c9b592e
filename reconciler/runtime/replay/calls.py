"""An activation's calls and hosts, judged again by the gate's own `judge`."""

from collections import Counter
from typing import Any, Literal, Self

from reconciler.resolve.access import HostAccess
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.judge import JUDGED_FIELDS, CallFacts, judge
from reconciler.resources.tools import (
    COMMAND_TOOLS,
    EDITING_TOOLS,
    FILE_TOOLS,
    FORGE_TOOLS,
    HARMLESS_TOOLS,
    mcp_server_of,
)
from reconciler.runtime.features.triggers.event import at_strangers_code

Outcome = Literal["allow", "ask", "deny", "invalid"]
Record = dict[str, Any]
"""An entry of the audit trail, as it is stored."""

_MOST_REMEMBERED, _LONGEST_REMEMBERED = 200_000, 200


class Judges:
    """One `Judge` for all the Gees that would judge alike, so that each call is worked out once."""

    def __init__(self) -> None:
        self._known: dict[object, Judge] = {}
        self.remembered: dict[tuple[object, ...], Outcome] = {}

    def of(self, gee: EffectiveGee) -> "Judge":
        servers = tuple((one.name, one.host, bool(one.secrets), str(one.env)) for one in gee.mcp_servers)
        network = gee.runtime.sandbox, any(repo.setup for repo in gee.repos)
        key = gee.model_dump_json(include=JUDGED_FIELDS), servers, network
        return self._known.setdefault(key, Judge(gee, self))


class Judge:
    def __init__(self, gee: EffectiveGee, among: Judges) -> None:
        self.gee, self._among = gee, among
        self.counts_files = gee.guardrails.resource_limits.max_files_written_per_activation is not None
        self._reads: dict[str, tuple[bool, bool]] = {}

    def at_strangers_code(self) -> "Judge":
        return self._among.of(at_strangers_code(self.gee))

    def call(self, record: Record, files_written: int, forge_writes: int) -> Outcome:
        tool, remembered = record["tool"], self._among.remembered
        subject_matters, input_matters = self._reads.get(tool) or self._learn(tool)
        subject = tuple(record["subject"]) if subject_matters else ()
        key = (
            self,
            tool,
            record["writes"],
            subject,
            record["agent"],
            record["malformed"],
            files_written,
            forge_writes,
        )
        if found := remembered.get(key):
            return found
        found = self._judged(
            CallFacts(
                tool,
                record["writes"],
                subject,
                (),
                files_written,
                record["agent"],
                record["input"],
                forge_writes,
            ),
            record["malformed"],
        )
        if not input_matters and sum(map(len, subject)) <= _LONGEST_REMEMBERED:
            if len(remembered) >= _MOST_REMEMBERED:
                remembered.clear()
            remembered[key] = found
        return found

    def _learn(self, tool: str) -> tuple[bool, bool]:
        patterned = any(rule.has_patterns for rule in self.gee.rules_on(tool))
        by_subject = tool in COMMAND_TOOLS or tool in FILE_TOOLS
        self._reads[tool] = patterned or not by_subject, patterned and not by_subject
        return self._reads[tool]

    def _judged(self, facts: CallFacts, malformed: bool) -> Outcome:
        outcome, _, _, rule = judge(self.gee, facts)
        if malformed and (outcome != "deny" or (rule and rule.has_patterns)):
            return "invalid"
        server = mcp_server_of(facts.tool)
        return "deny" if server and all(one.name != server for one in self.gee.mcp_servers) else outcome

    def host(self, record: Record) -> Outcome:
        # A private address or a closed port is for the host to decide, and no manifest changes that.
        if not (record["allowed"] or record["reason"].startswith("`permissions.hosts`")):
            return "invalid"
        return "deny" if HostAccess(self.gee, record["host"]).refusal else "allow"


def completed(record: Record) -> bool:
    """Fill in what older records of calls lack. False if that took a guess."""
    record.setdefault("malformed", record["verdict"] == "invalid")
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
        return cls(judge.at_strangers_code() if start.get("strangers_code") else judge)

    def call(self, record: Record) -> Outcome:
        tool = record["tool"]
        if not (record["writes"] and (self.judge.counts_files or tool in FORGE_TOOLS)):
            return self.judge.call(record, 0, 0)
        recorded, replayed = self._recorded, self._replayed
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
