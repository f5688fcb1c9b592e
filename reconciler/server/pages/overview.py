"""The first page, and the page of spend."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.operations import activations, approvals, directory, objectives, pauses, status, usage
from reconciler.operations.access import find_scope
from reconciler.operations.budgets import MOST_DAYS, Budget, spend_summary
from reconciler.operations.sync.health import sync_status
from reconciler.report.pauses import pause_sentences
from reconciler.server.answers import done, page
from reconciler.server.context import Caller, CurrentCaller
from reconciler.server.pictures import chart

router = APIRouter()
_MOST_OF_A_KIND = 5
_TROUBLE = ("problem", "held", "failing", "limited")


@router.get("/")
def overview(request: Request, caller: CurrentCaller) -> Response:
    concerns, (days, budgets) = status.concerns(caller.scope), spend_summary(caller.scope, 14, 6)
    troubled = list(dict.fromkeys(name for kind in _TROUBLE for name in sorted(concerns[kind])))
    # The records only say where to look: a Gee may have recovered since.
    gees = directory.summaries(caller.scope, troubled[: 2 * _MOST_OF_A_KIND])
    gees = [gee for gee in gees if gee.status.problems or gee.status.state in ("held", "backoff", "limited")]
    operating = find_scope(*caller, "operator")
    return page(
        request,
        "overview.html",
        most=_MOST_OF_A_KIND,
        approvals=approvals.list_approvals(*caller),
        troubled=gees[:_MOST_OF_A_KIND],
        more_trouble=[kind for kind in _TROUBLE if concerns[kind]] if len(troubled) > _MOST_OF_A_KIND else [],
        concerns=concerns,
        blocked=objectives.search(caller.scope, status="blocked", size=_MOST_OF_A_KIND),
        pulls=activations.open_pull_requests(caller.scope),
        tally=activations.tally(caller.scope, "24h"),
        latest=activations.page_of_activations(caller.scope, size=8).items,
        budgets=budgets,
        chart=chart(days, _fleet_cap(caller, budgets)),
        sync=sync_status(caller.scope),
        daemons=status.daemons(caller.scope),
        revision=caller.home.fleet().revision,
        fleet_is_paused=pauses.is_group_paused(caller.scope),
        may_pause_all=operating is not None and operating.is_whole,
    )


def _fleet_cap(caller: Caller, budgets: list[Budget]) -> float | None:
    """It means little beside the spend of only some Gees."""
    return budgets[0].cap_usd if caller.scope.is_whole else None


@router.post("/pause")
def pause_all(request: Request, caller: CurrentCaller) -> Response:
    pauses.pause(*caller, everyone=True)
    return done(request, "Every Gee is paused. Activations that are running go on.", "/")


@router.post("/resume")
def resume_all(request: Request, caller: CurrentCaller) -> Response:
    change = pauses.resume(*caller, everyone=True)
    return done(request, " ".join(pause_sentences(change, everyone=True)), "/")


@router.get("/spend")
def spend(request: Request, caller: CurrentCaller) -> Response:
    days, budgets = spend_summary(caller.scope, MOST_DAYS, 20)
    return page(
        request,
        "spend.html",
        budgets=budgets,
        chart=chart(days, _fleet_cap(caller, budgets)),
        groupings=usage.GROUPINGS,
    )
