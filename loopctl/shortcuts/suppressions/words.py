"""Code as its words alone, which no formatter changes."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable

from loopctl.shortcuts.suppressions.forms import Language

Words = tuple[str, ...]
_WORD = re.compile(r"\w+")
_MOST_CHARACTERS = 2000  # A minified file is one line.


class Lines:
    """A file's lines, counted from 0, without their comments."""

    def __init__(self, language: Language, text: str) -> None:
        self._language = language
        self.raw = text.split("\n")
        self.code = language.comment_text.sub(lambda m: m[1] or "\n" * m[0].count("\n"), text).split("\n")

    def words(self, first: int, last: int | None = None) -> Words:
        return words_of(self._language, " ".join(self.code[first : (first if last is None else last) + 1]))

    def next_code(self, line: int, step: int = 1) -> int | None:
        further = range(line + step, len(self.code) if step > 0 else -1, step)
        return next((each for each in further if _WORD.search(self.code[each])), None)

    def neighbours(self, first: int, last: int) -> tuple[Words, Words]:
        above, below = self.next_code(first, -1), self.next_code(last)
        return () if above is None else self.words(above), () if below is None else self.words(below)


def words_of(language: Language, code: str) -> Words:
    return tuple(word for word in _WORD.findall(code[:_MOST_CHARACTERS]) if word not in language.cast_words)


def likeness(one: Iterable[Hashable], other: Iterable[Hashable]) -> float:
    """From 0 for nothing in common, to 1."""
    first, second = Counter(one), Counter(other)
    return 2 * (first & second).total() / (first.total() + second.total() or 1)
