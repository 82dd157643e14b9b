"""Reads which lines ran from an LCOV report."""

import re
from collections.abc import Iterable
from pathlib import Path

from loopctl.formats.folders import project_path
from loopctl.model.outcomes import Lines
from loopctl.workspace.limits import REPORT
from loopctl.workspace.text import read_text

_LINE = re.compile(r"^DA:(\d+),(\d+)", re.M)


def read_lcov(file: Path, *, root: Path, folder: Path) -> Lines:
    """Read the report. Its paths are absolute, or relative to `folder`."""
    text = read_text(file, REPORT) if file.exists() else ""
    records = (record.partition("\n") for record in re.split(r"(?m)^SF:", text)[1:])
    return merge_lines(
        {project_path(folder / name, root): {int(at): int(hits) > 0 for at, hits in _LINE.findall(rest)}}
        for name, _, rest in records
    )


def merge_lines(reports: Iterable[Lines]) -> Lines:
    """Put reports together. A line ran if it did in any of them."""
    merged: Lines = {}
    for path, lines in (pair for report in reports for pair in report.items()):
        known = merged.setdefault(path, {})
        known |= {at: ran or known.get(at, False) for at, ran in lines.items()}
    return merged
