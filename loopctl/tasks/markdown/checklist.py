"""A Markdown file as a plan."""

import contextlib
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task
from loopctl.tasks import wording
from loopctl.tasks.files import LINE_END, Edit, FilePlan, Source, found_again, keyed
from loopctl.tasks.markdown.boxes import BULLET, box_at, id_and_title, row_boxes
from loopctl.tasks.markdown.needs import with_needs
from loopctl.tasks.markdown.outline import Entry, outline
from loopctl.tasks.markdown.page import Page, read_page
from loopctl.tasks.markdown.phases import with_places
from loopctl.tasks.order import with_order
from loopctl.tasks.plan import NoTasks
from loopctl.tasks.proof_lines import proof_lines, proofs_in
from loopctl.tasks.statuses import with_status

_ADDED = "Added tasks"
_BY_POSITION = {"key": "", "line": 0, "section": "", "needs": (), "parent": "", "places": (), "after": ""}
_ABOUT_TESTS = re.compile(r"(?<![a-z])(?:tests?|specs?)(?![a-z])", re.I)


class Checklist(FilePlan):
    tick_with = "tick its box in {}, as `[x]`"

    def tasks_in(self, source: Source) -> list[Task]:
        reading = _read(source)
        if not reading.tasks:
            raise _why_empty(source, reading.page)
        return reading.tasks

    def with_ticks(self, source: Source, places: Sequence[int]) -> bytes:
        marks = _read(source).marks
        boxes = ((source.text.rindex("[", 0, marks[n] + 1), source.text.index("]", marks[n])) for n in places)
        return source.edited(Edit(start + 1, end, "x") for start, end in boxes)

    def untick(self, tasks: Sequence[Task]) -> None:
        with self.editing() as source:
            reading = _read(source)
            if places := found_again(tasks, reading.tasks):
                marks = (reading.marks[place] for place in places)
                self.save(
                    source.edited(
                        Edit(mark, mark + len(source.text[mark:].partition("]")[0].rstrip()), " ")
                        for mark in marks
                    )
                )

    def add(
        self, title: str, detail: str = "", labels: Sequence[str] = (), proofs: Sequence[str] = ()
    ) -> None:
        title = wording.one_line(title)
        labels = wording.as_labels(re.sub(r"[^\w:./-]+", "-", label.strip()) for label in labels)
        with self.editing(create=True) as source:
            before = _read(source)
            if not before.tasks and "\0" in source.text:
                raise _why_empty(source, before.page)
            end = len(source.text)
            # Markup in the file or the task can change how either reads, so each way is read back.
            for lead, item in product(_leads(source, before), _items(title, detail, labels, proofs)):
                data = source.edited([Edit(end, end, lead + item)])
                with contextlib.suppress(LoopctlError):
                    if _adds_only(item, labels, proofs, before, _read(Source(source.name, data))):
                        return self.save(data)
        raise LoopctlError(
            f"The task would not read back from {source.name} as it was given. "
            "Use plainer words, or save the file as UTF-8."
        )


@dataclass(frozen=True)
class _Reading:
    page: Page
    tasks: list[Task]
    marks: list[int]
    """For each task, the offset of its mark, or of some other part of a box that has none."""


def _read(source: Source) -> _Reading:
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
    tasks = with_order(with_places(tasks, entries))
    return _Reading(page, tasks, marks)


def _why_empty(source: Source, page: Page) -> LoopctlError:
    remedy = "Write each task as `- [ ] what to do`."
    shown = [line for n, line in enumerate(page.lines) if n not in page.fenced]
    if not source.text.strip():
        cause, remedy = "is empty", f"{remedy[:-1]}, or let `loopctl run plan` do it."
    elif re.search("[\0-\x08]", source.text):
        return LoopctlError(
            f"The plan {source.name} is a binary file. Name a Markdown checklist or a prd.json."
        )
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
    return NoTasks(f"The plan {source.name} {cause}. {remedy}")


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
    task = Task(
        key="",
        id=name,
        title=title,
        detail=detail,
        optional=scope.optional or box.starred,
        line=entry.line + 1,
        section=scope.section,
        labels=wording.as_labels([*scope.labels, *wording.tags(title, detail)]),
        tests_first=scope.tests_first
        or wording.says_tests_first(f"{title}\n{detail}")
        or (entry.told_tests_first and bool(_ABOUT_TESTS.search(f"{scope.section} {title}"))),
        proofs=proofs_in(detail),
    )
    return with_status(task, box.said)


def _leads(source: Source, before: _Reading) -> Iterator[str]:
    """Yield what may come between the end of the file and a new task, the least first."""
    lines = before.page.raw
    closers = (f"{block.closer}\n" for block in before.page.unclosed if block.lines.stop >= len(lines) - 1)
    lead = ("\n" if lines[-1] else "") + "".join(closers)
    last = next((line for line in reversed(lines) if line.strip()), "")
    in_list = not last or re.match(r"\s|[-*+] ", last)
    yield lead if in_list or not "".join(lines[-2:]) else f"{lead}\n"
    yield f"{lead}\n## {_ADDED}\n\n"
    yield f"{lead}\n# {_ADDED}\n\n"


def _items(title: str, detail: str, labels: Sequence[str], proofs: Sequence[str]) -> Iterator[str]:
    detail = LINE_END.sub("\n", detail.replace("\0", " ")).strip("\n").rstrip()
    title = re.sub(r"(`[^`]*`|\\.)|<!--", lambda found: found[1] or r"\<!--", title)
    head = f"- [ ] {title}\n" + (f"  Labels: {', '.join(labels)}\n" if labels else "")
    head += "".join(f"  {proof_lines([command])}" for command in proofs)
    if not detail:
        yield head
        return
    if "<!--" not in detail:
        yield head + textwrap.indent(f"{detail}\n", "  ")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", detail))])
    yield head + textwrap.indent(f"{fence}\n{detail}\n{fence}\n", "  ")


def _adds_only(
    item: str, labels: Sequence[str], proofs: Sequence[str], before: _Reading, after: _Reading
) -> bool:
    """Tell whether there is one more task, which takes nothing from the section that it landed in."""
    alone = _read(Source("", item.encode()))
    if len(alone.tasks) != 1 or alone.page.unclosed or len(after.tasks) != len(before.tasks) + 1:
        return False
    *old, new = after.tasks
    sections = ("", _ADDED, old[-1].section) if old else (new.section,)
    return (
        new.but(**_BY_POSITION) == alone.tasks[0].but(**_BY_POSITION)
        and new.section in sections
        and set(labels) <= set(new.labels)
        and set(proofs) <= set(new.proofs)
        and all(
            (was.name, was.done) == (now.name, now.done) and len(was.needs) == len(now.needs)
            for was, now in zip(before.tasks, old, strict=True)
            if new.id == "" or new.key not in now.needs
        )
    )
