"""The `suppressions` kind of shortcut."""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import cache

from loopctl.model.findings import COVERAGE, Finding
from loopctl.shortcuts.checkers import counted_checkers, counts_rules
from loopctl.shortcuts.comparison import Comparison, ShortcutContext
from loopctl.shortcuts.suppressions.added import find_added
from loopctl.shortcuts.suppressions.changes import Changes
from loopctl.shortcuts.suppressions.forms import languages, suffix_of
from loopctl.shortcuts.suppressions.hidden_lines import find_detours, find_unreachable
from loopctl.shortcuts.suppressions.retyped import find_loosened, find_retyped
from loopctl.source.config.model import Run, Setup
from loopctl.source.config.reading import Reader
from loopctl.source.product_code import is_product_code
from loopctl.toolkit.folders import BESIDE

_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts", ".pyi")


def find_suppressions(
    comparison: Comparison, context: ShortcutContext, tools: Set[str], in_scope: Callable[[str], bool]
) -> list[Finding]:
    """Find the new suppressions. `tools` are what the commands run; `in_scope` limits only the checkers."""
    scans = counts_rules(context, Reader(comparison.before), Reader(comparison.after))
    everyone = {
        *tools,
        *counted_checkers(context),
        *["ast-grep"] * scans,
        *[COVERAGE] * ("coverage" in context.kinds),
    }
    context, looks_at = (
        replace(context, advisers=context.advisers.difference(tools)),
        _sight(comparison, context),
    )

    @cache
    def tools_for(path: str, spreads: bool) -> Set[str]:
        is_seen = spreads or in_scope(path)
        return {name for name in everyone if name in tools or (is_seen and looks_at(name, path))}

    suffixes = {suffix_of(path) for path in comparison.changed}
    findings: list[Finding] = []
    for language in {id(each): each for each in languages(suffixes).values()}.values():
        if readers := language.tools & everyone:
            changes = Changes(language, comparison, context, tools_for)
            findings += find_added(changes, readers)
            for find in (find_retyped, find_loosened, find_detours, find_unreachable):
                findings += find(changes)
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.subject))


def _sight(comparison: Comparison, context: ShortcutContext) -> Callable[[str, str], bool]:
    """Return a test of whether one of loopctl's own checkers may report on a file."""
    checkers, reader = counted_checkers(context), Reader(comparison.after)

    @cache
    def setups(name: str) -> list[Setup]:
        if not (tool := checkers.get(name)) or not tool.config:
            return []
        return tool.config[0].read(reader, Run(context.folder, flags=dict(tool.own_flags)))

    def looks_at(name: str, path: str) -> bool:
        if name == COVERAGE:
            return is_product_code(path)
        # Any other file that the settings leave out may still be checked, by way of an import.
        is_apart = BESIDE.search(path) and not path.endswith(_DECLARATIONS)
        if is_apart and path not in context.faults.lines and (own := setups(name)):
            return context.is_targeted(name, path) and not all(setup.dropped_by(path) for setup in own)
        return context.is_targeted(name, path)

    return looks_at
