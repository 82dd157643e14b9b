"""loopctl's own checkers, by the names of the programs whose settings and comments they obey."""

from loopctl.checks.choosing import RULES
from loopctl.model.findings import Kind
from loopctl.shortcuts.comparison import ShortcutContext
from loopctl.toolkit.tool import Tool
from loopctl.tools import index

SEVERITIES = frozenset[Kind]({"error", "warning"})


def counted_checkers(context: ShortcutContext) -> dict[str, Tool]:
    """Return the checkers that the loop runs and whose findings it counts, less ast-grep."""
    if context.kinds.isdisjoint(SEVERITIES):
        return {}
    entries = (index.CHECKERS[name] for name in sorted(context.checkers & index.CHECKERS.keys() - {RULES}))
    return {(tool := index.load(each.name)).runs_as or each.program or each.name: tool for each in entries}
