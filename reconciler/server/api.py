"""The HTTP API. Each route answers with what the command of the same name prints with `-o json`."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict
from starlette.responses import Response

from reconciler.diagnostics import GeeError
from reconciler.operations import (
    activations,
    approvals,
    audit,
    identity,
    memories,
    messages,
    objectives,
    pauses,
    runs,
    status,
    usage,
)
from reconciler.operations.access import scope_of
from reconciler.operations.arguments import check_choice
from reconciler.operations.inspection import visible_fleet, visible_structure
from reconciler.operations.reconcile import history
from reconciler.operations.sync.health import sync_status
from reconciler.operations.views import LogEntry, View
from reconciler.report.access import access_json, answer_json
from reconciler.report.explanation import explanation_json
from reconciler.report.listing import entries, entry_json
from reconciler.report.usage import usage_csv
from reconciler.resolve.access import check_tool, holders, question
from reconciler.resources.kinds import kind_named
from reconciler.resources.labels import label_filter
from reconciler.server.answers import json_response
from reconciler.server.context import API, Asker
from reconciler.server.streams import resumed_after, stream

# The scheme only describes the token for OpenAPI. The guard is what checks it.
router = APIRouter(prefix=API, dependencies=[Depends(HTTPBearer(auto_error=False))])
# An answer is held in memory whole, so it has a limit that a command does not.
MOST_ROWS = 10_000
Tail = Annotated[int, Query(ge=1, le=MOST_ROWS, description="Only the last so many.")]
Time = Annotated[str | None, Query(description="A span such as 12h or 7d, or a time in UTC.")]
At = Annotated[str | None, Query(description="Answer as of this revision or time.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Approving(Body):
    all: bool = False


class Denying(Body):
    reason: str = ""


class Running(Body):
    message: str = ""


class NewObjective(Body):
    title: str
    description: str = ""
    priority: str = "medium"
    assign: tuple[str, ...] = ()
    claim: str = "all"


class ObjectiveChange(Body):
    status: str | None = None
    priority: str | None = None
    assign: tuple[str, ...] = ()


class NewNote(Body):
    note: str


class NewMessage(Body):
    text: str
    to: str = ""
    type: str = "message"


@router.get("/status")
def get_status(caller: Asker, gee: str | None = None) -> Response:
    """Each Gee's state and its reason, next run, last result and spend."""
    return json_response(status.fleet_status(*caller, gee))


@router.get("/daemons")
def get_daemons(caller: Asker) -> Response:
    """The `hosts` and the `sync` of `gee daemon status`."""
    return json_response({"hosts": status.daemons(*caller), "sync": sync_status(*caller)})


@router.get("/activations")
def get_activations(
    caller: Asker,
    gee: str | None = None,
    since: Time = None,
    status: str | None = None,
    tail: Tail | None = None,
) -> Response:
    """What has run, oldest first."""
    most = _most(tail, since)
    return json_response(
        _whole(activations.list_activations(*caller, gee, since=since, status=status, tail=most))
    )


@router.get("/activations/{id}")
def get_activation(caller: Asker, id: str) -> Response:
    """As `gee show`: one activation, with its events."""
    return json_response(activations.transcript(*caller, id))


@router.get("/logs")
def get_logs(
    request: Request,
    caller: Asker,
    gee: str | None = None,
    since: Time = None,
    tail: Tail | None = None,
    activation: str | None = None,
    follow: bool = False,
) -> Response:
    """The audit trail. With `follow`, server-sent events, which resume at `Last-Event-ID`."""
    if follow:
        after = resumed_after(request)
        cursor = audit.LogCursor(*caller, gee, since=since, tail=tail, activation=activation, after=after)
        return stream(request, cursor, LogEntry.as_json)
    return json_response(
        _whole(audit.logs(*caller, gee, since=since, tail=_most(tail, since), activation=activation))
    )


