"""Which paths --protect covers: the same ones whose change is found as a shortcut."""

import os
from collections.abc import Iterator, Sequence, Set
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from loopctl.model.scope import IgnoreRules
from loopctl.shortcuts.protected import naming_globs
from loopctl.workspace.ignores import Ignores, compile_patterns

_MOST_FOLDERS = 5000
_UNMEASURED = frozenset({".git", "node_modules"})


class Protection:
    """Paths are relative to the root."""

    def __init__(self, root: Path, patterns: Sequence[str], ignore: IgnoreRules, to_repair: Set[str]) -> None:
        self._root, self._patterns, self._rules, self._to_repair = root, patterns, ignore, to_repair

    @cached_property
    def _spec(self) -> GitIgnoreSpec:
        return compile_patterns(self._patterns)

    @cached_property
    def _ignores(self) -> Ignores:
        return Ignores(self._rules)

    def is_unsaved(self, path: str) -> bool:
        """Whether checkpoints hold nothing at this path or below it."""
        if not _UNMEASURED.isdisjoint(path.split("/")):
            return True
        if any(tracked.startswith(path + "/") for tracked in self._ignores.tracked):
            return False
        may_be_folder = not (self._root / path).is_file()
        return self._ignores.covers(path) or (may_be_folder and self._ignores.covers(path + "/"))

    def covers(self, path: str) -> bool:
        if not self._patterns or path in self._to_repair or not self._spec.match_file(path):
            return False
        # Tools write ignored files into protected folders, so those count only if a pattern names them.
        return not self.is_unsaved(path) or any(_names(glob, path) for glob in naming_globs(self._patterns))

    def first_below(self, folder: str) -> str | None:
        """A protected file in the folder, at any depth. The root is the empty path."""
        return next(self.below(folder), None)

    def below(self, folder: str) -> Iterator[str]:
        if not self._patterns:
            return
        prefix = f"{folder}/" if folder else ""
        yield from (path for path in self.named_files() if path.startswith(prefix))
        walk = os.walk(self._root / folder) if not (folder and self.is_unsaved(folder)) else ()
        for _, (parent, folders, files) in zip(range(_MOST_FOLDERS), walk, strict=False):
            base = f"{parent}/"[len(str(self._root)) + 1 :]
            folders[:] = [name for name in sorted(folders) if not self.is_unsaved(base + name)]
            yield from filter(self.covers, (base + name for name in sorted(files)))

    def named_files(self) -> list[str]:
        """The files that a pattern names, ignored or not."""
        files = (file for glob in naming_globs(self._patterns) for file in self._root.glob(glob))
        paths = (file.relative_to(self._root).as_posix() for file in files if file.is_file())
        return sorted(filter(self.covers, paths))


def _names(glob: str, path: str) -> bool:
    patterns, names = glob.split("/"), path.split("/")
    return len(patterns) == len(names) and all(map(fnmatchcase, names, patterns))
