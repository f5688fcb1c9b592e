"""Whether a Gee may use a tool, whether a person must approve, and what decides it."""

import posixpath
from datetime import datetime
from typing import Literal, NamedTuple

from reconciler.diagnostics import Diagnostic, GeeError, NotFound, nearest
from reconciler.resolve.call_rules import binds, names_repo, repo_names
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.git_rules import only_reads
from reconciler.resolve.judge import CallFacts, Judgement, binding_rules, judge, outsiders
from reconciler.resolve.provenance import LADDER_PATHS, Provenance, SpecLocation
from reconciler.resolve.view import FleetView
from reconciler.resources.call_rules import CallRule
from reconciler.resources.hosts import canonical_host, host_among
from reconciler.resources.tools import (
    COMMAND_TOOLS,
    FILE_TOOLS,
    FORGE_TOOLS,
    GEE_CODE_ONLY_TOOLS,
    HARMLESS_TOOLS,
    KNOWN_TOOLS,
    QUESTION_TOOL,
    is_known_tool,
    mcp_server_of,
    needs_approval,
)
from reconciler.resources.windows import in_zone
from reconciler.text import listing, shorten

Approval = Literal["never", "for writes", "for some calls", "always"]
_LOADS_FROM = {"Skill": "skills", "Task": "agents"}
_IN_ONE_REPO = {*FILE_TOOLS, *FORGE_TOOLS, "Git", "OpenPullRequest"}


