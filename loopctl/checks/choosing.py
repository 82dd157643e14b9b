"""Which checkers a scope asks for. Apart from them, since loading them would slow every Stop hook."""

from collections.abc import Sequence

from loopctl.model.scope import Scope
from loopctl.toolkit.folders import BESIDE, is_within, owner
from loopctl.tools.index import CHECKERS, load

RULES = "ast-grep"


def is_wanted(scope: Scope, source: str) -> bool:
    """Tell whether the scope asks for this checker, by name or by default. A named server is a default."""
    applies = source not in CHECKERS or CHECKERS[source].runs == "by default" or source in scope.set_up
    return source not in scope.skipped and (source in scope.checkers if scope.checkers else applies)


def paths_for(scope: Scope, source: str, paths: Sequence[str]) -> Sequence[str]:
    """Return the paths, less those for which this checker is replaced, not installed or never run."""
    if source in scope.targets:
        paths = [path for path in paths if is_targeted(scope, source, path)]
    own = scope.set_up.get(source, {})
    if not (
        absent := {*scope.replaced.get(source, ())}.difference(own).union(scope.uninstalled.get(source, ()))
    ):
        return paths
    folders = absent.union(own)
    return [path for path in paths if owner(path, folders) not in absent]


def is_targeted(scope: Scope, source: str, path: str) -> bool:
    """Tell whether the project's scripts have the checker look at the file."""
    folder = owner(path, scope.set_up.get(source, ()))
    if folder is None or not (targets := scope.targets.get(source, {}).get(folder)):
        return True
    inner = path[len(folder) :].lstrip("/")
    if any(is_within(inner, target) for target in targets):
        return True
    return load(source).follows_imports and not BESIDE.search(inner)
