"""Reads the lines of JSON that loopctl's own reporters write.

A reporter makes a `.jsonl` file in the folder that $LOOPCTL_REPORTS names. It writes `{"end": false}`, then
the fields of a `Case` for each test, with an absolute path, and `{"end": true}` if it reaches its end.
"""

import functools
import json
from pathlib import Path

from loopctl.formats.cases import Case, Report
from loopctl.formats.folders import project_path
from loopctl.formats.output import encodable
from loopctl.workspace.limits import REPORT, read_within


def read_reporter_lines(folder: Path, root: Path) -> Report:
    """Read every reporter's file in the folder."""
    report = Report()
    relative = functools.cache(project_path)
    for file in sorted(folder.glob("*.jsonl")):
        cases, ended = list[Case](), False
        # What follows the last newline was cut off by a kill.
        for event in map(json.loads, read_within(file, REPORT).split(b"\n")[:-1]):
            if "end" in event:
                ended = event["end"]
                continue
            path = event["path"] and relative(Path(event["path"]), root)
            cases.append(Case(**event | {"path": encodable(path), "name": encodable(event["name"])}))
        report.add(Report(cases, given=True, cut_short=not ended))
    return report
