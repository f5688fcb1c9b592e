"""The files that git owns, for each unit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from reconciler.layout import paths
from reconciler.layout.forms import (
    ABSENT,
    JsonFile,
    JsonText,
    KeyedFile,
    OwnedFile,
    SealedFile,
    TextFile,
    WholeFile,
)
from reconciler.layout.units import Unit
from reconciler.resolve.effective import POOL_FIELDS, EffectiveGee
from reconciler.resolve.guardrails import as_one_list, intersect, lower_rung, meet
from reconciler.resolve.later_fields import unused
from reconciler.resources.files import Blob, flatten
from reconciler.resources.flights import Flight, Swarm
from reconciler.resources.gee import McpServer
from reconciler.resources.guardrails import NO_GUARDRAILS, PERMISSION_GROUPS, Guardrails, Permission
from reconciler.resources.kinds import Key
from reconciler.resources.specs import EndeavorSpec, ObjectiveSpec, Selection
from reconciler.resources.tools import KNOWN_TOOLS

PLAIN_MODE_KEYS = ("display_name", "description", "role", "model", "model_clamp")
FILTER_KEYS = ("agents", "skills", "mcp")
# Each key of mode.json that a field of the spec writes, and so `extra` may not.
MODE_KEYS = frozenset(
    {"name", "gee_id", "agent", "is_prime", "memory_visibility", "teams", "endeavors", "repos"}
    | {"autonomous", "mcp_servers", *PLAIN_MODE_KEYS, *FILTER_KEYS}
)


class GivenIds(NamedTuple):
    """What a Gee was first given, and keeps across renames."""

    gee_id: str = ""
    agent: str = ""


def render(unit: Unit, identity: GivenIds, outsiders: Sequence[Key] = ()) -> dict[str, OwnedFile]:
    """By path within the unit's root. The plan adds the hash files, since it knows the final bytes."""
    kind, name = unit.key
    spec: Any = unit.resource.spec if unit.resource else EndeavorSpec()
    if unit.gee:
        return _gee_files(unit.gee, identity)
    if kind in ("Team", "Endeavor"):
        config = {"name": name, "description": spec.description, "gees": unit.members}
        config |= {"repos": tuple(r.url for r in spec.repos)} if kind == "Team" else {"teams": spec.teams}
        config |= _declared({field: getattr(spec, field) for field in POOL_FIELDS.values()})
        for key, member_kind in paths.MEMBER_KEYS.items():
            if key in config and (
                others := [member.name for member in outsiders if member.kind == member_kind]
            ):
                config[key] = (*config[key], *others)
        guardrails = _sealed(meet(spec.guardrails, NO_GUARDRAILS))
        return {paths.CONFIG: KeyedFile(config), paths.GUARDRAILS: guardrails}
    if kind == "Objective":
        if (
            unit.resource and unit.resource.metadata.owned_by
        ):  # Gee-Code knows no folders, so each Gee is named.
            spec = spec.model_copy(update={"assign": Selection()})
        return {"": KeyedFile(_objective(name, spec, unit.members))}
    if kind == "Fleet" and spec.guidance is not None:
        return {"": TextFile(spec.guidance)}
    return {}


def _expressible(guardrails: Guardrails) -> Guardrails:
    """The file has a mode and items for each permission, and no way to make exceptions to them."""
    lists = {
        group: as_one_list(permission, KNOWN_TOOLS if group == "tools" else ())
        for group in PERMISSION_GROUPS
        if (permission := getattr(guardrails.permissions, group)).but is not None
    }
    if not lists:
        return guardrails
    return guardrails.model_copy(update={"permissions": guardrails.permissions.model_copy(update=lists)})


def guardrails_json(guardrails: Guardrails) -> dict[str, Any]:
    """As guardrails.json has them."""
    guardrails = _expressible(guardrails)
    document = guardrails.model_dump(mode="json", exclude_none=True, exclude=unused(guardrails))
    if document["resource_limits"]["skill_creation"] == {"require_approval": False}:
        del document["resource_limits"]["skill_creation"]
    return {
        key: value for key, value in document.items() if value or key not in ("ceilings", "protected_paths")
    }


def _or_absent(node: dict[str, Any], written: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _or_absent(value, written.get(key, {})) if isinstance(value, dict) else written.get(key, ABSENT)
        for key, value in node.items()
    }


def _without_denied_tools(guardrails: Guardrails) -> Guardrails:
    """Gee-Code knows no call rules, so there a tool that is denied for some calls is denied for all."""
    if not (denied := tuple(tool for rule in guardrails.call_rules for tool in rule.deny)):
        return guardrails
    tools = intersect(guardrails.permissions.tools, Permission(mode="exclude", items=denied))
    return guardrails.model_copy(
        update={"permissions": guardrails.permissions.model_copy(update={"tools": tools})}
    )


