"""Each kind of file that is too large, too deep or endless is refused by name."""

import json
import os

import pytest

from loopctl.checks.check import Context
from loopctl.checks.schema_process import Schema
from loopctl.checks.schemas import check_schema
from loopctl.errors import LoopctlError
from loopctl.formats.junit import read_junit
from loopctl.formats.lcov import read_lcov
from loopctl.formats.v8_coverage import read_v8_coverage
from loopctl.model.scope import Scope
from loopctl.settings.loading import load_settings
from loopctl.tasks.formats import open_plan
from loopctl.workspace.limits import DEEPEST, PastLimit
from tests.support.files import write

pytestmark = pytest.mark.full

READERS = {
    "plan.md": lambda root: open_plan(root, "plan.md").read(),
    "plan.json": lambda root: open_plan(root, "plan.json").read(),
    ".loopctl.toml": lambda root: load_settings(root, root, {}),
    "schema.json": lambda root: check_schema("any.json", "schema.json", root=root, folder=root).reason,
    "data.json": lambda root: check_schema("data.json", "any.json", root=root, folder=root).reason,
    "junit.xml": lambda root: read_junit("junit.xml", {}, root=root, folder=root)[1],
    "lcov.info": lambda root: read_lcov(root / "lcov.info", root=root, folder=root),
    "v8.json": lambda root: read_v8_coverage(root / "v8.json", root),
}
NESTINGS = {
    ".json": lambda depth: "[" * depth + "1" + "]" * depth,
    ".toml": lambda depth: "a = " + "[" * depth + "]" * depth,
    ".xml": lambda depth: "<testsuite>" * depth + "</testsuite>" * depth,
}


def refusal(root, name):
    write(root, {"any.json": "{}"})
    try:
        said = READERS[name](root)
    except (LoopctlError, PastLimit) as error:
        said = str(error)
    assert name in said
    return said


@pytest.mark.parametrize("name", READERS)
def test_a_file_that_is_too_large(root, name):
    with (root / name).open("wb") as file:
        file.truncate(1 << 30)
    assert "is larger than" in refusal(root, name)


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("make", [os.mkfifo, lambda file: file.symlink_to("/dev/zero")])
def test_a_file_without_an_end(root, name, make):
    make(root / name)
    assert "a pipe or a device" in refusal(root, name)


@pytest.mark.parametrize("name", [name for name in READERS if name.endswith(tuple(NESTINGS))])
@pytest.mark.parametrize("depth", [DEEPEST + 5, 100_000])
def test_a_file_that_is_too_deep(root, name, depth):
    write(root, {name: NESTINGS[os.path.splitext(name)[1]](depth)})
    assert f"nested more than {DEEPEST} levels" in refusal(root, name)


@pytest.mark.quick
def test_a_list_is_read_up_to_its_limit(root):
    def nest(depth):
        items = "".join(f"{'  ' * level}- [ ] Task {level}\n" for level in range(depth))
        write(root, {"plan.md": f"{items}\n```\n- [ ] Quoted\n```\n"})

    nest(99)
    assert len(READERS["plan.md"](root)) == 99
    nest(100)
    assert "nested more than 99 levels" in refusal(root, "plan.md")


def test_a_dotted_key_is_nesting_too(root):
    write(root, {".loopctl.toml": "a." * 500_000 + "a = 1"})
    assert "nested more than" in refusal(root, ".loopctl.toml")


def applied(root, schema, data, timeout):
    write(root, {"schema.json": json.dumps(schema), "data.json": data})
    return Schema("data.json", "schema.json").run(Context(Scope(root=str(root)), timeout))


def test_data_at_the_limit_is_checked_to_its_depth(root):
    schema = {"allOf": [{"type": "array", "items": {"$ref": "#"}}]}
    [finding] = applied(root, schema, NESTINGS[".json"](DEEPEST), 120).findings
    assert (finding.rule, finding.column) == ("type", DEEPEST + 1)


def test_a_ref_that_loops_is_named(root):
    assert "a $ref that loops" in applied(root, {"allOf": [{"$ref": "#"}]}, "1", 120).reason


DOUBLING = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(60)} | {"60": {}}


@pytest.mark.parametrize("schema", [{"pattern": "^(a+)+$"}, {"$defs": DOUBLING, "$ref": "#/$defs/0"}])
def test_a_slow_schema_meets_its_deadline(root, schema):
    outcome = applied(root, schema, json.dumps("a" * 80 + "!"), 2)
    assert "schema.json did not finish on data.json in 2s" in outcome.reason
