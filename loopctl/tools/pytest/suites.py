"""Finds a project's Python suites, and chooses between pytest, Django's runner and unittest for each."""

import fnmatch
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopctl.toolkit.folders import is_within
from loopctl.toolkit.survey import Found, Survey, relative
from loopctl.workspace import processes
from loopctl.workspace.paths import folders_above

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py", "Pipfile")
_HINTS = ("requirements.txt", "environment.yml", "tox.ini", "pytest.ini", "pytest.toml", ".pytest.ini")
_TEST_FOLDERS = ("tests", "test")
_SECTIONS = {
    "pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": "[tool:pytest]",
}
_PYTHON_FILE = re.compile(r"\.py$")
_TEST_FILE = re.compile(r"(?:^|/)test[^/]*\.py$|_test\.py$")
_PYTEST_FILE = re.compile(r"(?:^|/)test_[^/]*\.py$|_test\.py$")
_OWN_NAMES = re.compile(r"^python_files\s*=\s*(\[[^\]]*|.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_PROBE_SECONDS = 20


def find_suites(survey: Survey) -> Iterator[Found]:
    """Yield a suite for each package with tests, or whose pytest settings take in those of others."""
    named = survey.by_package(survey.named(_PYTHON_FILE), *MANIFESTS, *_HINTS)
    own: dict[str, list[str]] = {}
    for folder, files in named.items():
        package = next(each for each in _around(survey, folder) if _is_package(survey, each))
        own.setdefault(package, []).extend(_test_files(survey, package, files))
    own = {package: files for package, files in own.items() if files}
    shared = {package: _shared_with(survey, package) for package in own}
    for package in sorted({*own, *shared.values()}):
        files = own.get(package) or [path for each in own if shared[each] == package for path in own[each]]
        # Within a larger package, the tests beside the loop's files are enough.
        folder = survey.scope.folder
        near = [path for path in files if is_within(path, folder)]
        if is_within(folder, package) and not _is_django(survey, package) and _any_test(survey, near):
            package, files = folder, near
        if _any_test(survey, files):
            others = [
                each for each in own if each != package and shared[each] != shared.get(package, package)
            ]
            yield Found(package, _command(survey, package, files, others), files)


def guess(survey: Survey) -> Found | None:
    """Assume pytest for any Python project that has no test yet, unless it is Django's."""
    if survey.holds(survey.top, *MANIFESTS) or survey.named(_PYTHON_FILE):
        package = survey.top if _is_django(survey, survey.top) else survey.scope.folder
        return Found(package, _command(survey, package, (), ()), ())
    return None


def _around(survey: Survey, folder: str) -> list[str]:
    return [*survey.packages_around(f"{folder}/-".lstrip("/"), *MANIFESTS, *_HINTS), survey.top]


def _is_package(survey: Survey, folder: str) -> bool:
    """Tell whether tests are run from this folder, which has a manifest or something like one."""
    if folder == survey.top or survey.holds(folder, "pyproject.toml") or _is_django(survey, folder):
        return True
    if posixpath.basename(folder) in _TEST_FOLDERS:
        return False
    # In a folder that is imported, setup.py is one more module.
    return not survey.holds(folder, "__init__.py") or _stands_alone(survey, folder)


def _stands_alone(survey: Survey, folder: str) -> bool:
    """Tell whether it has pytest settings or an environment of its own."""
    return bool(_settings(survey, folder)) or survey.python(folder) != survey.python(
        posixpath.dirname(folder)
    )


def _shared_with(survey: Survey, package: str) -> str:
    """Return the package around this one whose pytest is meant to run its tests too, or else itself."""
    for outer in _around(survey, package):
        if _settings(survey, outer):
            return package if _is_django(survey, package) and not _has_django_plugin(survey, outer) else outer
        if outer == survey.top or _stands_alone(survey, outer):
            break
    return package


def _settings(survey: Survey, folder: str) -> str:
    """Return the text of the folder's pytest settings, from their heading to the end of the file."""
    for name, section in _SECTIONS.items():
        if survey.holds(folder, name) and section in (text := survey.read(folder, name)):
            return f"\n{text[text.index(section) :]}"
    return ""


def _settings_in_force(survey: Survey, package: str) -> str:
    return next(filter(None, (_settings(survey, folder) for folder in _around(survey, package))), "")


def _is_django(survey: Survey, package: str) -> bool:
    return survey.holds(package, "manage.py") and "django" in survey.read(package, "manage.py").lower()


def _has_django_plugin(survey: Survey, package: str) -> bool:
    text = _settings(survey, package) + survey.read(package, "conftest.py")
    return bool(
        re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|--reuse-db|django_db|django\.setup|pytest_django", text)
    )


def _test_files(survey: Survey, package: str, files: Sequence[str]) -> list[str]:
    given = _OWN_NAMES.search(_settings_in_force(survey, package))
    globs = [f"*/{glob}" for glob in re.findall(r"[\w*?/-]+\.py", given[1] if given else "")]
    return [p for p in files if _TEST_FILE.search(p) or any(fnmatch.fnmatch(f"/{p}", glob) for glob in globs)]


def _any_test(survey: Survey, files: Sequence[str]) -> bool:
    return any(_is_real(survey, path) for path in files)


def _is_real(survey: Survey, path: str) -> bool:
    """Tell a test file from data, and from a script that tries something out and checks nothing."""
    text = survey.text(path)
    is_script = "__main__" in text and not re.search(r"assert|unittest|pytest", text)
    return not is_script and survey.has_tests(path)


def _command(survey: Survey, package: str, files: Sequence[str], others: Sequence[str]) -> str:
    python = survey.spell(Path(survey.python(package)), package)
    if _is_django(survey, package) and not _has_django_plugin(survey, _shared_with(survey, package)):
        real = [path for path in files if _is_real(survey, path)]
        if not real or not all(_needs_pytest(survey, path) for path in real):
            return f"{python} manage.py test --noinput"
    settings, pytest = _settings_in_force(survey, package), f"{python} -m pytest"
    if not _has_pytest(survey.python(package), survey.root / package):
        if files and not settings and not any(_needs_pytest(survey, path) for path in files):
            return _unittest(survey, package, python, files)
        pytest = "pytest" if shutil.which("pytest") else pytest
    options = [] if "testpaths" in settings else _ignoring(survey, package, others)
    if not settings and _any_test(survey, [path for path in files if not _PYTEST_FILE.search(path)]):
        options += ["-o", "python_files=test*.py *_test.py"]
    # pytest finds the settings in a folder of tests only if it is given that folder.
    options += [
        name for name in _TEST_FOLDERS if not settings and _settings(survey, posixpath.join(package, name))
    ]
    return " ".join([pytest, *map(shlex.quote, options)])


def _ignoring(survey: Survey, package: str, others: Sequence[str]) -> list[str]:
    """Return the options that keep pytest out of other packages, examples and vendored code."""
    folders = set(others)
    for path in survey.named(_PYTEST_FILE, aside=True):
        outermost = [folder for folder in folders_above(path) if survey.is_aside(folder)][-1]
        # tests/templates/ holds the tests of the templates, and tests/fixtures/demo/ may be a package.
        among_tests = re.search(r"(?:^|/)tests?/", outermost)
        folders.update(filter(survey.is_aside, _around(survey, path)) if among_tests else [outermost])
    inner = {folder for folder in folders if folder != package and is_within(folder, package)}
    tops = sorted(folder for folder in inner if inner.isdisjoint(folders_above(folder)))
    return [f"--ignore={relative(folder, package)}" for folder in tops]


def _has_pytest(python: str, place: Path) -> bool:
    if any(Path(python).parent.parent.glob("lib/python*/site-packages/pytest")):
        return True
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))"
    try:
        return processes.run([python, "-c", probe], place, _PROBE_SECONDS).code == 0
    except (OSError, ValueError):
        return False


def _needs_pytest(survey: Survey, path: str) -> bool:
    forms = r"^(?:(?:import|from) pytest\b|(?:async )?def test_|class Test\w*:(?![\s\S]*TestCase))"
    return bool(re.search(forms, survey.text(path), re.MULTILINE)) and _is_real(survey, path)


def _unittest(survey: Survey, package: str, python: str, files: Sequence[str]) -> str:
    """Have unittest start in each folder that it would not reach, since it enters only importable ones."""
    real = [path for path in files if _is_real(survey, path)]
    starts = {
        next(each for each in folders_above(path) if each == package or not survey.holds(each, "__init__.py"))
        for path in real
    }
    pattern = " -p '*test*.py'" * any(not posixpath.basename(path).startswith("test") for path in real)
    options = (
        f" -s {shlex.quote(relative(start, package))}" * (start != package) for start in sorted(starts)
    )
    runs = [f"{python} -m unittest discover{option}{pattern}" for option in options]
    if len(runs) == 1:
        return runs[0]
    # Not with &&, under which a failure in one folder would hide the next.
    return f"(failed=0; {''.join(f'{run} || failed=1; ' for run in runs)}exit $failed)"
