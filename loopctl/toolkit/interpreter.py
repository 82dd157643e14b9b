"""Finds the project's Python interpreter. Pyright does not look in ./.venv by itself."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from loopctl.model.scope import Scope
from loopctl.toolkit.checker import run_command
from loopctl.toolkit.environments import MANIFESTS, VARIABLES, Interpreter, own_environment
from loopctl.toolkit.folders import nested
from loopctl.workspace.paths import folders_up_to
from loopctl.workspace.text import read_text
from loopctl.workspace.tree import Tree, stamp

ON_PATH = "it is first on PATH, and there is no environment"
# The working directory goes first, so that no file of the project's is imported.
_PRINT_SEARCH_PATH = """
import sys
sys.path = [entry for entry in sys.path if entry]
import os
print("\\n".join(entry for entry in sys.path if entry != os.path.dirname(os.__file__)))
"""
_search_paths: dict[object, tuple[object, list[Path]]] = {}


def shell_python() -> str | None:
    """Return what `python` means to the person who starts the loop."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if (prefix := os.environ.get(variable)) and (python := Path(prefix, "bin/python")).is_file():
            return str(python)
    found = shutil.which("python3") or shutil.which("python")
    return os.path.abspath(found) if found else None


def shell_variables() -> dict[str, str]:
    """Return the variables that tell where this shell's environment managers keep their environments."""
    return {name: value for name in VARIABLES.split() if (value := os.environ.get(name))}


def find_interpreter(scope: Scope, package: str | None = None) -> Interpreter:
    """Find the interpreter anew, since the agent may create the environment. Links are not resolved."""
    if scope.python:
        return Interpreter(scope.python, "--python or the settings name it")
    root, variables = Path(scope.root), scope.shell_variables or shell_variables()
    for place in folders_up_to(root / (scope.folder if package is None else package), root):
        if own := own_environment(place, variables):
            return own
    if not scope.shell_python:
        return Interpreter(sys.executable, "it runs loopctl, and PATH has no other")
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if name in variables and Path(variables[name], "bin/python") == Path(scope.shell_python):
            return Interpreter(scope.shell_python, f"${name} names it")
    return Interpreter(scope.shell_python, ON_PATH)


def project_python(scope: Scope, package: str | None = None) -> str:
    return find_interpreter(scope, package).path


def python_packages(scope: Scope, tool: str, file: str, sources: Iterable[str]) -> list[str]:
    """The folders below the loop's that have settings for the tool, or an environment, of their own."""
    variables = scope.shell_variables or shell_variables()
    return [
        name
        for name in nested(scope, tool, sources, (file, *MANIFESTS))
        if own_settings(folder := Path(scope.root, name), tool, file) or own_environment(folder, variables)
    ]


def own_settings(folder: Path, tool: str, file: str = "") -> Path | None:
    """Return the folder's file of that name, or else its pyproject.toml if that has a table for the tool."""
    if (folder / file).is_file():
        return folder / file
    try:
        has_table = re.search(rf"^\s*\[+tool\.{tool}[].]", read_text(folder / "pyproject.toml"), re.MULTILINE)
    except OSError:
        return None
    return folder / "pyproject.toml" if has_table else None


def _search_path(python: str, folder: Path, env: dict[str, str]) -> list[Path]:
    """Ask the interpreter. A virtual environment's is asked again only if what sets its path has changed."""
    key, version = (python, folder, (os.environ | env).get("PYTHONPATH")), _path_settings(python)
    if not version or key not in _search_paths or _search_paths[key][0] != version:
        said = run_command(python, [python, "-c", _PRINT_SEARCH_PATH], folder, 60, env)
        _search_paths[key] = not said.code and version, [folder / line for line in said.output.splitlines()]
    return _search_paths[key][1]


def _path_settings(python: str) -> object:
    """Return all that a virtual environment's search path depends on, or None if that is not known."""
    home = Path(python).parent.parent
    with contextlib.suppress(OSError):
        if re.search(r"(?im)^include-system-site-packages *= *false", read_text(home / "pyvenv.cfg")):
            folders = sorted(home.glob("lib*/*/site-packages"))
            files = [file for folder in folders for file in sorted(folder.glob("*.pth"))]
            # A folder that such a file names counts only while it exists.
            named = [
                os.path.exists(file.parent / line) for file in files for line in read_text(file).splitlines()
            ]
            stamps = [stamp(each) for each in (python, home / "pyvenv.cfg", *files)]
            return stamps, named, [folder.stat().st_mtime_ns for folder in folders]
    return None


def import_folders(python: str, root: Path, folder: Path, tree: Tree, env: dict[str, str]) -> list[Path]:
    """Return where the interpreter finds packages, less the standard library and the project's own source."""
    installed = [root / path for path in tree.installed]
    paths = _search_path(python, folder, env)
    return [p for p in paths if not p.is_relative_to(root) or any(map(p.is_relative_to, installed))]


def source_folders(python: str, root: Path) -> list[Path]:
    """Return the project's own folders that the interpreter imports from, as after an editable install."""
    paths = _search_path(python, root, {})
    return [p for p in paths if p.is_relative_to(root) and not p.is_relative_to(Path(python).parent.parent)]
