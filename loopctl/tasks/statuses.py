"""The words and marks that give a task's status, in any format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from loopctl.model.tasks import MANUAL, NEEDS_INFO, Task, plain


class Status(Enum):
    OPEN = auto()
    STARTED = auto()
    DONE = auto()
    BLOCKED = auto()
    DEFERRED = auto()
    """Or cancelled, or skipped."""
    BY_HAND = auto()
    UNKNOWN = auto()


_WORDS = {
    Status.OPEN: "todo, to do, open, pending, not started, unstarted, not done, not yet, not yet started, "
    "not implemented, not complete, not completed, incomplete, unfinished, planned, new, ready, next, "
    "queued, backlog, draft, failing, failed, reopened, ready for dev, to be done, undone",
    Status.STARTED: "wip, in progress, inprogress, doing, started, active, ongoing, underway, partial, "
    "partially done, partially complete, partly done, in review, review, needs review, ready for review",
    Status.DONE: "done, complete, completed, finished, closed, resolved, fixed, implemented, merged, "
    "shipped, passed, passing, verified",
    Status.BLOCKED: "blocked, stuck, on hold, hold, waiting, paused, parked, needs info, needs input",
    Status.DEFERRED: "deferred, postponed, cancelled, canceled, skipped, skip, dropped, abandoned, obsolete, "
    "superseded, descoped, out of scope, won t do, won t fix, wont do, wont fix, wontfix, wontdo, n a, "
    "not applicable, not needed, later, someday",
    Status.BY_HAND: "manual, human, manual testing",
}
SQUARES = "\u2610\u2b1c\u25a1\u25fb\u25a2\U0001f532\U0001f533"
_MARKS = {
    Status.OPEN: f"{SQUARES}\u2b55\u26aa\u274c\u2717\u2718",
    Status.STARTED: "\u23f3\u231b\U0001f6a7\U0001f504\U0001f7e1\U0001f528\u25d0",
    Status.DONE: "\u2705\u2611\u2612\u2713\u2714\u221a\U0001f5f9",
    Status.BLOCKED: "\u26d4\U0001f6ab\U0001f6d1\u23f8",
    Status.DEFERRED: "\u23ed",
}
_OF_WORD = {word: status for status, words in _WORDS.items() for word in words.split(", ")}
_OF_MARK = {mark: status for status, marks in _MARKS.items() for mark in marks}
_LONGEST_FIRST = sorted(_OF_WORD, key=lambda word: -len(word))
BALLOTS = "\u2610\u2611\u2612"
MARK = rf"[{''.join(_OF_MARK)}][\ufe0e\ufe0f]?"
WORD = "(?i:{})(?![^\\W_])".format("|".join(w.replace(" ", r"[\s_/'\u2019-]{1,3}") for w in _LONGEST_FIRST))
STATUS_LINE = re.compile(
    r"[ \t>]*+(?:[-*+] +)?[*_]*+status[*_]*+ ?:(?:[*_]++(?= ))?[ \t]*+(?P<value>.+)", re.I
)
_DECORATION = r"(?:[\s*_`~]|[^\w\0-\x7f])"
_SAID = re.compile(rf"{_DECORATION}*+(?:(?P<word>{WORD})(?:[\s*_`]*+{MARK})?)?")
_ASIDE = re.compile(
    rf"{_DECORATION}*+(?:$|[(\[:;,.!|\d]|-(?![a-z])|(?:by|on|in|at|to|for|until|via|as)\b)", re.I
)
_RESERVATION = re.compile(
    r"\?|\b(?:but|except|not|partial\w*|partly|mostly|almost|pending|\d\d?%|needs|awaiting|untested|reopened"
    r"|(?:missing|remaining|left|to ?do|wip)\W*$|(\d+) of (?!\1\b)\d)",
    re.I,
)
_TOKEN = re.compile(rf"(?P<mark>{MARK})|{WORD}")


@dataclass(frozen=True)
class Said:
    status: Status
    words: str = ""
    """All that was said."""
    length: int = 0
    """How much of that gives the status. The rest is an aside, such as a date or a reason."""

    @property
    def mark(self) -> str:
        return self.words[: self.length]


def status_in(text: str) -> Said:
    """Read a value such as "Done", "in_progress" or "Blocked: no key". Any reservation undoes a "done"."""
    found = _SAID.match(text)
    assert found
    rest = text[found.end() :]
    mark = next((_OF_MARK[c] for c in found[0] if c in _OF_MARK), None)
    if found["word"] and (_ASIDE.match(rest) or rest.lstrip(" *")[:1] in "\u2013\u2014"):
        status = _OF_WORD.get(plain(found["word"]), Status.UNKNOWN)
    else:
        status = mark or (Status.UNKNOWN if text.strip(" *-\u2013\u2014") else Status.OPEN)
    if status is Status.DONE and mark:
        status = mark  # An empty square before "Complete" says what is still to do.
    has_other_mark = any(_OF_MARK.get(c, Status.DONE) is not Status.DONE for c in text)
    if status is Status.DONE and (has_other_mark or _RESERVATION.search(rest)):
        status = Status.UNKNOWN
    return Said(status, text, len(found[0].rstrip()))


def with_status(task: Task, said: Said) -> Task:
    """Return the task as its status makes it. One that is not understood waits for a person."""
    words = " ".join(said.words.replace("*", "").split())
    match said.status:
        case Status.DONE:
            return task.but(done=True)
        case Status.DEFERRED:
            return task.but(optional=True)
        case Status.BY_HAND:
            return task.but(labels=tuple(dict.fromkeys([*task.labels, MANUAL])))
        case Status.BLOCKED:
            has_reason = plain(said.words[said.length :])
            return held(task, words if has_reason else task.reason or "The plan marks it as blocked.")
        case Status.UNKNOWN:
            return held(task, f'Its status "{words[:80]}" is not understood. Is it done, or still to do?')
        case _:
            return task


def held(task: Task, reason: str) -> Task:
    """Return the task as one that is left for a person."""
    return task.but(labels=tuple(dict.fromkeys([*task.labels, NEEDS_INFO])), reason=reason)


def usual_word(marks: Iterable[Said], status: Status, default: str) -> str:
    """Return the plan's own word for a status."""
    words = (re.search(WORD, said.mark) for said in marks if said.status is status)
    unlike = ("fail", "reopened", "next", "new", "draft", "fixed", "merged")
    return next((word[0] for word in words if word and not word[0].lower().startswith(unlike)), default)


def rewritten(mark: str, word: str, *, done: bool) -> str:
    """Return a status as done or as open, in the same form and letter case. `word` is the new word."""

    def token(found: re.Match[str]) -> str:
        old = found[0]
        if found["mark"]:
            return ("\u2610\u2611" if old[0] in BALLOTS else "\u2b1c\u2705")[done]
        return (
            word.upper() if old.isupper() else word.lower() if old.islower() else word[0].upper() + word[1:]
        )

    return _TOKEN.sub(token, mark)
