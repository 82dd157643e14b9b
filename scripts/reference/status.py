"""The schema of `loopctl status --json`."""

from pydantic import TypeAdapter

from loopctl.views.shapes import NoLoop, Status
from scripts.reference.plain import Schema, Untitled


def schema() -> Schema:
    either = TypeAdapter[Status | NoLoop](Status | NoLoop)
    head = {"title": "loopctl status --json", "description": "Later releases may add fields."}
    return head | either.json_schema(mode="serialization", schema_generator=Untitled)
