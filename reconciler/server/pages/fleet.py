"""Gees, teams, endeavors and revisions."""

from functools import cache
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.diagnostics import Conflict
from reconciler.operations import (
    activations,
    directory,
    identity,
    memories,
    messages,
    objectives,
    pauses,
    questions,
    runs,
    status,
)
from reconciler.operations.access import find_scope
from reconciler.operations.attention import CONCERNS
from reconciler.operations.authority_history import widenings_with
from reconciler.operations.budgets import budgets_of, daily_spend
from reconciler.operations.directory import GeeSearch
from reconciler.operations.inspection import visible_fleet, visible_structure
from reconciler.operations.reconcile import history
from reconciler.operations.results import Page
from reconciler.report.access import tool_rows
from reconciler.report.explanation import explanation_sections
from reconciler.report.pauses import pause_sentences
from reconciler.resources.guardrails import LADDERS
from reconciler.resources.kinds import Key
from reconciler.server.answers import done, page
from reconciler.server.confirmations import what_follows
from reconciler.server.context import Caller, CurrentCaller, PageNumber, Typed
from reconciler.server.pages.attention import by_kind
from reconciler.server.pictures import chart
from reconciler.server.structure import board

router = APIRouter()


@router.get("/gees")
def gees(
    request: Request,
    caller: CurrentCaller,
    q: str = "",
    state: str = "",
    level: str = "",
    team: str = "",
    endeavor: str = "",
    p: PageNumber = 1,
) -> Response:
    choices = {
        "state": CONCERNS,
        "level": LADDERS["level"],
        "team": directory.group_names(caller.scope, "Team"),
        "endeavor": directory.group_names(caller.scope, "Endeavor"),
    }
    found = directory.search_gees(caller.scope, GeeSearch(q, state, level, team, endeavor), p)
    return page(request, "gees.html", found=found, choices=choices)


def gee_heading(caller: Caller, name: str) -> dict[str, Any]:
    """What each tab of a Gee's page has above it."""
    summary = directory.summary(caller.scope, name)
    return {
        "gee": summary,
        "needs": by_kind(status.needs_of(caller.scope, [summary.status])),
        "pause_stamp": pauses.pause_stamp(caller.scope, Key("Gee", name)),
    }


@router.get("/gees/{name}")
def gee(request: Request, caller: CurrentCaller, name: str) -> Response:
    heading = gee_heading(caller, name)
    return page(
        request,
        "gee.html",
        **heading,
        budgets=budgets_of(caller.scope, Key("Gee", name)),
        chart=chart(daily_spend(caller.scope, 14, name), heading["gee"].status.max_cost_usd_per_day),
        latest=activations.page_of_activations(caller.scope, name, size=10).items,
        objectives=objectives.search(caller.scope, gee=name, size=10),
    )


@router.get("/gees/{name}/authority")
def authority(request: Request, caller: CurrentCaller, name: str) -> Response:
    heading, fleet = gee_heading(caller, name), visible_fleet(caller.scope)
    sections = explanation_sections(fleet, fleet.gee(name), excerpt=600)
    sections["Profile"] = sections.pop("Profile")  # Last, since it grants the least.
    tools = tool_rows(fleet, questions.every_tool(fleet, name))
    return page(request, "gee_authority.html", **heading, sections=sections, tools=tools)


@router.get("/gees/{name}/identity")
def gee_identity(request: Request, caller: CurrentCaller, name: str) -> Response:
    return page(
        request,
        "gee_identity.html",
        **gee_heading(caller, name),
        identity=identity.show(*caller, name),
    )


@router.get("/gees/{name}/memories")
def gee_memories(request: Request, caller: CurrentCaller, name: str) -> Response:
    found = memories.list_memories(*caller, name, tail=100)
    held = memories.list_memories(*caller, name, tail=100, held=True)
    return page(
        request, "gee_memories.html", **gee_heading(caller, name), memories=found[::-1], held=held[::-1]
    )


@router.post("/gees/{name}/memories/{memory}/keep")
def keep_memory(request: Request, caller: CurrentCaller, name: str, memory: int) -> Response:
    kept = memories.keep(*caller, memory)
    return done(request, f"Kept. {kept.gee} can now recall it.", f"/gees/{name}/memories")


@router.post("/gees/{name}/memories/{memory}/forget")
def forget_memory(request: Request, caller: CurrentCaller, name: str, memory: int) -> Response:
    memories.forget(*caller, memory)
    return done(request, "Forgotten.", f"/gees/{name}/memories")


@router.get("/gees/{name}/messages")
def gee_messages(request: Request, caller: CurrentCaller, name: str) -> Response:
    found = messages.list_messages(*caller, name)
    return page(request, "gee_messages.html", **gee_heading(caller, name), found=found)


