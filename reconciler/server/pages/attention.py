"""The list of what needs a person, and the buttons that deal with its entries."""

from itertools import groupby

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.diagnostics import Conflict, NotFound
from reconciler.operations import attention, objectives, pauses, rollouts, runs
from reconciler.operations.access import scope_of
from reconciler.operations.arguments import check_choice
from reconciler.operations.needs import KINDS, Need
from reconciler.operations.results import Page
from reconciler.report.pauses import pause_sentences
from reconciler.server.answers import done, page
from reconciler.server.confirmations import what_follows, what_follows_for_objective
from reconciler.server.context import Caller, CurrentCaller, PageNumber, Typed

router = APIRouter()


@router.get("/attention")
def list_needs(
    request: Request, caller: CurrentCaller, kind: str = "", show: str = "", p: PageNumber = 1
) -> Response:
    check_choice("kind", kind or KINDS[0], KINDS)
    check_choice("view", show or "acknowledged", ["acknowledged"])
    found = [
        need
        for need in attention.list_needs(*caller, everything=True)
        if kind in ("", need.kind) and bool(need.acknowledged_by) == bool(show)
    ]
    return page(request, "attention.html", found=Page.of(found, p), kinds=KINDS)


@router.post("/attention/{id}")
def deal_with(request: Request, caller: CurrentCaller, id: str, do: Typed = "", back: Typed = "") -> Response:
    """The id names one occurrence, so a button on a stale page finds nothing to act on."""
    operating = scope_of(*caller, "operator")
    fleet_pause = pauses.pause_stamp(operating, None)  # Before the entry is found, so that it is no newer.
    try:
        need = attention.find_need(operating, id)
    except NotFound:
        raise NotFound(
            "that has been dealt with, or has changed, so nothing was done", "see `gee attention`"
        ) from None
    if do not in need.actions and not (do == "acknowledge" and need.acknowledged_by):
        raise Conflict("that is not something you can do about it now", "see `gee attention`")
    pages = {"gee": f"/gees/{need.gee}" if need.gee else "/", "list": "/attention"}
    return done(request, _do(caller, need, do, fleet_pause), pages.get(back, "/"))


def _do(caller: Caller, need: Need, action: str, fleet_pause: str) -> str:
    """Returns what to say of it."""
    gee, operating = need.gee or "", scope_of(*caller, "operator")
    match action:
        case "run":
            runs.request_run(*caller, gee)
            return f"Asked for a run of {gee}. {what_follows(caller.scope, gee)}"
        case "resume" if gee:
            pauses.resume_as_seen(operating, pauses.NOT_PAUSED, gee)
            return f"Resumed {gee}. {what_follows(caller.scope, gee)}"
        case "resume":
            change = pauses.resume_as_seen(operating, fleet_pause, everyone=True)
            return " ".join(pause_sentences(change, everyone=True))
        case "reopen":
            name = objectives.update_as_seen(operating, "blocked", need.objective or "", status="open").id
            return f"Reopened {name}. {what_follows_for_objective(caller.scope, name)}"
        case "promote":
            return f"Version {rollouts.promote(*caller, gee).version} of {gee} now gets all its work."
        case "undo":
            return f"Version {rollouts.undo(*caller, gee).version} of {gee} is undone."
    check_choice("action", action, ["acknowledge"])
    by = attention.acknowledge(*caller, need.id).acknowledged_by
    return f"Acknowledged by {by}. It comes back if it happens again, or is still so in a week."


def by_kind(needs: list[Need]) -> dict[str, list[Need]]:
    return {kind: list(alike) for kind, alike in groupby(needs, lambda need: need.kind)}
