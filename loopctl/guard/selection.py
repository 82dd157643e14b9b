"""Works out whether `find` selects a protected file, for the tests that a path alone decides."""

import itertools
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase

from loopctl.guard.find_command import ACTIONS, starts_and_tests
from loopctl.guard.policy import Policy, is_within
from loopctl.guard.scope import Scope

_ENDS = (*ACTIONS, "-delete", "-print", "-print0")


class _UndecidedError(Exception):
    """A test such as -mtime, which may well spare the file."""


def protected_among(policy: Policy, scope: Scope, arguments: Sequence[str]) -> list[str]:
    """The first such file, or the folder that holds it, as `find` would print it."""
    starts, words = starts_and_tests(arguments)
    tests = list(itertools.takewhile(lambda word: word not in _ENDS, words))
    for start in starts:
        folder = os.path.realpath(scope.path(start))
        if not is_within(folder, str(policy.root)):
            continue
        prefix = folder[len(str(policy.root)) + 1 :]
        for name in policy.protected_below(prefix):
            try:
                if found := _reached(tests, start, name[len(prefix) :].lstrip("/").split("/")):
                    return [found]
            except _UndecidedError:
                return []
    return []


def _reached(tests: Sequence[str], start: str, names: Sequence[str]) -> str:
    for depth in range(1, len(names) + 1):
        visit = _Visit(tests, os.path.join(start, *names[:depth]), depth, is_file=depth == len(names))
        # An action belongs to the last alternative, and is reached only if the others fail.
        *others, last = visit.alternatives(live=True)
        if last and not any(others):
            return visit.path
        if visit.pruned:
            break
    return ""


class _Visit:
    def __init__(self, tests: Sequence[str], path: str, depth: int, *, is_file: bool) -> None:
        self.path, self.pruned = path, False
        self._words, self._depth, self._is_file = iter(tests), depth, is_file

    def alternatives(self, *, live: bool) -> list[bool]:
        held = [True]
        for word in self._words:
            if word == ")":
                break
            if word in ("-o", "-or"):
                held.append(True)
            else:
                held[-1] &= self._test(word, live=live and held[-1] and not any(held[:-1]))
        return held

    def _test(self, word: str, *, live: bool) -> bool:
        if word in ("!", "-not"):
            return not self._test(next(self._words, ""), live=live)
        if word == "(":
            return any(self.alternatives(live=live))
        if word in ("-a", "-and", "-depth", "-xdev", "-prune"):
            self.pruned |= live and word == "-prune"
            return True
        value = next(self._words, "")
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            text = os.path.basename(self.path) if word in ("-name", "-iname") else self.path
            return fnmatchcase(text.lower(), value.lower()) if word[1] == "i" else fnmatchcase(text, value)
        if word == "-type":
            return ("f" if self._is_file else "d") in value
        if word in ("-maxdepth", "-mindepth") and value.isdecimal() and len(value) < 9:
            return self._depth <= int(value) if word == "-maxdepth" else self._depth >= int(value)
        raise _UndecidedError
