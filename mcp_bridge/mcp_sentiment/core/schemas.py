"""JSON Schemas of our types, for the descriptions of tools, routes and topics."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

Json = dict[str, Any]


class _WithoutFieldTitles(GenerateJsonSchema):
    """A title that repeats the field's name only costs a model tokens."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_of(shape: Any, mode: JsonSchemaMode) -> Json:
    """With no references: some hosts cannot follow one, and others check one slowly."""
    schema = TypeAdapter(shape).json_schema(mode=mode, schema_generator=_WithoutFieldTitles)
    definitions = schema.pop("$defs", {})

    def inline(part: Any) -> Any:
        if isinstance(part, list):
            return [inline(item) for item in part]
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            return inline(definitions[part["$ref"].rpartition("/")[2]])
        return {key: inline(value) for key, value in part.items()}

    inlined: Json = inline(schema)
    return inlined
