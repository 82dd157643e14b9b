"""Sets of files, as the tools' settings describe them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from loopctl.source.config.values import Code
from loopctl.source.globs import FNMATCH, SHELL
from loopctl.workspace.paths import join


@dataclass(frozen=True)
class FileSet:
    """The files that some patterns match."""

    patterns: tuple[tuple[bool, str], ...] = ()
    """Whether a match is in or out, and a regular expression. The last match decides."""

    def __contains__(self, path: str) -> bool:
        verdicts = (is_in for is_in, pattern in reversed(self.patterns) if _compile(pattern).search(path))
        return next(verdicts, False)

    def __or__(self, other: "FileSet") -> "FileSet":
        return FileSet(self.patterns + other.patterns)


def globs(folder: str, patterns: Iterable[str], *, anywhere: bool = False, deep: bool = False) -> FileSet:
    """Return the files that the patterns match from a folder. A pattern for a folder matches all in it.

    With `anywhere` a bare name matches at any depth. With `deep`, `*` crosses folders.
    """
    found: list[tuple[bool, str]] = []
    for pattern in patterns:
        if not isinstance(pattern, Code):
            bare = pattern.removeprefix("!")
            if anywhere and "/" not in bare.rstrip("/") and bare != ".":
                bare = f"**/{bare}"
            whole = (FNMATCH if deep else SHELL).translate(join(folder, bare.lstrip("/")))
            found.append((not pattern.startswith("!"), f"^{whole}(?:/|$)" if whole else ""))
    return FileSet(tuple(found))


def regexes(patterns: Iterable[str], prefix: str = "") -> FileSet:
    """Return the files whose paths match any of the regular expressions."""
    known = (pattern for pattern in patterns if pattern and not isinstance(pattern, Code))
    return FileSet(tuple((True, prefix + pattern) for pattern in known))


@lru_cache(maxsize=2048)
def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return re.compile("(?!)")
