"""`go test` as a test runner."""

import os
from pathlib import Path

from loopctl.formats.folders import holds
from loopctl.formats.go_results import read_go_test
from loopctl.formats.summaries import Summary
from loopctl.toolkit.path_shims import PathShim
from loopctl.toolkit.runner import TestRunner

_SHIM = PathShim("go", Path(__file__).with_name("recorder.py"), read_go_test)

RUNNER = TestRunner(
    manifests=("go.mod",),
    detect=lambda at: "go test ./..." if holds(at.package, "go.mod") else None,
    with_test_verb=("go",),
    is_out_of_place=lambda program, top: program == "go" and not os.path.exists(top / "go.mod"),
    attach=_SHIM.attach,
    read=_SHIM.read,
    summary=Summary(
        counts=(r"^(?:ok  ?\t(?!.*\[no tests to run\])|FAIL\t|--- FAIL)",),
        none=(r"\[no test files\]|\[no tests to run\]|^no packages to test|^\t\S+\t+coverage: 0\.0%",),
        programs=("go",),
    ),
)
