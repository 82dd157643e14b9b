"""Arranges a page's boxes under their headings and parents.

Nesting goes by indentation rather than by CommonMark, since people indent by eye.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

from loopctl.tasks import wording
from loopctl.tasks.markdown.boxes import BULLET, Box, id_and_title, is_checklist, row_boxes
from loopctl.tasks.markdown.lines import CAPTION_LEVEL, HEADING, RULE
from loopctl.tasks.markdown.marks import Marks
from loopctl.tasks.markdown.page import Page
from loopctl.tasks.proof_lines import is_proof_line
from loopctl.tasks.references import canonical, number_in
from loopctl.tasks.statuses import Said, Status
from loopctl.tasks.tests_first import says_tests_first

_ITEM = re.compile(rf"[ \t>]*{BULLET}[ \t]+(.*)")
_CAPTION = re.compile(r"\*\*[^*]+\*\*:?|[^.:]{1,60}:")
_NUMBER = re.compile(r"[ \t>]*+(\d+(?:\.\d+)*)[.)]?(?!\d)")
_GATE = re.compile(r"\W*phase\s*[\d.]+\W+(?:project )?(?:set-?up|foundation(?:al|s)?)\b", re.I)
_BY_A_TASK = re.compile(r"blocked\**[ -](?:by|on):? (?:tasks? #?|T-?|US-)\d", re.I)
_TO_DO = (Status.OPEN, Status.STARTED)
_INHERITED = (Status.BLOCKED, Status.DEFERRED, Status.BY_HAND)


@dataclass(eq=False)
class Section:
    """A heading that is no task."""

    line: int
    words: str
    preamble: str
    """What it says before its first task."""


@dataclass(frozen=True)
class Scope:
    """What a box inherits from all that is above it."""

    section: str = ""
    optional: bool = False
    labels: tuple[str, ...] = ()
    tests_first: bool = False
    gate: int | None = None
    """The line of the Setup or Foundational heading."""
    parent: "Entry | None" = None
    path: tuple[str, ...] = ()
    """The words of the headings, captions and items above it."""
    sections: tuple[Section, ...] = ()
    set_aside: Said | None = None
    """A heading says that its tasks are blocked, deferred or manual."""

    def under(self, words: str) -> "Scope":
        return replace(
            self,
            path=(*self.path, words),
            optional=self.optional or wording.is_optional_heading(words),
            labels=(*self.labels, *wording.heading_labels(words)),
            tests_first=self.tests_first or says_tests_first(words),
        )


@dataclass(eq=False)
class Entry:
    box: Box
    line: int
    scope: Scope
    told_tests_first: bool
    """By its section's prose, which may be about only some of the tasks."""
    detail: list[str] = field(default_factory=list[str])
    number: str = ""
    """Such as 2.3, from its bullet or its first words."""

    @cached_property
    def said(self) -> Said:
        """Its status: that of its mark, unless it is open and its words or what is above it set it aside."""
        own, parent = self.box.said, self.scope.parent
        if own.status in _TO_DO:
            own = wording.set_aside(id_and_title(self.box.text)[1], "\n".join(self.detail)) or own
        if own.status is Status.BLOCKED and _BY_A_TASK.search(own.words):
            own = Said(Status.OPEN)  # That is a dependency, which needs no person.
        above = parent.said if parent and parent.said.status in _INHERITED else self.scope.set_aside
        return above if above and own.status in _TO_DO else own


def outline(page: Page, marks: Marks) -> list[Entry]:
    walk = _Walk(page, marks)
    for number, line in enumerate(page.lines):
        walk.take(number, line)
    return walk.entries


