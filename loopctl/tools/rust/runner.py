"""`cargo test` as a test runner."""

import os
from pathlib import Path

from loopctl.formats.cargo_results import read_cargo_test
from loopctl.formats.folders import holds
from loopctl.formats.summaries import Summary
from loopctl.toolkit.path_shims import PathShim
from loopctl.toolkit.runner import TestRunner

_SHIM = PathShim("cargo", Path(__file__).with_name("recorder.py"), read_cargo_test)

RUNNER = TestRunner(
    manifests=("Cargo.toml",),
    detect=lambda at: "cargo test" if holds(at.package, "Cargo.toml") else None,
    with_test_verb=("cargo",),
    is_out_of_place=lambda program, top: program == "cargo" and not os.path.exists(top / "Cargo.toml"),
    attach=_SHIM.attach,
    read=_SHIM.read,
    summary=Summary(
        # The second is nextest's.
        counts=(r"^test result: \w+\. (\d+) passed; (\d+) failed", r"^\s*Summary \[.*\] (\d+) tests? run"),
        programs=("cargo",),
    ),
)
