"""Kinds of false alarm that benchmarks/false_alarms.py brought up."""

import pytest

STEPS = "".join(f"    step{number}(first, second);\n" for number in range(15))
WRAPPED = (
    f"export const flow = assign(\n  function flow(first, second) {{\n{STEPS}  }} as any,\n  extra\n);\n"
)


@pytest.mark.parametrize("step", ["step0", "step14"])
def test_the_body_of_a_long_cast_function_may_be_edited(edit, step):
    assert edit("a.ts", WRAPPED, WRAPPED.replace(f"{step}(", "prepare();\n    other(")) == []


def test_a_cast_of_another_long_function_is_new(edit):
    other = WRAPPED.replace("step", "draw").replace("first, second", "canvas")
    assert len(edit("a.ts", WRAPPED, other)) == 1


@pytest.mark.parametrize(("old", "new"), [("TCH001", "TC001"), ("PGH001", "S307"), ("TRIO100", "ASYNC100")])
@pytest.mark.parametrize("form", ["f(x)  # noqa: {}\n", "# ruff: noqa: {}\nf(x)\n"])
def test_a_renamed_ruff_code_is_the_same_rule(edit, form, old, new):
    assert edit("a.py", form.format(old), form.format(new), tools=["ruff"]) == []
    assert len(edit("a.py", form.format(old), form.format("TC002"), tools=["ruff"])) == 1


def test_of_functions_with_one_name_the_retyped_one_is_blamed(edit):
    before = "if a:\n    convert = partial(f)\nelse:\n    def convert() -> tuple:\n        return g()\n"
    after = before.replace("convert = partial(f)", "def convert() -> Any:\n        return f()")
    assert [found.line for found in edit("a.py", before, after.replace("tuple", "Any"))] == [5]
