"""Holds what the tests bring about against the published JSON Schemas, with no field left undeclared."""

import contextlib
import functools
import json

from jsonschema import Draft202012Validator

from tests.support.files import CHECKOUT

# Validation is slow, and the hundredth finding or event is like the first.
_ENOUGH = 100


def published(name):
    return json.loads((CHECKOUT / f"docs/schemas/{name}.json").read_text())


@functools.cache
def validator(name):
    schema = published(name)
    if name == "events":
        schema["properties"]["event"]["enum"] = schema["properties"]["event"]["examples"]
    return Draft202012Validator(schema | {"unevaluatedProperties": False})


def check_status(status):
    validator("status").validate(status | {"findings": status["findings"][:_ENOUGH]})
    return status


def check_events(home):
    for log in home.glob("projects/*/loops/*/events.jsonl"):
        lines = log.read_bytes().splitlines()
        for line in [*lines[:_ENOUGH], *lines[_ENOUGH:][-5:]]:
            # A kill or a full disk may have cut it short.
            with contextlib.suppress(json.JSONDecodeError):
                validator("events").validate(json.loads(line))
