"""`bun test` as a test runner. It takes no plugin, so a stand-in on PATH asks it for a JUnit report."""

import contextlib
import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from loopctl.formats.cases import Case, Report, Status
from loopctl.formats.folders import project_path
from loopctl.formats.junit import cause_and_detail, failures_of, parse_report
from loopctl.formats.lcov import read_lcov
from loopctl.formats.summaries import Summary
from loopctl.model.outcomes import Lines
from loopctl.source.languages import SCRIPTS
from loopctl.toolkit.runner import SuiteRun, TestRunner

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# Bun writes only one report, so a project that asks for its own keeps that.
_SHIM = r"""#!/bin/sh
here={folder}
others=$(set -f; IFS=:; for each in $PATH; do [ "$each" = "$here" ] || printf %s: "$each"; done)
bun=$(PATH=${{others%:}}; command -v bun) || {{ echo "sh: bun: not found" >&2; exit 127; }}
[ -n "$LOOPCTL_REPORTS$TURBO_LOOPCTL" ] || exec "$bun" "$@"
# `bun run` gives its script to bash, with node_modules/.bin first on PATH.
[ "$1" = test ] || BASH_ENV=${{BASH_ENV:-$here/first}} exec "$bun" "$@"
[ "$BASH_ENV" = "$here/first" ] && unset BASH_ENV
unset LOOPCTL_REPORTS TURBO_LOOPCTL PYTEST_PLUGINS
shift
for word; do
    shift
    case $word in --bail | --bail=* | --watch) ;; *) set -- "$@" "$word" ;; esac
done
if [ -d "$here/coverage" ]; then
    lines=$(mktemp -d "$here/coverage/XXXXXX") && printf %s "$PWD" >"$lines/folder"
    # A threshold applies only where the project turns coverage on itself.
    if grep -qs '^ *coverageThreshold' bunfig.toml &&
        ! echo " $* " | grep -Eq -e ' --coverage | -c| --config|^ *coverage *= *true' - bunfig.toml; then
        grep -v '^ *coverageThreshold' bunfig.toml >"$lines/bunfig.toml"
        set -- "$@" --config="$lines/bunfig.toml"
    fi
    set -- "$@" --coverage --coverage-reporter=lcov --coverage-dir="$lines"
fi
case " $* " in *" --reporter"* | *" --help "*) exec "$bun" test "$@" ;; esac
grep -qs '^[^#]*junit' bunfig.toml && exec "$bun" test "$@"
run=$(mktemp "$here/run-XXXXXX") && printf %s "$PWD" >"$run"
exec "$bun" test --reporter=junit --reporter-outfile="$run.xml" "$@"
"""
_NOT_A_TEST = ("(unnamed)", "(unhandled error)")


def _attach(run: SuiteRun) -> None:
    folder = run.scratch / "bun"
    script = _SHIM.format(folder=shlex.quote(str(folder)))
    # Where bun is only in node_modules, `launchers.cjs` puts the stand-in on PATH.
    run.write_program(folder / "bun", script, on_path=shutil.which("bun") is not None)
    (folder / "first").write_bytes(os.fsencode(f"PATH={shlex.quote(str(folder))}:$PATH\n"))


def _read(run: SuiteRun) -> Iterator[Report]:
    for started in sorted((run.scratch / "bun").glob("run-??????")):
        folder, report = Path(os.fsdecode(started.read_bytes())), Report(given=True, cut_short=True)
        with contextlib.suppress(OSError, SyntaxError):
            for suite in parse_report(started.with_suffix(".xml")):
                path = project_path(folder / suite.get("name", ""), run.root)
                report.cases += _cases(suite, path, ())
            report.cut_short = False
        yield report


def _read_coverage(run: SuiteRun) -> Iterator[Lines]:
    for started in (run.scratch / "bun" / "coverage").glob("*/folder"):
        folder = Path(os.fsdecode(started.read_bytes()))
        yield read_lcov(started.with_name("lcov.info"), root=run.root, folder=folder)


def _cases(suite: "Element", path: str, groups: tuple[str, ...]) -> Iterator[Case]:
    for child in suite:
        title, line = child.get("name", ""), child.get("line", "")
        if child.tag == "testsuite":
            yield from _cases(child, path, (*groups, title))
        elif child.tag == "testcase":
            failures = failures_of(child)
            status: Status = (
                "failed" if failures else "passed" if child.find("skipped") is None else "skipped"
            )
            # A hook that fails is reported as its group, and an error outside any group as the file.
            name = " > ".join(groups if failures and title in _NOT_A_TEST else (*groups, title))
            detail = cause_and_detail(failures)[1] or cause_and_detail(failures)[0]
            number = int(line) if line.isdecimal() else 0
            yield Case(path, name or "(file)", status if name else "broken", "", detail, number)


RUNNER = TestRunner(
    attach=_attach,
    read=_read,
    attaches_beside_junit=True,
    covers=SCRIPTS,
    attach_coverage=lambda run: (run.scratch / "bun" / "coverage").mkdir(),
    read_coverage=_read_coverage,
    summary=Summary(
        counts=(r"^\s*(\d+) (?:pass|fail)$",), none=(r"^error: 0 test files matching",), programs=("bunx",)
    ),
)
