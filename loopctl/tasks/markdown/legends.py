"""Finds the lines that only explain a plan's marks, such as `- [x] Done`."""

import re
from collections.abc import Iterator, Sequence

from loopctl.tasks.markdown.boxes import Box, Form
from loopctl.tasks.markdown.lines import Line
from loopctl.tasks.statuses import MARK, WORD, Said, Status, status_in

_TITLE = re.compile(
    r"[\W\d]*(?P<of>(?:(?:status|priority|task|todo|plan|progress|check\w+|mark|symbol|emoji|icon)\W+){1,2})?"
    r"(?:legend|key|marks|markers|symbols|notation|conventions|statuses"
    r"|(?<=status )(?:values|definitions|indicators|meanings|guide))\W*$",
    re.I,
)
_SYMBOL = re.compile(r"[^\w\0-\x7f]+")
_LINKING = re.compile(r"[\s=:*>\u2013\u2014\u2192-]*(?:(?:means|marks|an?|the|tasks?|items?|is)\s+)*", re.I)
_NOUN = re.compile(r"\s+(?:tasks?|items?|yet|and \w+)\b|\s*/.*", re.I)
_NEXT_MARK = re.compile(rf"(?:\[.?\]|{MARK})\W*{WORD}")
_SAYS_A_STATUS = re.compile(rf"\b{WORD}")


def legend_lines(lines: Sequence[Line], marked: dict[Line, Box]) -> set[Line]:
    found: set[Line] = set()
    # A legend may explain any symbol, and not only those that are read as a status.
    symbols = ((line, _SYMBOL.match(line.words)) for line in lines if line.is_item and line not in marked)
    marked = marked | {
        line: Box(Said(Status.UNKNOWN, mark[0], mark.end()), 0, False, line.words[mark.end() :], Form.INLINE)
        for line, mark in symbols
        if mark
    }
    for before, run in _runs(lines, marked):
        meanings = [_meaning(marked[line].text) for line in run]
        titles = [title for line in (before, run[0].above) if line and (title := _TITLE.match(line.words))]
        marks = {marked[line].said.mark for line in run}
        # A section "Legend" may also be the work on a chart's legend, whose tasks have no status words.
        is_mostly_statuses = 2 * sum(bool(_SAYS_A_STATUS.search(line.words)) for line in run) > len(run)
        is_named = any(title["of"] and "legend" in title[0].lower() for title in titles)
        if titles and (is_mostly_statuses or is_named) and len(marks) == len(run) > 1:
            found.update(run)
        # "Active tasks" and "Completed tasks" may be two views to build. A legend's marks fit its words.
        fits = all(_fits(marked[line], meaning) for line, meaning in zip(run, meanings, strict=True))
        is_set = fits and len(set(meanings) - {None}) > 1 and len(marks) > 1
        for at, (line, meaning) in enumerate(zip(run, meanings, strict=True)):
            text = marked[line].text
            has_neighbour = any(meanings[max(at - 1, 0) : at] + meanings[at + 1 : at + 2])
            is_explained = meaning and (titles or (is_set and has_neighbour))
            if is_explained or text.startswith("= ") or _is_whole_legend(text):
                found.add(line)
    return found


def _runs(lines: Sequence[Line], marked: dict[Line, Box]) -> Iterator[tuple[Line | None, list[Line]]]:
    """Yield the marked lines that follow one another, with the line that introduces them."""
    before: Line | None = None
    run: list[Line] = []
    for line in lines:
        step = min(run[1].number - run[0].number, 2) if len(run) > 1 else 2
        if run and (line not in marked or line.number > run[-1].number + step):
            yield before, run
            before, run = None, []
        if line in marked:
            run.append(line)
        elif not line.is_row:
            before = line
    if run:
        yield before, run


def _fits(box: Box, meaning: Status | None) -> bool:
    return box.done == (meaning is Status.DONE) or meaning in (None, Status.DEFERRED)


def _meaning(text: str) -> Status | None:
    """Return the status that the text names, if it says little else."""
    linking = _LINKING.match(text)
    said = status_in(_NOUN.sub("", text[linking.end() if linking else 0 :]))
    is_bare = not re.match(r"\s*\w", said.words[said.length :])
    is_a_job = said.mark.lower() in ("review", "draft", "manual", "manual testing")
    has_word = _SAYS_A_STATUS.search(said.mark)
    return (
        said.status if is_bare and has_word and not is_a_job and said.status is not Status.UNKNOWN else None
    )


def _is_whole_legend(text: str) -> bool:
    """Tell whether it is the rest of a line such as "[ ] todo, [x] done"."""
    following = _NEXT_MARK.search(text)
    return bool(following and _meaning(text[: following.start()].strip(" |")))
