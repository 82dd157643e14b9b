"""Where the agent may write, and what the user has forbidden."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Literal

from loopctl.model.scope import IgnoreRules
from loopctl.shortcuts.protected import named_files, naming_globs, protects_any_case
from loopctl.workspace.file_names import composed, folded, is_finder_file, is_same_entry
from loopctl.workspace.ignores import Ignores, Patterns, compile_patterns

Zone = Literal["state", "project", "others", "temporary", "added", "outside"]
SYSTEM_TEMPORARY = (Path("/tmp"), Path("/var/tmp"), Path("/dev/shm"))
_MOST_FOLDERS = 5000
_UNMEASURED = frozenset({".git", "node_modules"})


def is_within(path: str, folder: str) -> bool:
    return path_below(path, folder) is not None


def path_below(path: str, folder: str) -> str | None:
    """Return the path from the folder, or None if it lies elsewhere.

    Another spelling of the folder counts if it leads there: each volume on the way has its own rules.
    """
    folder = folder.rstrip("/")
    if path == folder or path.startswith(folder + "/"):
        return path[len(folder) :].lstrip("/")
    if not folded(path + "/").startswith(folded(folder + "/")):
        return None
    names, depth = path.split("/"), folder.count("/") + 1
    return "/".join(names[depth:]) if is_same_entry("/".join(names[:depth]), folder) else None


@dataclass(frozen=True)
class Policy:
    root: Path
    """A real path. The guard resolves the links in all others."""
    home: Path
    state: Path
    """loopctl's own folder."""
    protect: Sequence[str] = ()
    ignore: IgnoreRules = field(default_factory=IgnoreRules)
    to_repair: Set[str] = frozenset()
    """Protected paths that have changed already. The agent must be able to put them back."""
    blocklist: Sequence[str] = ()
    holds_pushes: bool = False
    """The work has a shortcut or an exception that the user has not allowed."""
    temporary: Sequence[Path] = SYSTEM_TEMPORARY
    added: Callable[[], Sequence[Path]] = tuple
    """More folders to write in. Finding them may be slow, so it is put off until a path is outside."""
    variables: Mapping[str, str] = field(default_factory=dict[str, str])
    """What is known of the environment that commands run in."""
    others: Sequence[Path] = ()
    """For a job's worktree: the user's own folder, and the one with all worktrees. Real paths."""
    strict: bool = False
    """Files and working directories must be in the project: no folder is temporary or added."""

    @cached_property
    def real_home(self) -> str:
        return os.path.realpath(self.home)

    @cached_property
    def real_state(self) -> str:
        return os.path.realpath(self.state)

    @cached_property
    def real_temporary(self) -> list[str]:
        return [] if self.strict else [os.path.realpath(folder) for folder in self.temporary]

    @cached_property
    def _real_added(self) -> list[str]:
        return [] if self.strict else [os.path.realpath(folder) for folder in self.added()]

    def zone(self, path: str) -> Zone:
        """Tell where a real path lies. The methods below take paths that are relative to the root."""
        if is_within(path, self.real_state):
            return "state"
        if is_within(path, str(self.root)):
            return "project"
        if any(is_within(path, str(folder)) for folder in self.others):
            return "others"
        # A container's home folder may lie in /tmp, and TMPDIR may name the home folder.
        is_personal = is_within(path, self.real_home)
        for folder in self.real_temporary:
            if is_within(path, folder) and not (is_personal and is_within(self.real_home, folder)):
                return "temporary"
        return "added" if any(is_within(path, folder) for folder in self._real_added) else "outside"

    @cached_property
    def any_case(self) -> bool:
        return protects_any_case(self.root, self.ignore)

    def spelled(self, name: str) -> str:
        """Return a name in the project in one form for all of its spellings."""
        return folded(name) if self.any_case else composed(name)

    @cached_property
    def _spec(self) -> Patterns:
        return compile_patterns(self.protect, any_case=self.any_case)

    @cached_property
    def _ignores(self) -> Ignores:
        return Ignores(self.ignore)

    def is_unsaved(self, path: str) -> bool:
        """Tell whether checkpoints hold nothing at this path or below it."""
        if not _UNMEASURED.isdisjoint((name := self.spelled(path)).split("/")):
            return True
        if any(self.spelled(tracked + "/").startswith(name + "/") for tracked in self._ignores.tracked):
            return False
        may_be_folder = not (self.root / path).is_file()
        return self._ignores.covers(path) or (may_be_folder and self._ignores.covers(path + "/"))

    def protects(self, path: str) -> bool:
        """Tell whether --protect covers the path, just as when its change is found as a shortcut."""
        if not self.protect or not self._spec.match_file(path):
            return False
        if (name := self.spelled(path)) in map(self.spelled, self.to_repair):
            return False
        if not self.is_unsaved(path):
            return True
        # Tools write ignored files into protected folders, so those count only if a pattern names them.
        globs = () if is_finder_file(path) else naming_globs(self.protect)
        return any(_names(self.spelled(glob), name) for glob in globs)

    def protected_below(self, folder: str) -> Iterator[str]:
        """Yield the protected files in the folder, at any depth. The root is the empty path."""
        if not self.protect:
            return
        prefix = self.spelled(f"{folder}/") if folder else ""
        yield from (path for path in self.protected_by_name() if self.spelled(path).startswith(prefix))
        walk = os.walk(self.root / folder) if not (folder and self.is_unsaved(folder)) else ()
        for _, (parent, folders, files) in zip(range(_MOST_FOLDERS), walk, strict=False):
            base = f"{parent}/"[len(str(self.root)) + 1 :]
            folders[:] = [name for name in sorted(folders) if not self.is_unsaved(base + name)]
            yield from filter(self.protects, (base + name for name in sorted(files)))

    def protected_by_name(self) -> list[str]:
        """List the protected files that a pattern names, ignored or not."""
        return sorted(filter(self.protects, named_files(self.root, self.protect, self.any_case)))


def _names(glob: str, path: str) -> bool:
    patterns, names = glob.split("/"), path.split("/")
    return len(patterns) == len(names) and all(map(fnmatchcase, names, patterns))