def _most(tail: int | None, since: str | None) -> int | None:
    return tail or (MOST_ROWS + 1 if since else None)


def _whole(rows: Sequence[View]) -> Sequence[View]:
    if len(rows) > MOST_ROWS:
        raise GeeError(f"over {MOST_ROWS:,} rows match", "give a later `since`, a `gee` or a `tail`")
    return rows


@router.get("/usage")
def get_usage(
    caller: Asker,
    gee: str | None = None,
    by: str = "gee",
    since: Time = None,
    until: Time = None,
    month: str | None = None,
    output: str = "json",
) -> Response:
    """Spend by gee, team, endeavor, model or day. `month` is YYYY-MM, or empty. `output` may be csv."""
    check_choice("output", output, ("json", "csv"))
    spent = usage.usage(*caller, gee, since=since, until=until, month=month, by=by)
    if output == "json":
        return json_response(spent)
    download = {"content-disposition": f'attachment; filename="usage-by-{by}.csv"'}
    return Response(usage_csv(spent), media_type="text/csv", headers=download)


@router.get("/approvals")
def get_approvals(caller: Asker, all: bool = False) -> Response:
    """The calls that wait, each with its exact command or diff."""
    return json_response(approvals.list_approvals(*caller, everything=all))


@router.get("/approvals/{id}")
def get_approval(caller: Asker, id: str) -> Response:
    return json_response(approvals.get(*caller, id))


@router.post("/approvals/{id}/approve")
def approve(caller: Asker, id: str, body: Approving | None = None) -> Response:
    """It records the decision, as with `--no-resume`. A daemon carries it out. Role: approver."""
    return json_response(approvals.approve(*caller, id, everything=bool(body and body.all)))


@router.post("/approvals/{id}/deny")
def deny(caller: Asker, id: str, body: Denying | None = None) -> Response:
    """Role: approver."""
    return json_response(approvals.deny(*caller, id, body.reason if body else ""))


@router.post("/run/{gee}", status_code=202)
def run(caller: Asker, gee: str, body: Running | None = None) -> Response:
    """It asks a daemon for one activation, and does not wait for it. Role: operator."""
    return json_response(runs.request_run(*caller, gee, body.message if body else ""), 202)


@router.post("/cancel/{gee}")
def cancel(caller: Asker, gee: str) -> Response:
    """Role: operator."""
    return json_response(runs.cancel(*caller, gee))


@router.post("/pause/{gee}")
def pause(caller: Asker, gee: str) -> Response:
    """Role: operator."""
    return json_response(pauses.pause(*caller, gee))


@router.post("/resume/{gee}")
def resume(caller: Asker, gee: str) -> Response:
    """Role: operator."""
    return json_response(pauses.resume(*caller, gee))


@router.post("/pause")
def pause_all(caller: Asker, all: bool = False) -> Response:
    """It needs `all=true`. Role: operator of every Gee."""
    return json_response(pauses.pause(*caller, everyone=all))


@router.post("/resume")
def resume_all(caller: Asker, all: bool = False) -> Response:
    """It needs `all=true`. Role: operator of every Gee."""
    return json_response(pauses.resume(*caller, everyone=all))


@router.get("/objectives")
def get_objectives(caller: Asker) -> Response:
    """As `gee objective list`."""
    return json_response(objectives.list_objectives(*caller))


@router.post("/objectives")
def create_objective(caller: Asker, body: NewObjective) -> Response:
    """As `gee objective create`. Role: operator of each assignee."""
    return json_response(objectives.create(*caller, **body.model_dump()))


@router.get("/objectives/{id}")
def get_objective(caller: Asker, id: str) -> Response:
    return json_response(objectives.get(*caller, id))


@router.post("/objectives/{id}")
def update_objective(caller: Asker, id: str, body: ObjectiveChange) -> Response:
    """As `gee objective update`. Role: operator of each assignee."""
    return json_response(objectives.update(*caller, id, **body.model_dump()))


