"""Rollouts, the reports of tests, and how a Gee's authority came to be."""

from typing import Annotated

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from reconciler.operations import authority_history, rollouts
from reconciler.operations.access import find_scope
from reconciler.operations.arguments import gees_named
from reconciler.resources.tools import OUR_TOOLS
from reconciler.server.answers import done, page
from reconciler.server.context import CurrentCaller, PageNumber, Typed
from reconciler.server.pages.fleet import gee_heading

router = APIRouter()
Version = Annotated[int, Form()]
"""The one that the page showed. The operation refuses 0, so a form must give one."""


@router.get("/rollouts")
def list_rollouts(request: Request, caller: CurrentCaller, p: PageNumber = 1) -> Response:
    return page(request, "rollouts.html", found=rollouts.page_of_rollouts(caller.scope, p))


@router.get("/rollouts/{gee}")
def rollout(request: Request, caller: CurrentCaller, gee: str) -> Response:
    (status,) = rollouts.rollout_status(*caller, gee)
    replicas = [replica.name for replica in gees_named(caller.home.fleet(), status.gee)]
    operating = find_scope(*caller, "operator")
    may_decide = operating is not None and all(map(operating.has, replicas))
    return page(request, "rollout.html", rollout=status, first_replica=replicas[0], may_decide=may_decide)


@router.post("/rollouts/{gee}/promote")
def promote(
    request: Request, caller: CurrentCaller, gee: str, version: Version = 0, state: Typed = ""
) -> Response:
    status = rollouts.promote(*caller, gee, version, state)
    return done(request, f"Version {status.version} gets all new work.", f"/rollouts/{status.gee}")


@router.post("/rollouts/{gee}/undo")
def undo(
    request: Request, caller: CurrentCaller, gee: str, version: Version = 0, state: Typed = ""
) -> Response:
    status = rollouts.undo(*caller, gee, version, state)
    said = f"Version {status.version} is undone. Version {status.previous} gets all new work."
    return done(request, said, f"/rollouts/{status.gee}")


@router.get("/gees/{name}/history")
def gee_history(request: Request, caller: CurrentCaller, name: str, tool: str = "") -> Response:
    return page(
        request,
        "gee_history.html",
        **gee_heading(caller, name),
        changes=authority_history.changes_to(caller.scope, name, tool.strip()),
        tools=sorted(OUR_TOOLS),
    )
