"""The `test` script of a package.json as a test runner, with a reporter for jest and vitest."""

import json
import os
import shlex
import shutil
from pathlib import Path

from loopctl.formats.folders import holds, text_or_empty
from loopctl.formats.summaries import NO_TESTS_FOUND, PASSED_OR_FAILED, Summary
from loopctl.toolkit.runner import Lookup, SuiteRun, TestRunner
from loopctl.workspace.json_values import Data
from loopctl.workspace.paths import folders_up_to

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
_LAUNCHERS = (*_LOCK_FILES.values(), "npx")
# Scripts often set NODE_OPTIONS outright, which would drop the reporter.
_NODE_WRAPPER = """#!/bin/sh
option={option}
case $NODE_OPTIONS in *"$option"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $option" ;; esac
exec {node} "$@"
"""


def script_command(root: Path, place: Path) -> str | None:
    """Return the command that runs the test script of the package.json in this folder, if it has one."""
    script = _package(place)["scripts"]["test"].text
    if not script.strip() or "no test specified" in script:
        return None
    return f"{_package_manager(folders_up_to(place, root))} test"


def _detect(at: Lookup) -> str | None:
    command = script_command(at.root, at.package)
    return command and at.run_in(at.package, command)


def _package_manager(places: list[Path]) -> str:
    """Return the manager that the nearest folder names. In a workspace, only the top package does."""
    for place in places:
        declared = _package(place)["packageManager"].text.partition("@")[0]
        if declared in _LOCK_FILES.values():
            return declared
        for name, manager in _LOCK_FILES.items():
            if holds(place, name):
                return manager
    return "npm"


def _package(place: Path) -> Data:
    return Data.parse(text_or_empty(place / "package.json"))


def _attach_preload(run: SuiteRun) -> None:
    preload = shutil.copy(Path(__file__).with_name("preload.cjs"), run.scratch)
    option = f"--require {json.dumps(str(preload), ensure_ascii=False)}"
    run.extend("NODE_OPTIONS", " ", option)
    if node := shutil.which("node"):
        script = _NODE_WRAPPER.format(option=shlex.quote(option), node=shlex.quote(os.path.abspath(node)))
        run.put_on_path(run.scratch / "bin" / "node", script)


RUNNER = TestRunner(
    manifests=("package.json",),
    detect=_detect,
    commands=("vitest", "jest"),
    with_test_verb=tuple(_LOCK_FILES.values()),
    not_a_run=(r"(?:jest|vitest|--) .*(?<!\S)-u(?:\s|$)",),
    is_out_of_place=lambda program, top: program in _LAUNCHERS and not os.path.exists(top / "package.json"),
    attach=_attach_preload,
    # The reporter is also what keeps watch mode off.
    attaches_beside_junit=True,
    summary=Summary(
        counts=(PASSED_OR_FAILED,),
        none=(NO_TESTS_FOUND, r"^Error: no test specified"),
        programs=("node", *_LAUNCHERS, "vitest", "jest"),
    ),
)
