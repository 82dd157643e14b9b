"""Finds types that were opened up, dropped or shadowed, without being made the any-type outright."""

import re
from collections.abc import Iterator

from loopctl.model.findings import Finding
from loopctl.model.shortcuts import shortcut
from loopctl.shortcuts.suppressions.changes import Changes, Version
from loopctl.shortcuts.suppressions.declarations import Declared, Key, declared_in
from loopctl.shortcuts.suppressions.retyped import inferring

_Loosening = tuple[str, str, int]
"""Its subject, what happened, and its line."""


def find_loosened(changes: Changes) -> Iterator[Finding]:
    for path in changes.paths:
        if readers := changes.type_checkers(path):
            source = changes.shadowed(path)
            found = [*_catch_alls(changes, path, source), *_declarations(changes, path, source)]
            # Unlike pyright, mypy no longer reads a file that has a stub.
            if not found and source and "mypy" in readers and source.path in changes.context.faults.lines:
                found, readers = [("stub", f"This new stub stands in for {source.path}", 0)], {"mypy"}
            for subject, what, line in found:
                message = f"{what}, which silences {min(readers)}. Undo that, and fix the cause."
                yield shortcut("suppressions", path, subject, message, line=line, reach="project")


def _catch_alls(changes: Changes, path: str, source: Version | None) -> Iterator[_Loosening]:
    pattern = changes.language.any_type.catch_all
    # In a language with stubs, it hides something only in one that stands in for real code.
    if not pattern or (changes.language.stubs and not source) or not pattern.search(changes.after[path].text):
        return
    code = "\n".join(changes.after[path].lines.code)
    earlier = [source] if source else changes.before.values()
    if (found := pattern.search(code)) and not any(pattern.search(each.text) for each in earlier):
        what = f"Added `{found[0].strip()}` to give unknown imports the any-type"
        yield "catch-all", what, code.count("\n", 0, found.start()) + 1


def _declarations(changes: Changes, path: str, source: Version | None) -> Iterator[_Loosening]:
    before, after = source or changes.before[path], changes.after[path]
    if not changes.context.faults.lines or not before.text or after.marks.is_broken:
        return
    olds = declared_in(before.whole)
    for key, news in declared_in(after.whole).items():
        # With overloads, or callbacks that share a name, it is not known which became which.
        if len(news) != 1 or len(olds.get(key, ())) != 1:
            continue
        (old,), (new,), name = olds[key], news, ".".join(key[1])[-80:]
        if old.is_any or new.is_any or not old.type or old.type == new.type:
            continue
        if _is_dropped(changes, path, key, new):
            yield f"untyped {name}", f"The parameter `{name}` has lost its type `{old.type[:80]}`", new.line
        elif _is_opened(changes, key, old, new):
            yield f"opened {name}", f"The type of `{name}` now has every member, of the any-type", new.line


def _is_dropped(changes: Changes, path: str, key: Key, new: Declared) -> bool:
    role, names = key
    if role != "parameter" or new.type or names[-1] in ("self", "cls") or inferring(changes, path, new):
        return False
    # Its type may have gone to a stub.
    stubs = (f"{path.rpartition('.')[0]}.{suffix}" for suffix in changes.language.stubs)
    if any(stub != path and stub in changes.comparison.after.paths for stub in stubs):
        return False
    is_used = any(names[-1] in re.findall(r"\w+", line) for line in changes.faulty(path).values())
    return is_used or any(map(changes.context.faults.mention, names[-2:]))


def _is_opened(changes: Changes, key: Key, old: Declared, new: Declared) -> bool:
    any_type = changes.language.any_type
    if not (any_type.open_record and any_type.named_shape and any_type.named_shape.fullmatch(old.type)):
        return False
    if any_type.open_record.search(old.type) or not any_type.open_record.search(_outline(new.type)):
        return False
    return changes.context.faults.mention(key[1][-1] if key[0] == "alias" else old.type)


def _outline(written: str) -> str:
    """Drop the members' own open types: a new field may well hold any JSON."""
    return re.sub(r":(?:Record<[^<>]*>|\{[^{}]*\})", ":", written)
