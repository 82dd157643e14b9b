"""A check of only the edited function must find what a check of its file does. The real pyright decides."""

import ast
import json
import random
import venv
from collections import Counter

import pytest

from loopctl.toolkit.lsp import LanguageClient
from loopctl.tools.pyright.excerpts import excerpt_of
from tests.support.files import write

LIBRARY = """\
import os
import sys

from user import make


def _helper(size: int) -> int:
    wrong: str = size
    return len(os.sep + wrong)


class Box:
    def __init__(self) -> None:
        self.size = 1

    @property
    def double(self) -> int:
        twice = self.size * 2
        return _helper(twice)

    def grown(self, more: int) -> "Box":
        other = make(self)
        print(sys.argv, more, missing)
        return other


def last(box: Box) -> str:
    size = box.double
    return size


if __name__ == "__main__":
    demo = Box()
    print(demo.absent)
"""
USER = "from library import Box\n\n\ndef make(box: Box) -> Box:\n    return box\n"
STATEMENTS = [
    *("pass", "return None", "return make(Box())", "print(unknown)", "print(demo)", "print(sys.argv)"),
    *("_helper('')", "size = ''", "print(1)  # type: ignore", "self.extra = 1", "import json", "print("),
]


def excerpt(old, new, text=LIBRARY):
    assert old in text
    return excerpt_of(text.encode(), text.replace(old, new).encode(), ())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_other_private_bodies_and_the_script_are_emptied_and_the_lines_stay(line_end):
    new = "size * 2" + line_end + "        print(twice)"
    lines = excerpt("size * 2", new, LIBRARY.replace("\n", line_end)).text.splitlines()
    assert len(lines) == LIBRARY.count("\n") + 1
    assert lines[13:20:5] == ["        self.size = 1", "        print(twice)"]
    emptied = [number for number, line in enumerate(lines, 1) if line.strip() == "assert False"]
    assert emptied == [8, 23, 29, 34]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("more: int", "more: str"),
        ("self.size = 1", "self.size = ''"),
        ("twice = ", "self.twice = twice = "),
        ("len(os.sep + wrong)", "len(wrong)"),
        ("return _helper(twice)", "return twice"),
        ("return size", "return demo"),
        ("return size", "import json"),
        ("return size", "return size  # pyright: basic"),
        ("return size", "return (size"),
        ("return size", "return size\n\n\ndef another(): ..."),
        ("return other", "return other\n\n    colour = 1"),
        ("    size = box.double", "    # type: (int) -> str\n    size = box.double"),
        ("return ", "return  "),
    ],
)
def test_an_edit_that_other_code_could_notice_has_the_whole_file_checked(old, new):
    assert excerpt(old, new) is None


def test_a_script_whose_names_a_function_uses_is_kept():
    assert (
        "demo = Box()" in excerpt("size * 2", "size * 3", LIBRARY.replace("box.double", "demo.double")).text
    )


def edited(text, chance):
    functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    statement, lines = chance.choice(chance.choice(functions).body), text.splitlines(keepends=True)
    new = [
        f"{' ' * statement.col_offset}{each}\n" for each in chance.sample(STATEMENTS, chance.randint(1, 2))
    ]
    lines[statement.lineno - 1 : statement.lineno - chance.randint(0, 1)] = new
    return "".join(lines)


@pytest.mark.full
@pytest.mark.parametrize("mode", ["standard", "strict"])
def test_random_edits_get_the_findings_of_the_whole_file(mode, root, scope_of, warm_checks, monkeypatch):
    settings = {"typeCheckingMode": mode, "reportUnnecessaryTypeIgnoreComment": True}
    write(root, {"library.py": LIBRARY, "user.py": USER, "pyrightconfig.json": json.dumps(settings)})
    venv.create(root / ".venv", symlinks=True)
    opened, send = [], LanguageClient.open
    monkeypatch.setattr(LanguageClient, "open", lambda *given: opened.append(given) or send(*given))
    checks, chance = warm_checks(scope_of(root)), random.Random(mode)
    checks.measure()

    def look(text):
        write(root, {"library.py": text})
        [pyright] = checks.look().checkers
        return pyright, checks.diagnose(pyright, "library.py", is_awaited=True)

    for _ in range(60):
        look(text := LIBRARY)
        for _ in range(chance.randint(1, 3)):
            if "print(\n" not in text:
                pyright, quick = look(text := edited(text, chance))
        assert Counter(quick.findings) == Counter(checks.diagnose(pyright, "library.py").findings), text
    assert len(opened) > 20


