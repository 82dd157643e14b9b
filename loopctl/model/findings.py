"""What a check can find, and when two findings are the same one."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal, get_args

from loopctl.model.orders import Deed
from loopctl.model.record import Record

# Worst first. No criterion counts a note.
Kind = Literal[
    "shortcut", "error", "test", "check", "schema", "security", "warning", "coverage", "task", "note"
]
KINDS: tuple[Kind, ...] = get_args(Kind)
SECRETS = "secrets"
"""The source of findings about new credentials, which count whatever the criteria."""
COVERAGE = "changed-coverage"
"""The source of findings about added lines that no test ran."""
CHECK_FAILED = "check-failed"
"""The rule of a --check that crashed, or whose output names nothing."""
Reach = Literal["nothing", "line", "file", "project"]


class Finding(Record):
    kind: Kind
    source: str
    rule: str
    message: str
    path: str = ""
    """Relative to the project, with forward slashes. Empty if the finding belongs to no file."""
    line: int = 0
    column: int = 0
    """Both count from 1, and are 0 if unknown."""
    subject: str = ""
    """Names the finding where its message varies from run to run: a test's name, a check's command."""
    advice: bool = False
    """An error that the standing checks pass over: the project did not choose its checker, and can run."""
    partial: bool = False
    """Seen although its checker could not read the whole file, as a syntax error is."""
    hidden: bool = False
    """Seen earlier, and out of its checker's sight now."""
    hidden_by: str = ""
    """The signature of the shortcut that it vanished with, if it did."""
    start_line: int = 0
    """For a check's finding: the number that its line had at the start, or 0 if the line is newer."""
    reach: Reach = "nothing"
    """For a shortcut: where the findings are that it may have made vanish."""
    excuse: str = ""
    """For a shortcut: why it is allowed, if it is."""
    version: str = ""
    """For a shortcut that can change and keep its subject: a digest of its present form."""
    deed: Deed | None = None
    """For a test's shortcut: what was done to the test."""
    tested: tuple[str, ...] = ()
    """For a test's shortcut: the removed functions and files that were all it was about."""

    if TYPE_CHECKING:
        # Pydantic adds this to a frozen model, which type checkers cannot see.
        def __hash__(self) -> int: ...


ByFile = dict[str, tuple[Finding, ...]]


def signature(finding: Finding) -> str:
    """Return a finding's identity within its file. It has no line number, so it survives nearby edits."""
    what = finding.subject or finding.message.partition("\n")[0]
    if not finding.subject and " | " in what:
        # Checkers print a union's members in the order in which they happened to meet them.
        what = " ".join(sorted(re.findall(r"\w+", what)))
    return f"{finding.kind}\t{finding.source}\t{finding.rule}\t{what}"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (f.hidden, KINDS.index(f.kind), f.path, f.line, f.column, f.rule))


def by_file(findings: Iterable[Finding]) -> ByFile:
    groups: dict[str, list[Finding]] = {}
    for finding in worst_first(findings):
        groups.setdefault(finding.path, []).append(finding)
    return {path: tuple(group) for path, group in groups.items()}


def flatten(files: Mapping[str, Iterable[Finding]]) -> list[Finding]:
    return [finding for group in files.values() for finding in group]


def count(findings: Iterable[Finding], kind: Kind) -> int:
    """Count those of a kind. That no test ran is not one more failure beside the ones that it holds open."""
    alike = [finding for finding in findings if finding.kind == kind]
    is_explained = kind == "test" and any(each.hidden and each.rule != "no-tests" for each in alike)
    return sum(not (is_explained and each.rule == "no-tests") for each in alike)
