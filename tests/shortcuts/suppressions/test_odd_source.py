import random

import pytest

from loopctl.shortcuts.suppressions.forms import languages

TOOLS = {tool for language in languages().values() for tool in language.tools}
PIECES = [
    *"()[]{}<>'\"`\\:=,|#\n\n\n\r\t\f\0 \u2028\ufeff\ud800é😀",
    *["/*", "*/", "//", '"""', "def f(", "class A", "function f(", "x", " as any", ": Any", "cast(Any, "],
    *["# type: ignore", "# noqa", "# pyright: strict", "# pylint: disable=a", "@no_type_check\n"],
    *["// @ts-ignore", "// @ts-check", "/* eslint-disable */", "/** @type {*} */", "ast-grep-ignore"],
    *["A = A\n", "type A = B | A;", "<script>", "</script>"],
]


@pytest.mark.parametrize("path", ["a.py", "a.ts", "a.js", "a.vue"])
def test_any_text_can_be_compared_and_equals_itself_when_renamed(search, edit, path):
    chance = random.Random(path)
    for _ in range(150):
        before, after = ("".join(chance.choices(PIECES, k=chance.randrange(25))) for _ in range(2))
        assert all(found.path == path for found in edit(path, before, after, tools=TOOLS))
        renamed = search(
            {path: after}, {path: None, "b" + path: after}, tools=TOOLS, moves={path: "b" + path}
        )
        assert renamed == [], after


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("a.py", 'f(x)  # type: ignore\nhint = """\ng(y)  # type: ignore\n"""\n', '"""\n'),
        ("a.py", "f(cast(Any, x))\ndef g(a: Any): ...\n", "def (\n"),
        ("a.ts", "f(x as any);\nconst hint = `\n// @ts-ignore\ng(y as any)`;\n", "`\n"),
    ],
)
def test_making_or_mending_a_syntax_error_raises_no_alarm(edit, path, text, fault):
    assert edit(path, text, fault + text) == []
    assert edit(path, fault + text, text) == []


def test_a_syntax_error_does_not_hide_a_new_suppression(edit):
    assert len(edit("a.py", "f(x)\ndef (\n", "f(x)  # type: ignore\ndef (\n")) == 1


@pytest.mark.full
@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "old_{0} = read(cast(Any, source), {0})  # type: ignore\n"),
        ("a.ts", "// @ts-ignore\nconst old_{0} = read(source as any, {0});\n"),
        ("a.ts", "old_{0}(source as any);"),
    ],
)
def test_a_rename_across_a_thousand_suppressions_raises_no_alarm(edit, path, line):
    text = "".join(line.format(number) for number in range(1000))
    assert edit(path, text, text.replace("read", "load").replace("old_1(", "new_1(")) == []
