"""What `find` will come upon, as far as its arguments and a path alone decide."""

import itertools
import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from loopctl.guard.places import UNKNOWN
from loopctl.guard.policy import Policy, path_below
from loopctl.shell.wrappers import FIND_ACTIONS

# With only these, it finds everything.
_UNSELECTIVE = re.compile(r"-(type|depth|mindepth|xdev|print0?|delete|[HLP])")
_ENDS = (*FIND_ACTIONS, "-delete", "-print", "-print0")


def _starts_and_tests(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    words = list(itertools.dropwhile(lambda word: word in ("-H", "-L", "-P"), arguments))
    starts = list(itertools.takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    return starts or ["."], list(
        itertools.takewhile(lambda word: word not in FIND_ACTIONS, words[len(starts) :])
    )


def found_by(arguments: Sequence[str]) -> tuple[list[str], bool]:
    """Return paths that stand for its results, and whether all that is below them is found too."""
    starts, tests = _starts_and_tests(arguments)
    if all(_UNSELECTIVE.fullmatch(word) for word in tests if word.startswith("-")):
        return starts, True
    # What comes before `-prune -o` is what it passes over.
    if "-prune" in tests and "-o" in tests[(cut := tests.index("-prune")) :]:
        tests = tests[cut:]
    names = [
        re.sub(r"[*?]|\[.*?\]", UNKNOWN, name)
        for before, test, name in zip(["", *tests], tests, tests[1:], strict=False)
        if test in ("-name", "-iname") and before not in ("!", "-not")
    ]
    return [os.path.join(start, name) for start in starts for name in names or [UNKNOWN]], False


class _UndecidedError(Exception):
    """A test such as -mtime, which may well spare the file."""


def protected_among(policy: Policy, absolute: Callable[[str], str], arguments: Sequence[str]) -> list[str]:
    """Return the first protected file that it selects, or the folder that holds it, as it prints that."""
    starts, words = _starts_and_tests(arguments)
    tests = list(itertools.takewhile(lambda word: word not in _ENDS, words))
    for start in starts:
        folder = os.path.realpath(absolute(start))
        if (prefix := path_below(folder, str(policy.root))) is None:
            continue
        for name in policy.protected_below(prefix):
            try:
                if found := _reached(tests, start, name.split("/")[len(Path(prefix).parts) :]):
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
