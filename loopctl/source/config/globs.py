"""Sets of files, as the tools' settings describe them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from loopctl.source.config.values import Code
from loopctl.workspace.paths import join

_TOKEN = re.compile(r"(?:\*\*/)+|[?+@*]\(|\*+|\[!?[^\]/]+\]|.", re.DOTALL)
_SIMPLE = {"?": "[^/]", "*": "[^/]*"}


@dataclass(frozen=True)
class FileSet:
    patterns: tuple[tuple[bool, str], ...] = ()
    """Whether a match is in or out, and a regular expression. The last match decides."""

    def __contains__(self, path: str) -> bool:
        return next(
            (is_in for is_in, pattern in reversed(self.patterns) if _compile(pattern).search(path)), False
        )

    def __or__(self, other: "FileSet") -> "FileSet":
        return FileSet(self.patterns + other.patterns)


def globs(folder: str, patterns: Iterable[str], *, anywhere: bool = False, deep: bool = False) -> FileSet:
    """A folder is all in it. With `anywhere` a bare name matches at any depth; with `deep`, `*` spans `/`."""
    found: list[tuple[bool, str]] = []
    for pattern in patterns:
        if not isinstance(pattern, Code):
            bare = pattern.removeprefix("!")
            if anywhere and "/" not in bare.rstrip("/") and bare != ".":
                bare = f"**/{bare}"
            whole = _translate(join(folder, bare.lstrip("/")), deep)
            found.append((not pattern.startswith("!"), f"^{whole}(?:/|$)" if whole else ""))
    return FileSet(tuple(found))


def regexes(patterns: Iterable[str], prefix: str = "") -> FileSet:
    known = (pattern for pattern in patterns if pattern and not isinstance(pattern, Code))
    return FileSet(tuple((True, prefix + pattern) for pattern in known))


def _translate(glob: str, deep: bool) -> str:
    parts: list[str] = []
    closers: list[str] = []
    for token in _TOKEN.findall(glob):
        if token.endswith(("(", "{")) and not token.startswith("["):
            closers.append(")" + token[:-1].replace("@", ""))
            parts.append("(?:")
        elif closers and token in ")},|":
            parts.append(closers.pop() if token in ")}" else "|")
        elif token.startswith("**") or (token == "*" and deep):
            parts.append("(?:.*/)?" if token.endswith("/") else ".*")
        elif len(token) > 1:
            parts.append(token.replace("[!", "[^"))
        else:
            parts.append(_SIMPLE.get(token) or re.escape(token))
    return "".join(parts)


@lru_cache(maxsize=2048)
def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return re.compile("(?!)")
