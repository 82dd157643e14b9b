"""Tells a program's options from its operands, as getopt would."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Options:
    given: list[tuple[str, str]] = field(default_factory=list[tuple[str, str]])
    """Each with its value, or an empty one. `-rf` is `-r` and `-f`."""
    operands: list[str] = field(default_factory=list[str])

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def has_prefix(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name, _ in self.given)

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]


def read_options(
    words: Sequence[str], valued: str = "", *, attached: str = "", stop: bool = False
) -> Options:
    """Split the words. `valued` options take a value, and `attached` ones only in their word: `-i.bak`.

    With `stop`, all that follows the first operand is an operand.
    """
    found, takers, rest = Options(), valued.split(), iter(words)
    for word in rest:
        if word == "--":
            found.operands += rest
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            found.given.append((name, next(rest, "") if name in takers and not equals else value))
        elif word.startswith("-") and word != "-":
            for at, letter in enumerate(word[1:], 2):
                if (name := f"-{letter}") in takers:
                    found.given.append((name, word[at:] or next(rest, "")))
                    break
                if name in attached.split():
                    found.given.append((name, word[at:]))
                    break
                found.given.append((name, ""))
        else:
            found.operands += [word, *(rest if stop else ())]
    return found
