"""The test script of a package.json, with a reporter for jest, vitest, Mocha and node:test."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from loopctl.formats.lcov import read_lcov
from loopctl.formats.summaries import NO_TESTS_FOUND, PASSED_OR_FAILED, Summary
from loopctl.formats.v8_coverage import read_v8_coverage
from loopctl.model.outcomes import Lines
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.runner import SuiteRun, TestRunner
from loopctl.tools.node import suites

_MANAGERS = tuple(dict.fromkeys(suites.LOCK_FILES.values()))
# Scripts often set NODE_OPTIONS outright, which would drop the reporter.
_NODE_WRAPPER = """#!/bin/sh
option={option}
case $NODE_OPTIONS in *"$option"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $option" ;; esac
exec {node} "$@"
"""


def _attach_preload(run: SuiteRun) -> None:
    # Coverage tools and compilers leave alone what lies in a folder of this name.
    folder = run.scratch / "node_modules"
    folder.mkdir()
    for file in Path(__file__).parent.glob("*.cjs"):
        shutil.copy(file, folder)
    preload = folder / "preload.cjs"
    option = f"--require {json.dumps(str(preload), ensure_ascii=False)}"
    run.extend("NODE_OPTIONS", " ", option)
    if node := shutil.which("node"):
        script = _NODE_WRAPPER.format(option=shlex.quote(option), node=shlex.quote(os.path.abspath(node)))
        run.write_program(run.scratch / "bin" / "node", script)


def _attach_coverage(run: SuiteRun) -> None:
    (folder := run.coverage_folder() / "v8").mkdir()
    run.env["NODE_V8_COVERAGE"] = str(folder)


def _read_coverage(run: SuiteRun) -> Iterator[Lines]:
    """Read what `coverage.cjs` gathered: LCOV from Jest and Vitest, and Node's own for all else."""
    folder = run.coverage_folder()
    for file in folder.glob("javascript-*.lcov"):
        yield read_lcov(file, root=run.root, folder=run.folder)
    rewriters = tuple(f"coverage-{file.stem}-" for file in folder.glob("*.rewrites"))
    began = (run.scratch / "node_modules" / "preload.cjs").stat().st_mtime
    for place in {
        folder / "v8",
        *(Path(os.fsdecode(file.read_bytes())) for file in folder.glob("*.elsewhere")),
    }:
        for file in place.glob("coverage-*.json"):
            is_usable = not file.name.startswith(rewriters) and file.stat().st_mtime >= began
            if is_usable and (lines := read_v8_coverage(file, run.root)):
                yield lines


RUNNER = TestRunner(
    language="JavaScript",
    manifests=(suites.MANIFEST,),
    find_suites=suites.find_suites,
    guess=suites.guess,
    commands=("vitest|jest|mocha", "node --test"),
    with_test_verb=(*_MANAGERS, "turbo", "nx(?: run-many)?"),
    not_a_run=(r"(?:jest|vitest|--) .*(?<!\S)-u(?:\s|$)",),
    attach=_attach_preload,
    attaches_beside_junit=True,
    covers=SCRIPTS,
    attach_coverage=_attach_coverage,
    read_coverage=_read_coverage,
    summary=Summary(
        counts=(
            PASSED_OR_FAILED,
            r"^[#ℹ] (?:pass|fail) (\d+)$",  # node --test, TAP  # noqa: RUF001
            r"^\s*(\d+) (?:passing|failing)(?: \(.*\))?$",  # Mocha
        ),
        none=(NO_TESTS_FOUND, r"^Error: no test specified"),
        programs=("node", *_MANAGERS, "npx", "vitest", "jest", "mocha", "turbo", "nx"),
    ),
)
