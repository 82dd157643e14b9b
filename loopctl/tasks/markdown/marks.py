"""Decides which lines of a page are tasks.

A box is always one. An emoji, a status column or a `Status:` line is one in a plan without boxes. In a
plan with boxes it is more often a note, so it needs a further sign: see `_is_surely_a_task`.
A tick may remove that sign, so it also counts that a loop knows the line as a task.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from loopctl.model.tasks import plain
from loopctl.tasks import wording
from loopctl.tasks.markdown.boxes import Box, Form, box_at, cells_of, id_and_title, row_boxes
from loopctl.tasks.markdown.legends import legend_lines
from loopctl.tasks.markdown.lines import CAPTION_LEVEL, Line, lines_of
from loopctl.tasks.markdown.loose_marks import loose_mark, status_line, status_row, unknown_box
from loopctl.tasks.markdown.page import Page
from loopctl.tasks.statuses import SQUARES, Said, Status, status_in

_NOTES = re.compile(
    r"\b(?:notes?|(?:change)?log|history|learnings|risks|questions|decisions|principles|rules|criteria)\W*$",
    re.I,
)
_WORK = re.compile(
    r"[\W\d]*(?:(?:(?:\w+ )?(?:tasks|to-?dos?|to do|priority)|(?:up )?next(?: steps| up)?|in progress"
    r"|remaining(?: work)?)\W*$|(?:phase|stage|step|milestone|priority) \d)",
    re.I,
)
_TO_DO = re.compile(r"\bto (?:do|build|implement|add|fix)\W*$", re.I)
_CALLED_A_TASK = re.compile(r"\W*(?:task|story) #?\d", re.I)
_LIKE_A_TASK = re.compile(r"\W*(?:TODO|FIXME)\b|\( ?[xX]? ?\) |\[[^\[\]\d]{1,20}\] |[^`]* \[ \][^`]*$")


@dataclass
class Marks:
    """Lines are counted from 0."""

    boxes: dict[int, Box] = field(default_factory=dict[int, Box])
    """Without the boxes in tables, of which a row may have several."""
    captions: set[int] = field(default_factory=set[int])
    """The tasks that are a bold line."""
    legend: set[int] = field(default_factory=set[int])
    unread: list[int] = field(default_factory=list[int])
    """They look like tasks, and are none."""
    preambles: dict[int, list[str]] = field(default_factory=dict[int, list[str]])
    """For each heading but the page's title, its lines before the first task."""


def find_marks(page: Page, known: frozenset[str]) -> Marks:
    lines = lines_of(page)
    boxes = {line: box for line in lines if (box := _box(line))}
    loose = {line: box for line in lines if line not in boxes and (box := _loose(line))}
    # A note that repeats the name of a task with a box is not that task.
    known -= {_name(box) for box in boxes.values()} if loose else set[str]()
    listed = {line.group for line, box in loose.items() if _is_square(box) or _name(box) in known}
    loose = {n: box for n, box in loose.items() if n.group in listed or not _is_ornament(n)}
    legend = legend_lines(lines, boxes | loose)
    boxes, loose = ({n: box for n, box in found.items() if n not in legend} for found in (boxes, loose))
    lines = [line for line in lines if line not in legend]
    loose |= _status_lines(lines, boxes, loose)
    # A heading or a mere status above other tasks only sums them up.
    above_boxes = _all_above(boxes)
    above_any = above_boxes | _all_above({n: box for n, box in loose.items() if box.form is not Form.LINE})
    above_statuses = _all_above({n: box for n, box in loose.items() if box.form is Form.LINE})
    loose = {
        line: box
        for line, box in loose.items()
        if not line.level
        or (line not in above_statuses and line not in (above_boxes if box.form is Form.LINE else above_any))
    }
    ticked = _lists_of_ticks(lines, boxes, loose) if boxes else {}
    listed.update(_finished_work(ticked, boxes, loose) if ticked else ())
    taken = boxes | _taken(lines, boxes, loose, listed)
    # Most such lists are praise or a summary. Work is lost only where the tick is a mere bullet.
    to_do = (items for lead, items in ticked.items() if _TO_DO.search(lead.words))
    left_out = (line for items in to_do for line in items if line not in taken)
    unread = {*_unread(lines, taken, loose), *left_out}
    return Marks(
        {line.number: box for line, box in taken.items() if not (line.is_row and line in boxes)},
        {line.number for line in taken if line.level == CAPTION_LEVEL and line not in boxes},
        {line.number for line in legend},
        sorted(line.number for line in unread),
        _preambles(lines, taken),
    )


