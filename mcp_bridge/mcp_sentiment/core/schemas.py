"""JSON Schemas of our types, for the descriptions of tools, routes and topics."""

from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

Json = dict[str, Any]

_WITH_DOCS = ConfigDict(
    use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
)


class _WithoutFieldTitles(GenerateJsonSchema):
    """A title that repeats the field's name only costs a model tokens."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_of(shape: Any, mode: JsonSchemaMode) -> Json:
    return _schema(TypeAdapter(shape), mode)


def documented_schema_of(shape: Any, mode: JsonSchemaMode) -> Json:
    """Include each field's docstring. This is slow, because pydantic reads the source."""
    # pydantic takes no config for a dataclass itself, but passes a list's on to its items.
    items: Json = _schema(TypeAdapter(list[shape], config=_WITH_DOCS), mode)["items"]
    return items


def _schema(adapter: TypeAdapter[Any], mode: JsonSchemaMode) -> Json:
    return inline_references(adapter.json_schema(mode=mode, schema_generator=_WithoutFieldTitles))


def inline_references(schema: Json) -> Json:
    """Some hosts cannot follow a `$ref`, and others check one slowly."""
    definitions = schema.get("$defs", {})

    def inline(part: Any) -> Any:
        if isinstance(part, list):
            return [inline(item) for item in part]
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            return inline(definitions[part["$ref"].rpartition("/")[2]])
        return {key: inline(value) for key, value in part.items() if key != "$defs"}

    inlined: Json = inline(schema)
    return inlined
