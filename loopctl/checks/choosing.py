"""Which checkers a scope asks for. Apart from them, since loading them would slow every Stop hook."""

from collections.abc import Sequence

from loopctl.model.scope import Scope
from loopctl.toolkit.folders import owner
from loopctl.tools.index import CHECKERS

RULES = "ast-grep"


def is_wanted(scope: Scope, source: str) -> bool:
    """Tell whether the scope asks for this checker, by name or by default. A named server is a default."""
    applies = source not in CHECKERS or CHECKERS[source].runs == "by default" or source in scope.set_up
    return source not in scope.skipped and (source in scope.checkers if scope.checkers else applies)


def paths_for(scope: Scope, source: str, paths: Sequence[str]) -> Sequence[str]:
    """Return the paths, less those of packages in which this checker is replaced, or is not installed."""
    own = scope.set_up.get(source, {})
    if not (
        absent := {*scope.replaced.get(source, ())}.difference(own).union(scope.uninstalled.get(source, ()))
    ):
        return paths
    folders = absent.union(own)
    return [path for path in paths if owner(path, folders) not in absent]
