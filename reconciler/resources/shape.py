"""The tree of a kind's fields, for error messages and for tests that must cover every field."""

from collections.abc import Iterator
from typing import Annotated, Any, get_args, get_origin

from pydantic.json_schema import SkipJsonSchema

from reconciler.resources.base import Model
from reconciler.resources.files import Blob

ANY_ITEM = "*"


def _nested(annotation: Any, steps: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], type[Model]]]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _nested(arguments[0], steps)
    elif origin is not None:
        for argument in arguments:
            yield from _nested(argument, (*steps, ANY_ITEM) if origin in (dict, tuple) else steps)
    elif isinstance(annotation, type) and issubclass(annotation, Model) and annotation is not Blob:
        yield steps, annotation


def field_paths(model: type[Model], prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Every field of a manifest, at any depth, with ANY_ITEM for a step into a list or a mapping."""
    for name, field in model.model_fields.items():
        if any(type(extra) is SkipJsonSchema for extra in field.metadata):
            continue
        yield (*prefix, name)
        for steps, nested in _nested(field.annotation):
            yield from field_paths(nested, (*prefix, name, *steps))
