"""`go test` as a test runner."""

import re
from collections.abc import Iterator
from pathlib import Path

from loopctl.formats.go_results import read_go_test
from loopctl.formats.summaries import Summary
from loopctl.toolkit.path_shims import PathShim
from loopctl.toolkit.runner import TestRunner
from loopctl.toolkit.survey import Found, Survey

_SHIM = PathShim("go", Path(__file__).with_name("recorder.py"), read_go_test)
_SUMMARY = Summary(
    counts=(r"^(?:ok  ?\t(?!.*\[no tests to run\])|FAIL\t|--- FAIL)",),
    none=(r"\[no test files\]|\[no tests to run\]|^no packages to test|^\t\S+\t+coverage: 0\.0%",),
    programs=("go",),
)
_COMMAND = "go test ./..."
# Go passes over folders that begin with an underscore.
_TEST_FILE = re.compile(r"^(?!_|.*/_).*_test\.go$")
_TEST = re.compile(r"^func (?:Test(?!Main\b)|Example|Fuzz)", re.MULTILINE)


def _find_suites(survey: Survey) -> Iterator[Found]:
    for module, files in survey.by_package(survey.named(_TEST_FILE), "go.mod").items():
        if survey.holds(module, "go.mod") and any(_TEST.search(survey.text(path)) for path in files):
            yield Found(module, _COMMAND, files)


RUNNER = TestRunner(
    language="Go",
    manifests=("go.mod",),
    find_suites=_find_suites,
    guess=lambda survey: Found(survey.top, _COMMAND, ()) if survey.holds(survey.top, "go.mod") else None,
    with_test_verb=("go",),
    attach=_SHIM.attach,
    read=_SHIM.read,
    summary=_SUMMARY,
)
