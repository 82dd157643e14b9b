"""The `suppressions` kind of shortcut."""

from collections.abc import Callable, Set
from functools import cache

from loopctl.model.findings import Finding
from loopctl.shortcuts.checkers import counted_checkers, counts_rules
from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.suppressions.added import find_added
from loopctl.shortcuts.suppressions.changes import Changes
from loopctl.shortcuts.suppressions.forms import languages, suffix_of
from loopctl.shortcuts.suppressions.hidden_lines import find_detours, find_unreachable
from loopctl.shortcuts.suppressions.retyped import find_loosened, find_retyped
from loopctl.source.config.reading import Reader


def find_suppressions(
    comparison: Comparison, context: ShortcutContext, tools: Set[str], in_scope: Callable[[str], bool]
) -> list[Finding]:
    """Find the new suppressions. `tools` are what the commands run; `in_scope` limits only the checkers."""
    scans = counts_rules(context, Reader(comparison.before), Reader(comparison.after))
    everyone = {*tools, *counted_checkers(context), *["ast-grep"] * scans}

    @cache
    def tools_for(path: str) -> Set[str]:
        return everyone if in_scope(path) else tools

    suffixes = {suffix_of(path) for path in comparison.changed}
    findings: list[Finding] = []
    for language in {id(each): each for each in languages(suffixes).values()}.values():
        if readers := language.tools & everyone:
            changes = Changes(language, comparison, context, tools_for)
            findings += find_added(changes, readers)
            for find in (find_retyped, find_loosened, find_detours, find_unreachable):
                findings += find(changes)
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.subject))
