"""Has coverage.py measure this process, and appends the project's lines that ran to an LCOV report.

Only one measurement runs at a time, so where the project starts its own, this reads along with that one.
It runs in the project's interpreter, so it imports nothing of loopctl and keeps to Python 3.7.
"""

from __future__ import annotations

import atexit
import filecmp
import functools
import os
import sys
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any


class Recorder:
    def __init__(self, root: str, reports: str) -> None:
        self.root, self.reports, self.folder = os.path.realpath(root), reports, os.getcwd()
        self.own: Any = None
        self.borrowed: set[str] = set()
        """The files that the project's own measurement leaves out, and traces only for this one."""
        self.origin = functools.lru_cache(maxsize=None)(self._origin)

    def start(self) -> bool:
        """Begin to record. Return whether this Python has a coverage.py that can."""
        try:
            coverage, selector = import_module("coverage"), import_module("coverage.inorout").InOrOut
            selector.check_include_omit_etc = self._widened(selector.check_include_omit_etc)
        except (ImportError, AttributeError):
            return False
        data = coverage.CoverageData
        data.add_lines, data.add_arcs = self._copying(data.add_lines), self._copying(data.add_arcs)
        if not coverage.Coverage.current():
            # Without this, what follows a switch of greenlets is lost, as in SQLAlchemy's async code.
            concurrency = ["thread", "greenlet"] if find_spec("greenlet") else None
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.own = coverage.Coverage(data_file=None, config_file=False, concurrency=concurrency)
                self.own.start()
            atexit.register(self._flush)
            os._exit = self._flushing(os._exit)
        return True

    def report_missing(self) -> None:
        with open(os.path.join(self.reports, "python.problem"), "wb") as file:
            remedy = "Install coverage 6.3 or later there, as with `pip install coverage`."
            file.write(os.fsencode(f"{sys.executable} runs the tests, and has no coverage.py. {remedy}"))

    def _origin(self, file: str) -> str:
        """Return the project's file that this is, or is an installed copy of, as under tox."""
        _, is_installed, inner = file.rpartition("/site-packages/")
        if not is_installed:
            return file if file.startswith(os.path.join(self.root, "")) else ""
        homes = (os.path.join(top, below, inner) for top in (self.folder, self.root) for below in ("", "src"))
        return next((home for home in homes if os.path.isfile(home) and filecmp.cmp(home, file, False)), "")

    def _widened(self, check: Any) -> Any:
        def why_not_traced(selector: Any, file: str, frame: Any) -> str | None:
            if self.own and selector is self.own._inorout:
                return None if self.origin(file) else "is not the project's"
            reason = check(selector, file, frame)
            # Without a frame, it is asked which files to report on.
            if reason and frame and self.origin(file):
                self.borrowed.add(file)
                return None
            return reason

        return why_not_traced

    def _copying(self, add: Any) -> Any:
        def copy_and_add(data: Any, measured: dict[str, Any]) -> None:
            top = import_module("coverage.files").relative_directory()
            files = {name: os.path.join(top, name) for name in measured}
            self._write({self.origin(files[name]): measured[name] for name in measured})
            add(data, {name: measured[name] for name in measured if files[name] not in self.borrowed})

        return copy_and_add

    def _write(self, measured: dict[str, Any]) -> None:
        rows: list[str] = []
        for file in filter(None, measured):
            # With branch coverage these are pairs of lines, and a negative one is a way in or out.
            steps: list[Any] = [each if isinstance(each, tuple) else (each,) for each in measured[file]]
            lines = {line for step in steps for line in step if line > 0}
            rows += [f"SF:{file}\n", *(f"DA:{line},1\n" for line in lines), "end_of_record\n"]
        # A process that the tests left behind may outlive the folder.
        if os.path.isdir(self.reports):
            with open(os.path.join(self.reports, f"python-{os.getpid()}.lcov"), "ab") as report:
                report.write(os.fsencode("".join(rows)))

    def _flush(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.own.get_data()
        self._write({})

    def _flushing(self, leave: Any) -> Any:
        """Wrap the exit that a forked process takes, which skips `atexit`."""

        def flush_and_leave(status: int) -> None:
            try:
                self._flush()
            finally:
                leave(status)

        return flush_and_leave
