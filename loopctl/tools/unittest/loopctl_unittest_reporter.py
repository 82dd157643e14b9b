"""Writes the result of each test in a unittest suite as a line of JSON, whichever runner runs the suite.

`startup.py` loads it in the project's interpreter, so it imports nothing of loopctl and keeps to Python 3.7.
"""

from __future__ import annotations

import functools
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

_SUITE: Any = sys.modules["unittest.suite"].BaseTestSuite
_run_suite = _SUITE.__call__
_FIXTURE = re.compile(r"(setUp|tearDown)(?:Class|Module) \((.*)\)")
_STATUSES = {
    "addSuccess": "passed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
    "addFailure": "failed",
    "addError": "failed",
}
_RANKS = ("", "skipped", "passed", "failed")


def _run_and_report(suite: Any, *given: Any, **options: Any) -> Any:
    result = given[0] if given else options.get("result")
    if type(result).__name__ == "RemoteTestResult":
        _prepare_django_worker(result)
    if result is None or "LOOPCTL_REPORTS" not in os.environ:
        return _run_suite(suite, *given, **options)
    # A runner that a test starts is not the suite, and inner suites report through this one.
    ours = {
        name: os.environ.pop(name) for name in ("LOOPCTL_REPORTS", "PYTEST_PLUGINS") if name in os.environ
    }
    others = [name for name in ours.get("PYTEST_PLUGINS", "").split(",") if not name.startswith("loopctl_")]
    os.environ.update({"PYTEST_PLUGINS": ",".join(others)} if any(others) else {}, LOOPCTL_UNITTEST="1")
    try:
        reporter = _Reporter(ours["LOOPCTL_REPORTS"], suite, result)
        outcome = _run_suite(suite, *given, **options)
        reporter.finish(is_whole=not getattr(result, "shouldStop", False))
        return outcome
    finally:
        os.environ.update(ours)


def _prepare_django_worker(result: Any) -> None:
    """Keep a worker of `--parallel` going. Without tblib, the first traceback that it sends ends the run."""
    result.failfast = False
    # The class is changed, since the result itself is sent along with a subtest.
    kind = result.__class__
    if "tblib" in sys.modules or kind.addError.__name__ == "add_as_text":
        return

    def sendable(add: Callable[..., None]) -> Callable[..., None]:
        def add_as_text(*given: Any) -> None:
            error = given[-1]
            if error:
                vars(error[1])["_loopctl_traceback"] = _traceback(error)
            add(*given[:-1], error and (error[0], error[1], None))

        return add_as_text

    for name in ("addError", "addFailure", "addSubTest"):
        setattr(kind, name, sendable(getattr(kind, name)))


def _traceback(error: Any) -> str:
    return error[1].__dict__.get("_loopctl_traceback") or "".join(traceback.format_exception(*error))


def _tests_in(suite: Any) -> Iterator[Any]:
    for each in suite:
        yield from _tests_in(each) if isinstance(each, _SUITE) else [each]


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _module_file(name: str) -> str:
    stems = (os.path.join(folder, *name.split(".")) for folder in sys.path)
    files = (stem + ending for stem in stems for ending in (".py", "/__init__.py"))
    file = getattr(sys.modules.get(name), "__file__", None) or next(filter(os.path.isfile, files), "")
    return file and os.path.abspath(file)


def _place(test: Any) -> tuple[str, str]:
    """Return the test's file, and its name as pytest would give it."""
    kind = test.__class__
    if kind.__module__ == "unittest.loader":  # it stands for a module that failed to import, or was skipped
        file = _module_file(test._testMethodName)
        return file, "(file)" if file else test._testMethodName
    if hasattr(test, "_dt_test"):
        return os.path.abspath(test._dt_test.filename or ""), test.id()
    if kind.__module__ == "unittest.case" or not hasattr(test, "_testMethodName"):
        return "", test.id()
    return _module_file(kind.__module__), "::".join([*kind.__qualname__.split("."), test._testMethodName])


class _Reporter:
    def __init__(self, folder: str, suite: Any, result: Any) -> None:
        # A test may replace `open`, or the whole file system.
        file = os.path.join(folder, f"{os.urandom(16).hex()}.jsonl")
        self.stream = open(file, "a", encoding="utf-8", buffering=1)  # noqa: SIM115
        self.statuses: dict[tuple[str, str], str] = {}
        self.members: dict[str, list[tuple[str, str]]] = {}
        """The tests of each module and class."""
        for test in _tests_in(suite):
            place, kind = _place(test), test.__class__
            self.statuses[place] = ""
            for owner in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}"):
                self.members.setdefault(owner, []).append(place)
        self._write(end=False)
        # A test that did not get its turn would look fixed, or deleted.
        result.failfast = False
        for name in (*_STATUSES, "addSubTest"):
            if hasattr(result, name):
                setattr(result, name, self._listening(name, getattr(result, name)))

    def finish(self, *, is_whole: bool) -> None:
        for (path, name), status in self.statuses.items():
            if status != "failed" and (status or is_whole):
                self._write(path=path, name=name, status=status or "skipped")
        self._write(end=is_whole)
        self.stream.close()

    def _listening(self, event: str, add: Callable[..., None]) -> Callable[..., None]:
        def note_and_add(test: Any, *given: Any, **options: Any) -> None:
            if not self.stream.closed:
                self._note(event, test, [None, *given, *options.values()][-1])
            add(test, *given, **options)

        return note_and_add

    def _note(self, event: str, test: Any, error: Any) -> None:
        status = _STATUSES.get(event) or ("failed" if error else "passed")
        test = test.test_case if test.__class__.__name__ == "_SubTest" else test
        places = [_place(test)]
        fixture = _FIXTURE.fullmatch(test.id())
        if fixture and fixture[2] in self.members:
            places = self.members[fixture[2]][0 if fixture[1] == "setUp" else -1 :]
        for place in places:
            # Each subtest and the clean-up report too. The first failure stands for the test.
            if _RANKS.index(status) > _RANKS.index(self.statuses.get(place, "")):
                self.statuses[place] = status
                if status == "failed":
                    self._write_failure(place, test, error)

    def _write_failure(self, place: tuple[str, str], test: Any, error: Any) -> None:
        is_import = test.__class__.__module__ == "unittest.loader"
        detail = _traceback(error) if error else "It passed, and is marked as expected to fail."
        code = getattr(getattr(test, getattr(test, "_testMethodName", ""), None), "__code__", None)
        line = code.co_firstlineno if code and code.co_filename == place[0] else 0
        self._write(
            path=place[0], name=place[1], status="broken" if is_import else "failed", detail=detail, line=line
        )

    def _write(self, **event: object) -> None:
        self.stream.write(json.dumps(event) + "\n")


_SUITE.__call__ = _run_and_report
