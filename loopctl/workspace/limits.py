"""How large and how deeply nested a file that loopctl parses may be. One past a limit is refused by name."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

_Parsed = TypeVar("_Parsed")


class Limit(NamedTuple):
    kind: str
    megabytes: int


SETTINGS = Limit("a settings file", 2)
PLAN = Limit("a plan", 5)
SCHEMA = Limit("a schema", 16)
SCHEMA_DATA = Limit("a file that a schema checks", 64)
REPORT = Limit("a report", 256)
DEEPEST = 200
_DOTTED_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}""")


class PastLimit(OSError):
    """The file is not read. `strerror` says why, in words that follow its name."""

    def __init__(self, file: Path | str, why: str) -> None:
        super().__init__(errno.EFBIG, why, str(file))

    def __str__(self) -> str:
        return f"{self.filename} {self.strerror}"


def read_within(file: Path, limit: Limit) -> bytes:
    """Return the file's bytes. Raises PastLimit if it is too large, or is of a kind that may never end."""
    status = file.stat()
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode) or file.samefile(os.devnull)):
        raise PastLimit(file, f"is a pipe or a device, and {limit.kind} must be a plain file")
    if status.st_size > limit.megabytes << 20:
        raise PastLimit(file, f"is larger than {limit.megabytes} MB, the limit for {limit.kind}")
    return file.read_bytes()


def parse_within(file: Path | str, parse: Callable[[str], _Parsed], text: str) -> _Parsed:
    """Parse the file's JSON, TOML or XML. Raises PastLimit if it is nested too deeply."""
    too_deep = PastLimit(file, f"is nested more than {DEEPEST} levels deep, which is the limit")
    # TOML's parser takes the square of a dotted key's length, in time and in memory.
    if str(file).endswith(".toml") and _DOTTED_KEY.search(text):
        raise too_deep
    try:
        level: list[Any] = [document := parse(text)]
    except RecursionError:
        raise too_deep from None
    for _ in range(DEEPEST + 1):
        if not (level := [part for whole in level for part in _parts(whole)]):
            return document
    raise too_deep


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return cast("dict[str, Any]", value).values()
    # An XML element has a length too.
    return value if hasattr(value, "__len__") and not isinstance(value, str) else ()
