"""Finds a line that had a finding, and is now where type checkers do not look."""

from collections import Counter
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.finding_locations import bare
from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.syntax import Source, Text
from loopctl.source.memory import remembered


def find_unreachable(changes: Changes) -> Iterator[Finding]:
    for path in changes.paths if changes.language.unreachable else ():
        if not (faulty := changes.faulty(path)) or not (readers := changes.type_checkers(path)):
            continue
        known = Counter(code for _, code in _dead_code(changes.before[path]))
        for line, code in _dead_code(changes.after[path]):
            known[code] -= 1
            if code in faulty and known[code] < 0:
                message = (
                    f"This line had a finding, and {min(readers)} now takes it to be unreachable. "
                    "Remove the condition, raise or return that hides it, and fix the cause."
                )
                yield shortcut("suppressions", path, "unreachable code", message, line=line + 1, reach="file")
                break


def _dead_code(version: Version) -> list[tuple[int, str]]:
    code = version.lines.code
    return [(line, bare(code[line])) for line in _dead_lines(version.whole) if line < len(code)]


@remembered(512, Text.key)
def _dead_lines(text: Text) -> list[int]:
    source = Source(text)
    if not (forms := source.language.unreachable) or source.is_broken():
        return []
    nodes = [*source.find(forms.blocks), *(n for end in source.find(forms.after) for n in end.next_all())]
    spans = (n.range() for n in nodes if n.is_named() and n.kind() not in source.language.comment_kinds)
    return sorted({line for span in spans for line in range(span.start.line, span.end.line + 1)})
