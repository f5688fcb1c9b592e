"""Activations, approvals and objectives."""

from typing import Annotated, get_args

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from reconciler.operations import activations, approvals, decisions, objectives
from reconciler.operations.arguments import check_choice
from reconciler.operations.audit import LogCursor, LogEntry
from reconciler.operations.decisions import Decided
from reconciler.operations.objective_progress import by_repository
from reconciler.operations.outcome_trends import judgement_of
from reconciler.operations.outcomes import MAX_NOTE_CHARACTERS
from reconciler.report.transcript import step_of
from reconciler.resources.specs import Priority
from reconciler.resources.tools import EDITING_TOOLS
from reconciler.server.answers import done, page
from reconciler.server.confirmations import what_follows, what_follows_for_objective
from reconciler.server.context import Caller, CurrentCaller, EntryId, PageNumber, Typed
from reconciler.server.streams import resumed_after, stream
from reconciler.server.templating import templates

router = APIRouter()
_STEPS_ON_A_PAGE = 300
_LATEST_STEPS = 50


@router.get("/activations")
def list_activations(
    request: Request,
    caller: CurrentCaller,
    gee: str = "",
    status: str = "",
    since: str = "",
    calls: str = "",
    p: PageNumber = 1,
) -> Response:
    check_choice("filter on calls", calls or "denied", ["denied"])
    found = activations.page_of_activations(
        caller.scope,
        gee.strip() or None,
        since=since or None,
        status=status or None,
        page=p,
        denied=bool(calls),
    )
    choices = {"status": activations.STATUSES, "since": ("1h", "24h", "7d")}
    return page(request, "activations.html", found=found, choices=choices)


@router.get("/activations/{id}")
def activation(request: Request, caller: CurrentCaller, id: str, after: EntryId = 0) -> Response:
    found = activations.part_of_transcript(caller.scope, id, after=after, first=_STEPS_ON_A_PAGE + 1)
    steps = list(map(step_of, found.events[:_STEPS_ON_A_PAGE]))
    return page(
        request,
        "activation.html",
        activation=found.activation,
        cause=found.cause,
        judgement=judgement_of(caller.scope, found.activation.id),
        most_in_a_note=MAX_NOTE_CHARACTERS,
        steps=steps,
        last=steps[-1].id if steps else after,
        has_more=len(found.events) > len(steps),
        latest_from=activations.start_of_last(caller.scope, found.activation.id, _LATEST_STEPS)
        if len(found.events) > len(steps)
        else 0,
        denials=activations.denials(caller.scope, found.activation.id) if found.activation.denied else [],
        asked=[
            approval
            for approval in approvals.list_approvals(*caller)
            if approval.activation == found.activation.id
        ],
    )


@router.get("/activations/{id}/live")
def live(request: Request, caller: CurrentCaller, id: str, after: EntryId = 0) -> Response:
    found = activations.part_of_transcript(caller.scope, id, first=1).activation
    template, zone = templates.get_template("step.html"), caller.home.fleet().settings.timezone

    def as_json(entry: LogEntry) -> object:
        return {"kind": entry.kind, "html": template.render(step=step_of(entry), zone=zone)}

    return stream(
        request, LogCursor(caller.scope, activation=found.id, after=resumed_after(request) or after), as_json
    )


@router.get("/approvals")
def list_approvals(request: Request, caller: CurrentCaller) -> Response:
    return page(
        request,
        "approvals.html",
        pending=approvals.list_approvals(*caller),
        closed=approvals.lately_closed(caller.scope, 15),
    )


@router.get("/approvals/{id}")
def approval(request: Request, caller: CurrentCaller, id: str) -> Response:
    found = approvals.get(*caller, id)
    said, cause = "", None
    if found.status == "pending":
        said = activations.last_words(caller.scope, found.activation)
        cause = activations.part_of_transcript(caller.scope, found.activation, first=1).cause
    is_diff = found.tool in EDITING_TOOLS
    return page(request, "approval.html", approval=found, is_diff=is_diff, said=said, cause=cause)


@router.post("/approvals/{id}/approve")
def approve(
    request: Request, caller: CurrentCaller, id: str, rest: Annotated[bool, Form()] = False
) -> Response:
    return _decided(request, caller, decisions.approve(*caller, id, everything=rest))


@router.post("/approvals/{id}/deny")
def deny(request: Request, caller: CurrentCaller, id: str, reason: Typed = "") -> Response:
    return _decided(request, caller, decisions.deny(*caller, id, reason.strip()))


@router.post("/approvals/{id}/answer")
def answer(request: Request, caller: CurrentCaller, id: str, text: Typed = "") -> Response:
    return _decided(request, caller, decisions.answer(*caller, id, text))


def _decided(request: Request, caller: Caller, decided: Decided) -> Response:
    approval = decided.approval
    verb = "Answered" if approval.answer else approval.status.capitalize()
    return done(
        request, f"{verb}. {what_follows(caller.scope, approval.gee)}", f"/activations/{approval.activation}"
    )


@router.get("/objectives")
def list_objectives(
    request: Request, caller: CurrentCaller, q: str = "", status: str = "", gee: str = "", p: PageNumber = 1
) -> Response:
    found = objectives.search(caller.scope, text=q, status=status, gee=gee, page=p)
    return page(
        request, "objectives.html", found=found, statuses=objectives.STATUSES, priorities=get_args(Priority)
    )


@router.post("/objectives")
def create_objective(
    request: Request,
    caller: CurrentCaller,
    title: Typed = "",
    description: Typed = "",
    priority: Typed = "medium",
    assign: Typed = "",
    claim: Typed = "all",
) -> Response:
    assignees = assign.replace(",", " ").split()
    made = objectives.create(
        *caller, title, description=description, priority=priority, assign=assignees, claim=claim
    )
    then = what_follows_for_objective(caller.scope, made.id)
    return done(request, f"The objective is made. {then}", f"/objectives/{made.id}")


@router.get("/objectives/{id}")
def objective(request: Request, caller: CurrentCaller, id: str, p: PageNumber = 1) -> Response:
    details = objectives.details(caller.scope, id)
    repositories = by_repository(caller.scope, details.objective.id, details.children, p)
    return page(
        request, "objective.html", details=details, repositories=repositories, statuses=objectives.STATUSES
    )


@router.post("/objectives/{id}")
def update_objective(
    request: Request, caller: CurrentCaller, id: str, status: Typed = "", seen: Typed = ""
) -> Response:
    changed = objectives.update_as_seen(caller.scope, seen, id, status=status)
    then = what_follows_for_objective(caller.scope, changed.id) if changed.status == "open" else ""
    return done(request, f"It is now {changed.status.replace('_', ' ')}. {then}", f"/objectives/{changed.id}")


@router.post("/objectives/{id}/log")
def add_note(request: Request, caller: CurrentCaller, id: str, note: Typed = "") -> Response:
    return done(request, "The note is added.", f"/objectives/{objectives.add_note(*caller, id, note).id}")
