"""pytest as a test runner: when it is the project's, and how the reporter gets into it as a plugin."""

import os
import re
import shlex
import shutil
from pathlib import Path

from loopctl.formats.cases import Report
from loopctl.formats.folders import file_names, holds, text_or_empty
from loopctl.formats.junit import read_junit
from loopctl.formats.summaries import PASSED_OR_FAILED, Summary
from loopctl.toolkit.runner import Lookup, SuiteRun, TestRunner
from loopctl.workspace import processes
from loopctl.workspace.paths import folders_up_to

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_SECTIONS = {"pyproject.toml": "[tool.pytest", "setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
_MAY_ASK_FOR_JUNIT = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "tox.ini", "Makefile")
_PLUGIN = "loopctl_pytest_reporter"
_SETS_PYTHONPATH = r"((?:^|&&|;)\s*(?:(?:export|env) +)?(?:\w+=\S* +)*PYTHONPATH=)"
_JUNIT_FILE = "pytest.xml"
_PROBE_SECONDS = 20


def _detect(at: Lookup) -> str | None:
    if _has_tests(at.folder):
        return _command(at, at.folder)
    is_above = at.package != at.folder and holds(at.package, *_MANIFESTS)
    if _is_configured(at.package) or (is_above and _has_tests(at.package)):
        return _command(at, at.package)
    return None


def _guess(at: Lookup) -> str | None:
    """Assume pytest for any Python project, also one that has no test yet."""
    is_python = holds(at.package, *_MANIFESTS) or any(name.endswith(".py") for name in file_names(at.folder))
    return _command(at, at.folder) if is_python else None


def _has_tests(top: Path) -> bool:
    return any(re.fullmatch(r"test_.*\.py|.*_test\.py", name) for name in file_names(top))


def _is_configured(place: Path) -> bool:
    return holds(place, "pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py") or any(
        section in text_or_empty(place / name) for name, section in _SECTIONS.items()
    )


def _command(at: Lookup, place: Path) -> str:
    if shutil.which("pytest") and not _can_import_pytest(at.python, place):
        return at.run_in(place, "pytest")
    return at.run_in(place, f"{at.spell(Path(at.python), place)} -m pytest")


def _can_import_pytest(python: str, place: Path) -> bool:
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))"
    try:
        return processes.run([python, "-c", probe], place, _PROBE_SECONDS).code == 0
    except (OSError, ValueError):
        return False


def _is_out_of_place(program: str, folder: Path) -> bool:
    return program == "pytest" and not any(n.endswith((".py", "pyproject.toml")) for n in file_names(folder))


def _attach_plugin(run: SuiteRun) -> None:
    plugins = run.scratch / "python"
    plugins.mkdir()
    shutil.copy(Path(__file__).with_name(f"{_PLUGIN}.py"), plugins)
    run.extend("PYTEST_PLUGINS", ",", _PLUGIN)
    run.extend("PYTHONPATH", os.pathsep, str(plugins))
    # `PYTHONPATH=src pytest` must still find the plugin.
    run.env["LOOPCTL_PLUGINS"] = str(plugins)
    run.script = re.sub(_SETS_PYTHONPATH, r'\1"$LOOPCTL_PLUGINS":', run.script)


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
    manifests=_MANIFESTS,
    detect=_detect,
    guess=_guess,
    commands=("pytest",),
    is_out_of_place=_is_out_of_place,
    attach=_attach_plugin,
    fallback=_fallback,
    summary=Summary(
        counts=(PASSED_OR_FAILED,),
        none=(r"^(?:=+ )?(?:no tests ran|(?:\d+ (?:skipped|deselected|xfailed|warnings?),? )+)\s?in \d",),
        missing=(r"^.*: No module named pytest$",),
        programs=(r"python[\d.]*", "pytest", "uv", "poetry", "tox"),
    ),
    no_tests_code=5,
)
