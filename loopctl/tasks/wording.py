"""What the words of a task or a heading say about it, in any format."""

import re
from collections.abc import Iterable

from loopctl.errors import LoopctlError
from loopctl.model.tasks import MANUAL, NEEDS_INFO, plain
from loopctl.tasks.statuses import MARK, STATUS_LINE, Said, Status, status_in

_LABEL = r"(manual[-_ ]testing|needs[-_ ]info)"
_TAG = re.compile(rf"[\[(`]\s*{_LABEL}\s*[\])`]|(?<![\w/(])#{_LABEL}(?![\w-])", re.I)
_LABEL_LIST = re.compile(r"^\s*(?:[-*+] )?Labels: *([\w:./-]+(?:, *[\w:./-]+)*) *$", re.M)
_NUMBERING = re.compile(r"^(?:(?:phase|priority|tier|stage|step|part|section|p) ?)?(?:\d+[a-z]?(?: |$))+")
_OPTIONAL = re.compile(
    r"(?:optional|future|nice to haves?)"
    r"(?: (?:tasks?|items?|work|enhancements?|improvements?|features?|ideas?|extras?|steps?))?"
)
_FILLER = re.compile(r"|(?:low(?:est)? priority|backlog|later)")
_BY_HAND = (
    r"(?:manual|human)(?: smoke)? "
    r"(?:test(?:s|ing)?|qa|verification|validation|checks?|steps?|tasks?|actions?|review)"
)
_MANUAL = re.compile(rf"{_BY_HAND}(?: (?:tasks|checklist|steps|required|only))?")
_MANUAL_TITLE = re.compile(
    rf"\W*(?:{_BY_HAND}\**(?:\W*$|:| [\u2013\u2014(-]| (?:of|on|in|with|that|by|done|passes|successful)\b)"
    r"|manually (?!\w+ed\b)\w"
    r"|(?:test|verify|check|confirm) (?:manually\b|(?:(?!\b(?:can|that|when)\b).)* (?:manually|by hand)\W*$)"
    r"|task: conductor - user manual verification)",
    re.I,
)
_MANUAL_ASIDE = re.compile(
    r"(?:(?:this|it)(?: step| task)? is |needs |requires |(?:must be|to be|do it|do this) (?:done )?)?(?:a )?"
    rf"(?:{_BY_HAND}|manual(?:ly)?|human|by hand)(?: only| required)?"
)
_MANUAL_LINE = re.compile(
    r"[\W_]*(?:this (?:step |task )?is (?:a )?manual|(?:type|owner)\W+(?:manual|human)|manual step(?!\W*:))"
    r"(?: step| task)?\**(?:[.:;,]|$)",
    re.I,
)
_SETS_ASIDE = re.compile(
    r"blocked(?![ -]by)|on hold|deferred|postponed|cancell?ed|skipped|descoped|obsolete|superseded"
    r"|won.?t ?(?:do|fix)|out of scope|not needed",
    re.I,
)
_PIECE = re.compile(
    r"(?<!\])[(\[]([^()\[\]]*)[)\]](?!\()|^([^:(\[\u2013\u2014]{1,30}?)(?=\**(?::| [\u2013\u2014-] ))"
    rf"|(?: [-\u2013\u2014]+ |\u2014|(?={MARK})|(?<= )(?=\**(?:DEFERRED|BLOCKED|CANCELL?ED)\**(?::|$)))"
    r"(?=(.{1,300}))"
)
_ASIDE_LINE = re.compile(r"[\W_]*(?=(?:blocked|deferred)\W{0,3}:(?![\W_]*(?:no|none|false)[\W_]*$))", re.I)
_FIELD = re.compile(r"[^:]{1,30}:[*_ ]*[^*_ ]")
_TASK_NAME = re.compile(
    r"\W*?((?i:(?:sub)?task|step|story|item|phase|stage|milestone)[ #-]*[A-Z]?\d+(?:\.\d+)*[a-z]?"
    r"|[A-Z]{1,10}-?\d+(?:[.-]\d+)*[a-z]?(?=\**(?::| [\u2013\u2014-] ))|(?:T|US-)\d+(?:\.\d+)*"
    r"|\d{1,4}(?:\.\d+)+|\d{1,4}(?=[.):]| [A-Z][a-z]))\b"
)
_ODD_SPACE = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000\f\v]")
# Between letters of other scripts, and within an emoji, a joiner is part of the text.
INVISIBLE = re.compile(
    "[\xad\u200b\u200e\u200f\u2060\ufeff]|(?<![^\0-\x7f])[\u200c\u200d]|[\u200c\u200d](?![^\0-\x7f])"
    r"|\x1b\[[\d;]*m"
)
_PHASE = re.compile(
    r"[\W\d]*(?:(?:final|last) (?:phase|stage|milestone|step|wave)\b"
    r"|(?:phase|stage|milestone|step|wave|sprint)[ #-]*"
    r"(?:(\d{1,9}(?:\.\d{1,9})*)([a-z]?)|(?-i:[IVX]+|[A-Z])|zero|one|two|three|four|five|six|seven|eight|nine|ten)\b)",
    re.I,
)


def with_plain_spaces(text: str) -> str:
    """Return pasted text with ordinary spaces, and without colour codes or characters that have no width."""
    return text if text.isascii() and text.isprintable() else INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))


def task_name(text: str) -> str:
    """Return the "Task 2.3", "T012" or "2.3" that the text begins with, if any."""
    return found[1] if (found := _TASK_NAME.match(text)) else ""


def is_task_heading(heading: str) -> bool:
    return bool(task_name(heading))


