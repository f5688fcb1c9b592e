"""Outcomes of the fleet and of one Gee, and rating an activation."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.operations import directory, outcome_trends, outcomes
from reconciler.operations.access import Scope
from reconciler.operations.arguments import check_choice, gees_named
from reconciler.resources.kinds import Key
from reconciler.server.answers import done, page
from reconciler.server.context import CurrentCaller, PageNumber, Typed
from reconciler.server.pages.fleet import gee_heading
from reconciler.server.pictures import trend_chart

router = APIRouter()
_MOST_VERSIONS = 20


def _over_time(scope: Scope, per: str, gee: str | None, rejections_page: int) -> dict[str, Any]:
    trend = outcome_trends.trend(scope, per, gee)
    return {
        "trend": trend,
        "chart": trend_chart(trend),
        "spans": outcome_trends.SPANS,
        "rejections": outcome_trends.rejections(scope, trend.since, gee, rejections_page),
    }


@router.get("/outcomes")
def fleet_outcomes(
    request: Request,
    caller: CurrentCaller,
    per: str = "week",
    team: str = "",
    p: PageNumber = 1,
    r: PageNumber = 1,
) -> Response:
    scope = caller.scope
    teams = directory.group_names(scope, "Team")
    if team:
        check_choice("team", team, teams)
        scope = outcome_trends.of_team(scope, team)
    shown = _over_time(scope, per, None, r)
    gees = outcome_trends.by_gee(scope, shown["trend"].since, p)
    links = {row.name: name for row in gees.items if (name := _with_a_page(scope, row.name))}
    return page(request, "outcomes.html", **shown, teams=teams, gees=gees, links=links)


def _with_a_page(scope: Scope, declared: str) -> str | None:
    """The Gee, or its first replica. One that was removed has none."""
    stored = scope.home.fleet().stored
    names = (name for name in (declared, f"{declared}-1") if scope.has(name) and stored.has(Key("Gee", name)))
    return next(names, None)


@router.get("/gees/{name}/outcomes")
def gee_outcomes(
    request: Request, caller: CurrentCaller, name: str, per: str = "week", r: PageNumber = 1
) -> Response:
    scope = caller.scope
    declared = scope.gee(name).spec.declared_as
    sees_all = all(scope.has(replica.name) for replica in gees_named(scope.home.fleet(), declared))
    counted = declared if sees_all else name
    versions = outcomes.list_outcomes(*caller, counted, by="version").rows[::-1][:_MOST_VERSIONS]
    return page(
        request,
        "gee_outcomes.html",
        **gee_heading(caller, name),
        **_over_time(scope, per, counted, r),
        counted=counted,
        versions=versions,
        has_rollout=sees_all,
    )


@router.post("/activations/{id}/rate")
def rate(
    request: Request, caller: CurrentCaller, id: str, rating: Typed = "", note: Typed = "", seen: Typed = ""
) -> Response:
    rated = outcomes.rate_as_seen(caller.scope, seen, id, rating, note=note)
    return done(request, f"It now counts as {rated.outcome}.", f"/activations/{id}")
