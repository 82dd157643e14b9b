"""Recognises a status that is not in a box: an emoji, a word, a table's cell or a `Status:` line."""

import re

from loopctl.model.tasks import plain
from loopctl.tasks.markdown.boxes import TITLE_COLUMNS, Box, Form, cells_of, row_title
from loopctl.tasks.markdown.lines import Line
from loopctl.tasks.statuses import MARK, STATUS_LINE, WORD, Said, Status, status_in

# Without an emoji beside it, a word such as "new" or "open" is more often no status.
_SURE = r"(?i:done|to ?do|wip|in[ _-]progress|not started|pending|completed?|blocked|deferred|cancell?ed)\b"
_BEFORE = re.compile(
    rf"\**(?P<mark>{MARK}(?:[ *]*{WORD}(?=\**(?::| [\u2013\u2014-] )))?|{_SURE}(?=\**:))"
    r"(?P<gap>\**:\**| [\u2013\u2014-] |\**(?= ))?"
)
_AFTER = re.compile(
    rf"(?:[(\[]|[\u2013\u2014:-] )?\**(?P<mark>(?:(?<=[(\[])|(?<=[\u2013\u2014-] )){WORD} ?{MARK}"
    rf"|{MARK}(?:[ *(]{{0,4}}{WORD})?|(?:(?<=[(\[])|(?<=[\u2013\u2014-] )|(?<=[\u2013\u2014-] \*\*)){_SURE})"
    r"(?:[ *)\]]|[\d/-]|\([^()]{0,200}\)){0,40}+$"
)
_IN_BRACKETS = re.compile(r"\[(?P<mark>(?!P\])[^\[\]\d:]{1,20}|\d+ ?%)\] +(?P<text>[^\[\s].*)")
_ANSWERS = {"yes": Status.DONE, "x": Status.DONE, "no": Status.OPEN}
_STATUS_COLUMNS = ("status", "state", "done", "complete", "completed", "progress")


def loose_mark(line: Line) -> Box | None:
    """Return the status that begins or ends a line's words."""
    words = line.words
    if found := _BEFORE.match(words):
        text = words[found.end() :].strip()
        if not (line.is_item or line.level or re.match(MARK, found["mark"])):
            return None
        text = f"**{text}" if words.startswith("**") and text.count("**") % 2 else text
    elif (line.is_item or line.level) and (found := _AFTER.search(words, max(0, len(words) - 300))):
        text = words[: found.start()].strip()
        text += "**" * (text.count("**") % 2)
    else:
        return None
    mark = found["mark"]
    said = Said(status_in(mark.replace("(", " ")).status, mark, len(mark))
    return Box(said, line.start + found.start("mark"), False, text, Form.INLINE) if text else None


def unknown_box(line: Line) -> Box | None:
    """Return a word in brackets that is no known status, and no tag such as [P], [US1] or a date."""
    if not (found := _IN_BRACKETS.match(line.words)):
        return None
    return Box(Said(Status.UNKNOWN, found["mark"]), line.start + 1, False, found["text"])


def status_line(text: str) -> Box | None:
    found = STATUS_LINE.match(text)
    return found and Box(status_in(found["value"].rstrip()), found.start("value"), False, "", Form.LINE)


def status_row(row: str, header: str) -> Box | None:
    """Return the status of a row whose table has a column for that, and another that names the task."""
    names = [plain(cell) if cell.isascii() or plain(cell) else "done" for cell, _ in cells_of(header)]
    names = ["status" if name.endswith(" status") else name for name in names]
    at = next((names.index(name) for name in _STATUS_COLUMNS if name in names), None)
    cells = cells_of(row)
    is_legend = at == 0 and (len(names) == 2 and names[1] in ("meaning", "description", "definition"))
    if at is None or at >= len(cells) or is_legend:
        return None
    value, column = cells[at]
    is_caption = sum(bool(cell) for cell, _ in cells) == 1 and row.lstrip(" |").startswith("**")
    if is_caption or all(cell.startswith(("-", ":-")) for cell, _ in cells):
        return None
    said = status_in(value)
    if names[at] not in ("status", "state") and (answer := _ANSWERS.get(plain(value))):
        said = Said(answer, value, len(value))
    if said.status is Status.UNKNOWN and not set(names) & set(TITLE_COLUMNS):
        return None
    title, detail = row_title(row, header, {at})
    return Box(said, column, False, title, Form.CELL, detail=tuple(detail)) if title else None
