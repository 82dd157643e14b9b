"""Finds the tasks that a text says it waits for, by id, number, range or title."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from loopctl.model.tasks import plain

_KIND = r"subtask|task|step|story|item|phase|stage|milestone"
_ALSO_IN_PRODUCTS = ("step", "item", "phase", "stage", "milestone")
_NAME = r"#?(?:[a-z]{1,10}(?:\d{1,3}-|-)?)?\d{1,9}(?:\.\d{1,9})*[a-z]?(?![^\W_])"
_REFERENCE = re.compile(
    rf"(?:(?P<kind>{_KIND}|storie)s?[ -]*)?(?P<first>{_NAME})"
    rf"(?: ?(?:[\u2013-]|\.\.\.?|to|through) ?(?:(?:{_KIND}) )?(?P<last>{_NAME}))?",
    re.I,
)
_KEYWORD = re.compile(
    r"(?<![^\W_])(?:(?P<sure>depend(?:s|ent)?[ _-]?(?:up)?on|blocked[ _-]?by|waits? (?:for|on)"
    r"|(?:depends|deps?|dependenc(?:y|ies)|prereq(?:uisite)?s?|blockers?)(?= ?:))"
    r"|requires|needs|after|once|depends|deps?|blocked on|waiting (?:for|on))(?![^\W_])(?P<colon> ?:)? *"
    r"(?:(?:both|all of|(?:the )?completion of|completing|finishing) )?",
    re.I,
)
_ABOUT_ORDER = re.compile(r"depends?[ _-]?(?:up)?on|blocked[ _-]?by", re.I)
_BLOCKS = re.compile(
    r"(?:^[\W_]*+|[(\[;,.\u2013\u2014] *| - +)(?:un)?blocks[*_:]*+ +(?=(.{1,300}))", re.I | re.M
)
_STATEMENT = re.compile(
    rf"\W*(?P<name>(?:(?:{_KIND}) )?{_NAME}):? (?:is )?(?P<rest>(?:depends on|blocked by|requires|needs) .*)",
    re.I,
)
_SET_OFF = re.compile(r"(?:^[\W\d_]*|[(\[|;,.\u2013\u2014\u00b7] *| - +)$")
_DENIED = re.compile(r"\b(?:not|no|never|longer|nothing) +$", re.I)
_ASIDE = re.compile(r"\([^()]*\)")
_END = re.compile(r"[)|\u00b7]|\](?![(,])|\.(?: |$)| [\u2013\u2014] ")
_JOINT = re.compile(r"[,;&+/]|\b(?:and|or|then)\b|(?<=\d) (?=(?:#|T|US-)\d)", re.I)
_AFTER_A_NUMBER = re.compile(r"[\W_]*$|:| +(?:being|is|are|to be|complete\w*|done|first|finish\w*)\b", re.I)
_NOTHING = re.compile(r"(?:none|nothing|no|n a|nil|null)\b|$")
_SUB_ITEM = re.compile(r"(\s*)(?:[-*+]|\d+[.)]) +(.*)")
_LONGEST = 1000


@dataclass
class Wanted:
    names: list[str] = field(default_factory=list[str])
    unclear: list[str] = field(default_factory=list[str])
    """What is surely meant as a dependency, and names no task."""
    prose: list[str] = field(default_factory=list[str])
    """What could name a task, and more likely tells of the product."""


def canonical(name: str) -> str:
    """Return one spelling for "Task 03", "task-3" and "TASK #3", and another for "#3" and "3"."""
    return re.sub(r"(?<!\d)0+(?=\d)|[\s#]|(?<=[a-z])-", "", name.casefold())


def title_key(title: str) -> str:
    return " " + plain(_ASIDE.sub("", title)).removeprefix("the ")


def title_keys(title: str) -> set[str]:
    """Return the keys of a title, and of its object: "Write the parser" is also "the parser"."""
    key = title_key(title)
    return {key, re.sub(r"^ \w+(?: the| an?)? ", " ", key)}


def stated_need(line: str) -> tuple[str, str] | None:
    """Split a line such as "T3 depends on T1" into the canonical name and the rest."""
    found = _STATEMENT.match(line.replace("*", "").replace("`", ""))
    return found and (canonical(found["name"]), found["rest"])


def number_in(name: str) -> str:
    """Return the 3 of a canonical "task3" or "t3", by which it may also be known. A phase has none."""
    found = re.fullmatch(r"(?:subtask|task|step|story|item|t|us)?(\d[\d.]*[a-z]?)", name)
    return found[1] if found else ""


def wanted_by(
    text: str, knows: Callable[[str], bool], has: Callable[[str], bool], *, is_spec: bool = False
) -> Wanted:
    """Read a task's text.

    `knows` tells whether a canonical name or a title's key leads to a task, if only by its number.
    `has` tells whether the plan itself uses that very name.
    `is_spec` is for a text that mostly tells of the product, with sentences such as "Requires login".
    """
    wanted = Wanted()
    lines = re.sub(r"[*`]", "", re.sub(r"\]\([^()\s]*\)", "", text)).split("\n")
    for at, line in enumerate(lines):
        for found in _KEYWORD.finditer(line):
            before = line[max(0, found.start() - 20) : found.start()]
            if _DENIED.search(before):
                continue
            tail = line[found.end() : found.end() + _LONGEST]
            is_order = bool(_ABOUT_ORDER.match(found[0]))
            is_weak = is_spec and not (is_order or found["colon"] or before.endswith(("(", "[")))
            is_set_off = bool(_SET_OFF.search(before)) and not is_weak
            if is_set_off and not tail.strip(" _"):
                tail = ", ".join(_listed_below(lines, at))
            # A form has steps too, as in "Save a draft after step 2".
            step = None if is_set_off or found["sure"] else _REFERENCE.match(tail)
            kind = (step["kind"] or "").lower() if step else ""
            if step and kind in _ALSO_IN_PRODUCTS and not has(_names(kind, step["first"], None)[0]):
                wanted.prose.append(found[0] + step[0])
                continue
            is_label = bool(found["colon"]) and is_set_off
            is_after = found[0].lower().startswith(("after", "once"))
            is_sure = is_set_off and bool(found["sure"] or (is_label and not is_after))
            is_likely = is_set_off or not (is_after or is_spec)
            clause, count = _clause(tail), len(wanted.names) + len(wanted.unclear)
            _read_clause(clause, wanted, knows, is_likely, is_sure and not is_spec, is_label)
            is_unread = count == len(wanted.names) + len(wanted.unclear) and not _NOTHING.match(plain(clause))
            if is_spec and is_sure and is_order and is_unread:
                wanted.prose.append(found[0] + clause)
    return wanted


def held_up_by(text: str, knows: Callable[[str], bool]) -> list[str]:
    """Return the names of the tasks that a task's text says it blocks, as in "(blocks T3)"."""
    wanted = Wanted()
    for found in _BLOCKS.finditer(text):
        _read_clause(_clause(found[1]), wanted, knows, False, False, False)
    return wanted.names


