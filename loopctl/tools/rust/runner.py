"""`cargo test` as a test runner."""

import re
from collections.abc import Iterator
from pathlib import Path

from loopctl.formats.cargo_results import read_cargo_test
from loopctl.formats.summaries import Summary
from loopctl.source.multimap import multimap
from loopctl.toolkit.path_shims import PathShim
from loopctl.toolkit.runner import TestRunner
from loopctl.toolkit.survey import Found, Survey

_SHIM = PathShim("cargo", Path(__file__).with_name("recorder.py"), read_cargo_test)
_SUMMARY = Summary(
    # The second is nextest's.
    counts=(r"^test result: \w+\. (\d+) passed; (\d+) failed", r"^\s*Summary \[.*\] (\d+) tests? run"),
    programs=("cargo",),
)
_MANIFEST = "Cargo.toml"
_TEST = re.compile(r"^\s*(?:#\[(?:\w+::)*\w*test(?:_case)?\b|//[/!] ```)", re.MULTILINE)


def _find_suites(survey: Survey) -> Iterator[Found]:
    """Yield a suite for each workspace, and each crate outside one, that has a test or a doc test."""
    files = (path for path in survey.named(re.compile(r"\.rs$")) if _TEST.search(survey.text(path)))
    crates = ((survey.packages_around(path, _MANIFEST), path) for path in files)
    owners = multimap((_workspace(survey, tuple(around)), path) for around, path in crates if around)
    return (_suite(survey, package)._replace(files=its) for package, its in owners.items())


def _workspace(survey: Survey, crates: tuple[str, ...]) -> str:
    return next((crate for crate in crates if _is_workspace(survey, crate)), crates[0])


def _is_workspace(survey: Survey, package: str) -> bool:
    return bool(re.search(r"^\[workspace[].]", survey.read(package, _MANIFEST), re.MULTILINE))


def _suite(survey: Survey, package: str) -> Found:
    return Found(package, "cargo test --workspace" if _is_workspace(survey, package) else "cargo test", ())


RUNNER = TestRunner(
    language="Rust",
    manifests=(_MANIFEST,),
    find_suites=_find_suites,
    guess=lambda survey: _suite(survey, survey.top) if survey.holds(survey.top, _MANIFEST) else None,
    with_test_verb=("cargo",),
    attach=_SHIM.attach,
    read=_SHIM.read,
    summary=_SUMMARY,
)
