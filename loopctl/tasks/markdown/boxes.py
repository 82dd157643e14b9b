"""Recognises a checkbox, and the id and tags that follow it."""

import re
from dataclasses import dataclass, replace

BULLET = r"(?>[-*+\u2022\u2013]|\d++(?:\.\d++)*+[.)]|\d++(?:\.\d++)++)"
# Colour codes, control characters, damaged bytes and emoji must not hide the box that follows them.
_NOISE = r"(?:\x1b\[[\d;]*m|[ \t\0-\x08]|[^\w\0-\x7f])*+"
_LEAD = re.compile(
    rf"[ \t>]*+{_NOISE}(?P<bullets>(?:{BULLET}[ \t]*)*?)(?:#{{1,6}})?{_NOISE}(?P<bold>\*\*|~~)?(?=\[)"
)
_AFTER_NAME = re.compile(
    rf"[ \t>]*+(?:{BULLET}|#{{1,6}}) +"
    r"(\**(?:Task |Step |Phase )?[A-Z-]{0,10}\d[\d.]*[:.)*]*) +(?=\[[ xX]\])"
)
_ENDING_HEADING = re.compile(r" *+#{1,6} ++(.*\S) +(?=\[[ xX]\]\s*$)")
_BOX = re.compile(r"\[[ \t]*(?:(?P<mark>[xX]|[^\w\s\[\]])\ufe0f?[ \t]*)?\]")
_LINK = re.compile(r"\([^\s()]*(?: \"[^\"]*\")?\)|\[(?!P\]|US\d)[^\[\]]*\]")
_TICKS = ("x", "X", "\u2713", "\u2714", "\u2705")
_ID = re.compile(
    r"""(?P<open>\*\*|`|\[)?
    (?P<id>T\d+(?:\.\d+)*[a-z]?
      | (?!(?:UTF|SHA|ISO|RFC|AES|GPT|CVE)-)[A-Z]{1,10}-\d+(?:\.\d+)*[a-z]?
      | [A-Z]{1,4}\d+(?:\.\d+)*(?=\**:|\**\ [\u2013\u2014-]\ |\])
      | \d+(?:\.\d+)+(?=\.?\**\ [A-Z][a-z]) | \d+(?=\.\ ))
    [:.]?(?P<close>\*\*|`|\](?!\())?[:.]?(?:\s+[\u2013\u2014-])?(?:\s+|$)""",
    re.X,
)
_SPEC_KIT_TAGS = re.compile(r"(?:\[(?:P|US ?\d+(?:[,/+ ]+US ?\d+)*)\](?!\()\s*)*")


@dataclass(frozen=True)
class Box:
    mark: str
    column: int
    """Of the mark."""
    starred: bool
    text: str
    """All that follows."""

    @property
    def done(self) -> bool:
        return self.mark in _TICKS


def box_at(line: str, start: int = 0) -> Box | None:
    """The box that a line begins with, or that follows an id, or that ends a heading."""
    if box := _leading_box(line, start):
        return box
    late = _AFTER_NAME.match(line, start) or _ENDING_HEADING.match(line, start)
    if late and (box := _leading_box(line, late.end())):
        return replace(box, text=f"{late[1]} {box.text}".strip())
    return None


def _leading_box(line: str, start: int) -> Box | None:
    if not (lead := _LEAD.match(line, start)) or not (box := _BOX.match(line, lead.end())):
        return None
    mark, rest = box["mark"] or "", line[box.end() :]
    if (link := _LINK.match(rest)) and (mark or re.match(r"\(.*[./#]", link[0])):
        return None
    if box[0] == "[]" and rest[:1].strip(" \t*"):
        return None  # A type, such as []string.
    if not lead["bullets"] and rest.startswith(":"):
        return None  # The definition of a link.
    star = re.match(r"\\?\*(?=\s|[^*]*$)", rest)
    rest = rest[star.end() :] if star else rest
    if bold := lead["bold"]:
        rest = rest.removeprefix(bold) if rest.startswith(bold) else bold + rest.lstrip()
    return Box(mark, box.start("mark"), bool(star), rest.removeprefix(":").strip())


def id_and_title(text: str) -> tuple[str, str]:
    name, title = "", _SPEC_KIT_TAGS.sub("", text, count=1)
    if (found := _ID.match(title)) and (found["open"] != "[" or found["close"]):
        name, title = found["id"], _SPEC_KIT_TAGS.sub("", title[found.end() :], count=1)
        if title and found["open"] and not found["close"]:
            title = found["open"] + title
    return (name, title) if title else ("", text)
