"""Hands a project's rules to its own ast-grep command, when they use what the library lacks."""

import contextlib
import json
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from loopctl.checks.choosing import RULES
from loopctl.checks.rules.project import Project
from loopctl.checks.rules.rule import CannotScan, Yaml
from loopctl.model.findings import Finding, Kind
from loopctl.workspace import processes

_PROGRAM_FOLDERS = ("node_modules/.bin", ".venv/bin", "venv/bin")
_TIMEOUT_SECONDS = 300
_KEPT_BYTES = 256 << 20
_FILES_PER_RUN = 500


def run_command(root: Path, project: Project, paths: Collection[str]) -> list[Finding]:
    origin, feature = project.needs_command or ("", "")
    home = root / project.prefix
    places = [str(top / folder) for top in (home, root) for folder in _PROGRAM_FOLDERS]
    program = shutil.which("ast-grep", path=os.pathsep.join([*places, *os.get_exec_path()]))
    if program is None:
        cause = f"{feature} needs the ast-grep command, which is not installed"
        raise CannotScan(origin, cause, "Install it in the project, or put it on PATH")
    # The command would follow a link that it is given by name, though not one that it comes upon.
    files = (path for path in paths if os.path.isfile(root / path) and not os.path.islink(root / path))
    wanted = {path.removeprefix(project.prefix): path for path in files}
    names = list(wanted)
    batches = (names[start : start + _FILES_PER_RUN] for start in range(0, len(names), _FILES_PER_RUN))
    kinds: dict[str, Kind] = {rule.id: rule.kind for rule in project.rules}
    return [
        Finding(
            kind=kinds.get(match["ruleId"], "note"),
            source=RULES,
            rule=match["ruleId"],
            message=match["message"],
            path=wanted[match["file"]],
            line=match["range"]["start"]["line"] + 1,
            column=match["range"]["start"]["column"] + 1,
        )
        for batch in batches
        for match in _matches([program, "scan", "--json=compact", "--", *batch], home, origin)
        if match["file"] in wanted
    ]


def _matches(command: list[str], folder: Path, origin: str) -> list[Yaml]:
    remedy = "Run `ast-grep scan` and correct what it reports"
    try:
        finished = processes.run(command, folder, _TIMEOUT_SECONDS, keep=_KEPT_BYTES, errors_apart=True)
    except OSError as error:
        raise CannotScan(origin, f"the ast-grep command did not start: {error.strerror}", remedy) from None
    # It exits with 1 when a rule of severity `error` matched.
    if finished.code in (0, 1):
        with contextlib.suppress(ValueError):
            return json.loads(finished.output)
    said = [line for line in finished.errors.splitlines() if line.startswith(("Warning", "Error", "╰▻"))]
    cause = "it timed out" if finished.code is None else " ".join(said).replace("╰▻", ":")
    raise CannotScan(origin, f"the ast-grep command failed: {cause or 'it gave no report'}", remedy)