def _sealed(guardrails: Guardrails) -> SealedFile:
    """Every key that we know is owned, those with no value too. A later one is owned while it is used."""
    guardrails = _expressible(_without_denied_tools(guardrails))
    return SealedFile(
        _or_absent(guardrails.model_dump(exclude=unused(guardrails)), guardrails_json(guardrails))
    )


def _declared(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _gee_files(gee: EffectiveGee, identity: GivenIds) -> dict[str, OwnedFile]:
    files: dict[str, OwnedFile] = {paths.MODE: KeyedFile(_mode(gee, identity))}
    files[paths.GUARDRAILS] = _sealed(gee.guardrails)
    if gee.settings:
        files[paths.SETTINGS] = KeyedFile(gee.settings)
    if gee.mission is not None:
        files[paths.MISSION] = WholeFile(TextFile(gee.mission).written())
    for field, path in paths.PROSE_FILES.items():
        if (text := getattr(gee, field)) is not None:
            files[path] = TextFile(text)
    for agent in gee.supporting_agents:
        files[paths.agent_file(agent.name)] = JsonFile(
            agent.model_dump(exclude_none=True, exclude=unused(agent))
        )
    for path, template in templates(gee).items():
        files[path] = JsonFile(template.model_dump(mode="json", exclude_none=True))
    return files | {path: _attached(path, blob) for path, blob in flatten(gee.files).items()}


def templates(gee: EffectiveGee) -> dict[str, Flight | Swarm]:
    """By path."""
    flights = {f"flights/{flight.name}.json": flight for flight in gee.flights}
    return {**flights, **{f"swarms/{swarm.name}.json": swarm for swarm in gee.swarms}}


def _attached(path: str, blob: Blob) -> WholeFile:
    form = WholeFile if isinstance(blob.content, bytes) else JsonText if path.endswith(".json") else TextFile
    return form(blob.content, blob.executable)


def _mode(gee: EffectiveGee, identity: GivenIds) -> dict[str, Any]:
    autonomous = gee.autonomous.model_dump(exclude_none=True, exclude=unused(gee.autonomous))
    writes_out = gee.owned_by and not gee.refusal("SendMessage")
    if writes_out or any(
        rule.ask for rule in gee.guardrails.call_rules
    ):  # The only way to make Gee-Code ask.
        autonomous["level"] = lower_rung("level", gee.autonomous.level, "semi-autonomous")
    if gee.autonomous.heartbeat_interval_seconds:
        # A cron added by hand would win over the declared interval.
        autonomous.setdefault("heartbeat_cron", ABSENT)
    mode = {"name": gee.name, **_declared({key: getattr(gee, key) for key in PLAIN_MODE_KEYS})}
    mode |= {
        "gee_id": identity.gee_id,
        "agent": gee.agent or identity.agent,
        "is_prime": gee.is_prime,
        "memory_visibility": gee.memory_visibility,
        "teams": gee.teams,
        "endeavors": gee.endeavors,
        "autonomous": autonomous,
    }
    optional: dict[str, Any] = {
        key: getattr(gee, key).model_dump(exclude_defaults=True) for key in FILTER_KEYS
    }
    optional["repos"] = tuple(repo.url for repo in gee.repos)
    optional["mcp_servers"] = [_server(server) for server in gee.mcp_servers]
    return mode | {key: value for key, value in optional.items() if value} | gee.extra


def _server(server: McpServer) -> dict[str, Any]:
    values = {
        name: value if isinstance(value, str) else f"${{{value.variable}}}"
        for name, value in sorted(server.values.items())
    }
    if server.url:
        return {"name": server.name, "url": server.url, "headers": values}
    return {"name": server.name, "command": server.command, "args": list(server.args), "env": values}


def _objective(name: str, spec: ObjectiveSpec, gees: tuple[str, ...]) -> dict[str, Any]:
    some = Selection() if isinstance(spec.assign, str) else spec.assign
    return _declared(
        {
            "id": name,
            "title": spec.title,
            "description": spec.description,
            "priority": spec.priority,
            "assign_all": spec.assign == "all",
            "assigned_gees": gees,
            "assigned_teams": some.teams,
            "assigned_endeavors": some.endeavors,
            "assigned_labels": some.labels or None,
            "claim": spec.claim,
            "schedule": spec.schedule,
            "closed": spec.closed,
            "depends_on": spec.depends_on or None,
            "for_each": spec.for_each and spec.for_each.model_dump(mode="json"),
            "max_open_pull_requests": spec.max_open_pull_requests if spec.for_each else None,
        }
    )
