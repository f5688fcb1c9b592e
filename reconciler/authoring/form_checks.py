"""Mistakes in a form, and where its edit does less than the person may think."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import ValidationError

from reconciler.authoring.form_fields import (
    FIELDS,
    HEARTBEATS,
    LABELS,
    LIMITS,
    MODEL,
    REPOS,
    TEAMS,
    TEMPLATES,
    Field,
    Kind,
    Mistakes,
    Values,
    declared_values,
)
from reconciler.diagnostics import Diagnostic, GeeError, suggest
from reconciler.editing.edit import Edit
from reconciler.manifest.check import explain_fault
from reconciler.resolve.models import ALIASES, model_name
from reconciler.resolve.notes import idle_heartbeat
from reconciler.resolve.provenance import COST_PATHS, LADDER_PATHS, Path, Provenance, value_at
from reconciler.resolve.view import FleetView
from reconciler.resources.kinds import MANIFEST_KINDS
from reconciler.runtime.llm.prices import find_model
from reconciler.text import listing, shorten


def check_values(kind: Kind, document: dict[str, Any], new_repos: Iterable[str]) -> None:
    """Each fault at once, under the field's label."""
    faults = {}
    try:
        MANIFEST_KINDS[kind].model_validate(document)
    except ValidationError as error:
        for fault in error.errors(include_url=False):
            path = tuple(step for step in fault["loc"][1:] if not str(step).startswith("<"))
            about = [field for field in FIELDS[kind] if field.path[: len(path)] == path[: len(field.path)]]
            if path and about:
                message, remedy = explain_fault(kind, (about[-1].label,), fault)
                remedy = "fill it in" if fault["type"] == "missing" else remedy
                faults[about[-1].name] = Diagnostic(message, remedy.replace("remove the field", "empty it"))
    for label, text in document["metadata"].get("labels", {}).items():
        if text is None:
            message = f"the label '{shorten(label, 60)}' has no value"
            faults[LABELS[0]] = Diagnostic(message, "write NAME=VALUE, such as env=prod")
    for url in new_repos:
        if ":" not in url and not url.startswith("/"):
            message = f"'{shorten(url, 100)}' is not the URL of a repository"
            faults[REPOS[0]] = Diagnostic(message, "write one like https://github.com/acme/shop")
    if faults:
        raise Mistakes(faults)


def model_names(fleet: FleetView) -> list[str]:
    return sorted({*ALIASES, *fleet.settings.models})


def check_model(fleet: FleetView, gee: str) -> None:
    """By the rule that would stop each of its activations."""
    spec, known = fleet.gees[gee], model_names(fleet)
    for name in {spec.model or model_name(spec), model_name(spec)}:
        try:
            find_model(fleet.settings, name)
        except GeeError:
            message = f"the model '{shorten(name, 60)}' is unknown or has no price, so the Gee could not run"
            otherwise = f"use {listing(known, 10)}, or ask for it to be added to the Fleet's `models`"
            raise Mistakes.of(MODEL[0], message, suggest(name, {*known} - {name}, otherwise)) from None


def check_took_effect(edit: Edit, gee: str, wanted: Values) -> Iterator[Diagnostic]:
    """Raises if a template or a default undoes a change. If one only replaces it, that is a note."""
    provenance = Provenance(edit.after, edit.after.gees[gee])
    before, after = (declared_values(fleet, "Gee", gee) for fleet in (edit.before, edit.after))
    faults, settings = {}, {field.setting for field in wanted}
    # Without its own schedule, a Gee gets its template's, which may be in the other field.
    left_empty = {field: None for field in before if field.setting in settings and before[field] is None}
    for field, value in (left_empty | wanted).items():
        if field.path == TEAMS:
            for team in sorted({*before[field]} & {*after[field]} - set(value or ())):
                source = giver(provenance, (*TEAMS, team))
                faults[field.name] = Diagnostic(
                    f"{gee} cannot leave {team} alone, since that team comes from {source}",
                    "take that out of Templates too, or ask for it to be changed for all of its Gees",
                )
        elif value is None and (result := field.shown(after[field])):
            source = giver(provenance, field.path) or "the default"
            if after[field] != before[field]:
                yield Diagnostic(f"{field.label} will be {result}, from {source}", severity="note")
                continue
            remedy = "give it another value"
            if field.path in HEARTBEATS:
                remedy += ", set Level to none so that nothing wakes it, or take that out of Templates"
            message = f"{field.label} cannot be emptied for {gee} alone, since {result} comes from {source}"
            faults[field.name] = Diagnostic(message, remedy)
    if faults:
        raise Mistakes(faults)


def giver(provenance: Provenance, path: Path) -> str:
    """In words, the template that a value comes from. Empty if it is the Gee's own, or a default."""
    sources = provenance.own(*(COST_PATHS if path in COST_PATHS else [path]))
    is_inherited = sources and sources[0].resource != provenance.key
    return f"the template {sources[0].resource.name}" if is_inherited else ""


def origins(provenance: Provenance, values: Values) -> Iterator[tuple[Field, str]]:
    """What a template or a team gives it."""
    gee = provenance.gee
    for field, value in values.items():
        if field.path == TEAMS:
            givers = {team: giver(provenance, (*TEAMS, team)) for team in gee.teams}
            yield from ((field, f"{team} comes from {source}.") for team, source in givers.items() if source)
        elif field.path != TEMPLATES and field.shown(value) and (source := giver(provenance, field.path)):
            yield field, f"From {source}."
        if field.path == REPOS and (
            others := {repo.url for repo in gee.repos} - {repo.url for repo in value}
        ):
            yield field, f"Its teams also give it {listing(sorted(others))}."


def held_back(provenance: Provenance, fields: Iterable[Field]) -> Iterator[tuple[Field, str, str]]:
    """Each limit or level that another scope decides, with its value and those scopes."""
    for field in fields:
        if field.path in LADDER_PATHS.values() or field.path[-1] in LIMITS:
            scopes = {source.resource for source in provenance.of(field.path)}
            if scopes and scopes.isdisjoint(provenance.layers):
                value = field.shown(value_at(provenance.gee, field.path))
                yield field, value, listing(sorted(map(str, scopes)))


def advice(fleet: FleetView, name: str, changed: Iterable[Field]) -> Iterator[Diagnostic]:
    gee = fleet.gees[name]
    provenance = Provenance(fleet, gee)
    for field, value, scopes in held_back(provenance, changed):
        message = f"{field.label} will be {value}, since {scopes} allows no more"
        yield Diagnostic(message, "to raise it, ask whoever looks after that", severity="note")
    for note in idle_heartbeat(provenance):
        message = f"{name} has a schedule, but its level is none, so no daemon starts it"
        yield note._replace(message=message, remedy="raise Level if it should run on that schedule")
    if gee.autonomous.heartbeat_cron and gee.autonomous.heartbeat_interval_seconds:
        message = "the seconds between wakes do nothing, since Schedule is filled in too"
        yield Diagnostic(message, "empty one of the two", severity="warning")
    if gee.autonomous.pr_workflow != "off":
        lack = f"{name} could open no pull request, since"
        if not gee.repos:
            yield Diagnostic(f"{lack} it has no repository", "add one to Repositories", severity="warning")
        if not gee.guardrails.permissions.tools.allows("OpenPullRequest"):
            yield Diagnostic(
                f"{lack} it may not use OpenPullRequest", "allow that in Tools", severity="warning"
            )
