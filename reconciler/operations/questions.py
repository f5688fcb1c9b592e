"""`explain`, `can-i` and `who-can`: what a Gee may do, and what says so.

Each result's `of` answers for any fleet, such as manifests that are not applied.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, Self, TypedDict

from reconciler.diagnostics import Diagnostic
from reconciler.operations.access import Scope
from reconciler.operations.declaration import operation
from reconciler.operations.inspection import At, moment_of, visible_fleet
from reconciler.operations.results import Json, View
from reconciler.resolve.access import (
    Access,
    Approval,
    HostAccess,
    check_tool,
    holders,
    question,
    rule_sources,
)
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.provenance import SpecLocation
from reconciler.resolve.settings import settings_of
from reconciler.resolve.view import FleetView
from reconciler.resources.gee import DEFAULT_MODEL
from reconciler.resources.guardrails import Permission
from reconciler.resources.tools import OUR_TOOLS
from reconciler.text import pointer

_APPROVAL = {
    "never": "needs no approval",
    "for writes": "needs approval for commands that change things",
    "for some calls": "needs approval for some calls",
    "always": "needs approval for each call",
}


class SourceJson(TypedDict):
    """Where a value was set."""

    resource: str
    file: str
    line: int


class ExplanationJson(TypedDict):
    name: str
    gee_id: str | None
    model: str
    labels: dict[str, str]
    model_clamp: str | None
    memory_visibility: str | None
    templates: Sequence[str]
    teams: Sequence[str]
    endeavors: Sequence[str]
    selected_by: Sequence[str]
    policies: Sequence[str]
    owned_by: str | None
    siblings: Sequence[str]
    repos: list[str]
    objectives: list[str]
    credentials: dict[str, str]
    credential_hosts: dict[str, Sequence[str]]
    env: dict[str, str]
    forge: Sequence[str]
    forge_labels: Sequence[str]
    may_request: bool
    may_ask: bool
    may_edit_ci: bool
    triggers: list[str]
    autonomous: Json
    runtime: Json
    rollout: Json | None
    guardrails: Json
    permissions: dict[str, Json]
    pools: dict[str, float]
    monthly_pools: dict[str, float]
    sources: dict[str, list[SourceJson]]


class ToolAccessJson(TypedDict):
    name: str
    tool: str
    allowed: bool
    approval: Approval | None
    level: str
    reason: str
    note: str | None
    rules: list[Json]
    sources: NotRequired[list[SourceJson]]
    call: NotRequired[str]


class HostAccessJson(TypedDict):
    name: str
    host: str
    allowed: bool
    reason: str
    note: str | None
    credentials: list[str]
    sources: list[SourceJson]


@dataclass(frozen=True)
class Explanation(View):
    fleet: FleetView
    gee: EffectiveGee

    @classmethod
    def of(cls, fleet: FleetView, gee: str) -> Self:
        return cls(fleet, fleet.gee(gee))

    def json_form(self) -> ExplanationJson:
        return _explanation_json(self.fleet, self.gee)


@dataclass(frozen=True)
class AccessAnswer(View):
    fleet: FleetView
    access: Access | HostAccess
    warnings: list[Diagnostic]

    @classmethod
    def of(
        cls,
        fleet: FleetView,
        gee: str,
        tool: str | None,
        call: str | None,
        host: str | None,
        repo: str | None,
        at: At,
    ) -> Self:
        access = question(fleet, gee, tool, call, host, repo, moment_of(at))
        return cls(fleet, access, [] if tool is None else check_tool(fleet, tool))

    def json_form(self) -> ToolAccessJson | HostAccessJson:
        fleet, access = self.fleet, self.access
        if isinstance(access, HostAccess):
            return _host_json(fleet, access)
        by_rule = [source for rule in access.rules for source in rule_sources(fleet, access.gee, rule)]
        form = _tool_json(access)
        form["sources"] = [
            _source_json(fleet, source) for source in dict.fromkeys([*by_rule, *access.sources(fleet)])
        ]
        if access.call is not None:
            form["call"] = access.call
        return form


@dataclass(frozen=True)
class ToolHolders(View):
    holders: list[Access]
    warnings: list[Diagnostic]

    @classmethod
    def of(cls, fleet: FleetView, tool: str, at: At) -> Self:
        warnings = check_tool(fleet, tool)
        return cls(holders(fleet, tool, moment_of(at)), warnings)

    def json_form(self) -> list[ToolAccessJson]:
        return list(map(_tool_json, self.holders))


@operation("viewer")
def explain(scope: Scope, gee: str, *, at: At = None) -> Explanation:
    """Each effective value of a Gee, and what set it."""
    return Explanation.of(visible_fleet(scope, at), gee)


@operation("viewer")
def can_i(
    scope: Scope,
    gee: str,
    tool: str | None = None,
    *,
    call: str | None = None,
    host: str | None = None,
    repo: str | None = None,
    at: At = None,
) -> AccessAnswer:
    """Whether a Gee may use a tool, make a call or reach a host. A "no" is an answer, and not an error."""
    return AccessAnswer.of(visible_fleet(scope, at), gee, tool, call, host, repo, moment_of(at, scope.home))


@operation("viewer")
def who_can(scope: Scope, tool: str, *, at: At = None) -> ToolHolders:
    """The Gees that may use a tool, and whether each needs approval."""
    return ToolHolders.of(visible_fleet(scope, at), tool, moment_of(at, scope.home))


def every_tool(fleet: FleetView, gee: str) -> list[Access]:
    """What `can-i` says now of each of gee's own tools."""
    now = moment_of(None)
    answers = (question(fleet, gee, tool, None, None, None, now) for tool in sorted(OUR_TOOLS))
    return [answer for answer in answers if isinstance(answer, Access)]


