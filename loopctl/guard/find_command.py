"""What `find` will come upon, as far as its arguments say."""

import itertools
import os
import re
from collections.abc import Sequence

from loopctl.guard.places import UNKNOWN

# With only these, it finds everything.
_UNSELECTIVE = re.compile(r"-(type|depth|mindepth|xdev|print0?|delete|[HLP])")
ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def starts_and_tests(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    words = list(itertools.dropwhile(lambda word: word in ("-H", "-L", "-P"), arguments))
    starts = list(itertools.takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    return starts or ["."], list(itertools.takewhile(lambda word: word not in ACTIONS, words[len(starts) :]))


def found_by(arguments: Sequence[str]) -> tuple[list[str], bool]:
    """Paths that stand for its results, and whether all that is below them is found too."""
    starts, tests = starts_and_tests(arguments)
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