class Access(NamedTuple):
    gee: EffectiveGee
    tool: str
    call: str | None = None
    """The command, path or argument of one call. Without it, the answer is about the tool."""
    recipients: tuple[EffectiveGee, ...] = ()
    """The Gees that a call of SendMessage names."""
    at: datetime | None = None
    """In the Fleet's zone."""
    repo: str | None = None
    """The URL of the repository that is asked about."""

    @property
    def _repos(self) -> list[str]:
        """Those in which it may act."""
        urls = [repo.url for repo in self.gee.repos]
        if self.tool not in _IN_ONE_REPO:
            return urls
        if self.repo:
            return [self.repo]
        may_name_one = self.call and self.tool not in COMMAND_TOOLS | FILE_TOOLS
        return [url for url in urls if may_name_one and names_repo((self.call or "",), url)] or urls

    @property
    def _binding(self) -> list[CallRule]:
        return binding_rules(self.gee, self.tool, self.at, self._repos)

    def _covers_every_call(self, rule: CallRule) -> bool:
        """Of a rule that binds. A call of some tools is in one repository, and may be in another."""
        if rule.has_patterns:
            return False
        if not rule.repos or self.tool not in _IN_ONE_REPO:
            return True
        if self.tool in FILE_TOOLS and not self.repo:  # Some files are in no repository.
            return False
        return all(binds(rule, self.tool, self.at, [url]) for url in self._repos)

    @property
    def _denial(self) -> CallRule | None:
        """The rule that refuses every call at this time."""
        covering = (rule for rule in self._binding if rule.is_conditional and self._covers_every_call(rule))
        return self.gee.outright_denial(self.tool) or next((rule for rule in covering if rule.deny), None)

    @property
    def lifted_rules(self) -> list[CallRule]:
        """Those on the tool that hold at other times, or in other repositories."""
        binding = self._binding
        return [rule for rule in self.gee.rules_on(self.tool) if rule not in binding]

    @property
    def judgement(self) -> Judgement | None:
        """The gate's own, for one call."""
        if self.call is None:
            return None
        subject, writes = self.call, self.tool not in HARMLESS_TOOLS
        if self.tool == "Git":
            subject = "git " + subject.strip().removeprefix("git ")
            writes = not only_reads(
                subject.split()[1] if subject.strip() != "git" else "", subject.split()[2:]
            )
        elif self.tool in FILE_TOOLS:
            subject = posixpath.normpath(subject)
        arguments = {rule.argument: subject for rule in self.gee.rules_on(self.tool) if rule.argument}
        resolved = {"repo": self._repos_named(self.repo or subject)} if not mcp_server_of(self.tool) else {}
        facts = CallFacts(self.tool, writes, [subject], input=arguments, repos=self._repos)
        facts = facts._replace(resolved={**resolved, **outsiders(self.gee, self.recipients)})
        return judge(self.gee, facts, self.at)

    def _repos_named(self, name: str) -> list[list[str]]:
        repos = (repo_names(repo.url) for repo in self.gee.repos)
        return [names for names in repos if not name or name.lower() in map(str.lower, names)]

    @property
    def refusal(self) -> str | None:
        if (judgement := self.judgement) and judgement.outcome == "deny":
            return judgement.reason.partition(": ")[2]
        rule = self._denial
        return self.gee.refusal(self.tool) or (f"the rule {rule} covers every call" if rule else None)

    @property
    def rules(self) -> list[CallRule]:
        """The call rule that decides this call or, with no call, all those on the tool that hold."""
        if judgement := self.judgement:
            return [judgement.call_rule] if judgement.call_rule else []
        denial = self._denial
        return [denial] if denial else [] if self.refusal else self._binding

    @property
    def approval(self) -> Approval:
        if judgement := self.judgement:
            return "always" if judgement.outcome == "ask" else "never"
        if self.tool == QUESTION_TOOL:
            return "always"
        level, asking = self.gee.autonomous.level, [rule for rule in self.rules if rule.ask]
        writes = needs_approval(level, writes=self.tool not in HARMLESS_TOOLS)
        # Git is the one tool that only reads in some calls and writes in others.
        only_some = self.tool == "Git" and not needs_approval(level, writes=False)
        if (writes and not only_some) or any(map(self._covers_every_call, asking)):
            return "always"
        writes_out = self.tool == "SendMessage" and self.gee.owned_by
        return "for some calls" if asking or writes_out else "for writes" if writes else "never"

    @property
    def caveat(self) -> str | None:
        """Why a tool that is allowed would still not be offered."""
        if self.refusal:
            return None
        if self.tool in GEE_CODE_ONLY_TOOLS:
            return f"only Gee-Code has {self.tool}"
        group = _LOADS_FROM.get(self.tool)
        if group and getattr(self.gee.guardrails.permissions, group).is_empty:
            return f"its guardrails allow no {group}"
        server = mcp_server_of(self.tool)
        if server and all(declared.name != server for declared in self.gee.mcp_servers):
            return f"it declares no MCP server {server}"
        return None

    def sources(self, fleet: FleetView) -> list[SpecLocation]:
        """All that denies the tool or, if nothing does, what set the level."""
        provenance = Provenance(fleet, self.gee)
        if not self.refusal:
            return provenance.of(LADDER_PATHS["level"])
        found = provenance.denying("tools", self.tool)
        found += [source for rule in self.rules for source in rule_sources(fleet, self.gee, rule)]
        if self.call is not None and self.tool in _LOADS_FROM:
            found += provenance.denying(_LOADS_FROM[self.tool], self.call)
        if server := mcp_server_of(self.tool):
            found += provenance.denying("mcp_servers", server)
        if self.tool in FORGE_TOOLS and FORGE_TOOLS[self.tool][0] not in self.gee.forge:
            found += provenance.own(("forge",))
        if self.tool == "RequestAuthority" and not self.gee.may_request:
            found += provenance.own(("may_request",))
        if self.tool == QUESTION_TOOL and not self.gee.may_ask:
            found += provenance.own(("may_ask",))
        if self.tool == "OpenPullRequest" and self.gee.autonomous.pr_workflow == "off":
            found += provenance.of(LADDER_PATHS["pr_workflow"])
        return found


def rule_sources(fleet: FleetView, gee: EffectiveGee, rule: CallRule) -> list[SpecLocation]:
    return Provenance(fleet, gee).of(("guardrails", "call_rules", rule.name))


def host_denial(fleet: FleetView, gee: EffectiveGee, host: str) -> str | None:
    """Why its guardrails keep the Gee from a host, with the scopes that do, or None if they let it."""
    if gee.guardrails.permissions.hosts.allows(host):
        return None
    scopes = listing(
        dict.fromkeys(str(source.resource) for source in Provenance(fleet, gee).denying("hosts", host))
    )
    return f"`permissions.hosts` of {scopes} does not permit {host}"


def _is_plainly_private(host: str) -> bool:
    """As far as the name shows. Nothing is looked up."""
    from ipaddress import ip_address

    try:
        return not ip_address(host).is_global
    except ValueError:
        return host.rpartition(".")[2] in ("localhost", "local", "internal")


