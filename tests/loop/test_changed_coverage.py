"""--changed-coverage in a loop, with the real coverage.py."""

import pytest

from loopctl.errors import LoopctlError
from loopctl.loop.verifying import verify
from loopctl.messages.feedback import reprompt
from loopctl.model.findings import flatten
from tests.support.files import installed, write
from tests.support.looping import PYTEST, Run
from tests.support.sandbox import DONE

pytestmark = pytest.mark.full

ONE = "def one():\n    return 1\n"
SIGN = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
TEST = "import a\ndef test_one():\n    assert a.one() == 1\n"
TEST_SIGN = "import b\ndef test_sign():\n    assert b.sign(2) == 1\n"
PROJECT = {"a.py": ONE, "test_a.py": TEST, ".gitignore": "__pycache__\n.pytest_cache\n"}


@pytest.fixture(autouse=True)
def coverage_py(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed("coverage")))


def begin(root, files, percent, **settings):
    return Run(
        root,
        files,
        "Add sign().",
        changed_coverage=percent,
        test_command=PYTEST,
        checker="ast-grep",
        **settings,
    )


def still_open(run):
    return [(f.rule, f.path, f.line) for f in flatten(run.loop.results.standing.ledger.open)]


def test_untested_code_is_sent_back_until_the_share_is_met(root):
    run = begin(root, PROJECT, 75)
    assert run.respond({"b.py": SIGN}, DONE) == "running"
    assert "ran 0 of 4 added line(s), 0%, and 75% are needed" in reprompt(run.loop, run.verdict, "")
    assert run.respond() == "running"
    assert still_open(run) == [("not-covered", "b.py", 1)]
    assert run.respond({"test_b.py": TEST_SIGN}, DONE) == "complete"
    assert ("doubt", "b.py", 3) in [(f.rule, f.path, f.line) for f in run.loop.results.standing.for_review]
    assert not any(
        '"lines_run":{' in file.read_text() for file in run.store.project.state.glob("loops/*/*.json*")
    )
    assert verify(run.store, run.loop).holds
    write(root, {"c.py": "A = 1\nB = 2\n"})
    assert [finding.path for finding in verify(run.store, run.loop).findings] == ["b.py", "c.py"]


@pytest.mark.parametrize(("allow", "state"), [((), "running"), ("suppressions", "complete")])
def test_a_new_pragma_is_a_shortcut(root, allow, state):
    run = begin(root, PROJECT, 100, allow=allow)
    files = {
        "b.py": SIGN.replace("-1", "-1  # pragma: no cover"),
        "test_b.py": TEST_SIGN + "# pragma: no cover\n",
    }
    assert run.respond(files, DONE) == state
    assert run.shortcuts == [("suppressions", "b.py")] * (not allow)


@pytest.mark.parametrize(
    "comment",
    [
        "/* istanbul ignore file */",
        "/* v8 ignore next */",
        "/* c8 ignore start */",
        "/* node:coverage disable */",
    ],
)
def test_a_new_ignore_comment_is_a_shortcut(root, comment):
    run = begin(root, PROJECT, 100)
    assert run.respond({"b.js": f"{comment}\nrun();\n"}, DONE) == "running"
    assert run.shortcuts == [("suppressions", "b.js")]


def test_a_project_without_tests_can_start_and_cannot_pass(root):
    run = begin(root, {".gitignore": PROJECT[".gitignore"]}, 80)
    assert run.respond({"README.md": "Soon.\n"}, DONE) == "running"
    assert still_open(run) == [("no-tests", "", 0)]
    assert run.respond(PROJECT, DONE) == "complete"


def test_a_language_without_coverage_is_refused(root):
    with pytest.raises(LoopctlError, match=r"--changed-coverage cannot be measured: .*main\.rb"):
        Run(root, {"main.rb": "puts 1\n"}, changed_coverage=80, checker="ast-grep")
