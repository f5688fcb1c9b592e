"""The reports of `gee test`."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from reconciler.operations.testing import reports
from reconciler.operations.testing.results import WORDING
from reconciler.server.answers import page
from reconciler.server.context import CurrentCaller

router = APIRouter()


@router.get("/tests")
def list_reports(request: Request, caller: CurrentCaller) -> Response:
    return page(request, "test_reports.html", reports=reports.list_reports(*caller, tail=25))


@router.get("/tests/{id}")
def report(request: Request, caller: CurrentCaller, id: str) -> Response:
    return page(
        request, "test_report.html", report=reports.read_report(*caller, id), what_is_compared=WORDING
    )
