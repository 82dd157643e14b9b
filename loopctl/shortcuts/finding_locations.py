"""Where the counted findings were at the start, and what they spoke of."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

from loopctl.model.findings import CHECK_FAILED, Finding

_PLACE = re.compile(r"(?:^|[\s\"'(])(?:\./)?([\w@][\w@./-]*\.\w+)(?::|\(|\", line )(\d{1,9})", re.MULTILINE)
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.{1,300}?)\1(?!\w)""")


@dataclass(frozen=True)
class FindingLocations:
    lines: Mapping[str, Set[int]] = field(default_factory=dict[str, Set[int]])
    """By path, counted from 1."""
    quoted: Set[str] = frozenset()
    """The names and types in their messages, as `bare` has them."""
    missing: Set[str] = frozenset()
    """The modules that could not be found."""

    def mention(self, name: str) -> bool:
        return bare(name) in self.quoted


def bare(code: str) -> str:
    """Drop what a formatter, or a checker that prints a type, may change."""
    return re.sub(r"[\s;,]", "", code).replace("'", '"')


def places_of(finding: Finding, folder: str) -> list[tuple[str, int]]:
    """Return its file and line. For a check whose output was not read, return any that it mentions."""
    if finding.rule != CHECK_FAILED:
        return [(finding.path, finding.line)]
    return [(f"{folder}/{name}".lstrip("/"), int(line)) for name, line in _PLACE.findall(finding.message)]


def faults_of(findings: Iterable[Finding], folder: str) -> FindingLocations:
    lines: dict[str, set[int]] = {}
    quoted: set[str] = set()
    missing: set[str] = set()
    for found in (found for found in findings if found.kind in ("error", "warning", "check")):
        for path, line in places_of(found, folder):
            lines.setdefault(path, set()).add(line)
        names = [bare(text) for _, text in _QUOTED.findall(found.message)]
        quoted.update(names)
        missing.update(names if found.rule in ("reportMissingImports", "import-not-found") else ())
    return FindingLocations(lines, quoted, missing)
