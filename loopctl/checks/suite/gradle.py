"""Has Gradle run the tests that it would skip as up to date, so that every report is of this run."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

_AS_GRADLE_ENDS_IT = b"</testsuite>\n"
_TASK = re.compile(r"^> Task \S*:([\w-]+)(?: ([A-Z-]+))?\s*$", re.M)


def outdate_reports(reports: Iterable[Path]) -> None:
    """Add a blank line to each of Gradle's reports, since it runs a task again whose output has changed.

    Unlike a flag, that works through any wrapper. Unlike a reading of its log, it works under --quiet.
    """
    for report in filter(is_gradles, reports):
        with contextlib.suppress(OSError), report.open("r+b") as file:
            file.seek(-len(_AS_GRADLE_ENDS_IT), os.SEEK_END)
            if file.read() == _AS_GRADLE_ENDS_IT:
                file.write(b"\n")


def is_gradles(report: Path) -> bool:
    """Tell by its name. Ant's and Maven's are named alike, and a blank line does them no harm."""
    return report.name.startswith("TEST-")


def skipped_task(output: str, old_reports: Iterable[Path]) -> str:
    """Name a task that was skipped all the same, as when its reports belong to a container's user."""
    folders = {report.parent.name for report in old_reports}
    skipped = (name for name, outcome in _TASK.findall(output) if outcome == "UP-TO-DATE")
    return next((name for name in skipped if name in folders), "")


def found_no_tests(output: str) -> bool:
    tasks = _TASK.findall(output)
    return {outcome for name, outcome in tasks if name == "test" or name.endswith("Test")} == {"NO-SOURCE"}
