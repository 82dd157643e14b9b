"""loopctl's own checkers, by the names of the programs whose settings and comments they obey."""

from loopctl.model.findings import Kind
from loopctl.shortcuts.comparison import ShortcutContext

SEVERITIES = frozenset[Kind]({"error", "warning"})
_PROGRAMS = {
    "pyright": "pyright",
    "typescript": "tsc",
    "ty": "ty",
    "ruff": "ruff",
    "go": "go vet",
    "rust": "rustc",
    "clangd": "clangd",
}


def counted_checkers(context: ShortcutContext) -> set[str]:
    """Those that the loop runs and whose findings it counts, less ast-grep."""
    if context.kinds.isdisjoint(SEVERITIES):
        return set()
    return {_PROGRAMS[source] for source in context.checkers if source in _PROGRAMS}
