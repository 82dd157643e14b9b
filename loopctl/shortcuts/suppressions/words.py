"""Code as its words alone, which no formatter changes."""

import re

from loopctl.shortcuts.suppressions.forms import Language

Words = tuple[str, ...]
_WORD = re.compile(r"\w+")
_MOST_CHARACTERS = 2000  # A minified file is one line, whose words tell no place from another.


class Lines:
    """A file's lines, counted from 0, without their comments."""

    def __init__(self, language: Language, text: str) -> None:
        self._language = language
        self._words: dict[tuple[int, int], Words] = {}
        self.raw = text.split("\n")
        self.code = language.comment_text.sub(lambda m: m[1] or "\n" * m[0].count("\n"), text).split("\n")

    def words(self, first: int, last: int | None = None) -> Words:
        span = first, first if last is None else last
        if span not in self._words:
            code = " ".join(self.code[first : span[1] + 1])
            self._words[span] = words_of(self._language, code) if len(code) <= _MOST_CHARACTERS else ()
        return self._words[span]

    def next_code(self, line: int, step: int = 1) -> int | None:
        further = range(line + step, len(self.code) if step > 0 else -1, step)
        return next((each for each in further if _WORD.search(self.code[each])), None)

    def neighbours(self, first: int, last: int) -> tuple[Words, Words]:
        above, below = self.next_code(first, -1), self.next_code(last)
        return () if above is None else self.words(above), () if below is None else self.words(below)


def words_of(language: Language, code: str) -> Words:
    return tuple(word for word in _WORD.findall(code[:_MOST_CHARACTERS]) if word not in language.cast_words)


def likeness(one: Words, other: Words) -> float:
    """Score the words that two share, from 0 for none to 1."""
    shared = sum(min(one.count(word), other.count(word)) for word in set(one).intersection(other))
    return 2 * shared / (len(one) + len(other) or 1)
