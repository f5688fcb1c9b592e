"""The JSON Schema of manifests, generated from the models."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from reconciler.resources.kinds import KINDS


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


def manifest_schema() -> dict[str, Any]:
    _, definitions = models_json_schema(
        [(kind, "validation") for kind in KINDS.values()], schema_generator=_ForEditors
    )
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "gee manifest",
        "type": "object",
        "required": ["apiVersion", "kind", "metadata"],
        "properties": {"kind": {"enum": list(KINDS), "description": "What kind of resource this is."}},
        # With if/then an editor reports the errors of one kind, not of all seven.
        "allOf": [
            {
                "if": {"properties": {"kind": {"const": kind}}, "required": ["kind"]},
                "then": {"$ref": f"#/$defs/{kind}"},
            }
            for kind in KINDS
        ],
        **definitions,
    }