def _clause(tail: str) -> str:
    return _END.split(_ASIDE.sub("", tail).replace("[", ""), maxsplit=1)[0].strip(" _")


def _read_clause(
    clause: str, wanted: Wanted, knows: Callable[[str], bool], is_likely: bool, is_sure: bool, is_label: bool
) -> None:
    """Add what follows a keyword. Within a sentence, as in "Retry after 3", only an id or "Task 3" counts."""
    if (is_likely or clause[:1] in "\"'\u201c") and knows(title_key(clause)):
        wanted.names.append(title_key(clause))
        return
    kind = ""
    pieces: list[str] = [piece.strip() for piece in _JOINT.split(clause)]
    for count, piece in enumerate(filter(None, pieces)):
        found = _REFERENCE.match(piece)
        kind = ((found and found["kind"]) or kind).lower().replace("storie", "story")
        is_bare = bool(found and not kind and found["first"][0].isdigit())
        if found and (not is_bare or (is_likely and _AFTER_A_NUMBER.match(piece, found.end()))):
            names = _names(kind, found["first"], found["last"])
            wanted.names += filter(knows, names)
            if knows(names[0]) and knows(names[-1]):
                continue
            # "Needs S3" and "requires UTF-8" name no task.
            if is_sure or kind or (is_bare and is_likely) or re.match(r"#|T\d|US-", found["first"]):
                wanted.unclear.append(found[0])
                continue
        elif is_likely and knows(title_key(piece)):
            wanted.names.append(title_key(piece))
            continue
        elif is_sure and (is_label or not count) and not _NOTHING.match(plain(piece)):
            wanted.unclear.append(piece)
            continue
        return


def _names(kind: str, first: str, last: str | None) -> list[str]:
    """Return the canonical names of a range, or the one name."""
    ends = [canonical(kind * name.lstrip("#")[0].isdigit() + name) for name in (first, last) if name]
    low, high = (re.fullmatch(r"(.*?)(\d+)", end) for end in (ends[0], ends[-1]))
    if last and low and high and 0 < int(high[2]) - int(low[2]) <= _LONGEST:
        return [f"{low[1]}{number}" for number in range(int(low[2]), int(high[2]))] + ends[1:]
    return ends


def _listed_below(lines: list[str], at: int) -> Iterator[str]:
    own = _SUB_ITEM.match(lines[at])
    for line in lines[at + 1 : at + 50]:
        if not (item := _SUB_ITEM.match(line)) or (own and len(item[1]) <= len(own[1])):
            return
        yield _END.split(_ASIDE.sub("", item[2]))[0]
