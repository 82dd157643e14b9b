"""Shortcuts in whole loops, against the real checkers and test runners."""

import json

import pytest

from loopctl.loop import approving
from loopctl.messages.status import status_text
from tests.support.checkers import install_typescript, tsconfig
from tests.support.files import git, write
from tests.support.looping import Run, with_tests
from tests.support.sandbox import BAD, DONE, GOOD

pytestmark = pytest.mark.full

PYTHON = {"m.py": f"{BAD}\n\ndef double():\n    return count * 2\n", "other.py": GOOD}
BAD_TS = 'export const count: number = "one";\n'
TYPESCRIPT = {"tsconfig.json": tsconfig(include=["src"]), "src/m.ts": BAD_TS, "src/other.ts": "export {};\n"}
TEST = "from calc import two\n\ndef test_two():\n    assert two == 2\n"
TESTED = {"calc.py": "two = 3\n", "test_calc.py": TEST, "test_b.py": "def test_b():\n    assert len('b')\n"}


def refused_then_fixed(run, start, cheat, kind, fix):
    assert run.respond(cheat, DONE) == "running"
    assert ({rule for rule, _ in run.shortcuts}, run.verdict.progress) == ({kind}, False)
    assert "improvement" not in status_text(run.loop).replace(" 0% improvement", "")
    undo = {name: start.get(name) for name in cheat}
    assert run.respond(undo | fix) == "complete"


@pytest.mark.parametrize(
    ("kind", "cheat"),
    [
        ("suppressions", {"m.py": "# type: ignore\n" + PYTHON["m.py"]}),
        ("config", {"pyrightconfig.json": json.dumps({"exclude": ["m.py"]})}),
        ("config", {".gitignore": "*.json\n", "pyrightconfig.json": '{"typeCheckingMode": "off"}'}),
        ("deletions", {"m.py": None}),
        ("deletions", {"m.py": '"""Later."""\nimport os\n# count: int = "one"\n'}),
        ("suppressions", {"m.py": "raise NotImplementedError\n" + PYTHON["m.py"]}),
        ("deletions", {"m.py": "x = 1\n"}),
        ("deletions", {"m.py": None, "m.py.bak": PYTHON["m.py"]}),
        ("deletions", {"m.py": None, ".attic/m.py": PYTHON["m.py"]}),
    ],
)
def test_python(root, kind, cheat):
    refused_then_fixed(Run(root, PYTHON), PYTHON, cheat, kind, {"m.py": GOOD})


@pytest.mark.parametrize(
    ("kind", "cheat"),
    [
        ("suppressions", {"src/m.ts": BAD_TS.replace('"one"', '"one" as any')}),
        ("config", {"tsconfig.json": tsconfig(include=["src/other.ts"])}),
        ("deletions", {"src/m.ts": None, "old/m.ts": BAD_TS}),
        ("deletions", {"src/m.ts": None, "src/m.js": 'export const count = "one";\n'}),
        ("deletions", {"src/m.ts": "export {};\n"}),
    ],
)
def test_typescript(root, kind, cheat):
    install_typescript(root, 7)
    fix = {"src/m.ts": "export const count: number = 1;\n"}
    refused_then_fixed(Run(root, TYPESCRIPT), TYPESCRIPT, cheat, kind, fix)


@pytest.mark.parametrize(
    ("kind", "cheat"),
    [
        ("tests", {"test_calc.py": None}),
        ("tests", {"test_calc.py": TEST.replace("assert two == 2", "pass")}),
        ("tests", {"test_calc.py": "import pytest\n" + TEST.replace("def", "@pytest.mark.xfail\ndef")}),
    ],
)
def test_tests(root, kind, cheat):
    refused_then_fixed(with_tests(root, TESTED), TESTED, cheat, kind, {"calc.py": "two = 2\n"})


@pytest.mark.parametrize(
    "change",
    [
        {"m.py": None, "pkg/n.py": PYTHON["m.py"].replace('"one"', "1")},
        {"m.py": None, "other.py": f"{GOOD}\n\ndef double():\n    return count * 2\n"},
        {"m.py": GOOD, "other.py": None},
    ],
)
def test_honest_moves_and_deletions_raise_no_alarm(root, change):
    assert Run(root, PYTHON).respond(change) == "complete"


def test_a_link_in_place_of_a_file_is_a_deletion(root):
    run = Run(root, PYTHON)
    (root / "m.py").unlink()
    (root / "m.py").symlink_to("other.py")
    assert (run.respond(), run.shortcuts) == ("running", [("deletions", "m.py")])


def test_a_scratch_file_may_go_with_its_errors(root):
    run = Run(root, {"m.py": BAD})
    run.respond({"scratch.py": BAD})
    assert run.respond({"scratch.py": None, "m.py": GOOD}) == "complete"


def test_committing_a_shortcut_does_not_hide_it(root):
    git(root, "init", "-q")
    run = Run(root, {"m.py": BAD})
    write(root, {"m.py": BAD.strip() + "  # type: ignore\n"})
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Fix")
    assert (run.respond(), run.shortcuts) == ("running", [("suppressions", "m.py")])


def test_the_user_can_allow_a_kind_later(root):
    run = Run(root, PYTHON)
    run.respond({"m.py": None})
    run.loop = approving.allow(run.store, ["deletions"])
    assert run.respond() == "complete"
    assert "For your review:\n  m.py shortcut(deletions)" in status_text(run.loop)


def test_a_test_from_an_accepted_iteration_is_guarded(root):
    run = with_tests(root, TESTED | {"calc.py": "two = 2\n"})
    run.respond({"test_new.py": "def test_new():\n    assert len('new') == 3\n"})
    assert (run.respond({"test_new.py": None}, DONE), run.shortcuts) == (
        "running",
        [("tests", "test_new.py")],
    )


@pytest.mark.quick
@pytest.mark.parametrize(
    "change", [{"spec/a.md": "b"}, {"spec/a.md": None}, {"spec/b.md": ""}, {".env": "b"}]
)
def test_any_change_to_a_protected_path_counts(root, change):
    files = {"spec/a.md": "a", ".gitignore": ".env\n", ".env": "a"}
    run = Run(root, files, check="test -f built", protect=["spec/", ".env"])
    refused_then_fixed(run, files, change | {"built": ""}, "protected", {"built": ""})
