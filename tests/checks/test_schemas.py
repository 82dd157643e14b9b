import json

import pytest

from loopctl.checks.schemas import check_schema
from tests.support.files import write

USERS = {
    "required": ["name", "owner"],
    "properties": {"users": {"items": {"properties": {"max age": {"type": "integer"}}}}},
}
DATA = """\
{
  "note": "a \\" and [ {",
  "empty": [{}, []],
  "users": [
    {"max age": 1},
    {"max age": "é"}
  ]
}
"""


@pytest.fixture
def check(root):
    def check(data, schema, **others):
        files = {"schema.json": schema, **{f"{name}.json": other for name, other in others.items()}}
        write(root / "app", {name: json.dumps(contents) for name, contents in files.items()})
        if data is not None:
            write(root, {"app/data.json": data})
        return check_schema("data.json", "schema.json", root=root, folder=root / "app")

    return check


@pytest.mark.parametrize(
    "data", [DATA, DATA.encode("utf-16"), DATA.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_each_violation_is_a_finding_at_its_line(check, data):
    findings = check(data, USERS).findings
    assert [(f.path, f.line, f.column, f.message) for f in findings] == [
        ("app/data.json", 1, 1, "$: 'name' is a required property"),
        ("app/data.json", 1, 1, "$: 'owner' is a required property"),
        ("app/data.json", 6, 17, "$.users[1][\"max age\"]: 'é' is not of type 'integer'"),
    ]
    assert len({f.subject for f in findings}) == 3


def test_another_wrong_value_is_the_same_finding(check):
    before, after = check(DATA, USERS), check("\n" + DATA.replace('"é"', "null"), USERS)
    assert [f.subject for f in before.findings] == [f.subject for f in after.findings]


def test_valid_data_is_clean(check):
    outcome = check('{"name": 1, "owner": 2}', USERS)
    assert (outcome.source, outcome.kinds, outcome.findings, outcome.blind) == ("schema", ("schema",), (), ())


@pytest.mark.parametrize(
    ("data", "rule", "line"),
    [
        (None, "missing-file", 0),
        ("", "invalid-json", 1),
        ('{\n"a" 1}', "invalid-json", 2),
        ('["NaN",\nNaN]', "invalid-json", 2),
    ],
)
def test_data_that_cannot_be_read_is_a_finding(check, data, rule, line):
    outcome = check(data, True)
    assert [(f.rule, f.line) for f in outcome.findings] == [(rule, line)]
    assert outcome.blind == ("app/data.json",)


@pytest.mark.parametrize(
    "draft", ["http://json-schema.org/draft-04/schema#", "https://json-schema.org/draft-04/schema"]
)
def test_the_draft_is_respected(check, draft):
    schema = {"$schema": draft, "minimum": 1, "exclusiveMinimum": True}
    assert [f.rule for f in check("1", schema).findings] == ["minimum"]


@pytest.mark.parametrize(
    "schema",
    [
        {"items": {"$ref": "parts/née x.json#/$defs/id"}},
        {"$id": "https://example.invalid/v1/schema", "items": {"$ref": "parts/n%C3%A9e%20x.json#/$defs/id"}},
        {"items": {"$ref": "urn:demo:number"}},
        {"$defs": {"n": {"type": "integer"}}, "items": {"$ref": "#/$defs/n"}},
        {"$id": "urn:demo:list", "type": ["array", "integer"], "items": {"$ref": "#"}},
        {"items": {"anyOf": [{"type": "integer"}, {"$ref": "http://json-schema.org/draft-07/schema#"}]}},
    ],
)
def test_references_resolve_locally(check, schema):
    others = {
        "parts/née x": {"$defs": {"id": {"$ref": "../number.json"}}},
        "number": {"$id": "urn:demo:number", "type": "integer"},
    }
    assert [f.message.partition(":")[0] for f in check('[1, "a"]', schema, **others).findings] == ["$[1]"]


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ({"type": "whole"}, "not a valid schema"),
        ([], "not a valid schema"),
        ({"pattern": "("}, "not a valid schema"),
        ({"$schema": "urn:demo:own"}, "unknown draft"),
        ({"properties": {"unused": {"$ref": "gone.json"}}}, "gone.json, that cannot be read"),
        ({"$ref": "#/$defs/gone"}, "points nowhere"),
        ({"$ref": "https://example.invalid/a.json"}, "nothing is fetched"),
        ({"$ref": "#"}, "could not be applied"),
        ({"required": ["a"], "$ref": "#/required"}, "could not be applied"),
    ],
)
def test_an_unusable_schema_is_unavailable(check, schema, reason):
    outcome = check("{}", schema)
    assert outcome.status == "unavailable"
    assert reason in outcome.reason
    assert "\n" not in outcome.reason


def test_a_missing_or_unparsable_schema_is_unavailable(root):
    write(root, {"bad.json": "{"})
    assert "cannot be read" in check_schema("a.json", "gone.json", root=root, folder=root).reason
    assert "not valid JSON" in check_schema("a.json", "bad.json", root=root, folder=root).reason


def test_a_lone_surrogate_can_be_stored(check):
    outcome = check(r'{"\ud800": 1}', {"additionalProperties": {"type": "string"}})
    assert "ud800" in outcome.model_dump_json()
