"""Splits a task into sentences, in which a placeholder such as §3 stands for each name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

NAME = r"§\d+"
NAMES = rf"{NAME}(?:(?:,| and| or|, and|, or) {NAME})*"
FORBIDS = (
    r"\b(?:do not|don't|dont|never|(?:must|should|shall|may|can|will|need) ?not|(?:mustn|shouldn|can|won)'t"
    r"|not to|not by|without|avoid|refrain|no need|instead of|rather than|not allowed|forbidden|nobody"
    r"|no one|under no|out of scope|non-goals?|neither|nor|not (?:ok|okay|fine|safe))\b"
)
_LONGEST = 2000
_WRITTEN_AS_A_NAME = (
    r"`(?P<code>[^`\n]{1,200})`"
    r"""|(?<!\w)["“'‘](?P<quoted>[^"“”\n]{1,200}?)["”'’](?!\w)"""  # noqa: RUF001
    r"|(?<![\w./-])(?P<bare>[\w.][\w./:*-]{0,200}(?:\([^()\n]{0,80}\)|\[[^\[\]\n]{1,80}\])?)"
)
_LOOKS_LIKE_CODE = r"[_/(\[]|\w\.\w\w|\w::\w|[a-z][A-Z]|^\.\w|^[A-Z]+\d{3}|^Makefile$"
_BULLET = r"(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?"


@dataclass(frozen=True)
class Sentence:
    text: str
    """In lower case, with placeholders."""
    words: str
    """As it was written."""


@dataclass(frozen=True)
class Wording:
    sentences: list[Sentence]
    written: list[str]
    """What each placeholder stands for."""

    def names_in(self, text: str) -> list[str]:
        written = (self.written[int(number)] for number in re.findall(r"§(\d+)", text))
        return [_without_markup(name) for name in written]


def wording_of(task: str) -> Wording:
    written: list[str] = []

    def placeholder(match: re.Match[str]) -> str:
        name = match[0].rstrip(".:*") if match["bare"] else match[0]
        if match["bare"] and not re.search(_LOOKS_LIKE_CODE, name):
            return match[0]
        written.append(name)
        return f"§{len(written) - 1}{match[0][len(name) :]}"

    sentences: list[Sentence] = []
    for paragraph in _paragraphs(task.replace("§", "").replace("**", "")):
        masked = re.sub(_WRITTEN_AS_A_NAME, placeholder, " ".join(paragraph.split()))
        for text in re.split(r"(?<=[.!?]) ", masked):
            words = re.sub(NAME, lambda match: written[int(match[0][1:])], text)
            if len(text) <= _LONGEST:
                sentences.append(Sentence(text.lower().replace("’", "'"), words))  # noqa: RUF001
    return Wording(sentences, written)


def _without_markup(name: str) -> str:
    if name[0] in "\"'“‘":  # noqa: RUF001
        return name[1:-1]
    return re.sub(r"(?<=\w)\(.*\)$|^\./", "", name.strip("` "))


def _paragraphs(task: str) -> Iterator[str]:
    """Yield each paragraph. A list's item begins with the line that leads into it, if that has a say."""
    lead = ""
    # Pasted logs and quotations are somebody else's words.
    lines = "\n".join(line.strip() for line in task.splitlines())
    own = re.sub(r"(?ms)^(```|~~~).*?(?:^\1|\Z)|^>[^\n]*", "", lines)
    for block in re.split(rf"\n(?={_BULLET}|[A-Z#\n])|(?<=:)\n|\n(?<=\n\n)", own):
        if bullet := re.match(_BULLET, block):
            yield f"{lead} {block[bullet.end() :]}"
        elif text := block.strip():
            last = re.split(r"[.!?]\s", text)[-1].strip("#: ")[-200:]
            is_ban = text.startswith("#") and re.search(FORBIDS, last.lower())
            lead = f"{last}:" if text.endswith(":") or is_ban else ""
            yield text.lstrip("# ")
