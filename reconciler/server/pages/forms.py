"""Forms that become pull requests. Each is sent twice: to see what it would do, and then to propose it."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from starlette.responses import Response

from reconciler.authoring.forms import SECTIONS, Form, Kind
from reconciler.diagnostics import GeeError
from reconciler.editing.edit import Edit
from reconciler.operations.reconcile.history import Gain
from reconciler.report.fields import field_lines
from reconciler.report.lines import unstyled
from reconciler.server.answers import Refusal, page
from reconciler.server.context import Caller, CurrentCaller
from reconciler.server.parameters import check_form, check_names
from reconciler.text import prose

router = APIRouter()


async def _answers(request: Request) -> dict[str, str]:
    await check_form(request, await request.form())  # `_form` knows which fields there are.
    return {name: prose(value) for name, value in (await request.form()).items() if isinstance(value, str)}


Answers = Annotated[dict[str, str], Depends(_answers)]


@router.api_route("/new/gee", methods=["GET", "POST"])
def new_gee(request: Request, caller: CurrentCaller, answers: Answers) -> Response:
    return _form(request, caller, "Gee", None, answers)


@router.api_route("/gees/{name}/edit", methods=["GET", "POST"])
def edit_gee(request: Request, caller: CurrentCaller, name: str, answers: Answers) -> Response:
    return _form(request, caller, "Gee", name, answers)


@router.api_route("/new/objective", methods=["GET", "POST"])
def new_objective(request: Request, caller: CurrentCaller, answers: Answers) -> Response:
    return _form(request, caller, "Objective", None, answers)


@router.api_route("/objectives/{id}/edit", methods=["GET", "POST"])
def edit_objective(request: Request, caller: CurrentCaller, id: str, answers: Answers) -> Response:
    return _form(request, caller, "Objective", id, answers)


def _form(
    request: Request, caller: Caller, kind: Kind, name: str | None, answers: dict[str, str]
) -> Response:
    form, refusal = Form.open(*caller, kind, name), None
    values = {field: answers.get(field, value) for field, value in ({"name": ""} | form.present()).items()}
    check_names("field", answers, [*values, "csrf", "confirmed", "back"])
    sent = request.method == "POST" and "back" not in answers
    try:
        form.check_can_propose()
        if sent:
            return _proposal(request, form, values, answers.get("confirmed", ""))
    except GeeError as error:
        refusal = Refusal.of(error)
    about = {"kind": kind, "name": name, "values": values, "held": form.held_back()}
    response = page(request, "form.html", sections=SECTIONS[kind], refusal=refusal, **about)
    response.status_code = refusal.status if refusal and sent else 200
    return response


def _proposal(request: Request, form: Form, values: dict[str, str], confirmed: str) -> Response:
    proposed = form.submit(values, confirmed)
    authority = proposed.edit.plan.authority
    return page(
        request,
        "proposal.html",
        proposed=proposed,
        gains=[Gain(*group) for group in authority.in_groups()],
        spends=[change for change in authority.gees if change.spend_before != change.spend_after],
        changes=_shown_edit(proposed.edit, form.scope.is_whole),
        moved=bool(confirmed) and not proposed.pull_request,
        values=values,
    )


def _shown_edit(edit: Edit, may_see_files: bool) -> list[str]:
    """Even a changed line of a file may be about other people's Gees."""
    if may_see_files:
        return [file.diff() for file in edit.files]
    own = (change for change in edit.plan.changes if change.key.kind in ("Gee", "Objective"))
    shown = ((change, [line for field in change.fields for line in field_lines(field)]) for change in own)
    return ["\n".join([f"{change.action} {change.key}", *map(unstyled, lines)]) for change, lines in shown]
