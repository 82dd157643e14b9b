"""Which Python the project is checked and tested with, and why that one."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopctl.doctor.diagnosis import Diagnosis
from loopctl.model.scope import Scope
from loopctl.source.languages import PYTHON
from loopctl.toolkit.interpreter import project_python
from loopctl.workspace import processes

_TOPIC = "python"
_DEPENDENCIES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "requirements.txt", "environment.yml")
_ON_PATH = "it is first on PATH, and there is no environment"


def examine_interpreter(scope: Scope, paths: Sequence[str]) -> Iterator[Diagnosis]:
    if not scope.python and not any(path.endswith(PYTHON) for path in paths):
        return
    folder, python = Path(scope.root, scope.folder), project_python(scope)
    name, why = python.removeprefix(f"{scope.root}/"), _why(scope, python)
    if not (version := _version(python, folder)):
        remedy = "Make its environment again, or name another with --python."
        yield Diagnosis(_TOPIC, "problem", f"{name} does not run. It is used because {why}", remedy)
        return
    yield Diagnosis(_TOPIC, "ok", f"{name} ({version}), because {why}")
    if scope.python:
        return
    environments = (file.parent for file in sorted(folder.glob("*/pyvenv.cfg")))
    if dead := [each.name for each in environments if not (each / "bin/python").exists()]:
        text = f"{dead[0]} is passed over, since the Python that it was made from is gone"
        yield Diagnosis(_TOPIC, "warning", text, "Make it again.")
    elif why == _ON_PATH and (file := next((f for f in _DEPENDENCIES if (folder / f).exists()), None)):
        text = f"there is a {file}, and imports that this interpreter lacks will count as errors"
        yield Diagnosis(_TOPIC, "warning", text, "Activate the project's environment, or give --python.")


def _why(scope: Scope, python: str) -> str:
    if scope.python:
        return "--python or the settings name it"
    if python not in (scope.shell_python, sys.executable) or Path(python).is_relative_to(scope.root):
        return "it is the project's own environment"
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if (prefix := os.environ.get(variable)) and Path(prefix, "bin/python") == Path(python):
            return f"${variable} names it"
    return _ON_PATH if scope.shell_python else "it runs loopctl, and PATH has no other"


def _version(python: str, folder: Path) -> str:
    try:
        ran = processes.run([python, "--version"], folder, 20)
    except OSError:
        return ""
    return ran.output.strip()[:40] if ran.code == 0 else ""
