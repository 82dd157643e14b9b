"""Which checkers a scope asks for. Apart from them, since loading them would slow every Stop hook."""

from loopctl.model.scope import Scope

RULES = "ast-grep"
_ONLY_IF_CHOSEN = ("ty", "ruff")


def is_wanted(scope: Scope, source: str) -> bool:
    is_default = not scope.checkers and source not in _ONLY_IF_CHOSEN
    return source not in scope.skipped and (is_default or source in scope.checkers)
