"""Making a route of an operation, whose declaration gives its parameters, description, role and schema."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import Parameter
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, get_args

from fastapi import APIRouter, Query, Request
from pydantic import AfterValidator, ConfigDict, create_model
from starlette.responses import Response

from reconciler.operations.arguments import Since
from reconciler.operations.declaration import Operation
from reconciler.operations.inspection import At
from reconciler.server.answers import json_response
from reconciler.server.context import Caller, CurrentCaller
from reconciler.server.schemas import ERRORS, json_type

# An answer is held in memory whole, so it has a limit that a command does not.
MOST_ROWS = 10_000
_TAIL = Query(ge=1, le=MOST_ROWS, description="Only the last so many.")
_QUERY_TYPES: dict[Any, Any] = {
    Since: Annotated[str | None, Query(description="A span such as 12h or 7d, or a time in UTC.")],
    At: Annotated[str | None, Query(description="Answer as of this revision or time.")],
    Sequence[str]: Annotated[
        str | None, AfterValidator(lambda text: text.split(",")), Query(description="With commas between.")
    ],
}


class OperationCall(NamedTuple):
    """A request, read as the arguments of its operation."""

    request: Request
    caller: Caller
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Route:
    """A parameter goes in the path if that names it; else in the query of a GET, or the body of a POST."""

    method: Literal["GET", "POST"]
    path: str
    operation: Operation[..., Any]
    names: Mapping[str, str] = field(default_factory=dict)
    """What the route calls a parameter, where that differs."""
    without: Collection[str] = ()
    """Parameters that only another route of the operation takes."""
    no_body: bool = False
    status: int = 200
    respond: Callable[..., Response] | None = None
    """For an answer that is not just the result. It takes an `OperationCall`, then any query parameters."""
    other_media: Collection[str] = ()

    def add_to(self, router: APIRouter) -> None:
        operation = self.operation
        if operation.role == "host":
            raise TypeError(f"{operation.name} is only for the host, so it can have no route")
        own_names = {self.names.get(name, name): name for name in operation.parameters}
        extras = list(inspect.signature(self.respond).parameters.values())[1:] if self.respond else []

        def endpoint(request: Request, caller: Caller, body: Any = None, **given: Any) -> Response:
            options = {extra.name: given.pop(extra.name) for extra in extras}
            given |= dict(body or {})
            arguments = {own_names[name]: value for name, value in given.items() if value is not None}
            if self.respond:
                return self.respond(OperationCall(request, caller, arguments), **options)
            return json_response(operation(*caller, **arguments), self.status)

        # FastAPI reads what a route takes from its signature.
        declared = [_parameter("request", Request), _parameter("caller", CurrentCaller), *self._parameters()]
        declared += [extra.replace(kind=Parameter.KEYWORD_ONLY) for extra in extras]
        endpoint.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
        explanations = [inspect.getdoc(function) for function in (operation.body, self.respond) if function]
        other_content = {media: {"schema": {"type": "string"}} for media in self.other_media}
        router.add_api_route(
            self.path,
            endpoint,
            methods=[self.method],
            name=operation.name,
            description="\n\n".join([*filter(None, explanations), f"Role: {operation.role}."]),
            status_code=self.status,
            response_model=json_type(operation.result_type),
            responses={self.status: {"content": other_content}, **ERRORS},
        )

    def _parameters(self) -> list[Parameter]:
        declared, in_body = [], dict[str, Any]()
        for own_name, parameter in self.operation.parameters.items():
            if own_name in self.without:
                continue
            name, hint, default = self.names.get(own_name, own_name), parameter.annotation, parameter.default
            if f"{{{name}}}" in self.path:
                required = next((choice for choice in get_args(hint) if choice is not NoneType), hint)
                declared.append(_parameter(name, required))
            elif self.method == "POST" and not self.no_body:
                in_body[name] = hint, ... if default is Parameter.empty else default
            elif hint in _QUERY_TYPES:
                declared.append(_parameter(name, _QUERY_TYPES[hint], None))
            else:
                declared.append(_parameter(name, Annotated[hint, _TAIL] if name == "tail" else hint, default))
        if in_body:
            title = self.operation.name.title().replace("_", "") + "Body"
            model = create_model(title, __config__=ConfigDict(extra="forbid"), **in_body)
            is_required = any(member.is_required() for member in model.model_fields.values())
            declared.append(
                _parameter("body", model) if is_required else _parameter("body", model | None, None)
            )
        return declared


def _parameter(name: str, annotation: Any, default: Any = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
