"""What is known against each changed file: from a loop's measurements, or else from the security rules."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from loopctl.checks.choosing import RULES, is_wanted
from loopctl.checks.rules.built_in import built_in_rules
from loopctl.checks.rules.source import Plan, scan_source
from loopctl.history.chronicle import Chronicle
from loopctl.judge.excusing import as_finding
from loopctl.judge.ledger import compare
from loopctl.model.findings import ByFile, Finding, by_file, flatten
from loopctl.model.terms import SHORTCUT_KINDS
from loopctl.review.diffs import Diff
from loopctl.review.roles import language_name, role_of
from loopctl.review.sources import code_in, grammar_of
from loopctl.source.languages import language_of
from loopctl.workspace.tree import scope_filter


@dataclass(frozen=True)
class Evidence:
    findings: ByFile = field(default_factory=ByFile)
    """Those that are open, but for the inherited ones."""
    inherited: ByFile = field(default_factory=ByFile)
    """Security findings that were there before the change."""
    allowed: ByFile = field(default_factory=ByFile)
    """Shortcuts that the loop let through for a person to judge."""
    rewrites: Mapping[str, int] = field(default_factory=dict[str, int])
    returned: Mapping[str, int] = field(default_factory=dict[str, int])
    unscanned: Collection[str] = ()
    """Files of code that the security rules did not read."""
    has_history: bool = False


def from_loop(chronicle: Chronicle, diff: Diff) -> Evidence:
    loop = chronicle.loop
    # The agent may have changed files that the loop was not asked to scan.
    is_in_scope, is_scanned = scope_filter(loop.terms.scope), is_wanted(loop.terms.scope, RULES)
    scanned = {path for path in diff.changes if is_scanned and is_in_scope(path) and _has_rules(path)}
    before, after, unscanned = _scan_both(diff, (path for path in diff.changes if path not in scanned))
    standing = loop.results.standing
    before += flatten(standing.ledger.start)
    new, inherited = _new_and_inherited(before, [*after, *flatten(loop.results.files)], diff)
    let_through = (*standing.for_review, *map(as_finding, standing.undecided))
    allowed = by_file(found for found in let_through if found.rule in SHORTCUT_KINDS)
    rewrites, returned = chronicle.rewrites, chronicle.returned
    return Evidence(new, inherited, allowed, rewrites, returned, unscanned, has_history=True)


def from_rules(diff: Diff) -> Evidence:
    before, after, unscanned = _scan_both(diff, diff.changes)
    return Evidence(*_new_and_inherited(before, after, diff), unscanned=unscanned)


def _has_rules(path: str) -> bool:
    return bool(built_in_rules(language_of(path) or ""))


def _scan_both(diff: Diff, paths: Iterable[str]) -> tuple[list[Finding], list[Finding], set[str]]:
    """Return the findings before and after, of files that have any after; and the code that was not read."""
    before: list[Finding] = []
    after: list[Finding] = []
    unscanned: set[str] = set()
    for path in paths:
        change = diff.changes[path]
        if not change.after or not change.is_plain_file:
            continue
        language = grammar_of(path) or language_of(path) or ""
        plan = Plan(language, built_in_rules(language), None)
        text = diff.text(path) if plan.built_in and role_of(path) != "generated" else None
        if text is None and language_name(path):
            unscanned.add(path)
        elif found := _scan(path, text, plan):
            after += found
            before += _scan(path, diff.earlier_text(path), plan)
    return before, after, unscanned


def _scan(path: str, text: str | None, plan: Plan) -> Sequence[Finding]:
    return scan_source(path, code_in(path, text), plan).findings if text else ()


def _new_and_inherited(before: list[Finding], after: list[Finding], diff: Diff) -> tuple[ByFile, ByFile]:
    moves = {change.old_path: path for path, change in diff.changes.items() if change.old_path}
    new = {id(finding) for finding in compare(before, after, moves).broke}
    old = {id(finding) for finding in after if finding.kind == "security"} - new
    return by_file(f for f in after if id(f) not in old), by_file(f for f in after if id(f) in old)
