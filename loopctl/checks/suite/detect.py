"""Works out the command that runs a project's tests."""

import os
import re
import shlex
import shutil
from pathlib import Path

from loopctl.formats.folders import own_folders, text_or_empty
from loopctl.workspace.json_values import Data, Table, table
from loopctl.workspace.paths import folders_up_to
from loopctl.workspace.processes import run

_AGENTS_FILES = ("AGENTS.md", ".ralph/AGENT.md")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_MANIFESTS = (*_PYTHON_MANIFESTS, "package.json", "Cargo.toml", "go.mod")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_PYTEST_SECTIONS = {"pyproject.toml": "[tool.pytest", "setup.cfg": "[tool:pytest]", "tox.ini": "[pytest]"}
_PROBE_SECONDS = 20


def detect_test_command(root: Path, folder: Path, python: str) -> str | None:
    """A shell command to run in `folder`. `python` is the project's interpreter."""
    places = folders_up_to(folder, root)
    # A package within a larger repository is tested by its own command.
    home = next((place for place in places if _holds(place, *_MANIFESTS)), places[-1])
    for place in places[: places.index(home) + 1]:
        if command := _from_agents_file(place):
            return _run_in(place, folder, _with_local_program(command, root, place, python))
    if _has_python_tests(folder):
        return _pytest(root, folder, python)
    if _configures_pytest(home) or (
        home != folder and _holds(home, *_PYTHON_MANIFESTS) and _has_python_tests(home)
    ):
        return _run_in(home, folder, _pytest(root, home, python))
    if command := script_command(root, home):
        return _run_in(home, folder, command)
    if _holds(home, "Cargo.toml"):
        return "cargo test"
    if _holds(home, "go.mod"):
        return "go test ./..."
    if _holds(home, *_PYTHON_MANIFESTS) or any(
        n.endswith(".py") for _, names in own_folders(folder) for n in names
    ):
        return _pytest(root, folder, python)
    return None


def script_command(root: Path, place: Path) -> str | None:
    """What runs the test script of the package.json in this folder."""
    return f"{_package_manager(folders_up_to(place, root))} test" if _has_test_script(place) else None


def _from_agents_file(place: Path) -> str | None:
    for text in filter(None, (text_or_empty(place / name) for name in _AGENTS_FILES)):
        from loopctl.checks.suite.agents_file import named_test_command  # markdown_it is slow to import

        if command := named_test_command(text, place):
            return command
    return None


def _with_local_program(command: str, root: Path, place: Path, python: str) -> str:
    """People write `pytest` or `vitest` for the project's own, which a hook's PATH may not have."""
    program, space, rest = command.partition(" ")
    if not re.fullmatch(r"[\w.-]+", program):
        return command
    on_path = shutil.which(program) is not None
    in_project = Path(python).is_relative_to(root)
    for programs in (Path(python).parent, place / "node_modules" / ".bin"):
        if (in_project or not on_path) and os.path.isfile(programs / program):
            return f"{_spelled(programs / program, root, place)}{space}{rest}"
    return command


def _pytest(root: Path, place: Path, python: str) -> str:
    if shutil.which("pytest") and not _can_import_pytest(python, place):
        return "pytest"
    return f"{_spelled(Path(python), root, place)} -m pytest"


def _can_import_pytest(python: str, place: Path) -> bool:
    probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))"
    try:
        return run([python, "-c", probe], place, _PROBE_SECONDS).code == 0
    except (OSError, ValueError):
        return False


def _spelled(program: Path, root: Path, place: Path) -> str:
    # Links stay unresolved: a virtual environment's python is a link out of it.
    if not program.is_relative_to(root):
        return shlex.quote(str(program))
    relative = os.path.relpath(program, place)
    return shlex.quote(relative if "/" in relative else f"./{relative}")


def _run_in(place: Path, folder: Path, command: str) -> str:
    return command if place == folder else f"cd {os.path.relpath(place, folder)} && {command}"


def _has_python_tests(top: Path) -> bool:
    return any(
        re.fullmatch(r"test_.*\.py|.*_test\.py", name) for _, names in own_folders(top) for name in names
    )


def _configures_pytest(place: Path) -> bool:
    return _holds(place, "pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py") or any(
        section in text_or_empty(place / name) for name, section in _PYTEST_SECTIONS.items()
    )


def _has_test_script(place: Path) -> bool:
    script = table(_package(place).get("scripts")).get("test")
    return isinstance(script, str) and bool(script.strip()) and "no test specified" not in script


def _package_manager(places: list[Path]) -> str:
    """In a workspace, only the top package says which one is used."""
    for place in places:
        declared = str(_package(place).get("packageManager")).partition("@")[0]
        if declared in _LOCK_FILES.values():
            return declared
        for name, manager in _LOCK_FILES.items():
            if _holds(place, name):
                return manager
    return "npm"


def _package(place: Path) -> Table:
    return Data.parse(text_or_empty(place / "package.json")).table


def _holds(place: Path, *names: str) -> bool:
    return any(os.path.isfile(place / name) for name in names)
