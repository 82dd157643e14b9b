"""The doctor's findings, for a person and for a program."""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from loopctl import __version__
from loopctl.doctor.diagnosis import Diagnosis
from loopctl.printing import one_line
from loopctl.workspace.keys import WITHHELD, without_keys

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}
_COLUMN = 9
_LONGEST = 1000
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_SECRET_ASSIGNMENT = re.compile(r"(\w*(?:KEY|TOKEN|SECRET|PASSWORD)=)(?:\"[^\"]*\"|'[^']*'|[^\s`]+)")
# A space within backticks is held together, so that a command can be copied from one line.
_GLUE = "\0"


def is_healthy(found: Sequence[Diagnosis]) -> bool:
    return all(each.level != "problem" for each in found)


def document(found: Sequence[Diagnosis]) -> dict[str, Any]:
    findings = [
        {
            "topic": each.topic,
            "level": each.level,
            "text": _mask_keys(each.text),
            "remedy": _mask_keys(each.remedy),
        }
        for each in found
    ]
    return {"loopctl": __version__, "ok": is_healthy(found), "findings": findings}


def listing(found: Sequence[Diagnosis], width: int) -> str:
    lines: list[str] = []
    margin, room = " " * 2 * _COLUMN, max(20, width - 2 * _COLUMN)
    for each in found:
        level = click.style(each.level.ljust(_COLUMN), fg=_COLOURS[each.level], bold=each.level != "ok")
        first, *rest = _wrap(each.text, room)
        lines += [f"{level}{each.topic.ljust(_COLUMN)}{first}", *(margin + line for line in rest)]
        for number, line in enumerate(_wrap(each.remedy, room - 2) if each.remedy else ()):
            lines.append(margin + click.style(f"{' ' if number else '→'} {line}", fg="cyan"))
    counts = Counter(each.level for each in found)
    summary = f"loopctl {__version__}: {counts['problem']} problem(s), {counts['warning']} warning(s)."
    return "\n".join([*lines, "", summary])


def _wrap(text: str, room: int) -> list[str]:
    text = re.sub(rf"(?<![\w/]){re.escape(os.path.expanduser('~'))}/", "~/", _mask_keys(text))
    text = re.sub(r"`[^`]*`", lambda m: m[0].replace(" ", _GLUE) if len(m[0]) < room else m[0], text)
    lines = textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
    return [line.replace(_GLUE, " ") for line in lines] or [""]


def _mask_keys(text: str) -> str:
    """Mask keys by their names too, whatever their shape, since this gets pasted into bug reports."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, WITHHELD)
    return one_line(_SECRET_ASSIGNMENT.sub(rf"\1{WITHHELD}", without_keys(text)), _LONGEST)