def _box(line: Line) -> Box | None:
    if line.is_row:
        return next((box for box, _ in row_boxes(line.text, "") if box.is_plain), None)
    box = box_at(line.text)
    is_title = line.level == 1 and box and len(box.said.words) > 2  # As in "# [WIP] Plan".
    return None if is_title else box


def _loose(line: Line) -> Box | None:
    if line.header:
        return status_row(line.text, line.header.text) if line is not line.header else None
    is_detail = not (line.level or line.is_item) and line.above and line.above.is_item
    return None if is_detail else loose_mark(line)


def _name(box: Box) -> str:
    return plain(" ".join(id_and_title(box.text)))


def _is_square(box: Box) -> bool:
    return box.form is Form.INLINE and box.said.mark.startswith(tuple(SQUARES))


def _is_ornament(marked: Line) -> bool:
    """Tell whether it is a heading such as "Success criteria", whose tick is no status."""
    return bool(marked.level) and not wording.is_task_heading(marked.words)


def _status_lines(lines: list[Line], boxes: dict[Line, Box], loose: dict[Line, Box]) -> dict[Line, Box]:
    """Return the headings and items that have a `Status:` line. Those lines are taken out of `loose`."""
    found: dict[Line, Box] = {}
    leads = _leads(lines)

    def may_describe(line: Line) -> bool:
        """Tell whether it is in a list after words such as "The order then shows:"."""
        lead = leads.get(line.group)
        return bool(lead and lead is not line.above and lead.words.rstrip("*").endswith(":"))

    for line in sorted(lines, key=may_describe):
        if line.is_row or line in boxes or not (box := status_line(line.text)):
            continue
        loose.pop(line, None)
        owner = line.above
        if not owner or owner in boxes or (owner in loose and box.said.status is Status.UNKNOWN):
            continue
        if owner in loose and box.said.status is Status.DEFERRED:
            continue  # It is weighed against the task's own mark, as it is below a box.
        if box.said.status is Status.DEFERRED and may_describe(line):
            box = replace(box, said=replace(box.said, status=Status.UNKNOWN))
        if owner.level != 1 or wording.is_task_heading(owner.words):
            text = loose[owner].text if owner in loose else owner.words
            found.setdefault(owner, replace(box, text=text, below=line.number - owner.number))
    return found


def _taken(
    lines: list[Line], boxes: dict[Line, Box], loose: dict[Line, Box], listed: set[Hashable]
) -> dict[Line, Box]:
    """Return the tasks that have no box. The groups that are `listed` have tasks wherever they are."""
    beside_boxes = {line.group for line in boxes if not line.level}
    with_status = {line for line, box in loose.items() if box.form is Form.LINE}
    free = {
        line: box
        for line, box in loose.items()
        if line.group in listed
        or not any(
            up in boxes or _is_about_notes(up) or (up in with_status and box.form is Form.INLINE)
            for up in line.ancestors
        )
    }
    sure = listed | {line.group for line, box in free.items() if not boxes or _is_surely_a_task(line, box)}
    taken = {
        line: box
        for line, box in loose.items()
        if (line.group in beside_boxes and (line.is_item or line.is_row))
        or (line in free and line.group in sure)
    }
    groups = {line.group for line, box in taken.items() if box.form is not Form.LINE or line.level}
    sums_up = _all_above(boxes | taken)
    for line in lines:
        if line in boxes or line in taken:
            continue
        if line.is_item and line.group in beside_boxes and (box := unknown_box(line)):
            taken[line] = box
        elif line.group in groups and line.group not in beside_boxes and line not in sums_up:
            # Where only what is done gets a mark, the others are still to do.
            is_entry = line.is_item and not line.words.rstrip("*").endswith(":")
            is_entry = is_entry and not any(up.is_item or up in taken for up in line.ancestors)
            if is_entry or (line.level and wording.is_task_heading(line.words)):
                taken[line] = Box(Said(Status.OPEN), len(line.text.rstrip()), False, line.words, Form.NONE)
    return taken


def _lists_of_ticks(
    lines: list[Line], boxes: dict[Line, Box], loose: dict[Line, Box]
) -> dict[Line, list[Line]]:
    """Return by their leads the lists of only ticks that are no detail, notes or summary of the boxes."""
    lists, leads = defaultdict[Hashable, list[Line]](list), _leads(lines)
    for line in (line for line in lines if line.is_item):
        lists[line.group].append(line)
    names = set(map(_name, boxes.values())) if loose else set[str]()
    return {
        leads[group]: items
        for group, items in lists.items()
        if all(line in loose and loose[line].done and _name(loose[line]) not in names for line in items)
        if not any(
            up.is_item or up in boxes or up in loose or _is_about_notes(up) for up in items[0].ancestors
        )
        if leads[group].is_item or leads[group].level or not _NOTES.search(leads[group].words)
    }


