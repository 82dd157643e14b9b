"""Which checkers a scope asks for. Apart from them, since loading them would slow every Stop hook."""

from loopctl.model.scope import Scope
from loopctl.tools.index import CHECKERS

RULES = "ast-grep"


def is_wanted(scope: Scope, source: str) -> bool:
    """Tell whether the scope asks for this checker, by name or by default. A named server is a default."""
    is_default = not scope.checkers and (source not in CHECKERS or CHECKERS[source].runs == "by default")
    return source not in scope.skipped and (is_default or source in scope.checkers)
