"""Pydantic's schemas, without what only repeats a name."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

Schema = dict[str, Any]


class Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False
