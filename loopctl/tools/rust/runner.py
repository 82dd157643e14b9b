"""`cargo test` as a test runner."""

from pathlib import Path

from loopctl.formats.cargo_results import read_cargo_test
from loopctl.formats.summaries import Summary
from loopctl.toolkit.path_shims import PathShim

_SHIM = PathShim("cargo", Path(__file__).with_name("recorder.py"), read_cargo_test)
_SUMMARY = Summary(
    # The second is nextest's.
    counts=(r"^test result: \w+\. (\d+) passed; (\d+) failed", r"^\s*Summary \[.*\] (\d+) tests? run"),
    programs=("cargo",),
)
RUNNER = _SHIM.runner("Cargo.toml", "cargo test", _SUMMARY)
