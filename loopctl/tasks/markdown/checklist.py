"""A Markdown file as a plan."""

import contextlib
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import product

from loopctl.errors import LoopctlError
from loopctl.model.tasks import Task
from loopctl.tasks import wording
from loopctl.tasks.files import LINE_END, Edit, PlanFile, Source
from loopctl.tasks.keys import found_again
from loopctl.tasks.markdown.reading import Reading, read_checklist, why_empty
from loopctl.tasks.plan import Plan

_ADDED = "Added tasks"


class Checklist(Plan):
    def __init__(self, file: PlanFile) -> None:
        self._file = file
        self.how_to_tick = f"tick its box in {file.name}, as `[x]`"

    def read(self) -> list[Task]:
        reading = read_checklist(source := self._file.load())
        if not reading.tasks:
            raise why_empty(source, reading.page)
        return reading.tasks

    def untick(self, tasks: Sequence[Task]) -> None:
        with self._file.editing() as source:
            reading = read_checklist(source)
            if places := found_again(tasks, reading.tasks):
                self._file.save(source.edited(reading.unticks[place] for place in places))

    def add(self, title: str, detail: str = "", labels: Sequence[str] = ()) -> None:
        title = wording.one_line(title)
        labels = wording.as_labels(re.sub(r"[^\w:./-]+", "-", label.strip()) for label in labels)
        with self._file.editing(create=True) as source:
            before = read_checklist(source)
            if not before.tasks and "\0" in source.text:
                raise why_empty(source, before.page)
            end = len(source.text)
            # Markup in the file or the task can change how either reads, so each way is read back.
            for lead, item in product(_leads(source, before), _items(title, detail, labels)):
                data = source.edited([Edit(end, end, lead + item)])
                with contextlib.suppress(LoopctlError):
                    if _adds_only(item, labels, before, read_checklist(Source(source.name, data))):
                        return self._file.save(data)
        raise LoopctlError(
            f"The task would not read back from {source.name} as it was given. "
            "Use plainer words, or save the file as UTF-8."
        )


def _leads(source: Source, before: Reading) -> Iterator[str]:
    """What may come between the end of the file and a new task, the least first."""
    lines = before.page.raw
    lead = "\n" if lines[-1] else ""
    lead += "".join(
        f"{block.closer}\n" for block in before.page.unclosed if block.lines.stop >= len(lines) - 1
    )
    last = next((line for line in reversed(lines) if line.strip()), "")
    in_list = not last or re.match(r"\s|[-*+] ", last)
    yield lead if in_list or not "".join(lines[-2:]) else f"{lead}\n"
    yield f"{lead}\n## {_ADDED}\n\n"
    yield f"{lead}\n# {_ADDED}\n\n"


def _items(title: str, detail: str, labels: Sequence[str]) -> Iterator[str]:
    detail = LINE_END.sub("\n", detail.replace("\0", " ")).strip("\n").rstrip()
    title = re.sub(r"(`[^`]*`|\\.)|<!--", lambda found: found[1] or r"\<!--", title)
    head = f"- [ ] {title}\n" + (f"  Labels: {', '.join(labels)}\n" if labels else "")
    if not detail:
        yield head
        return
    if "<!--" not in detail:
        yield head + textwrap.indent(f"{detail}\n", "  ")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", detail))])
    yield head + textwrap.indent(f"{fence}\n{detail}\n{fence}\n", "  ")


def _adds_only(item: str, labels: Sequence[str], before: Reading, after: Reading) -> bool:
    """Whether there is one more task, which takes nothing from the section that it landed in."""
    alone = read_checklist(Source("", item.encode()))
    if len(alone.tasks) != 1 or alone.page.unclosed or len(after.tasks) != len(before.tasks) + 1:
        return False
    *old, new = after.tasks
    sections = ("", _ADDED, old[-1].section) if old else (new.section,)
    return (
        new.but(key="", line=0, section="", needs=()) == alone.tasks[0].but(key="", line=0)
        and new.section in sections
        and set(labels) <= set(new.labels)
        and all(
            (was.name, was.done) == (now.name, now.done) and len(was.needs) == len(now.needs)
            for was, now in zip(before.tasks, old, strict=True)
            if new.id == "" or new.key not in now.needs
        )
    )
