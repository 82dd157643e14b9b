"""`go test` as a test runner."""

from pathlib import Path

from loopctl.formats.go_results import read_go_test
from loopctl.formats.summaries import Summary
from loopctl.toolkit.path_shims import PathShim

_SHIM = PathShim("go", Path(__file__).with_name("recorder.py"), read_go_test)
_SUMMARY = Summary(
    counts=(r"^(?:ok  ?\t(?!.*\[no tests to run\])|FAIL\t|--- FAIL)",),
    none=(r"\[no test files\]|\[no tests to run\]|^no packages to test|^\t\S+\t+coverage: 0\.0%",),
    programs=("go",),
)
RUNNER = _SHIM.runner("go.mod", "go test ./...", _SUMMARY)
