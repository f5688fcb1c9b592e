"""The first page, and the page of spend."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.operations import activations, attention, pauses, status, usage
from reconciler.operations.access import find_scope
from reconciler.operations.budgets import MONTH_GROUPINGS, MOST_DAYS, Budget, month_spend, spend_summary
from reconciler.operations.results import Page
from reconciler.operations.sync.health import sync_status
from reconciler.report.pauses import pause_sentences
from reconciler.server.answers import done, page
from reconciler.server.api import usage_download
from reconciler.server.confirmations import NO_DAEMON, has_daemon
from reconciler.server.context import Caller, CurrentCaller, PageNumber, Typed
from reconciler.server.pages.attention import by_kind
from reconciler.server.pictures import chart

router = APIRouter()


@router.get("/")
def overview(request: Request, caller: CurrentCaller) -> Response:
    scope, operating = caller.scope, find_scope(*caller, "operator")
    needs, (days, budgets) = attention.list_needs(*caller, everything=True), spend_summary(scope, 14, 6)
    fleet_is_paused = pauses.is_group_paused(scope)
    return page(
        request,
        "overview.html",
        needs=by_kind([need for need in needs if not need.acknowledged_by]),
        acknowledged=sum(bool(need.acknowledged_by) for need in needs),
        paused=len(status.under_way(scope)["paused"]),
        tally=activations.tally(scope, "24h"),
        latest=activations.page_of_activations(scope, size=8).items,
        budgets=budgets,
        chart=chart(days, _fleet_cap(caller, budgets)),
        sync=sync_status(scope),
        daemons=status.daemons(scope),
        revision=caller.home.fleet().revision,
        fleet_is_paused=fleet_is_paused,
        pause_stamp=pauses.pause_stamp(scope, None),
        may_pause_all=operating is not None and operating.is_whole,
    )


@router.get("/frame")
def frame(request: Request) -> Response:
    """What every page has around it."""
    return page(request, "frame.html")


def _fleet_cap(caller: Caller, budgets: list[Budget]) -> float | None:
    """It means little beside the spend of only some Gees."""
    return budgets[0].cap_usd if caller.scope.is_whole else None


@router.post("/pause")
def pause_all(request: Request, caller: CurrentCaller) -> Response:
    pauses.pause(*caller, everyone=True)
    return done(request, "Every Gee is paused. Activations that are running go on.", "/")


@router.post("/resume")
def resume_all(request: Request, caller: CurrentCaller, seen: Typed = "") -> Response:
    change = pauses.resume_as_seen(caller.scope, seen, everyone=True)
    said = [*pause_sentences(change, everyone=True)]
    return done(request, " ".join(said if has_daemon(caller.scope) else [*said, NO_DAEMON]), "/")


@router.get("/spend")
def spend(request: Request, caller: CurrentCaller, by: str = "", p: PageNumber = 1) -> Response:
    days, budgets = spend_summary(caller.scope, MOST_DAYS, 20)
    month = month_spend(caller.scope, by or "gee")
    return page(
        request,
        "spend.html",
        budgets=budgets,
        chart=chart(days, _fleet_cap(caller, budgets)),
        groupings=usage.GROUPINGS,
        month=month,
        rows=Page.of(month.rows, p, 20),
        by=by or "gee",
        month_groupings=MONTH_GROUPINGS,
        is_whole=caller.scope.is_whole,
    )


@router.get("/spend/download")
def download_spend(caller: CurrentCaller, month: str = "", by: str = "gee") -> Response:
    return usage_download(usage.usage(*caller, month=month, by=by))
