"""Puts a recorder on PATH under a runner's name, where make and scripts find it too, and reads its logs."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loopctl.formats.cases import Report
from loopctl.toolkit.runner import SuiteRun

_FOLDER = "toolchains"
# A reporter unsets the variable: what its tests start is their business, and may be meant to fail.
_SCRIPT = """#!/bin/sh
if [ -n "$LOOPCTL_REPORTS" ]; then
    case " $* " in *" test "* | *" t "*) exec {recorder} "$@" ;; esac
fi
exec {program} "$@"
"""


class PathShim(NamedTuple):
    """The `attach` and `read` of a runner that takes no plugin, and must be given flags."""

    program: str
    recorder: Path
    """The runner's own part of the recorder. `recorder.py` says what that must define."""
    read_log: Callable[[Iterable[str], Mapping[str, Any], Path], Report]
    """Takes the lines that were printed, the facts that the recorder returned, and the project's root."""

    def attach(self, run: SuiteRun) -> None:
        if not (found := shutil.which(self.program)):
            return
        shim, real = run.scratch / _FOLDER / self.program, os.path.abspath(found)
        python = [sys.executable, "-I", "-S", "-B", str(Path(__file__).with_name("recorder.py"))]
        script = _SCRIPT.format(
            recorder=shlex.join([*python, str(self.recorder), str(shim), real]),
            program=shlex.quote(real),
        )
        run.write_program(shim, script)

    def read(self, run: SuiteRun) -> Iterator[Report]:
        for log in sorted((run.scratch / _FOLDER).glob(f"*.{self.program}-log")):
            try:
                facts = json.loads(Path(f"{log}.end").read_bytes())
            except (OSError, ValueError):  # it was killed
                yield Report(given=True, cut_short=True)
                continue
            with log.open(encoding="utf-8", errors="replace", newline="\n") as lines:
                report = self.read_log(lines, facts, run.root)
            # The command may go on to hide the exit code, and no test speaks for this failure.
            is_explained = any(case.status in ("failed", "broken") for case in report.cases)
            report.cut_short |= facts["code"] != 0 and report.given and not is_explained
            yield report
