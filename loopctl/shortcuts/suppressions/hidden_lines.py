"""Finds a line that had a finding, and is still there but hidden from the type checker.

Either a value in it now goes by way of the any-type, or the line has become unreachable.
"""

import re
from collections import Counter
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.finding_locations import bare
from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.declarations import declared_in, read_loose
from loopctl.shortcuts.suppressions.syntax import Source, Text
from loopctl.source.memory import remembered


def find_detours(changes: Changes) -> Iterator[Finding]:
    faulty = {path: lines for path in changes.paths if (lines := changes.faulty(path))}
    helpers = {name for path in changes.paths for name in _identities(changes.after[path])} if faulty else ()
    for path, lines in faulty.items():
        if not (readers := changes.type_checkers(path)):
            continue
        variables, code = _new_variables(changes, path), changes.after[path].lines.code
        old = set(map(bare, changes.before[path].lines.code))
        for number, line in enumerate(code, 1) if variables or helpers else ():
            direct, used = line, list[str]()
            for name in sorted(set(re.findall(r"\w+", line))):
                plain = _inlined(direct, name, variables[name]) if name in variables else direct
                plain = _unwrapped(plain, name) if name in helpers else plain
                direct, used = plain, used + [name] * (plain != direct)
            if used and bare(direct) in lines and bare(line) not in old:
                message = (
                    f"A value now goes through `{used[0]}`, which gives it the any-type and silences "
                    f"{min(readers)}. Undo that, and fix the cause."
                )
                subject = f"{used[0]} on {bare(line)[:80]}"
                yield shortcut("suppressions", path, subject, message, line=number, reach="line")


def _new_variables(changes: Changes, path: str) -> dict[str, str]:
    """Return the new variables of the any-type, with their values."""
    known = declared_in(changes.before[path].whole)
    return {
        key[1][-1]: each.value
        for key, loose in read_loose(changes.after[path].whole).items()
        for each in loose
        if key[0] == "variable" and key not in known and each.value
    }


def _identities(version: Version) -> Iterator[str]:
    for found in version.language.any_type.identity.finditer("\n".join(version.lines.code)):
        written = bare(found["gives"] or found["takes"] or "").strip('"')
        if written and Source(version.whole).is_any(written):
            yield found["name"]


def _inlined(line: str, name: str, value: str) -> str:
    return re.sub(rf"(?<![\w.]){name}\b", lambda _: value, line)


def _unwrapped(line: str, name: str) -> str:
    """Remove the calls of the function, but keep their arguments."""
    while call := re.search(rf"(?:\b\w+\.)?\b{name}\(", line):
        depth, end = 1, call.end()
        while depth and end < len(line):
            depth += {"(": 1, ")": -1}.get(line[end], 0)
            end += 1
        line = line[: call.start()] + line[call.end() : end - (not depth)] + line[end:]
    return line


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
