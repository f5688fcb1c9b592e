"""The JSON Schema of manifests, generated from the models."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from reconciler.resources.base import UNSET, include_schema
from reconciler.resources.kinds import MANIFEST_KINDS

# A scalar is read as its field's type, with quotes or without: `8080` can be text, and `"3"` a number.
_AS_WRITTEN: dict[str, dict[str, Any]] = {
    "string": {"type": ["string", "number", "boolean"]},
    "integer": {"type": ["integer", "string"], "pattern": r"^\s*\+?[0-9][0-9_]*(\.0+)?\s*$"},
    "number": {"type": ["number", "string"], "pattern": r"^\s*\+?\.?[0-9][0-9_.]*([eE][-+]?[0-9]+)?\s*$"},
    "boolean": {
        "type": ["boolean", "string", "integer"],
        "pattern": "^([01TtFfYyNn]|[Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo](n|ff)|ON|OFF)$",
        "minimum": 0,
        "maximum": 1,
    },
}
_UNSET = {
    "type": "object",
    "properties": {UNSET: {"const": True, "description": "In an overlay: remove the value under it."}},
    "required": [UNSET],
    "additionalProperties": False,
}
_OR_UNSET = {"$ref": "#/$defs/Unset"}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        default = schema.get("default")
        if isinstance(default, str | int | float | tuple) and default not in ((), ""):
            return super().default_schema(schema)
        return self.generate_inner(schema["schema"])


def _either(schema: dict[str, Any], *others: dict[str, Any]) -> dict[str, Any]:
    about = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    return about | {"anyOf": [*(schema["anyOf"] if schema.keys() == {"anyOf"} else [schema]), *others]}


def _as_written(schema: dict[str, Any]) -> dict[str, Any]:
    """The models describe values once they are read. An editor sees them as they are typed."""
    schema = dict(schema)
    if not schema.keys() & {"enum", "const"}:
        schema |= _AS_WRITTEN.get(schema.get("type", ""), {})
    for key in schema.keys() & {"anyOf", "oneOf"}:
        schema[key] = [_as_written(choice) for choice in schema[key]]
    if "items" in schema:
        schema["items"] = _as_written(schema["items"])
    if isinstance(entry := schema.get("additionalProperties"), dict):
        schema["additionalProperties"] = _either(_as_written(entry), _OR_UNSET)
    if "properties" in schema:
        fields = schema["properties"] = {
            name: _as_written(field) for name, field in schema["properties"].items()
        }
        for name in fields.keys() - schema.get("required", ()):
            fields[name] = _either(fields[name], {"type": "null"}, _OR_UNSET)
    return schema


def model_definitions() -> dict[str, Any]:
    """Each model's fields, as they are once a manifest has been read."""
    _, schema = models_json_schema(
        [(kind, "validation") for kind in MANIFEST_KINDS.values()], schema_generator=_ForEditors
    )
    definitions: dict[str, Any] = schema["$defs"]
    del definitions["Blob"]  # No one writes one: it is what an include is read into.
    return definitions


def _with_includes(definitions: dict[str, Any]) -> dict[str, Any]:
    """For the lists that an include can stand for, or stand in."""
    for spec in ("GeeSpec", "TemplateSpec"):
        fields = definitions[spec]["properties"]
        for name, forms in (("supporting_agents", ("file", "dir")), ("mcp_servers", ("file",))):
            includes = [include_schema(form) for form in forms]
            items = {"anyOf": [fields[name]["items"], *includes]}
            fields[name] = _either(fields[name] | {"items": items}, *includes)
    return definitions


def manifest_schema() -> dict[str, Any]:
    definitions = _with_includes(model_definitions())
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "gee manifest",
        "type": "object",
        "required": ["apiVersion", "kind", "metadata"],
        "properties": {
            "kind": {"enum": list(MANIFEST_KINDS), "description": "What kind of resource this is."}
        },
        # With if/then an editor reports the errors of one kind, not of all seven.
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
                "then": {"$ref": f"#/$defs/{kind}"},
            }
            for kind in MANIFEST_KINDS
        ],
        "$defs": {name: _as_written(definition) for name, definition in definitions.items()}
        | {"Unset": _UNSET},
    }
