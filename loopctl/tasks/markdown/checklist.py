"""A Markdown file as a plan."""

import contextlib
import functools
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task, without_blocked_tag
from loopctl.tasks import wording
from loopctl.tasks.files import LINE_END, Edit, FilePlan, Source, found_again, keyed
from loopctl.tasks.markdown.boxes import BULLET, Form, box_at, cells_of, id_and_title, row_boxes
from loopctl.tasks.markdown.marks import find_marks
from loopctl.tasks.markdown.needs import with_needs
from loopctl.tasks.markdown.outline import Entry, outline
from loopctl.tasks.markdown.page import Page, read_page
from loopctl.tasks.markdown.phases import with_places
from loopctl.tasks.markdown.writing import Style
from loopctl.tasks.order import with_order
from loopctl.tasks.plan import NoTasks, NotUnderstood
from loopctl.tasks.proof_lines import proof_lines, proofs_in
from loopctl.tasks.statuses import Status, with_status
from loopctl.tasks.tests_first import says_tests_first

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

    def not_understood_in(self, source: Source) -> list[NotUnderstood]:
        return _read(source).not_understood

    def how_to_tick_in(self, source: Source) -> str:
        return _read(source).style.how_to_tick(self.name)

    def with_ticks(self, source: Source, places: Sequence[int]) -> bytes:
        return _with_statuses(source, places, done=True)

    def untick(self, tasks: Sequence[Task]) -> None:
        with self.editing() as source:
            if places := found_again(tasks, _read(source).tasks):
                self.save(_with_statuses(source, places, done=False))

    def unpark(self, task: Task, answer: str) -> None:
        with self.editing() as source:
            reading = _read(source)
            entries = (
                entry for entry, each in zip(reading.entries, reading.tasks, strict=True) if each == task
            )
            if edits := [edit for entry in entries for edit in _unblocking(source, entry)]:
                self.save(source.edited(edits))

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
            if not (detail or labels or proofs) and (data := _with_row(source, before, title)):
                return self.save(data)
            # Markup in the file or the task can change how either reads, so each way is read back.
            for lead, item in product(_leads(source, before), _items(before, title, detail, labels, proofs)):
                data = source.edited([Edit(end, end, lead + item)])
                with contextlib.suppress(LoopctlError):
                    if _adds_only(item, labels, proofs, before, _read(source.with_data(data))):
                        return self.save(data)
        raise LoopctlError(
            f"The task would not read back from {source.name} as it was given. "
            "Use plainer words, or save the file as UTF-8."
        )


@dataclass(frozen=True)
class _Reading:
    page: Page
    tasks: list[Task]
    entries: list[Entry]
    """One for each task."""
    not_understood: list[NotUnderstood]

    @functools.cached_property
    def style(self) -> Style:
        return Style([entry.box for entry in self.entries])


def _with_statuses(source: Source, places: Iterable[int], *, done: bool) -> bytes:
    reading = _read(source)
    entries = (reading.entries[place] for place in places)
    return source.edited(
        _at_mark(source, each, *reading.style.change(each.box, done=done)) for each in entries
    )


def _unblocking(source: Source, entry: Entry) -> Iterator[Edit]:
    """Yield the edits that open a blocked task's mark, and take such a tag out of its title."""
    reading, box = _read(source), entry.box
    if box.said.status is Status.BLOCKED and entry.said.status is Status.BLOCKED:
        yield _at_mark(source, entry, *reading.style.unblock(box))
    column, title = reading.page.raw[entry.line].rfind(box.text), without_blocked_tag(box.text).strip()
    if column >= 0 and title not in ("", box.text) and source.can_hold(title):
        yield _edit(source, entry.line, column, len(box.text), title)


def _at_mark(source: Source, entry: Entry, length: int, text: str) -> Edit:
    return _edit(source, entry.line + entry.box.below, entry.box.column, length, text)


def _edit(source: Source, line: int, column: int, length: int, text: str) -> Edit:
    at = functools.partial(_read(source).page.offset, source.text, line)
    return Edit(at(column), at(column + length - 1) + 1 if length else at(column), text)


