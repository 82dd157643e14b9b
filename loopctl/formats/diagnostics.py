"""Reads the diagnostics in the output of a command that may have run any linters and compilers."""

import re
from collections.abc import Iterator, Sequence

from loopctl.formats.diagnostic import Diagnostic, Locate
from loopctl.formats.diagnostics_json import read_json
from loopctl.formats.diagnostics_text import read_text

_LONGEST_LINE = 5000
# What Turborepo, pnpm, concurrently and Compose put before each line of a task.
_PREFIX = re.compile(r"^(?:[@\w./-]{1,99}[: ][\w:-]{1,99}:|\[[\w:-]{1,99}\]|[\w-]{1,99} +\|)(?: |$)", re.M)
_CRASH = re.compile(
    r"^(?:Traceback \(most recent call last\)|panic: |fatal error: |thread '.{0,99} panicked at|Killed$"
    r"|Segmentation fault|Oops! Something went wrong|FATAL ERROR: |Node\.js v\d"
    r"|make.{0,200} (?:Killed|Error 13\d)$)"
    r"|INTERNAL ERROR|internal compiler error",
    re.MULTILINE,
)
_HALT = "errors prevented further checking"


def read_diagnostics(output: str, locate: Locate) -> list[Diagnostic]:
    """Return what the output says is wrong in the project's files. It must be without colour."""
    found = list(_read(output, locate)) or list(_read(_PREFIX.sub("", output), locate))
    # A compiler repeats a header's diagnostic for each file that includes it.
    distinct = {each if each.column else number: each for number, each in enumerate(found)}.values()
    return [each._replace(stops=True) for each in distinct] if _HALT in output else list(distinct)


def shows_a_crash(output: str) -> bool:
    return bool(_CRASH.search(output))


def _read(output: str, locate: Locate) -> Iterator[Diagnostic]:
    lines: Sequence[str] = output.split("\n")
    yield from read_json(lines, locate)
    yield from read_text([line[:_LONGEST_LINE] for line in lines], locate)
