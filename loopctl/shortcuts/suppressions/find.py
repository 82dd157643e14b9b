"""The `suppressions` kind of shortcut."""

from collections.abc import Callable, Set
from functools import cache

from loopctl.model.findings import Finding
from loopctl.shortcuts.checkers import SEVERITIES, counted_checkers
from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.suppressions.added import find_added
from loopctl.shortcuts.suppressions.changes import Changes
from loopctl.shortcuts.suppressions.detours import find_detours
from loopctl.shortcuts.suppressions.forms import languages, suffix_of
from loopctl.shortcuts.suppressions.loosened import find_loosened
from loopctl.shortcuts.suppressions.retyped import find_retyped
from loopctl.shortcuts.suppressions.unreachable import find_unreachable


def find_suppressions(
    comparison: Comparison, context: ShortcutContext, tools: Set[str], in_scope: Callable[[str], bool]
) -> list[Finding]:
    """`tools` are what the loop's commands run. `in_scope` limits only loopctl's own checkers."""
    everyone = frozenset(tools) | _own_tools(comparison, context)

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


def _own_tools(comparison: Comparison, context: ShortcutContext) -> set[str]:
    """Those of loopctl's checkers whose findings the criteria count, by the names of their programs."""
    has_rules = context.kinds & SEVERITIES and _has_own_rules(comparison, context.folder)
    scans = "ast-grep" in context.checkers and ("security" in context.kinds or has_rules)
    return set(counted_checkers(context)) | ({"ast-grep"} if scans else set())


def _has_own_rules(comparison: Comparison, folder: str) -> bool:
    parts = [part for part in folder.split("/") if part not in ("", ".")]
    return any(
        "/".join([*parts[:depth], name]) in files.paths
        for depth in range(len(parts) + 1)
        for name in ("sgconfig.yml", "sgconfig.yaml")
        for files in (comparison.before, comparison.after)
    )
