"""The schemas of answers in OpenAPI, derived from the types of the operations' results."""

from dataclasses import fields
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic import BaseModel, create_model

from reconciler.operations.results import View


class Error(BaseModel):
    code: str
    message: str
    remedy: str


class ErrorAnswer(BaseModel):
    error: Error


Responses = dict[int | str, dict[str, Any]]
ERRORS: Responses = {"default": {"model": ErrorAnswer, "description": "It was refused, or it failed."}}


def json_type(result_type: Any) -> Any:
    """The type, for pydantic to describe, of what `as_json` makes of such a result."""
    origin, arguments = get_origin(result_type), get_args(result_type)
    if origin in (Union, UnionType):
        return reduce(or_, map(json_type, arguments))
    if origin is not None:
        return result_type if origin is Literal else origin[tuple(map(json_type, arguments))]
    is_view = isinstance(result_type, type) and issubclass(result_type, View)
    if is_typeddict(result_type) or (is_view and result_type.json_form is View.json_form):
        return _model(result_type)
    if not is_view:
        return result_type
    return json_type(get_type_hints(result_type.json_form)["return"])


@cache
def _model(declared: Any) -> type[BaseModel]:
    """Of a TypedDict, or of a result that shows every field."""
    hints, name = get_type_hints(declared), declared.__name__
    required = (
        declared.__required_keys__ if is_typeddict(declared) else [field.name for field in fields(declared)]
    )
    members: dict[str, Any] = {
        key: (json_type(hint), ... if key in required else None) for key, hint in hints.items()
    }
    # A dataclass with no docstring is given its signature as one.
    description = None if (declared.__doc__ or "").startswith(f"{name}(") else declared.__doc__
    return create_model(name.removesuffix("Json"), __doc__=description, **members)
