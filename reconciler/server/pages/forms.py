"""Forms that become pull requests. Each is sent twice: to see what it would do, and then to propose it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import TypeAdapter, ValidationError
from starlette.responses import Response

from reconciler.authoring.form_changes import Clash
from reconciler.authoring.form_fields import SECTIONS, Kind, Mistakes, as_answers, default_values
from reconciler.authoring.forms import Form, review_stamp
from reconciler.diagnostics import Diagnostic, GeeError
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
    form = Form.open(*caller, kind, name)
    seen = _seen(answers.get("seen"), form.present())
    values = {field: answers.get(field, value) for field, value in ({"name": ""} | seen).items()}
    check_names("field", answers, [*values, "csrf", "seen", "confirmed", "back"])
    sent, status = request.method == "POST" and "back" not in answers, 200
    faults: Mapping[str, Diagnostic] = {}
    try:
        form.check_can_propose()
        if sent:
            return _proposal(request, form, values, seen, answers.get("confirmed", ""))
    except GeeError as error:
        refusal = Refusal.of(error)
        status = refusal.status if sent else 200
        whole = {"": Diagnostic(refusal.message, refusal.remedy)}
        faults = error.by_field if isinstance(error, Mistakes) else whole
        if isinstance(error, Clash):
            seen, values = dict(error.seen), {**values, **error.answers}
    response = page(
        request,
        "form.html",
        kind=kind,
        name=name,
        sections=SECTIONS[kind],
        values=values,
        seen=json.dumps(seen),
        defaults=as_answers(default_values(kind)) if kind == "Gee" and not name else {},
        faults=faults,
        notes=form.notes(),
        suggestions=form.suggestions(),
        replicas=form.replicas(),
    )
    response.status_code = status
    return response


def _seen(carried: str | None, present: dict[str, str]) -> dict[str, str]:
    """What the form held when it was opened. One that does not say is taken to mean the present."""
    if carried is None:
        return present
    with suppress(ValidationError):
        seen = TypeAdapter(dict[str, str]).validate_json(carried)
        if seen.keys() == present.keys():
            return seen
    raise GeeError("this form is not as the console sent it", "open it again")


def _proposal(
    request: Request, form: Form, values: dict[str, str], seen: dict[str, str], confirmed: str
) -> Response:
    proposed = form.submit(values, seen, confirmed)
    authority = proposed.edit.plan.authority
    return page(
        request,
        "proposal.html",
        proposed=proposed,
        stamp=review_stamp(proposed.edit),
        warnings=[*map(_without_a_shell, proposed.edit.warnings), *proposed.findings],
        gains=[Gain(*group) for group in authority.in_groups()],
        spends=[change for change in authority.gees if change.spend_before != change.spend_after],
        changes=_shown_edit(proposed.edit, form.scope.is_whole),
        moved=bool(confirmed) and not proposed.pull_request,
        values=values | {"seen": json.dumps(seen)},
    )


def _without_a_shell(warning: Diagnostic) -> Diagnostic:
    """The review's own part on authority says what that command would."""
    return warning._replace(remedy="") if warning.remedy.startswith("`gee explain") else warning


def _shown_edit(edit: Edit, may_see_files: bool) -> list[str]:
    """Even a changed line of a file may be about other people's Gees."""
    if may_see_files:
        return [file.diff() for file in edit.files]
    own = (change for change in edit.plan.changes if change.key.kind in ("Gee", "Objective"))
    shown = ((change, [line for field in change.fields for line in field_lines(field)]) for change in own)
    return ["\n".join([f"{change.action} {change.key}", *map(unstyled, lines)]) for change, lines in shown]