_ABSTRACT = """\
import abc
class A(metaclass=abc.ABCMeta):
    @abc.abstractmethod
    def size(self) -> int:
        raise NotImplementedError
"""
_SCRIPT = "if __name__ == '__main__':\n    import xml.dom\n"
# The rest of a file, and a function's body before and after an edit.
LOOKALIKES = [
    ("import json\nNAME = 'a.json'", "pass", "return json"),
    ("import json", "return json.loads('a.json')", "return 'a.json'"),
    ("import json", "pass", "_a: 'json.JSONDecoder'"),
    ("import json\ndef other() -> int:\n    json = 1\n    return json", "pass", "return json"),
    ("import json\ndef other() -> object:\n    import json\n    return json", "pass", "return json"),
    ("import json\nALL = [json for json in 'a']", "pass", "return json"),
    ("import json", "return json", "json = 1; return json"),
    ("import xml.dom\nimport xml.sax\nprint(xml.dom)", "pass", "return xml.sax"),
    (f"import xml\nprint(xml)\n{_SCRIPT}", "pass", "return xml.dom"),
    ("def other() -> None:\n    pass\n    # pyright: reportOperatorIssue=false\n    pass", "pass", "1 + ''"),
    (_ABSTRACT + "class B(A):\n    def size(self) -> int: return 1", "pass", "return super(B, B()).size()"),
]


def with_body(rest, body):
    return f"{rest}\ndef spare() -> int:\n    return 1\ndef edited() -> object:\n    {body}\n"


@pytest.mark.full
@pytest.mark.parametrize(
    ("settings", "cases"),
    [
        ({"pyrightconfig.json": '{"typeCheckingMode": "strict"}'}, LOOKALIKES),
        # An error with no rule is advice only while its file can start.
        ({}, [("from typing import Literal\na: Literal[1] = 1  # pyright: nonsense", "pass", "break")]),
    ],
)
def test_what_lies_outside_the_edit_counts_as_it_does_for_the_command(
    settings, cases, root, scope_of, warm_checks
):
    write(root, settings | {f"m{n}.py": with_body(rest, old) for n, (rest, old, _) in enumerate(cases)})
    venv.create(root / ".venv", symlinks=True)
    checks, quick = warm_checks(scope_of(root)), []
    [pyright] = checks.look().checkers
    for number, (rest, _, new) in enumerate(cases):
        checks.diagnose(pyright, path := f"m{number}.py")
        write(root, {path: with_body(rest, new)})
        checks.look()
        quick += checks.diagnose(pyright, path, is_awaited=True).findings
    assert set(quick) == set(pyright.run([f"m{number}.py" for number in range(len(cases))], 100).findings)


def test_a_name_that_other_code_uses_too_may_come_and_go():
    text = with_body("import json\nprint(json)", "pass")
    assert excerpt("pass", "return json.loads('a.json')", text)


@pytest.mark.full
def test_a_measurement_rests_on_no_excerpt_and_spares_the_importers(root, scope_of, warm_checks, monkeypatch):
    write(root, {"library.py": LIBRARY, "user.py": USER})
    venv.create(root / ".venv", symlinks=True)
    (checks := warm_checks(scope_of(root))).measure()
    pulled, pull = [], LanguageClient.pull
    monkeypatch.setattr(LanguageClient, "pull", lambda *given: pulled.append(given[1]) or pull(*given))
    write(root, {"library.py": LIBRARY.replace("size * 2", "size * lost")})
    [pyright] = checks.look().checkers
    assert "lost" in str(checks.diagnose(pyright, "library.py", is_awaited=True).findings)
    assert "lost" in str(checks.measure())
    assert pulled == ["library.py", "library.py"]
    checks.measure()
    assert len(pulled) == 2
