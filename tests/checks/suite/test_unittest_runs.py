"""unittest and Django's runner, and Python's runners behind tox and nox."""

import os
import shlex
import sys

import pytest

from tests.support.files import installed, write

PYTHON = shlex.quote(sys.executable)
MIXED = """\
import subprocess, sys, unittest

class A(unittest.TestCase):
    def test_bad(self):
        self.assertEqual("\\n".join("abcdefghijklmnop"), "")
    def test_cases(self):
        for n in (1, 2, 3):
            with self.subTest(n=n):
                self.assertEqual(n, 1)
    def test_starts_a_runner(self):
        done = subprocess.run([sys.executable, "-m", "unittest", "inner"], capture_output=True)
        self.assertEqual(done.returncode, 1)
    @unittest.expectedFailure
    def test_expected(self): 1 / 0
    @unittest.expectedFailure
    def test_unexpected(self): pass

class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("down")
    def test_held_up(self): pass

@unittest.skip("later")
class C(unittest.TestCase):
    def test_skipped(self): pass
"""
FAILS = "import unittest\nclass A(unittest.TestCase):\n    def test_bad(self): self.fail()\n"


def tool(name):
    return shlex.quote(str(installed(f"python-runners/bin/{name}")))


@pytest.mark.parametrize("runner", ["unittest", pytest.param("django", marks=pytest.mark.full)])
def test_each_test_has_a_result(root, measure, runner):
    files = {
        "test_a.py": MIXED,
        "test_b.py": "\nimport nowhere\n",
        "inner.py": FAILS,
        "s.py": "SECRET_KEY = 'x'",
    }
    write(root, files)
    if runner == "django":
        outcome = measure(f"{tool('python')} -m django test --settings s --parallel 2 --failfast")
    else:
        outcome = measure(f"{PYTHON} -m unittest -f")
    assert [(f.path, f.line, f.message.split("\n")[0][:56]) for f in outcome.findings] == [
        ("test_a.py", 5, "A::test_bad: AssertionError: 'a\\nb\\nc\\nd\\ne\\nf\\ng\\nh\\ni\\"),
        ("test_a.py", 9, "A::test_cases: AssertionError: 2 != 1"),
        ("test_a.py", 15, "A::test_unexpected: It passed, and is marked as expected"),
        ("test_a.py", 20, "B::test_held_up: OSError: down"),
        ("test_b.py", 2, "could not be collected: ModuleNotFoundError: No module n"),
    ]
    *shown, cut, statement = outcome.findings[0].message.split("\n")[1:]
    assert (cut, statement[:18]) == (f"({16 - len(shown)} more lines)", "> self.assertEqual")
    assert list(outcome.tests_run) == ["test_a.py"]
    assert "A::test_starts_a_runner" in outcome.tests_run["test_a.py"]
    assert outcome.tests_skipped == {"test_a.py": ("A::test_expected", "C::test_skipped")}
    assert sorted(os.listdir(root)) == sorted(files)


def test_a_run_that_quits_early_is_not_clean(root, measure):
    write(root, {"test_a.py": FAILS.replace("self.fail()", "__import__('os')._exit(0)")})
    assert [f.rule for f in measure(f"{PYTHON} -m unittest").findings] == ["command-failed"]


def test_the_projects_own_sitecustomize_still_runs(root, measure):
    check = "assert __import__('sitecustomize').MINE"
    write(root, {"src/sitecustomize.py": "MINE = 1", "test_a.py": FAILS.replace("self.fail()", check)})
    outcome = measure(f"PYTHONPATH=src {PYTHON} -m unittest")
    assert (outcome.findings, outcome.tests_run) == ((), {"test_a.py": ("A::test_bad",)})


@pytest.mark.full
@pytest.mark.parametrize("launcher", ["tox", "tox as pipx starts it", "nox"])
def test_a_failure_in_several_environments_is_one(root, measure, real_pytest, monkeypatch, launcher):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("VIRTUALENV_NO_SEED", "1")
    monkeypatch.setenv("VIRTUALENV_OVERRIDE_APP_DATA", str(root.parent / "virtualenv"))
    tox = f"""\
[tox]
env_list = a, b
[testenv]
skip_install = true
allowlist_externals = *
pass_env = PYTEST_DISABLE_PLUGIN_AUTOLOAD
{"set_env = PYTHONPATH = src" * (launcher == "tox")}
commands =
    a: {real_pytest}
    b: python -m unittest test_a test_b
"""
    nox = f"""\
import nox
@nox.session(venv_backend="none")
@nox.parametrize("words", [["pytest"], ["unittest", "test_a", "test_b"]])
def tests(session, words):
    session.run({sys.executable!r}, "-m", *words, env={{"PYTHONPATH": "src"}})
"""
    only_in_pytest = "def test_c(): pass"
    write(root, {"tox.ini": tox, "noxfile.py": nox, "test_a.py": FAILS, "test_c.py": only_in_pytest})
    write(root, {"test_b.py": FAILS.replace("self.fail()", "assert 'pytest' in __import__('sys').modules")})
    outcome = measure(f"{tool('python')} {'-E' * ('pipx' in launcher)} -m {launcher[:3]}")
    assert [(f.path, f.subject) for f in outcome.findings] == [
        ("test_a.py", "A::test_bad"),
        ("test_b.py", "A::test_bad"),
    ]
    assert outcome.tests_run["test_c.py"] == ("test_c",)
