"""Warnings: what is valid, but probably not what was meant."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from reconciler.cron import misreadings
from reconciler.diagnostics import Diagnostic, FieldPath, nearest, suggest
from reconciler.manifest.load import Declared
from reconciler.manifest.nodes import Places, YamlDocument
from reconciler.manifest.overlays import empty_values
from reconciler.resolve.agents import agent_types, named_agents
from reconciler.resolve.effective import EffectiveGee
from reconciler.resolve.lint_hosts import host_warnings
from reconciler.resolve.lint_permissions import Names, idle_denials, permission_warnings
from reconciler.resolve.lint_rules import rule_warnings
from reconciler.resolve.models import ALIASES
from reconciler.resolve.patterns import NEVER_A_PATH
from reconciler.resolve.provenance import Provenance, SpecLocation, value_at
from reconciler.resolve.references import SELECTOR_FIELD, selectors_of
from reconciler.resolve.scopes import guardrails_path, scope_guardrails
from reconciler.resolve.templates import Templates
from reconciler.resolve.view import FleetView
from reconciler.resources.agents import BUILT_IN_AGENTS
from reconciler.resources.files import flatten
from reconciler.resources.gee import DOWNLOAD_REMEDY
from reconciler.resources.kinds import Key
from reconciler.resources.repos import repo_key
from reconciler.resources.specs import Selection
from reconciler.resources.triggers import Listening
from reconciler.resources.variables import references
from reconciler.text import listing, shorten

DONE_THROUGH_BASH = ("Write", "Edit", "Git")
_SCHEDULES = ("autonomous", "heartbeat_cron"), ("schedule",)
_CHECK_SELECTOR = "check its names and labels; all of the labels must match"
_SAME_ANSWER = {"yes": "true", "on": "true", "no": "false", "off": "false"}


class Linter:
    """One resource at a time. What it says of a Gee may rest only on what `reach.py` watches for that Gee."""

    def __init__(self, fleet: FleetView) -> None:
        self._fleet, self._templates, self._names = fleet, Templates(fleet.resources), Names(fleet)
        gees = fleet.outlines.values()
        self._selecting = {Key("Guardrail", name) for gee in gees for name in gee.selected_by}
        self._selecting |= {Key("Objective", name) for name, some in fleet.assignees.items() if some}
        self._selecting |= {Key("Trigger", name) for gee in gees for name in gee.triggers}
        self._labels = {
            key.name: labels
            for key in fleet.shared
            if key.kind == "Guardrail" and (labels := getattr(fleet.spec(key).applies_to, "labels", None))
        }
        self._loose = fleet.selectors(
            "Guardrail", {name: Selection(labels=loosely(labels)) for name, labels in self._labels.items()}
        )

    def warnings(self, key: Key, gees: Sequence[EffectiveGee]) -> Iterator[Diagnostic]:
        """`gees` are those that it makes."""
        fleet, declared = self._fleet, self._fleet.resources[key]
        yield from _misread_schedules(declared)
        if key.kind not in ("Fleet", "Objective", "Trigger"):
            yield from _idle_globs(key, declared)
        if key.kind in SELECTOR_FIELD and key not in self._selecting:
            yield from _empty_selector(key, declared)
        for path, selector in selectors_of(declared.resource) if key.kind == "Fleet" else ():
            if selector != "all" and not fleet.selected(selector):
                message = f"an entry of `{path[1]}` in {key} selects no Gee"
                yield Diagnostic(message, _CHECK_SELECTOR, declared.at(path[:2]), "warning")
        if key.kind == "Fleet":
            yield from _mistyped_side_model(declared)
        if key.kind == "Objective":
            yield from _for_each_warnings(fleet, key)
        yield from permission_warnings(key, declared, self._names)
        yield from rule_warnings(key, declared)
        yield from host_warnings(key, declared, gees)
        if gees:
            yield from self._still_inherited(declared.places, gees[-1])
        for gee in gees:
            yield from self._near_misses(declared, gee)
            yield from _forge_warnings(fleet, gee)
            if not gee.guardrails.permissions.tools.allows("Bash"):
                yield from idle_denials(Provenance(fleet, gee, self._templates))
            for message, remedy, path in (*_gee_warnings(fleet, gee), *_unknown_agents(gee)):
                yield Diagnostic(f"{key} {message}", remedy, declared.at(path), "warning")

    def _still_inherited(self, document: Places, gee: EffectiveGee) -> Iterator[Diagnostic]:
        """A Gee that writes `credentials: null` keeps those of its templates, its teams and the Fleet."""
        fleet, name = self._fleet, gee.declared_as
        for path in empty_values(document.root) if isinstance(document, YamlDocument) else ():
            inner = path[1:]
            if path[0] != "spec" or not value_at(gee, inner):
                continue
            provenance = Provenance(fleet, gee, self._templates)
            givers = provenance.layers[1:]
            if inner in (("repos",), ("credentials",), ("env",)):
                givers += [key for key in (*provenance.scopes, fleet.fleet_key) if key]
            if giver := next((key for key in givers if SpecLocation(key, inner).value(fleet)), None):
                replaceable = giver.kind == "GeeTemplate" and inner == ("repos",)
                yield Diagnostic(
                    f"the empty {'.'.join(path)} does nothing: Gee/{name} still gets it from {giver}",
                    "write [] for none" if replaceable else f"remove this line, or the value in {giver}",
                    document.locate(path, key=True),
                    "warning",
                )

    def _near_misses(self, declared: Declared, gee: EffectiveGee) -> Iterator[Diagnostic]:
        """A Gee that escapes a Guardrail by `Prod` for `prod`, or `yes` for `true`."""
        if not self._labels:
            return
        for name in self._loose.matching(gee.model_copy(update={"labels": loosely(gee.labels)})):
            if name not in gee.selected_by:
                wanted = ", ".join(f"{label}: {text}" for label, text in self._labels[name].items())
                yield Diagnostic(
                    f"Gee/{gee.declared_as} escapes Guardrail/{name} by the spelling of a label",
                    f"labels match exactly, and it selects {shorten(wanted, 100)}",
                    declared.at(("metadata", "labels")),
                    "warning",
                )


def _for_each_warnings(fleet: FleetView, key: Key) -> Iterator[Diagnostic]:
    declared, spec = fleet.resources[key], fleet.objectives[key.name]
    if not spec.for_each and "max_open_pull_requests" in spec.model_fields_set:
        place = declared.at(("spec", "max_open_pull_requests"))
        message = f"`max_open_pull_requests` does nothing, since {key} has no `for_each`"
        yield Diagnostic(message, "add `for_each: {repos: all}`, or remove it", place, "warning")
    if spec.for_each and fleet.assignees[key.name]:
        repos, place = fleet.repos_for_each(key.name), declared.at(("spec", "for_each"))
        if not repos or not all(repos.values()):
            lacking = listing(url for url, gees in repos.items() if not gees) or "a repository"
            message = f"{key} can never be done: none of its assignees has {lacking}"
            yield Diagnostic(message, "add it to an assignee's `repos`", place, "warning")


def _mistyped_side_model(declared: Declared) -> Iterator[Diagnostic]:
    name, known = declared.resource.spec.side_model, {*ALIASES, *declared.resource.spec.models}
    if name and name not in known and (meant := nearest(name, known, 0.75)):
        message = f"the side_model '{name}' is not among the Fleet's `models`, so it is asked of Anthropic"
        yield Diagnostic(message, f"did you mean '{meant}'?", declared.at(("spec", "side_model")), "warning")


def _unknown_agents(gee: EffectiveGee) -> Iterator[tuple[str, str, FieldPath]]:
    """No error, since Gee-Code may have an agent that gee does not."""
    if not (gee.flights or gee.swarms):
        return
    known = {*named_agents(gee), *BUILT_IN_AGENTS, "synthesis"}
    for field in ("flights", "swarms"):
        for plan in getattr(gee, field):
            for name in (agent_type for agent_type in agent_types(plan) if agent_type not in known):
                remedy = suggest(name, known, "declare it in `supporting_agents`")
                yield f"cannot run {plan.name}: it has no agent '{name}'", remedy, ("spec", field, plan.name)


def _misread_schedules(declared: Declared) -> Iterator[Diagnostic]:
    for path in _SCHEDULES:
        if cron := value_at(declared.resource.spec, path):
            for fault, remedy in misreadings(cron):
                place = declared.at(("spec", *path))
                yield Diagnostic(f"the schedule '{shorten(cron, 60)}' {fault}", remedy, place, "warning")


def _idle_globs(key: Key, declared: Declared) -> Iterator[Diagnostic]:
    for glob in scope_guardrails(key, declared.resource.spec).protected_paths:
        if NEVER_A_PATH.search(glob):
            remedy = "write it from the top of the repository, with / between folders and no leading !"
            place = declared.at((*guardrails_path(key), "protected_paths", glob))
            yield Diagnostic(f"'{shorten(glob, 60)}' is unlikely to match any path", remedy, place, "warning")


def loosely(labels: Mapping[str, str]) -> dict[str, str]:
    return {
        key.casefold(): _SAME_ANSWER.get(text.casefold(), text.casefold()) for key, text in labels.items()
    }


def _empty_selector(key: Key, declared: Declared) -> Iterator[Diagnostic]:
    field, spec = SELECTOR_FIELD[key.kind], declared.resource.spec
    if field in spec.model_fields_set and not getattr(spec, "closed", None):
        yield Diagnostic(f"{key} selects no Gee", _CHECK_SELECTOR, declared.at(("spec", field)), "warning")


def _misplaced_skills(paths: Collection[str]) -> Iterator[str]:
    for path in paths:
        if re.fullmatch("skills?/(.*/)?skill.md", path, re.IGNORECASE):
            main = "/".join([*path.split("/")[:2], "SKILL.md"])
            if main not in paths or not main.startswith("skills/"):
                yield path


def _gee_warnings(fleet: FleetView, gee: EffectiveGee) -> Iterator[tuple[str, str, FieldPath]]:
    tools, autonomous = gee.guardrails.permissions.tools, gee.autonomous
    name: FieldPath = ("metadata", "name")
    if tools.is_empty:
        yield "has no tools left", f"`gee explain {gee.name} -f PATH` shows which scopes narrow them", name
    elif tools.allows("Bash") and (denied := [tool for tool in DONE_THROUGH_BASH if not tools.allows(tool)]):
        yield f"may use Bash, which can do what the denied {', '.join(denied)} would", "deny Bash too", name
    for server in gee.mcp_servers:
        for variable in references(*server.values.values()) - gee.credentials.keys():
            field, verb = ("headers", "use") if server.url else ("env", "uses")
            message = f"cannot start the MCP server {server.name}, whose {field} {verb} ${{{variable}}}"
            yield message, f"add {variable} to `credentials`", ("spec", "mcp_servers", server.name, field)
    for server in gee.mcp_servers:
        unreachable = gee.runtime.sandbox == "sealed" and not any(repo.setup for repo in gee.repos)
        if (
            unreachable
            and not gee.images
            and server.downloads_itself
            and gee.guardrails.permissions.mcp_servers.allows(server.name)
        ):
            message = (
                f"cannot start the MCP server {server.name}: "
                f"{server.command} downloads it, and the sandbox is sealed"
            )
            yield message, DOWNLOAD_REMEDY, ("spec", "mcp_servers", server.name, "command")
    if gee.images and gee.runtime.sandbox == "unconfined":
        remedy = "use `sealed` or `networked`, or remove the image"
        yield "cannot run in its image, since it has no sandbox", remedy, ("spec", "runtime", "sandbox")
    for path in _misplaced_skills(flatten(gee.files)):
        yield (
            f"has {shorten(path, 100)}, which is not loaded",
            "a skill is skills/NAME/SKILL.md",
            ("spec", "files"),
        )
    has_heartbeat = autonomous.heartbeat_cron or autonomous.heartbeat_interval_seconds
    if autonomous.level != "none" and not (has_heartbeat or gee.triggers or fleet.open_objectives(gee)):
        remedy = "set heartbeat_cron or heartbeat_interval_seconds, or assign it an objective"
        yield f"is {autonomous.level}, but has nothing to wake it", remedy, ("spec", "autonomous", "level")


def _forge_warnings(fleet: FleetView, gee: EffectiveGee) -> Iterator[Diagnostic]:
    key = Key("Gee", gee.declared_as)
    for message, remedy, field in _faults(gee) if gee.forge or gee.forge_labels else ():
        yield Diagnostic(f"{key} {message}", remedy, fleet.resources[key].at(("spec", field)), "warning")
    for name, trigger in gee.triggers.items():
        yield from _trigger_faults(fleet, Key("Trigger", name), trigger, gee)


def _trigger_faults(
    fleet: FleetView, key: Key, trigger: Listening, gee: EffectiveGee
) -> Iterator[Diagnostic]:
    place, own = fleet.resources[key].at(("spec", "repos")), {repo_key(repo.url) for repo in gee.repos}
    about_code = any(kind.startswith("pull_request.") for kind in trigger.event)
    for url in trigger.repos:
        if ":" not in url:
            message = f"{key} watches '{url}', which is not the URL of a repository on a forge"
            yield Diagnostic(message, "write one like https://github.com/acme/shop", place, "warning")
        elif about_code and not gee.forge and repo_key(url) not in own:
            message = (
                f"{key} wakes Gee/{gee.declared_as} for pull requests of {url}, which it cannot check out"
            )
            yield Diagnostic(message, "add it to that Gee's `repos`", place, "warning")


def _faults(gee: EffectiveGee) -> Iterator[tuple[str, str, str]]:
    if "label" in gee.forge and not gee.forge_labels:
        yield "is granted `label`, but may use no label", "list them in `forge_labels`", "forge"
    if gee.forge_labels and "label" not in gee.forge:
        yield "has `forge_labels`, but cannot label", "add `label` to `forge`", "forge_labels"
    own = {repo_key(repo.url) for repo in gee.repos}
    if gee.forge and not own:
        yield "has `forge` grants, but no repo to use them in", "add it to `repos`", "forge"
    for name, trigger in gee.triggers.items() if gee.forge and own else ():
        if others := [url for url in trigger.repos if repo_key(url) not in own]:
            message = f"cannot answer Trigger/{name} in {listing(others)}"
            yield message, "its `forge` grants reach only its own `repos`, so add it there", "forge"