@router.post("/gees/{name}/messages")
def send(request: Request, caller: CurrentCaller, name: str, text: Typed = "") -> Response:
    sent = messages.send(*caller, text, to=name)
    when = {
        "run": "It reads this when it is next run.",
        "objective": "It reads this once it has an objective.",
    }
    then = when.get(sent.woken_by or "") or what_follows(caller.scope, name)
    return done(request, f"Sent. {then}", f"/gees/{name}/messages")


@router.post("/gees/{name}/run")
def run(request: Request, caller: CurrentCaller, name: str, message: Typed = "") -> Response:
    runs.request_run(*caller, name, message)
    return done(request, f"Asked for a run of {name}. {what_follows(caller.scope, name)}", f"/gees/{name}")


@router.post("/gees/{name}/pause")
def pause(request: Request, caller: CurrentCaller, name: str) -> Response:
    going_on = " Its running activation goes on." if pauses.pause(*caller, name).running else ""
    return done(request, f"Paused {name}.{going_on}", f"/gees/{name}")


@router.post("/gees/{name}/resume")
def resume(request: Request, caller: CurrentCaller, name: str, seen: Typed = "") -> Response:
    pauses.resume_as_seen(caller.scope, seen, name)
    return done(request, f"Resumed {name}. {what_follows(caller.scope, name)}", f"/gees/{name}")


@router.post("/gees/{name}/cancel")
def cancel(request: Request, caller: CurrentCaller, name: str, activation: Typed = "") -> Response:
    ended = runs.cancel(*caller, name, activation or None)
    if not any(cancellation.activation or cancellation.withdrawn for cancellation in ended):
        raise Conflict(
            f"that run of {name} is no longer as the page showed it, so nothing was cancelled",
            "go back, and look again",
        )
    return done(request, f"Cancelled the run of {name}.", f"/gees/{name}")


@router.get("/teams")
@router.get("/endeavors")
def groups(request: Request, caller: CurrentCaller, q: str = "", p: PageNumber = 1) -> Response:
    kind = _kind(request)
    return page(request, "groups.html", kind=kind, found=directory.search_groups(caller.scope, kind, q, p))


@router.get("/teams/{name}")
@router.get("/endeavors/{name}")
def group(request: Request, caller: CurrentCaller, name: str, p: PageNumber = 1) -> Response:
    key = Key(_kind(request), name)
    shown, operating = directory.group(caller.scope, key), find_scope(*caller, "operator")
    may_pause = key.kind == "Team" and operating is not None and pauses.may_pause_team(operating, key)
    return page(
        request,
        "group.html",
        group=shown,
        may_pause=may_pause,
        pause_stamp=pauses.pause_stamp(caller.scope, key),
        is_paused=may_pause and pauses.is_group_paused(caller.scope, key),
        found=directory.search_gees(caller.scope, GeeSearch(**{key.kind.lower(): name}), p),
        budgets=budgets_of(caller.scope, key),
        board=board(visible_structure(caller.scope, key)),
    )


@router.post("/teams/{name}/pause")
def pause_team(request: Request, caller: CurrentCaller, name: str) -> Response:
    return done(request, " ".join(pause_sentences(pauses.pause(*caller, team=name), name)), f"/teams/{name}")


@router.post("/teams/{name}/resume")
def resume_team(request: Request, caller: CurrentCaller, name: str, seen: Typed = "") -> Response:
    change = pauses.resume_as_seen(caller.scope, seen, team=name)
    return done(request, " ".join(pause_sentences(change, name)), f"/teams/{name}")


def _kind(request: Request) -> str:
    return "Team" if request.scope["path"].startswith("/teams") else "Endeavor"


@router.get("/revisions")
def revisions(request: Request, caller: CurrentCaller, q: str = "", p: PageNumber = 1) -> Response:
    scope = caller.scope
    summaries = history.revisions(scope)[::-1]
    gains_in = cache(lambda number: history.gains(scope, number))
    if q.strip():
        gains_in = cache(lambda number: widenings_with(history.gains(scope, number) or [], q))
        summaries = [summary for summary in summaries if gains_in(summary.id)]
    found = Page.of(summaries, p, 15)
    gains = {summary.id: gains_in(summary.id) for summary in found.items}
    return page(
        request,
        "revisions.html",
        found=found,
        gains=gains,
        is_whole=caller.scope.is_whole,
        current=caller.home.fleet().revision,
    )


@router.get("/revisions/{number}")
def revision(request: Request, caller: CurrentCaller, number: int, p: PageNumber = 1) -> Response:
    details, gains = (
        history.revision_details(caller.scope, number),
        history.gains(caller.scope, number, work_out=True),
    )
    return page(
        request,
        "revision.html",
        revision=details,
        gains=gains,
        is_whole=caller.scope.is_whole,
        changes=Page.of(details.changes, p),
    )


@router.get("/structure")
def structure(request: Request, caller: CurrentCaller, q: str = "", p: PageNumber = 1) -> Response:
    return page(request, "structure.html", board=board(visible_structure(caller.scope), q, p))
