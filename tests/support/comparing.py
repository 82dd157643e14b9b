"""Two versions of a project, held in memory, for the detectors of shortcuts."""

from loopctl.shortcuts.comparison import Comparison, ShortcutContext


class Texts:
    def __init__(self, files):
        self._files = {path: text for path, text in files.items() if text is not None}
        self.paths = self._files.keys()

    def text(self, path):
        return self._files.get(path)


def compared(start, changes, moves=None):
    """In `changes`, None deletes a file."""
    changed = frozenset(path for path, text in changes.items() if start.get(path) != text)
    return Comparison(Texts(start), Texts(start | changes), changed, moves or {})


def context(*kinds, checkers=("pyright", "typescript", "ast-grep"), **fields):
    return ShortcutContext(frozenset(kinds), frozenset(checkers), **fields)
