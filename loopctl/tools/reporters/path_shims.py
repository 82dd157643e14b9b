"""Puts the recorder on PATH as `go` and `cargo`, where make and scripts find it too, and reads its logs."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from loopctl.formats.cargo_results import read_cargo_test
from loopctl.formats.cases import Report
from loopctl.formats.go_results import read_go_test

_FOLDER = "toolchains"
_READERS = {"go": read_go_test, "cargo": read_cargo_test}
# What another runner's test starts is that test's business, and may be meant to fail.
_INSIDE_A_TEST = ("PYTEST_CURRENT_TEST", "JEST_WORKER_ID", "VITEST")
_SCRIPT = """#!/bin/sh
if [ "{marks}" = {ours} ]; then
    case " $* " in *" test "* | *" t "*) exec {recorder} "$@" ;; esac
fi
exec {program} "$@"
"""


def environment(scratch: Path, path: str | None) -> dict[str, str]:
    """`path` is what PATH is to be otherwise, if not our own."""
    folder = scratch / _FOLDER
    programs = {tool: os.path.abspath(found) for tool in _READERS if (found := shutil.which(tool))}
    if not programs:
        return {}
    folder.mkdir()
    recorder = [sys.executable, "-I", "-S", str(Path(__file__).with_name("recorder.py")), str(folder)]
    for tool, program in programs.items():
        script = _SCRIPT.format(
            marks="".join(f"${name}" for name in _INSIDE_A_TEST),
            ours=shlex.quote("".join(os.environ.get(name, "") for name in _INSIDE_A_TEST)),
            recorder=shlex.join([*recorder, tool, program]),
            program=shlex.quote(program),
        )
        (folder / tool).write_bytes(os.fsencode(script))
        (folder / tool).chmod(0o755)
    return {"PATH": os.pathsep.join([str(folder), *([path] if path else os.get_exec_path())])}


def read_reports(scratch: Path, root: Path) -> list[Report]:
    reports: list[Report] = []
    for tool, read in _READERS.items():
        for log in sorted((scratch / _FOLDER).glob(f"*.{tool}-log")):
            try:
                facts = json.loads(Path(f"{log}.end").read_bytes())
            except (OSError, ValueError):  # it was killed
                reports.append(Report(given=True, cut_short=True))
                continue
            with log.open(encoding="utf-8", errors="replace", newline="\n") as lines:
                report = read(lines, facts, root)
            # The command may go on to hide the exit code, and no test speaks for this failure.
            is_explained = any(case.status in ("failed", "broken") for case in report.cases)
            report.cut_short |= facts["code"] != 0 and report.given and not is_explained
            reports.append(report)
    return reports