def set_aside(title: str, detail: str = "", *, is_heading: bool = False) -> Said | None:
    """Return what a task or a heading says of being blocked, deferred or manual.

    In the title that must stand apart, as in "Add a cache (deferred)", and not as in "Deferred loading".
    A `Status:` line that drops the task must be among the fields with which the detail begins.
    """
    title = re.sub(r"`[^`]*`", "code", title)
    if re.fullmatch(r"~~[^~]+~~(?:\W.*)?", title) and not re.search(r"~~ +\w", title):
        return Said(Status.DEFERRED)
    if _MANUAL_TITLE.match(title):
        return Said(Status.BY_HAND)
    for found in _PIECE.finditer(title):
        said = status_in(piece := found[1] or found[2] or found[3] or "")
        rest = piece[said.length :]
        if _MANUAL_ASIDE.fullmatch(plain(re.split(r":|[,;] (?=\w+ \w)| [\u2013\u2014-] ", piece)[0])):
            return Said(Status.BY_HAND)
        # "(cancelled, refunded)" lists values, and "(SKIPPED - TODO)" is still to do.
        is_clear = said.status in (Status.BLOCKED, Status.DEFERRED) and not re.match(r",|\W*TODO", rest)
        if is_clear and _SETS_ASIDE.search(piece[: said.length + 3]):
            return status_in(title) if found[2] else said
    is_field = True
    for line in detail.split("\n"):
        is_field = is_field and (not line.strip() or bool(_FIELD.match(line)))
        if _MANUAL_LINE.match(line):
            return Said(Status.BY_HAND)
        if found := STATUS_LINE.match(line) or _ASIDE_LINE.match(line):
            said = status_in(found["value"] if found.re is STATUS_LINE else line[found.end() :])
            # It may be an order that is cancelled, and not the task.
            is_own = is_field and (is_heading or "cancel" not in said.mark.lower())
            if said.status is Status.DEFERRED and found.re is STATUS_LINE and not is_own:
                return Said(Status.UNKNOWN, said.words)
            if said.status in (Status.BLOCKED, Status.DEFERRED, Status.BY_HAND):
                return said
    return None


def heading_set_aside(heading: str, preamble: str) -> Said | None:
    """As `set_aside`, for the tasks under a heading. Its whole name may say so, as "Deferred items" does."""
    heading_alone = re.sub(r"\([^()]*\)|[/&] *(?:future|later|optional|backlog)\W*$", "", heading, flags=re.I)
    name = re.sub(r" (?:tasks|items|work|features|for now)$", "", _bare(heading_alone))
    said = status_in(name)
    if _SETS_ASIDE.search(said.mark) and said.status in (Status.BLOCKED, Status.DEFERRED):
        return said
    return set_aside(heading, preamble, is_heading=True)


def group_set_aside(name: str) -> Said | None:
    """As `heading_set_aside`, for a group in JSON, where "Future" and "Manual testing" count too."""
    if MANUAL in heading_labels(name):
        return Said(Status.BY_HAND)
    return Said(Status.DEFERRED) if is_optional_heading(name) else heading_set_aside(name, "")


def tags(title: str, detail: str = "") -> tuple[str, ...]:
    """Return the labels that a task names. In the detail a tag must end its line, or it is mere talk."""
    found = [*_TAG.finditer(title)]
    for line in detail.split("\n"):
        found += [tag for tag in _TAG.finditer(line) if not line[tag.end() :].strip(" *.")]
    listed = [label for line in _LABEL_LIST.findall(detail) for label in line.split(",")]
    return as_labels([*(tag[1] or tag[2] for tag in found), *listed])


def as_labels(names: Iterable[str]) -> tuple[str, ...]:
    """Return the names without repeats, and with one spelling for the two that loopctl acts on."""
    known = {plain(label): label for label in (MANUAL, NEEDS_INFO)}
    return tuple(dict.fromkeys(known.get(plain(name), name.strip()) for name in names if name.strip()))


def heading_labels(heading: str) -> tuple[str, ...]:
    words = _bare(re.sub(r"\([^()]*\)", "", heading))
    own = [MANUAL] if _MANUAL.fullmatch(words) else [NEEDS_INFO] if words == "needs info" else []
    return as_labels([*own, *tags(heading)])


def is_optional_heading(heading: str) -> bool:
    """Tell whether a heading's whole name says so: "Optional parameters support" is work like any other."""
    asides: list[str] = re.findall(r"[(\[]([^()\[\]]*)[)\]]", heading)
    name = re.sub(r"[(\[][^()\[\]]*[)\]]", "", heading)
    for piece in (*asides, *re.split(r":|\s-+\s|[\u2013\u2014]", name)):
        parts = [_bare(part) for part in re.split(r"[/&,]|\b(?:and|or)\b", piece)]
        parts = [part for part in parts if not _FILLER.fullmatch(part)]
        if parts and all(_OPTIONAL.fullmatch(part) for part in parts):
            return True
    return False


def phase_number(heading: str) -> tuple[int, ...] | None:
    """Return (2, 1) for "Phase 2.1", nothing for "Phase B", and None for a heading that is no phase."""
    if not (found := _PHASE.match(heading)):
        return None
    return (*map(int, found[1].split(".")), *map(ord, found[2].lower())) if found[1] else ()


def one_line(title: str) -> str:
    """Return a new task's title on one line. An empty one is an error."""
    if not (line := " ".join(title.replace("\0", " ").split())):
        raise LoopctlError("The task has no title. Say in a line what is to be done.")
    return line


def _bare(words: str) -> str:
    return _NUMBERING.sub("", plain(words))
