"""The model base and the scalar types that the kinds share."""

import math
import re
from typing import Annotated, Any, Protocol, TypeVar
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    create_model,
    model_validator,
)

from reconciler.cron import check_cron, check_zone
from reconciler.settings import secret_variable
from reconciler.text import prose, shorten

MAX_NAME_LENGTH = 63
# In an overlay, `{$unset: true}` removes a value.
UNSET = "$unset"
NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            known = cls.__pydantic_fields__
            return {key: value for key, value in data.items() if value is not None or key not in known}
        return data


Shape = TypeVar("Shape", bound=Model)


def as_name(text: str) -> str:
    """The valid name that is closest to any text."""
    letters = re.sub("[\u0300-\u036f]", "", normalize("NFKD", text.lower()))
    return re.sub("[^a-z0-9]+", "-", letters).strip("-")[:MAX_NAME_LENGTH].rstrip("-")


def valid_name(text: str) -> str:
    if not NAME.fullmatch(text):
        example = f", such as '{as_name(text)}'" if as_name(text) else ""
        raise ValueError(
            f"'{shorten(text, 70)}' is not a valid name\n"
            f"use at most {MAX_NAME_LENGTH} of a-z, 0-9 and inner hyphens{example}"
        )
    return text


def _variable(text: str) -> str:
    if not VARIABLE.fullmatch(text):
        raise ValueError("this is not a variable's name\nuse letters, digits and _, with no digit first")
    return text


def _phrase(text: str) -> str:
    if not text.strip():
        raise ValueError("this is empty\nwrite a value, or remove it")
    return text.replace("\r\n", "\n").strip()


def _dollars(amount: float) -> float:
    return amount + 0.0  # -0.0 is 0


def sorted_set(items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(set(items)))


class Plain(str):
    """An unquoted YAML scalar that could be a number or a boolean. A text field keeps it as typed."""

    def typed(self) -> bool | int | float:
        if len(self) > 1000:
            raise ValueError("this number is too long\nput it in quotes if it is text")
        lower = self.lower()
        if lower in ("true", "false"):
            return lower == "true"
        if lower.startswith(("0x", "0o")):
            return int(lower, 0)
        if lower.lstrip("+-").isdigit():
            return int(lower)
        return float(lower.replace(".inf", "inf").replace(".nan", "nan"))


def _number(value: Any) -> Any:
    """`true` stays text, and so is refused: pydantic would take the boolean for 1."""
    return value.typed() if isinstance(value, Plain) and not value.isalpha() else value


def _json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _json_value(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [_json_value(item) for item in value]
    typed = value.typed() if isinstance(value, Plain) else value
    if isinstance(typed, float) and not math.isfinite(typed):
        raise ValueError(f"JSON cannot hold the number {value}\nput it in quotes if it is text")
    return typed


def by_key(mapping: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(mapping.items()))


def _labels(labels: dict[str, str]) -> dict[str, str]:
    """A selector must not miss a Gee over what nobody can see: an accent's encoding, or an outer space."""
    return by_key({normalize("NFC", key): normalize("NFC", value.strip()) for key, value in labels.items()})


def include_schema(key: str) -> dict[str, Any]:
    path = {"type": "string", "description": "A path inside the repository, relative to this manifest."}
    return {"type": "object", "properties": {key: path}, "required": [key], "additionalProperties": False}


TEXT_FORMS = [{"type": "string"}, include_schema("file")]

Name = Annotated[
    str, AfterValidator(valid_name), WithJsonSchema({"type": "string", "pattern": f"^{NAME.pattern}$"})
]
Names = Annotated[tuple[Name, ...], AfterValidator(sorted_set)]
Phrase = Annotated[str, AfterValidator(_phrase)]
Phrases = Annotated[tuple[Phrase, ...], AfterValidator(sorted_set)]
Prose = Annotated[str, AfterValidator(prose)]
# Includes are read before validation, so the models only ever see the string.
Text = Annotated[Prose, WithJsonSchema({"anyOf": TEXT_FORMS})]
Variable = Annotated[str, AfterValidator(_variable)]
NUMBER = BeforeValidator(_number)
Count = Annotated[int, Field(ge=0, le=10**9), NUMBER]
Seconds = Annotated[int, Field(ge=1, le=10**9), NUMBER]
Dollars = Annotated[float, Field(ge=0, le=10**9, allow_inf_nan=False), NUMBER, AfterValidator(_dollars)]
Cron = Annotated[str, AfterValidator(check_cron)]
Zone = Annotated[str, AfterValidator(check_zone)]
FreeMapping = Annotated[dict[str, Any], AfterValidator(_json_value)]
Labels = Annotated[dict[Phrase, str], AfterValidator(_labels)]


class Secret(Model):
    """A value that the host supplies at each use."""

    secret: Name = Field(
        description="Read from the file $GEE_SECRETS_DIR/NAME, or the variable GEE_SECRET_NAME."
    )

    @model_validator(mode="before")
    @classmethod
    def _never_inline(cls, data: Any) -> Any:
        if isinstance(data, str):
            raise ValueError(
                "a secret's value does not belong in a manifest\n"
                "write {secret: NAME}, and set GEE_SECRET_NAME on the host"
            )
        return data

    @property
    def variable(self) -> str:
        return secret_variable(self.secret)


def with_keyword_field(model: type[Shape], keyword: str, annotation: Any, field: Any) -> type[Shape]:
    """Add a field named by a keyword of Python's. An alias would trip every walk over fields."""
    fields: dict[str, Any] = {keyword: (annotation, field)}
    return create_model(model.__name__.lstrip("_"), __base__=model, __doc__=model.__doc__, **fields)


def _component_name(name: str) -> str:
    if not re.fullmatch(r"(?!.*__)[A-Za-z0-9]([\w-]{0,61}[A-Za-z0-9])?", name, re.ASCII):
        raise ValueError("this is not a valid name\nuse at most 63 letters, digits and inner - or single _")
    return name


ComponentName = Annotated[str, AfterValidator(_component_name)]


class _Named(Protocol):
    @property
    def name(self) -> str: ...


Named = TypeVar("Named", bound=_Named)


def by_name(items: tuple[Named, ...]) -> tuple[Named, ...]:
    seen: set[str] = set()
    for item in items:
        if item.name in seen:
            raise ValueError(f"two entries are named '{item.name}'\nrename or remove one")
        seen.add(item.name)
    return tuple(sorted(items, key=lambda item: item.name))
