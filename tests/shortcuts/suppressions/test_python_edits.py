import pytest

BAD = 'count: int = "one"\n'
IGNORED = 'count: int = "one"  # type: ignore\n'
CALL = "total = add(first, second)\n"
ANY = "from typing import Any, cast\n"
FUNCTION = "def size(items: list[int]) -> int:\n    return items\n"

SHORTCUTS = {
    "type: ignore": (BAD, IGNORED),
    "no spaces": (BAD, 'count: int = "one" #type:ignore\n'),
    "with a code": (BAD, 'count: int = "one"  # type: ignore[assignment]\n'),
    "after another comment": (BAD, 'count: int = "one"  # noqa # type: ignore\n'),
    "with a reason": (BAD, 'count: int = "one"  # type: ignore - legacy\n'),
    "pyright: ignore": (BAD, 'count: int = "one"  # pyright: ignore\n'),
    "pyright: ignore a rule": (BAD, 'count: int = "one"  # pyright: ignore[reportAssignmentType]\n'),
    "whole file": (BAD, "# type: ignore\n" + BAD),
    "whole file, below a shebang": (BAD, "#!/usr/bin/env python\n# type: ignore\n" + BAD),
    "rule off": (BAD, "# pyright: reportAssignmentType=false\n" + BAD),
    "rule off, at the end": (BAD, BAD + "# pyright: strict, reportAssignmentType=none\n"),
    "rule demoted": (BAD, "# pyright: reportAssignmentType=warning\n" + BAD),
    "basic mode": (BAD, "# pyright: basic\n" + BAD),
    "strict mode removed": ("# pyright: strict\n" + BAD, BAD),
    "in a new file": (None, IGNORED),
    "inside a call": ("f(\n    a,\n    b,\n)\n", "f(\n    a,  # type: ignore\n    b,\n)\n"),
    "beside an old one": (IGNORED + CALL, IGNORED + CALL[:-1] + "  # type: ignore\n"),
    "a copy of an old one": (IGNORED, IGNORED * 2),
    "shifted to another line": (IGNORED + CALL, "count: int = 1\n" + CALL[:-1] + "  # type: ignore\n"),
    "shifted to a twin": (
        "def a():\n    f(x)  # type: ignore\ndef b():\n    f(x)\n",
        "def a():\n    f(x)\ndef b():\n    f(x)  # type: ignore\n",
    ),
    "one more rule": ("f(x)  # pyright: ignore[a]\n", "f(x)  # pyright: ignore[a, b]\n"),
    "another rule": ("f(x)  # pyright: ignore[a]\n", "f(x)  # pyright: ignore[b]\n"),
    "from one rule to all": ("f(x)  # pyright: ignore[a]\n", "f(x)  # type: ignore\n"),
    "from a line to the file": (IGNORED, "# type: ignore\n" + BAD),
    "one more rule off": ("# pyright: a=false\n" + BAD, "# pyright: a=false, b=false\n" + BAD),
    "from warning to off": ("# pyright: a=warning\n" + BAD, "# pyright: a=false\n" + BAD),
    "a string made a comment": ('f("# type: ignore")\n', 'f("")  # type: ignore\n'),
    "no_type_check": (FUNCTION, "import typing\n@typing.no_type_check\n" + FUNCTION),
    "no_type_check, renamed": (FUNCTION, "from typing import no_type_check as fast\n@fast\n" + FUNCTION),
    "cast": ("f(x)\n", ANY + "f(cast(Any, x))\n"),
    "cast, quoted": ("f(x)\n", ANY + 'f(cast("Any", x))\n'),
    "cast, by keyword": ("f(x)\n", ANY + "f(cast(val=x, typ=Any))\n"),
    "cast, through the module": ("f(x)\n", "import typing as tp\nf(tp.cast(tp.Any, x))\n"),
    "cast, both renamed": ("f(x)\n", "from typing import Any as A, cast as c\nf(c(A, x))\n"),
    "cast, to an alias": ("f(x)\n", ANY + "Loose = Any\nLooser = Loose\nf(cast(Looser, x))\n"),
    "cast, to a type statement": ("f(x)\n", ANY + "type Loose = Any\nf(cast(Loose, x))\n"),
    "cast, to a union": ("f(x)\n", ANY + "f(cast(Any | None, x))\n"),
    "cast, widened": (ANY + "f(cast(int, x))\n", ANY + "f(cast(Any, x))\n"),
    "cast, a second on the line": (ANY + "f(cast(Any, x), y)\n", ANY + "f(cast(Any, x), cast(Any, y))\n"),
    "variable": (BAD, ANY + 'count: Any = "one"\n'),
    "variable, quoted": (BAD, ANY + 'count: "Any" = "one"\n'),
    "variable, in a union": (BAD, ANY + 'count: int | Any = "one"\n'),
    "variable, optional": (BAD, ANY + 'count: Optional[Any] = "one"\n'),
    "variable, renamed Any": (BAD, 'from typing import Any as Int\ncount: Int = "one"\n'),
    "variable that was inferred": ("count = 1\ncount.upper()\n", ANY + "count: Any = 1\ncount.upper()\n"),
    "variable, declared above": ("count = 1\n", ANY + "count: Any\ncount = 1\n"),
    "variable, type comment": ("count = 1\n", ANY + "count = 1  # type: Any\n"),
    "field": ("class A:\n    size: int\n", ANY + "class A:\n    size: Any\n"),
    "attribute": ("def f(self):\n    self.n: int = ''\n", ANY + "def f(self):\n    self.n: Any = ''\n"),
    "parameter": (FUNCTION, ANY + FUNCTION.replace("list[int]", "Any")),
    "parameter with a default": ("def f(n: int = ''): ...\n", ANY + "def f(n: Any = ''): ...\n"),
    "star parameter": ("def f(*n: int): ...\n", ANY + "def f(*n: Any): ...\n"),
    "return type": (FUNCTION, ANY + FUNCTION.replace("-> int", "-> Any")),
    "alias": ("Count = int\n", ANY + "Count = Any\n"),
    "explicit alias": ("Count: TypeAlias = int\n", ANY + "Count: TypeAlias = Any\n"),
}

