"""Reads the agent's claim from its own words. A marker that is only quoted or talked about is none."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from loopctl.printing import without_escapes

NO_REASON = "no reason given"
_DONE = (
    r"(?i:<(?:loopctl|jikime):(?:done|complete)\s*/>"
    r"|<(?P<tag>loopctl|jikime)>\s*(?:done|complete)\s*</(?P=tag)>)"
)
_BLOCKED = (
    r"(?i:<(?:loopctl|jikime):blocked"
    r"""(?:\s+reason\s*=\s*(?P<quote>["'])(?P<reason>(?s:(?!<\w+:blocked).){0,4000}?)(?P=quote))?\s*/>)"""
)
_ATTRIBUTE = r"""\s+(for|reason)\s*=\s*(?:"({0})"|'({0})')""".format(
    r"""(?s:(?!<\w+:exception|["']\s+(?:for|reason)\s*=|["']\s*/>).){0,4000}"""
)
_EXCEPTION = rf"(?i:<loopctl:exception(?:{_ATTRIBUTE}){{1,2}}\s*/>)"
_TASK = r"(?i)<loopctl:task>([^<\n]{1,500})</loopctl:task>"
_DECORATION = " \t*_`"
_FENCE = re.compile(r"[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(`{3,}(?=[^`]*$)|~{3,})(.*)")


@dataclass(frozen=True)
class Request:
    """The agent asks for an exception."""

    target: str
    """A path, or a test."""
    reason: str


@dataclass(frozen=True)
class Claim:
    done: bool = False
    blocked: str | None = None
    """The agent's reason, if it says that it cannot go on."""
    task: str = field(default="", compare=False)
    """The plan's task that it says it took."""
    words: str = field(default="", compare=False)
    requests: tuple[Request, ...] = ()


def read_claim(messages: Sequence[str], promise: str | None = None) -> Claim:
    """Read what the agent claims from the texts of one response, which are in order."""
    done = _DONE if promise is None else _promise_pattern(promise)
    blocked = list(standing_markers(_BLOCKED, messages))
    reason = html.unescape(" ".join((blocked[-1]["reason"] or "").split())) if blocked else ""
    words = "\n".join(map(own_words, messages))
    task, is_done = ["", *re.findall(_TASK, words)][-1], any(standing_markers(done, messages))
    requests = tuple(_requests(messages))
    return Claim(is_done, (reason or NO_REASON) if blocked else None, task, words, requests)


def _requests(messages: Sequence[str]) -> Iterator[Request]:
    for row in standing_markers(rf"{_EXCEPTION}(?:[ \t]*{_EXCEPTION})*", messages):
        for marker in re.finditer(_EXCEPTION, row[0]):
            pairs = re.findall(_ATTRIBUTE, marker[0], re.IGNORECASE)
            given = {name.lower(): html.unescape(" ".join("".join(text).split())) for name, *text in pairs}
            yield Request(given.get("for", ""), given.get("reason") or NO_REASON)


def _promise_pattern(promise: str) -> str:
    # Models wrap lines as they please, so only the white space is free.
    return r"<promise>\s*" + r"\s+".join(map(re.escape, promise.split())) + r"\s*</promise>"


def standing_markers(pattern: str, messages: Sequence[str]) -> Iterator[re.Match[str]]:
    spoken = [message for message in messages if without_escapes(message).strip()]
    for number, message in enumerate(spoken, 1):
        text = own_words(message)
        end_of_response = len(text.rstrip(_DECORATION + "\n")) if number == len(spoken) else -1
        for match in re.finditer(pattern, text):
            if match.end() == end_of_response or _is_alone_on_line(text, match):
                yield match


def _is_alone_on_line(text: str, match: re.Match[str]) -> bool:
    start, end = match.span()
    while start and text[start - 1] in _DECORATION:
        start -= 1
    while end < len(text) and text[end] in _DECORATION:
        end += 1
    return text[start - 1 : start] in ("", "\n") and text[end : end + 1] in ("", "\n")


def last_paragraph(words: str) -> str:
    """Return the end of a claim's words, less the marker that names its task."""
    return re.split(r"\n[ \t]*\n", re.sub(_TASK, "", words).strip())[-1]


def own_words(message: str) -> str:
    """Return the message uncoloured, with a placeholder for each line of fenced code or block quote."""
    lines: list[str] = []
    fence = ""
    for line in re.split(r"\r\n?|\n", without_escapes(message)):
        match = _FENCE.fullmatch(line)
        is_quoted = bool(fence or match) or line.lstrip().startswith(">")
        if match and not fence:
            fence = match[1]
        elif match and match[1].startswith(fence) and not match[2].strip():
            fence = ""
        lines.append("[quoted]" if is_quoted else line)
    return "\n".join(lines)
