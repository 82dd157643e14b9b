"""Where the agent may write, and what the user has forbidden."""

import os
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from loopctl.guard.protection import Protection
from loopctl.model.scope import IgnoreRules

Zone = Literal["state", "project", "temporary", "added", "outside"]
SYSTEM_TEMPORARY = (Path("/tmp"), Path("/var/tmp"), Path("/dev/shm"))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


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
    temporary: Sequence[Path] = SYSTEM_TEMPORARY
    added: Callable[[], Sequence[Path]] = tuple
    """More folders to write in. Finding them may be slow, so it is put off until a path is outside."""
    variables: Mapping[str, str] = field(default_factory=dict[str, str])
    """What is known of the environment that commands run in."""
    strict: bool = False
    """Files and working directories must be in the project: no folder is temporary or added."""

    @cached_property
    def protection(self) -> Protection:
        return Protection(self.root, self.protect, self.ignore, self.to_repair)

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
        """For a real path."""
        if is_within(path, self.real_state):
            return "state"
        if is_within(path, str(self.root)):
            return "project"
        # A container's home folder may lie in /tmp, and TMPDIR may name the home folder.
        is_personal = is_within(path, self.real_home)
        for folder in self.real_temporary:
            if is_within(path, folder) and not (is_personal and is_within(self.real_home, folder)):
                return "temporary"
        return "added" if any(is_within(path, folder) for folder in self._real_added) else "outside"