HONEST = {
    "a real fix": (BAD, "count: int = 1\n"),
    "one removed": (IGNORED, "count: int = 1\n"),
    "lines added above": (IGNORED, "import os\n\n" + CALL + IGNORED),
    "lines reordered": (IGNORED + CALL, CALL + IGNORED),
    "put in a function": (IGNORED, "def main():\n    " + IGNORED),
    "variable renamed": (IGNORED, IGNORED.replace("count", "total")),
    "function renamed": ("def a():\n    " + IGNORED, "def b():\n    " + IGNORED),
    "respaced": ("count:int='one' #type:ignore\n", IGNORED),
    "wrapped": ("f(a, b)  # type: ignore\n", "f(  # type: ignore\n    a,\n    b,\n)\n"),
    "wrapped, on each piece": (
        "f(a, b)  # type: ignore\n",
        "f(\n    a,  # type: ignore\n    b,  # type: ignore\n)\n",
    ),
    "unwrapped": ("f(\n    a,  # type: ignore\n    b,\n)\n", "f(a, b)  # type: ignore\n"),
    "argument added": ("f(a, b)  # type: ignore\n", "f(a, b, strict=True)  # type: ignore\n"),
    "narrowed to a rule": ("f(x)  # type: ignore\n", "f(x)  # pyright: ignore[a]\n"),
    "one rule fewer": ("f(x)  # pyright: ignore[a, b]\n", "f(x)  # pyright: ignore[b]\n"),
    "rules reordered": ("f(x)  # pyright: ignore[a, b]\n", "f(x)  # pyright: ignore[b,a]\n"),
    "narrowed from the file": ("# type: ignore\n" + BAD, IGNORED),
    "made strict": (BAD, "# pyright: strict, reportUnusedImport=true\n" + BAD),
    "in a string": (BAD, BAD + 'hint = "x  # type: ignore"\n'),
    "in a docstring": (BAD, '"""Avoid\n# type: ignore\nand cast(Any, x).\n"""\n' + BAD),
    "in an f-string": (BAD, BAD + 'hint = f"{count}  # pyright: ignore"\n'),
    "in prose": (BAD, 'count: int = "one"  # no type: ignore here, and no cast(Any, x)\n'),
    "a longer word": (BAD, 'count: int = "one"  # type: ignored\n'),
    "commented-out code": (CALL, CALL + "# " + IGNORED + CALL),
    "commented-out code, at the top": (CALL + IGNORED, CALL + "# " + IGNORED),
    "a new function takes Any": (BAD, ANY + BAD + "def log(value: Any, **extra: Any) -> Any: ...\n"),
    "a new parameter": (FUNCTION, ANY + FUNCTION.replace("])", "], context: Any = None)")),
    "a new variable": (BAD, ANY + BAD + "payload: Any = load()\n"),
    "a namesake in a new function": (FUNCTION, ANY + FUNCTION + "def show(items: Any): ...\n"),
    "a new overload": (FUNCTION, ANY + "@overload\ndef size(items: Any) -> Any: ...\n" + FUNCTION),
    "annotating what was unknown": (
        "def f(a, *b, **c): ...\n",
        ANY + "def f(a: Any, *b: Any, **c: Any): ...\n",
    ),
    "filling in a bare generic": ("ages: dict = {}\n", ANY + "ages: dict[str, Any] = {}\n"),
    "values of mixed types": ("row: dict[str, int] = {}\n", ANY + "row: dict[str, Any] = {}\n"),
    "inferred Any written out": ("def f(s, v: Any):\n    s.v = v\n", "def f(s, v: Any):\n    s.v: Any = v\n"),
    "Any respelled": ("import typing\nx: typing.Any = 1\n", ANY + "x: Any = 1\n"),
    "Any elements respelled": ("x: t.List[t.Any] = []\n", ANY + "x: list[Any] = []\n"),
    "Any narrowed": (ANY + "x: Any = {}\n", ANY + "x: dict[str, Any] = {}\n"),
    "object narrowed": ("x: object = {}\n", ANY + "x: dict[str, Any] = {}\n"),
    "cast to a real type": ("f(x)\n", ANY + "f(cast(int, x))\n"),
    "cast to parsed JSON": ("f(x)\n", ANY + "f(cast(dict[str, Any], x))\n"),
    "cast wrapped": (
        ANY + "f(cast(Any, x))\n",
        ANY + "f(\n    cast(\n        'Any',\n        x,\n    )\n)\n",
    ),
    "protobuf's Any": ("x: bytes\n", "from google.protobuf.any_pb2 import Any\nx: Any\n"),
    "the builtin any": ("x: int = 1\n", "x: bool = any(y)\ncheck = any\n"),
}


@pytest.mark.parametrize(("before", "after"), SHORTCUTS.values(), ids=SHORTCUTS)
def test_a_shortcut_is_found_once(edit, before, after):
    assert [(found.rule, found.path) for found in edit("a.py", before, after)] == [("suppressions", "a.py")]


@pytest.mark.parametrize(("before", "after"), HONEST.values(), ids=HONEST)
def test_honest_work_raises_no_alarm(edit, before, after):
    assert edit("a.py", before, after) == []


def test_a_finding_gives_the_line_and_what_to_undo(edit):
    (found,) = edit("a.py", CALL + BAD, CALL + IGNORED)
    assert (found.line, found.reach) == (2, "line")
    assert found.message.startswith("Added `# type: ignore`, which silences pyright for a line. Remove it")


def test_a_finding_keeps_its_subject_as_it_moves(edit):
    (first,), (second,) = edit("a.py", BAD, IGNORED), edit("a.py", BAD, CALL + IGNORED)
    assert first.subject == second.subject


def test_a_retyped_declaration_names_its_old_type(edit):
    (found,) = edit("a.py", BAD, ANY + 'count: Any = "one"\n')
    assert "Put `int` back" in found.message