@functools.lru_cache(maxsize=2)
def _read(source: Source) -> _Reading:
    page = read_page(source.text)
    for block in page.unclosed:
        if hidden := next((n for n in block.lines if _has_open_box(page.raw[n])), None):
            raise LoopctlError(
                f"{source.name}:{block.lines.start + 1}: this {block.kind} is never closed, and hides the "
                f"open task on line {hidden + 1}. Close it with {block.closer.strip()}."
            )
    marks = find_marks(page, source.known)
    entries = [entry for entry in outline(page, marks) if entry.box.text or any(entry.detail)]
    tasks, not_understood = with_needs(
        keyed([_task(entry) for entry in entries]), entries, chain(*marks.preambles.values())
    )
    not_understood += (
        NotUnderstood(number + 1, "unread", page.lines[number].strip()) for number in marks.unread
    )
    unknown = (entry for entry in entries if entry.said.status is Status.UNKNOWN)
    not_understood += (
        NotUnderstood(entry.line + entry.box.below + 1, "status", entry.said.words) for entry in unknown
    )
    return _Reading(page, with_order(with_places(tasks, entries)), entries, not_understood)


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
        cause = "has only checkboxes with no text, or a legend"
    elif any(box_at(page.raw[n]) for n in page.fenced):
        cause, remedy = "has checkboxes only in code fences", "Move the tasks out of the fence."
    elif any(map(box_at, page.raw)):
        cause, remedy = "has checkboxes only in comments or front matter", "Move the tasks out of there."
    else:
        forms = ["plain bullets"] * any(re.match(rf"\s*{BULLET}\s", line) for line in shown)
        forms += ["a table with no status column"] * bool(page.tables)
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
    is_blocked = box.said.status is Status.BLOCKED
    aside = wording.set_aside(title, detail) if is_blocked else None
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
        or says_tests_first(f"{title}\n{detail}")
        or (entry.told_tests_first and bool(_ABOUT_TESTS.search(f"{scope.section} {title}"))),
        proofs=proofs_in(detail),
    )
    return with_status(task.but(reason=aside.words if aside else ""), entry.said)


def _with_row(source: Source, before: _Reading, title: str) -> bytes | None:
    """Add the task to the table that has the plan's last task, if that is a table of statuses."""
    if not before.entries or (last := before.entries[-1]).box.form is not Form.CELL:
        return None
    row, escaped = before.page.lines[last.line], title.replace("|", "\\|")
    new = [
        before.style.open_mark(last.box)
        if at == last.box.column
        else escaped * (cell == before.tasks[-1].title)
        for cell, at in cells_of(row)
    ]
    end = before.page.offset(source.text, last.line, len(before.page.raw[last.line]))
    data = source.edited([Edit(end, end, f"\n| {' | '.join(new)} |")])
    *old, added = _read(source.with_data(data)).tasks
    return (
        data if old == before.tasks and added.name == escaped and added.is_open and not added.labels else None
    )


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


def _items(
    before: _Reading, title: str, detail: str, labels: Sequence[str], proofs: Sequence[str]
) -> Iterator[str]:
    detail = LINE_END.sub("\n", detail.replace("\0", " ")).strip("\n").rstrip()
    title = re.sub(r"(`[^`]*`|\\.)|<!--", lambda found: found[1] or r"\<!--", title)
    fields = f"Labels: {', '.join(labels)}\n" * bool(labels) + proof_lines(proofs)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", detail))])
    bodies = [f"{detail}\n"] * ("<!--" not in detail) + [f"{fence}\n{detail}\n{fence}\n"] if detail else [""]
    last_line = before.page.lines[before.entries[-1].line] if before.entries else ""
    for head, body in product(before.style.first_lines(title, last_line), bodies):
        yield head + textwrap.indent(fields + body, "" if head.startswith("#") else "  ")


def _adds_only(
    item: str, labels: Sequence[str], proofs: Sequence[str], before: _Reading, after: _Reading
) -> bool:
    """Tell whether there is one more task, which takes nothing from the section that it landed in."""
    alone = _read(Source("", item.encode()))
    if len(alone.tasks) != 1 or alone.page.unclosed or len(after.tasks) != len(before.tasks) + 1:
        return False
    *old, new = after.tasks
    is_heading = item.startswith("#")
    sections = ("", _ADDED, old[-1].section) if old and not is_heading else (new.section,)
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
