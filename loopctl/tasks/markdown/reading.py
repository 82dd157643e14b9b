"""From the text of a checklist to its tasks."""

import re
import textwrap
from dataclasses import dataclass, replace

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task
from loopctl.tasks import wording
from loopctl.tasks.files import Edit, Source
from loopctl.tasks.keys import keyed
from loopctl.tasks.markdown.boxes import BULLET, box_at, id_and_title
from loopctl.tasks.markdown.needs import with_needs
from loopctl.tasks.markdown.outline import Entry, outline
from loopctl.tasks.markdown.page import Page, read_page
from loopctl.tasks.markdown.tables import row_boxes

_ABOUT_TESTS = re.compile(r"(?<![a-z])(?:tests?|specs?)(?![a-z])", re.I)


@dataclass(frozen=True)
class Reading:
    page: Page
    tasks: list[Task]
    unticks: list[Edit]
    """One for each task, of use if it is done."""


def read_checklist(source: Source) -> Reading:
    page = read_page(source.text)
    for block in page.unclosed:
        if hidden := next((n for n in block.lines if _has_open_box(page.raw[n])), None):
            raise LoopctlError(
                f"{source.name}:{block.lines.start + 1}: this {block.kind} is never closed, and hides the "
                f"open task on line {hidden + 1}. Close it with {block.closer.strip()}."
            )
    entries = [entry for entry in outline(page) if entry.box.text or any(entry.detail)]
    marks = [page.starts[entry.line] + entry.box.column for entry in entries]
    tasks = with_needs(keyed([_task(entry) for entry in entries]), entries)
    return Reading(page, tasks, [Edit(mark, mark + 1, " ") for mark in marks])


def why_empty(source: Source, page: Page) -> LoopctlError:
    remedy = "Write each task as `- [ ] what to do`."
    shown = [line for n, line in enumerate(page.lines) if n not in page.fenced]
    if not source.text.strip():
        cause, remedy = "is empty", f"{remedy[:-1]}, or let `loopctl run plan` do it."
    elif re.search("[\0-\x08]", source.text):
        cause, remedy = "is a binary file", "Name a Markdown checklist or a prd.json."
    elif any(map(box_at, shown)):
        cause = "has only checkboxes with no text"
    elif any(box_at(page.raw[n]) for n in page.fenced):
        cause, remedy = "has checkboxes only in code fences", "Move the tasks out of the fence."
    elif any(map(box_at, page.raw)):
        cause, remedy = "has checkboxes only in comments or front matter", "Move the tasks out of there."
    else:
        forms = ["plain bullets"] * any(re.match(rf"\s*{BULLET}\s", line) for line in shown)
        forms += ["a status table"] * bool(page.tables)
        cause = "has no checkboxes"
        if forms:
            cause += f", only {' and '.join(forms)}, so what is done cannot be told"
    return LoopctlError(f"The plan {source.name} {cause}. {remedy}")


def _has_open_box(line: str) -> bool:
    boxes = [box for box, _ in row_boxes(line, "")] if line.lstrip().startswith("|") else [box_at(line)]
    return any(box and box.text and not box.done for box in boxes)


def _task(entry: Entry) -> Task:
    box, scope = entry.box, entry.scope
    detail = textwrap.dedent("\n".join(entry.detail)).strip("\n")
    if not box.text:
        first, _, detail = detail.partition("\n")
        box = replace(box, text=first.strip())
    name, title = id_and_title(box.text)
    return Task(
        key="",
        id=name,
        title=title,
        detail=detail,
        done=box.done,
        optional=scope.optional or box.starred,
        line=entry.line + 1,
        section=scope.section,
        labels=wording.as_labels([*scope.labels, *wording.tags(title, detail)]),
        tests_first=scope.tests_first
        or wording.says_tests_first(f"{title}\n{detail}")
        or (entry.told_tests_first and bool(_ABOUT_TESTS.search(f"{scope.section} {title}"))),
    )
