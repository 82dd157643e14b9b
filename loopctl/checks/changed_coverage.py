"""--changed-coverage: the share of the added lines that the tests ran."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from posixpath import dirname

from loopctl.model.findings import COVERAGE, Finding
from loopctl.model.outcomes import Lines, Measured, Outcome, Share, Unavailable
from loopctl.model.shortcuts import shortcut
from loopctl.printing import some_of
from loopctl.source.config.model import Run
from loopctl.source.config.reading import Reader
from loopctl.source.files import Files
from loopctl.source.languages import COMPONENTS, SCRIPTS
from loopctl.source.product_code import is_product_code
from loopctl.source.statements import Statement, statements_of
from loopctl.tools import index
from loopctl.tools.coverage import excusing_patterns
from loopctl.workspace.paths import upwards

MEASURED = (".py", *SCRIPTS, *COMPONENTS)
_IGNORED_FILE = re.compile(r"(?m)^\s*/[/*]\s*(?:istanbul|[cv]8|node:coverage)\s+ignore\s+file\b")
_NO_TESTS = Finding(
    kind="coverage",
    source=COVERAGE,
    rule="no-tests",
    subject="no tests",
    message="No test ran, so no added line can count as run. Write some.",
)

_Placed = tuple[str, Statement]
# From the surest sign that a statement is an old one to the weakest, which finds code that has moved.
_SAME: tuple[Callable[[str, Statement], Hashable], ...] = (
    lambda path, each: (path, each.scope, each.parent and each.parent.text, each.text),
    lambda _, each: (each.scope, each.parent and each.parent.text, each.text),
    lambda _, each: each.text,
)


@dataclass(frozen=True)
class Judged:
    outcome: Outcome
    doubts: Sequence[Finding] = ()
    """The runs of missed lines, where the share is met all the same."""


def judge_coverage(
    percent: float, tests: Outcome | None, before: Files, after: Files, changed: Iterable[str]
) -> Judged:
    """Judge the files in scope that have changed. `after` has the files on which the tests ran."""
    if isinstance(tests, Unavailable):
        return _unknown(tests.reason)
    if tests and tests.lines_run and tests.lines_run.problem:
        return _unknown(tests.lines_run.problem)
    lines, start = tests.lines_run.files if tests and tests.lines_run else {}, Reader(before)
    paths = [path for path in sorted(changed) if is_product_code(path) and not _is_left_out(start, path)]
    if foreign := _with_foreign_code(paths, before, after):
        return _unknown(
            f"coverage is measured for Python and JavaScript, and code was added to {some_of(foreign, 3)}. "
            "Start a loop that leaves that out with --exclude."
        )
    old, new = (list(_statements(files, paths, start)) for files in (before, after))
    added = {id(statement) for _, statement in _beyond(new, old)}
    verdicts = [(path, each, _has_run(path, each, lines)) for path, each in new if not each.is_excused]
    counted = [ran for _, each, ran in verdicts if id(each) in added and ran is not None]
    share = Share(run=sum(counted), added=len(counted))
    marked = ((path, each, id(each) in added and not ran) for path, each, ran in verdicts if ran is not None)
    missed = [
        _finding(path, [each for _, each, _ in run], is_loaded=path in lines)
        for (path, is_missed), run in groupby(marked, key=lambda row: (row[0], row[2]))
        if is_missed
    ]
    # Where the tests have a finding of their own, that says what is wrong.
    has_tests = bool(tests and (tests.tests_run or tests.findings or lines))
    outcome = Measured(
        source=COVERAGE, kinds=("coverage",), findings=(_NO_TESTS,) * (not has_tests), share=share
    )
    if not share.reaches(percent):
        return Judged(outcome.but(findings=(*outcome.findings, *missed)))
    return Judged(outcome, [_doubt(finding) for finding in missed])


def _unknown(reason: str) -> Judged:
    return Judged(Unavailable(source=COVERAGE, kinds=("coverage",), reason=reason))


def _is_left_out(start: Reader, path: str) -> bool:
    """Tell whether the project kept the file out of coverage at the start. Later settings have no say."""
    tools = (tool for tool in index.by_program().values() if path.endswith(tool.covered_suffixes))
    return any(
        path in tool.uncovered(start, Run(folder)) for tool in tools for folder in upwards(dirname(path))
    )


def _with_foreign_code(paths: Sequence[str], before: Files, after: Files) -> list[str]:
    foreign = [path for path in paths if not path.endswith(MEASURED)]
    known = {line.strip() for path in foreign for line in (before.text(path) or "").split("\n")} | {""}
    return [
        path for path in foreign if {line.strip() for line in (after.text(path) or "").split("\n")} - known
    ]


def _statements(files: Files, paths: Sequence[str], start: Reader) -> Iterator[_Placed]:
    for path in paths:
        if path.endswith(MEASURED) and (text := files.text(path)) and not _IGNORED_FILE.search(text):
            excusing = excusing_patterns(start, dirname(path)) if path.endswith(".py") else ()
            yield from ((path, statement) for statement in statements_of(path, text, excusing))


def _beyond(new: Sequence[_Placed], old: Sequence[_Placed]) -> Sequence[_Placed]:
    """Return the new statements that no old one accounts for."""
    for key in _SAME:
        shared = Counter(key(*each) for each in new) & Counter(key(*each) for each in old)
        new, old = (_less(side, key, shared.copy()) for side in (new, old))
    return new


def _less(
    side: Sequence[_Placed], key: Callable[[str, Statement], Hashable], taken: Counter[Hashable]
) -> list[_Placed]:
    left: list[_Placed] = []
    for each in side:
        taken[key(*each)] -= 1
        if taken[key(*each)] < 0:
            left.append(each)
    return left


def _has_run(path: str, statement: Statement, lines: Lines) -> bool | None:
    """Tell whether the statement ran. None if its runner takes it for no code, or is told to ignore it."""
    known = lines.get(path, {})
    # Python's reports list only the lines that ran.
    if path.endswith(".py") or path not in lines:
        return any(known.get(line) for line in statement.lines)
    return next((known[line] for line in statement.lines if line in known), None)


def _finding(path: str, run: Sequence[Statement], *, is_loaded: bool) -> Finding:
    """Make the finding for a run of missed lines. Its function names it, so that it survives edits."""
    first, last, scope = run[0].line, max(run[-1].lines), run[0].scope
    where = (f"line {first}" if first == last else f"lines {first}-{last}") + f", in `{scope}`" * bool(scope)
    why = "" if is_loaded else " No test loads this file, or the runner's coverage settings leave it out."
    message = f"No test ran the added code at {where}.{why}"
    found = Finding(kind="coverage", source=COVERAGE, rule="not-covered", message=message)
    return found.but(path=path, line=first, subject=scope or "top level")


def _doubt(missed: Finding) -> Finding:
    subject = f"added code that no test ran: {missed.subject}"
    return shortcut("doubt", missed.path, subject, missed.message, line=missed.line, reach="nothing")
