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
    """Return the paths, less those for which a tool of the project's own takes this checker's place."""
    own = scope.set_up.get(source, {})
    if not (replaced := set(scope.replaced.get(source, ())).difference(own)):
        return paths
    folders = replaced.union(own)
    return [path for path in paths if owner(path, folders) not in replaced]
