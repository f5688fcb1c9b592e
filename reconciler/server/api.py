"""The HTTP API. Each route answers with what the command of the same name prints with `-o json`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer
from starlette.responses import Response

from reconciler.diagnostics import GeeError
from reconciler.operations import (
    activations,
    approvals,
    attention,
    audit,
    decisions,
    identity,
    inspection,
    listing,
    memories,
    messages,
    objectives,
    outcomes,
    pauses,
    questions,
    rollouts,
    runs,
    status,
    usage,
)
from reconciler.operations.arguments import check_choice
from reconciler.operations.reconcile import history
from reconciler.operations.results import View
from reconciler.operations.testing import reports
from reconciler.report.outcomes import outcomes_csv
from reconciler.report.usage import usage_csv
from reconciler.server.answers import json_response
from reconciler.server.context import API
from reconciler.server.routing import MOST_ROWS, OperationCall, Route
from reconciler.server.streams import resumed_after, stream


def _rows(operation: Callable[..., Sequence[View]], call: OperationCall) -> Response:
    """All that match, or an error: never a part that looks like the whole."""
    limit: dict[str, Any] = {"tail": MOST_ROWS + 1} if "since" in call.arguments else {}
    rows = operation(*call.caller, **limit | call.arguments)
    if len(rows) > MOST_ROWS:
        raise GeeError(f"over {MOST_ROWS:,} rows match", "give a later `since`, a `gee` or a `tail`")
    return json_response(rows)


def _activations(call: OperationCall) -> Response:
    return _rows(activations.list_activations, call)


def _logs(call: OperationCall, follow: bool = False) -> Response:
    """With `follow`, server-sent events, which resume at `Last-Event-ID`."""
    if not follow:
        return _rows(audit.logs, call)
    cursor = audit.LogCursor(call.caller.scope, **call.arguments, after=resumed_after(call.request))
    return stream(call.request, cursor, audit.LogEntry.as_json)


def _usage(call: OperationCall, output: str = "json") -> Response:
    """`by` is gee, team, endeavor, model or day. `output` may be csv."""
    check_choice("output", output, ("json", "csv"))
    spent = usage.usage(*call.caller, **call.arguments)
    if output == "json":
        return json_response(spent)
    return usage_download(spent)


def usage_download(spent: usage.Usage) -> Response:
    first = spent.since.astimezone(ZoneInfo(spent.timezone))
    name = f"usage-by-{spent.by}-from-{first:%Y-%m-%d}.csv"
    download = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(usage_csv(spent), media_type="text/csv", headers=download)


def _outcomes(call: OperationCall, output: str = "json") -> Response:
    """`by` is gee, team, version, model or repo. `output` may be csv."""
    check_choice("output", output, ("json", "csv"))
    found = outcomes.list_outcomes(*call.caller, **call.arguments)
    if output == "json":
        return json_response(found)
    download = {"content-disposition": f'attachment; filename="outcomes-by-{found.by}.csv"'}
    return Response(outcomes_csv(found), media_type="text/csv", headers=download)


_get, _post = partial(Route, "GET"), partial(Route, "POST")

ROUTES = (
    _get("/status", status.fleet_status),
    _get("/attention", attention.list_needs, {"everything": "all"}),
    _post("/attention/{id}/acknowledge", attention.acknowledge, {"need": "id"}),
    _get("/daemons", status.list_daemons),
    _get("/activations", activations.list_activations, respond=_activations),
    _get("/activations/{id}", activations.transcript, {"activation": "id"}),
    _get("/activations/{id}/recording", activations.recording, {"activation": "id"}),
    _post("/activations/{id}/forget", memories.forget_activation, {"activation": "id"}),
    _post("/activations/{id}/rate", outcomes.rate, {"activation": "id"}),
    _get("/outcomes", outcomes.list_outcomes, respond=_outcomes, other_media=["text/csv"]),
    _get("/tests", reports.list_reports),
    _get("/tests/{id}", reports.read_report, {"report": "id"}),
    _get("/rollouts", rollouts.rollout_status),
    _post("/rollouts/{gee}/promote", rollouts.promote),
    _post("/rollouts/{gee}/undo", rollouts.undo),
    _get("/logs", audit.logs, respond=_logs, other_media=["text/event-stream"]),
    _get("/usage", usage.usage, {"name": "gee"}, respond=_usage, other_media=["text/csv"]),
    _get("/approvals", approvals.list_approvals, {"everything": "all"}),
    _get("/approvals/{id}", approvals.get, {"approval": "id"}),
    _post("/approvals/{id}/approve", decisions.approve, {"approval": "id", "everything": "all"}),
    _post("/approvals/{id}/deny", decisions.deny, {"approval": "id"}),
    _post("/approvals/{id}/answer", decisions.answer, {"approval": "id"}),
    _post("/run/{gee}", runs.request_run, status=202),
    _post("/cancel/{gee}", runs.cancel),
    _post("/pause/{gee}", pauses.pause, without=["everyone", "team"], no_body=True),
    _post("/resume/{gee}", pauses.resume, without=["everyone", "team"]),
    _post("/pause", pauses.pause, {"everyone": "all"}, without=["gee"], no_body=True),
    _post("/resume", pauses.resume, {"everyone": "all"}, without=["gee"], no_body=True),
    _get("/objectives", objectives.list_objectives),
    _post("/objectives", objectives.create),
    _get("/objectives/{id}", objectives.get, {"name": "id"}),
    _post("/objectives/{id}", objectives.update, {"name": "id"}),
    _post("/objectives/{id}/log", objectives.add_note, {"name": "id", "text": "note"}),
    _get("/comms", messages.list_messages),
    _post("/comms", messages.send),
    _get("/memory", memories.list_memories),
    _post("/memory", memories.add),
    _post("/memory/{memory}/keep", memories.keep),
    _post("/memory/{memory}/forget", memories.forget),
    _get("/identity/{gee}", identity.show),
    _get("/get/{kind}", listing.get, {"labels": "selector"}),
    _get("/explain/{gee}", questions.explain),
    _get("/can-i/{gee}", questions.can_i),
    _get("/who-can/{tool}", questions.who_can),
    _get("/graph", inspection.graph),
    _get("/history", history.history, without=["revision"]),
    _get("/history/{revision}", history.history),
)

# The scheme only describes the token for OpenAPI. The guard is what checks it.
router = APIRouter(prefix=API, dependencies=[Depends(HTTPBearer(auto_error=False))])
for route in ROUTES:
    route.add_to(router)
