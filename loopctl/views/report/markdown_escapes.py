"""Keeps a line of other people's text from becoming Markdown, HTML, a link or a mention."""

import re

_MARKUP = re.compile(r"[\\`*_\[\]<>~&$!{}#]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?=\s|$)", re.IGNORECASE)
# GitHub finds @name, #12 and GH-12 in the rendered text, where "fixes #12" closes an issue.
_REFERENCE = re.compile(r"(@|#|\bGH-)(?=\w)", re.IGNORECASE)
_NO_WIDTH = "&#8203;"


def text(words: str) -> str:
    escaped = _REFERENCE.sub(rf"\1{_NO_WIDTH}", _MARKUP.sub(r"\\\g<0>", words))
    return escaped.replace("|", "&#124;")


def code(words: str) -> str:
    ticks, space = _ticks(words, 1), " " * ("`" in words)
    return f"{ticks}{space}{words}{space}{ticks}" if words.strip() else ""


def prose(words: str) -> str:
    """Escape one of loopctl's own sentences, keeping its commands in backticks as code."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", words)
    return "".join(code(part) if at % 2 else text(part) for at, part in enumerate(parts))


def fenced(lines: str, language: str) -> str:
    ticks = _ticks(lines, 3)
    return f"{ticks}{language}\n{lines}\n{ticks}"


def _ticks(content: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", content))])