class _Walk:
    def __init__(self, page: Page, marks: Marks) -> None:
        self.page, self.marks = page, marks
        self.numbered: list[tuple[Entry, Scope]] = []
        """The last task and those above it, each with what its parts inherit."""
        self.entries: list[Entry] = []
        self.headings: list[tuple[int, Scope]] = [(0, Scope())]
        self.items: list[tuple[int, Scope]] = []
        self.told_tests_first = False
        self.after_gap = True
        rows = defaultdict[int, list[str]](list)
        for number, header in page.tables.items():
            rows[header].append(page.lines[number])
        self.checklists = {header for header, table in rows.items() if is_checklist(table)}

    @property
    def scope(self) -> Scope:
        return (self.items or self.headings)[-1][1]

    def take(self, number: int, line: str) -> None:
        words = line.lstrip(" \t>").rstrip()
        indent = len(line[: len(line) - len(line.lstrip(" \t>"))].expandtabs(4))
        if not words:
            self._describe("")
        elif number in self.page.fenced:
            self._leave_items(indent)
            self._describe(line)
        elif RULE.fullmatch(words):
            self._leave_items(indent)
            self._leave_caption()
        elif (heading := HEADING.match(line)) and not (self.items and indent > self.items[0][0] + 1):
            self._heading(number, len(heading[1]), heading[2].rstrip().removesuffix(heading[1]).strip())
            words = ""
        elif words.startswith("|") or (number in self.page.tables and "|" in words):
            self._row(number, line, indent)
        elif number in self.marks.captions:
            self._heading(number, CAPTION_LEVEL, words)
        elif (box := self.marks.boxes.get(number)) or _ITEM.match(line):
            self._item(number, line, indent, box)
        elif number in self.page.underlined and (not self.items or (self.after_gap and not indent)):
            self._heading(number, self.page.underlined[number], words)
        else:
            self._prose(line, words, indent)
        self.after_gap = not words

    def _heading(self, number: int, level: int, words: str) -> None:
        self.items.clear()
        self.told_tests_first = False
        while self.headings[-1][0] >= level:
            self.headings.pop()
        box = self.marks.boxes.get(number)
        words = box.text if box else words
        scope = self.scope.under(words)
        if level == 1:
            # A title such as "Parser, tests first" names a method, not every task below it.
            self.told_tests_first, scope = scope.tests_first, replace(scope, tests_first=False)
        elif not box:
            section = Section(number, words, "\n".join(self.marks.preambles.get(number, ())))
            aside = wording.heading_set_aside(words, section.preamble) or scope.set_aside
            scope = replace(scope, sections=(*scope.sections, section), set_aside=aside)
        scope = replace(self._enter(box, number, scope) if box else scope, section=words)
        self.headings.append((level, replace(scope, gate=number) if _GATE.match(words) else scope))

    def _item(self, number: int, line: str, indent: int, box: Box | None) -> None:
        self._leave_items(indent - 1)
        if box:
            scope = self._enter(box, number, self.scope)
        else:
            self._describe(line)
            words = line.split(maxsplit=1)[-1].strip()
            scope = self.scope.under(words) if _CAPTION.fullmatch(words) else self.scope
        scope = replace(scope, path=(*self.scope.path, box.text if box else line.split(maxsplit=1)[-1]))
        self.items.append((indent, scope))

    def _row(self, number: int, line: str, indent: int) -> None:
        self._leave_items(indent)
        header = self.page.tables.get(number)
        found: list[tuple[Box, list[str]]] = []
        is_checked = is_checklist([line]) if header is None else header in self.checklists
        if box := self.marks.boxes.get(number):
            found = [(box, list(box.detail))]
        elif is_checked and number not in self.marks.legend:
            found = list(row_boxes(line, "" if header is None else self.page.lines[header]))
        for box, detail in found:
            self._enter(box, number, self.scope)
            self.entries[-1].detail += detail
        if not found:
            self._describe(line)

    def _prose(self, line: str, words: str, indent: int) -> None:
        is_caption = bool(_CAPTION.fullmatch(words))
        had_items = bool(self.items)
        # A proof that is level with the parts of a task is that task's, and not the last part's.
        is_parents_proof = had_items and self.items[0][0] < indent and is_proof_line(line)
        if self.after_gap or is_caption or is_parents_proof:
            self._leave_items(indent)
        self._describe(line)
        if self.items:
            return
        self.told_tests_first |= says_tests_first(words)
        if is_caption or had_items:
            self._leave_caption()
        if is_caption:
            aside = wording.heading_set_aside(words, "") or self.scope.set_aside
            self.headings.append((CAPTION_LEVEL, replace(self.scope.under(words), set_aside=aside)))

    def _enter(self, box: Box, number: int, scope: Scope) -> Scope:
        bullet = _NUMBER.match(self.page.lines[number])
        own = number_in(canonical(wording.task_name(box.text))) or (bullet[1] if bullet else "")
        scope = self._under_its_number(own, scope)
        self.entries.append(entry := Entry(box, number, scope, self.told_tests_first, number=own))
        inherited = replace(
            scope,
            parent=entry,
            optional=scope.optional or box.starred,
            labels=(*scope.labels, *wording.tags(box.text)),
            tests_first=scope.tests_first or says_tests_first(box.text),
        )
        if own:
            self.numbered.append((entry, inherited))
        return inherited

    def _under_its_number(self, number: str, scope: Scope) -> Scope:
        """Make 1.1 a part of the 1 before it, even if it is not indented."""
        while number and self.numbered and not number.startswith(f"{self.numbered[-1][0].number}."):
            self.numbered.pop()
        if not (number and self.numbered):
            return scope
        whole, inherited = self.numbered[-1]
        is_level = whole.scope.sections == scope.sections and scope.parent in (whole.scope.parent, None)
        return replace(inherited, path=scope.path, section=scope.section) if is_level else scope

    def _leave_items(self, indent: int) -> None:
        while self.items and self.items[-1][0] >= indent:
            self.items.pop()

    def _leave_caption(self) -> None:
        if self.headings[-1][0] == CAPTION_LEVEL:
            self.headings.pop()

    def _describe(self, line: str) -> None:
        if entry := self.scope.parent:
            entry.detail.append(line.rstrip())
