"""A pytest plugin that writes each result as a line of JSON.

It runs in the project's interpreter, so it imports nothing of loopctl and keeps to Python 3.7.
It is usually loaded while pytest is still being imported, hence pluggy, and PYTEST_DONT_REWRITE.
"""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Generator
from typing import Any

import pluggy

_hook = pluggy.HookimplMarker("pytest")


def _write(file: str, **event: object) -> None:
    with open(file, "a", encoding="utf-8") as stream:
        stream.write(json.dumps(event) + "\n")


def _new_file(folder: str) -> str:
    return os.path.join(folder, f"{uuid.uuid4().hex}.jsonl")


def _path(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


@_hook(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    outcome = yield
    error = outcome.excinfo[1] if outcome.excinfo else None
    folder = os.environ.get("LOOPCTL_REPORTS")
    if folder and error and type(error).__name__ == "ConftestImportFailure":
        file, cause = _new_file(folder), error.__cause__
        detail = f"{type(cause).__name__}: {cause}"
        _write(file, path=str(error.path), name="conftest", status="broken", detail=detail)
        _write(file, end=True)


@_hook(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    folder = os.environ.get("LOOPCTL_REPORTS")
    if folder or hasattr(config, "workerinput"):
        # A test that did not get its turn would look fixed, or deleted.
        config.option.__dict__.update(continue_on_collection_errors=True, maxfail=0, lf=False, stepwise=False)
    if not folder:
        yield
        return
    if getattr(config.option, "numprocesses", None) or getattr(config.option, "tx", None):
        # xdist's workers read the command line anew, with its -x.
        given = config.invocation_params
        object.__setattr__(given, "args", ("-p", __name__, *given.args))
    config.pluginmanager.register(Reporter(config, _new_file(folder)))
    # xdist's workers report through this process, and a pytest that a test starts is not the suite.
    ours = {name: os.environ.pop(name, "") for name in ("LOOPCTL_REPORTS", "PYTEST_PLUGINS")}
    others = [name for name in ours["PYTEST_PLUGINS"].split(",") if name != __name__]
    if others:
        os.environ["PYTEST_PLUGINS"] = ",".join(others)
    yield
    os.environ.update(ours)


class Reporter:
    def __init__(self, config: Any, file: str) -> None:
        self.config = config
        self.file = file
        self.paths: dict[str, str] = {}
        self.results: dict[str, dict[str, object]] = {}
        self.interrupted = False

    def pytest_sessionstart(self) -> None:
        _write(self.file, end=False)

    def pytest_collectstart(self, collector: Any) -> None:
        self.paths[collector.nodeid] = _path(collector)

    def pytest_itemcollected(self, item: Any) -> None:
        self.paths[item.nodeid] = _path(item)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed or report.skipped:
            _write(self.file, **self._describe(report, "broken" if report.failed else "skipped"))

    def pytest_runtest_logreport(self, report: Any) -> None:
        # Set-up, each subtest, the call and teardown all report. The first failure stands for the test.
        if self.results.get(report.nodeid, {}).get("status") == "failed":
            return
        if report.failed:
            self.results[report.nodeid] = self._describe(report, "failed")
            _write(self.file, **self.results[report.nodeid])
        elif report.skipped or (report.passed and report.when == "call"):
            status = "skipped" if report.skipped or hasattr(report, "wasxfail") else "passed"
            self.results[report.nodeid] = self._describe(report, status)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        result = self.results.pop(nodeid, None)
        if result and result["status"] != "failed":
            _write(self.file, **result)

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True

    def pytest_sessionfinish(self) -> None:
        _write(self.file, end=not self.interrupted)

    def _describe(self, report: Any, status: str) -> dict[str, object]:
        file, _, name = report.nodeid.partition("::")
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        path = self.paths.get(report.nodeid) or os.path.join(str(root), file)
        result: dict[str, object] = {"path": path, "name": name or "(file)", "status": status}
        if report.failed:
            line = report.location[1] if status == "failed" else None
            crash = getattr(report.longrepr, "reprcrash", None)
            result["line"] = 0 if line is None else line + 1
            result["cause"] = crash.message if crash else ""
            result["detail"] = report.longreprtext
        return result
