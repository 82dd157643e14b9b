"""Translates globs into regular expressions. Each tool reads a glob in its own way, which is a dialect."""

import re
from collections.abc import Callable

_OPEN, _OR, _CLOSE, _MALFORMED = "(?:", "|", ")", "("
_FOLDERS = "(?:.*/)?"


class Dialect:
    """Maps each special token, given as a pattern, to its regular expression. The first to match counts."""

    def __init__(self, tokens: dict[str, str | Callable[[str], str]], *, is_strict: bool = False) -> None:
        self._tokens = re.compile("".join(f"({token})|" for token in tokens) + "(.)", re.DOTALL)
        self._meanings = [*tokens.values(), re.escape]
        self._is_strict = is_strict

    def translate(self, glob: str) -> str:
        """Return the glob as a regular expression, which does not compile if the glob is malformed."""
        parts: list[str] = []
        closers: list[str] = []
        for token in self._tokens.finditer(glob):
            meaning = self._meanings[(token.lastindex or 1) - 1]
            if meaning == _OPEN:
                # In `+(a|b)`, the sign before the bracket says how often.
                closers.append(_CLOSE + token[0][:-1].replace("@", ""))
            elif meaning == _CLOSE and closers:
                meaning = closers.pop()
            elif not closers and (meaning == _OR or (meaning == _CLOSE and not self._is_strict)):
                meaning = re.escape
            parts.append(meaning if isinstance(meaning, str) else meaning(token[0]))
        return "".join(parts)


def _escaped_set(token: str) -> str:
    is_negated = token[1] in "!^"
    members = "".join(c if c == "-" else re.escape(c) for c in token[1 + is_negated : -1])
    return f"[{'^' * is_negated}{members}]"


_SHELL_TOKENS: dict[str, str | Callable[[str], str]] = {
    r"(?:\*\*/)+": _FOLDERS,
    r"[?+@*]?\(|\{": _OPEN,
    r"[,|]": _OR,
    r"[)}]": _CLOSE,
    r"\*\*+": ".*",
    r"\*": "[^/]*",
    r"\?": "[^/]",
    r"\[!?[^\]/]+\]": lambda token: token.replace("[!", "[^"),
}
SHELL = Dialect(_SHELL_TOKENS)
"""That of most tools' settings, with `{a,b}` and `+(a|b)`. Only `**` crosses folders."""

FNMATCH = Dialect(_SHELL_TOKENS | {r"\*": ".*"})
"""The same, but `*` crosses folders too."""

PYRIGHT = Dialect({r"/\*\*(?=/|\Z)": "(?:/[^/]+)*?", r"\*": "[^/]*", r"\?": "[^/]"})
"""For absolute paths. It has no sets or braces, and `**` counts only as a whole part of the path."""

AST_GREP = Dialect(
    {
        r"(?:^|(?<=[/{,]))(?:\*\*/)+": _FOLDERS,
        r"\{": _OPEN,
        ",": _OR,
        r"\}": _CLOSE,
        r"\*+": ".*",
        r"\?": ".",
        r"\\.": lambda token: re.escape(token[-1]),
        r"\[[!^]?.[^\]]*\]": _escaped_set,
        r"\[": _MALFORMED,
    },
    is_strict=True,
)
"""Both `*` and `?` cross folders, a backslash escapes, and an unpaired bracket or brace is an error."""
