"""Reads a reviewer's verdict from its own words. Text that it was shown cannot become one."""

import html
import re
from collections.abc import Iterator, Sequence

from loopctl.judge.markers import own_words, standing_markers
from loopctl.model.proof import Refusal
from loopctl.printing import one_line, without_escapes

_ACCEPT = r"(?i:<loopctl:accept\s*/>)"
# A reason may quote a tag, so a marker ends at the last `"/>` of its line.
_OBJECT = re.compile(
    r"""(?isx)<loopctl:object\s( (?:(?!<loopctl:object\s).){1,8000}?["'\d]
    (?:\s*/>(?:(?!<loopctl:)[^\n]){0,8000}["'])? )\s*/>"""
)
_BEGUN = re.compile(r"(?im)^[\W\d_]*<loopctl:object\b")
# Models leave quotes unescaped, so a value ends only where the next attribute or the marker does.
_ATTRIBUTE = re.compile(
    r"""(?isx)(?:(reason)|(\w+)) \s*=\s*
    (?: (["'])(.*?)\3 (?=\s+(?(1)path|\w+)\s*=\s*["'] | \s+line\s*= | \Z) | (\d+) )"""
)
_MARKER = re.compile(rb"(?i)<(loopctl):(?=accept|object)")
_QUOTED = rb"<\1-quoted:"
_LONGEST_REASON = 1500
PLACEHOLDER = "..."


def defused(data: bytes) -> bytes:
    """Respell the reviewer's markers in something that it is shown, so that an echo of it is no verdict."""
    data = _MARKER.sub(_QUOTED, data)
    # An answer is read without its colours, which may stand in the middle of a marker.
    plain = without_escapes(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return _MARKER.sub(_QUOTED, plain) if _MARKER.search(plain) else data


def read_review(messages: Sequence[str]) -> list[Refusal] | None:
    """Return the objections, none for an acceptance, or None if there is no verdict.

    An acceptance must stand as a done marker must. Beside an objection, even a garbled one, it is void.
    """
    texts = [own_words(message) for message in messages]
    if objections := [objection for text in texts for objection in _objections(text)]:
        return list(dict.fromkeys(objections))
    is_accepted = any(standing_markers(_ACCEPT, messages)) and not any(map(_BEGUN.search, texts))
    return [] if is_accepted else None


def _objections(text: str) -> Iterator[Refusal]:
    # With the markers blanked, several may share a line.
    prose = _OBJECT.sub(lambda found: " " * len(found[0]), text)
    for found in _OBJECT.finditer(text):
        before = prose[prose.rfind("\n", 0, found.start()) + 1 : found.start()]
        after = prose[found.end() :].partition("\n")[0]
        is_talked_about = any(map(str.isalpha, before)) and any(map(str.isalpha, after))
        values = {
            (reason or name).lower(): html.unescape(quoted or bare).strip()
            for reason, name, _, quoted, bare in _ATTRIBUTE.findall(found[1])
        }
        if not is_talked_about and values.get("reason", "") not in ("", PLACEHOLDER):
            line = re.match(r"\d{1,9}", values.get("line", ""))
            yield Refusal(
                by="reviewer",
                reason=one_line(values["reason"], _LONGEST_REASON),
                path=one_line(values.get("path", ""), 300),
                line=int(line[0]) if line else 0,
            )