@router.post("/objectives/{id}/log")
def log_objective(caller: Asker, id: str, body: NewNote) -> Response:
    """As `gee objective log`. Role: operator of each assignee."""
    return json_response(objectives.add_note(*caller, id, body.note))


@router.get("/comms")
def get_messages(caller: Asker, gee: str | None = None, tail: Tail = 50) -> Response:
    """As `gee comms list`."""
    return json_response(messages.list_messages(*caller, gee, tail=tail))


@router.post("/comms")
def send_message(caller: Asker, body: NewMessage) -> Response:
    """As `gee comms send`. Role: operator of each recipient."""
    return json_response(messages.send(*caller, **body.model_dump()))


@router.get("/memory")
def get_memories(caller: Asker, gee: str | None = None, tail: Tail = 50, held: bool = False) -> Response:
    """As `gee memory list`."""
    return json_response(memories.list_memories(*caller, gee, tail=tail, held=held))


@router.post("/memory/{memory}/keep")
def keep_memory(caller: Asker, memory: int) -> Response:
    """Role: operator."""
    return json_response(memories.keep(*caller, memory))


@router.post("/memory/{memory}/forget")
def forget_memory(caller: Asker, memory: int) -> Response:
    """Role: operator."""
    return json_response(memories.forget(*caller, memory))


@router.get("/activations/{id}/recording")
def get_recording(caller: Asker, id: str) -> Response:
    """As `gee show --recording`."""
    return json_response(activations.recording(*caller, id))


@router.post("/activations/{id}/forget")
def forget_memories(caller: Asker, id: str) -> Response:
    """As `gee memory forget --activation`. Role: operator."""
    return json_response(memories.forget_activation(*caller, id))


@router.get("/identity/{gee}")
def get_identity(caller: Asker, gee: str, at: int | None = None) -> Response:
    """As `gee identity show`."""
    return json_response(identity.show(*caller, gee, at=at))


@router.get("/get/{kind}")
def get(caller: Asker, kind: str, name: str | None = None, selector: str = "") -> Response:
    """Applied resources. Any kind but Gees needs a role over every Gee, since it can name them all."""
    if (named := kind_named(kind)) != "Gee":
        scope_of(*caller).check_whole("reading that kind")
    fleet, wanted = visible_fleet(*caller), label_filter([selector] if selector else [])
    found = (one for one in entries(fleet, named, name) if wanted(one.resource.metadata.labels))
    return json_response([entry_json(fleet, one) for one in found])


@router.get("/explain/{gee}")
def explain(caller: Asker, gee: str, at: At = None) -> Response:
    """Each effective value of a Gee, and what set it."""
    fleet = visible_fleet(*caller, at)
    return json_response(explanation_json(fleet, fleet.gee(gee)))


@router.get("/can-i/{gee}")
def can_i(
    caller: Asker,
    gee: str,
    tool: str | None = None,
    call: str | None = None,
    host: str | None = None,
    at: At = None,
) -> Response:
    """Whether it may use a tool, make a call or reach a host. A "no" is a 200 too."""
    fleet = visible_fleet(*caller, at)
    asked = question(fleet, gee, tool, call, host)
    if tool is not None:
        check_tool(fleet, tool)
    return json_response(answer_json(fleet, asked))


@router.get("/who-can/{tool}")
def who_can(caller: Asker, tool: str, at: At = None) -> Response:
    fleet = visible_fleet(*caller, at)
    check_tool(fleet, tool)
    return json_response([access_json(one) for one in holders(fleet, tool)])


@router.get("/graph")
def graph(caller: Asker) -> Response:
    return json_response(visible_structure(*caller).as_json())


@router.get("/history")
def get_history(caller: Asker) -> Response:
    return json_response([history.revision(*caller, one.id) for one in history.revisions(*caller)])


@router.get("/history/{revision}")
def get_revision(caller: Asker, revision: int) -> Response:
    return json_response([history.revision(*caller, revision)])
