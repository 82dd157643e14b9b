"""loopctl's own checkers, by the names of the programs whose settings and comments they obey."""

from loopctl.checks.choosing import RULES
from loopctl.model.findings import Kind
from loopctl.shortcuts.comparison import ShortcutContext
from loopctl.shortcuts.config.rules import NAMES
from loopctl.source.config.reading import Reader
from loopctl.toolkit.tool import Tool
from loopctl.tools import index

SEVERITIES = frozenset[Kind]({"error", "warning"})


def counted_checkers(context: ShortcutContext) -> dict[str, Tool]:
    """Return the checkers that the loop runs and whose findings it counts, less ast-grep."""
    if context.kinds.isdisjoint(SEVERITIES):
        return {}
    entries = (index.CHECKERS[name] for name in sorted(context.checkers & index.CHECKERS.keys() - {RULES}))
    return {(tool := index.load(each.name)).runs_as or each.program or each.name: tool for each in entries}


def counts_rules(context: ShortcutContext, *moments: Reader) -> bool:
    """Tell whether the criteria count what the scan with ast-grep finds, at any of these moments."""
    has_rules = context.kinds & SEVERITIES and any(each.nearest(context.folder, NAMES) for each in moments)
    return RULES in context.checkers and bool("security" in context.kinds or has_rules)
