"""pytest as a test runner: how the reporter gets into it as a plugin."""

import os
import re
import shlex
import shutil
from pathlib import Path

from loopctl.formats.cases import Report
from loopctl.formats.junit import read_junit
from loopctl.formats.summaries import PASSED_OR_FAILED, Summary
from loopctl.toolkit.runner import SuiteRun, TestRunner
from loopctl.tools.pytest import suites
from loopctl.workspace.paths import folders_up_to

_MAY_ASK_FOR_JUNIT = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "tox.ini", "Makefile")
_PLUGIN = "loopctl_pytest_reporter"
_JUNIT_FILE = "pytest.xml"


def _attach_plugin(run: SuiteRun) -> None:
    shutil.copy(Path(__file__).with_name(f"{_PLUGIN}.py"), run.python_folder())
    run.extend("PYTEST_PLUGINS", ",", _PLUGIN)


def _fallback(output: str) -> TestRunner | None:
    """Turn to JUnit if pytest refused to start because a script replaced or ignored PYTHONPATH."""
    is_lost = f"No module named '{_PLUGIN}'" in output
    return TestRunner(attach=_ask_for_junit, read=_read_junit) if is_lost else None


def _ask_for_junit(run: SuiteRun) -> None:
    """Have pytest write a JUnit report. It writes only one, so a project that has its own keeps that."""
    files = (place / name for place in folders_up_to(run.folder, run.root) for name in _MAY_ASK_FOR_JUNIT)
    settings = b"".join(file.read_bytes() for file in files if file.is_file())
    if not re.search(rb"junit-?xml", settings + os.environb.get(b"PYTEST_ADDOPTS", b"")):
        options = [f"--junitxml={run.scratch / _JUNIT_FILE}", "--continue-on-collection-errors"]
        run.extend("PYTEST_ADDOPTS", " ", shlex.join(options))


def _read_junit(run: SuiteRun) -> list[Report]:
    return [read_junit(str(run.scratch / _JUNIT_FILE), {}, root=run.root, folder=run.folder)[0]]


RUNNER = TestRunner(
    language="Python",
    manifests=suites.MANIFESTS,
    find_suites=suites.find_suites,
    guess=suites.guess,
    commands=("pytest|unittest|tox|nox", r"(?:python[\d.]* )?(?:\S*/)?manage\.py test"),
    with_test_verb=("hatch|django-admin",),
    attach=_attach_plugin,
    fallback=_fallback,
    attaches_beside_junit=True,
    summary=Summary(
        counts=(PASSED_OR_FAILED,),
        none=(r"^(?:=+ )?(?:no tests ran|(?:\d+ (?:skipped|deselected|xfailed|warnings?),? )+)\s?in \d",),
        missing=(r"^.*: No module named pytest$",),
        programs=(r"python[\d.]*", "pytest", "uv", "poetry", "tox"),
    ),
    no_tests_code=5,
)
