"""Which Python the project is checked and tested with, and why that one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from loopctl.doctor.diagnosis import Diagnosis
from loopctl.model.scope import Scope
from loopctl.source.languages import PYTHON
from loopctl.toolkit.interpreter import ON_PATH, find_interpreter
from loopctl.workspace import processes

_TOPIC = "python"
# By the file that lists the dependencies, what makes their environment.
_MAKERS = {
    "uv.lock": "uv sync",
    "poetry.lock": "poetry install",
    "pdm.lock": "pdm install",
    "Pipfile": "pipenv install --dev",
    "hatch.toml": "hatch env create",
    "environment.yml": "conda env create",
    "requirements.txt": "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
}


def examine_interpreter(scope: Scope, paths: Sequence[str]) -> Iterator[Diagnosis]:
    if not scope.python and not any(path.endswith(PYTHON) for path in paths):
        return
    folder, found = Path(scope.root, scope.folder), find_interpreter(scope)
    python, name, why = found.path, found.path.removeprefix(f"{scope.root}/"), found.why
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
    elif why == ON_PATH and (file := next((f for f in _MAKERS if (folder / f).exists()), None)):
        text = f"there is a {file}, and imports that this interpreter lacks will count as errors"
        yield Diagnosis(_TOPIC, "warning", text, f"Run `{_MAKERS[file]}`, or give --python.")


def _version(python: str, folder: Path) -> str:
    try:
        ran = processes.run([python, "--version"], folder, 20)
    except OSError:
        return ""
    return ran.output.strip()[:40] if ran.code == 0 else ""
