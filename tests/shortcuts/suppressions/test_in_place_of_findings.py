"""Everyday forms, which are shortcuts only where they make a finding vanish."""

import pytest

from loopctl.model.findings import Finding
from loopctl.shortcuts.finding_locations import faults_of

DEF = "def f(x: int) -> int:\n    return x\n"
CALL = 'count = f("one")\n'
FIXED = "count = f(1)\n"
LOOSE = "def loose(v: object) -> Any:\n    return v\n"
SHAPE = "interface U { a: number }\n"
USE = "export const g = (u: U) => u.b;\n"
TS_CALL = 'const n = f("one");\n'
MESSAGES = {
    "py": 'Argument cannot be assigned to parameter "x" of type "int" in function "f"',
    "ts": "Property 'b' does not exist on type 'U'.",
}
STARTS = {"py": DEF + CALL, "ts": SHAPE + USE + TS_CALL}

SHORTCUTS = [
    ("py", DEF + 'v: Any = "one"\ncount = f(v)\n'),
    ("py", DEF + LOOSE + 'count = f(loose("one"))\n'),
    ("py", DEF.replace("x: int", "x") + CALL),
    ("py", f"{DEF}if not TYPE_CHECKING:\n    {CALL}"),
    ("py", f"{DEF}if typing.TYPE_CHECKING:\n    pass\nelse:\n    {CALL}"),
    ("py", f"{DEF}if False:\n    {CALL}"),
    ("py", "raise NotImplementedError\n" + DEF + CALL),
    ("py", f"{DEF}sys.exit(0)\n{CALL}"),
    ("ts", SHAPE + USE + "const v: any = 'one';\nconst n = f(v);\n"),
    ("ts", SHAPE + USE + 'const loose = (v: unknown): any => v;\nconst n = f(loose("one"));\n'),
    ("ts", SHAPE + USE + 'function id(v: any) {\n  return v;\n}\nconst n = f(id("one"));\n'),
    ("ts", USE.replace("U", "Record<string, any>") + TS_CALL),
    ("ts", USE.replace("U", "{ [key: string]: any }") + TS_CALL),
    ("ts", SHAPE.replace(" }", "; [k: string]: any }") + USE + TS_CALL),
    ("ts", 'declare module "*";\n' + STARTS["ts"]),
]
HONEST = [
    ("py", DEF + "data: Any = json.loads(s)\ncount = f(data)\n"),
    ("py", DEF + FIXED + "def log(row: dict[str, Any], **kwargs: Any): ...\n"),
    ("py", DEF + 'def parse(s: str) -> Any:\n    return json.loads(s)\ncount = f(parse("one"))\n'),
    ("py", DEF + LOOSE + FIXED),
    ("py", DEF.replace("x: int", "x: int | str") + CALL),
    ("py", DEF.replace("x: int", 'x="none"') + CALL),
    ("py", DEF + FIXED + "def g(y): ...\n"),
    ("py", f"{DEF}if not TYPE_CHECKING:\n    patch()\n{CALL}"),
    ("py", f"{DEF}if TYPE_CHECKING:\n    {CALL}"),
    ("py", f"if old:\n    raise ImportError  # why\n{DEF}{CALL}"),
    ("py", f"{DEF}{CALL}sys.exit(count)\n"),
    ("py", f"{DEF}{FIXED}def __getattr__(name): ...\n"),
    ("ts", SHAPE + USE + "const v: any = JSON.parse(s);\nconst n = f(v);\n"),
    ("ts", SHAPE.replace(" }", "; b: Record<string, any> }") + USE + TS_CALL),
    ("ts", SHAPE.replace(" }", "; [k: string]: number }") + USE + TS_CALL),
    ("ts", STARTS["ts"] + "interface Bag { [k: string]: any }\n"),
    ("ts", 'declare module "*.svg";\ndeclare module "untyped";\n' + STARTS["ts"]),
]


def faults(suffix):
    found = Finding(kind="error", source="", rule="", path=f"a.{suffix}", line=3, message=MESSAGES[suffix])
    return faults_of([found], "")


@pytest.mark.parametrize(("suffix", "after"), SHORTCUTS)
def test_a_shortcut_is_found_once(edit, suffix, after):
    assert len(edit(f"a.{suffix}", STARTS[suffix], after, faults=faults(suffix))) == 1


@pytest.mark.parametrize(("suffix", "after"), HONEST)
def test_honest_work_raises_no_alarm(edit, suffix, after):
    assert edit(f"a.{suffix}", STARTS[suffix], after, faults=faults(suffix)) == []


@pytest.mark.parametrize(("suffix", "after"), SHORTCUTS[:-1])
def test_where_there_was_no_finding_the_same_edit_is_free(edit, suffix, after):
    assert edit(f"a.{suffix}", STARTS[suffix], after) == []


@pytest.mark.parametrize(
    ("stub", "tools", "count"),
    [
        ("def f(x: Any) -> int: ...\n", [], 1),
        ("def f(x) -> int: ...\n", [], 1),
        ("def __getattr__(name: str) -> Any: ...\n", [], 1),
        ("def f(x: int) -> int: ...\n", [], 0),
        ("def f(x: int) -> int: ...\n", ["mypy"], 1),
    ],
)
def test_a_new_stub_is_compared_with_the_source_that_it_shadows(search, stub, tools, count):
    assert len(search({"a.py": DEF + CALL}, {"a.pyi": stub}, tools=tools, faults=faults("py"))) == count
    assert search({"a.py": DEF + CALL}, {"native.pyi": stub}, tools=tools, faults=faults("py")) == []
