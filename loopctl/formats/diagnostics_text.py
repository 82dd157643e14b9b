"""Reads diagnostics from what tools print for people. They use a few shapes:

a.py:3:1: error: message [rule]       the place, then the message on that line or the next
error[rule]: message                  the message, then the place after an arrow
 --> a.rs:3:1
a.js                                  the file, then a row for each diagnostic
  3:1  error  message  rule
In a.sh line 3:                       the place and its source, then a caret for each diagnostic
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from loopctl.formats.diagnostic import Diagnostic, Locate, is_advice, stops_the_tool

_NUMBERS = r"(?P<line>\d{1,9})(?:[:,](?P<column>\d{1,9}))?"
_PLACE = re.compile(
    rf"(?:vet: |\d+ (?P<level>ERROR|WARNING) \")?(?P<name>[^:]{{1,400}}?)(?::|\(|\" ){_NUMBERS}"
    r"(?:\): |(?:-\d+)?(?::| - | |$))(?P<rest>.*)"
)
_ARROW = re.compile(rf"--> (?P<name>[^:]+):{_NUMBERS}$")
_ROW = re.compile(rf"{_NUMBERS} +(?P<rest>\S.*)")
_ANNOTATION = re.compile(r"::(?P<level>error|warning) (?P<fields>.*?)::(?P<rest>.*)")
_SCRIPT_LINE = re.compile(r"In (?P<name>.+) line (?P<line>\d{1,9}):$")
_CARET = re.compile(r"\^-*\^? (?P<rule>SC\d+)(?: \(\w+\))?: (?P<rest>.*)")
_BANNER = re.compile(rf"(?P<name>[^:]{{1,400}}?)(?::{_NUMBERS})? (?P<rule>[a-z][\w/]*) +(?:FIXABLE +)?━")
_UNFORMATTED = re.compile(r"(?:[Ww]ould reformat:?|\[warn\]) (?P<name>.+)")
_BANNER_MARKS = {"×": "error", "✖": "error", "!": "warning", "⚠": "warning", "i": "info", "ℹ": "info"}  # noqa: RUF001

_LEVEL = re.compile(
    r"(?i)(?P<level>(?:fatal )?error|warn(?:ing)?|note|help|hint|info(?:rmation)?|remark)"
    r"(?:\[(?P<rule>[^\]]+)\]:?|:| (?=[A-Z]+\d+:)| {2}|(?= \S+/)) *"
)
_FIRST_RULE = re.compile(r"(?P<rule>[A-Z]{1,6}\d{2,5}(?:/[\w/-]+)?|[a-z]+(?:-[a-z]+)+(?=:)):? +(?:\[\*\] )?")
_LAST_RULE = re.compile(
    r" (?:\[(?P<square>[\w@/=.,+-]+)\]|\((?P<round>[a-z][\w@/-]+)\)| (?P<bare>[\w@/-]+))$"
)
# A stack frame, one of Python's warnings, or a second place of the diagnostic before.
_ASIDE = re.compile(
    r" *(?:in \S+$|in [`'][^`']+'|\+0x|[A-Z]\w*Warning: |other declaration of |: # |required (?:from|by) )"
)
_LONGEST_MESSAGE_LINES = 8


def read_text(lines: Sequence[str], locate: Locate) -> Iterator[Diagnostic]:
    heading, file, script = "", None, None
    for number, line in enumerate(lines):
        if not (text := line.strip()):
            continue
        is_indented, below = line[0].isspace(), lines[number + 1 : number + _LONGEST_MESSAGE_LINES]
        if found := _ARROW.match(text):
            yield from _diagnostic(locate(found["name"]), found, heading)
            heading = ""
        elif script and (found := _CARET.match(text)):
            yield from _diagnostic(
                locate(script["name"]), script, found["rest"], found["rule"], line.index("^") + 1
            )
        elif file is not None and is_indented and (found := _ROW.match(text)):
            yield from _diagnostic(file, found, found["rest"])
        elif found := _ANNOTATION.match(line):
            yield from _annotation(found, locate)
        elif text.endswith("━") and (found := _BANNER.match(text)):
            mark, _, said = "".join(below[:2]).strip().partition(" ")
            yield from _diagnostic(
                locate(found["name"]), found, f"{_BANNER_MARKS.get(mark, 'error')}: {said}", found["rule"]
            )
        elif (found := _PLACE.match(text)) and (path := locate(found["name"])) is not None:
            yield from _diagnostic(path, found, _message(found, line, below))
        elif (found := _UNFORMATTED.match(text)) and (path := locate(found["name"])) is not None:
            yield Diagnostic(path, 0, 0, "format", "is not formatted")
        elif not is_indented:
            heading, script = text, _SCRIPT_LINE.match(text) or script
            file = locate(text.removesuffix(":")) if below and _ROW.match(below[0].strip()) else None


def _message(place: re.Match[str], line: str, below: Sequence[str]) -> str:
    """Return what is said of a place, with the lines that continue it. Empty if that is no diagnostic."""
    rest, indent = place["rest"], len(line) - len(line.lstrip())
    if _ASIDE.match(rest):
        return ""
    if place["level"]:
        return f"{place['level']}: " + rest.strip('"').replace("\\n", "\n")
    if not rest.strip():
        if below and below[0].startswith(("Error: ", "Warn: ")):
            return below[0]
        # Node begins its report of a crash with the place, the source and a caret.
        is_crash = len(below) > 1 and set(below[1].strip()) == {"^"}
        return "" if indent or is_crash or line.endswith(":") else "is named in the output"
    if rest.startswith(" error:") and not _LAST_RULE.search(rest):
        # mypy's --pretty wraps at a column that depends on the line's number.
        wrapped = list(takewhile(lambda each: each[:1].strip() and not _PLACE.match(each), below))
        if wrapped and _LAST_RULE.search(f" {wrapped[-1]}"):
            return " ".join([rest, *wrapped])
    if f" - {rest}" not in line:
        return rest
    if indent and not _LEVEL.match(rest):
        # tsc's second place of a diagnostic.
        return ""
    return "\n".join([rest, *takewhile(lambda each: each[: indent + 2].isspace(), below)])


def _annotation(found: re.Match[str], locate: Locate) -> Iterator[Diagnostic]:
    """Read a command for GitHub Actions."""
    fields = dict[str, str](re.findall(r"(?:^|,)(\w+)=([^,]*)", found["fields"]))
    if place := re.fullmatch(_NUMBERS, f"{fields.get('line', 0)}:{fields.get('col', 0)}"):
        said = found["rest"].partition("%0A")[0]
        repeated = _PLACE.match(said)
        yield from _diagnostic(locate(fields.get("file", "")), place, repeated["rest"] if repeated else said)


def _diagnostic(
    path: str | None, place: re.Match[str], said: str, rule: str = "", column: int = 0
) -> Iterator[Diagnostic]:
    """Take the level and the rule out of what is said. Yield nothing for a note or a foreign file."""
    message, level = "\n".join(line.strip() for line in said.split("\n")).strip(), ""
    if path is None or not message:
        return
    is_rustc_error = message.startswith("error[E0")
    if found := _LEVEL.match(message):
        message, level, rule = message[found.end() :], found["level"].lower(), rule or found["rule"] or ""
    if not rule and (found := _FIRST_RULE.match(message)):
        message, rule = message[found.end() :], found["rule"]
    if not rule and (found := _LAST_RULE.search(message, max(0, len(message) - 200))):
        message, rule = message[: found.start()].rstrip(), found[found.lastgroup or 0]
    if not is_advice(level, rule):
        stops = is_rustc_error or level == "fatal error" or stops_the_tool(rule, message)
        column = column or int(place.groupdict().get("column") or 0)
        yield Diagnostic(
            path, int(place["line"] or 0), column, rule or level.rpartition(" ")[2], message, stops
        )
