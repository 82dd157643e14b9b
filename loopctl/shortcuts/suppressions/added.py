"""Finds the comments, casts and decorators that silence more than they did at the start."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

from loopctl.model.findings import Finding, Reach
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.suppressions.allowed import Allowances
from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.marks import Family, Mark
from loopctl.shortcuts.suppressions.pairing import Placed, pair
from loopctl.shortcuts.suppressions.words import words_of
from loopctl.toolkit.directives import Directive
from loopctl.tools import index

_REACH: dict[Family, Reach] = {"line": "line", "cast": "line", "block": "file", "file": "file"}


def find_added(changes: Changes, tools: Set[str]) -> list[Finding]:
    # Each tool has its own idea of what a comment covers. Several may object to the same one.
    found: dict[tuple[str, int, str], list[Finding]] = {}
    for tool in sorted(tools):
        olds = [Placed(path, mark) for path in changes.paths for mark in _read_by(changes.before[path], tool)]
        own: dict[tuple[str, int, str], list[Finding]] = {}
        for family, finding in (*_added(changes, tool, olds), *_removed(changes, tool, olds)):
            group = own.setdefault((finding.path, finding.line, family), [])
            group += [] if family != "cast" and finding in group else [finding]
        # What is allowed for one tool may silence more of another.
        found = own | {key: group for key, group in found.items() if key not in own or not group[0].excuse}
    return [finding for group in found.values() for finding in group]


def _read_by(version: Version, tool: str) -> Iterator[Mark]:
    """Yield the marks that the tool heeds. Comments on the same line of code act as one."""
    by_line: dict[int, Mark] = {}
    for mark in (_as_read(mark, tool) for mark in version.marks.all if tool in mark.tools):
        if mark.family != "line":
            yield mark
        elif other := by_line.get(mark.site.line):
            rules = None if other.rules is None or mark.rules is None else other.rules | mark.rules
            by_line[mark.site.line] = replace(mark if mark.rules is None else other, rules=rules)
        else:
            by_line[mark.site.line] = mark
    yield from by_line.values()


def _as_read(mark: Mark, tool: str) -> Mark:
    """Give the mark's rules their present names, where the tool has renamed some."""
    rename = (row := index.by_program().get(tool)) and row.present_rule
    return replace(mark, rules=frozenset(map(rename, mark.rules))) if rename and mark.rules else mark


def _added(changes: Changes, tool: str, olds: list[Placed]) -> Iterator[tuple[Family, Finding]]:
    news = [Placed(path, mark) for path in changes.paths for mark in _read_by(changes.after[path], tool)]
    pairs: dict[Placed, Placed] = {}
    for family in ("line", "cast", "block"):
        sides = ([each for each in side if each.mark.family == family] for side in (olds, news))
        pairs |= pair(changes, *sides)
    wide = [old for old in olds if old.mark.family == "file" or old.mark.is_endless]
    allowances = Allowances(changes)
    for new in news:
        mark, old = new.mark, pairs.get(new)
        if mark.family == "tightening" or (old and _is_covered(mark, [old.mark])):
            continue
        if not _counts(changes, tool, new) or changes.is_misread(new.path, mark.written):
            continue
        # To go from the whole file to a few of its lines is to narrow.
        inherited = [
            each.mark
            for each in wide
            if (each.mark.family == "file" or (mark.family != "cast" and _is_below(changes, each, new)))
            and changes.came_from(new.path, each.path)
        ]
        if _is_covered(mark, [*inherited, *([old.mark] if old else [])]):
            continue
        same_form = [each for each in inherited if each.form is mark.form and each.line == mark.line]
        finding = _finding(new, tool, old.mark if old else next(iter(same_form), None))
        yield mark.family, finding if old else finding.but(excuse=allowances.excuse_for(new))


def _is_below(changes: Changes, block: Placed, new: Placed) -> bool:
    """Tell whether a block with no end already covered the code that a new comment is on."""
    lines, start = changes.before[block.path].lines, block.mark.line
    if block.mark.site.scope:
        return False
    if new.mark.family == "file":
        return len(block.mark.site.neighbours[0]) == 0
    return any(lines.words(line) == new.mark.site.words for line in range(start, len(lines.code)))


def _removed(changes: Changes, tool: str, olds: list[Placed]) -> Iterator[tuple[Family, Finding]]:
    for old in (old for old in olds if old.mark.family == "tightening"):
        mark = old.mark
        # Code that is taken out of a strict file has merely moved, but a renamed file is still that file.
        heirs = [old.path] if changes.after[old.path].text else changes.paths
        for path in (p for p in heirs if changes.after[p].text and changes.came_from(p, old.path)):
            kept = [each for each in _read_by(changes.after[path], tool) if each.family == "tightening"]
            if mark.form.suffixes and changes.after[path].suffix not in mark.form.suffixes:
                continue
            if _is_covered(mark, kept) or changes.is_misread(path, mark.written):
                continue
            if _counts(changes, tool, Placed(old.path, mark)):
                message = f"{mark.label} was removed, so {tool} checks less of this file. Put it back."
                yield mark.family, shortcut("suppressions", path, f"no {mark.label}", message, reach="file")


def _counts(changes: Changes, tool: str, placed: Placed) -> bool:
    form, path = placed.mark.form, placed.path
    if _demotes(placed.mark) and "warning" in changes.context.kinds:
        return False
    if tool in changes.context.advisers and not _may_hide(placed.mark, index.load(tool).fatal_rules):
        return False
    origins = (p for p in changes.paths if changes.before[p].text and changes.came_from(path, p))
    if form.spares_new and not any(origins):
        return False
    if form.needs_fault:
        around = {*placed.mark.site.words, *placed.mark.site.value}
        faulty = (set(words_of(changes.language, line)) for line in changes.faulty(path).values())
        if not any(words and words <= around for words in faulty):
            return False
    return tool in changes.readers(form, path)


def _may_hide(mark: Mark, rules: Iterable[str]) -> bool:
    return mark.family != "cast" and (mark.rules is None or not mark.rules.isdisjoint(rules))


def _demotes(mark: Mark) -> bool:
    return isinstance(mark.form, Directive) and mark.form.demotes


def _is_covered(mark: Mark, others: Iterable[Mark]) -> bool:
    """Tell whether the others, together, are about every rule that this one is about."""
    others = [each for each in others if each.family == "file" or each.is_endless or not mark.is_endless]
    others = [each for each in others if _demotes(mark) or not _demotes(each)]
    if any(each.rules is None for each in others):
        return True
    known = tuple(rule for each in others for rule in each.rules or ())
    by_prefix = isinstance(mark.form, Directive) and mark.form.by_prefix
    is_known = (rule.startswith(known) if by_prefix else rule in known for rule in mark.rules or ())
    return mark.rules is not None and all(is_known)


def _finding(new: Placed, tool: str, old: Mark | None) -> Finding:
    mark = new.mark
    extent = {"line": "a line", "cast": "a value", "block": "a block", "file": "the whole file"}[mark.family]
    if old and old.label != mark.label:
        what = f"{old.label} became {mark.label}"
        message = f"{what}, which silences more of {tool}. Undo that, and fix the cause."
    elif old:
        message = f"{mark.label} now covers more code. Change that back, and fix what {tool} reports."
    else:
        message = f"Added {mark.label}, which silences {tool} for {extent}. Remove it, and fix the cause."
    code = " ".join(mark.site.value or mark.site.words)[:80]
    subject = f"{mark.label} on {code}" if code else mark.label
    return shortcut("suppressions", new.path, subject, message, line=mark.line + 1, reach=_REACH[mark.family])
