"""Reads JUnit XML, in the dialects that runners write."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from loopctl.formats.cases import Case, Report, Status
from loopctl.formats.folders import project_path
from loopctl.workspace.file_names import is_finder_file
from loopctl.workspace.limits import REPORT, PastLimit, parse_within
from loopctl.workspace.paths import folders_up_to
from loopctl.workspace.text import read_text

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Stamps = dict[Path, tuple[int, int, int]]
_Locate = Callable[[str], str]
_JVM_TESTS = "src/test/"
_MODULE_FILES = ("{}.py", _JVM_TESTS + "java/{}.java", _JVM_TESTS + "kotlin/{}.kt")


def stamp_reports(pattern: str, folder: Path) -> Stamps:
    """Find the reports that a file, folder or glob names, each with a stamp that changes on a write."""
    stamps: Stamps = {}
    with contextlib.suppress(ValueError):
        exact = os.path.exists(folder / pattern)
        for name in [pattern] if exact else glob.glob(pattern, root_dir=folder, recursive=True):
            path = folder / name
            for file in sorted(path.rglob("*.xml")) if os.path.isdir(path) else [path]:
                if is_finder_file(file.name):
                    continue
                with contextlib.suppress(OSError):
                    status = file.stat()
                    stamps[file] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return stamps


def read_junit(pattern: str, before: Stamps, *, root: Path, folder: Path) -> tuple[Report, str]:
    """Return the results that were written since `before`, and what is wrong with them, if anything."""
    now = stamp_reports(pattern, folder)
    fresh = [file for file, stamp in now.items() if before.get(file) != stamp]
    if not fresh:
        return Report(), "was not rewritten by this run" if now else "was not written"
    return read_reports(fresh, root=root, folder=folder)


def read_reports(reports: Iterable[Path], *, root: Path, folder: Path) -> tuple[Report, str]:
    """Return the results in these files, and what is wrong with them, if anything."""

    @functools.cache
    def locate(beside: Path, name: str) -> str:
        # In a build of several modules, each has its sources above its reports.
        modules = folders_up_to(beside, root) if name.startswith(_JVM_TESTS) else []
        files = (place / name for place in (*modules, *folders_up_to(folder, root)))
        return next((project_path(file, root) for file in files if os.path.isfile(file)), "")

    report, problem = Report(), ""
    for file in reports:
        try:
            document = parse_report(file)
            # A folder of reports often holds other XML, such as coverage.
            if _tag(document) in ("testsuites", "testsuite"):
                report.cases += _cases(document, "", functools.partial(locate, file.parent))
                report.given = True
        except PastLimit as refusal:
            problem = f"cannot be read ({file.name} {refusal.strerror})"
        except (OSError, SyntaxError) as error:
            problem = f"cannot be read ({file.name}: {error})"
    return report, problem or ("" if report.given else "is not JUnit XML")


def parse_report(file: Path) -> Element:
    """Parse a report, or raise a SyntaxError or an OSError."""
    from xml.etree import ElementTree  # slow to import, and most runs have no such report

    # Runners copy colour codes into their reports, though XML forbids control characters.
    forbidden: dict[int, str | None] = {code: None for code in range(32) if chr(code) not in "\t\n"}
    text = read_text(file, REPORT).translate(forbidden | {0x1B: "#x1B"}).lstrip()
    return parse_within(file, ElementTree.fromstring, text)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _cases(suite: Element, file: str, locate: _Locate) -> list[Case]:
    title = suite.get("name", "")
    file = suite.get("file") or suite.get("filepath") or (title if locate(title) else file)
    cases: list[Case] = []
    for child in suite:
        if _tag(child) == "testcase":
            cases.append(_case(child, file, locate))
        elif _tag(child) in ("testsuite", "testsuites"):
            cases += _cases(child, file, locate)
    # A suite can fail outside its tests, as in its set-up.
    failures = failures_of(suite)
    counted = any(suite.get(key, "0").strip("0") for key in ("failures", "errors"))
    if failures or (counted and not any(case.status in ("failed", "broken") for case in cases)):
        cause, detail = cause_and_detail(failures)
        cases.append(Case(locate(file), title or "suite", "failed", cause or "the suite failed", detail))
    return cases


def _case(element: Element, file: str, locate: _Locate) -> Case:
    group, name = element.get("classname", ""), element.get("name", "")
    failures = failures_of(element)
    cause, detail = cause_and_detail(failures)
    status: Status = "passed"
    if failures or element.get("status") in ("fail", "failed"):
        status = "failed"
    elif "skipped" in map(_tag, element) or element.get("status") in ("skipped", "notrun", "disabled"):
        status = "skipped"
    if cause == "collection failure":  # pytest, which gives the module as the name
        return Case(_file_and_classes(name, element.get("file", ""), locate)[0], name, "broken", "", detail)
    if failures and name == group and locate(name):  # vitest, which gives the file as the name
        return Case(locate(name), name, "broken", cause, detail)
    path, classes = _file_and_classes(group, element.get("file", file), locate)
    # jest-junit repeats the name as the class.
    name = "::".join([*classes, name]) if group != name else name.strip()
    line = element.get("line", "")
    return Case(path, name or "unnamed", status, cause, detail, int(line) if line.isdecimal() else 0)


def _file_and_classes(group: str, file: str, locate: _Locate) -> tuple[str, list[str]]:
    """Return the test's file, and what is left of its class name once the file is taken out."""
    if path := locate(group):
        return path, []
    # Any start of a dotted name may be the path. The longest is tried first.
    names = group.replace("$", ".").split(".")
    for length in range(len(names), 0, -1):
        for pattern in _MODULE_FILES:
            if path := locate(pattern.format("/".join(names[:length]))):
                return path, names[length:]
    path = locate(file) or file.replace("\\", "/")
    parts, stem = group.split("."), Path(path).stem
    if path and stem in parts:
        return path, parts[parts.index(stem) + 1 :]
    return path, [group] if group and group != file else []


def failures_of(element: Element) -> list[Element]:
    return [child for child in element if _tag(child) in ("failure", "error")]


def cause_and_detail(failures: list[Element]) -> tuple[str, str]:
    cause = failures[0].get("message", "") if failures else ""
    detail = "\n".join(each.text or "" for each in failures)
    # pytest spells the escape character out, and parse_report does likewise.
    return cause.replace("#x1B", "\x1b"), detail.replace("#x1B", "\x1b")