class HostAccess(NamedTuple):
    """Whether a Gee's commands may reach a host. The proxy may still refuse its address."""

    gee: EffectiveGee
    host: str

    @classmethod
    def asked(cls, gee: EffectiveGee, name: str) -> "HostAccess":
        try:
            return cls(gee, canonical_host(name))
        except ValueError:
            remedy = "write it as api.example.com, with no scheme, port or path"
            raise GeeError(f"'{shorten(name, 80)}' is not a host's name", remedy) from None

    @property
    def is_listed(self) -> bool:
        return self.gee.guardrails.permissions.hosts.allows(self.host)

    @property
    def refusal(self) -> str | None:
        if not self.is_listed:
            return "its guardrails deny that host"
        return (
            "its sandbox is sealed"
            if self.gee.runtime.sandbox == "sealed" and not self._only_through
            else None
        )

    @property
    def caveat(self) -> str | None:
        """What else decides whether the Gee reaches it."""
        if self.refusal:
            return None
        caveats = [self._only_through] if self._only_through else []
        if self.gee.runtime.sandbox != "unconfined" and _is_plainly_private(self.host):
            caveats.append("that address is private, so only at a port that GEE_PRIVATE_HOSTS opens")
        return "; ".join(caveats) or None

    @property
    def _only_through(self) -> str | None:
        """What can reach it, for a Gee whose own commands cannot."""
        gee = self.gee
        users = ["its repos' setup"] if any(repo.setup for repo in gee.repos) else []
        users += [f"its MCP server {server.name}" for server in gee.mcp_servers if server.host == self.host]
        limited = self.is_listed and users and gee.runtime.sandbox == "sealed"
        return f"its sandbox is sealed, so only through {listing(users)}" if limited else None

    @property
    def credentials(self) -> list[str]:
        """Those that the proxy adds for this host."""
        bound = self.gee.credentials.items() if not self.refusal else ()
        return [name for name, credential in bound if host_among(credential.hosts or (), self.host)]

    def sources(self, fleet: FleetView) -> list[SpecLocation]:
        """All that denies the host or, if nothing does, what lists the Gee's hosts."""
        provenance = Provenance(fleet, self.gee)
        if not self.is_listed:
            return provenance.denying("hosts", self.host)
        return provenance.of(LADDER_PATHS["sandbox"]) if self.refusal else provenance.limiting_hosts()


def check_tool(fleet: FleetView, tool: str) -> list[Diagnostic]:
    """A warning for a name that we don't know. A likely typo is an error, since no list would deny it."""
    if is_known_tool(tool):
        return []
    listed = any(tool in gee.guardrails.permissions.tools.items for gee in fleet.gees.values())
    if not listed and (match := nearest(tool, KNOWN_TOOLS, 0.75)):
        raise NotFound(f"unknown tool '{tool}'", f"did you mean '{match}'?")
    remedy = "gee has no such tool, so no Gee is offered it; the answer goes by its name alone"
    return [Diagnostic(f"unknown tool '{tool}'", remedy, severity="warning")]


def question(
    fleet: FleetView,
    gee: str,
    tool: str | None,
    call: str | None,
    host: str | None,
    repo: str | None,
    at: datetime,
) -> Access | HostAccess:
    if (tool is None) == (host is None) or (tool is None and (call, repo) != (None, None)):
        raise GeeError(
            "ask about either a tool or a host", "write GEE TOOL [--call SUBJECT], or GEE --host NAME"
        )
    asked = fleet.gee(gee)
    if tool is None:
        return HostAccess.asked(asked, host or "")
    url = None if repo is None else _repo_named(asked, repo)
    recipients = (
        (fleet.gee(call.strip()),) if tool == "SendMessage" and call is not None and asked.owned_by else ()
    )
    return Access(asked, tool, call, recipients, in_zone(at, fleet.settings.timezone), url)


def _repo_named(gee: EffectiveGee, name: str) -> str:
    urls = [repo.url for repo in gee.repos]
    found = [url for url in urls if names_repo((name.strip(),), url)]
    if len(found) != 1:
        raise GeeError(
            f"'{shorten(name, 80)}' names {'several' if found else 'none'} of the repos of {gee.name}",
            f"it has {listing(urls) or 'none'}",
        )
    return found[0]


def holders(fleet: FleetView, tool: str, at: datetime) -> list[Access]:
    local = in_zone(at, fleet.settings.timezone)
    return [access for gee in fleet.gees.values() if not (access := Access(gee, tool, at=local)).refusal]
