"""Loops that a --check judges a finding at a time."""

import json

import pytest

from tests.support.files import files_named
from tests.support.sandbox import told

pytestmark = pytest.mark.full

UNTYPED, TYPED = "def f(x): return x\n", "def f(x: int) -> int: return x\n"


def respond(box, files):
    """Whether the response made progress, how many findings are open, and what the agent is told."""
    box.write(files)
    answer = box.stop()
    said = told(answer) or answer.get("reason", "")
    return "No progress" not in answer["systemMessage"], box.status()["failing_checks"], said


def test_one_tool_masks_the_next_and_a_syntax_error_masks_all(box):
    check = "ruff check --no-cache --select F && mypy --strict ."
    files = {f"m{n}.py": UNTYPED for n in range(4)}
    box.commit(files | {"a.py": "import os\n", ".gitignore": ".mypy_cache\n"})
    box.start("--check", check, "--check", "! grep -n TODO *.py")
    box.prompt()
    progress, count, said = respond(box, {"a.py": "X = 1\n"})
    assert (progress, count) == (True, 4)
    assert f"m3.py:1 no-untyped-def Function is missing a type annotation [check: {check}]" in said

    progress, count, said = respond(box, {"a.py": "import sys\nX = 1\n"})
    assert (progress, count, said.count("not fixed")) == (False, 5, 4)
    assert respond(box, {"a.py": "X = 1\n", "m0.py": TYPED})[:2] == (True, 3)
    progress, _, said = respond(box, {"m1.py": "def f(:\n"})
    assert (progress, said.count("not fixed")) == (False, 3)
    assert respond(box, {"m1.py": TYPED})[:2] == (True, 2)
    respond(box, {"m2.py": TYPED, "m3.py": TYPED})
    assert box.ending() == ("complete", 6)


def test_capped_output_a_crash_and_shortcuts(box):
    lint = "test -e broken && exit 2\n! grep -Hn -m2 BAD a.txt\n"
    box.commit({"lint.sh": lint, "a.txt": "".join(f"{n}\nBAD\n" for n in range(8)), "b.py": "import os\n"})
    box.start("--check", "sh lint.sh", "--check", "ruff check --no-cache --select F")
    box.prompt()

    def fixed(number):
        return {"a.txt": "".join(f"{n}\n{'good' if n < number else 'BAD'}\n" for n in range(8))}

    assert respond(box, fixed(2))[:2] == (True, 3)
    assert respond(box, fixed(4))[:2] == (True, 3)
    progress, count, said = respond(box, {"broken": "", "b.py": "import os  # noqa\n"})
    assert (progress, count, said.count("not fixed")) == (False, 4, 2)
    assert "shortcut(suppressions)" in said
    assert "shortcut(deletions)" in respond(box, {"broken": None, "b.py": None})[2]
    assert respond(box, {"b.py": "import os\nprint(os)\n"})[:2] == (True, 2)
    assert respond(box, {"a.txt": fixed(4)["a.txt"].replace("BAD", "  BAD")})[:2] == (False, 2)


def test_a_loop_that_began_with_one_finding_for_its_check_goes_on_so(box):
    command = "! grep -Hn BAD a.txt"
    box.commit({"a.txt": "BAD\nBAD\n"})
    box.start("--check", command)
    old = {
        "kind": "check",
        "source": "check",
        "rule": "check-failed",
        "subject": command,
        "message": "a.txt:1:BAD",
    }
    [journal] = files_named(box.state, "journal.jsonl")
    ledger = {side: {"a.txt": None, "": [old]} for side in ("start", "open")}
    patch = {"standing": {"ledger": ledger, "start_score": 1, "score": 1, "best": 1}}
    last = json.loads(journal.read_text().splitlines()[-1])
    journal.write_text(journal.read_text() + json.dumps(last | {"patch": patch}) + "\n")
    box.prompt()
    assert respond(box, {"b.txt": ""})[:2] == (False, 1)
    respond(box, {"a.txt": "good\n"})
    assert box.ending() == ("complete", 2)