def _finished_work(
    lists: dict[Line, list[Line]], boxes: dict[Line, Box], loose: dict[Line, Box]
) -> Iterator[Hashable]:
    """Yield the lists of ticks that have ids like the boxes', or are all that "Phase 1" or "Done" has."""

    def series(box: Box) -> str:
        return re.sub(r"[\W\d]", "", wording.task_name(box.text))

    known, above_boxes = set(map(series, boxes.values())) - {""}, _all_above(boxes)
    for lead, items in lists.items():
        # After "Goals:", the list is not the heading's own.
        up = lead if lead.words.rstrip("*").endswith(":") else items[0].above
        words = up.words if up and up not in above_boxes else ""
        is_called_so = _WORK.match(words) or status_in(words).status is Status.DONE
        if is_called_so or all(series(loose[line]) in known for line in items):
            yield items[0].group


def _is_surely_a_task(line: Line, box: Box) -> bool:
    """Tell whether it is called a task, or is a heading with an id and a status line."""
    if line.header:
        return bool(re.search(r"(?:^|\|)\W*(?:task|story)\W*(?:\||$)", line.header.text, re.I))
    if line.level:
        has_id = box.form is Form.LINE and re.match(r"[A-Z]+-?\d", wording.task_name(line.words))
        return bool(has_id or _CALLED_A_TASK.match(line.words))
    return False


def _unread(lines: list[Line], taken: dict[Line, Box], loose: dict[Line, Box]) -> Iterator[Line]:
    sums_up, groups = _all_above(taken), {line.group for line in taken if line.is_item}
    tables = {line.header for line in taken}
    # A few ticks among plain lists must not make the plan look finished without a word.
    is_all_ticks = all(box.done and box.form is not Form.BOX for box in taken.values())
    for line in lines:
        # The ticks below "Task 1" may be its acceptance criteria.
        is_unmarked_task = line.level and _CALLED_A_TASK.match(line.words) and not loose_mark(line)
        if line in taken or (line in sums_up and not (is_all_ticks and is_unmarked_task)):
            continue
        is_detail = any(up in taken for up in line.ancestors)
        if line in loose:
            is_like = loose[line].said.status not in (Status.DONE, Status.DEFERRED) and not is_detail
        elif is_detail or any(_needs_no_work(up, loose) for up in line.ancestors):
            is_like = False
        elif line.level:
            is_like = bool(_CALLED_A_TASK.match(line.words))
        elif line.header:
            is_like = line.group in tables and line.number > line.header.number + 1
            is_like = (
                is_like
                and len(cells_of(line.text)) < len(cells_of(line.header.text))
                and "**" not in line.text
            )
        elif not line.is_item:
            is_like = bool(_LIKE_A_TASK.match(line.words)) and line.words[0] in "T("
        else:
            up = line.above
            is_work = up and up.level and up not in sums_up and _WORK.match(up.words)
            is_work = is_work or (is_all_ticks and not (up and (up.is_item or _is_about_notes(up))))
            is_beside = line.group in groups and not line.words.rstrip("*").endswith(":")
            is_like = bool(is_work or is_beside or _LIKE_A_TASK.match(line.words))
        if is_like and line.words:
            yield line


def _needs_no_work(line: Line, loose: dict[Line, Box]) -> bool:
    return (line in loose and loose[line].done) or wording.is_optional_heading(line.words)


def _preambles(lines: list[Line], taken: dict[Line, Box]) -> dict[int, list[str]]:
    found, heading = defaultdict[int, list[str]](list), None
    for line in lines:
        if line.level or line in taken:
            heading = line.number if line.level > 1 and line not in taken else None
        elif heading is not None and not line.is_row:
            found[heading].append(line.text)
    return dict(found)


def _leads(lines: list[Line]) -> dict[Hashable, Line]:
    """Return the line before each list. One that begins the page has its own first line."""
    pairs = reversed(list(pairwise([*lines[:1], *lines])))
    return {line.group: before for before, line in pairs if line.is_item}


def _all_above(marked: dict[Line, Box]) -> set[Line]:
    return {up for line in marked for up in line.ancestors}


def _is_about_notes(line: Line) -> bool:
    is_short = line.level > 1 and len(line.words.split()) <= 3
    return is_short and bool(_NOTES.search(line.words)) and not wording.is_task_heading(line.words)