def tool_reason(access: Access) -> str:
    gee = access.gee
    if access.call is not None:
        if access.refusal:
            return f"{gee.name} may not make this call of {access.tool}: {access.refusal}"
        condition = ", with approval" if access.approval == "always" else ""
        return f"{gee.name} may make this call of {access.tool}{condition}"
    if access.refusal:
        return f"{gee.name} may not use {access.tool}: {access.refusal}"
    return f"{gee.name} may use {access.tool}, and {_APPROVAL[access.approval]}"


def host_reason(access: HostAccess) -> str:
    gee = access.gee
    if access.refusal:
        return f"{gee.name} may not reach {access.host}: {access.refusal}"
    if gee.runtime.sandbox == "unconfined":
        return f"{gee.name} may reach {access.host}, as it may any host"
    return f"{gee.name} may reach {access.host}, through the proxy"


def _tool_json(access: Access) -> ToolAccessJson:
    return {
        "name": access.gee.name,
        "tool": access.tool,
        "allowed": not access.refusal,
        "approval": None if access.refusal else access.approval,
        "level": access.gee.autonomous.level,
        "reason": tool_reason(access),
        "note": access.caveat,
        "rules": [rule.model_dump(mode="json") for rule in access.rules],
    }


def _host_json(fleet: FleetView, access: HostAccess) -> HostAccessJson:
    return {
        "name": access.gee.name,
        "host": access.host,
        "allowed": not access.refusal,
        "reason": host_reason(access),
        "note": access.caveat,
        "credentials": access.credentials,
        "sources": [_source_json(fleet, found) for found in access.sources(fleet)],
    }


def _source_json(fleet: FleetView, source: SpecLocation) -> SourceJson:
    place = source.location(fleet)
    return {"resource": str(source.resource), "file": place.file, "line": place.line}


def _explanation_json(fleet: FleetView, gee: EffectiveGee) -> ExplanationJson:
    from reconciler.layout.render import guardrails_json  # `can-i` starts sooner without it.

    return {
        "name": gee.name,
        "gee_id": fleet.gee_id(gee.name),
        "model": gee.model or DEFAULT_MODEL,
        "model_clamp": gee.model_clamp,
        "memory_visibility": gee.memory_visibility,
        "labels": gee.labels,
        "templates": gee.templates,
        "teams": gee.teams,
        "endeavors": gee.endeavors,
        "selected_by": gee.selected_by,
        "policies": gee.policies,
        "owned_by": gee.owned_by,
        "siblings": fleet.siblings(gee),
        "repos": [repo.url for repo in gee.repos],
        "objectives": fleet.open_objectives(gee),
        "credentials": {variable: secret.secret for variable, secret in gee.credentials.items()},
        "credential_hosts": {
            name: credential.hosts
            for name, credential in gee.credentials.items()
            if credential.hosts is not None
        },
        "env": gee.env,
        "forge": gee.forge,
        "forge_labels": gee.forge_labels,
        "may_request": gee.may_request,
        "may_ask": gee.may_ask,
        "may_edit_ci": gee.may_edit_ci,
        "triggers": list(gee.triggers),
        "autonomous": gee.autonomous.model_dump(mode="json"),
        "runtime": gee.runtime.model_dump(mode="json"),
        "rollout": gee.rollout.model_dump() if gee.rollout else None,
        "guardrails": guardrails_json(gee.guardrails),
        "permissions": {
            group: {"mode": permission.mode, "items": permission.items, "but": permission.but or ()}
            for group, permission in gee.guardrails.permissions
            if isinstance(permission, Permission)
        },
        "pools": gee.pools,
        "monthly_pools": gee.monthly_pools,
        "sources": {
            pointer(setting.path): [_source_json(fleet, source) for source in setting.sources]
            for setting in settings_of(fleet, gee)
        },
    }
