"""Writes a status the way that a Markdown plan does, and tells the agent how to."""

import re
from collections.abc import Iterator, Sequence

from loopctl.tasks.markdown.boxes import Box, Form
from loopctl.tasks.statuses import BALLOTS, MARK, WORD, Status, rewritten, usual_word

_ANSWERS = {"yes": "no", "x": " ", "no": "yes"}


class Style:
    """The plan's own words for done and for open."""

    def __init__(self, boxes: Sequence[Box]) -> None:
        self._boxes = boxes
        said = [box.said for box in boxes]
        self._words = usual_word(said, Status.OPEN, "todo"), usual_word(said, Status.DONE, "done")

    def change(self, box: Box, *, done: bool) -> tuple[int, str]:
        """Return how many characters to replace at the box's column, and with what."""
        said = box.said
        if box.form is Form.NONE:
            return 0, " \u2705" * done
        if box.form is Form.BOX and not re.search(WORD, said.mark):
            return len(said.words), "x" if done else " "
        if box.form is Form.CELL and not said.words:
            return 0, self._words[done]
        if answer := _ANSWERS.get(said.mark.lower()):
            return said.length, answer.capitalize() if said.mark.istitle() else answer
        mark = said.mark if re.search(f"{WORD}|{MARK}", said.mark) else "done"
        mark = rewritten(mark, self._words[done], done=done)
        if not done:
            return said.length, mark
        # What was said of an open task, such as why it was blocked, would put its tick in doubt.
        return len(said.words), _closed(mark)

    def unblock(self, box: Box) -> tuple[int, str]:
        """As `change`, for making a blocked task open. Its reason goes too."""
        return len(box.said.words), " " if box.form is Form.BOX else _closed(self.change(box, done=False)[1])

    def how_to_tick(self, name: str) -> str:
        waiting = [box for box in self._boxes if not box.done] or self._boxes
        firsts = {box.form: box for box in reversed(waiting)}
        return ", or ".join(self._way(firsts[form], name) for form in Form if form in firsts)

    def open_mark(self, box: Box) -> str:
        """Return the status of a new task that is written like this one."""
        mark = box.said.mark.strip("*_` ") if re.search(f"{WORD}|{MARK}", box.said.mark) else "todo"
        return rewritten(mark, self._words[False], done=False).replace("*", "")

    def first_lines(self, title: str, last_line: str) -> Iterator[str]:
        """Yield the ways to begin a new task, that of the plan's last task first."""
        last = self._boxes[-1] if self._boxes else None
        if last and last.form in (Form.LINE, Form.CELL):
            hashes = re.match("#{2,6}", last_line)
            yield f"{hashes[0] if hashes else '##'} {title}\nStatus: {self.open_mark(last)}\n"
        elif last and last.form is not Form.BOX:
            mark = self.open_mark(last)
            yield f"- {mark[0]} {title}\n" if re.match(MARK, mark) else f"- TODO: {title}\n"
        yield f"- [ ] {title}\n"

    def _way(self, box: Box, name: str) -> str:
        mark = self.change(box, done=True)[1].replace("*", "").strip("_` ")
        match box.form:
            case Form.BOX:
                return f"tick its box in {name}, as `[{mark}]`"
            case Form.CELL:
                return f"set its status in the table in {name} to `{mark}`"
            case Form.LINE:
                return f"set its `Status:` line in {name} to `{mark}`"
            case Form.NONE:
                return f"end its line in {name} with {mark}"
            case _:
                return f"change its {'box' if mark[0] in BALLOTS else 'mark'} in {name} to {mark}"


def _closed(mark: str) -> str:
    return mark + "".join(sign for sign in ("**", "`") if mark.count(sign) % 2)
